"""Triangles, colours and textures from OBJ, glTF and STL files."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.files.reading import read_bytes
from pilotlab.film.readers.confined import allow, confined
from pilotlab.film.readers.mesh_parts import MAX_FILE_BYTES, Beside, Part, Placed, triangle_meshes
from pilotlab.film.readers.pictures import pixels_of
from pilotlab.film.scene import MAX_TEXTURE_PIXELS, MAX_TRIANGLES, Mesh, Texture

SUFFIXES = (".obj", ".gltf", ".glb", ".stl")

_GREY, _WHITE = (200, 200, 200), (255, 255, 255)
_BYTES_PER_TRIANGLE, _BYTES_PER_PIXEL = 512, 16  # while they are read


def read_mesh(path: Path, with_colors: bool = True) -> tuple[Mesh, list[str]]:
    """A mesh that holds only arrays, and notes on what it is drawn without."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"a mesh's name must end in {', '.join(SUFFIXES)}", path)
    return confined(_read, path, "a mesh", with_colors)


def _read(path: Path, with_colors: bool) -> tuple[Mesh, list[str]]:
    # These import trimesh, which only the reading process needs.
    from pilotlab.film.readers.gltf import read_gltf
    from pilotlab.film.readers.obj import read_obj

    read = {".obj": read_obj, ".stl": _read_stl}.get(path.suffix.lower(), read_gltf)
    placed = read(read_bytes(path, MAX_FILE_BYTES), beside := Beside(path))
    parts = [part for _, part in placed]
    if not (count := sum(len(part.faces) for part in parts)):
        raise InputError("holds no triangles", path)
    if count > MAX_TRIANGLES:
        raise InputError(f"holds more than the limit of {MAX_TRIANGLES:,} triangles", path)
    allow(count * _BYTES_PER_TRIANGLE)
    corners = [part.vertices[part.faces.ravel()] @ at[:3, :3].T + at[:3, 3] for at, part in placed]
    mesh = Mesh(vertices=np.concatenate(corners), faces=np.arange(3 * count).reshape(-1, 3))
    if any(part.uv is not None for part in parts):
        mesh = replace(mesh, uv=np.nan_to_num(_at_corners(parts, "uv", (0, 0)).astype(np.float32)))
    if not with_colors:
        return mesh, []
    textures = _textures(parts, path)
    return replace(mesh, **_colors(parts), **textures), list(dict.fromkeys(beside.notes))


def _read_stl(data: bytes, _: Beside) -> Placed:
    import trimesh

    if len(data) != 84 + 50 * int.from_bytes(data[80:84], "little"):
        data = data.decode("utf-8-sig", "replace").encode()  # text, whose names are not used
    meshes = triangle_meshes(trimesh.load_scene(io.BytesIO(data), "stl", process=False))
    return [(at, Part(np.asarray(mesh.vertices), np.asarray(mesh.faces))) for at, mesh in meshes]


def _at_corners(parts: list[Part], key: str, default: tuple[int, ...]) -> NDArray[Any]:
    return np.concatenate(
        [
            np.broadcast_to(default, (part.faces.size, len(default)))
            if (values := getattr(part, key)) is None
            else values[part.faces.ravel()]
            for part in parts
        ]
    )


def _for_faces(parts: list[Part], values: list[Any]) -> NDArray[Any]:
    return np.repeat(values, [len(part.faces) for part in parts], axis=0)


def _colors(parts: list[Part]) -> dict[str, Any]:
    def color(part: Part) -> Any:
        is_painted = part.image is not None or part.vertex_colors is not None
        return (_WHITE if is_painted else _GREY) if part.color is None else part.color

    arrays = {}
    if any(part.vertex_colors is not None for part in parts):
        arrays["vertex_colors"] = _at_corners(parts, "vertex_colors", _WHITE)
    if arrays or any(part.color is not None or part.image is not None for part in parts):
        arrays["face_colors"] = _for_faces(parts, [color(part) for part in parts])
    return {key: np.rint(values).astype(np.uint8) for key, values in arrays.items()}


def _textures(parts: list[Part], path: Path) -> dict[str, Any]:
    keys = [(id(part.image), part.wrap, part.smooth) for part in parts]
    images = {key: part.image for key, part in zip(keys, parts, strict=True) if part.image}
    if not images:
        return {}
    if (count := sum(image.width * image.height for image in images.values())) > MAX_TEXTURE_PIXELS:
        raise InputError(f"its textures pass the limit of {MAX_TEXTURE_PIXELS:,} pixels", path)
    allow(count * _BYTES_PER_PIXEL)
    numbers = {key: number for number, key in enumerate(images)}
    chosen = [numbers.get(key, -1) for key in keys]
    textures = (
        Texture(pixels=pixels_of(image, path), wrap=wrap, smooth=smooth)
        for (_, wrap, smooth), image in images.items()
    )
    return {
        "textures": tuple(textures),
        "face_textures": _for_faces(parts, chosen).astype(np.int32),
    }

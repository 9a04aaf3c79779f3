"""Triangles from OBJ, glTF and STL files."""

import io
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.files.reading import read_bytes
from pilotlab.film.readers import reading
from pilotlab.film.readers.mesh_limits import check_count, check_mesh_file, is_binary_stl
from pilotlab.film.scene import MAX_SKY_PIXELS, MAX_TRIANGLES

MAX_FILE_BYTES = 256 * 2**20
SUFFIXES = (".obj", ".gltf", ".glb", ".stl")

_GREY = (200, 200, 200)


def read_mesh(path: Path) -> tuple[NDArray[np.float64], NDArray[np.int64], NDArray[Any] | None]:
    """Vertices, faces, and the faces' colours if the file has any."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"a mesh's name must end in {', '.join(SUFFIXES)}", path)
    with reading(path, "a mesh", MAX_FILE_BYTES):
        import trimesh

        data = read_bytes(path, MAX_FILE_BYTES)
        if suffix != ".glb" and not is_binary_stl(data):
            # Only names and comments can be other than ASCII, and they are not used.
            data = data.decode("utf-8-sig", "replace").encode()
        check_mesh_file(data, path)
        beside: Any = _Beside(path)
        scene = trimesh.load_scene(io.BytesIO(data), suffix[1:], beside, process=False)
        placed = [scene.graph[node] for node in scene.graph.nodes_geometry]
        parts = [(matrix, scene.geometry[name]) for matrix, name in placed]
        parts = [(matrix, mesh) for matrix, mesh in parts if len(getattr(mesh, "faces", ()))]
        count = sum(len(mesh.faces) for _, mesh in parts)
        if not count:
            raise InputError("holds no triangles", path)
        check_count(count, MAX_TRIANGLES, "triangles", path)
        corners = [trimesh.transform_points(m.triangles.reshape(-1, 3), at) for at, m in parts]
        colors = None
        if any(mesh.visual.defined for _, mesh in parts):
            colors = np.concatenate([_face_colors(mesh, path) for _, mesh in parts])
        return np.concatenate(corners), np.arange(3 * count).reshape(-1, 3), colors


class _Beside:
    """The files that a mesh names, from its own folder and below, within one limit of size."""

    def __init__(self, mesh: Path) -> None:
        self._mesh, self._left_bytes = mesh, MAX_FILE_BYTES

    def get(self, name: str) -> bytes:
        folder = self._mesh.parent.resolve()
        for spelling in map(PureWindowsPath, (name.strip(), unquote(name.strip()))):
            for path in ((folder / spelling.as_posix()).resolve(), folder / spelling.name):
                if path.is_relative_to(folder) and path.is_file():
                    data = read_bytes(path, self._left_bytes)
                    self._left_bytes -= len(data)
                    return data
        raise InputError(f"needs the file '{name[:200]}' beside it", self._mesh)

    __getitem__ = get


def _face_colors(mesh: Any, path: Path) -> NDArray[np.uint8]:
    """A texture gives each face the mean of its corners' colours."""
    visual, colors = mesh.visual, np.array(_GREY)
    if visual.kind == "texture":
        for key in ("image", "baseColorTexture"):
            if (image := getattr(visual.material, key, None)) is not None:
                check_count(image.width * image.height, MAX_SKY_PIXELS, "pixels in a texture", path)
        colors = visual.material.main_color[:3]
        painted = visual.material.to_color(visual.uv) if visual.uv is not None else None
        if painted is not None and painted.ndim == 2:
            colors = painted[mesh.faces, :3].mean(axis=1)
    elif visual.defined:
        colors = visual.face_colors[:, :3]
    return np.broadcast_to(colors, mesh.faces.shape).astype(np.uint8)

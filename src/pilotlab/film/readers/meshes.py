"""Triangles from OBJ, glTF and STL files."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.core.files import read_bytes
from pilotlab.film.readers.common import reading
from pilotlab.film.scene import MAX_TRIANGLES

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
        if suffix != ".glb" and not _is_binary_stl(data):
            # Only names and comments can be other than ASCII, and they are not used.
            data = data.decode("utf-8-sig", "replace").encode()
        beside = trimesh.resolvers.FilePathResolver(str(path))
        scene = trimesh.load_scene(io.BytesIO(data), suffix[1:], beside, process=False)
        placed = [scene.graph[node] for node in scene.graph.nodes_geometry]
        parts = [(matrix, scene.geometry[name]) for matrix, name in placed]
        parts = [(matrix, mesh) for matrix, mesh in parts if len(getattr(mesh, "faces", ()))]
        count = sum(len(mesh.faces) for _, mesh in parts)
        if not count:
            raise InputError("holds no triangles", path)
        if count > MAX_TRIANGLES:
            raise InputError(f"holds more than the limit of {MAX_TRIANGLES:,} triangles", path)
        corners = [trimesh.transform_points(m.triangles.reshape(-1, 3), at) for at, m in parts]
        colors = None
        if any(mesh.visual.defined for _, mesh in parts):
            colors = np.concatenate([_face_colors(mesh) for _, mesh in parts])
        return np.concatenate(corners), np.arange(3 * count).reshape(-1, 3), colors


def _is_binary_stl(data: bytes) -> bool:
    return len(data) == 84 + 50 * int.from_bytes(data[80:84], "little")


def _face_colors(mesh: Any) -> NDArray[np.uint8]:
    """A texture gives each face the mean of its corners' colours."""
    visual, colors = mesh.visual, np.array(_GREY)
    if visual.kind == "texture":
        colors = visual.material.main_color[:3]
        painted = visual.material.to_color(visual.uv) if visual.uv is not None else None
        if painted is not None and painted.ndim == 2:
            colors = painted[mesh.faces, :3].mean(axis=1)
    elif visual.defined:
        colors = visual.face_colors[:, :3]
    return np.broadcast_to(colors, mesh.faces.shape).astype(np.uint8)

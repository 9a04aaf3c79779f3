"""What the readers of each kind of mesh file share."""

import io
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from pilotlab.core.errors import InputError
from pilotlab.files.reading import read_bytes
from pilotlab.film.readers.confined import also_reads
from pilotlab.film.readers.pictures import FORMATS
from pilotlab.film.scene import Wrap

MAX_FILE_BYTES = 256 * 2**20


class Part(NamedTuple):
    """Triangles of one material. Colours are as displayed, from 0 to 255."""

    vertices: NDArray[np.float64]
    faces: NDArray[np.int64]
    color: NDArray[Any] | None = None
    vertex_colors: NDArray[Any] | None = None
    uv: NDArray[Any] | None = None
    image: Image.Image | None = None
    wrap: tuple[Wrap, Wrap] = ("repeat", "repeat")
    smooth: bool = True


Placed = list[tuple[NDArray[np.float64], Part]]  # each with its matrix; a part may come many times


class Beside:
    """The files that a mesh names, from its own folder and below, within one limit of size."""

    def __init__(self, mesh: Path) -> None:
        self.mesh, self._left_bytes = mesh, MAX_FILE_BYTES
        self.notes: list[str] = []
        self._pictures: dict[Path | None, Image.Image] = {}

    def find(self, name: str) -> Path | None:
        """Names are often from another system: absolute, with backslashes, or in another case."""
        folder = self.mesh.parent.resolve()
        for spelling in map(PureWindowsPath, (name.strip(), unquote(name.strip()))):
            for path in (folder / spelling.as_posix(), folder / spelling.name):
                if (path := path.resolve()).is_relative_to(folder):
                    found = _in_any_case(folder, path.relative_to(folder).parts).resolve()
                    if found.is_relative_to(folder) and found.is_file():
                        return found
        return None

    def read(self, name: str) -> bytes:
        if not (path := self.find(name)):
            raise InputError(f"needs the file '{name[:200]}' beside it", self.mesh)
        also_reads(path)
        data = read_bytes(path, self._left_bytes)
        self._left_bytes -= len(data)
        return data

    def picture(self, name: str) -> Image.Image | None:
        """Not yet unpacked, and the same one however often it is named."""
        path = self.find(name)
        if path and path not in self._pictures:
            with suppress(UnidentifiedImageError):
                self._pictures[path] = Image.open(io.BytesIO(self.read(name)), formats=FORMATS)
        if path in self._pictures:
            return self._pictures[path]
        self.do_without(name)
        return None

    def do_without(self, name: str) -> None:
        cause = "cannot be read" if self.find(name) else "is not in its folder, or one below"
        self.notes.append(f"{self.mesh.name} is drawn without '{name[:200]}', which {cause}.")


def triangle_meshes(scene: Any) -> list[tuple[NDArray[np.float64], Any]]:
    """Of trimesh's scene, each with its matrix."""
    placed = (scene.graph[node] for node in scene.graph.nodes_geometry)
    meshes = ((matrix, scene.geometry[name]) for matrix, name in placed)
    return [(matrix, mesh) for matrix, mesh in meshes if len(getattr(mesh, "faces", ()))]


def _in_any_case(folder: Path, names: tuple[str, ...]) -> Path:
    for name in names:
        exact = folder / name
        others = sorted(folder.iterdir()) if folder.is_dir() and not exact.exists() else ()
        folder = next((path for path in others if path.name.lower() == name.lower()), exact)
    return folder

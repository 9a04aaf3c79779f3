"""The folder that a film or a schlieren run writes."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.writing import claiming_folder, replacing, write_bytes

_OURS = re.compile(
    r"(frame|schlieren|shadowgraph)-\d{4,}\.(png|npz)|(film|schlieren|shadowgraph)\.mp4"
    r"|film\.mcap|scheduler\.(log|jsonl)"
)


class Folder:
    """Earlier results are replaced one whole file at a time, and the rest removed at the end."""

    def __init__(self, path: Path, force: bool) -> None:
        self.path = path
        self._earlier = {file for file in self.path.glob("*") if _OURS.fullmatch(file.name)}
        if self._earlier and not force:
            raise InputError("already holds results; pass --force to replace them", path)

    def claim(self, name: str) -> Path:
        self._earlier.discard(self.path / name)
        return self.path / name

    def write_png(self, stem: str, frame: int, png: bytes) -> None:
        write_bytes(self.claim(f"{stem}-{frame:04}.png"), png, durable=False)

    def write_arrays(self, frame: int, arrays: dict[str, Any]) -> Path:
        path = self.claim(f"frame-{frame:04}.npz")
        with replacing(path, durable=False) as scratch:
            np.savez(scratch, **arrays)
        return path

    def remove_earlier(self) -> None:
        for file in self._earlier:
            file.unlink(missing_ok=True)


@contextmanager
def open_folder(path: StrPath, force: bool) -> Iterator[Folder]:
    """For one run at a time. If it ends well, what is left of an earlier one goes."""
    if Path(path).is_file():
        raise InputError("is a file; give the name of a folder", path)
    with claiming_folder(Path(path)):
        folder = Folder(Path(path), force)
        yield folder
        folder.remove_earlier()


def encode_png(picture: NDArray[np.uint8]) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, "PNG", compress_level=2)
    return buffer.getvalue()

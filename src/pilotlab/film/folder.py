"""The files of a film's folder and of a schlieren run's. This loads no compiled code."""

import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, takewhile
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
from PIL import Image

from pilotlab.blackbox.reader import Recording
from pilotlab.core.errors import InputError
from pilotlab.core.video import encode_png
from pilotlab.files.folder import OutputFolder, ResultKind
from pilotlab.files.writing import replacing
from pilotlab.film.record.messages import FRAMES, RECORDING_FILE, WORLD

T = TypeVar("T")

PICTURE_FILE, ARRAYS_FILE, VIDEO_FILE = "frame-{:04}.png", "frame-{:04}.npz", "film.mp4"
LOG_FILES = ("scheduler.log", "scheduler.jsonl")
VIEW_FILES = {  # the pictures and the video of each
    "schlieren": ("schlieren-{:04}.png", "schlieren.mp4"),
    "shadowgraph": ("shadowgraph-{:04}.png", "shadowgraph.mp4"),
}
MAX_KEPT_BYTES = 8 * 2**30  # of a result without a folder

_LOG_OPENINGS = (b"[TileMetrics][ExecOrder] frame=0 ", b'{"log":"ExecOrder","frame":0,')
_FILM_ARRAYS = {"hit", "status", "depth", "normal", "position", "direction", "optical_path"}
_SCHLIEREN_ARRAYS = {"deflection_x", "deflection_y", "opd", "x_m", "y_m"}


class PerFrame(Sequence[T]):
    """Each frame's picture or named arrays: in a file of the folder, or without one in memory."""

    def __init__(self, folder: OutputFolder | None, name: str) -> None:
        self._folder, self._name, self._start = folder, name, Path.cwd()
        self._items: list[Any] = []  # with a folder, the files' names

    def append(self, item: Any) -> bytes:
        """Returns the PNG, if it wrote one."""
        name, png = self._name.format(len(self)), b""
        if self._folder and isinstance(item, dict):
            with replacing(self._folder.file(name), durable=False) as scratch:
                np.savez(scratch, **item)
        elif self._folder:
            self._folder.write(name, png := encode_png(item))
        self._items.append(name if self._folder else item)
        return png

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, frame: Any) -> Any:
        if not self._folder:
            return self._items[frame]
        if isinstance(frame, slice):
            return [self[number] for number in range(len(self))[frame]]
        path = self._start / self._folder.stage / self._items[frame]
        if path.suffix == ".npz":
            with np.load(path) as arrays:
                return dict(arrays)
        with Image.open(path) as picture:
            return np.array(picture)

    def __repr__(self) -> str:
        return f"<a sequence of {len(self):,}, one for each frame>"


def figures_of(result: msgspec.Struct) -> dict[str, Any]:
    """A result without its pictures and arrays."""
    fields = msgspec.structs.asdict(result)
    return {name: value for name, value in fields.items() if not isinstance(value, PerFrame)}


def check_room(folder: OutputFolder | None, names: Sequence[str], frames: int, size: int) -> None:
    """Refuse before the work if a name is taken, or without a folder, `size` bytes a frame."""
    if folder:
        # Where there is no list, `force` would let one command replace the other's arrays.
        is_film = PICTURE_FILE in names
        others = _SCHLIEREN_ARRAYS if is_film else _FILM_ARRAYS
        if ARRAYS_FILE in names and _frames_with(others, folder.path):
            cause = f"holds the results of {(SCHLIEREN_RESULT if is_film else FILM_RESULT).command}"
            raise InputError(f"{cause}; choose another folder", folder.path)
        folder.check(*{name.format(frame) for name in names for frame in range(frames)})
    elif frames * size > MAX_KEPT_BYTES:
        cause = f"{frames:,} frames would pass the limit of {MAX_KEPT_BYTES // 2**30} GiB in memory"
        raise InputError(f"{cause}; give `out=` to write them to a folder")


def _film_files(folder: Path) -> Iterator[str]:
    """The recording vouches for the pictures that it holds; without it, the arrays do."""
    with_arrays = _frames_with(_FILM_ARRAYS, folder)
    yield from map(ARRAYS_FILE.format, range(with_arrays))
    recording, frames = None, 0
    with suppress(InputError):  # a damaged one still vouches for its first frames
        recording = Recording(folder / RECORDING_FILE, world=WORLD)
        yield RECORDING_FILE
        for message in recording.messages(FRAMES):
            name, png = PICTURE_FILE.format(frames), message.value.png
            if _opening(folder / name, len(png) + 1) == png:
                yield name
            frames += 1
    if recording is None:
        yield from map(PICTURE_FILE.format, range(frames := with_arrays))
    if _is_video_of(frames, folder / VIDEO_FILE):
        yield VIDEO_FILE
    for name, opening in zip(LOG_FILES, _LOG_OPENINGS, strict=True):
        if _opening(folder / name, len(opening)) == opening:
            yield name


def _schlieren_files(folder: Path) -> Iterator[str]:
    frames = _frames_with(_SCHLIEREN_ARRAYS, folder)
    yield from map(ARRAYS_FILE.format, range(frames))
    for picture, video in VIEW_FILES.values():
        yield from map(picture.format, range(frames))
        if _is_video_of(frames, folder / video):
            yield video


def _frames_with(arrays: set[str], folder: Path) -> int:
    """How many frames in a row, from the first, have a file of these arrays."""

    def has_them(frame: int) -> bool:
        path = folder / ARRAYS_FILE.format(frame)
        with suppress(OSError, ValueError, zipfile.BadZipFile), zipfile.ZipFile(path) as file:
            return arrays <= {name.removesuffix(".npy") for name in file.namelist()}
        return False

    return len(list(takewhile(has_them, count())))


def _opening(path: Path, size: int) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return file.read(size)
    return b""


def _is_video_of(frames: int, path: Path) -> bool:
    if frames > 1 and path.is_file():
        import av

        with suppress(av.FFmpegError), av.open(str(path.resolve()), format="mp4") as file:
            return [stream.frames for stream in file.streams] == [frames]
    return False


FILM_RESULT = ResultKind("film render", _film_files)
SCHLIEREN_RESULT = ResultKind("film schlieren", _schlieren_files)

"""Volumes given as arrays, files or folders, as the frames of one time series."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.film.checks import as_array
from pilotlab.film.readers.plot3d import GRID_SUFFIXES, solution_of
from pilotlab.film.readers.volume import Request, Volume, as_floats, upright
from pilotlab.film.readers.volumes import SUFFIXES, from_array, read_volume
from pilotlab.film.scene import MAX_FRAMES

Samples = NDArray[Any] | StrPath

# A folder's series is its files of the first of these ranks that it has: a list before its parts.
_RANKS = (
    (".pvd", ".case", ".foam", ".xdmf", ".xmf", ".p3d"),
    (".pvti", ".pvtr", ".pvts", ".pvtu", ".pvtk", ".vtm", ".vthb"),
    (".npy", ".nrrd", ".nhdr", ".vti"),
    tuple(suffix for suffix in SUFFIXES if suffix not in GRID_SUFFIXES),
)
_OWN_RESULT = re.compile(r"frame-\d{4,}\.npz")
_NUMBER = re.compile(r"(-?(?:\d+\.\d+|\d+)(?:e[-+]?\d{1,3}(?!\d))?)", re.IGNORECASE)


class Series:
    """Iterate it for the frames. Only one is read at a time."""

    def __init__(self, volumes: Samples | Sequence[Samples], request: Request) -> None:
        self._request, self._volumes = request, list[Samples]()
        self.said, self.notes = list[str](), list[str]()
        for volume in [volumes] if isinstance(volumes, str | os.PathLike | np.ndarray) else volumes:
            is_folder = isinstance(volume, str | os.PathLike) and Path(volume).is_dir()
            self._volumes += self._files_in(Path(volume)) if is_folder else [volume]  # type: ignore[arg-type]
        paths = [Path(each) for each in self._volumes if isinstance(each, str | os.PathLike)]
        if len(paths) == len(self._volumes) > 1:
            given = set(paths)  # a PLOT3D grid may be named beside its solution
            paths = [path for path in paths if solution_of(path) not in given]
            self._volumes = list(paths)
            self._remark_on_order(paths)
        if not self._volumes:
            raise InputError("no volume was given")
        self.least_frames = len(self._volumes)  # it grows as files turn out to hold several

    def __iter__(self) -> Iterator[Volume]:
        shape, count = None, 0
        for source in self._volumes:
            for volume in self._frames_of(source):
                if not volume.is_resampled and volume.values.shape != (
                    shape := shape or volume.values.shape
                ):
                    cause = f"has the shape {volume.values.shape}, but the series has {shape}"
                    raise InputError(cause, volume.path)
                yield volume._replace(frame=count)
                count += 1

    def _frames_of(self, source: Samples) -> Iterator[Volume]:
        first = _read(source, self._request, 0)
        frames = len(first.values) if first.values.ndim == 4 else first.frames
        self.least_frames += frames - 1
        if not frames or self.least_frames > MAX_FRAMES:
            raise InputError(f"a series must have from 1 to {MAX_FRAMES:,} frames", first.path)
        if first.values.ndim == 4 and first.name is None and not first.said:
            first = first._replace(said=("The array is taken as indexed [time, ix, iy, iz].",))
        for frame in range(frames):
            if first.values.ndim == 4:
                yield _ready(first._replace(values=first.values[frame]))
            else:
                yield _ready(_read(source, self._request, frame) if frame else first)

    def _files_in(self, folder: Path) -> list[Path]:
        files = [file for file in folder.glob("[!.]*") if file.suffix.lower() in SUFFIXES]
        files = [file for file in files if not _OWN_RESULT.fullmatch(file.name)] or files
        for number, rank in enumerate(_RANKS):
            if chosen := [file for file in files if file.suffix.lower() in rank]:
                if number == 2 and len(chosen) < len(files):
                    other = min(set(files) - set(chosen)).name
                    self.notes.append(f"Files of other kinds, such as {other}, were left out.")
                return _in_order(_one_series(chosen, folder))
        raise InputError(f"holds no volume ({', '.join(SUFFIXES)})", folder)

    def _remark_on_order(self, paths: list[Path]) -> None:
        if len(paths) > 1:
            names = [path.name for path in paths]
            shown = names if len(names) <= 6 else [*names[:3], "...", *names[-2:]]
            self.said.append(f"The series is {', '.join(shown)}.")
        if len({_NUMBER.sub("", str(path)) for path in paths}) == 1 and paths != _in_order(paths):
            cause = "The files are taken as given, which is not the order of their numbers."
            self.notes.append(f"{cause} Give their folder to have them sorted.")


def read_one(source: Samples, request: Request) -> Volume:
    volume = _read(source, request, 0)
    if (frames := len(volume.values) if volume.values.ndim == 4 else volume.frames) != 1:
        raise InputError(f"is a series of {frames:,} frames; use render_schlieren", volume.path)
    return _ready(volume._replace(values=volume.values.reshape(volume.values.shape[-3:])))


def _read(source: Samples, request: Request, frame: int) -> Volume:
    if isinstance(source, str | os.PathLike):
        volume = read_volume(Path(source), request, frame)
    elif np.ma.is_masked(source):
        volume = from_array(np.where(np.ma.getmask(source), np.nan, as_floats(as_array(source))))
    else:
        values = as_array(source).view()
        values.flags.writeable = False  # solids are filled in, and the caller's must stay
        volume = from_array(values)
    if volume.name is None:
        for option in ("solid", "pressure", "temperature"):
            if getattr(request, option):
                raise InputError("needs a file with named arrays", place=option)
    return volume


def _ready(volume: Volume) -> Volume:
    try:
        if not volume.values.size:
            raise InputError(f"has no samples: its shape is {volume.values.shape}")
        return upright(volume._replace(values=as_floats(volume.values)))
    except InputError as error:
        raise InputError(error.cause, volume.path) from None


def _one_series(paths: list[Path], folder: Path) -> list[Path]:
    """A folder with rho_1, rho_2, T_1 and T_2 would make a film that only looks right."""
    counts = Counter(_NUMBER.sub("*", path.stem) + path.suffix.lower() for path in paths)
    if len(several := sorted(name for name in counts if counts[name] > 1)) > 1:
        cause = f"holds several series, such as {several[0]} and {several[1]}"
        raise InputError(f"{cause}; give the files of one", folder)
    return paths


def _in_order(paths: list[Path]) -> list[Path]:
    """By the numbers in their names: t2 before t10, 0.15 before 0.2, and t_-2 before t_-1."""
    # A hyphen that every name has, as in step-2, is no sign.
    is_hyphen = all(re.search(r"[a-z\d]-\d", path.stem, re.IGNORECASE) for path in paths)

    def key(path: Path) -> tuple[list[str | float], str]:
        stem = re.sub(r"(?i)(?<!\de)(?<=[a-z\d])-", " ", path.stem) if is_hyphen else path.stem
        parts = _NUMBER.split(stem.lower())
        return [float(part) if n % 2 else part for n, part in enumerate(parts)], path.name

    return sorted(paths, key=key)

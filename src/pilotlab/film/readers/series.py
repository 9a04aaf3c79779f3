"""Volumes given as arrays, files or folders, as the frames of one time series."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.film.checks import as_array
from pilotlab.film.readers.volumes import SUFFIXES, read_volume
from pilotlab.film.scene import MAX_FRAMES

Samples = NDArray[Any] | StrPath
Read = tuple[Path | None, NDArray[Any], Any]  # a volume's file, samples and spacing in metres


def read_samples(volume: Samples, array: str | None) -> Read:
    if isinstance(volume, str | os.PathLike):
        return Path(volume), *read_volume(Path(volume), array)
    return None, as_array(volume), None


def list_volumes(volumes: Samples | Sequence[Samples]) -> list[Samples]:
    """With each folder's files in its place."""
    listed: list[Samples] = []
    for volume in [volumes] if isinstance(volumes, str | os.PathLike | np.ndarray) else volumes:
        if isinstance(volume, str | os.PathLike) and Path(volume).is_dir():
            inside = [f for f in Path(volume).glob("[!.]*") if f.suffix.lower() in SUFFIXES]
            if not inside:
                raise InputError(f"holds no volume ({', '.join(SUFFIXES)})", volume)
            listed += sorted(inside, key=_numbers_in_order)
        else:
            listed.append(volume)
    if not listed:
        raise InputError("no volume was given")
    return listed


def read_series(volumes: list[Samples], array: str | None) -> Iterator[Read]:
    count = 0
    for volume in volumes:
        path, values, spacing_m = read_samples(volume, array)
        frames = values if values.ndim == 4 else values[None]
        if not len(frames) or (count := count + len(frames)) > MAX_FRAMES:
            raise InputError(f"a series must have from 1 to {MAX_FRAMES:,} frames", path)
        for frame in frames:
            yield path, frame, spacing_m


def _numbers_in_order(path: Path) -> str:
    """So that step2 comes before step10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name)

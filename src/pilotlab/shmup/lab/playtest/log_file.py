"""Read a CSV of `frame,id,x,y,radius`: a row for each bullet in each frame."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pilotlab.core.errors import InputError
from pilotlab.files.tables import Column, TableFormat, read_csv
from pilotlab.shmup.bulletml.pool import FAR_PX, MAX_BULLETS
from pilotlab.shmup.lab.playtest.log_fit import LogAxes, check_fit
from pilotlab.shmup.play.arena_log import MAX_LOG_RADIUS_PX, MAX_LOG_ROWS, pack_log
from pilotlab.shmup.rules.fixed import ONE

MAX_BYTES = 128 * 2**20
MAX_JUMP_PX = 64  # an id that moves further in a frame is a new bullet, unless it keeps that pace
MAX_LEAD_FRAMES = 1200  # a log that begins later has its frames counted from its first row

_RISING_SHARE = 0.6
_MAX_NUMBER = 2**31  # in the log's own units
_FORMAT = TableFormat(
    columns=(
        Column("frame", 0, 2**40, "whole"),
        Column("id", kind="label"),
        Column("x", -_MAX_NUMBER, _MAX_NUMBER),
        Column("y", -_MAX_NUMBER, _MAX_NUMBER),
        Column("radius", 0, _MAX_NUMBER),
    ),
    filler=frozenset({"px", "pixels"}),
    max_bytes=MAX_BYTES,
    max_rows=MAX_LOG_ROWS,
)


class Log(NamedTuple):
    packed: bytes
    frames: int
    first_frame: int  # of the file's, which is the arena's frame 0
    rises: bool  # most of its bullets end above where they began
    box_px: tuple[tuple[float, float], ...]  # the least and the greatest (x, y) of its rows


def read_log(path: Path, axes: LogAxes | None = None) -> Log:
    """Without `axes`, it is in the pixels of any field."""
    values, lines = read_csv(path, _FORMAT)
    if not len(lines):
        raise InputError("has no rows under its header", path)
    order = np.lexsort(values.T[:2])
    lines, (frames, ids, x, y, radii) = lines[order], values[order].T
    _check_rows(path, lines, ids, frames)
    if axes:
        x, y, radii = axes.to_field(x, y, radii)
    is_new = _births(frames, ids, x, y)
    if axes:
        if not (harms := radii * ONE >= 1).any():
            raise InputError("has no bullet that can hit: every radius is 0", path)
        check_fit(path, axes, is_new.cumsum()[harms], x[harms], y[harms])
    limits = ("x", x, FAR_PX), ("y", y, FAR_PX), ("radius", radii, MAX_LOG_RADIUS_PX)
    for name, column, limit in limits:
        if len(beyond := lines[np.abs(column) > limit]):
            cause = f"{name} is beyond the limit of {limit:,} pixels; see `log_scale=`"
            raise InputError(cause, path, f"line {beyond.min()}")
    return _link(is_new, lines, frames, x, y, radii)


def _check_rows(path: Path, lines: Any, ids: Any, frames: Any) -> None:
    same_id, steps = np.diff(ids) == 0, np.diff(frames)
    if len(repeats := lines[1:][same_id & (steps == 0)]):
        raise InputError("repeats an id within a frame", path, f"line {repeats.min()}")
    if same_id.any() and steps[same_id].min() > 1:
        cause = "no bullet is in two frames in a row; log every frame, and number them 0, 1, 2"
        raise InputError(cause, path)
    if np.unique(frames, return_counts=True)[1].max() > MAX_BULLETS:
        raise InputError(f"has more than the limit of {MAX_BULLETS:,} bullets in a frame", path)


def _births(frames: Any, ids: Any, x: Any, y: Any) -> Any:
    """Whether each row is a bullet's first. Rows are by id, and then by frame."""
    goes_on, moves = (np.diff(ids) == 0) & (np.diff(frames) == 1), np.diff([x, y])
    alike = goes_on[1:] & goes_on[:-1] & (abs(np.diff(moves)).max(axis=0) < MAX_JUMP_PX / 4)
    is_steady = np.append(alike, False) | np.append(False, alike)
    return np.append(True, ~goes_on | ((abs(moves).max(axis=0) > MAX_JUMP_PX) & ~is_steady))


def _link(is_new: Any, lines: Any, frames: Any, x: Any, y: Any, radii: Any) -> Log:
    """Join rows into bullets, numbered in the order of their first rows."""
    rises = bool((y[np.roll(is_new, -1)] < y[is_new]).mean() > _RISING_SHARE)
    numbers = np.lexsort((lines[is_new], frames[is_new])).argsort()[is_new.cumsum() - 1] + 1
    first = int(frames.min()) if frames.min() >= MAX_LEAD_FRAMES else 0
    order = np.argsort(numbers, kind="stable")
    frames = np.minimum(frames - first, 2**30)
    columns = frames, numbers, *(np.rint(column * ONE) for column in (x, y, radii))
    packed = pack_log(*(column[order] for column in columns))
    box = (x.min(), y.min()), (x.max(), y.max())
    return Log(packed, int(frames.max()) + 1, first, rises, box)

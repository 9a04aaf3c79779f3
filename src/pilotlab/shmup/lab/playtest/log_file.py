"""Read a CSV of `frame,id,x,y,radius`: a row for each bullet in each frame."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pilotlab.core.errors import InputError
from pilotlab.files.tables import Column, TableFormat, read_csv
from pilotlab.shmup.bulletml.pool import FAR_PX, MAX_BULLETS
from pilotlab.shmup.play.arena_log import MAX_LOG_RADIUS_PX, MAX_LOG_ROWS, pack_log
from pilotlab.shmup.rules.fixed import ONE

MAX_BYTES = 128 * 2**20
MAX_JUMP_PX = 64  # an id that moves further in a frame was given to a new bullet
MAX_LEAD_FRAMES = 1200  # a log that begins later has its frames counted from its first row

_FORMAT = TableFormat(
    columns=(
        Column("frame", 0, 2**40, "whole"),
        Column("id", kind="label"),
        Column("x", -FAR_PX, FAR_PX),
        Column("y", -FAR_PX, FAR_PX),
        Column("radius", 0, MAX_LOG_RADIUS_PX),
    ),
    filler=frozenset({"px", "pixels"}),
    max_bytes=MAX_BYTES,
    max_rows=MAX_LOG_ROWS,
)


class Log(NamedTuple):
    packed: bytes
    frames: int
    first_frame: int  # of the file's, which is the arena's frame 0


def read_log(path: Path) -> Log:
    values, lines = read_csv(path, _FORMAT)
    if not len(lines):
        raise InputError("has no rows under its header", path)
    frames, ids, *rest = values.T
    order = np.lexsort((frames, ids))
    return _link(path, *(column[order] for column in (lines, ids, frames, *rest)))


def _link(path: Path, lines: Any, ids: Any, frames: Any, x: Any, y: Any, radii: Any) -> Log:
    """Join rows into bullets, numbered in the order of their first rows."""
    same_id, steps = np.diff(ids) == 0, np.diff(frames)
    if len(repeats := lines[1:][same_id & (steps == 0)]):
        raise InputError("repeats an id within a frame", path, f"line {repeats.min()}")
    if same_id.any() and steps[same_id].min() > 1:
        cause = "no bullet is in two frames in a row; log every frame, and number them 0, 1, 2"
        raise InputError(cause, path)
    if np.unique(frames, return_counts=True)[1].max() > MAX_BULLETS:
        raise InputError(f"has more than the limit of {MAX_BULLETS:,} bullets in a frame", path)
    jumps = np.maximum(np.abs(np.diff(x)), np.abs(np.diff(y))) > MAX_JUMP_PX
    is_new = np.append(True, ~same_id | (steps > 1) | jumps)
    numbers = np.lexsort((lines[is_new], frames[is_new])).argsort()[is_new.cumsum() - 1] + 1
    first = int(frames.min()) if frames.min() >= MAX_LEAD_FRAMES else 0
    order = np.argsort(numbers, kind="stable")
    frames = np.minimum(frames - first, 2**30)
    columns = frames, numbers, *(np.rint(column * ONE) for column in (x, y, radii))
    return Log(pack_log(*(column[order] for column in columns)), int(frames.max()) + 1, first)

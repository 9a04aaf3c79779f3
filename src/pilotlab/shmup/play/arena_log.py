"""A log of bullets, packed for a recording's header, and unpacked for the arena."""

from typing import Any

import numpy as np
import zstandard
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.kernel.structs import table
from pilotlab.shmup.bulletml.pool import FAR_PX, MAX_BULLETS
from pilotlab.shmup.play.arena_frame import Shot
from pilotlab.shmup.play.tables import pack, unpacker
from pilotlab.shmup.rules.fixed import ONE

MAX_LOG_ROWS = 2_000_000
MAX_LOG_RADIUS_PX = 256

_COLUMNS = 5


def pack_log(frames: Any, ids: Any, x: Any, y: Any, halves: Any) -> bytes:
    """Rows by id and then frame, in 16.16 pixels. Each id lives through one run of frames."""
    columns = np.array([frames, ids, x, y, halves], "<i4")
    return pack(np.diff(columns, prepend=np.int32(0)).astype("<i4").tobytes())


def unpack_log(packed: bytes, frame_count: int) -> tuple[Any, NDArray[np.int64]]:
    """Shots by frame and then id, and where each frame's begin."""
    try:
        data = unpacker(packed).read(4 * _COLUMNS * MAX_LOG_ROWS + 1)
        columns = np.frombuffer(data, "<i4").reshape(_COLUMNS, -1).cumsum(axis=1)
    except (zstandard.ZstdError, ValueError):
        raise InputError("its log of bullets is damaged") from None
    frames, ids, x, y, halves = columns
    shots = table(Shot, len(ids))
    goes_on = np.diff(ids, prepend=0) == 0
    shots["id"], shots["half"] = ids, halves
    for axis, now in (("x", x), ("y", y)):
        moved = np.diff(now, prepend=0) * goes_on
        shots[axis], shots[f"before_{axis}"], shots[f"v{axis}"] = now, now - moved, moved
    order = np.argsort(frames, kind="stable")
    starts = np.searchsorted(frames[order], np.arange(frame_count + 1)).astype(np.int64)
    if (
        (np.abs(columns[2:4]) > FAR_PX * ONE).any()
        or ((halves < 0) | (halves > MAX_LOG_RADIUS_PX * ONE)).any()
        or np.diff(starts).max() > MAX_BULLETS
    ):
        raise InputError("its log of bullets is damaged")
    return shots[order], starts

"""Reuse `increments`: how far some substeps move does not depend on where they start."""

from typing import Annotated

from pilotlab.kernel.jit import step
from pilotlab.kernel.structs import Table
from pilotlab.shmup.rules.observation import PathState, Script
from pilotlab.shmup.rules.paths import (
    MAX_RATE,
    UNKNOWN_DRAW,
    Mode,
    advance,
    apply_increment,
    increment,
    take_substeps,
)

_INDEX_BITS = 12
ENTRIES = 1 << _INDEX_BITS


class Increment:
    phase: int
    delta: int
    acceleration: int
    count: int  # 0 in an empty entry
    dx: int
    dy: int


class Increments:
    enabled: int
    hits: int
    entries: Annotated[Table[Increment], ENTRIES]


@step
def foresee_frame(path: PathState, script: Script, words: Table[int], cache: Increments) -> None:
    if not cache.enabled:
        advance(path, script, words, UNKNOWN_DRAW)
        return
    left = min(script.rate, MAX_RATE)
    while left > 0:
        count = take_substeps(path, script, words, UNKNOWN_DRAW, left)
        if count == 0:
            return
        if path.mode != Mode.RESTING:
            entry = _look_up(cache, path, count)
            apply_increment(path, entry.dx, entry.dy, count)
        left -= count


@step
def _look_up(cache: Increments, path: PathState, count: int) -> Increment:
    mixed = (path.phase + 31 * path.delta + 977 * path.acceleration + count) * 0x9E3779B1
    entry = cache.entries[(mixed >> (32 - _INDEX_BITS)) & (ENTRIES - 1)]
    if (
        entry.phase == path.phase
        and entry.delta == path.delta
        and entry.acceleration == path.acceleration
        and entry.count == count
    ):
        cache.hits += 1
    else:
        entry.phase, entry.delta, entry.acceleration = path.phase, path.delta, path.acceleration
        entry.count = count
        entry.dx, entry.dy = increment(path.phase, path.delta, path.acceleration, count)
    return entry

"""Runs that are put aside, to be taken up again."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.jit import step
from pilotlab.kernel.struct_memory import copy_into
from pilotlab.kernel.structs import Table, table
from pilotlab.shmup.bulletml.pool import BULLET, CELL, SCRIPT, STATE, Pool, copy_pool
from pilotlab.shmup.play.arena_frame import Flight, Run


class Saves(NamedTuple):
    """Each array has a row for each run."""

    flights: Table[Flight]
    state: NDArray[np.void]
    bullets: NDArray[np.void]
    scripts: NDArray[np.void]
    cells: NDArray[np.void]


class Peaks(NamedTuple):
    """The most that a run held at once."""

    bullets: int
    scripts: int
    cells: int


def new_saves(count: int, peaks: Peaks, spare: int) -> Saves:
    """Each has room for twice the peaks and some to spare. A larger run cannot be saved."""
    parts = zip(peaks, (BULLET, SCRIPT, CELL), strict=True)
    rows = (np.zeros((count, 2 * peak + spare), dtype) for peak, dtype in parts)
    return Saves(table(Flight, count), np.zeros((count, 1), STATE), *rows)


@step
def save(saves: Saves, slot: int, run: Run) -> bool:
    if not copy_pool(run.pool, _saved_pool(saves, slot, run)):
        return False
    copy_into(saves.flights[slot], run.flights[0])
    return True


@step
def load(saves: Saves, slot: int, run: Run) -> None:
    """The run's shots are stale until they are listed again, as `play_frame` does."""
    copy_pool(_saved_pool(saves, slot, run), run.pool)
    copy_into(run.flights[0], saves.flights[slot])


@step
def _saved_pool(saves: Saves, slot: int, run: Run) -> Pool:
    state, bullets, scripts = saves.state[slot], saves.bullets[slot], saves.scripts[slot]
    return Pool(state, bullets, scripts, saves.cells[slot], run.pool.registers)

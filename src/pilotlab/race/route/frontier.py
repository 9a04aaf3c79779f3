"""The search's priority queue: a binary heap of cells, in which a cell's key can fall."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.jit import step

UNSEEN = 0
SETTLED = -1


class Frontier(NamedTuple):
    """Slots count from 1. The caller keeps the number in use."""

    cells: NDArray[np.int32]  # by slot
    keys: NDArray[np.float64]  # by slot
    slots: NDArray[np.int32]  # by cell; or UNSEEN, or SETTLED


def empty_frontier(cell_count: int) -> Frontier:
    slot_count = cell_count + 1
    return Frontier(
        np.empty(slot_count, np.int32), np.empty(slot_count), np.zeros(cell_count, np.int32)
    )


@step
def offer(frontier: Frontier, size: int, cell: int, key: float) -> int:
    """Add a cell, or lower its key. Returns the new size."""
    slot = np.int64(frontier.slots[cell])
    if slot == UNSEEN:
        size += 1
        slot = np.int64(size)
    while slot > 1 and key < frontier.keys[slot >> 1]:
        _put(frontier, int(slot), frontier.cells[slot >> 1], frontier.keys[slot >> 1])
        slot >>= 1
    _put(frontier, int(slot), cell, key)
    return size


@step
def settle_least(frontier: Frontier, size: int) -> int:
    """Remove and return the cell with the least key, which leaves `size - 1`."""
    least, last, key = frontier.cells[1], frontier.cells[size], frontier.keys[size]
    slot, child = 1, 2
    while child < size:
        if child + 1 < size and frontier.keys[child + 1] < frontier.keys[child]:
            child += 1
        if key <= frontier.keys[child]:
            break
        _put(frontier, slot, frontier.cells[child], frontier.keys[child])
        slot, child = child, 2 * child
    _put(frontier, slot, last, key)
    frontier.slots[least] = SETTLED
    return int(least)


@step
def _put(frontier: Frontier, slot: int, cell: int, key: float) -> None:
    frontier.cells[slot] = cell
    frontier.keys[slot] = key
    frontier.slots[cell] = slot

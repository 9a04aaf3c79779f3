"""Looking up the wall index: which walls can a car at a point touch, or a ray from it hit?

Each piece has a grid of square cells. A cell has one list of walls for each bin of directions,
and one more of the walls within the body's reach.
"""

import numpy as np

from pilotlab.kernel.float32 import ONE, TWO, ZERO, clamp, f32, lesser, unrotate
from pilotlab.kernel.jit import step
from pilotlab.race.sim.state import PieceRow

BINS = 128
NEAR_LIST = BINS
LISTS_PER_CELL = BINS + 1

_BINS_PER_QUARTER = f32(BINS / 4)
_LAST_BIN = f32(BINS - 1)
_THREE = TWO + ONE


@step
def first_list(piece: PieceRow, x: f32, y: f32) -> np.uint32:
    """Of the cell that holds the point."""
    u, v = unrotate(x - piece.grid_x, y - piece.grid_y, piece.grid_cos, piece.grid_sin)
    column = np.uint32(clamp(u, ZERO, f32(piece.columns) - ONE))
    row = np.uint32(clamp(v, ZERO, f32(piece.rows) - ONE))
    return np.uint32((piece.first_cell + row * piece.columns + column) * np.uint32(LISTS_PER_CELL))


@step
def direction_bin(dx: f32, dy: f32) -> np.uint32:
    """Bins divide the edge of the diamond |x| + |y| = 1 evenly, which needs no trigonometry."""
    x = dx / (abs(dx) + abs(dy))
    quarters = ONE - x if dy >= ZERO else _THREE + x
    return np.uint32(lesser(quarters * _BINS_PER_QUARTER, _LAST_BIN))


def bin_edge(index: int) -> tuple[float, float]:
    """The direction, not of unit length, at which a bin begins."""
    quarters = index % BINS * 4 / BINS
    x = 1 - quarters if quarters <= 2 else quarters - 3
    return x, (1 - abs(x)) * (1 if quarters <= 2 else -1)

"""Looking up the wall index: which walls can a car at a point touch, or a ray from it hit?

Each piece has a grid of square cells. A cell has one list of walls for each bin of directions,
and one more of the walls within the body's reach.
"""

from pilotlab.kernel.float32 import HALF, ONE, ZERO, clamp, f32, unrotate
from pilotlab.kernel.jit import step
from pilotlab.race.sim.state import CarLanes, PieceRow, u32

BINS = 128
NEAR_LIST = BINS
LISTS_PER_CELL = BINS + 1

# A bearing is an angle whose whole turn is 2**32, so that sums wrap as angles do.
TURN = 2**32
PER_BIN = TURN // BINS

_EIGHTH = f32(1 / 8)
_ATAN_TERMS = tuple(map(f32, (0.15913367, -0.05256964, 0.02867323, -0.01355303, 0.00331759)))
_COARSE_TURN = f32(2**24)  # as fine as a float32 is
_COARSE_STEP = u32(TURN // 2**24)


@step
def take_grid(piece: PieceRow, cars: CarLanes, lane: int) -> None:
    cars.grid_x[lane], cars.grid_y[lane] = piece.grid_x, piece.grid_y
    cars.grid_cos[lane], cars.grid_sin[lane] = piece.grid_cos, piece.grid_sin
    cars.columns[lane], cars.rows[lane] = piece.columns, piece.rows
    cars.first_cell[lane] = piece.first_cell


@step
def first_list(cars: CarLanes, lane: int, x: f32, y: f32) -> u32:
    """Of the cell that holds the point, in the car's piece."""
    x, y = x - cars.grid_x[lane], y - cars.grid_y[lane]
    u, v = unrotate(x, y, cars.grid_cos[lane], cars.grid_sin[lane])
    column = u32(clamp(u, ZERO, f32(cars.columns[lane]) - ONE))
    row = u32(clamp(v, ZERO, f32(cars.rows[lane]) - ONE))
    return u32((cars.first_cell[lane] + row * cars.columns[lane] + column) * u32(LISTS_PER_CELL))


@step
def bearing(dx: f32, dy: f32) -> u32:
    """Anticlockwise from +x, and good to 3e-6 of a turn. The vector may have any length but 0."""
    slope = (abs(dy) - abs(dx)) / (abs(dy) + abs(dx))  # from the quadrant's diagonal
    square, (a1, a3, a5, a7, a9) = slope * slope, _ATAN_TERMS
    turns = _EIGHTH + slope * (a1 + square * (a3 + square * (a5 + square * (a7 + square * a9))))
    turns = HALF - turns if dx < ZERO else turns
    return u32(u32((ONE - turns if dy < ZERO else ONE + turns) * _COARSE_TURN) * _COARSE_STEP)


@step
def direction_bin(heading: u32, aside: u32) -> u32:
    """Of the sum of two bearings."""
    return u32(u32(heading + aside) // u32(PER_BIN))

"""Random indoor courses: lanes on a grid, with square corners and U-turns round thin barriers."""

from itertools import pairwise

import numpy as np

from pilotlab.kernel import exact
from pilotlab.kernel.dice import Dice
from pilotlab.race.track.sections import Floats

Cell = tuple[int, int]

_ROWS_A_CELL = 8
_PUSHES = 40
_MAX_SPARE_M = 1.8
_ROOM_SPARE_M = 3.5
_SIDES: tuple[Cell, ...] = ((1, 0), (0, 1), (-1, 0), (0, -1))


def hall_lanes(dice: Dice, room: bool) -> tuple[Floats, Floats]:
    """The middle of the lanes, and the space to its right and left, in metres.

    A `room` is two lanes round one barrier, with much more space outside them.
    """
    pitch_m, barrier_m = (
        dice.between(1.5, 2.6) if room else dice.between(1.6, 3.2),
        dice.between(0.1, 0.4),
    )
    cells = np.array(_loop(dice, dice.whole(5, 9), 2 if room else dice.whole(3, 6)))
    # Lanes along the hall's own walls may be wider, so that a U-turn can be deeper than its exit.
    most_m = _ROOM_SPARE_M if room else _MAX_SPARE_M
    spare = {side: max(dice.between(-0.8, most_m), 0) / pitch_m for side in _SIDES}
    wall, ways, parts = barrier_m / pitch_m / 2, np.roll(cells, -1, axis=0) - cells, []
    for cell, way_in, way_out in zip(cells, np.roll(ways, 1, axis=0), ways, strict=True):
        outermost = {side: cell @ side == (cells @ side).max() for side in _SIDES}
        space = {side: 0.5 - wall + spare[side] * outermost[side] for side in _SIDES}
        parts.append(_across(cell, way_in, way_out, space, dice))
    rows = np.roll(np.vstack(parts), -(_ROWS_A_CELL * 3 // 2), axis=0)  # from the second cell
    return rows[:, :2] * pitch_m, rows[:, 2:] * pitch_m


def _loop(dice: Dice, columns: int, rows: int) -> list[Cell]:
    """Push stretches of a loop sideways into free cells. The bottom row stays, for the start."""
    loop = [*((x, 0) for x in range(columns)), *((x, 1) for x in reversed(range(columns)))]
    for _ in range(_PUSHES):
        first, side = dice.whole(columns, len(loop) - 2), dice.pick((-1, 1))
        end = min(first + dice.whole(2, columns), len(loop))
        run = loop[first:end]
        (dx, dy), *bends = {(bx - ax, by - ay) for (ax, ay), (bx, by) in pairwise(run)}
        pushed = [(x - side * dy, y + side * dx) for x, y in run]
        free = all(0 <= x < columns and 0 < y < rows and (x, y) not in loop for x, y in pushed)
        if free and not bends:
            loop[first + 1 : end - 1] = pushed
    return loop


def _across(
    cell: Floats, way_in: Floats, way_out: Floats, room: dict[Cell, float], dice: Dice
) -> Floats:
    """Rows of x, y and the two widths through a cell of size 1, with `room` from its middle."""
    shares = np.arange(_ROWS_A_CELL)[:, None] / _ROWS_A_CELL
    (x, y), (out_x, out_y) = way_in.tolist(), way_out.tolist()
    turn = x * out_y - y * out_x
    if not turn:
        widths = np.full((_ROWS_A_CELL, 2), (room[y, -x], room[-y, x]))
        return np.hstack([cell + (shares - 0.5) * way_in, widths])
    cos, sin = np.transpose([exact.cos_sin_deg(90 * share) for share in shares.ravel().tolist()])
    points = cell + ((1 - cos)[:, None] * way_out + (sin - 1)[:, None] * way_in) / 2
    # From the corner that the bend turns about, to an outer wall that is square or round.
    aside, ahead = cos / (0.5 + room[-out_x, -out_y]), sin / (0.5 + room[x, y])
    square, round_ = 1 / np.maximum(aside, ahead), 1 / np.sqrt(aside * aside + ahead * ahead)
    outer = round_ + dice.pick((1, 1, dice.share())) * (square - round_) - 0.5
    inner = np.full(_ROWS_A_CELL, room[out_x, out_y])
    return np.column_stack([points, *((outer, inner) if turn > 0 else (inner, outer))])

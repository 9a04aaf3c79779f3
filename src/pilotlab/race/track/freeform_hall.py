"""Random indoor courses: lanes on a grid, with square corners and U-turns round thin barriers."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pilotlab.kernel import exact
from pilotlab.kernel.dice import Dice
from pilotlab.race.track.sections import Floats

Cell = tuple[int, int]

_ROWS_A_CELL = 8
_PUSHES = 40
_SHALLOWEST_BAY_M = 0.8
_BAY_SHARES = {True: 0.4, False: 0.1}  # at a corner, where a bay looks like the way on, or not
_SIDES: tuple[Cell, ...] = ((1, 0), (0, 1), (-1, 0), (0, -1))


class Building(NamedTuple):
    pitch_m: tuple[float, float]  # from lane to lane
    rows: tuple[int, int] | None  # of lanes; None is two, round one barrier
    spare_m: float  # outside the outermost lanes, at most
    bay_m: float = 0  # the depth of the dead ends that open off those, at most


BUILDINGS = {
    "hall": Building((1.6, 3.2), (3, 6), 1.8),
    "room": Building((1.5, 2.6), None, 3.5),
    "floor": Building((1.35, 3.8), (2, 5), 2.2, 5.0),
}


def hall_lanes(dice: Dice, building: Building) -> tuple[Floats, Floats]:
    """The middle of the lanes, and the space to its right and left, in metres."""
    pitch_m, barrier_m = dice.between(*building.pitch_m), dice.between(0.1, 0.4)
    columns, lanes = dice.whole(5, 9), dice.whole(*building.rows) if building.rows else 2
    cells = np.array(_loop(dice, columns, lanes))
    # Lanes along the hall's own walls may be wider, so that a U-turn can be deeper than its exit.
    spare_m = {side: max(dice.between(-0.8, building.spare_m), 0) for side in _SIDES}
    wall, ways, parts = barrier_m / pitch_m / 2, np.roll(cells, -1, axis=0) - cells, []
    for cell, way_in, way_out in zip(cells, np.roll(ways, 1, axis=0), ways, strict=True):
        outermost = {side: cell @ side == (cells @ side).max() for side in _SIDES}
        outside_m = spare_m.copy()
        for side in _SIDES if building.bay_m else ():
            if dice.share() < _BAY_SHARES[bool((way_in != way_out).any())]:
                outside_m[side] = dice.between(_SHALLOWEST_BAY_M, building.bay_m)
        space = {side: 0.5 - wall + outside_m[side] / pitch_m * outermost[side] for side in _SIDES}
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

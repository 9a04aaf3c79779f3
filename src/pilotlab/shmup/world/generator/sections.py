"""Stretches of map, bottom row first. Each has a way through that is three tiles wide or more."""

from collections.abc import Callable

from pilotlab.kernel.dice import Dice
from pilotlab.shmup.world.chart import BREAKABLE, CASH, CHECKPOINT, FREE, REPAIR, SHOP, SOLID

COLUMNS = 20

Rows = list[list[str]]
Section = Callable[[Dice, float], Rows]

_DEEPEST_DEAD_END = 7  # rows: its end is in sight before the ship has to choose


def hall(length: int) -> Rows:
    return [_row(1, COLUMNS - 1) for _ in range(length)]


def landing() -> Rows:
    rows = hall(11)
    rows[2][COLUMNS // 2] = CHECKPOINT
    return rows


def depot(dice: Dice) -> Rows:
    """A shop, and then a checkpoint."""
    rows = hall(7)
    rows[1][dice.whole(6, 13)] = SHOP
    rows[5][COLUMNS // 2] = CHECKPOINT
    return rows


def arena() -> Rows:
    return hall(13)


def cavern(dice: Dice, heat: float) -> Rows:
    """Wide, with ragged walls."""
    rows, left, right = [], 1, 1
    for row in range(dice.whole(12, 16)):
        if row % 2 == 0:
            left, right = (min(max(side + dice.whole(-1, 1), 1), 4) for side in (left, right))
        rows.append(_row(left, COLUMNS - right))
    return rows


def corridor(dice: Dice, heat: float) -> Rows:
    """Long and gently winding, with room for formations."""
    return _winding(dice, dice.whole(24, 30), dice.whole(13, 15), bend_rows=3)


def canyon(dice: Dice, heat: float) -> Rows:
    return _winding(dice, dice.whole(14, 20), round(9 - 3 * heat) + dice.whole(0, 1), bend_rows=1)


def fork(dice: Dice, heat: float) -> Rows:
    """Two ways around an island. One ends, in rock or in a plug that can be shot through."""
    rows = hall(dice.whole(10, 13))
    left = dice.whole(7, 9)
    right = left + dice.whole(3, 4)
    _fill(rows, range(len(rows)), range(left, right), SOLID)
    shut = dice.pick([range(1, left), range(right, COLUMNS - 1)])
    depth = dice.whole(5, _DEEPEST_DEAD_END)
    rows[depth - 3][shut[len(shut) // 2]] = dice.pick([CASH, REPAIR])
    if dice.share() < 0.3:
        _fill(rows, range(depth, depth + 2), shut, BREAKABLE)
    else:
        _fill(rows, range(depth, len(rows)), shut, SOLID)
    return rows


def comb(dice: Dice, heat: float) -> Rows:
    """Lanes side by side, of which only an outer one goes on."""
    rows = hall(dice.whole(8, 10))
    widths = dice.shuffled(dice.pick([[5, 5, 6], [4, 6, 6], *[[4, 4, 4, 3]] * round(2 * heat)]))
    through, start = dice.pick([0, len(widths) - 1]), 1
    for number, width in enumerate(widths):
        lane = range(start, start + width)
        _fill(rows, range(len(rows)), range(lane.stop, lane.stop + 1), SOLID)
        if number != through:
            depth = dice.whole(4, _DEEPEST_DEAD_END)
            _fill(rows, range(depth, len(rows)), lane, SOLID)
            if dice.share() < 0.4:
                rows[1][lane[width // 2]] = CASH
        start = lane.stop + 1
    return rows + hall(1)  # the next way through may be at the far side


def barrier(dice: Dice, heat: float) -> Rows:
    """Walls from side to side, with gates that have to be shot open."""
    rows: Rows = []
    for _ in range(dice.whole(1, 2)):
        wall = [_row(0, 0) for _ in range(dice.whole(2, 3))]
        for first, last in ((1, 5), (11, 15)):
            gate = dice.whole(first, last)
            _fill(wall, range(len(wall)), range(gate, gate + 4), BREAKABLE)
        rows += hall(4 if rows else 1) + wall
    return rows


def slalom(dice: Dice, heat: float) -> Rows:
    rows: Rows = []
    side = dice.whole(0, 1)
    for turn in range(dice.whole(3, 4)):
        gap = round(8 - 2 * heat) + dice.whole(0, 1)
        baffle = _row(1, 1 + gap) if (side + turn) % 2 else _row(COLUMNS - 1 - gap, COLUMNS - 1)
        rows += [*hall(4 if rows else 0), baffle]
    return rows


def pillars(dice: Dice, heat: float) -> Rows:
    rows: Rows = []
    for rank in range(dice.whole(2, 3)):
        blocks = hall(2)
        for column in (5, 13) if rank % 2 else (1, 9, 17):
            _fill(blocks, range(2), range(column, column + 2), dice.pick([SOLID, SOLID, BREAKABLE]))
        rows += hall(3 if rows else 0) + blocks
    return rows


def _winding(dice: Dice, length: int, width: int, bend_rows: int) -> Rows:
    last = COLUMNS - 1 - width
    left, goal = dice.whole(1, last), dice.whole(1, last)
    rows = []
    for row in range(length):
        if left == goal:
            goal = dice.whole(1, 2) if 2 * left > last else last - dice.whole(0, 1)
        elif row % bend_rows == 0 and row % 5:
            left += 1 if goal > left else -1
        funnel = max(3 - row, 0)
        rows.append(_row(max(left - funnel, 1), min(left + width + funnel, COLUMNS - 1)))
    return rows


def _row(first_free: int, end_free: int) -> list[str]:
    return [FREE if first_free <= column < end_free else SOLID for column in range(COLUMNS)]


def _fill(rows: Rows, which: range, columns: range, symbol: str) -> None:
    for row in which:
        rows[row][columns.start : columns.stop] = symbol * len(columns)

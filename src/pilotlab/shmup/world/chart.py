"""A level's ASCII map: its terrain, its marks, and whether there is a way through."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from pilotlab.core.errors import InputError
from pilotlab.shmup.rules.observation import MAX_COLUMNS, MAX_ROWS
from pilotlab.shmup.world.level import Level

FREE, SOLID, BREAKABLE = ".", "#", "%"
CHECKPOINT, CASH, REPAIR, POWER, SHOP = "@", "$", "+", "^", "&"
BUILT_IN = FREE + SOLID + BREAKABLE + CHECKPOINT + CASH + REPAIR + POWER + SHOP

_MAX_HEIGHT = MAX_ROWS * 16


@dataclass(frozen=True)
class Mark:
    symbol: str
    row: int
    column: int
    x: float  # of its tile's centre on the map
    y: float

    @property
    def place(self) -> str:
        return _place(self.row, self.column)


@dataclass(frozen=True)
class Chart:
    rows: list[str]  # the bottom row, where the level starts, first
    tile: int

    @property
    def height(self) -> int:
        return len(self.rows) * self.tile

    def masks(self, symbols: str) -> list[int]:
        return [sum(1 << n for n, held in enumerate(row) if held in symbols) for row in self.rows]

    def marks(self) -> Iterator[Mark]:
        for row, line in enumerate(self.rows):
            for column, symbol in enumerate(line):
                if symbol not in (FREE, SOLID, BREAKABLE):
                    y = self.height - (row + 0.5) * self.tile
                    yield Mark(symbol, row, column, (column + 0.5) * self.tile, y)


def read_chart(level: Level, enemy_symbols: Collection[str]) -> Chart:
    """What follows a space in a line is a remark, such as the row's number."""
    field = level.field
    columns, rest = divmod(field.width, field.tile)
    if rest or columns > MAX_COLUMNS:
        cause = f"must be a whole number of {field.tile}-pixel tiles, {MAX_COLUMNS} at most"
        raise InputError(cause, place="field.width")
    rows = [line.split()[0] for line in reversed(level.map.splitlines()) if line.strip()]
    fewest, most = field.height // field.tile + 1, min(MAX_ROWS, _MAX_HEIGHT // field.tile)
    if not fewest <= len(rows) <= most:
        raise InputError(f"has {len(rows)} rows, and needs {fewest} to {most}", place="map")
    known = {*BUILT_IN, *enemy_symbols}
    for row, line in enumerate(rows):
        if len(line) != columns:
            cause = (
                f"'{line[:80]}' has {len(line)} tiles, but the field is {columns} wide"
                f" (a free tile is '{FREE}', and a space ends the row)"
            )
            raise InputError(cause, place=_place(row))
        for column, symbol in enumerate(line):
            if symbol not in known:
                cause = f"'{symbol}' is none of {' '.join(BUILT_IN)} and no enemy's symbol"
                raise InputError(cause, place=_place(row, column))
    return Chart(rows, field.tile)


def check_way_through(chart: Chart, level: Level, starts: list[Mark]) -> None:
    """Refuse a map that no ship could pass, however fast. Bolts only break what is above it."""
    across, along = (math.ceil(side / chart.tile) for side in level.ship.hull)
    columns = len(chart.rows[0])
    unwalled = _room(chart.masks(SOLID), columns, across, along)
    clear = _room(chart.masks(SOLID + BREAKABLE), columns, across, along)
    last_screen = (chart.height - level.field.height - level.ship.hull[1] / 2) // chart.tile
    leads_out = [0] * len(unwalled)
    goal = max(0, min(int(last_screen), len(unwalled) - 1))
    _flood(leads_out, goal, unwalled[goal], into=(unwalled, clear))
    for start in starts:
        row, column = start.row - (along - 1) // 2, start.column - (across - 1) // 2
        if row < goal and not leads_out[max(row, 0)] >> max(column, 0) & 1:
            raise InputError("the ship has no way from here to the top", place=start.place)


def _room(walls: list[int], columns: int, across: int, along: int) -> list[int]:
    """For each row, where the bottom left tile of a hull may be."""
    room = []
    for row in range(len(walls)):
        free = (1 << columns) - 1
        for wall in walls[row : row + along]:
            free &= ~wall
        for _ in range(across - 1):
            free &= free >> 1
        room.append(free)
    return room


def _flood(reached: list[int], row: int, seeds: int, into: tuple[list[int], list[int]]) -> None:
    """Backwards from the goal: any open tile can be come to from below, a clear one from beside."""
    unwalled, clear = into
    pending = [(row, seeds)]
    while pending:
        row, new = pending.pop()
        new &= unwalled[row] & ~reached[row]
        if not new:
            continue
        reached[row] |= new
        entered_freely = new & clear[row]
        pending.append((row, entered_freely << 1 | entered_freely >> 1))
        if row > 0:
            pending.append((row - 1, new))
        if row + 1 < len(reached):
            pending.append((row + 1, entered_freely))


def _place(row: int, column: int | None = None) -> str:
    return f"map, row {row} from the bottom" + ("" if column is None else f", column {column}")

"""Boxes against the map. Coordinates are on the map here, and a box excludes its far edges."""

from pilotlab.kernel.jit import step
from pilotlab.kernel.structs import Table
from pilotlab.shmup.rules.fixed import clamp
from pilotlab.shmup.rules.observation import MAX_COLUMNS, Row, Setup


@step
def columns_under(setup: Setup, x: int) -> int:
    """The mask of the columns that a hull, or a bolt, centred on `x` covers."""
    first = clamp((x - setup.half_width) >> setup.tile_bits, 0, MAX_COLUMNS)
    end = clamp(((x + setup.half_width - 1) >> setup.tile_bits) + 1, first, MAX_COLUMNS)
    return (1 << end) - (1 << first)


@step
def rows_under(setup: Setup, row_count: int, y: int, half_height: int) -> tuple[int, int]:
    first = max((y - half_height) >> setup.tile_bits, 0)
    return first, min(((y + half_height - 1) >> setup.tile_bits) + 1, row_count)


@step
def is_blocked(setup: Setup, terrain: Table[Row], x: int, y: int, half_height: int) -> bool:
    first, end = rows_under(setup, len(terrain), y, half_height)
    blocked = 0
    for row in range(first, end):
        blocked |= terrain[row].blocked
    return blocked & columns_under(setup, x) != 0


@step
def against_wall(setup: Setup, start: int, wanted: int, half: int) -> int:
    """Where a move of at most a tile along one axis stops, if `wanted` is blocked."""
    bits = setup.tile_bits
    if wanted > start:
        return max(start, (((wanted + half - 1) >> bits) << bits) - half)
    return min(start, ((((wanted - half) >> bits) + 1) << bits) + half)


@step
def break_tiles(setup: Setup, terrain: Table[Row], x: int, y: int) -> int:
    """Clear the breakable tiles under a bolt, and count them."""
    first, end = rows_under(setup, len(terrain), y, setup.bolt_half_height)
    count = 0
    for row in range(first, end):
        broken = terrain[row].breakable & columns_under(setup, x)
        terrain[row].blocked &= ~broken
        terrain[row].breakable &= ~broken
        while broken:
            broken &= broken - 1
            count += 1
    return count

"""The feature `terrain`: the way through walls that kill, worked back from the furthest.

Each place for the ship's centre gets a lateness: how far it would have to jump sideways, now, to
keep clear of every wall ahead at an easy pace. A dead end is late beyond measure.
"""

from typing import Annotated

from pilotlab.kernel.jit import step
from pilotlab.kernel.structs import Table
from pilotlab.shmup.rules.fixed import FRACTION_BITS, ONE, clamp
from pilotlab.shmup.rules.observation import Row, Setup
from pilotlab.shmup.rules.terrain import is_blocked

ROWS, COLUMNS = 384, 130
TRAPPED = 4096 * ONE  # the lateness of a dead end
MARGIN = 6 * ONE  # nearer to a wall than this counts as late too

_LATE_FRAME = 24  # the cost of a pixel of lateness, in each frame
_MOST_LATE = 96 * ONE
_GRAZE = 800


class Passage:
    rows: int  # 0 where there is nothing to steer by
    columns: int
    row_bits: int  # a cell's sides are 2 to these powers, in 16.16
    column_bits: int
    top: int  # of the first row, on the screen as observed
    camera_y: int  # as observed
    drift: int  # how fast the walls come down the screen, beyond the scroll
    deadly_tiles: int
    padded: Setup  # with a hull that is a little larger
    lateness: Annotated[Table[Annotated[Table[int], COLUMNS]], ROWS]


@step
def lateness_at(passage: Passage, x: int, y: int, camera_y: int, frame: int) -> int:
    """Blended between columns, so that it slopes for a ship that takes small steps."""
    if passage.rows == 0:
        return 0
    then = y + camera_y - passage.camera_y - frame * passage.drift
    cells = passage.lateness[clamp((then - passage.top) >> passage.row_bits, 0, passage.rows - 1)]
    place = clamp(x << FRACTION_BITS >> passage.column_bits, 0, (passage.columns - 1) * ONE - 1)
    left, right = cells[place >> FRACTION_BITS], cells[(place >> FRACTION_BITS) + 1]
    if max(left, right) >= TRAPPED:
        return left if place & (ONE - 1) < ONE // 2 else right
    return left + ((right - left) * (place & (ONE - 1)) >> FRACTION_BITS)


@step
def lateness_cost(lateness: int) -> int:
    return min(lateness, _MOST_LATE) * _LATE_FRAME >> FRACTION_BITS


@step
def late_ending_cost(lateness: int) -> int:
    late_px = clamp(lateness - MARGIN, 0, _MOST_LATE) >> FRACTION_BITS
    return late_px * (2000 + 100 * late_px)


@step
def tile_contact(
    passage: Passage, setup: Setup, terrain: Table[Row], x: int, map_y: int
) -> tuple[bool, int]:
    """Whether the hull touches a deadly tile, and the cost of all but doing so."""
    if not is_blocked(passage.padded, terrain, x, map_y, passage.padded.half_height):
        return False, 0
    return is_blocked(setup, terrain, x, map_y, setup.half_height), _GRAZE

"""What the way ahead costs from each cell of the map, worked back row by row over free spans.

A cell is a place for the hull, which may take several tiles. The chart depends on the observation
alone, and is drawn again when the terrain or a speed changes.
"""

from typing import Annotated

from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.struct_memory import copy_into
from pilotlab.kernel.structs import Table
from pilotlab.shmup.pilot.decision import Work
from pilotlab.shmup.pilot.spans import SpanCache, Spans, spans_of
from pilotlab.shmup.rules.fixed import FRACTION_BITS, ONE, clamp
from pilotlab.shmup.rules.observation import MAX_COLUMNS, MAX_ROWS, Row, Setup, Status

SIDESTEP = 256  # the detour of one column, to be flown at once; later ones count for less
DEAD_END = 1 << 14  # a detour or a loss from here up means that there is no way on

_MAX_HULL_ROWS = 32
_BEND_ROWS = 12  # how far a way may double back
_WALL = 2 * DEAD_END
_BREAKING = SIDESTEP // 2


class Cell:
    detour: int
    loss: int  # pixels that the scroll will push the ship down the screen, at the least


class Chart:
    rows: int
    columns: int
    hull_columns: int
    hull_rows: int
    sidestep_loss: int  # for each column flown under a wall
    climb_gain: int  # for each free row
    descent_loss: int  # for each row flown back
    has_breakable: int
    drawn_from: Annotated[Table[Row], MAX_ROWS]
    spans: SpanCache
    cells: Annotated[Table[Annotated[Table[Cell], MAX_COLUMNS]], MAX_ROWS]


@routine
def update_chart(chart: Chart, status: Status, terrain: Table[Row], work: Work) -> None:
    setup, camera, ship = status.setup, status.camera, status.ship
    bits, rows = setup.tile_bits, len(terrain)
    columns = clamp(((setup.width - 1) >> bits) + 1, 1, MAX_COLUMNS)
    hull_columns = clamp(((2 * setup.half_width - 1) >> bits) + 1, 1, columns)
    hull_rows = clamp(((2 * setup.half_height - 1) >> bits) + 1, 1, _MAX_HULL_ROWS)
    tile_px = (1 << bits) // ONE
    loss = clamp(tile_px * camera.speed // max(ship.speed_x, 1) + 1, 0, SIDESTEP)
    gain = clamp((tile_px - tile_px * camera.speed // max(ship.speed_y, 1)) // 2, 0, SIDESTEP)
    descent = clamp(tile_px + loss, 0, SIDESTEP)

    if (
        (chart.rows, chart.columns) == (rows, columns)
        and (chart.hull_columns, chart.hull_rows) == (hull_columns, hull_rows)
        and (chart.sidestep_loss, chart.climb_gain, chart.descent_loss) == (loss, gain, descent)
        and _is_drawn_from(chart, terrain)
    ):
        return
    chart.rows, chart.columns = rows, columns
    chart.hull_columns, chart.hull_rows = hull_columns, hull_rows
    chart.sidestep_loss, chart.climb_gain, chart.descent_loss = loss, gain, descent
    chart.has_breakable = False
    for row in range(rows):
        copy_into(chart.drawn_from[row], terrain[row])
        chart.has_breakable |= terrain[row].breakable != 0
        for column in range(columns):
            chart.cells[row][column].detour = chart.cells[row][column].loss = _WALL
    for row in range(rows):
        if not (_draw_row(chart, row, row == 0, work) or _double_back(chart, row, work)):
            _draw_row(chart, row, True, work)  # where nothing leads on, get at least this far
    for row in range(rows - 1, -1, -1):
        _lead_out_of_dead_ends(chart, row, work)


@step
def detour_at(chart: Chart, setup: Setup, x: int, map_y: int) -> int:
    """Blended between columns, so that it slopes toward the middle of a gap."""
    if chart.rows == 0:
        return 0
    cells = chart.cells[_row_at(chart, setup, map_y)]
    place = _column_place(chart, setup, x)
    column, share = place >> FRACTION_BITS, place & (ONE - 1)
    left = cells[column].detour
    right = cells[min(column + 1, chart.columns - 1)].detour
    if abs(left - right) > 2 * SIDESTEP:
        return left if share < ONE // 2 else right
    return left + ((right - left) * share >> FRACTION_BITS)


@step
def loss_at(chart: Chart, setup: Setup, x: int, map_y: int) -> int:
    if chart.rows == 0:
        return 0
    column = (_column_place(chart, setup, x) + ONE // 2) >> FRACTION_BITS
    return chart.cells[_row_at(chart, setup, map_y)][column].loss


@step
def _is_drawn_from(chart: Chart, terrain: Table[Row]) -> bool:
    differences = 0
    for row in range(len(terrain)):
        kept, seen = chart.drawn_from[row], terrain[row]
        differences |= (kept.blocked ^ seen.blocked) | (kept.breakable ^ seen.breakable)
    return differences == 0


@step
def _row_at(chart: Chart, setup: Setup, map_y: int) -> int:
    row = (map_y - ((chart.hull_rows - 1) << setup.tile_bits >> 1)) >> setup.tile_bits
    return clamp(row, 0, chart.rows - 1)


@step
def _column_place(chart: Chart, setup: Setup, x: int) -> int:
    """In 16.16 columns."""
    place = (x << FRACTION_BITS >> setup.tile_bits) - chart.hull_columns * (ONE // 2)
    return clamp(place, 0, (chart.columns - 1) * ONE)


@step
def _open_cells(chart: Chart, row: int) -> tuple[int, int]:
    """Masks of the cells that are free, and of those that bolts can make so."""
    blocked = solid = 0
    for below in range(row, min(row + chart.hull_rows, chart.rows)):
        tiles = chart.drawn_from[below]
        for column in range(chart.hull_columns):
            blocked |= tiles.blocked >> column
            solid |= (tiles.blocked & ~tiles.breakable) >> column
    inside = (1 << (chart.columns - chart.hull_columns + 1)) - 1
    return inside & ~blocked, inside & blocked & ~solid


@routine
def _draw_row(chart: Chart, row: int, is_goal: bool, work: Work) -> bool:
    """Returns whether there is a way on from any cell.

    Bolts only fly up, so a breakable cell is entered from below and never from the side.
    """
    free, breakable = _open_cells(chart, row)
    cells, passable = chart.cells[row], False
    for column in range(chart.columns):
        cell, above = cells[column], chart.cells[max(row - 1, 0)][column]
        if (free | breakable) >> column & 1 == 0:
            continue
        if is_goal:
            cell.detour = cell.loss = 0
        elif above.loss < DEAD_END <= cell.loss:
            cell.detour, cell.loss = above.detour * 7 >> 3, max(above.loss - chart.climb_gain, 0)
        passable |= cell.loss < DEAD_END
    spans = spans_of(chart.spans, free, work)
    _spread(cells, spans, chart.sidestep_loss)
    for column in range(chart.columns):
        if breakable >> column & 1:
            cell = cells[column]
            for beside in (column - 1, column + 1):
                if beside >= 0 and free >> beside & 1:
                    _relax(cell, cells[beside], chart.sidestep_loss)
            cell.detour += _BREAKING
            cell.loss += chart.climb_gain
    return passable


@step
def _double_back(chart: Chart, end: int, work: Work) -> bool:
    """Whether the row `end` has a way on that first leads up, and then down again."""
    first = max(end - _BEND_ROWS, 1)
    for row in range(end - 2, first - 1, -1):
        free, _ = _open_cells(chart, row)
        for column in range(chart.columns):
            cell, below = chart.cells[row][column], chart.cells[row + 1][column]
            if free >> column & 1 and below.loss < DEAD_END <= cell.loss:
                cell.detour, cell.loss = below.detour + SIDESTEP, below.loss + chart.descent_loss
        _spread(chart.cells[row], spans_of(chart.spans, free, work), chart.sidestep_loss)
    passable = False
    for row in range(first, end + 1):
        passable = _draw_row(chart, row, False, work)
    return passable


@step
def _lead_out_of_dead_ends(chart: Chart, row: int, work: Work) -> None:
    """A dead end's detours fall toward its mouth. Its losses go on marking it."""
    cells, trapped = chart.cells[row], False
    free, _ = _open_cells(chart, row)
    for column in range(chart.columns if row + 1 < chart.rows else 0):
        if free >> column & 1 and cells[column].loss >= DEAD_END:
            way_back = max(chart.cells[row + 1][column].detour, DEAD_END) + SIDESTEP
            cells[column].detour = min(way_back, _WALL)
            trapped = True
    if trapped:
        _spread(cells, spans_of(chart.spans, free, work), _WALL)


@routine
def _spread(cells: Table[Cell], spans: Spans, loss: int) -> None:
    for span in range(spans.count):
        first, last = spans.first[span], spans.last[span]
        for column in range(first + 1, last + 1):
            _relax(cells[column], cells[column - 1], loss)
        for column in range(last - 1, first - 1, -1):
            _relax(cells[column], cells[column + 1], loss)


@step
def _relax(cell: Cell, beside: Cell, loss: int) -> None:
    cell.detour = min(cell.detour, beside.detour + SIDESTEP)
    cell.loss = min(cell.loss, beside.loss + loss)

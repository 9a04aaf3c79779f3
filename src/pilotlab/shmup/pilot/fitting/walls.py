"""Draw a Passage from deadly tiles, and from bodies that stand like walls."""

from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.struct_memory import copy_into
from pilotlab.kernel.structs import Table
from pilotlab.shmup.pilot.passage import COLUMNS, MARGIN, ROWS, TRAPPED, Passage
from pilotlab.shmup.pilot.prediction.clearance import Scene
from pilotlab.shmup.rules.collision import hull_gap
from pilotlab.shmup.rules.fixed import FRACTION_BITS, ONE, clamp
from pilotlab.shmup.rules.observation import Body, Motion, Row, Setup, Status
from pilotlab.shmup.rules.terrain import columns_under, rows_under
from pilotlab.shmup.rules.traits import Traits
from pilotlab.shmup.rules.turned import turned_gap

_FREE, _WALL = 0, -1  # in a row that is yet to be worked out
_FINEST_ROW_BITS, _COARSEST_ROW_BITS = FRACTION_BITS + 2, FRACTION_BITS + 4
_PAD = ONE
_STILL = ONE // 64
_EASY_PACE = 0.6  # of the ship's sideways speed


@routine
def draw_passage(
    passage: Passage,
    scene: Scene,
    traits: Traits,
    status: Status,
    bodies: Table[Body],
    terrain: Table[Row],
) -> None:
    setup, camera = status.setup, status.camera
    passage.deadly_tiles = traits.deadly_terrain != 0 and len(terrain) > 0
    passage.rows, passage.camera_y = 0, camera.y
    copy_into(passage.padded, setup)
    passage.padded.half_width += _PAD
    passage.padded.half_height += _PAD
    scroll = max(camera.speed, traits.throttle.cruise * (traits.throttle.fast != 0))
    passage.drift, origin = 0, -camera.y
    if scroll == 0 and len(terrain) == 0:
        passage.drift, origin = _drift(setup, bodies)
    furthest = -camera.y if passage.deadly_tiles else setup.height
    for index in range(len(bodies)):
        if _is_wall(passage, scene, bodies[index], index):
            furthest = min(furthest, bodies[index].y + bodies[index].top)
    if scroll + passage.drift <= 0 or furthest >= setup.height:
        return

    _lay_grid(passage, setup, furthest, origin)
    for row in range(passage.rows):
        _mark_tiles(passage, setup, terrain, row, setup.bolt_speed > 0)
    for index in range(len(bodies)):
        if _is_wall(passage, scene, bodies[index], index):
            _mark_body(passage, scene, setup, bodies[index], index)
    pace = _EASY_PACE * status.ship.speed_x / (scroll + passage.drift)
    _work_back(passage, int(min(pace * (1 << passage.row_bits), TRAPPED / 2)))


@step
def _drift(setup: Setup, bodies: Table[Body]) -> tuple[int, int]:
    """With no camera, the speed and y of the largest body that comes straight down like a wall."""
    largest, speed, y = min(setup.width, setup.height) // 4, 0, 0
    for index in range(len(bodies)):
        body = bodies[index]
        size = max(body.right - body.left, body.bottom - body.top)
        if _is_lasting(body) and size > largest and body.vy > 0 and not body.rides:
            largest, speed, y = size, body.vy, body.y
    return speed, y


@step
def _is_lasting(body: Body) -> bool:
    unarmed = body.damage > 0 and body.health <= 0 and body.life == 0
    return unarmed and body.motion == Motion.LINEAR and abs(body.vx) <= _STILL


@step
def _is_wall(passage: Passage, scene: Scene, body: Body, index: int) -> bool:
    if not _is_lasting(body) or (scene.has_details and scene.details[index].spin):
        return False
    return (body.rides != 0 or passage.drift != 0) and abs(body.vy - passage.drift) <= _STILL


@step
def _lay_grid(passage: Passage, setup: Setup, furthest: int, origin: int) -> None:
    """Its rows keep their places on the map, which has a row's edge at `origin`."""
    passage.column_bits, passage.row_bits = FRACTION_BITS - 1, _FINEST_ROW_BITS
    while (setup.width >> passage.column_bits) + 2 > COLUMNS:
        passage.column_bits += 1
    furthest -= setup.half_height + (1 << _COARSEST_ROW_BITS)
    coarsest = _COARSEST_ROW_BITS - 1 if passage.deadly_tiles else _COARSEST_ROW_BITS
    while passage.row_bits < coarsest and (setup.height - furthest) >> passage.row_bits >= ROWS - 1:
        passage.row_bits += 1
    bits = passage.row_bits
    last = (setup.height - origin) >> bits
    passage.rows = clamp(last - ((furthest - origin) >> bits) + 1, 1, ROWS)
    passage.top = origin + ((last + 1 - passage.rows) << bits)
    passage.columns = max((setup.width >> passage.column_bits) + 2, 2)


@step
def _mark_tiles(
    passage: Passage, setup: Setup, terrain: Table[Row], row: int, is_armed: bool
) -> None:
    half, solid = 1 << (passage.row_bits - 1), 0
    if passage.deadly_tiles:
        middle = passage.camera_y + passage.top + (2 * row + 1) * half
        first, end = rows_under(setup, len(terrain), middle, setup.half_height + half)
        for tiles in range(first, end):
            solid |= terrain[tiles].blocked & ~(terrain[tiles].breakable * is_armed)
    for column in range(passage.columns):
        x = clamp(column << passage.column_bits, setup.min_x, setup.max_x)
        passage.lateness[row][column] = (
            _WALL if solid and solid & columns_under(setup, x) else _FREE
        )


@step
def _mark_body(passage: Passage, scene: Scene, setup: Setup, body: Body, index: int) -> None:
    bits, is_turned = passage.row_bits, scene.has_details and scene.details[index].is_turned
    first = (body.y + body.top - setup.half_height - passage.top) >> bits
    last = (body.y + body.bottom + setup.half_height - passage.top) >> bits
    for row in range(max(first, 0), min(last + 1, passage.rows)):
        y = passage.top + (2 * row + 1 << bits - 1) - body.y
        for column in range(passage.columns):
            x = clamp(column << passage.column_bits, setup.min_x, setup.max_x) - body.x
            if not body.left - setup.half_width < x < body.right + setup.half_width:
                continue
            gap = 0
            if is_turned:
                gap = turned_gap(setup, scene.details[index], 0, x, y, x, y)
            elif body.is_round:
                gap = hull_gap(setup, body, x, y, x, y)
            if gap < 1 << bits - 1:
                passage.lateness[row][column] = _WALL


@routine
def _work_back(passage: Passage, sidestep: int) -> None:
    """`sidestep` is how far the ship gets sideways while the map moves by a row."""
    columns, width = passage.columns, 1 << passage.column_bits
    for row in range(passage.rows):
        cells, above = passage.lateness[row], passage.lateness[max(row - 1, 0)]
        has_way = False
        for column in range(columns if row else 0):
            if cells[column] != _WALL:
                cells[column] = TRAPPED if above[column] == _WALL else above[column]
                has_way |= cells[column] < TRAPPED
        for column in range(0 if has_way else columns):  # at least get this far
            cells[column] = min(cells[column], _FREE)
        if row:
            _fill_walls(above, columns, width)
        _sweep(cells, 0, columns, 1, width, 0)
        _sweep(cells, columns - 1, -1, -1, width, sidestep)
        _keep_margin(cells, 0, columns, 1, width)
        _keep_margin(cells, columns - 1, -1, -1, width)
    _fill_walls(passage.lateness[passage.rows - 1], columns, width)


@step
def _sweep(cells: Table[int], first: int, end: int, way: int, width: int, sidestep: int) -> None:
    beside = TRAPPED
    for column in range(first, end, way):
        beside = TRAPPED if cells[column] == _WALL else min(cells[column], beside + width)
        if beside < TRAPPED:
            cells[column] = max(beside - sidestep, 0)


@step
def _keep_margin(cells: Table[int], first: int, end: int, way: int, width: int) -> None:
    lacking = 0
    for column in range(first, end, way):
        lacking = MARGIN + width // 2 if cells[column] == _WALL else lacking - width
        if cells[column] != _WALL:
            cells[column] = max(cells[column], lacking)


@step
def _fill_walls(cells: Table[int], columns: int, width: int) -> None:
    """Rows are coarse, so the ship may be in a walled cell. It goes by the nearest free one."""
    start = 0
    for end in range(columns + 1):
        if end < columns and cells[end] == _WALL:
            continue
        for column in range(start, end):
            if start > 0 and (end == columns or column - start < end - column):
                cells[column] = cells[start - 1] + 2 * width * (column - start + 1)
            else:
                cells[column] = cells[end] + 2 * width * (end - column) if end < columns else 0
        start = end + 1

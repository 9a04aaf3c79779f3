"""Building the wall index. Its lists are conservative, so it changes speed and never a result.

The rays that leave a cell and meet a wall lie in an arc of direction bins. A ray gets from piece
to piece only through gates, so a wall's arc is cut down to that of every gate on the way to it.
Neighbouring bins share a list while that takes no more packs, so that far fewer packs differ.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.kernel.float32 import f32
from pilotlab.kernel.jit import kernel, step
from pilotlab.race.sim.cells import BINS, LISTS_PER_CELL, TURN, bearing, direction_bin
from pilotlab.race.sim.state import PACK_WIDTH, PieceRow, Table, WallRow, u32
from pilotlab.race.sim.wall_packs import pack_lists
from pilotlab.race.track.model import Track

_CELLS_ACROSS_ROAD = 4
_MAX_CELLS = 40_000
_MAX_LISTED = 2**26
# Cells and arcs are widened by far more than float32 can misplace a point or a direction.
_SLACK_M = 0.01
_LEFTWARDS = u32(TURN // 2**15)
_RIGHTWARDS = u32(TURN - TURN // 2**15)
_GRAZING_M2 = 1e-6  # far more than float64 can misjudge a corner's side by


class Reach(NamedTuple):
    """Distances in metres that the index must cover."""

    ray: float
    body: float  # from the car's centre, over one tick
    sensor: float  # from the car's centre to the rays' origin


class _Source(NamedTuple):
    walls: Table
    pieces: Table
    hidden: NDArray[np.bool_]  # (pieces, pieces)
    circles: NDArray[np.float64]  # (pieces, 3): the centre and the radius of each grid's circle
    reach: Reach


class _Work(NamedTuple):
    """What is made, and room to make it in."""

    starts: NDArray[u32]  # of each list in `listed`
    spans: NDArray[np.uint8]  # the bins that each list serves
    listed: NDArray[np.uint16]
    nearby: NDArray[np.int64]  # (walls)
    gates: NDArray[np.int64]  # (2 * pieces, 2): arcs into the pieces behind, and ahead
    sights: NDArray[np.int64]  # (2 * walls, 3): an arc, and the wall that is seen in it
    events: NDArray[np.int64]  # (2, BINS): the arcs that begin in each bin, and that end before it


class _Cell(NamedTuple):
    piece: int
    x: float
    y: float
    cos: float
    sin: float
    half: float


class _Arc(NamedTuple):
    """So many bins, anticlockwise from the first."""

    first: int
    bins: int


class _Edge(NamedTuple):
    """A wall or a gate in a cell's frame. Rays meet it from its left."""

    ax: float
    ay: float
    bx: float
    by: float


def index_walls(
    track: Track, walls: Table, pieces: Table, reach: Reach
) -> tuple[NDArray[np.uint32], Table]:
    """Lay a grid over each row of `pieces`, and return each list's first pack and the packs."""
    count = len(track.pieces)
    circles = _lay_grids(track, pieces, reach.sensor)
    hidden = np.zeros((count, count), np.bool_)
    for row, piece in zip(hidden, track.pieces, strict=True):
        row[list(piece.hidden)] = True
    slots = int(pieces["first_cell"][-1]) * LISTS_PER_CELL
    work = _Work(  # untouched pages cost nothing
        np.zeros(slots + 1, np.uint32),
        np.empty(slots, np.uint8),
        np.empty(_MAX_LISTED, np.uint16),
        np.empty(len(walls), np.int64),
        np.empty((2 * count, 2), np.int64),
        np.empty((2 * len(walls), 3), np.int64),
        np.empty((2, BINS), np.int64),
    )
    made = _fill_lists(_Source(walls, pieces, hidden, circles, reach), work)
    packed = pack_lists(walls, work.starts[: made + 1], work.listed) if made else None
    if packed is None:
        raise InputError("has too many walls in sight at once; simplify its polygons", track.name)
    return np.repeat(packed[0], work.spans[:made]), packed[1]


def _lay_grids(track: Track, pieces: Table, margin: float) -> NDArray[np.float64]:
    """Returns `_Source.circles`."""
    boxes = []
    for index, piece in enumerate(track.pieces):
        entry, exit = pieces[index], pieces[index + 1]
        ax, ay = (float(exit[key] - entry[key]) for key in ("gate_x", "gate_y"))
        chord = math.sqrt(ax * ax + ay * ay)
        cos, sin = (ax / chord, ay / chord) if chord else (1.0, 0.0)
        x, y = np.reshape([*piece.walls, piece.gate, track.exit_gate(index)], (-1, 2)).T
        u, v = x * cos + y * sin, y * cos - x * sin
        boxes.append((cos, sin, u.min(), v.min(), np.ptp(u), np.ptp(v)))
    cos, sin, low_u, low_v, span_u, span_v = np.transpose(boxes)
    size = 2 * float(np.median(pieces["gate_half_width"])) / _CELLS_ACROSS_ROAD
    while True:
        columns = (span_u + 2 * margin) // size + 1
        rows = (span_v + 2 * margin) // size + 1
        if (columns * rows).sum() <= _MAX_CELLS + len(boxes):
            break
        size *= 1.25
    u, v = low_u + (span_u - columns * size) / 2, low_v + (span_v - rows * size) / 2
    grids = pieces[:-1]
    grids["grid_x"], grids["grid_y"] = u * cos - v * sin, u * sin + v * cos
    grids["grid_cos"], grids["grid_sin"] = cos / size, sin / size
    grids["columns"], grids["rows"] = columns, rows
    pieces["first_cell"] = np.concatenate([[0], np.cumsum(columns * rows)])
    u, v = low_u + span_u / 2, low_v + span_v / 2
    radius = np.hypot(columns, rows) * size / 2
    return np.column_stack([u * cos - v * sin, u * sin + v * cos, radius])


@kernel
def _fill_lists(source: _Source, work: _Work) -> int:
    """Returns the lists made, or 0 if they do not fit."""
    made = 0
    for index in range(len(source.hidden)):
        piece = source.pieces[index]
        nearby = _find_nearby(source, index, work.nearby)
        for number in range(np.int64(piece.rows * piece.columns)):
            row, column = divmod(number, np.int64(piece.columns))
            cell = _cell_at(piece, index, column + 0.5, row + 0.5)
            sights = _find_sights(source, cell, work)
            if work.starts[made] + BINS * sights + nearby >= len(work.listed):
                return 0
            made = _list_sights(work, sights, made)
            end = np.int64(work.starts[made])
            for wall in work.nearby[:nearby]:
                work.listed[end] = wall
                end += _is_near(_wall_edge(source.walls[wall], cell), cell.half, source.reach.body)
            work.spans[made], work.starts[made + 1] = 1, end
            made += 1
    return made


@step
def _cell_at(piece: PieceRow, index: int, u: float, v: float) -> _Cell:
    cos, sin = np.float64(piece.grid_cos), np.float64(piece.grid_sin)
    size = 1 / math.sqrt(cos * cos + sin * sin)
    cos, sin = cos * size, sin * size
    x, y = piece.grid_x + (u * cos - v * sin) * size, piece.grid_y + (u * sin + v * cos) * size
    return _Cell(index, x, y, cos, sin, size / 2 + _SLACK_M)


@step
def _find_nearby(source: _Source, index: int, nearby: NDArray[np.int64]) -> int:
    """The walls of the piece's level that are within the body's reach of any of its cells."""
    piece = source.pieces[index]
    middle = _cell_at(piece, index, piece.columns / 2, piece.rows / 2)
    half = middle.half * max(piece.columns, piece.rows)
    circles, count = source.circles, 0
    for other in range(len(circles)):
        x, y = circles[other, 0] - middle.x, circles[other, 1] - middle.y
        most = circles[other, 2] + 2 * (half + source.reach.body)
        if x * x + y * y < most * most and not source.hidden[index, other]:
            for row in range(source.pieces[other].first_wall, source.pieces[other + 1].first_wall):
                nearby[count] = row
                count += _is_near(_wall_edge(source.walls[row], middle), half, source.reach.body)
    return count


@step
def _find_sights(source: _Source, cell: _Cell, work: _Work) -> int:
    """Fill `work.sights`, in an order that neighbouring cells share, and count them."""
    count, found = len(source.hidden), 0
    work.gates[count, 0], work.gates[count, 1] = 0, BINS
    behind = _pieces_in_sight(source, cell, -1, work.gates)
    for offset in range(-behind, _pieces_in_sight(source, cell, 1, work.gates) + 1):
        index = (cell.piece + offset) % count
        if source.hidden[cell.piece, index]:
            continue
        way_in = _Arc(work.gates[count + offset, 0], work.gates[count + offset, 1])
        for row in range(source.pieces[index].first_wall, source.pieces[index + 1].first_wall):
            edge = _wall_edge(source.walls[row], cell)
            arc = _overlap(way_in, _arc_of(edge, cell, source.reach.ray))
            work.sights[found, 0], work.sights[found, 1] = arc
            work.sights[found, 2] = row
            found += arc.bins > 0
    return found


@step
def _pieces_in_sight(source: _Source, cell: _Cell, way: int, gates: NDArray[np.int64]) -> int:
    """How many pieces ahead (`way` 1) or behind (-1) the cell's rays can enter, and in what arc."""
    count, arc, is_bounded = len(source.hidden), _Arc(0, BINS), True
    for steps in range(1, count):
        entered = (cell.piece + way * steps) % count
        if is_bounded:
            gate = source.pieces[entered if way > 0 else (entered + 1) % count]
            x, y = np.float64(gate.gate_x), np.float64(gate.gate_y)
            half_x = -gate.gate_along_y * gate.gate_half_width * way
            half_y = gate.gate_along_x * gate.gate_half_width * way
            edge = _edge(x - half_x, y - half_y, x + half_x, y + half_y, cell)
            # A sensor ahead of the car's centre may already be through a gate that is close by.
            if not (source.reach.sensor > 0 and _is_near(edge, cell.half, source.reach.sensor)):
                arc = _overlap(arc, _arc_of(edge, cell, source.reach.ray))
            if not arc.bins:
                return steps - 1
            # There the ray meets the other level's walls, which no gate bounds.
            is_bounded = not source.hidden[cell.piece, entered]
        gates[count + way * steps, 0], gates[count + way * steps, 1] = arc
    return count - 1


@step
def _arc_of(edge: _Edge, cell: _Cell, reach: float) -> _Arc:
    """In which a ray from the cell can meet the edge: from the rightmost a to the leftmost b."""
    dx, dy = edge.bx - edge.ax, edge.by - edge.ay
    right_x, right_y, left_x, left_y, in_front = dx, dy, -dx, -dy, 0
    for corner in range(4):
        x, y = cell.half * (1 - (corner & 2)), cell.half * (1 - 2 * (corner & 1))
        ax, ay, bx, by = edge.ax - x, edge.ay - y, edge.bx - x, edge.by - y
        if ax * dy - ay * dx > _GRAZING_M2:
            in_front += 1
            if right_x * ay < right_y * ax:
                right_x, right_y = ax, ay
            if left_x * by > left_y * bx:
                left_x, left_y = bx, by
    if not (in_front and _is_near(edge, cell.half, reach)):
        return _Arc(0, 0)
    if in_front < 4:  # the edge's line crosses the cell, so rays can graze it
        span = cell.half * (abs(dx) + abs(dy))
        if edge.ax * dx + edge.ay * dy < span:
            right_x, right_y = -dx, -dy
        if edge.bx * dx + edge.by * dy > -span:
            left_x, left_y = dx, dy
    first = _bin(right_x, right_y, cell, _RIGHTWARDS)
    return _Arc(first, (_bin(left_x, left_y, cell, _LEFTWARDS) - first) % BINS + 1)


@step
def _bin(u: float, v: float, cell: _Cell, slack: u32) -> int:
    """Of a direction in the cell's frame."""
    heading = bearing(f32(u * cell.cos - v * cell.sin), f32(u * cell.sin + v * cell.cos))
    return int(np.int64(direction_bin(heading, slack)))


@step
def _overlap(a: _Arc, b: _Arc) -> _Arc:
    """An arc that holds the bins which are in both."""
    lead = (b.first - a.first) % BINS
    after, before = min(b.bins, a.bins - lead), min(a.bins, lead + b.bins - BINS)
    if after > 0 and before > 0:
        return a if a.bins < b.bins else b
    return _Arc(b.first, after) if after > 0 else _Arc(a.first, max(before, 0))


@step
def _list_sights(work: _Work, count: int, made: int) -> int:
    """Add the lists of a cell's bins to those made."""
    sights, events, seen = work.sights, work.events, 0
    for bin in range(BINS):
        events[0, bin] = events[1, bin] = 0
    for number in range(count):
        first, end = sights[number, 0], sights[number, 0] + sights[number, 1]
        events[0, first] += 1
        events[1, end % BINS] += 1
        seen += int(first == 0 or end > BINS)
    first, shared, room = 0, seen, _room(seen)
    for bin in range(1, BINS + 1):
        if bin < BINS:
            seen += events[0, bin] - events[1, bin]
            shared += events[0, bin]
            if shared <= room == _room(seen):
                continue
        end = np.int64(work.starts[made])
        for number in range(count):
            lead = (sights[number, 0] - first) % BINS
            work.listed[end] = sights[number, 2]
            end += (lead < bin - first) | (lead + sights[number, 1] > BINS)
        work.spans[made], work.starts[made + 1] = bin - first, end
        first, shared, room, made = bin, seen, _room(seen), made + 1
    return made


@step
def _room(walls: int) -> int:
    """In the packs that a ray would test for so many."""
    return max(walls + PACK_WIDTH - 1, PACK_WIDTH) // PACK_WIDTH * PACK_WIDTH


@step
def _is_near(edge: _Edge, half: float, distance: float) -> bool:
    """True for every edge within `distance` of the square, and for some that are a bit farther."""
    dx, dy = edge.bx - edge.ax, edge.by - edge.ay
    out = half + distance
    if min(edge.ax, edge.bx) > out or max(edge.ax, edge.bx) < -out:
        return False
    if min(edge.ay, edge.by) > out or max(edge.ay, edge.by) < -out:
        return False
    clearance = half * (abs(dx) + abs(dy)) + distance * math.sqrt(dx * dx + dy * dy)
    return abs(dx * edge.ay - dy * edge.ax) <= clearance


@step
def _wall_edge(wall: WallRow, cell: _Cell) -> _Edge:
    x, y = np.float64(wall.ax), np.float64(wall.ay)
    return _edge(x, y, np.float64(wall.bx), np.float64(wall.by), cell)


@step
def _edge(ax: float, ay: float, bx: float, by: float, cell: _Cell) -> _Edge:
    ax, ay = _turn(ax - cell.x, ay - cell.y, cell)
    bx, by = _turn(bx - cell.x, by - cell.y, cell)
    return _Edge(ax, ay, bx, by)


@step
def _turn(x: float, y: float, cell: _Cell) -> tuple[float, float]:
    return x * cell.cos + y * cell.sin, y * cell.cos - x * cell.sin

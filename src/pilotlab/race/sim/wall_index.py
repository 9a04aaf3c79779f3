"""Building the wall index. Its lists are conservative, so it changes speed and never a result.

All rays that leave a cell in one bin of directions lie in a convex beam. A ray gets from piece
to piece only through gates, so a beam can only hit walls of the pieces that an unbroken chain of
gates inside the beam leads to.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.kernel.jit import kernel, step
from pilotlab.race.sim.cells import BINS, LISTS_PER_CELL, bin_edge
from pilotlab.race.sim.state import PieceRow, Table, WallRow
from pilotlab.race.sim.wall_packs import pack_lists
from pilotlab.race.track.model import Track

_CELLS_ACROSS_ROAD = 4
_MAX_CELLS = 40_000
_MAX_LISTED = 2**26
# Cells and beams are widened by far more than float32 can misplace a point or a direction.
_SLACK_M = 0.01
_SLACK_RAD = 1e-4


class Reach(NamedTuple):
    """Distances in metres that the index must cover."""

    ray: float
    body: float  # from the car's centre, over one tick
    sensor: float  # from the car's centre to the rays' origin


class _Source(NamedTuple):
    walls: Table
    pieces: Table
    hidden: NDArray[np.bool_]  # (pieces, pieces)
    bin_edges: NDArray[np.float64]  # (BINS, 4): each bin's right and left unit vector
    reach: Reach


class _Cell(NamedTuple):
    piece: int
    x: float
    y: float
    cos: float
    sin: float
    half: float


class _Beam(NamedTuple):
    """The square of a cell swept along a wedge of directions, in the cell's frame."""

    half: float
    right_x: float
    right_y: float
    left_x: float
    left_y: float
    range: float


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
    _lay_grids(track, pieces, reach.sensor)
    hidden = np.zeros((count, count), np.bool_)
    for row, piece in zip(hidden, track.pieces, strict=True):
        row[list(piece.hidden)] = True
    source = _Source(walls, pieces, hidden, _bin_edges(), reach)
    starts = np.zeros(int(pieces["first_cell"][-1]) * LISTS_PER_CELL + 1, np.uint32)
    listed = np.empty(_MAX_LISTED, np.uint16)  # untouched pages cost nothing
    total = _fill_lists(source, starts, listed, np.empty(len(walls), np.int64))
    packed = pack_lists(walls, starts, listed) if total < len(listed) else None
    if packed is None:
        raise InputError("has too many walls in sight at once; simplify its polygons", track.name)
    return packed


def _lay_grids(track: Track, pieces: Table, margin: float) -> None:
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


def _bin_edges() -> NDArray[np.float64]:
    edges = np.array([bin_edge(index) for index in range(BINS + 1)])
    edges /= np.sqrt((edges * edges).sum(axis=1, keepdims=True))
    leftwards = edges[:, ::-1] * [-_SLACK_RAD, _SLACK_RAD]
    return np.hstack([(edges - leftwards)[:-1], (edges + leftwards)[1:]])


@kernel
def _fill_lists(
    source: _Source,
    starts: NDArray[np.uint32],
    listed: NDArray[np.uint16],
    nearby: NDArray[np.int64],
) -> int:
    """Returns the entries made, or `len(listed)` if they do not fit."""
    total = 0
    for index in range(len(source.hidden)):
        piece = source.pieces[index]
        candidates = nearby[: _find_nearby(source, index, nearby)]
        for number in range(np.int64(piece.rows * piece.columns)):
            row, column = divmod(number, np.int64(piece.columns))
            cell = _cell_at(piece, index, column + 0.5, row + 0.5)
            for slot in range(LISTS_PER_CELL):
                if total + 2 * len(source.walls) >= len(listed):
                    return len(listed)
                starts[(piece.first_cell + number) * LISTS_PER_CELL + slot] = total
                if slot < BINS:
                    total = _list_beam(source, cell, slot, listed, total)
                    continue
                for wall in candidates:
                    if _is_near(_wall_edge(source.walls[wall], cell), cell.half, source.reach.body):
                        listed[total] = wall
                        total += 1
    starts[-1] = total
    return total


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
    count = 0
    for row in range(len(source.walls)):
        wall = source.walls[row]
        near = _is_near(_wall_edge(wall, middle), half, source.reach.body)
        if near and not source.hidden[index, wall.piece]:
            nearby[count] = row
            count += 1
    return count


@step
def _list_beam(source: _Source, cell: _Cell, bin: int, listed: NDArray[np.uint16], end: int) -> int:
    edges = source.bin_edges
    right_x, right_y = _turn(edges[bin, 0], edges[bin, 1], cell)
    left_x, left_y = _turn(edges[bin, 2], edges[bin, 3], cell)
    beam = _Beam(cell.half, right_x, right_y, left_x, left_y, source.reach.ray)
    count = len(source.hidden)
    behind = _pieces_in_sight(source, cell, beam, -1)
    seen = min(behind + 1 + _pieces_in_sight(source, cell, beam, 1), count)
    for offset in range(seen):
        index = (cell.piece - behind + offset) % count
        if source.hidden[cell.piece, index]:
            continue
        for row in range(source.pieces[index].first_wall, source.pieces[index + 1].first_wall):
            if _beam_meets(beam, _wall_edge(source.walls[row], cell)):
                listed[end] = row
                end += 1
    return end


@step
def _pieces_in_sight(source: _Source, cell: _Cell, beam: _Beam, way: int) -> int:
    """How many pieces ahead (`way` 1) or behind (-1) the beam's rays can enter."""
    count = len(source.hidden)
    for passed in range(count):
        entered = (cell.piece + way * (passed + 1)) % count
        gate = source.pieces[entered if way > 0 else (entered + 1) % count]
        half_x = -gate.gate_along_y * gate.gate_half_width * way
        half_y = gate.gate_along_x * gate.gate_half_width * way
        edge = _edge(
            gate.gate_x - half_x,
            gate.gate_y - half_y,
            gate.gate_x + half_x,
            gate.gate_y + half_y,
            cell,
        )
        # A sensor ahead of the car's centre may already be through a gate that is close by.
        straddled = source.reach.sensor > 0 and _is_near(edge, cell.half, source.reach.sensor)
        if not (straddled or _beam_meets(beam, edge)):
            return passed
        if source.hidden[cell.piece, entered]:
            break  # there the ray meets the other level's walls, which no gate bounds
    return count


@step
def _beam_meets(beam: _Beam, edge: _Edge) -> bool:
    """By separating axes: the edge's normal, the beam's sides, the cell's sides, the range."""
    normal_x, normal_y = edge.ay - edge.by, edge.bx - edge.ax
    if _all_along(beam, normal_x, normal_y):
        return False
    if normal_x * edge.ax + normal_y * edge.ay > beam.half * (abs(normal_x) + abs(normal_y)):
        return False
    if _lies_behind(edge, beam, -beam.right_y, beam.right_x):
        return False
    if _lies_behind(edge, beam, beam.left_y, -beam.left_x):
        return False
    for x, y in ((1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0)):
        if _all_along(beam, x, y) and _lies_behind(edge, beam, x, y):
            return False
    return _is_near(edge, beam.half, beam.range)


@step
def _all_along(beam: _Beam, x: float, y: float) -> bool:
    return min(beam.right_x * x + beam.right_y * y, beam.left_x * x + beam.left_y * y) >= 0


@step
def _lies_behind(edge: _Edge, beam: _Beam, x: float, y: float) -> bool:
    foremost = max(edge.ax * x + edge.ay * y, edge.bx * x + edge.by * y)
    return foremost < -beam.half * (abs(x) + abs(y))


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

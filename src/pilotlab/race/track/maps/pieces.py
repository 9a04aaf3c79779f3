"""The middle of a map's road, and the gates that cut the road into pieces."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from pilotlab.kernel.exact import cos_sin_deg, hypot
from pilotlab.race.track.assemble import Draft
from pilotlab.race.track.geometry import MAX_PIECES, MIN_PIECES, snap
from pilotlab.race.track.model import Point, Ring, Station
from pilotlab.race.track.outline import canonical_ring
from pilotlab.race.track.rays import cast, ring_walls, tangents, wall_lines
from pilotlab.race.track.sections import Floats, norms, steps

STATIONS_PER_WIDTH = 6
_MAX_STATIONS = 10_000
_SMOOTHING_PASSES = 12  # they blur by 0.4 of the road's width
_PIECE_STATIONS = 2 * STATIONS_PER_WIDTH
_LEAST_PIECES = 6
_SLANTS_DEG = (0, 8, -8, 16, -16, 25, -25, 35, -35)  # of a gate, to miss obstacles and doors
_GATE_WIDTHS = (1.4, 4.0)  # the longest gate, in road widths: at first, and if that gives too few
_GATE_ROOM_M = 0.02  # from obstacles and other gates
_INNER, _OUTER = 0, 1


class Middle(NamedTuple):
    """The stations: clockwise, or from an open road's start to its finish."""

    points: Floats
    along: Floats
    widths_m: Floats
    is_open: bool

    def nearest(self, point: Point) -> int:
        return int(norms(self.points - point).argmin())


class _End(NamedTuple):
    wall: int  # of the ring, clockwise
    past_m: float  # that wall's first point
    point: Point


class _Gate(NamedTuple):
    station: int
    inner: _End
    outer: _End

    @property
    def line(self) -> shapely.LineString:
        return shapely.LineString((self.inner.point, self.outer.point))


def road_middle(rungs: Floats, is_open: bool) -> Middle:
    """Spacing and smoothing go by the local width, so a narrow hairpin keeps its shape."""
    middles, widths = rungs.mean(axis=1), norms(rungs[:, 1] - rungs[:, 0])
    travelled = np.cumsum(np.append(0, norms(steps(middles)) / widths))
    travelled[-1] = travelled[-1 - is_open]
    count = int(np.clip(travelled[-1] * STATIONS_PER_WIDTH, 4 * _LEAST_PIECES, _MAX_STATIONS))
    marks = np.arange(count) * (travelled[-1] / count)
    rung = np.searchsorted(travelled, marks, "right") - 1
    share = (marks - travelled[rung]) / (travelled[rung + 1] - travelled[rung])
    table = np.column_stack((middles, widths))
    table = table[rung] + share[:, None] * steps(table)[rung]
    if is_open:
        table = np.vstack((table, (*middles[-1], widths[-1])))
    smooth = _blurred(table, is_open)
    # Blurring pulls every bend inwards; blurring what it took gives most of that back.
    points = (smooth + _blurred(table - smooth, is_open))[:, :2]
    return Middle(points, tangents(points, is_open), smooth[:, 2], is_open)


def _blurred(table: Floats, is_open: bool) -> Floats:
    for _ in range(_SMOOTHING_PASSES):
        ends = table[[0, -1]]
        table = (np.roll(table, 1, axis=0) + 2 * table + np.roll(table, -1, axis=0)) / 4
        if is_open:
            table[[0, -1]] = ends
    return table


def cut_road(road: shapely.Polygon, middle: Middle, start: Point) -> list[Draft] | None:
    """Pieces in clockwise order, with the start well inside one. None if gates find no room."""
    line = shapely.LinearRing(middle.points)
    enclosed = shapely.make_valid(shapely.Polygon(line))
    islands = [shapely.Polygon(hole) for hole in road.interiors]
    inside = [island for island in islands if enclosed.contains(island.point_on_surface())]
    if not inside:
        return None
    infield = max(inside, key=lambda island: island.convex_hull.length)
    obstacles = [island for island in islands if island is not infield]
    rings = [canonical_ring(area.exterior.coords)[::-1] for area in (infield, road)]
    cutter = _Cutter(rings, obstacles, middle)
    for longest in _GATE_WIDTHS:
        gates = cutter.gates(middle.nearest(start), longest)
        if len(gates) >= MIN_PIECES:
            pairs = enumerate(zip(gates, gates[1:] + gates[:1], strict=True))
            return [cutter.draft(index, entry, exit) for index, (entry, exit) in pairs]
    return None


def cut_open_road(road: shapely.Polygon, middle: Middle) -> list[Draft] | None:
    """Pieces in driving order. The outline is split behind the start and beyond the finish."""
    if not shapely.contains_xy(road, middle.points[[0, -1]]).all():
        return None
    ring, tips = list(canonical_ring(road.exterior.coords)), []
    for row, way in ((0, -1), (-1, 1)):
        point, along = middle.points[row], way * middle.along[row]
        (reach_m,), (wall,) = cast(ring_walls(np.array(ring)), point, along[None])
        tips.append(snap((point + reach_m * along).tolist()))
        if tips[-1] not in ring:
            ring.insert(wall + 1, tips[-1])
    ring = ring[ring.index(tips[0]) :] + ring[: ring.index(tips[0]) + 1]
    far = ring.index(tips[1])
    sides = [tuple(ring[: far + 1]), tuple(ring[far:][::-1])]
    cutter = _Cutter(sides, [shapely.Polygon(hole) for hole in road.interiors], middle)
    first = _Gate(0, *(_End(0, 0.0, side[0]) for side in sides))
    last = _Gate(len(middle.points), *(_End(len(side) - 1, 0.0, side[-1]) for side in sides))
    gates = [first, *cutter.gates(0, _GATE_WIDTHS[0]), last]
    return [cutter.draft(index, *pair) for index, pair in enumerate(pairwise(gates))]


class _Cutter:
    """A gate runs from the inner wall to the outer and touches nothing else, so that it is one
    whole edge of both its pieces. An island that parts two lanes thus lies within one piece."""

    def __init__(self, rings: list[Ring], obstacles: list[shapely.Polygon], middle: Middle) -> None:
        self._rings, self._middle = rings, middle
        walls = [ring_walls(np.array(ring))[: len(ring) - middle.is_open] for ring in rings]
        self._walls, self._first_outer = np.vstack(walls), len(walls[_INNER])
        self._nearby = shapely.STRtree(wall_lines(self._walls))
        self._obstacles = shapely.STRtree(obstacles)
        self._line = (shapely.LineString if middle.is_open else shapely.LinearRing)(middle.points)

    def gates(self, start: int, longest: float) -> list[_Gate]:
        count = len(self._middle.points)
        least, most = (1, MAX_PIECES - 1) if self._middle.is_open else (_LEAST_PIECES, MAX_PIECES)
        marks = min(most, max(least, round(count / _PIECE_STATIONS)))
        reach = int(0.4 * count / marks)
        shifts = sorted(range(-reach, reach + 1), key=abs)
        gates: list[_Gate] = []
        for mark in range(marks):
            aim = start + round((mark + 0.5) * count / marks)
            taken = [gate.line for gate in gates[:1] + gates[-3:]]
            options = (
                gate
                for slants in (_SLANTS_DEG[:1], _SLANTS_DEG[1:])
                for shift in shifts
                for gate in self._options((aim + shift) % count, slants, longest)
                if self._is_clear(gate, taken)
            )
            if (gate := next(options, None)) is not None:
                gates.append(gate)
        return gates

    def _options(self, station: int, slants: tuple[int, ...], longest: float) -> list[_Gate]:
        point, (x, y) = self._middle.points[station], self._middle.along[station]
        longest_m = longest * self._middle.widths_m[station]
        near = np.sort(self._nearby.query(shapely.box(*point - longest_m, *point + longest_m)))
        if not len(near):
            return []
        cos, sin = np.transpose([cos_sin_deg(90 + slant) for slant in slants])
        leftward = np.column_stack((x * cos - y * sin, x * sin + y * cos))
        right_m, right = cast(self._walls[near], point, -leftward)
        left_m, left = cast(self._walls[near], point, leftward)
        first_outer = self._first_outer
        spans = (near[right] < first_outer) & (near[left] >= first_outer)
        return [
            _Gate(
                station,
                self._end(_INNER, int(near[right[k]]), point - right_m[k] * leftward[k]),
                self._end(
                    _OUTER, int(near[left[k]]) - first_outer, point + left_m[k] * leftward[k]
                ),
            )
            for k in np.flatnonzero(spans & (right_m + left_m <= longest_m))
        ]

    def _end(self, side: int, wall: int, hit: Floats) -> _End:
        ring, (x, y) = self._rings[side], snap(hit.tolist())
        for vertex in (wall, (wall + 1) % len(ring)):
            if hypot(x - ring[vertex][0], y - ring[vertex][1]) < _GATE_ROOM_M / 2:
                return _End(vertex, 0.0, ring[vertex])
        return _End(wall, hypot(x - ring[wall][0], y - ring[wall][1]), (x, y))

    def _is_clear(self, gate: _Gate, taken: list[shapely.LineString]) -> bool:
        line = gate.line
        if line.length < 8 * _GATE_ROOM_M or shapely.dwithin(line, taken, _GATE_ROOM_M).any():
            return False
        ends = shapely.line_interpolate_point(line, [2 * _GATE_ROOM_M, -2 * _GATE_ROOM_M])
        shortened = shapely.LineString(ends)
        return (
            not len(self._obstacles.query(line, "dwithin", _GATE_ROOM_M))
            and not len(self._nearby.query(shortened, "dwithin", _GATE_ROOM_M))
            and line.intersection(self._line).geom_type == "Point"
        )

    def draft(self, index: int, entry: _Gate, exit: _Gate) -> Draft:
        inner = _stretch(self._rings[_INNER], entry.inner, exit.inner)
        outer = _stretch(self._rings[_OUTER], entry.outer, exit.outer)
        footprint = (*inner, *outer[::-1])
        area = shapely.Polygon(footprint)
        near = self._obstacles.geometries[self._obstacles.query(area)]
        obstacles = near[shapely.contains(area, shapely.point_on_surface(near))]
        count = len(self._middle.points)
        rows = (entry.station + np.arange((exit.station - entry.station) % count or count)) % count
        table = np.hstack((self._middle.points[rows], self._middle.along[rows]))
        return Draft(
            place=f"piece {index}",
            kind="road",
            surface="asphalt",
            footprint=footprint,
            obstacles=tuple(canonical_ring(obstacle.exterior.coords) for obstacle in obstacles),
            stations=tuple(Station(*row) for row in table.tolist()),
            entry=(*entry.inner.point, *entry.outer.point),
        )


def _stretch(ring: Ring, first: _End, last: _End) -> Ring:
    passed = (last.wall - first.wall) % len(ring)
    if not passed and last.past_m < first.past_m:
        passed = len(ring)
    between = (ring[(first.wall + 1 + step) % len(ring)] for step in range(passed))
    return (first.point, *between, last.point)

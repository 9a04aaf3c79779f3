"""Cutting a centre line's circuit or open road into pieces along the road."""

import math
from itertools import pairwise

import msgspec
import numpy as np
import shapely
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.kernel.exact import atan2, hypot
from pilotlab.race.track.assemble import Draft, assemble, origin_between
from pilotlab.race.track.centre_line import CentreLine
from pilotlab.race.track.geometry import MAX_PIECES, MIN_PIECES, polygons, snap, track_length_m
from pilotlab.race.track.model import GRID_M, Point, Pose, Ring, Station, Track
from pilotlab.race.track.open_road import Spot, open_road
from pilotlab.race.track.outline import canonical_ring
from pilotlab.race.track.sections import Floats, Sections, cross_sections, norms, steps

# Lengths in road widths, so that a small-scale track is cut like a full-scale one.
_PIECE_WIDTHS = 2.0
_FOLD_WIDTHS = 4.0  # road that overlaps itself within this distance is a fold, not a bridge
_LONGEST_FOLD_WIDTHS = 20.0
_STATION_WIDTHS = 1 / 8
_TOLERANCE_WIDTHS = 1 / 400
_MAX_TOLERANCE_M = 0.03
_APRON_WIDTHS = 2.5  # of straight road: once behind an open road's start, twice beyond its finish

# A road is for the model car if it is both narrower and shorter than one of these, in metres: too
# narrow for a full-size car, a hall's lanes, or too short to turn a full-size car round in.
_MODEL_SCALES = ((3.0, math.inf), (4.7, 600.0), (8.0, 80.0))


def build_circuit(name: str, line: CentreLine, file: StrPath | None) -> Track:
    origin = origin_between(line.points.min(axis=0).tolist(), line.points.max(axis=0).tolist())
    road = _on_grid(cross_sections(line, origin, file))
    cuts = _cuts(road, file)
    count = len(road.centre)
    drafts = [
        _draft(road, np.arange(first, last + 1) % count, file)
        for first, last in pairwise([*cuts, cuts[0] + count - road.is_open])
    ]
    (x_m, y_m), (along_x, along_y) = road.centre[0].tolist(), road.along[0].tolist()
    if road.is_open:
        ends = Spot(1, (x_m, y_m)), Spot(len(drafts), tuple(road.centre[-1].tolist()))
        drafts = [_apron(road, 0, -1), *drafts, _apron(road, -1, 0), _apron(road, -1, 1)]
        track = open_road(name, origin, drafts, *ends, None, file)
    else:
        track = assemble(name, origin, Pose(x_m, y_m, atan2(along_y, along_x)), drafts, file)
    length_m = track_length_m(track)
    is_model = any(road.width_m < wide and length_m < long for wide, long in _MODEL_SCALES)
    return msgspec.structs.replace(track, car="f1tenth" if is_model else "gt")


def _apron(road: Sections, row: int, step: int) -> Draft:
    """A straight piece that begins so many of its own lengths past that cross-section."""
    run = _APRON_WIDTHS * road.width_m * road.along[row]
    right, far_right, left, far_left = (
        snap((edge[row] + steps * run).tolist())
        for edge in (road.right, road.left)
        for steps in (step, step + 1)
    )
    station = Station(*(road.centre[row] + step * run).tolist(), *road.along[row].tolist())
    footprint, place = (right, far_right, far_left, left), f"line {road.lines[row]}"
    return Draft(place, "road", "asphalt", footprint, (), (station,), (*right, *left))


def _on_grid(road: Sections) -> Sections:
    def snapped(edge: Floats) -> Floats:
        edge = edge.copy()
        edge[0] -= 0.75 * GRID_M * road.along[0]  # so that rounding leaves the start in piece 0
        return np.rint(edge / GRID_M) * GRID_M

    return road._replace(right=snapped(road.right), left=snapped(road.left))


def _tolerance_m(road: Sections) -> float:
    return min(_MAX_TOLERANCE_M, _TOLERANCE_WIDTHS * road.width_m)


def _quadrilaterals(road: Sections) -> Floats:
    """Corners of the road from each cross-section to the next; anticlockwise unless folded."""
    following = np.roll(road.right, -1, axis=0), np.roll(road.left, -1, axis=0)
    return np.stack((road.right, *following, road.left), axis=1)


def _convex(corners: Floats) -> NDArray[np.bool_]:
    sides = np.roll(corners, -1, axis=1) - corners
    later = np.roll(sides, -1, axis=1)
    return np.asarray((sides[..., 0] * later[..., 1] > sides[..., 1] * later[..., 0]).all(axis=1))


def _cuts(road: Sections, file: StrPath | None) -> list[int]:
    """The cross-sections at which pieces begin. The first is 0, or negative if 0 is in a fold."""
    count = len(road.centre)
    lengths = norms(steps(road.centre))
    lengths[-1] *= not road.is_open
    length_m = math.fsum(lengths)
    # Three laps of distances, so that an index from -count to 2 * count needs no wrapping.
    travelled = np.cumsum(np.concatenate(([0.0], lengths, lengths, lengths)))
    corners = _quadrilaterals(road)
    convex = _convex(corners)
    hulls = np.asarray(shapely.convex_hull(shapely.multipoints(corners)))
    window_m = min(_FOLD_WIDTHS * road.width_m, length_m / 3)

    def distance_m(index: int) -> float:
        return float(travelled[index + count])

    def is_clean(index: int) -> bool:
        """Whether no road nearby touches this cross-section but the two stretches that it joins."""
        if not (convex[index - 1] and convex[index]):
            return False
        window = distance_m(index) - window_m, distance_m(index) + window_m
        low, high = np.searchsorted(travelled, window) - count
        nearby = np.r_[low - 1 : index - 1, index + 1 : high]
        nearby = nearby[(nearby >= 0) & (nearby < count - 1)] if road.is_open else nearby % count
        # The spare length keeps apart walls that simplifying could otherwise make cross.
        along_x, along_y = road.along[index]
        spare = 3 * _tolerance_m(road) * np.array((-along_y, along_x))
        section = shapely.LineString((road.right[index] - spare, road.left[index] + spare))
        shapely.prepare(section)
        return not shapely.intersects(section, hulls[nearby]).any()

    def first_clean(indices: range) -> int | None:
        for index in indices:
            if (
                abs(distance_m(index) - distance_m(indices[0]))
                > _LONGEST_FOLD_WIDTHS * road.width_m
            ):
                raise _tangled(road, indices[0], file)
            if is_clean(index):
                return index
        return None

    first = 0 if road.is_open else first_clean(range(0, 1 - count, -1))
    if first is None:
        raise _tangled(road, 0, file)
    # Cuts aim at evenly spaced marks, so a late one does not make the others late.
    marks = min(MAX_PIECES, max(6, round(length_m / (_PIECE_WIDTHS * road.width_m))))
    piece_m = length_m / marks
    cuts = [first]
    for mark in range(1, marks):
        target_m = distance_m(first) + mark * piece_m
        if target_m - distance_m(cuts[-1]) < piece_m / 2:
            continue
        index = max(1, int(np.searchsorted(travelled, target_m)) - count)
        cut = first_clean(range(index, first + count - road.is_open))
        if cut is None or distance_m(first + count) - distance_m(cut) < piece_m / 2:
            break
        if cut > cuts[-1]:
            cuts.append(cut)
    if len(cuts) < MIN_PIECES and not road.is_open:
        raise _tangled(road, cuts[-1], file)
    return cuts


def _tangled(road: Sections, index: int, file: StrPath | None) -> InputError:
    cause = "the road keeps folding over itself from here; smooth the line or narrow the road"
    return InputError(cause, file, f"line {road.lines[index]}")


def _draft(road: Sections, rows: NDArray[np.int64], file: StrPath | None) -> Draft:
    """The piece from the first of these cross-sections to the last."""
    right: list[Point] = [(x, y) for x, y in road.right[rows].tolist()]
    left: list[Point] = [(x, y) for x, y in road.left[rows].tolist()]
    corners = _quadrilaterals(road._replace(right=road.right[rows], left=road.left[rows]))[:-1]
    outer: Ring = (*right, *left[::-1])
    islands: tuple[Ring, ...] = ()
    if not (_convex(corners).all() and shapely.Polygon(outer).is_valid):
        area = _unfolded(corners)
        outer = canonical_ring(area.exterior.coords)
        islands = tuple(canonical_ring(hole.coords) for hole in area.interiors)
    gate_ends = (right[0], right[-1], left[-1], left[0])
    if not set(gate_ends) <= set(outer):
        raise _tangled(road, rows[0], file)
    simple = simplified_ring(outer, gate_ends, _tolerance_m(road))
    return Draft(
        place=f"lines {road.lines[rows[0]]} to {road.lines[rows[-1]]}",
        kind="road",
        surface="asphalt",
        footprint=simple if not islands and shapely.Polygon(simple).is_valid else outer,
        obstacles=islands,
        stations=_stations(road, rows),
        entry=(*right[0], *left[0]),
    )


def _unfolded(corners: Floats) -> shapely.Polygon:
    """The union of quadrilaterals, some of which cross themselves.

    Joining the faces between all their edges leaves none of the hairline cracks that repairing
    each one alone would, where its crossing point is rounded off its neighbour's edge.
    """
    edges = shapely.union_all(shapely.linearrings(corners), grid_size=GRID_M)
    faces = shapely.get_parts(shapely.polygonize([edges]))
    covered = shapely.union_all(shapely.make_valid(shapely.polygons(corners)))
    inside = shapely.dwithin(covered, shapely.point_on_surface(faces), 2 * GRID_M)
    return max(polygons(shapely.union_all(faces[inside])), key=lambda part: part.area)


def simplified_ring(ring: Ring, fixed: Ring, tolerance_m: float) -> Ring:
    """Douglas-Peucker between the fixed vertices, in arithmetic that is the same everywhere."""
    first = ring.index(fixed[0])
    points = (*ring[first:], *ring[: first + 1])
    kept = {index for index, point in enumerate(points) if point in fixed}
    pending = list(pairwise(sorted(kept)))
    while pending:
        low, high = pending.pop()
        errors = ((_distance_m(points[i], points[low], points[high]), i) for i in range(low, high))
        error_m, worst = max(errors)
        if error_m > tolerance_m:
            kept.add(worst)
            pending += [(low, worst), (worst, high)]
    return tuple(points[index] for index in sorted(kept)[:-1])


def _distance_m(point: Point, a: Point, b: Point) -> float:
    x, y, run_x, run_y = point[0] - a[0], point[1] - a[1], b[0] - a[0], b[1] - a[1]
    share = min(1.0, max(0.0, (x * run_x + y * run_y) / (run_x * run_x + run_y * run_y)))
    return hypot(x - share * run_x, y - share * run_y)


def _stations(road: Sections, rows: NDArray[np.int64]) -> tuple[Station, ...]:
    """One for each row, but for rows that crowd the last one kept or the next piece's first."""
    first, *inner, end = (
        Station(*values) for values in np.hstack((road.centre[rows], road.along[rows])).tolist()
    )
    kept = [first]
    for station in inner:
        nearest_m = min(hypot(station.x_m - s.x_m, station.y_m - s.y_m) for s in (kept[-1], end))
        if nearest_m >= _STATION_WIDTHS * road.width_m:
            kept.append(station)
    return tuple(kept)

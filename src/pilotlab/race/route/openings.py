"""The lanes by which a route can pass from one piece into the next."""

import math

import numpy as np
import shapely

from pilotlab.race.route.model import NoRoomError, NoRouteError
from pilotlab.race.route.raster import needed_clearance_m
from pilotlab.race.route.regions import Floats, Region, point_clearances_m
from pilotlab.race.track.model import Point

# An anchor lies a whole number of these shares along its opening, whose ends are on the track's
# grid. It is then exactly on both pieces' edges, also once the track's origin is added to it.
_ROOMY = 0.5  # of the room in the middle of a lane
_SHARES = 4096


def lane_anchors(before: Region, after: Region, margin_m: float, cell_m: float) -> list[Point]:
    """The midpoint of each lane through the gate between two pieces, from right to left."""
    gate = after.gates.geoms[0]
    openings = _shared_openings(before, after, gate)
    anchors = [
        anchor
        for right, left in openings
        for anchor in _midpoints(before, after, right, left, margin_m, cell_m)
    ]
    if not anchors:
        reason = f"pieces {before.piece} and {after.piece} do not connect"
        place = after.piece, (gate.centroid.x, gate.centroid.y)
        if openings:
            raise NoRoomError(f"{reason}: no lane between them {_fits(margin_m, cell_m)}", *place)
        raise NoRouteError(reason, *place)
    return anchors


def finish_anchors(last: Region, end: Point, margin_m: float, cell_m: float) -> list[Point]:
    """Where the road ends, or else the midpoint of each lane across its finish line.

    At a junction the line runs on down a side way, so its own middle may be far from the road.
    """
    line = last.gates.geoms[1]
    right, left = np.array(line.coords)
    if anchors := _midpoints(last, last, right, left, margin_m, cell_m):
        share = np.round(line.project(shapely.Point(end), normalized=True) * _SHARES) / _SHARES
        own = right + share * (left - right)
        nearest = min(anchors, key=lambda anchor: math.dist(anchor, own))
        room_m, rivals_m = point_clearances_m(last, np.array([own, nearest]))
        if room_m > max(needed_clearance_m(margin_m, cell_m), _ROOMY * rivals_m):
            anchors[anchors.index(nearest)] = (float(own[0]), float(own[1]))
        return anchors
    reason = f"no lane across the finish {_fits(margin_m, cell_m)}"
    raise NoRoomError(reason, last.piece, (line.centroid.x, line.centroid.y))


def _fits(margin_m: float, cell_m: float) -> str:
    return f"is wide enough for a margin of {margin_m:g} m with cells of {cell_m:g} m"


def _shared_openings(
    before: Region, after: Region, gate: shapely.LineString
) -> list[tuple[Floats, Floats]]:
    """The right and left end of each stretch of the gate that has free space on both sides."""
    shared = gate.intersection(before.space.boundary).intersection(after.space.boundary)
    gate_right = gate.coords[0]
    openings = []
    for part in shapely.get_parts(shapely.line_merge(shared)):
        right, *_, left = sorted(part.coords, key=lambda point: math.dist(point, gate_right))
        openings.append((np.array(right), np.array(left)))
    return sorted(openings, key=lambda opening: math.dist(opening[0], gate_right))


def _midpoints(
    before: Region, after: Region, right: Floats, left: Floats, margin_m: float, cell_m: float
) -> list[Point]:
    count = math.ceil(math.dist(right, left) / cell_m)
    samples = right + np.outer((np.arange(count) + 0.5) / count, left - right)
    clearance_m = np.minimum(*(point_clearances_m(side, samples) for side in (before, after)))
    # Neighbouring samples with this much room have no wall between them, however thin.
    is_open = clearance_m > needed_clearance_m(margin_m, cell_m)
    runs = np.flatnonzero(np.diff(is_open, prepend=False, append=False)).reshape(-1, 2)
    shares = np.rint(runs.sum(axis=1) / (2 * count) * _SHARES) / _SHARES
    return [(x, y) for x, y in (right + np.outer(shares, left - right)).tolist()]

"""Planning the suggested route: limits, lanes, search, smoothing, and then the certificate."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import shapely

from pilotlab.core.errors import InputError
from pilotlab.race.route.certificate import ON_GATE_M, certify
from pilotlab.race.route.lanes import Crossing, cheapest_lap
from pilotlab.race.route.model import MAX_EXPANSIONS, NoRoomError, NoRouteError, Route
from pilotlab.race.route.openings import finish_anchors, lane_anchors
from pilotlab.race.route.regions import Floats, Region, track_regions
from pilotlab.race.route.search import Budget, compile_kernels
from pilotlab.race.route.smoothing import smooth_lap
from pilotlab.race.sim.car import Car, choose_car
from pilotlab.race.track.geometry import MAX_PIECES
from pilotlab.race.track.model import Point, Track
from pilotlab.race.track.sections import norms, steps

_USUAL_EXPANDED_SHARE = 1 / 8  # of the road's cells


@dataclass
class _Work:
    budget: Budget = field(default_factory=Budget)
    began_cpu_s: float = field(default_factory=time.thread_time)


def plan_route(
    track: Track,
    *,
    car: Car | None = None,
    margin_m: float | None = None,
    cell_m: float | None = None,
    guide: Floats | None = None,
) -> Route:
    """A line from the start, once round or to the finish, that keeps the margin, or why not.

    The margin defaults to half the width of the car (the track's unless given), and the cell to a
    quarter of the margin. This is a geometric guide: it may miss a route that exists, is not the
    fastest line, and knows nothing of the car's body or dynamics. It prefers wide lanes, or else
    those near a `guide`: rows of (x, y), in metres from the track's origin.
    """
    check_sizes(margin=margin_m, cell=cell_m)
    sizing = None if margin_m else choose_car(track, car)
    margin_m = sizing.width_m / 2 if sizing else float(margin_m or 0)
    cell_m = float(cell_m or margin_m / 4)
    work = _Work()
    try:
        answer = _certified(track, margin_m, cell_m, guide, work)
    except NoRouteError as refusal:
        answer = unavailable(track, refusal, sizing)
    return Route(
        **answer,
        closed=not track.is_open,
        expanded_nodes=work.budget.spent,
        plan_cpu_s=time.thread_time() - work.began_cpu_s,
        margin_m=margin_m,
        cell_m=cell_m,
    )


def check_sizes(**sizes_m: float | None) -> None:
    for name, value in sizes_m.items():
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"must be a number of metres above 0, not {value:g}", place=name)


def _certified(
    track: Track, margin_m: float, cell_m: float, guide: Floats | None, work: _Work
) -> dict[str, Any]:
    if (count := len(track.pieces)) > MAX_PIECES:
        raise NoRouteError(f"the track has {count:,} pieces; the limit is {MAX_PIECES} pieces")
    regions, closed = track_regions(track), not track.is_open
    start = track.start.x_m, track.start.y_m
    _check_start(regions[0], start, margin_m)
    _check_cell(regions, cell_m)
    end = track.pieces[-1].stations[-1]
    stages = _stages(regions, start, None if closed else (end.x_m, end.y_m), margin_m, cell_m)

    paused_cpu_s = time.thread_time()
    compile_kernels()
    work.began_cpu_s += time.thread_time() - paused_cpu_s

    legs = cheapest_lap(track.start, stages, margin_m, cell_m, work.budget, guide)
    lines = smooth_lap(legs, margin_m, cell_m, closed)
    pieces = np.repeat([leg.region.piece for leg in legs], [len(line) - 1 for line in lines])
    points = np.vstack([line[:-1] for line in lines]) + track.origin
    if not closed:
        pieces, points = (
            np.r_[pieces, pieces[-1]],
            np.vstack((points, lines[-1][-1] + track.origin)),
        )
    points[0] = _as_saved(start[0], track.origin[0]), _as_saved(start[1], track.origin[1])
    # A start on its piece's exit is an anchor as well, and may be so twice.
    distinct = norms(steps(points)) > 0
    points, pieces = points[distinct], pieces[distinct]
    return {
        "available": True,
        "points": tuple((x, y) for x, y in points.tolist()),
        "pieces": tuple(pieces.tolist()),
        "length_m": math.fsum(norms(steps(points))[: len(points) - (not closed)]),
        # Adding the origin rounds, so it is the rounded points that are certified.
        "clearance_m": certify(track, points - track.origin, pieces.tolist(), margin_m),
    }


def unavailable(track: Track, refusal: NoRouteError, car: Car | None) -> dict[str, Any]:
    """`car` is the one whose size set the room, if any did."""
    reason = refusal.reason
    if car and isinstance(refusal, NoRoomError):
        reason += f"; the car is '{car.name}' ({car.length_m:g} x {car.width_m:g} m)"
    answer = {"available": False, "reason": reason, "place": "the whole track"}
    if refusal.piece is not None and refusal.point is not None:
        x, y = refusal.point[0] + track.origin[0], refusal.point[1] + track.origin[1]
        kind = track.pieces[refusal.piece].kind
        answer["place"] = f"piece {refusal.piece} ({kind}), at ({x:.2f}, {y:.2f})"
        answer["place_xy"] = x, y
    return answer


def _check_start(first: Region, start: Point, margin_m: float) -> None:
    clearance_m = first.wall_lines.distance(shapely.Point(start))
    if clearance_m < margin_m:
        reason = (
            f"the start is too near a wall: {clearance_m:.6g} m from it, "
            f"and the margin is {margin_m:g} m"
        )
        raise NoRoomError(reason, first.piece, start)


def _check_cell(regions: Sequence[Region], cell_m: float) -> None:
    """Refuse a search that is far too large before any raster takes memory or time."""
    spaces = [region.space for region in regions]
    searched_m2 = _USUAL_EXPANDED_SHARE * shapely.area(spaces).sum()
    largest_raster_m2 = shapely.area(shapely.envelope(spaces)).max()
    finest_m = math.sqrt(max(searched_m2, largest_raster_m2) / MAX_EXPANSIONS)
    if cell_m < finest_m:
        raise NoRouteError(
            f"cells of {cell_m:g} m are too many for the limit of {MAX_EXPANSIONS:,} node "
            f"expansions; use cells larger than {finest_m:.2g} m"
        )


def _stages(
    regions: Sequence[Region], start: Point, end: Point | None, margin_m: float, cell_m: float
) -> list[Crossing]:
    """The pieces in order, and on a loop the first again unless the start is on its gate."""
    first, last = regions[0], regions[-1]
    stages = [
        Crossing(before, lane_anchors(before, after, margin_m, cell_m))
        for before, after in pairwise(regions if end else [*regions, first])
    ]
    if end:
        return [*stages, Crossing(last, finish_anchors(last, end, margin_m, cell_m))]
    if first.gates.geoms[0].distance(shapely.Point(start)) <= ON_GATE_M:
        return [*stages[:-1], Crossing(last, [start])]
    return [*stages, Crossing(first, [start])]


def _as_saved(local_m: float, origin_m: float) -> float:
    """The track file's own number. Subtracting the origin rounded it, which adding cannot undo."""
    shortened = (round(local_m + origin_m, digits) for digits in range(17))
    return next((saved for saved in shortened if saved - origin_m == local_m), local_m + origin_m)

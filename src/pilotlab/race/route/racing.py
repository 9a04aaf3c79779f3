"""Planning the racing line: the suggested route's lanes, least curvature, certificate, speeds."""

import math
import time
from itertools import islice
from typing import Any

import msgspec
import numpy as np

from pilotlab.core.errors import InputError
from pilotlab.race.route.leeway import compile_leeway
from pilotlab.race.route.levels import Levels
from pilotlab.race.route.model import MAX_RACING_POINTS, NoRouteError, RacingLine, Route
from pilotlab.race.route.plan import check_sizes, plan_route, unavailable
from pilotlab.race.route.ring import Ring, as_places, as_points, ring_of
from pilotlab.race.route.speed import speed_profile
from pilotlab.race.route.straighten import Demands, drafts
from pilotlab.race.route.sweep import Body, Certificate, certify_sweep
from pilotlab.race.sim.car import Car, choose_car
from pilotlab.race.track.model import SURFACE_GRIP, Track

_SPACING = 0.4  # of the car's length
# The plan aims this far inside its limits, so that spacing the points evenly cannot break them.
_ROOM_RESERVE = 0.02  # of the car's width
_STEERING_RESERVE = 0.01
_ATTEMPTS = 6


def plan_racing_line(
    track: Track,
    car: Car | None = None,
    *,
    margin_m: float | None = None,
    spare_m: float | None = None,
    cell_m: float | None = None,
) -> RacingLine:
    """The line of least curvature in the suggested route's lanes, with its speeds, or why not.

    The whole body of the car (the track's unless given) keeps `spare_m` from the walls. With
    `margin_m` instead, only its centre keeps that. `lap_s` is the ideal lap from a standing start.
    """
    check_sizes(spare=spare_m)
    if margin_m is not None and spare_m is not None:
        cause = "give a margin for the centre, or spare room for the body, but not both"
        raise InputError(cause, place="spare")
    car = choose_car(track, car)
    route = plan_route(track, car=car, margin_m=margin_m, cell_m=cell_m)
    if margin_m is not None:
        return _in_lanes(track, car, route, Body(0.0, 0.0, route.margin_m))
    body = Body(car.length_m, car.width_m, float(spare_m or default_spare_m(car)))
    line = _in_lanes(track, car, route, body)
    needed_m = body.width_m / 2 + body.room_m
    if line.available or route.clearance_m is None or route.clearance_m >= needed_m:
        return line
    # The route took a gap that is too narrow for the body. There may be a wider one beside it.
    wider = plan_route(track, margin_m=needed_m, cell_m=route.cell_m)
    other = _in_lanes(track, car, wider, body)
    return msgspec.structs.replace(
        other if other.available else line,
        expanded_nodes=line.expanded_nodes + other.expanded_nodes,
        plan_cpu_s=line.plan_cpu_s + other.plan_cpu_s,
    )


def default_spare_m(car: Car) -> float:
    """A model car gets more: it finds its place on a scanned map, to a few pixels."""
    return 0.1 if car.width_m >= 1 else min(0.15, car.width_m / 2)


def least_radius_m(car: Car) -> float:
    """Of the body's centre, at full lock and without slip."""
    wheelbase_m = car.front_axle_m + car.rear_axle_m
    return math.hypot(wheelbase_m / math.tan(car.steering_rad), car.rear_axle_m)


def _in_lanes(track: Track, car: Car, route: Route, body: Body) -> RacingLine:
    answer = msgspec.structs.asdict(route)
    if route.available:
        compile_leeway()
        began_cpu_s = time.thread_time()
        try:
            answer |= _described(track, car, *_certified(track, car, route, body))
        except NoRouteError as refusal:
            answer |= unavailable(track, refusal)
            answer |= {"points": (), "pieces": (), "length_m": None, "clearance_m": None}
        answer["plan_cpu_s"] += time.thread_time() - began_cpu_s
    return RacingLine(**answer, spare_m=body.room_m if body.length_m else None)


def _certified(track: Track, car: Car, route: Route, body: Body) -> tuple[Ring, Certificate]:
    assert route.length_m is not None
    assert route.clearance_m is not None
    levels, origin = Levels(track), complex(*track.origin)
    sharpest_per_m = 1 / least_radius_m(car)
    demands = Demands(
        radius_m=body.width_m / 2 + body.room_m + _ROOM_RESERVE * car.width_m,
        half_length_m=body.length_m / 2,
        sharpest_per_m=sharpest_per_m * (1 - _STEERING_RESERVE),
        spacing_m=max(_SPACING * car.length_m, route.length_m / MAX_RACING_POINTS),
    )
    places, pieces = as_places(route.points) - origin, np.array(route.pieces)
    # Where walls and steering conflict, both limits end up broken. Planning again with free
    # steering shows which of the two is at fault.
    for tried in (demands, demands._replace(sharpest_per_m=math.inf)):
        for draft in islice(drafts(levels, places, pieces, route.clearance_m, tried), _ATTEMPTS):
            # Adding the origin rounds, so it is the rounded points that are certified.
            ring = ring_of(draft.ring.places + origin - origin)
            try:
                return ring, certify_sweep(levels, ring, draft.pieces(levels), body, sharpest_per_m)
            except NoRouteError as refusal:
                last_refusal = refusal
    raise last_refusal


def _described(track: Track, car: Car, ring: Ring, proof: Certificate) -> dict[str, Any]:
    grips = np.array([SURFACE_GRIP[piece.surface] for piece in track.pieces])
    points = as_points(ring.places)
    profile = speed_profile(points, car, grips[proof.pieces])
    columns = {
        "pieces": proof.pieces,
        "along_m": np.r_[0.0, np.cumsum(ring.lengths_m[:-1])],
        "heading_rad": np.angle(ring.tangents),
        "curvature_per_m": ring.curvature_per_m,
        "speed_mps": profile.speed_mps,
        "acceleration_mps2": profile.acceleration_mps2,
        "flying_s": profile.flying_s[:-1],
        "standing_s": profile.standing_s[:-1],
    }
    return {name: tuple(column.tolist()) for name, column in columns.items()} | {
        "points": tuple((x, y) for x, y in (points + track.origin).tolist()),
        "length_m": math.fsum(ring.lengths_m),
        "clearance_m": proof.clearance_m,
        "body_clearance_m": proof.body_clearance_m,
        "curvature_sum_per_m": ring.curvature_sum,
        "lap_s": float(profile.standing_s[-1]),
        "flying_lap_s": float(profile.flying_s[-1]),
    }

"""Planning a racing line: the room that it must keep, its lanes, and the answer."""

import math
import time
from typing import Any

import msgspec
import numpy as np

from pilotlab.core.errors import InputError
from pilotlab.race.route.leeway import compile_leeway
from pilotlab.race.route.model import NoRouteError, RacingLine, Route
from pilotlab.race.route.plan import check_sizes, plan_route, unavailable
from pilotlab.race.route.planner import Certified, Planner
from pilotlab.race.route.ring import as_points
from pilotlab.race.route.sweep import Body
from pilotlab.race.sim.car import Car, choose_car
from pilotlab.race.track.model import Track


def plan_racing_line(
    track: Track,
    car: Car | None = None,
    *,
    margin_m: float | None = None,
    spare_m: float | None = None,
    cell_m: float | None = None,
    fastest: bool = False,
) -> RacingLine:
    """The line of least curvature, or else the `fastest`, with its speeds, or why not.

    The whole body of the car (the track's unless given) keeps `spare_m` from the walls. With
    `margin_m` instead, only its centre keeps that. `lap_s` is the lap from a standing start.
    """
    check_sizes(spare=spare_m)
    if margin_m is not None and spare_m is not None:
        cause = "give a margin for the centre, or spare room for the body, but not both"
        raise InputError(cause, place="spare")
    car = choose_car(track, car)
    route = plan_route(track, car=car, margin_m=margin_m, cell_m=cell_m)
    if margin_m is not None:
        return _in_lanes(track, car, route, Body(0.0, 0.0, route.margin_m), fastest)
    body = Body(car.length_m, car.width_m, float(spare_m or default_spare_m(car)))
    line = _in_lanes(track, car, route, body, fastest)
    needed_m = body.width_m / 2 + body.room_m
    if line.available or route.clearance_m is None or route.clearance_m >= needed_m:
        return line
    # The route took a gap that is too narrow for the body. There may be a wider one beside it.
    wider = plan_route(track, car=car, margin_m=needed_m, cell_m=route.cell_m)
    other = _in_lanes(track, car, wider, body, fastest)
    return msgspec.structs.replace(
        other if other.available else line,
        expanded_nodes=line.expanded_nodes + other.expanded_nodes,
        plan_cpu_s=line.plan_cpu_s + other.plan_cpu_s,
    )


def default_spare_m(car: Car) -> float:
    """A model car gets more: it finds its place on a scanned map, to a few pixels."""
    return 0.1 if car.width_m >= 1 else min(0.15, car.width_m / 2)


def _in_lanes(track: Track, car: Car, route: Route, body: Body, fastest: bool) -> RacingLine:
    answer = msgspec.structs.asdict(route)
    if route.available:
        compile_leeway()
        began_cpu_s = time.thread_time()
        try:
            planner = Planner(track, car, route, body)
            answer |= _described(track, planner.fastest() if fastest else planner.straightest())
            answer["expanded_nodes"] = planner.expanded_nodes
        except NoRouteError as refusal:
            answer |= unavailable(track, refusal, car)
            answer |= {"points": (), "pieces": (), "length_m": None, "clearance_m": None}
        answer["plan_cpu_s"] += time.thread_time() - began_cpu_s
    return RacingLine(
        **answer,
        line="fastest" if fastest else "racing",
        spare_m=body.room_m if body.length_m else None,
    )


def _described(track: Track, line: Certified) -> dict[str, Any]:
    (ring, _), proof, profile = line
    count = len(ring.places)
    columns = {
        "pieces": proof.pieces,
        "along_m": ring.along_m[:count],
        "heading_rad": np.angle(ring.tangents),
        "curvature_per_m": ring.curvature_per_m,
        "speed_mps": profile.speed_mps,
        "acceleration_mps2": profile.acceleration_mps2,
        "flying_s": profile.flying_s[:count],
        "standing_s": profile.standing_s[:count],
    }
    return {name: tuple(column.tolist()) for name, column in columns.items()} | {
        "points": tuple((x, y) for x, y in (as_points(ring.places) + track.origin).tolist()),
        "length_m": math.fsum(ring.lengths_m[: ring.steps]),
        "clearance_m": proof.clearance_m,
        "body_clearance_m": proof.body_clearance_m,
        "curvature_sum_per_m": ring.curvature_sum,
        "lap_s": float(profile.standing_s[-1]),
        "flying_lap_s": float(profile.flying_s[-1]),
    }

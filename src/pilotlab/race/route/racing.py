"""Planning a racing line: the suggested route's lanes, least curvature or time, the certificate."""

import math
import time
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import msgspec
import numpy as np

from pilotlab.core.errors import InputError
from pilotlab.race.route.drafting import Demands, Draft
from pilotlab.race.route.leeway import compile_leeway
from pilotlab.race.route.levels import Levels
from pilotlab.race.route.model import MAX_RACING_POINTS, NoRouteError, RacingLine, Route
from pilotlab.race.route.plan import check_sizes, plan_route, unavailable
from pilotlab.race.route.quicken import quicker_drafts
from pilotlab.race.route.ring import as_places, as_points, ring_of
from pilotlab.race.route.speed import SpeedProfile, ring_profile
from pilotlab.race.route.straighten import straighter_drafts
from pilotlab.race.route.sweep import Body, Certificate, certify_sweep
from pilotlab.race.sim.car import Car, choose_car
from pilotlab.race.track.model import Track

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
    fastest: bool = False,
) -> RacingLine:
    """The line of least curvature, or the `fastest`, in the suggested route's lanes, or why not.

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


def least_radius_m(car: Car) -> float:
    """Of the body's centre, at full lock and without slip."""
    wheelbase_m = car.front_axle_m + car.rear_axle_m
    return math.hypot(wheelbase_m / math.tan(car.steering_rad), car.rear_axle_m)


class _Line(NamedTuple):
    draft: Draft
    proof: Certificate
    profile: SpeedProfile


def _in_lanes(track: Track, car: Car, route: Route, body: Body, fastest: bool) -> RacingLine:
    answer = msgspec.structs.asdict(route)
    if route.available:
        compile_leeway()
        began_cpu_s = time.thread_time()
        try:
            planner = _Planner(track, car, route, body)
            line = planner.straightest()
            answer |= _described(track, planner.quickest(line) if fastest else line)
        except NoRouteError as refusal:
            answer |= unavailable(track, refusal, car)
            answer |= {"points": (), "pieces": (), "length_m": None, "clearance_m": None}
        answer["plan_cpu_s"] += time.thread_time() - began_cpu_s
    kind = "fastest" if fastest else "racing"
    return RacingLine(**answer, line=kind, spare_m=body.room_m if body.length_m else None)


class _Planner:
    def __init__(self, track: Track, car: Car, route: Route, body: Body) -> None:
        assert route.length_m is not None
        self._car, self._route, self._body = car, route, body
        self._levels, self._origin = Levels(track), complex(*track.origin)
        self._sharpest_per_m = 1 / least_radius_m(car)
        self._demands = Demands(
            radius_m=body.width_m / 2 + body.room_m + _ROOM_RESERVE * car.width_m,
            half_length_m=body.length_m / 2,
            sharpest_per_m=self._sharpest_per_m * (1 - _STEERING_RESERVE),
            spacing_m=max(_SPACING * car.length_m, route.length_m / MAX_RACING_POINTS),
        )

    def straightest(self) -> _Line:
        route = self._route
        assert route.clearance_m is not None
        ring = ring_of(as_places(route.points) - self._origin, route.closed)
        lanes = self._levels, ring, np.array(route.pieces), route.clearance_m
        try:
            return self._first_certified(straighter_drafts(*lanes, self._demands))
        except NoRouteError:
            # Where walls and steering conflict, both limits end up broken. Planning again with
            # free steering shows which of the two is at fault.
            free = self._demands._replace(sharpest_per_m=math.inf)
            return self._first_certified(straighter_drafts(*lanes, free))

    def quickest(self, known: _Line) -> _Line:
        """Never slower than `known`, from rest or flying."""
        drafts = quicker_drafts(self._levels, known.draft, self._car, self._demands)
        try:
            found = self._first_certified(drafts)
        except NoRouteError:
            return known
        ours, theirs = found.profile, known.profile
        slower = (
            ours.flying_s[-1] > theirs.flying_s[-1] or ours.standing_s[-1] > theirs.standing_s[-1]
        )
        return known if slower else found

    def _first_certified(self, drafts: Iterator[Draft]) -> _Line:
        levels = self._levels
        for draft in islice(drafts, _ATTEMPTS):
            # Adding the origin rounds, so it is the rounded points that are certified.
            ring = ring_of(draft.ring.places + self._origin - self._origin, draft.ring.closed)
            guesses = draft.pieces(levels)
            try:
                proof = certify_sweep(levels, ring, guesses, self._body, self._sharpest_per_m)
            except NoRouteError as refusal:
                last_refusal = refusal
                continue
            profile = ring_profile(ring, self._car, levels.grips[proof.pieces])
            return _Line(draft._replace(ring=ring), proof, profile)
        raise last_refusal


def _described(track: Track, line: _Line) -> dict[str, Any]:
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

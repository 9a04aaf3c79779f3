"""From a suggested route to certified lines: the straightest, and from that the fastest."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np

from pilotlab.race.route.drafting import Demands, Draft
from pilotlab.race.route.islands import Islands
from pilotlab.race.route.levels import Levels
from pilotlab.race.route.model import MAX_RACING_POINTS, NoRouteError, Route
from pilotlab.race.route.plan import plan_route
from pilotlab.race.route.quicken import quicker_drafts
from pilotlab.race.route.ring import Ring, as_places, as_points, ring_of
from pilotlab.race.route.speed import SpeedProfile, ring_profile
from pilotlab.race.route.straighten import straighter_drafts
from pilotlab.race.route.sweep import Body, Certificate, certify_sweep
from pilotlab.race.sim.car import Car
from pilotlab.race.track.model import Track

_SPACING = 0.4  # of the car's length
# The plan aims this far inside its limits, so that spacing the points evenly cannot break them.
_ROOM_RESERVE = 0.02  # of the car's width
_STEERING_RESERVE = 0.01
_ATTEMPTS = 6


class Certified(NamedTuple):
    draft: Draft
    proof: Certificate
    profile: SpeedProfile


def least_radius_m(car: Car) -> float:
    """Of the body's centre, at full lock and without slip."""
    wheelbase_m = car.front_axle_m + car.rear_axle_m
    return math.hypot(wheelbase_m / math.tan(car.steering_rad), car.rear_axle_m)


class Planner:
    """Its lines raise NoRouteError if not even the straightest can be certified."""

    def __init__(self, track: Track, car: Car, route: Route, body: Body) -> None:
        assert route.length_m is not None
        self._track, self._car, self._route, self._body = track, car, route, body
        self._levels, self._origin = Levels(track), complex(*track.origin)
        self.expanded_nodes = route.expanded_nodes
        self._sharpest_per_m = 1 / least_radius_m(car)
        self._demands = Demands(
            radius_m=body.width_m / 2 + body.room_m + _ROOM_RESERVE * car.width_m,
            half_length_m=body.length_m / 2,
            sharpest_per_m=self._sharpest_per_m * (1 - _STEERING_RESERVE),
            spacing_m=max(_SPACING * car.length_m, route.length_m / MAX_RACING_POINTS),
        )

    def straightest(self) -> Certified:
        try:
            return self._first_certified(self._straighter(self._route, self._demands))
        except NoRouteError:
            # Where walls and steering conflict, both limits end up broken. Planning again with
            # free steering shows which of the two is at fault.
            free = self._demands._replace(sharpest_per_m=math.inf)
            return self._first_certified(self._straighter(self._route, free))

    def fastest(self) -> Certified:
        """Of least flying lap time, and never slower than the straightest from rest either."""
        lines = [straightest := self.straightest()]
        with suppress(NoRouteError):
            lines.append(self._quickest(straightest.draft))
        with suppress(NoRouteError):
            if other := self._in_other_lanes(lines[-1].draft):
                lines.append(self._quickest(other))
        most_s = straightest.profile.standing_s[-1]
        fit = (line for line in lines if line.profile.standing_s[-1] <= most_s)
        return min(fit, key=lambda line: line.profile.flying_s[-1])

    def _in_other_lanes(self, draft: Draft) -> Draft | None:
        """Passes each island on the side nearer to where the fastest line would run without it."""
        if not (islands := Islands(self._track)):
            return None
        cleared = Levels(self._track, without=islands.walls)
        free = next(quicker_drafts(cleared, draft, self._car, self._demands)).ring
        if not islands.lie_between(free, draft.ring):
            return None
        guide = as_points(np.resize(free.places, free.steps + 1))
        margin_m, cell_m = self._demands.radius_m, self._route.cell_m
        route = plan_route(self._track, margin_m=margin_m, cell_m=cell_m, guide=guide)
        self.expanded_nodes += route.expanded_nodes
        if not route.available or not islands.lie_between(self._ring(route), draft.ring):
            return None
        return next(self._straighter(route, self._demands))

    def _ring(self, route: Route) -> Ring:
        return ring_of(as_places(route.points) - self._origin, route.closed)

    def _straighter(self, route: Route, demands: Demands) -> Iterator[Draft]:
        assert route.clearance_m is not None
        ring, pieces = self._ring(route), np.array(route.pieces)
        return straighter_drafts(self._levels, ring, pieces, route.clearance_m, demands)

    def _quickest(self, draft: Draft) -> Certified:
        return self._first_certified(quicker_drafts(self._levels, draft, self._car, self._demands))

    def _first_certified(self, drafts: Iterator[Draft]) -> Certified:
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
            return Certified(draft._replace(ring=ring), proof, profile)
        raise last_refusal

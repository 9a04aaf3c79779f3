"""Choosing one lane at every gate, for the whole lap at once, by dynamic programming.

The cheapest lane through one gate may be a dead end, or lead to a dear one pieces later.
"""

from collections.abc import Sequence
from typing import NamedTuple

from pilotlab.race.route.model import NoRoomError
from pilotlab.race.route.regions import Floats, Region
from pilotlab.race.route.search import Budget, Leg, PieceSearch
from pilotlab.race.track.model import Point, Pose


class Crossing(NamedTuple):
    """A piece to cross, and the anchors at which that may end."""

    region: Region
    goals: Sequence[Point]


class _Way(NamedTuple):
    """The cheapest legs from the start to an anchor."""

    cost: float
    legs: tuple[Leg, ...]


def cheapest_lap(
    pose: Pose,
    stages: Sequence[Crossing],
    margin_m: float,
    cell_m: float,
    budget: Budget,
    guide: Floats | None = None,
) -> tuple[Leg, ...]:
    """One leg for each stage. On a loop, the last stage has the start as its only goal."""
    start = pose.x_m, pose.y_m
    ways = {start: _Way(0.0, ())}
    for region, goals in stages:
        search = PieceSearch(region, margin_m, cell_m, budget)
        if guide is not None:
            search.keep_near(guide)
        elif start in ways or start in goals:
            search.ease_from(pose)
        onward = {}
        for goal in goals:
            options = [
                _Way(way.cost + leg.cost, (*way.legs, leg))
                for source, way in ways.items()
                if (leg := search.leg(source, goal)) is not None
            ]
            if options:
                onward[goal] = min(options, key=lambda way: way.cost)
        if not onward:
            reason = (
                f"the search found no way through piece {region.piece} that keeps a margin of "
                f"{margin_m:g} m with cells of {cell_m:g} m"
            )
            raise NoRoomError(reason, region.piece, next(iter(ways)))
        ways = onward
    return min(ways.values(), key=lambda way: way.cost).legs

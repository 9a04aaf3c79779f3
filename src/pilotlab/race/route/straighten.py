"""From the suggested route to the line of least curvature in the same lanes.

Every round takes one Gauss-Newton step. The first rounds are coarse and move the centre alone; the
last have the final spacing and the body.
"""

from collections.abc import Iterator

import numpy as np

from pilotlab.race.route.bending import sideways_moves_m
from pilotlab.race.route.drafting import Demands, Draft, evened, measure_room, moved, step_count
from pilotlab.race.route.levels import Indices, Levels
from pilotlab.race.route.ring import Ring, ring_of

_COARSE_ROUNDS = 30
_FINE_ROUNDS = 24
_COARSE_SPACING = 1.5  # of the route's clearance; under 2, no chord can cut through a wall
_COARSE_TRUST = 1.5  # of the spacing
_FINE_TRUST = 0.4
_SETTLED = 4e-4  # the share by which a round still changes the curvature sum
_STRAIGHT_PER_M = 1e-12  # a curvature sum that is only rounding


def straighter_drafts(
    levels: Levels, route: Ring, pieces: Indices, clearance_m: float, demands: Demands
) -> Iterator[Draft]:
    """Evenly spaced lines that have settled, each after one round more, for the caller to judge."""
    coarse_m = max(_COARSE_SPACING * clearance_m, demands.spacing_m)
    draft = _along_route(levels, route, pieces, coarse_m)
    # An open line may end facing a wall, and a nose that is already through it is never drawn back.
    demands = demands._replace(end_room_m=demands.half_length_m)
    centre_only = demands._replace(half_length_m=0.0)
    for _ in range(_COARSE_ROUNDS):
        before, uneven = draft, _straighter(levels, draft, centre_only, _COARSE_TRUST * coarse_m)
        draft = evened(levels, uneven, step_count(uneven.ring, coarse_m))
        if _settled(before, draft):
            break

    steps = step_count(draft.ring, demands.spacing_m)
    draft = evened(levels, draft, steps)
    trust_m = _FINE_TRUST * demands.spacing_m
    for left in reversed(range(_FINE_ROUNDS)):
        before, draft = draft, evened(levels, _straighter(levels, draft, demands, trust_m), steps)
        if _settled(before, draft) or left < _FINE_ROUNDS / 3:
            yield draft
            trust_m = max(trust_m / 2, demands.spacing_m / 50)


def _settled(before: Draft, after: Draft) -> bool:
    was = before.ring.curvature_sum
    return abs(after.ring.curvature_sum - was) < _SETTLED * was + _STRAIGHT_PER_M


def _along_route(levels: Levels, route: Ring, pieces: Indices, spacing_m: float) -> Draft:
    along_m, steps = route.along_m, step_count(route, spacing_m)
    marks_m = np.linspace(0, along_m[-1], steps + (not route.closed), endpoint=not route.closed)
    places = np.interp(marks_m, along_m, np.resize(route.places, len(along_m)))
    onward = np.unwrap(pieces, period=levels.count) if route.closed else pieces
    progress = onward[np.searchsorted(along_m, marks_m, "right") - 1] + 0.5
    return Draft(ring_of(np.asarray(places, np.complex128), route.closed), progress.astype(float))


def _straighter(levels: Levels, draft: Draft, demands: Demands, trust_m: float) -> Draft:
    room = measure_room(levels, draft, demands, trust_m)
    return moved(draft, room, sideways_moves_m(draft.ring, room, demands.sharpest_per_m))

"""From the racing line to the line of least lap time in the same lanes.

Every round solves the whole problem within a strip beside the line so far.
"""

import math
from collections.abc import Iterator

from pilotlab.race.route.drafting import Demands, Draft, evened, measure_room, moved, step_count
from pilotlab.race.route.lap_time import quickest_moves_m
from pilotlab.race.route.levels import Levels
from pilotlab.race.route.speed import ring_profile
from pilotlab.race.sim.car import Car

_MAX_ROUNDS = 60
_LAST_ROUNDS = 6  # these are offered even if the line has not settled
_TRUST = 4.0  # of the spacing
_SETTLED = 5e-4  # the share of the lap time that a round still gains


def quicker_drafts(levels: Levels, draft: Draft, car: Car, demands: Demands) -> Iterator[Draft]:
    """Evenly spaced lines that have settled, each after one round more, for the caller to judge."""
    trust_m, before_s = _TRUST * demands.spacing_m, math.inf
    for left in reversed(range(_MAX_ROUNDS)):
        surfaces = levels.surface_grips(draft.ring.places, draft.pieces(levels))
        profile = ring_profile(draft.ring, car, surfaces)
        if profile.flying_s[-1] > before_s * (1 - _SETTLED) or left < _LAST_ROUNDS:
            yield draft
            trust_m /= 4
        before_s = profile.flying_s[-1]
        room = measure_room(levels, draft, demands, trust_m)
        moves_m = quickest_moves_m(
            draft.ring, room, car, surfaces, profile.speed_mps, demands.sharpest_per_m
        )
        uneven = moved(draft, room, moves_m)
        draft = evened(levels, uneven, step_count(uneven.ring, demands.spacing_m))

"""A line in the making: spacing its points evenly, and measuring how far each may move sideways.

Both the racing line and the fastest line are found in rounds of these two and a move. Each round
takes its normals from the line itself, so a line can travel far from where it began.
"""

import math
from typing import NamedTuple

import numpy as np

from pilotlab.race.route.leeway import Leeway, leeway
from pilotlab.race.route.levels import Indices, Levels
from pilotlab.race.route.ring import Floats, Places, Ring, curve_at, even_marks, ring_of

_FEWEST_STEPS = 32
_FOLDING = 0.5  # of the radius of a bend: the normals meet at its centre
_ASKEW = 0.7  # the sine of the angle from square on at which a line meets the finish


class Demands(NamedTuple):
    """The body is taken as every point within `radius_m` of its long axis."""

    radius_m: float
    half_length_m: float  # 0 for the centre point alone
    sharpest_per_m: float
    spacing_m: float
    # If given, an open line's end keeps this much more room where the road has it, and is not
    # drawn far along the finish.
    end_room_m: float | None = None


class Draft(NamedTuple):
    ring: Ring
    progress: Floats  # about which piece each point is in; it rises by the count of pieces a lap

    def pieces(self, levels: Levels) -> Indices:
        return np.floor(self.progress).astype(np.intp) % levels.count


class Probe(NamedTuple):
    """The leeway of a point that rides on each chord's line: at 0 its start, at 1 its end."""

    share: float
    leeway: Leeway


class Room(NamedTuple):
    """Where a round may move each point."""

    lefts: Places  # the unit vector along which it moves
    trust_m: Floats  # how far, at most
    centre: Leeway
    probes: list[Probe]


def step_count(ring: Ring, spacing_m: float) -> int:
    return max(math.ceil(ring.along_m[-1] / spacing_m), _FEWEST_STEPS)


def evened(levels: Levels, draft: Draft, steps: int) -> Draft:
    """The first point of a closed line stays abreast of the start. An open line keeps its ends."""
    ring, size = draft.ring, len(draft.progress)
    ahead = ((levels.start - ring.places[0]) / ring.tangents[0]).real / ring.spans_m[0]
    marks = even_marks(ring, steps, float(np.clip(ahead, -1, 1)) * ring.closed)
    laps = np.concatenate([draft.progress + lap * levels.count for lap in (-1, 0, 1)])
    progress = np.interp(marks, np.arange(-size, 2 * size), laps)
    return Draft(ring_of(curve_at(ring, marks), ring.closed), progress)


def moved(draft: Draft, room: Room, moves_m: Floats) -> Draft:
    ring = draft.ring
    return Draft(ring_of(ring.places + room.lefts * moves_m, ring.closed), draft.progress)


def measure_room(levels: Levels, draft: Draft, demands: Demands, trust_m: float) -> Room:
    ring = draft.ring
    radius_m, half_length_m = demands.radius_m, demands.half_length_m
    spacing_m = float(ring.lengths_m.mean())
    trusts_m = 1 / np.maximum(np.abs(ring.curvature_per_m) / _FOLDING, 1 / trust_m)
    reach_m = trusts_m + radius_m + spacing_m + (half_length_m + spacing_m) * (half_length_m > 0)
    nearby = levels.nearby(ring.places, draft.pieces(levels), reach_m)
    forwards = ring.tangents.copy()
    if levels.finish_left is not None:
        forwards[-1] = -1j * levels.finish_left  # the last point slides along the finish line
        trusts_m = np.minimum(trusts_m, _short_of_the_finish_m(ring, levels.finish_left))
    centre = leeway(ring.places, forwards, nearby, radius_m, ring.closed)
    # Outside a bend, the nose and the tail run wide of the centre.
    overhangs = np.array([0.5, 1.0]) * half_length_m / spacing_m
    along, probes = ring.chords / ring.lengths_m, []
    for share in np.r_[-overhangs, 1 + overhangs].tolist() if half_length_m else ():
        path = (ring.places + share * ring.chords)[: ring.steps]
        probes.append(Probe(share, leeway(path, along, nearby, radius_m, ring.closed)))
    if not ring.closed:
        _hold_to_the_start(levels, ring, centre)
    if levels.finish_left is not None and demands.end_room_m is not None:
        end, wide_m = ring.places[-1:], radius_m + demands.end_room_m
        walls = levels.nearby(end, draft.pieces(levels)[-1:], trusts_m[-1:] + wide_m)
        wide = leeway(end, forwards[-1:], walls, wide_m)
        askew = (ring.tangents[-1] / levels.finish_left).real
        _hold_the_end(centre, wide.least_m[-1], wide.most_m[-1], askew)
    return Room(1j * forwards, trusts_m, centre, probes)


def _short_of_the_finish_m(ring: Ring, finish_left: complex) -> Floats:
    """If a line meets the finish askew, longer moves would carry its last points past the end."""
    left_m = np.maximum(ring.along_m[-1] - ring.along_m, ring.lengths_m[-1])
    askew = np.abs((ring.tangents / finish_left).real)
    return np.asarray(_FOLDING * left_m / np.maximum(askew, 1e-9))


def _hold_the_end(centre: Leeway, least_m: float, most_m: float, askew: float) -> None:
    if least_m > most_m:
        least_m = most_m = (least_m + most_m) / 2
    elif askew > _ASKEW:
        most_m = min(most_m, max(least_m, 0))
    elif askew < -_ASKEW:
        least_m = max(least_m, min(most_m, 0))
    bounds_m = np.clip((least_m, most_m), centre.least_m[-1], centre.most_m[-1])
    centre.least_m[-1], centre.most_m[-1] = bounds_m


def _hold_to_the_start(levels: Levels, ring: Ring, centre: Leeway) -> None:
    """An open line leaves the start itself, the way that the car faces if the walls allow."""
    aside_m = ((ring.places[1] - levels.start) / levels.start_forward).imag
    wanted_m = min(max(-aside_m, centre.least_m[1]), centre.most_m[1])
    centre.least_m[:2] = centre.most_m[:2] = 0.0, wanted_m

"""From the suggested route to the line of least curvature in the same lanes.

Every round spaces the points evenly, measures their leeway, and takes one Gauss-Newton step. The
first rounds are coarse and move the centre alone; the last have the final spacing and the body.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pilotlab.race.route.bending import Probe, sideways_moves_m
from pilotlab.race.route.leeway import leeway
from pilotlab.race.route.levels import Indices, Levels
from pilotlab.race.route.ring import Floats, Places, Ring, curve_at, even_marks, ring_of

_FEWEST_POINTS = 32
_COARSE_ROUNDS = 30
_FINE_ROUNDS = 24
_COARSE_SPACING = 1.5  # of the route's clearance; under 2, no chord can cut through a wall
_COARSE_TRUST = 1.5  # of the spacing
_FINE_TRUST = 0.4
_SETTLED = 4e-4  # the share by which a round still changes the curvature sum
_FOLDING = 0.5  # of the radius of a bend: the normals meet at its centre


class Demands(NamedTuple):
    """The body is taken as every point within `radius_m` of its long axis."""

    radius_m: float
    half_length_m: float  # 0 for the centre point alone
    sharpest_per_m: float
    spacing_m: float


class Draft(NamedTuple):
    ring: Ring
    progress: Floats  # about which piece each point is in; it rises by the count of pieces a lap

    def pieces(self, levels: Levels) -> Indices:
        return np.floor(self.progress).astype(np.intp) % levels.count


def drafts(
    levels: Levels, route: Places, pieces: Indices, clearance_m: float, demands: Demands
) -> Iterator[Draft]:
    """Evenly spaced lines that have settled, each after one round more, for the caller to judge."""
    start = complex(route[0])
    coarse_m = max(_COARSE_SPACING * clearance_m, demands.spacing_m)
    draft = _along_route(levels, ring_of(route), pieces, coarse_m)
    centre_only = demands._replace(half_length_m=0.0)
    for _ in range(_COARSE_ROUNDS):
        before, moved = draft, _moved(levels, draft, centre_only, _COARSE_TRUST * coarse_m)
        draft = _evened(levels, moved, _count(moved.ring, coarse_m), start)
        if _settled(before, draft):
            break

    count = _count(draft.ring, demands.spacing_m)
    draft = _evened(levels, draft, count, start)
    trust_m = _FINE_TRUST * demands.spacing_m
    for left in reversed(range(_FINE_ROUNDS)):
        before, draft = (
            draft,
            _evened(levels, _moved(levels, draft, demands, trust_m), count, start),
        )
        if _settled(before, draft) or left < _FINE_ROUNDS / 3:
            yield draft
            trust_m = max(trust_m / 2, demands.spacing_m / 50)


def _count(ring: Ring, spacing_m: float) -> int:
    return max(math.ceil(ring.lengths_m.sum() / spacing_m), _FEWEST_POINTS)


def _settled(before: Draft, after: Draft) -> bool:
    return abs(after.ring.curvature_sum / before.ring.curvature_sum - 1) < _SETTLED


def _along_route(levels: Levels, route: Ring, pieces: Indices, spacing_m: float) -> Draft:
    along_m = np.r_[0.0, np.cumsum(route.lengths_m)]
    marks_m = np.linspace(0, along_m[-1], _count(route, spacing_m), endpoint=False)
    places = np.interp(marks_m, along_m, np.r_[route.places, route.places[0]])
    onward = np.unwrap(pieces, period=levels.count)
    progress = onward[np.searchsorted(along_m, marks_m, "right") - 1] + 0.5
    return Draft(ring_of(np.asarray(places, np.complex128)), progress)


def _evened(levels: Levels, draft: Draft, count: int, start: complex) -> Draft:
    """The first point stays abreast of the start."""
    ring, size = draft.ring, len(draft.progress)
    ahead = ((start - ring.places[0]) / ring.tangents[0]).real / ring.spans_m[0]
    marks = even_marks(ring, count, float(np.clip(ahead, -1, 1)))
    laps = np.concatenate([draft.progress + lap * levels.count for lap in (-1, 0, 1)])
    return Draft(ring_of(curve_at(ring, marks)), np.interp(marks, np.arange(-size, 2 * size), laps))


def _moved(levels: Levels, draft: Draft, demands: Demands, trust_m: float) -> Draft:
    ring = draft.ring
    radius_m, half_length_m = demands.radius_m, demands.half_length_m
    spacing_m = float(ring.lengths_m.mean())
    trusts_m = 1 / np.maximum(np.abs(ring.curvature_per_m) / _FOLDING, 1 / trust_m)
    reach_m = trusts_m + radius_m + spacing_m + (half_length_m + spacing_m) * (half_length_m > 0)
    nearby = levels.nearby(ring.places, draft.pieces(levels), reach_m)
    centre = leeway(ring.places, ring.tangents, nearby, radius_m)
    # Outside a bend, the nose and the tail run wide of the centre.
    overhangs = np.array([0.5, 1.0]) * half_length_m / spacing_m
    forwards = ring.chords / ring.lengths_m
    probes = [
        Probe(share, leeway(ring.places + share * ring.chords, forwards, nearby, radius_m))
        for share in (np.r_[-overhangs, 1 + overhangs].tolist() if half_length_m else ())
    ]
    moves_m = sideways_moves_m(ring, trusts_m, centre, probes, demands.sharpest_per_m)
    return Draft(ring_of(ring.places + 1j * ring.tangents * moves_m), draft.progress)

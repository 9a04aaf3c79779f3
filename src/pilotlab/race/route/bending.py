"""One Gauss-Newton step towards the least curvature, as a sparse quadratic programme.

Each point moves along its normal. The cost is the curvature sum, linearised in both the turns and
the lengths. The programme is posed in units of the mean spacing, so it is the same at any scale.
"""

from collections.abc import Sequence
from typing import NamedTuple

import clarabel
import numpy as np
from scipy import sparse

from pilotlab.race.route.drafting import Room
from pilotlab.race.route.ring import Floats, Ring

# The price of leaving a limit broken, far above any gain in the cost.
_WALL_PRICE = 30.0
_STEERING_PRICE = 10.0
_COST_SCALE = 1e3  # lifts the cost of a long gentle bend above the solver's tolerances
_TOLERANCE = 1e-5


class _Rows(NamedTuple):
    """`matrix @ moves <= bounds`."""

    matrix: sparse.csr_array
    bounds: Floats
    price: float
    near: float  # a row with a bound under this is likely to bind


class _Cost(NamedTuple):
    """Half of |residuals + slope @ moves| squared."""

    slope: sparse.csr_array
    residuals: Floats


def sideways_moves_m(ring: Ring, room: Room, sharpest_per_m: float) -> Floats:
    """Each point's move to its left.

    A limit that holds now is kept. One that is broken is mended as far as the others allow, so
    the programme always has an answer.
    """
    lefts, trust_m, centre, probes = room
    count, unit_m = len(ring.places), float(ring.lengths_m.mean())
    trust, spans = trust_m / unit_m, ring.spans_m / unit_m
    same = sparse.eye_array(count, format="csr")
    following = same[np.roll(np.arange(count), -1)]
    # A chord's relative change: its real part stretches the chord, its imaginary part turns it.
    normals = sparse.diags_array(lefts)
    driven = np.arange(count) < ring.steps
    change = _scaled(driven * unit_m / ring.chords, sparse.csr_array((following - same) @ normals))
    bendable = 1.0 * (driven & np.roll(driven, 1))
    turning = _scaled(bendable, sparse.csr_array((same - following.T) @ change.imag))
    halves = _scaled(ring.lengths_m / unit_m / 2, sparse.csr_array(change.real))
    stretching = (same + following.T) @ halves
    curvature = ring.turns_rad / spans
    slope = _scaled(spans**-0.5, turning - _scaled(curvature / 2, stretching))
    curving = _scaled(1 / spans, turning - _scaled(curvature, stretching))

    most, least = centre.most_m / unit_m, centre.least_m / unit_m
    sharpest = sharpest_per_m * unit_m
    limits = [
        _Rows(same, np.where(most < 0, most, np.inf), _WALL_PRICE, 0.0),
        _Rows(-same, np.where(least > 0, -least, np.inf), _WALL_PRICE, 0.0),
        _Rows(curving, sharpest - curvature, _STEERING_PRICE, sharpest / 2),
        _Rows(-curving, sharpest + curvature, _STEERING_PRICE, sharpest / 2),
    ]
    for share, (least_m, most_m) in probes:
        riding = (1 - share) * same + share * following
        limits.append(_Rows(riding, most_m / unit_m, _WALL_PRICE, trust.max()))
        limits.append(_Rows(-riding, -least_m / unit_m, _WALL_PRICE, trust.max()))
    box = np.r_[np.clip(most, 0, trust), np.clip(-least, 0, trust)]
    return unit_m * _solve_lazily(_Cost(slope, ring.turns_rad * spans**-0.5), box, limits)


def _scaled(factors: np.ndarray, matrix: sparse.sparray) -> sparse.csr_array:
    return sparse.csr_array(matrix * factors[:, None])


def _solve_lazily(cost: _Cost, box: Floats, limits: Sequence[_Rows]) -> Floats:
    """Most rows cannot bind, so each is left out until an answer breaks it."""
    count = len(cost.residuals)
    matrix = sparse.vstack([rows.matrix for rows in limits], format="csr")
    bounds = np.concatenate([rows.bounds for rows in limits])
    prices = np.repeat([rows.price for rows in limits], count)
    kept = bounds < np.repeat([rows.near for rows in limits], count)
    while True:
        moves = _solve(cost, box, matrix[np.flatnonzero(kept)], bounds[kept], prices[kept])
        missed = ~kept & (matrix @ moves > bounds)
        if not missed.any():
            return moves
        kept |= missed


def _solve(
    cost: _Cost, box: Floats, matrix: sparse.csr_array, bounds: Floats, prices: Floats
) -> Floats:
    """A broken row may fall short by up to as much as it does now, at its price."""
    slope, count = cost.slope, len(cost.residuals)
    broken = np.flatnonzero(bounds < 0)
    shortfall = sparse.eye_array(len(bounds), format="csc")[:, broken]
    size = count + len(broken)
    every = sparse.eye_array(size)
    highest, lowest = np.r_[box[:count], -bounds[broken]], np.r_[-box[count:], 0 * broken]
    constraints = sparse.vstack([every, -every, sparse.hstack([matrix, -shortfall])], format="csc")
    hessian = sparse.triu(slope.T @ slope, format="csc")
    hessian.resize(size, size)
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.max_threads = 1
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = _TOLERANCE
    settings.iterative_refinement_enable = False
    solution = clarabel.DefaultSolver(
        _COST_SCALE * hessian,
        _COST_SCALE * np.r_[slope.T @ cost.residuals, prices[broken]],
        constraints,
        np.r_[highest, -lowest, bounds],
        [clarabel.NonnegativeConeT(constraints.shape[0])],
        settings,
    ).solve()
    # An inexact answer is still a step: the next round measures it, and the certificate judges.
    return np.asarray(np.clip(np.nan_to_num(solution.x[:count]), -box[count:], box[:count]))

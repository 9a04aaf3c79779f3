"""A primal-dual interior-point method for smooth problems along a line of points.

It follows Nocedal and Wright, Numerical Optimization, chapter 19, with a Gauss-Newton Hessian.
Every term depends on a few neighbouring points only, so a Newton step is one banded Cholesky solve.
Limits are elastic: each may be broken at its price, so every problem has an answer.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import LinAlgError, solveh_banded

from pilotlab.race.route.ring import Floats

_MAX_STEPS = 60
_TO_BOUNDARY = 0.99
_DAMPING = 1e-6
_FIRST_BARRIER = 0.02
_LAST_BARRIER = 1e-4  # about the share of the cost that is left ungained
_BARRIER_FALL = 0.6  # its share that a whole step takes away
_LEAST_FIRST_SLACK = 0.07
_SETTLED_SWING = 0.05


class Local(NamedTuple):
    """The problem near some values. A gradient has the shape (slots of the stencil, points)."""

    slope: Floats  # the gradient of the cost
    squares: Floats  # gradients, whose outer products sum to the Hessian of the Lagrangian
    limits: Floats  # (rows, points); each holds where it is at most 0
    gradients: Floats  # of each row
    swings: Floats  # gradients of things that one step may change by 1 at most


def minimise(
    local_at: Callable[[Floats, Floats], Local],
    take_step: Callable[[Floats, Floats], Floats],
    values: Floats,
    stencil: NDArray[np.intp],
    prices: Floats,
) -> Floats:
    """`stencil[slot, point]` is the index of a value, and near ones have near indices.

    `local_at` takes the values and the limits' multipliers. `prices` has one row for each limit.
    """
    band, barrier = _Band(stencil, len(values)), _FIRST_BARRIER
    limits = local_at(values, np.zeros((len(prices), stencil.shape[1]))).limits
    # limits + slack - excess = 0, and a multiplier lies between 0 and its price.
    slack = np.maximum(-limits, _LEAST_FIRST_SLACK)
    force = barrier / slack
    excess = barrier / (prices - force)
    for _ in range(_MAX_STEPS):
        local = local_at(values, force)
        reserve = prices - force
        stiffness = 1 / (slack / force + excess / reserve)
        push = stiffness * (local.limits + barrier / force - barrier / reserve)
        try:
            step = band.solve(local, stiffness, force + push)
        except LinAlgError:
            break
        around = step[stencil]
        more_force = push + stiffness * np.einsum("rsp,sp->rp", local.gradients, around)
        more_slack = (barrier - slack * more_force) / force - slack
        more_excess = (barrier + excess * more_force) / reserve - excess
        swing = np.abs(np.einsum("rsp,sp->rp", local.swings, around)).max()
        share = min(_share(more_slack / slack, more_excess / excess), 1 / max(swing, 1))
        dual_share = _share(more_force / force, -more_force / reserve)
        slack += share * more_slack
        excess += share * more_excess
        force += dual_share * more_force
        values = take_step(values, share * step)
        if barrier <= _LAST_BARRIER and swing < _SETTLED_SWING:
            break
        barrier = max(barrier * (1 - _BARRIER_FALL * min(share, dual_share)), _LAST_BARRIER)
    return values


def _share(*changes: Floats) -> float:
    """Of a step, that keeps positive things positive, given their relative changes."""
    return _TO_BOUNDARY / max(_TO_BOUNDARY, *(-float(change.min()) for change in changes))


class _Band:
    """Sums each point's terms into the lower band of Newton's equations."""

    def __init__(self, stencil: NDArray[np.intp], size: int) -> None:
        self._stencil, self._size = stencil, size
        first, second = (stencil[slots] for slots in np.triu_indices(len(stencil)))
        self._width = int(np.abs(first - second).max()) + 1
        self._cells = (np.minimum(first, second) * self._width + np.abs(first - second)).ravel()

    def solve(self, local: Local, stiffness: Floats, forces: Floats) -> Floats:
        slope = local.slope + np.einsum("rsp,rp->sp", local.gradients, forces)
        roots = np.concatenate((local.squares, local.gradients * np.sqrt(stiffness)[:, None]))
        products = [
            np.einsum("rp,rsp->sp", roots[:, slot], roots[:, slot:]) for slot in range(len(slope))
        ]
        band = np.bincount(self._cells, np.concatenate(products).ravel(), self._size * self._width)
        downhill = -np.bincount(self._stencil.ravel(), slope.ravel(), self._size)
        lower = np.asarray(band, np.float64).reshape(self._size, self._width).T
        lower[0] += _DAMPING
        step = solveh_banded(lower, downhill, overwrite_ab=True, lower=True, check_finite=False)
        return np.asarray(step)

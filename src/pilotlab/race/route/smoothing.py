"""From the search's staircase of cells to a smooth line of few points, through the same anchors.

Each step spends only a share of the room that the line has beyond the margin. The certificate
does not rely on that.
"""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from numpy.typing import NDArray

from pilotlab.race.route.model import MAX_POINTS, NoRouteError
from pilotlab.race.route.regions import Floats, chord_clearances_m
from pilotlab.race.route.search import Leg

_KNOT_SPACING = 1 / 4  # of the spare room
_SLACK = 1 / 2  # the share of the spare room that relaxing may spend, and then simplifying
_STIFFNESS = 3.0**4  # wiggles shorter than about 2 pi times 3 knots fade
_RELAX_ROUNDS = 300
_TOLERANCE = 1 / 500  # of the median clearance: how far a chord may stray from the curve
_TOLERANCE_GROWTH = 1.25


def smooth_lap(
    legs: Sequence[Leg], margin_m: float, cell_m: float, closed: bool = True
) -> list[Floats]:
    """A line for each leg, with the leg's own two ends, and at most MAX_POINTS in the lap."""
    knots = [_knots(leg, margin_m) for leg in legs]
    leashes = [_leashes_m(leg, line, margin_m) for leg, line in zip(legs, knots, strict=True)]
    ring = np.vstack([*(line[:-1] for line in knots), knots[-1][-1:]])
    free = len(ring) - closed  # a loop's last knot is its first again
    ring[:free] = _relaxed(ring[:free], np.r_[*leashes, 0.0][:free], cell_m / 2, closed)
    ends = np.cumsum([len(line) - 1 for line in knots])
    curves = [ring[end + 1 - len(line) : end + 1] for line, end in zip(knots, ends, strict=True)]
    return _simplified(legs, curves, margin_m, closed)


def _knots(leg: Leg, margin_m: float) -> Floats:
    """Some of the leg's points: closer together where there is less room."""
    steps_m = np.hypot(*np.diff(leg.points, axis=0).T)
    spacing_m = _KNOT_SPACING * (leg.clearance_m[1:] - margin_m)
    progress = np.r_[0.0, np.cumsum(steps_m / spacing_m)]
    marks = np.linspace(0.0, progress[-1], math.ceil(progress[-1]) + 1)
    last = len(progress) - 1
    nearest = np.rint(np.interp(marks, progress, np.arange(last + 1))).astype(np.intp)
    knots = leg.points[np.unique(np.r_[0, nearest, last])]
    # Only an anchor can be so near the margin that skipping a cell beside it matters.
    return knots if chord_clearances_m(leg.region, knots).min() >= margin_m else leg.points


def _leashes_m(leg: Leg, knots: Floats, margin_m: float) -> Floats:
    """How far each knot but the last may move. The first is an anchor, and stays."""
    spare_m = chord_clearances_m(leg.region, knots) - margin_m
    to_gate_m = shapely.distance(shapely.points(knots[1:-1]), leg.region.gates)
    inner_m = np.minimum(_SLACK * np.minimum(spare_m[:-1], spare_m[1:]), 0.9 * to_gate_m)
    return np.concatenate(([0.0], inner_m))


def _relaxed(ring: Floats, leashes_m: Floats, play_m: float, closed: bool) -> Floats:
    """Minimise stiffness * |second differences|^2 + |moves|^2, with each move within its leash.

    This is Whittaker's smoother, solved by projected gradient with Nesterov's momentum. The
    first `play_m` of a move costs nothing: a cell's centre is only that near the lane's middle.
    """
    places = ring[:, 0] + 1j * ring[:, 1]
    condition = 16 * _STIFFNESS + 1
    momentum = (math.sqrt(condition) - 1) / (math.sqrt(condition) + 1)
    bending = _STIFFNESS * np.array([1.0, -4.0, 6.0, -4.0, 1.0])
    moves = ahead = np.zeros_like(places)
    for _ in range(_RELAX_ROUNDS):
        line = places + ahead
        # An open line is taken to run straight on past its ends.
        before = line[-2:] if closed else 2 * line[0] - line[[min(2, len(line) - 1), 1]]
        after = line[:2] if closed else 2 * line[-1] - line[[-2, max(-3, -len(line))]]
        pull = np.convolve(np.concatenate((before, line, after)), bending, "valid")
        gradient = pull + ahead - _within(ahead, play_m)
        allowed = _within(ahead - gradient / condition, leashes_m)
        moves, ahead = allowed, allowed + momentum * (allowed - moves)
    return np.column_stack((ring[:, 0] + moves.real, ring[:, 1] + moves.imag))


def _within(moves: NDArray[np.complex128], reach_m: Floats | float) -> NDArray[np.complex128]:
    return np.asarray(moves * np.minimum(1.0, reach_m / np.maximum(np.abs(moves), 1e-12)))


def _simplified(
    legs: Sequence[Leg], curves: Sequence[Floats], margin_m: float, closed: bool
) -> list[Floats]:
    """Douglas-Peucker on each curve, as finely as the limit on points allows."""
    least_m = [chord_clearances_m(leg.region, c).min() for leg, c in zip(legs, curves, strict=True)]
    coarsest_m = np.maximum(_SLACK * (np.array(least_m) - margin_m), 0.0)
    lines = [shapely.LineString(curve) for curve in curves]
    tolerance_m = _TOLERANCE * np.median(np.concatenate([leg.clearance_m for leg in legs]))
    while True:
        simple = shapely.simplify(
            lines, np.minimum(tolerance_m, coarsest_m), preserve_topology=False
        )
        count = int(shapely.get_num_coordinates(simple).sum()) - len(lines) + (not closed)
        if count <= MAX_POINTS:
            return [shapely.get_coordinates(line) for line in simple]
        if tolerance_m >= coarsest_m.max():
            raise NoRouteError(
                f"the route needs {count:,} points; the limit is {MAX_POINTS:,} output points"
            )
        tolerance_m *= _TOLERANCE_GROWTH

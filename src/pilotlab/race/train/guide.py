"""From a heat's results to the change of weights that would explain them, with little noise.

A heat tries 16 changes to hundreds of weights, so their weighted sum points mostly in directions
that did nothing in this heat, and do harm elsewhere on the track. Yet a weight can matter only
through the steering and the pace at the places that the heat passed. So the results are regressed
on those, and carried back to the weights by the network's derivatives. This is the posterior mean
of the gradient, if its prior lies in the span of the derivatives.
"""

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.float32 import f32
from pilotlab.kernel.jit import kernel
from pilotlab.race.sim.layout import Layout
from pilotlab.race.sim.rules import CONTROLS, Control
from pilotlab.race.sim.state import LANES, ROW, Table
from pilotlab.race.train.mirror import weight_tables
from pilotlab.race.train.population import MAX_MIXED, Distribution
from pilotlab.race.train.rollout import draw_group
from pilotlab.race.train.whitening import Matrix, product, trace

# Of a heat, each of another car. Those of one car alone would teach nothing of how to recover.
GLIMPSES = 40

_PAIRS = LANES // 2
_UNEXPLAINED = 0.5  # the variance of a result's noise, over that of its part that is explained
_SLACK = 0.3  # how far past its range an output still counts half
# What each control does to the steering, and to the pace.
_EFFECTS: dict[Control, tuple[float, float]] = {
    "steering": (1, 0),
    "throttle": (0, 0.4),
    "brake": (0, -1),
    "handbrake": (0, -0.5),
    "boost": (0, 0.25),
    "speed": (0, 1),
}


def group_gradient(
    layout: Layout,
    channels: Table,
    distribution: Distribution,
    group: int,
    glimpses: NDArray[f32],
    leads: NDArray[np.float64],
) -> NDArray[np.float64]:
    """`glimpses` and the pairs' `leads` have a row for each of the group's heats."""
    weights, total = np.zeros(len(distribution.centre), ROW), np.zeros(len(distribution.centre))
    draw_group(distribution, group, weights, np.zeros(MAX_MIXED, ROW))
    changes = (weights["value"][:, ::2].astype(float) - weights["value"][:, 1::2]) / 2
    for seen, lead in zip(glimpses, leads, strict=True):
        if len(inputs := seen[~np.isnan(seen[:, 0])]):
            total += explain(
                effect_slopes(layout, channels, distribution.centre, inputs), changes, lead
            )
    return total


def effect_slopes(
    layout: Layout, channels: Table, genome: NDArray[f32], inputs: NDArray[f32]
) -> NDArray[np.float64]:
    """(steering and pace, places, weights): the derivatives of each effect by each weight."""
    tables, units, layers = weight_tables(layout, genome.astype(float)), inputs.astype(float), []
    for table in tables:
        given = np.column_stack([np.ones(len(units)), units])
        totals = product(given, table.T)
        layers.append((given, 1 / (1 + abs(totals))))
        units = totals * layers[-1][1]
    ranges = channels[[CONTROLS.index(control) for control in layout.outputs]]
    past = (totals - np.clip(totals, ranges["low"], ranges["high"])) / _SLACK
    effects = np.transpose([_EFFECTS[control] for control in layout.outputs])
    by_total, parts = effects[:, None] / (1 + past * past), []
    for depth in reversed(range(len(tables))):
        parts.append((by_total[..., None] * layers[depth][0][:, None]).reshape(2, len(inputs), -1))
        if depth:
            by_unit = product(by_total.reshape(2 * len(inputs), -1), tables[depth][:, 1:])
            softness = layers[depth - 1][1]
            by_total = by_unit.reshape(2, len(inputs), -1) * (softness * softness)
    return np.concatenate(parts[::-1], axis=2)


def explain(
    slopes: NDArray[np.float64], changes: Matrix, leads: NDArray[np.float64]
) -> NDArray[np.float64]:
    """`changes` has a column for each pair. Steering and pace are taken to matter alike."""
    moves = [product(effect, changes) for effect in slopes]
    likenesses = [product(move.T, move) for move in moves]
    priors = [_PAIRS / 2 / (trace(likeness) + 1e-12) for likeness in likenesses]
    covariance = priors[0] * likenesses[0] + priors[1] * likenesses[1]
    shares = _solved(covariance + _UNEXPLAINED * np.eye(_PAIRS), leads)[None]
    wanted = [prior * product(shares, move.T) for prior, move in zip(priors, moves, strict=True)]
    return np.asarray(_PAIRS * product(np.hstack(wanted), slopes.reshape(-1, len(changes)))[0])


def _solved(matrix: Matrix, right: NDArray[np.float64]) -> NDArray[np.float64]:
    """Gauss-Jordan, of a positive definite matrix. LAPACK's last bits depend on the processor."""
    rows = np.column_stack([matrix, right])
    _eliminate(rows)
    return rows[:, -1]


@kernel
def _eliminate(rows: Matrix) -> None:
    for index in range(len(rows)):
        pivot, divisor = rows[index], rows[index, index]
        for column in range(len(pivot)):
            pivot[column] /= divisor
        for other in range(len(rows)):
            if other != index:
                factor = rows[other, index]
                for column in range(len(pivot)):
                    rows[other, column] -= factor * pivot[column]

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
from pilotlab.kernel.jit import kernel, step
from pilotlab.race.sim.layout import Layout
from pilotlab.race.sim.rules import CONTROLS, Control
from pilotlab.race.sim.state import LANES, ROW, Table
from pilotlab.race.train.population import MAX_MIXED, Distribution
from pilotlab.race.train.rollout import draw_group
from pilotlab.race.train.whitening import Matrix, product, trace

Row = NDArray[np.float64]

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
    ranges = channels[["low", "high"]].tolist()
    outputs = [(*_EFFECTS[name], *ranges[CONTROLS.index(name)]) for name in layout.outputs]
    slopes, widths = np.empty((2, len(inputs), len(genome))), np.array(layout.widths)
    units = np.empty((3, widths.sum()))
    _differentiate(widths, genome.astype(float), np.array(outputs), inputs, units, slopes)
    return slopes


@kernel
def _differentiate(
    widths: NDArray[np.int64],
    genome: NDArray[np.float64],
    outputs: Matrix,
    inputs: NDArray[f32],
    units: Matrix,
    slopes: NDArray[np.float64],
) -> None:
    """`outputs` has each one's two effects and its range. `units` is three rows of room."""
    values, softness, by_total = units[0], units[1], units[2]
    for place in range(len(inputs)):
        for unit in range(widths[0]):
            values[unit] = inputs[place, unit]
        _run_forwards(widths, genome, values, softness)
        for effect in range(len(slopes)):
            for output in range(len(outputs)):
                unit = output - len(outputs)
                within = min(max(values[unit], outputs[output, 2]), outputs[output, 3])
                past = (values[unit] - within) / _SLACK
                by_total[unit] = outputs[output, effect] / (1 + past * past)
            _run_backwards(widths, genome, units, slopes[effect, place])


@step
def _run_forwards(widths: NDArray[np.int64], genome: Row, values: Row, softness: Row) -> None:
    first = weight = 0
    for layer in range(1, len(widths)):
        given, first = values[first : first + widths[layer - 1]], first + widths[layer - 1]
        for unit in range(first, first + widths[layer]):
            total, factors = 0.0 + genome[weight], genome[weight + 1 :]
            for column in range(len(given)):
                total += given[column] * factors[column]
            softness[unit], weight = 1 / (1 + abs(total)), weight + 1 + len(given)
            values[unit] = total * softness[unit] if layer < len(widths) - 1 else total


@step
def _run_backwards(widths: NDArray[np.int64], genome: Row, units: Matrix, slopes: Row) -> None:
    """From the derivatives by the outputs, which end the last row of `units`."""
    first, end = units.shape[1] - widths[-1], len(genome)
    for layer in range(len(widths) - 1, 0, -1):
        count, by_totals = widths[layer - 1], units[2, first : first + widths[layer]]
        first, end = first - count, end - widths[layer] * (count + 1)
        given, softness, by_given = units[0, first:], units[1, first:], units[2, first:]
        for column in range(count):
            by_given[column] = 0
        for unit in range(len(by_totals)):
            bias, by_total = end + unit * (count + 1), by_totals[unit]
            slopes[bias], own, factors = by_total, slopes[bias + 1 :], genome[bias + 1 :]
            for column in range(count):
                own[column] = by_total * given[column]
                by_given[column] += by_total * factors[column]
        for column in range(count * (layer > 1)):
            by_given[column] *= softness[column] * softness[column]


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

"""The driver's network: softsign hidden layers and linear outputs.

A unit starts from its bias and adds its inputs one by one, in order; that order is part of the
result. A vector holds the same unit of many cars, or many units of a car that drives alone.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.float32 import ONE, f32
from pilotlab.kernel.jit import step
from pilotlab.kernel.simd import strip
from pilotlab.race.sim.state import LANES, ROW, Block, Brain, Table

_HALF, QUARTER = LANES // 2, LANES // 4


@step
def infer(brain: Brain, block: Block, lane: int) -> None:
    """Of one lane, or of a strip of them."""
    weights, units = block.weights, block.units
    for layer in range(1, len(brain.widths)):
        inputs, units = units[: brain.widths[layer - 1]], units[brain.widths[layer - 1] :]
        is_hidden = layer < len(brain.widths) - 1
        for unit in range(brain.widths[layer]):
            units[unit].value[lane] = _unit(weights, lane, inputs, lane, is_hidden)
            weights = weights[len(inputs) + 1 :]


@step
def infer_in_strips(brain: Brain, block: Block, lanes: range) -> None:
    """`lanes` must be whole quarters of the block, from its start."""
    count = np.int64(lanes.stop)
    if count == LANES:
        infer(brain, block, strip(0, LANES))
        return
    if count >= _HALF:
        infer(brain, block, strip(0, _HALF))
    if count % _HALF:
        infer(brain, block, strip(int(count) - QUARTER, QUARTER))


@step
def infer_alone(brain: Brain, block: Block) -> None:
    """Lane 0, from `lone_weights`. The other lanes of its units mean nothing."""
    weights, units, across = block.weights, block.units, strip(0, _HALF)
    for layer in range(1, len(brain.widths)):
        inputs, units = units[: brain.widths[layer - 1]], units[brain.widths[layer - 1] :]
        is_hidden = layer < len(brain.widths) - 1
        for first in range(0, brain.widths[layer], _HALF):
            values = units[first].value
            values[across] = _unit(weights, across, inputs, 0, is_hidden)
            for unit in range(1, min(brain.widths[layer] - first, _HALF)):
                units[first + unit].value[0] = values[unit]
            weights = weights[len(inputs) + 1 :]


@step
def _unit(weights: Table, column: int, inputs: Table, lane: int, is_hidden: bool) -> f32:
    total: f32 = weights[0].value[column]
    for row in range(len(inputs)):
        total = total + weights[row + 1].value[column] * inputs[row].value[lane]
    return total / (ONE + abs(total)) if is_hidden else total


def lone_weights(widths: NDArray[np.uint32], genome: NDArray[f32]) -> Table:
    """The fleet's weights for a car that drives alone: neighbouring units take the lanes."""
    parts = []
    for inputs, units in pairwise(widths.tolist()):
        layer, genome = np.split(genome, [(inputs + 1) * units])
        for some in np.split(layer.reshape(units, -1), range(_HALF, units, _HALF)):
            parts.append(np.zeros((inputs + 1, LANES), f32))
            parts[-1][:, : len(some)] = some.T
    return np.concatenate(parts).reshape(1, -1).view(ROW)

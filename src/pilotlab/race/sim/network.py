"""The driver's network: softsign hidden layers and linear outputs.

A unit starts from its bias and adds its inputs one by one, in order; that order is part of the
result.
"""

from pilotlab.kernel.float32 import ONE
from pilotlab.kernel.jit import step
from pilotlab.race.sim.state import Block, Brain, Table


@step
def infer(brain: Brain, block: Block, lanes: range) -> None:
    first_input = first_weight = 0
    layers = len(brain.widths) - 1
    for layer in range(layers):
        inputs = block.units[first_input : first_input + brain.widths[layer]]
        first_input += len(inputs)
        for unit in range(first_input, first_input + brain.widths[layer + 1]):
            total = block.units[unit].value
            _weigh(block.weights[first_weight:], inputs, total, lanes)
            first_weight += len(inputs) + 1
            if layer < layers - 1:
                for lane in lanes:
                    total[lane] /= ONE + abs(total[lane])


@step
def _weigh(weights: Table, inputs: Table, total: Table, lanes: range) -> None:
    for lane in lanes:
        total[lane] = weights[0].value[lane]
    # Four at a time, so that the sum goes through memory less often.
    fours = len(inputs) // 4 * 4
    for i in range(0, fours, 4):
        for lane in lanes:
            total[lane] = (
                total[lane]
                + weights[i + 1].value[lane] * inputs[i].value[lane]
                + weights[i + 2].value[lane] * inputs[i + 1].value[lane]
                + weights[i + 3].value[lane] * inputs[i + 2].value[lane]
                + weights[i + 4].value[lane] * inputs[i + 3].value[lane]
            )
    for i in range(fours, len(inputs)):
        for lane in lanes:
            total[lane] += weights[i + 1].value[lane] * inputs[i].value[lane]

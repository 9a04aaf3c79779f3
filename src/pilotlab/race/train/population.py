"""A generation's drivers, as a function of the search distribution and a driver's number.

Drivers come in pairs, the centre plus and minus one random change. Whoever needs a driver, on
any device or machine, draws it again; weights never travel.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.float32 import ZERO, f32
from pilotlab.kernel.jit import step
from pilotlab.kernel.streams import normal, u64
from pilotlab.race.sim.state import LANES, Table

MAX_MIXED = 64  # weights of a unit; wider layers would take longer to mix than to drive


class Distribution(NamedTuple):
    """The first four arrays have one entry for each weight."""

    key: u64
    centre: NDArray[f32]
    source: NDArray[np.uint32]  # whose draw the weight shares
    shared: NDArray[f32]  # the factor on that draw
    own: NDArray[f32]  # the factor on a draw of its own
    widths: NDArray[np.uint32]  # of the inputs, each hidden layer and the outputs
    mixing: NDArray[f32]  # a square for each mixed layer, which multiplies each unit's changes


@step
def change(distribution: Distribution, pair: int, weight: int) -> f32:
    count = len(distribution.centre)
    shared = normal(distribution.key, u64(2 * pair * count + np.int64(distribution.source[weight])))
    own = normal(distribution.key, u64((2 * pair + 1) * count + weight))
    return f32(distribution.shared[weight] * shared + distribution.own[weight] * own)


@step
def draw_drivers(
    distribution: Distribution, group: int, lanes: range, weights: Table, scratch: Table
) -> None:
    """`scratch` has `MAX_MIXED` rows."""
    centre, first, square = distribution.centre, 0, 0
    for weight in range(len(weights)):
        amount, drawn = ZERO, False
        for lane in lanes:
            if not (drawn and np.int64(lane) & 1):  # a pair's second driver reuses the first's draw
                amount = change(distribution, int(group * LANES + np.int64(lane)) // 2, weight)
            drawn = True
            weights[weight].value[lane] = -amount if np.int64(lane) & 1 else amount
    for layer in range(len(distribution.widths) - 1):
        size, units = int(np.int64(distribution.widths[layer])) + 1, distribution.widths[layer + 1]
        for _ in range(units):
            if size <= MAX_MIXED:
                _mix(weights[first : first + size], distribution.mixing[square:], lanes, scratch)
            first += size
        square += size * size if size <= MAX_MIXED else 0
    for weight in range(len(weights)):
        for lane in lanes:
            weights[weight].value[lane] += centre[weight]


@step
def _mix(changes: Table, square: NDArray[f32], lanes: range, scratch: Table) -> None:
    for row in range(len(changes)):
        for lane in lanes:
            scratch[row].value[lane], changes[row].value[lane] = changes[row].value[lane], ZERO
    for row in range(len(changes)):
        for column in range(len(changes)):
            factor = square[row * len(changes) + column]
            for lane in lanes:
                changes[column].value[lane] += factor * scratch[row].value[lane]

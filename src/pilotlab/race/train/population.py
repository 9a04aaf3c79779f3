"""A generation's drivers, as a function of the search distribution and a driver's number.

Drivers come in pairs, the centre plus and minus one random change. Whoever needs a driver, on
any device or machine, draws it again; weights never travel.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.float32 import f32
from pilotlab.kernel.jit import step
from pilotlab.kernel.streams import normal, u64
from pilotlab.race.sim.state import LANES, Table


class Distribution(NamedTuple):
    """Each array has one entry for each weight."""

    key: u64
    centre: NDArray[f32]
    source: NDArray[np.uint32]  # whose draw the weight shares
    shared: NDArray[f32]  # the factor on that draw
    own: NDArray[f32]  # the factor on a draw of its own


@step
def change(distribution: Distribution, pair: int, weight: int) -> f32:
    count = len(distribution.centre)
    shared = normal(distribution.key, u64(2 * pair * count + np.int64(distribution.source[weight])))
    own = normal(distribution.key, u64((2 * pair + 1) * count + weight))
    return f32(distribution.shared[weight] * shared + distribution.own[weight] * own)


@step
def draw_driver(distribution: Distribution, group: int, lane: int, weights: Table) -> None:
    pair = (group * LANES + lane) // 2
    for weight in range(len(weights)):
        amount = change(distribution, pair, weight)
        weights[weight].value[lane] = distribution.centre[weight] + (
            -amount if lane & 1 else amount
        )

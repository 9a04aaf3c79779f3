"""Samples of what a block's drivers see, the same on any device.

A drive is cut into spans, and after each, one car gives the inputs of its latest decision.
"""

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.float32 import f32
from pilotlab.kernel.jit import step
from pilotlab.race.sim.rules import ACTIVE
from pilotlab.race.sim.state import LANES, CarLanes, Fleet

_RETIRED = f32(np.nan)
_STRIDE = 7  # odd, so that every lane gets its turn


@step
def span_ticks(span: int, spans: int, ticks: int) -> tuple[int, int]:
    return ticks * span // spans, ticks * (span + 1) // spans


@step
def glimpsed_lane(span: int) -> int:
    return span * _STRIDE % LANES


@step
def glimpse(fleet: Fleet, index: int, lane: int, inputs: NDArray[f32]) -> None:
    """NaN for a car that has retired."""
    cars: CarLanes = fleet.cars[index]
    for unit in range(len(inputs)):
        is_live = cars.status[lane] == ACTIVE
        inputs[unit] = fleet.units[index, unit].value[lane] if is_live else _RETIRED

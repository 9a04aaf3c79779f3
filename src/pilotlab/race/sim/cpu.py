"""The CPU's loop: each step of the tick runs across the cars of a block."""

from pilotlab.core.jit import kernel
from pilotlab.core.streams import u64
from pilotlab.race.sim.state import LANES, Fleet, Model, Record, Road
from pilotlab.race.sim.tick import place, run_ticks


@kernel
def reset(road: Road, fleet: Fleet, index: int, start: Record, noise_key: u64) -> None:
    """Put every car of one block at a start."""
    for lane in range(LANES):
        place(road, fleet, index, lane, start, noise_key)


@kernel
def advance(
    model: Model, fleet: Fleet, index: int, cars: int, first_tick: int, end_tick: int
) -> None:
    """Drive the first `cars` lanes of one block."""
    run_ticks(model, fleet, index, range(min(cars, LANES)), first_tick, end_tick)

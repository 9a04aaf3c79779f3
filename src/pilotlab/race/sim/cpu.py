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
def advance_block(model: Model, fleet: Fleet, index: int, first_tick: int, end_tick: int) -> None:
    # Unsigned lanes need no test for a negative index, which would keep LLVM from vectorising.
    run_ticks(model, fleet, index, range(u64(0), u64(LANES)), first_tick, end_tick)


@kernel
def advance_car(model: Model, fleet: Fleet, first_tick: int, end_tick: int) -> None:
    """Only the first lane of the first block."""
    run_ticks(model, fleet, 0, range(u64(0), u64(1)), first_tick, end_tick)

"""The CPU's loop: each step of the tick runs across the cars of a block."""

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.float32 import f32
from pilotlab.kernel.jit import kernel, routine, step
from pilotlab.kernel.streams import u64
from pilotlab.race.sim.glimpses import glimpse, glimpsed_lane, span_ticks
from pilotlab.race.sim.network import QUARTER
from pilotlab.race.sim.rules import ACTIVE
from pilotlab.race.sim.state import LANES, ROW, CarLanes, Fleet, Model, StartRow, Table
from pilotlab.race.sim.tick import OF_CARS, OF_UNITS, place, run_ticks

Words = NDArray[np.uint32]

LAP_POLL_TICKS = 30  # shorter than any lap, so that none goes unseen
NO_COPIES = np.zeros((0, 0), np.uint32)
_TICKS_BETWEEN_SWAPS = 16
_NO_GLIMPSES = np.zeros((0, 0), f32)
_KEY_ROWS = 2  # CARS begins with its only wide field, the noise key


@kernel
def reset(model: Model, fleet: Fleet, index: int, start: StartRow, noise_key: u64) -> None:
    """Put every car of one block at a start."""
    for lane in range(u64(LANES)):
        place(model, fleet, index, lane, start, noise_key)


def advance_block(
    model: Model,
    fleet: Fleet,
    index: int,
    first_tick: int,
    end_tick: int,
    glimpses: NDArray[f32] = _NO_GLIMPSES,
) -> None:
    """Of a retired car, only the fields of `TRAFFIC_STATE` keep their meaning.

    Lanes change places meanwhile, so no other thread may use the block's weights. `glimpses`
    gets inputs of the networks, at even intervals; see the module `glimpses`.
    """
    cars = fleet.cars[index : index + 1].view(ROW)[_KEY_ROWS:]
    rows = cars, fleet.hits[index].view(ROW), fleet.bodies[index].view(ROW)
    came_from = np.empty(LANES, np.int64)
    _advance_live_cars(model, fleet, index, first_tick, end_tick, rows, came_from, glimpses)


@kernel
def _advance_live_cars(
    model: Model,
    fleet: Fleet,
    index: int,
    first_tick: int,
    end_tick: int,
    rows: tuple[Table, Table, Table],
    came_from: NDArray[np.int64],
    glimpses: NDArray[f32],
) -> None:
    """Retired cars move to the last lanes, which are left out, and move back at the end."""
    cars: CarLanes = fleet.cars[index]
    live, spans = LANES, len(glimpses) or -((first_tick - end_tick) // _TICKS_BETWEEN_SWAPS)
    for span in range(spans):
        for lane in range(live - 1, -1, -1):
            if cars.status[lane] != ACTIVE:
                live -= 1
                came_from[live] = lane
                _swap_cars(fleet, index, rows, lane, live)
        # Unsigned lanes need no test for a negative index, which would keep LLVM from vectorising.
        lanes = range(u64(0), u64((live + QUARTER - 1) // QUARTER * QUARTER))
        first, end = span_ticks(span, spans, end_tick - first_tick)
        run_ticks(model, fleet, index, lanes, first_tick + first, first_tick + end, OF_CARS)
        if len(glimpses):
            place_now = glimpsed_lane(span)
            for last in range(LANES - 1, live - 1, -1):
                place_now = _swapped(place_now, last, came_from[last])
            glimpse(fleet, index, place_now, glimpses[span])
    for lane in range(live, LANES):
        _swap_cars(fleet, index, rows, lane, came_from[lane])


@step
def _swapped(lane: int, a: int, b: int) -> int:
    return b if lane == a else a if lane == b else lane


@routine
def _swap_cars(fleet: Fleet, index: int, rows: tuple[Table, Table, Table], a: int, b: int) -> None:
    if a == b:
        return
    cars: CarLanes = fleet.cars[index]
    keys = cars.noise_key
    keys[a], keys[b] = keys[b], keys[a]
    weights = fleet.weights[index // (len(fleet.cars) // len(fleet.weights))]
    for table in (rows[0], rows[1], rows[2], weights, fleet.units[index], fleet.commands[index]):
        for row in range(len(table)):
            values = table[row].value
            values[a], values[b] = values[b], values[a]


@step
def advance_car(model: Model, fleet: Fleet, first_tick: int, end_tick: int) -> None:
    """Only the first lane of the first block, whose weights are `network.lone_weights`."""
    run_ticks(model, fleet, 0, range(u64(0), u64(1)), first_tick, end_tick, OF_UNITS)


def drive_car(model: Model, fleet: Fleet, end_tick: int) -> None:
    """`advance_car`, for Python to call."""
    stops, words = np.array([end_tick], np.int64), first_block_words(fleet)
    while not drive_to_stops(model, fleet, words, stops, NO_COPIES):
        pass


def first_block_words(fleet: Fleet) -> tuple[Words, ...]:
    """Its cars, units, hits, commands and bodies, each with a column for each lane."""
    tables = fleet.cars[:1], fleet.units[0], fleet.hits[0], fleet.commands[0], fleet.bodies[0]
    return tuple(table.view(np.uint32).reshape(-1, LANES) for table in tables)


@kernel
def drive_to_stops(
    model: Model,
    fleet: Fleet,
    words: tuple[Words, ...],
    stops: NDArray[np.int64],
    copies: Words,
) -> int:
    """Drive that car to each stop, and copy its words there if `copies` has rows.

    It returns the number of stops that are done, early when a lap has ended.
    """
    cars: CarLanes = fleet.cars[0]
    laps = cars.laps[0]
    for row in range(len(stops)):
        while cars.ticks[0] < stops[row] and cars.status[0] == ACTIVE:
            tick = cars.ticks[0]
            advance_car(model, fleet, tick, min(stops[row], tick + LAP_POLL_TICKS))
            if cars.laps[0] > laps:
                return row
        if len(copies):
            column = 0
            for table in words:
                for word in range(len(table)):
                    copies[row, column + word] = table[word, 0]
                column += len(table)
    return len(stops)

"""The CPU's loop for cars that are driven from outside, each at its own tick of its own episode.

Car `n` is lane `n % LANES` of block `n // LANES`. All blocks work in the first one's units and
hits, which so stay in the processor's cache: only the latest block's outlast a call.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.float32 import ZERO, f32
from pilotlab.kernel.jit import kernel, step
from pilotlab.kernel.streams import u64
from pilotlab.race.sim.progress import total_reward
from pilotlab.race.sim.rules import ACTIVE, MEETINGS, TICK_HZ
from pilotlab.race.sim.sensors import sense
from pilotlab.race.sim.state import LANES, Block, CarLanes, Fleet, Model, Table
from pilotlab.race.sim.tick import OF_CARS, obey, place

MEASURES = ("x_m", "y_m", "speed_mps", "progress_m", "last_lap_s", "reward", "sin", "cos")
COUNTS = ("status", "tick", "contacts", "laps", *MEETINGS)
_ALL_COUNTS = len(COUNTS)

f64 = np.float64


class Report(NamedTuple):
    """What cars sense, and how they stand."""

    inputs: NDArray[f32]  # (cars, sensors)
    measures: NDArray[f64]  # (MEASURES, cars)
    counts: NDArray[np.int64]  # (COUNTS, cars); without traffic, it ends before the MEETINGS


def new_report(cars: int, sensors: int, has_traffic: bool = False) -> Report:
    counts = np.zeros((len(COUNTS) - len(MEETINGS) * (not has_traffic), cars), np.int64)
    return Report(np.zeros((cars, sensors), f32), np.zeros((len(MEASURES), cars)), counts)


@kernel
def restart(
    model: Model, fleet: Fleet, numbers: NDArray[np.int64], starts: Table, noise_keys: NDArray[u64]
) -> None:
    for row, number in enumerate(numbers):
        lane: Any = u64(number % LANES)  # as in the tick, whose compiled steps it shares
        place(model, fleet, number // LANES, lane, starts[row], noise_keys[row])


@kernel
def act(model: Model, fleet: Fleet, actions: NDArray[f32], clock: int, ticks: int) -> None:
    """Hold each car's row of `actions` for `ticks`. `clock` counts the ticks of the fleet.

    A restart empties a car's ring of commands, so it can join the ring at any slot.
    """
    brain, outputs = model.brain, actions.shape[1]
    for index in range(len(fleet.cars)):
        block, rows = Block(fleet.cars[index], *_tables(fleet, index)), actions[index * LANES :]
        lanes = range(u64(0), u64(min(len(rows), LANES)))
        for output in range(outputs):
            unit = block.units[len(block.units) - outputs + output].value
            for lane in lanes:
                unit[lane] = rows[lane, output] + ZERO  # turns -0 into 0, as a network's sum does
        for tick in range(clock, clock + ticks):
            obey(model, block, lanes, tick % (brain.delay + 1), OF_CARS)
            if len(actions) == 1 and block.cars.status[0] != ACTIVE:
                break  # a recording reads the commands of the last tick


@kernel
def observe(
    model: Model,
    fleet: Fleet,
    report: Report,
    first_row: int,
    origin: tuple[float, float],
    start: int,
    end: int,
) -> None:
    """Report the cars from `start` up to `end`. Car 0 has `first_row`, and `origin` is the track's.

    Retired cars look too: a learner needs the last observation of an episode.
    """
    for index in range(start // LANES, (end - 1) // LANES + 1):
        block, first = Block(fleet.cars[index], *_tables(fleet, index)), index * LANES
        cars: CarLanes = block.cars
        lanes = range(u64(max(start - first, 0)), u64(min(end - first, LANES)))
        row = u64(first_row + first)
        _report(cars, lanes, report, row, origin)
        for lane in lanes:
            cars.status[lane] = ACTIVE
        sense(model, block, lanes)
        for lane in lanes:
            cars.status[lane] = report.counts[0, row + lane]
            inputs = report.inputs[row + lane]
            for sensor in range(u64(len(inputs))):
                inputs[sensor] = block.units[sensor].value[lane]


@step
def _tables(fleet: Fleet, index: int) -> tuple[Table, Table, Table, Table, Table]:
    """The rest of a `Block`; compiled code cannot return its record of cars."""
    commands, bodies = fleet.commands[index], fleet.bodies[index]
    return fleet.weights[0], fleet.units[0], fleet.hits[0], commands, bodies


@step
def _report(
    cars: CarLanes, lanes: range, report: Report, row: u64, origin: tuple[float, float]
) -> None:
    for lane in lanes:
        vx, vy = f64(cars.vx[lane]), f64(cars.vy[lane])
        measures = (
            origin[0] + f64(cars.x[lane]),
            origin[1] + f64(cars.y[lane]),
            math.sqrt(vx * vx + vy * vy),
            f64(cars.progress[lane]),
            cars.last_lap_ticks[lane] / TICK_HZ,
            f64(total_reward(cars, lane)),
            f64(cars.sin[lane]),
            f64(cars.cos[lane]),
        )
        for number in range(len(measures)):
            report.measures[number, row + lane] = measures[number]
    counts = report.counts
    for lane in lanes:
        at = row + lane
        counts[0, at], counts[1, at] = cars.status[lane], cars.ticks[lane]
        counts[2, at], counts[3, at] = cars.contacts[lane], cars.laps[lane]
        if len(counts) == _ALL_COUNTS:
            counts[4, at], counts[5, at] = cars.wall_contacts[lane], cars.obstacle_contacts[lane]
            counts[6, at], counts[7, at] = cars.opponent_contacts[lane], cars.rear_contacts[lane]
            counts[8, at], counts[9, at] = cars.overtakes[lane], cars.overtaken[lane]

"""The CPU's loop for cars that are driven from outside, each at its own tick of its own episode.

Car `n` is lane `n % LANES` of block `n // LANES`. Each kernel takes a row for each car.
"""

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.float32 import ZERO, f32
from pilotlab.kernel.jit import kernel, step
from pilotlab.kernel.streams import u64
from pilotlab.race.sim.progress import total_reward
from pilotlab.race.sim.rules import ACTIVE, MEETINGS
from pilotlab.race.sim.sensors import sense
from pilotlab.race.sim.state import LANES, Block, CarLanes, Fleet, Model, Table
from pilotlab.race.sim.tick import obey, place

REPORT = np.dtype(
    [
        *((name, "f4") for name in ("x", "y", "cos", "sin", "vx", "vy", "progress", "reward")),
        *((name, "i4") for name in ("status", "ticks", "contacts", "laps", "last_lap_ticks")),
        *((name, "i4") for name in MEETINGS),
    ]
)


@kernel
def restart(
    model: Model, fleet: Fleet, numbers: NDArray[np.int64], starts: Table, noise_keys: NDArray[u64]
) -> None:
    for row, number in enumerate(numbers):
        place(model, fleet, number // LANES, number % LANES, starts[row], noise_keys[row])


@kernel
def act(
    model: Model, fleet: Fleet, actions: NDArray[f32], clock: int, ticks: int, reports: Table
) -> None:
    """Hold each car's action for `ticks`. `clock` counts the ticks that the fleet has run.

    A restart empties a car's ring of commands, so it can join the ring at any slot.
    """
    brain, outputs = model.brain, actions.shape[1]
    for index in range(len(fleet.cars)):
        cars: CarLanes = fleet.cars[index]
        units, hits, commands = fleet.units[index], fleet.hits[index], fleet.commands[index]
        block = Block(cars, fleet.weights[0], units, hits, commands, fleet.bodies[index])
        first, lanes = index * LANES, range(u64(0), _lanes_used(len(actions), index))
        for output in range(outputs):
            unit = block.units[len(block.units) - outputs + output].value
            for lane in lanes:
                # Adding zero turns -0 into 0, as a network's sum does.
                unit[lane] = actions[first + int(lane), output] + ZERO
        for tick in range(clock, clock + ticks):
            obey(model, block, lanes, tick % (brain.delay + 1))
            if len(actions) == 1 and cars.status[0] != ACTIVE:
                break  # a recording reads the commands of the last tick
        _report(cars, lanes, reports[first:])


@kernel
def observe(model: Model, fleet: Fleet, inputs: NDArray[f32], reports: Table) -> None:
    """Retired cars look too: a learner needs the last observation of an episode."""
    for index in range(len(fleet.cars)):
        cars: CarLanes = fleet.cars[index]
        units, hits, commands = fleet.units[index], fleet.hits[index], fleet.commands[index]
        block = Block(cars, fleet.weights[0], units, hits, commands, fleet.bodies[index])
        first, lanes = index * LANES, range(u64(0), _lanes_used(len(inputs), index))
        rows = reports[first:]
        _report(cars, lanes, rows)
        for lane in lanes:
            cars.status[lane] = ACTIVE
        sense(model, block, lanes)
        for lane in lanes:
            cars.status[lane] = rows[lane].status
            row = inputs[first + int(lane)]
            for sensor in range(len(row)):
                row[sensor] = block.units[sensor].value[lane]


@step
def _lanes_used(count: int, index: int) -> u64:
    return u64(min(count - index * LANES, LANES))


@step
def _report(cars: CarLanes, lanes: range, rows: Table) -> None:
    for lane in lanes:
        row = rows[lane]
        row.x, row.y, row.cos, row.sin = cars.x[lane], cars.y[lane], cars.cos[lane], cars.sin[lane]
        row.vx, row.vy = cars.vx[lane], cars.vy[lane]
        row.progress, row.reward = cars.progress[lane], total_reward(cars, lane)
        row.status, row.ticks = cars.status[lane], cars.ticks[lane]
        row.contacts, row.laps = cars.contacts[lane], cars.laps[lane]
        row.last_lap_ticks, row.wall_contacts = cars.last_lap_ticks[lane], cars.wall_contacts[lane]
        row.obstacle_contacts = cars.obstacle_contacts[lane]
        row.opponent_contacts = cars.opponent_contacts[lane]
        row.rear_contacts = cars.rear_contacts[lane]
        row.overtakes, row.overtaken = cars.overtakes[lane], cars.overtaken[lane]

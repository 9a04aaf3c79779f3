"""The tick. Training, recording, the CPU and the GPU all run this one source."""

from typing import Any

import numpy as np

from pilotlab.kernel.float32 import ZERO, f32
from pilotlab.kernel.jit import step
from pilotlab.kernel.simd import choose, strip
from pilotlab.kernel.streams import u64
from pilotlab.kernel.structs import Table as Lanes
from pilotlab.race.sim.bodies import count_passes, meet_bodies
from pilotlab.race.sim.contact import find_near_walls, meet_walls
from pilotlab.race.sim.controls import apply_commands, carry_on, clear_commands
from pilotlab.race.sim.dynamics import roll
from pilotlab.race.sim.network import infer, infer_alone, infer_in_strips
from pilotlab.race.sim.progress import distance_along, enter_piece, follow_gates, keep_score
from pilotlab.race.sim.rules import ACTIVE
from pilotlab.race.sim.sensors import sense
from pilotlab.race.sim.state import CLOCK_STEP, Block, CarLanes, Fleet, Model, Scoring, StartRow

# What the network's vectors hold. A GPU's thread has none, and `None` keeps them from its compiler.
# As plain `int`s, each would have its own copy of the steps compiled.
OF_CARS, OF_UNITS = map(np.int64, range(2))
_STRIP = 16


@step
def run_ticks(
    model: Model,
    fleet: Fleet,
    index: int,
    lanes: range,
    first_tick: int,
    end_tick: int,
    vectors: np.int64 | None,
) -> None:
    """Drive one block from the state at `first_tick` to `end_tick`, or until all have retired.

    `OF_UNITS` is for the first lane alone, and needs `lone_weights`.
    """
    brain = model.brain
    cars: CarLanes = fleet.cars[index]
    weights = fleet.weights[index // (len(fleet.cars) // len(fleet.weights))]
    units, hits, commands = fleet.units[index], fleet.hits[index], fleet.commands[index]
    block = Block(cars, weights, units, hits, commands, fleet.bodies[index])
    held, slot = first_tick * CLOCK_STEP % brain.period, first_tick % (brain.delay + 1)
    for _ in range(first_tick, end_tick):
        if not _any_active(cars, lanes):
            return
        if held < CLOCK_STEP:
            sense(model, block, lanes)
            if vectors is None:
                for lane in lanes:
                    infer(brain, block, lane)
            elif vectors == OF_CARS:
                infer_in_strips(brain, block, lanes)
            else:
                infer_alone(brain, block)
        obey(model, block, lanes, slot, vectors)
        held += CLOCK_STEP - (brain.period if held + CLOCK_STEP >= brain.period else 0)
        slot = 0 if slot == brain.delay else slot + 1


@step
def obey(model: Model, block: Block, lanes: range, slot: int, vectors: np.int64 | None) -> None:
    """One tick under the decision that the output units hold, whoever made it."""
    cars = block.cars
    apply_commands(model, block, lanes, slot)
    # Each of the tyres' sums waits for the last, so it takes many cars to keep a processor busy.
    first: Any = lanes.start  # unsigned, as the lanes are
    if vectors is not None:
        while lanes.stop - first >= u64(_STRIP):
            roll(model.chassis, cars, strip(first, _STRIP))
            first += u64(_STRIP)
    for lane in range(first, lanes.stop):
        roll(model.chassis, cars, lane)
    find_near_walls(model.road, cars, lanes)
    if len(block.bodies):
        meet_bodies(model, block, lanes)
    for lane in lanes:
        if cars.status[lane] == ACTIVE:
            _meet_road(model, cars, lane)
    for lane in lanes:
        _move(model.scoring, cars, lane)
    for lane in lanes:
        if cars.status[lane] == ACTIVE:
            keep_score(model.road, model.scoring, cars, lane)
    count_passes(model, block, lanes)


@step
def _any_active(cars: CarLanes, lanes: range) -> bool:
    found = False
    for lane in lanes:
        found |= cars.status[lane] == ACTIVE
    return found


@step
def _meet_road(model: Model, cars: CarLanes, lane: int) -> None:
    cars.touched[lane] = cars.bumped[lane]
    if meet_walls(model.road, model.chassis, cars, lane):
        cars.wall_contacts[lane] += 1
        cars.touched[lane] = 1
    follow_gates(model.road, cars, lane)
    if cars.touched[lane]:
        speed_squared = cars.vx[lane] * cars.vx[lane] + cars.vy[lane] * cars.vy[lane]
        cars.impact_reward[lane] += speed_squared * model.scoring.per_impact


@step
def _move(scoring: Scoring, cars: CarLanes, lane: int) -> None:
    """Unless it has retired. Without a branch, LLVM moves many cars at once."""
    live = cars.status[lane] == ACTIVE
    steered = abs(cars.next_steering_angle[lane] - cars.steering_angle[lane])
    reward = cars.steering_reward[lane]
    cars.steering_reward[lane] = choose(live, reward + steered * scoring.per_radian, reward)
    _take(live, cars.x, cars.next_x, lane)
    _take(live, cars.y, cars.next_y, lane)
    _take(live, cars.cos, cars.next_cos, lane)
    _take(live, cars.sin, cars.next_sin, lane)
    _take(live, cars.vx, cars.next_vx, lane)
    _take(live, cars.vy, cars.next_vy, lane)
    _take(live, cars.yaw_rate, cars.next_yaw_rate, lane)
    _take(live, cars.steering_angle, cars.next_steering_angle, lane)
    _take(live, cars.boost_energy, cars.next_boost_energy, lane)
    _take(live, cars.acceleration, cars.next_acceleration, lane)


@step
def _take(live: bool, present: Lanes[f32], coming: Lanes[f32], lane: int) -> None:
    present[lane] = choose(live, coming[lane], present[lane])


@step
def place(
    model: Model, fleet: Fleet, index: int, lane: int, start: StartRow, noise_key: u64
) -> None:
    """Reset a car to a start: no statistics, no cached decision, no command on its way."""
    cars: CarLanes = fleet.cars[index]
    road = model.road
    cars.x[lane], cars.y[lane] = start.x, start.y
    cars.cos[lane], cars.sin[lane] = start.cos, start.sin
    cars.vx[lane], cars.vy[lane], cars.yaw_rate[lane] = start.vx, start.vy, start.yaw_rate
    cars.steering_angle[lane], cars.boost_energy[lane] = start.steering_angle, start.boost_energy
    cars.station[lane] = start.station
    enter_piece(road, cars, lane, start.piece)
    cars.start_distance[lane] = distance_along(road, cars, lane)
    cars.status[lane], cars.decision_tick[lane], cars.noise_key[lane] = ACTIVE, -1, noise_key
    cars.ticks[lane] = cars.contacts[lane] = cars.turns[lane] = cars.farthest_tick[lane] = 0
    cars.laps[lane] = cars.lap_start_tick[lane] = cars.last_lap_ticks[lane] = 0
    cars.wall_contacts[lane] = cars.obstacle_contacts[lane] = cars.opponent_contacts[lane] = 0
    cars.rear_contacts[lane] = cars.overtakes[lane] = cars.overtaken[lane] = cars.bumped[lane] = 0
    cars.acceleration[lane] = cars.progress[lane] = cars.farthest[lane] = ZERO
    cars.progress_reward[lane] = cars.contact_reward[lane] = cars.impact_reward[lane] = ZERO
    cars.steering_reward[lane] = cars.lap_reward[lane] = ZERO
    clear_commands(cars, fleet.commands[index], lane)
    carry_on(model, cars, fleet.commands[index], lane)

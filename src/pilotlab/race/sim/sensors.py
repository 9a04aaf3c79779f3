"""Reading the sensors into the network's inputs."""

import numpy as np

from pilotlab.core.jit import step
from pilotlab.core.single import ZERO, f32, lesser, rotate, unrotate
from pilotlab.core.streams import normal, u64
from pilotlab.race.sim.cells import direction_bin, first_list
from pilotlab.race.sim.layout import (
    BOOST_ENERGY,
    FORWARD_SPEED,
    LATERAL_SPEED,
    MAX_SENSORS,
    RAY,
    STEERING_ANGLE,
    YAW_RATE,
)
from pilotlab.race.sim.rules import ACTIVE
from pilotlab.race.sim.state import Block, Model, Record, Road


@step
def sense(model: Model, block: Block, lanes: range) -> None:
    cars, chassis = block.cars, model.chassis
    for lane in lanes:
        cos, sin = cars.cos[lane], cars.sin[lane]
        dx, dy = rotate(chassis.sensor_forward, chassis.sensor_left, cos, sin)
        x, y = cars.x[lane] + dx, cars.y[lane] + dy
        cars.decision_tick[lane] = cars.ticks[lane]
        cars.sensor_x[lane], cars.sensor_y[lane] = x, y
        cars.sensor_cos[lane], cars.sensor_sin[lane] = cos, sin
        cars.sensor_lists[lane] = first_list(model.road.pieces[cars.piece[lane]], x, y)
    for index in range(len(model.brain.sensors)):
        sensor, inputs = model.brain.sensors[index], block.units[index].value
        kind, offset, divisor = sensor.kind, sensor.offset, sensor.divisor
        if kind == RAY:
            hit = block.hits[index]
            _cast_rays(model.road, sensor, cars, hit, lanes)
            for lane in lanes:
                inputs[lane] = (hit.distance[lane] - offset) / divisor
        else:
            for lane in lanes:
                inputs[lane] = (_reading(kind, cars, lane) - offset) / divisor
        if chassis.sensor_noise > ZERO:
            for lane in lanes:
                counter = u64(cars.ticks[lane] * MAX_SENSORS + index)
                inputs[lane] += chassis.sensor_noise * normal(cars.noise_key[lane], counter)


@step
def _reading(kind: int, cars: Record, lane: int) -> f32:
    forward, lateral = unrotate(cars.vx[lane], cars.vy[lane], cars.cos[lane], cars.sin[lane])
    value: f32 = cars.grip[lane]
    value = forward if kind == FORWARD_SPEED else value
    value = lateral if kind == LATERAL_SPEED else value
    value = cars.yaw_rate[lane] if kind == YAW_RATE else value
    value = cars.steering_angle[lane] if kind == STEERING_ANGLE else value
    return cars.boost_energy[lane] if kind == BOOST_ENERGY else value


@step
def _cast_rays(road: Road, sensor: Record, cars: Record, hit: Record, lanes: range) -> None:
    """One sensor's ray for each car. Only the middle loop cannot be vectorised."""
    cos, sin, limit = sensor.cos, sensor.sin, sensor.range
    for lane in lanes:
        dx, dy = rotate(cos, sin, cars.sensor_cos[lane], cars.sensor_sin[lane])
        cars.ray_dx[lane], cars.ray_dy[lane] = dx, dy
        cars.ray_list[lane] = cars.sensor_lists[lane] + direction_bin(dx, dy)
    for lane in lanes:
        if cars.status[lane] == ACTIVE:
            hit.distance[lane] = _nearest_wall(road, cars, lane, limit)
    for lane in lanes:
        hit.x[lane] = cars.sensor_x[lane] + hit.distance[lane] * cars.ray_dx[lane]
        hit.y[lane] = cars.sensor_y[lane] + hit.distance[lane] * cars.ray_dy[lane]


@step
def _nearest_wall(road: Road, cars: Record, lane: int, limit: f32) -> f32:
    x, y, dx, dy = cars.sensor_x[lane], cars.sensor_y[lane], cars.ray_dx[lane], cars.ray_dy[lane]
    number = cars.ray_list[lane]
    entry, end = road.list_starts[number], road.list_starts[number + np.uint32(1)]
    nearest = limit
    while entry < end:
        wall = road.walls[road.listed[entry]]
        entry = np.uint32(entry + np.uint32(1))
        ax, ay, bx, by = wall.ax - x, wall.ay - y, wall.bx - x, wall.by - y
        # Two walls compute the same side for the corner they share, so no ray slips between.
        a_left, b_left = dx * ay - dy * ax, dx * by - dy * bx
        distance = (ax * by - ay * bx) / (b_left - a_left)
        crosses = (a_left <= ZERO) & (b_left >= ZERO) & (distance > ZERO)  # no branch to mispredict
        nearest = lesser(distance if crosses else limit, nearest)
    return nearest

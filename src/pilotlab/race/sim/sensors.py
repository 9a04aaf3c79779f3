"""Reading the sensors into the network's inputs."""

import math
from typing import Any

import numpy as np

from pilotlab.kernel.float32 import ZERO, clamp, f32, rotate, unrotate
from pilotlab.kernel.jit import step
from pilotlab.kernel.prefetch import prefetch
from pilotlab.kernel.simd import Vector, choose, either_positive, least, load, smaller
from pilotlab.kernel.streams import bits, normal, u64
from pilotlab.kernel.structs import CACHE_LINE_BYTES
from pilotlab.race.sim.bodies import see_bodies
from pilotlab.race.sim.cells import BINS, bearing, direction_bin, first_list
from pilotlab.race.sim.layout import (
    BOOST_ENERGY,
    FORWARD_SPEED,
    LATERAL_SPEED,
    RAY,
    STEERING_ANGLE,
    YAW_RATE,
)
from pilotlab.race.sim.rules import ACTIVE
from pilotlab.race.sim.state import (
    NO_PACK,
    PACK,
    Block,
    CarLanes,
    Chassis,
    Model,
    PackRow,
    RayLanes,
    Road,
    Table,
)

# A tick's draws are numbered by the sensor. These keep the lidar's apart from the sensor noise.
_RANGE_DRAWS = u64(1 << 40)
_DROPOUT_DRAWS = u64(2 << 40)
_SPARE_BITS, _DRAW_SPAN = u64(40), f32(2**24)  # a float32 holds 24 of a draw's bits
_FAR = f32(np.inf)
_NOTHING = f32(-0.0)  # adding it changes no bit, not even of a zero
_CELLS_AHEAD, _LIST_BYTES = u64(3), 4
_LINES_OF_CELL = BINS * _LIST_BYTES // CACHE_LINE_BYTES + 1
_LAST_END_BYTE = PACK.fields["normal_x"][1] - 1  # type: ignore[index]  # a ray reads up to there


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
        cars.sensor_lists[lane] = first_list(cars, lane, x, y)
        cars.sensor_bearing[lane] = bearing(cos, sin)
    _aim_rays(model.road, model.brain.sensors, block, lanes)
    _cast_rays(model.road, model.brain.sensors, block, lanes)
    if len(block.bodies):
        see_bodies(model, block, lanes)
    deviation, first = chassis.sensor_noise, lanes.start
    alike = _draw_alike(cars, lanes) if deviation > ZERO else False
    for index in range(len(model.brain.sensors)):
        sensor, inputs = model.brain.sensors[index], block.units[index].value
        kind, reach, offset, divisor = sensor.kind, sensor.range, sensor.offset, sensor.divisor
        if kind == RAY:
            _end_rays(chassis, block, index, reach, lanes)
            _blur(chassis, block, index, reach, lanes)
            if sensor.root:
                for lane in lanes:
                    inputs[lane] = f32(math.sqrt(inputs[lane] * reach))
        else:
            for lane in lanes:
                inputs[lane] = _reading(kind, cars, lane)
        noise = deviation * _draw(cars, first, index) if alike else _NOTHING
        for lane in lanes:
            inputs[lane] = (inputs[lane] - offset) / divisor + noise
        if deviation > ZERO and not alike:
            for lane in lanes:
                inputs[lane] += deviation * _draw(cars, lane, index)


def ray_ends(sensor_x: Table, sensor_y: Table, hits: Table) -> tuple[Table, Table]:
    """The points that were hit. Few ticks are looked at, so the kernels leave these out."""
    return sensor_x + hits["distance"] * hits["dx"], sensor_y + hits["distance"] * hits["dy"]


@step
def _draw_alike(cars: CarLanes, lanes: range) -> bool:
    """A heat's live cars share their key and their tick, so one draw serves them all."""
    first, alike = lanes.start, True
    for lane in lanes:
        same = (cars.noise_key[lane] == cars.noise_key[first]) & (
            cars.ticks[lane] == cars.ticks[first]
        )
        alike &= same | (cars.status[lane] != ACTIVE)
    return alike


@step
def _draw(cars: CarLanes, lane: int, index: int) -> f32:
    return normal(cars.noise_key[lane], _counter(cars, lane, index))


@step
def _counter(cars: CarLanes, lane: int, index: int) -> u64:
    return u64(cars.ticks[lane] * 256 + (index & 255) + (index >> 8 << 42))


@step
def _blur(chassis: Chassis, block: Block, index: int, limit: f32, lanes: range) -> None:
    """The lidar's noise, and its dropouts, which read as the limit."""
    cars, read = block.cars, block.units[index].value
    if chassis.lidar_noise > ZERO:
        for lane in lanes:
            draw = normal(cars.noise_key[lane], _RANGE_DRAWS + _counter(cars, lane, index))
            if read[lane] < limit:
                read[lane] = clamp(read[lane] + chassis.lidar_noise * draw, ZERO, limit)
    if chassis.lidar_dropout > ZERO:
        for lane in lanes:
            word = bits(cars.noise_key[lane], _DROPOUT_DRAWS + _counter(cars, lane, index))
            lost = f32(np.int32(word >> _SPARE_BITS)) < chassis.lidar_dropout * _DRAW_SPAN
            read[lane] = limit if lost else read[lane]


@step
def _reading(kind: int, cars: CarLanes, lane: int) -> f32:
    forward, lateral = unrotate(cars.vx[lane], cars.vy[lane], cars.cos[lane], cars.sin[lane])
    value: f32 = cars.grip[lane]
    value = forward if kind == FORWARD_SPEED else value
    value = lateral if kind == LATERAL_SPEED else value
    value = cars.yaw_rate[lane] if kind == YAW_RATE else value
    value = cars.steering_angle[lane] if kind == STEERING_ANGLE else value
    return cars.boost_energy[lane] if kind == BOOST_ENERGY else value


@step
def _aim_rays(road: Road, sensors: Table, block: Block, lanes: range) -> None:
    """Each ray's direction and list of walls, and the first car's packs."""
    cars = block.cars
    for index in range(len(sensors)):
        if sensors[index].kind == RAY:
            cos, sin, hit = sensors[index].cos, sensors[index].sin, block.hits[index]
            aside = sensors[index].bearing
            for lane in lanes:
                dx, dy = rotate(cos, sin, cars.sensor_cos[lane], cars.sensor_sin[lane])
                hit.dx[lane], hit.dy[lane] = dx, dy
                bin = direction_bin(cars.sensor_bearing[lane], aside)
                hit.list[lane] = cars.sensor_lists[lane] + bin
            hit.pack[lanes.start] = road.lists[hit.list[lanes.start]]


@step
def _cast_rays(road: Road, sensors: Table, block: Block, lanes: range) -> None:
    """Each ray's distance to the nearest wall in range, or a number that `smaller` passes over.

    While one car's rays are cast, the next one's walls and a later one's lists are being fetched.
    """
    cars, hits = block.cars, block.hits
    for lane in lanes:
        x, y, is_live = cars.sensor_x[lane], cars.sensor_y[lane], cars.status[lane] == ACTIVE
        coming = min(lane + u64(1), lanes.stop - u64(1))
        later: Any = lane + _CELLS_AHEAD
        if later < lanes.stop:
            first = int(np.int64(cars.sensor_lists[later])) * _LIST_BYTES
            for line in range(_LINES_OF_CELL):
                prefetch(road.lists, first + line * CACHE_LINE_BYTES)
        for index in range(u64(len(sensors))):
            hit = hits[index]
            if sensors[index].kind == RAY:
                number = hit.pack[coming] = road.lists[hit.list[coming]]
                prefetch(road.packs[number], 0)
                prefetch(road.packs[number], _LAST_END_BYTE)
                if is_live:
                    hit.distance[lane] = _nearest_wall(road, x, y, hit, lane)


@step
def _end_rays(chassis: Chassis, block: Block, index: int, limit: f32, lanes: range) -> None:
    """The true distances, and the lidar's readings. Without an echo, a ray reads as the limit."""
    hit, read = block.hits[index], block.units[index].value
    if len(block.bodies):
        for lane in lanes:
            hit.distance[lane] = smaller(hit.distance[lane], hit.to_body[lane])
    for lane in lanes:
        distance = hit.distance[lane] = smaller(hit.distance[lane], limit)
        read[lane] = limit if distance > chassis.lidar_range else distance


@step
def _nearest_wall(road: Road, x: f32, y: f32, hit: RayLanes, lane: int) -> f32:
    dx, dy = hit.dx[lane], hit.dy[lane]
    pack = road.packs[hit.pack[lane]]
    nearest = _distances(pack, x, y, dx, dy)
    while pack.next != NO_PACK:
        pack = road.packs[pack.next]
        nearest = smaller(nearest, _distances(pack, x, y, dx, dy))
    return f32(least(nearest))


@step
def _distances(pack: PackRow, x: f32, y: f32, dx: f32, dy: f32) -> Vector:
    """A wall behind the ray gives a negative distance, and one at its very start -0.

    So `smaller` passes over both, and no comparison is spent on them.
    """
    ax, ay, bx, by = load(pack.ax) - x, load(pack.ay) - y, x - load(pack.bx), y - load(pack.by)
    # Two walls compute the same side for the corner they share, so no ray slips between.
    a_left, b_right = dx * ay - dy * ax, dx * by - dy * bx
    distance: Vector = (ax * by - ay * bx) / (a_left + b_right)
    return choose(~either_positive(a_left, b_right), distance, _FAR)

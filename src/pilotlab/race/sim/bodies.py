"""The traffic's part of a tick: bodies move on, rays see them, and a car bounces off them.

A body never reacts, so its path depends on the tick alone and the cars stay independent.
"""

from pilotlab.kernel.float32 import (
    HALF,
    ONE,
    TWO,
    ZERO,
    clamp,
    f32,
    greater,
    length,
    lesser,
    rotate,
    snap,
    unrotate,
)
from pilotlab.kernel.jit import step
from pilotlab.race.sim.contact import SKIN, Touch, bounce, time_within
from pilotlab.race.sim.dynamics import MAX_YAW_RATE
from pilotlab.race.sim.layout import RAY
from pilotlab.race.sim.rules import ACTIVE, TICK_HZ
from pilotlab.race.sim.state import (
    DT,
    NO_POINT,
    Block,
    BodyLanes,
    CarLanes,
    Chassis,
    Model,
    Paths,
    PointRow,
    RayLanes,
)

_HZ = f32(TICK_HZ)
_FAR = f32(1e9)
_TINY = f32(1e-9)
_UNSEEN = f32(-1)  # a radius that no ray comes within
_NEARLY = f32(0.99)


@step
def see_bodies(model: Model, block: Block, lanes: range) -> None:
    """Give each aimed ray its distance to the nearest body."""
    cars, sensors = block.cars, model.brain.sensors
    reach = ZERO
    for index in range(len(sensors)):
        reach = greater(reach, sensors[index].range)
        for lane in lanes:
            block.hits[index].to_body[lane] = _FAR
    for number in range(len(block.bodies)):
        body: BodyLanes = block.bodies[number]
        if _any_in_range(model.paths, cars, body, reach, lanes):
            for index in range(len(sensors)):
                if sensors[index].kind == RAY:
                    _cast_at(cars, body, block.hits[index], lanes)


@step
def _any_in_range(paths: Paths, cars: CarLanes, body: BodyLanes, reach: f32, lanes: range) -> bool:
    found = False
    for lane in lanes:
        x, y = body.x[lane] - cars.sensor_x[lane], body.y[lane] - cars.sensor_y[lane]
        most = reach + body.radius[lane]
        near = x * x + y * y < most * most and cars.status[lane] == ACTIVE
        seen = bool(near) and _is_on_level(paths, cars, body, lane)
        body.seen_radius[lane] = body.radius[lane] if seen else _UNSEEN
        found |= seen
    return found


@step
def _is_on_level(paths: Paths, cars: CarLanes, body: BodyLanes, lane: int) -> bool:
    piece = cars.piece[lane]
    hidden = (
        paths.hidden[piece, body.front_piece[lane]] | paths.hidden[piece, body.rear_piece[lane]]
    )
    return bool(body.present[lane] != 0 and hidden == 0)


@step
def _cast_at(cars: CarLanes, body: BodyLanes, hit: RayLanes, lanes: range) -> None:
    """Most rays pass far from a body, for every car of a block."""
    found = False
    for lane in lanes:
        found |= _points_at(cars, body, hit, lane)
    if not found:
        return
    for lane in lanes:
        cos, sin = body.cos[lane], body.sin[lane]
        x, y = body.x[lane] - cars.sensor_x[lane], body.y[lane] - cars.sensor_y[lane]
        x, y = unrotate(x, y, cos, sin)
        dx, dy = unrotate(hit.dx[lane], hit.dy[lane], cos, sin)
        enter_x, leave_x = _slab(x, dx, body.half_length[lane])
        enter_y, leave_y = _slab(y, dy, body.half_width[lane])
        enter = greater(greater(enter_x, enter_y), ZERO)
        hits = (enter <= lesser(leave_x, leave_y)) & _points_at(cars, body, hit, lane)
        hit.to_body[lane] = lesser(hit.to_body[lane], enter if hits else _FAR)


@step
def _points_at(cars: CarLanes, body: BodyLanes, hit: RayLanes, lane: int) -> bool:
    x, y = body.x[lane] - cars.sensor_x[lane], body.y[lane] - cars.sensor_y[lane]
    ahead, aside = unrotate(x, y, hit.dx[lane], hit.dy[lane])
    return bool((abs(aside) < body.seen_radius[lane]) & (ahead > -body.seen_radius[lane]))


@step
def _slab(middle: f32, direction: f32, half: f32) -> tuple[f32, f32]:
    """Where a ray from zero enters and leaves the band of `half` to either side of `middle`."""
    ahead, scale = -middle if direction < ZERO else middle, ONE / greater(abs(direction), _TINY)
    return (ahead - half) * scale, (ahead + half) * scale


@step
def meet_bodies(model: Model, block: Block, lanes: range) -> None:
    """Move the bodies through the tick, and correct each car's `next_` state for them."""
    cars = block.cars
    for lane in lanes:
        if cars.status[lane] != ACTIVE:
            continue
        box = opponent = from_behind = False
        for number in range(len(block.bodies)):
            body: BodyLanes = block.bodies[number]
            moves = body.point[lane] != NO_POINT
            if moves:
                _drive_on(model.paths, model.road.length, body, lane)
            if _collide(model, cars, body, lane):
                box, opponent = box or not moves, opponent or moves
                lead = body.progress[lane] - cars.progress[lane]
                lead -= model.road.length if lead > HALF * model.road.length else ZERO
                from_behind |= bool(moves and lead < ZERO)
        cars.bumped[lane] = box or opponent
        cars.obstacle_contacts[lane] += box
        cars.opponent_contacts[lane] += opponent
        cars.rear_contacts[lane] += from_behind


@step
def count_passes(model: Model, block: Block, lanes: range) -> None:
    """A pass is complete once one car's tail is ahead of the other's nose, along the track.

    An opponent's progress is kept within about a lap ahead of the car's.
    """
    cars, lap = block.cars, model.road.length
    for number in range(len(block.bodies)):
        body: BodyLanes = block.bodies[number]
        for lane in lanes:
            lead = body.progress[lane] - cars.progress[lane]
            clear = body.half_length[lane] + model.chassis.half_length
            if body.point[lane] != NO_POINT and (lead < -clear or lead > lap + clear):
                shift = lap if lead < ZERO else -lap
                body.progress[lane] += shift
                body.head_start[lane] += shift
                cars.overtakes[lane] += bool(lead < ZERO)
                cars.overtaken[lane] += bool(lead > ZERO)


@step
def _drive_on(paths: Paths, lap: f32, body: BodyLanes, lane: int) -> None:
    point, share, time = body.point[lane], body.share[lane], ONE
    here: PointRow = paths.points[point]
    while here.next != NO_POINT:
        rate = lesser(here.per_tick, here.per_metre * body.cruise[lane] * DT)
        if share + rate * time < ONE:
            share += rate * time
            break
        time, share = greater(time - (ONE - share) / rate, ZERO), ZERO
        body.head_start[lane] += lap if here.next < point else ZERO
        point = here.next
        here = paths.points[point]
    if here.next == NO_POINT:
        body.point[lane], body.present[lane] = NO_POINT, 0
        body.vx[lane] = body.vy[lane] = ZERO
        return
    there: PointRow = paths.points[here.next]
    x, y = here.x + (there.x - here.x) * share, here.y + (there.y - here.y) * share
    cos, sin = here.cos + (there.cos - here.cos) * share, here.sin + (there.sin - here.sin) * share
    unit = ONE / greater(length(cos, sin), _TINY)
    body.vx[lane], body.vy[lane] = (x - body.x[lane]) * _HZ, (y - body.y[lane]) * _HZ
    body.x[lane], body.y[lane], body.cos[lane], body.sin[lane] = x, y, cos * unit, sin * unit
    body.point[lane], body.share[lane] = point, share
    body.front_piece[lane], body.rear_piece[lane] = here.front_piece, here.rear_piece
    body.progress[lane] = body.head_start[lane] + (here.distance + here.gain * share)


@step
def _collide(model: Model, cars: CarLanes, body: BodyLanes, lane: int) -> bool:
    """The two rectangles, turned as at the tick's end, are swept along their relative move."""
    chassis = model.chassis
    x_1, y_1 = cars.next_x[lane] - body.x[lane], cars.next_y[lane] - body.y[lane]
    x_0 = cars.x[lane] - body.x[lane] + body.vx[lane] * DT
    y_0 = cars.y[lane] - body.y[lane] + body.vy[lane] * DT
    near = body.radius[lane] + chassis.half_length + chassis.half_width
    if abs(x_1) > near + abs(x_1 - x_0) or abs(y_1) > near + abs(y_1 - y_0):
        return False
    if not _is_on_level(model.paths, cars, body, lane):
        return False
    cos, sin = cars.next_cos[lane], cars.next_sin[lane]
    enter, leave, widest = ZERO, ONE, -_FAR
    depth = normal_x = normal_y = ZERO
    for side in range(4):
        x, y = (cos, sin) if side < 2 else (body.cos[lane], body.sin[lane])
        x, y = (-y, x) if side & 1 else (x, y)
        half = _span(x, y, cos, sin, chassis.half_length, chassis.half_width) + _span(
            x, y, body.cos[lane], body.sin[lane], body.half_length[lane], body.half_width[lane]
        )
        start, end = x_0 * x + y_0 * y, x_1 * x + y_1 * y
        first, last = time_within(start, end, half)
        enter, leave = greater(enter, first), lesser(leave, last)
        if abs(start) - half > widest:  # the side that kept them apart pushes them apart
            widest, way = abs(start) - half, ONE if start > ZERO else -ONE
            depth, normal_x, normal_y = half - way * end, way * x, way * y
    if enter > leave:
        return False
    x, y = unrotate(-x_1, -y_1, cos, sin)
    x = clamp(x, -chassis.half_length, chassis.half_length)
    x, y = rotate(x, clamp(y, -chassis.half_width, chassis.half_width), cos, sin)
    _push_off(chassis, cars, body, lane, Touch(enter, depth, normal_x, normal_y, x, y))
    return True


@step
def _span(x: f32, y: f32, cos: f32, sin: f32, half_length: f32, half_width: f32) -> f32:
    """How far a rectangle reaches from its centre along the unit vector (x, y)."""
    along, across = unrotate(x, y, cos, sin)
    return half_length * abs(along) + half_width * abs(across)


@step
def _push_off(chassis: Chassis, cars: CarLanes, body: BodyLanes, lane: int, touch: Touch) -> None:
    """As off a wall that moves. The walls have the last word, within the reach of their index."""
    cars.next_vx[lane] -= body.vx[lane]
    cars.next_vy[lane] -= body.vy[lane]
    bounce(chassis, cars, lane, touch)
    vx, vy = cars.next_vx[lane] + body.vx[lane], cars.next_vy[lane] + body.vy[lane]
    cars.next_vx[lane], cars.next_vy[lane] = _at_most(vx, vy, chassis.top_speed)
    cars.next_yaw_rate[lane] = clamp(cars.next_yaw_rate[lane], -MAX_YAW_RATE, MAX_YAW_RATE)
    push = greater(touch.depth + TWO * SKIN, ZERO)
    dx = cars.next_x[lane] - cars.x[lane] + touch.normal_x * push
    dy = cars.next_y[lane] - cars.y[lane] + touch.normal_y * push
    dx, dy = _at_most(dx, dy, _NEARLY * chassis.max_move)
    cars.next_x[lane], cars.next_y[lane] = cars.x[lane] + dx, cars.y[lane] + dy


@step
def _at_most(x: f32, y: f32, most: f32) -> tuple[f32, f32]:
    kept = most / greater(length(x, y), most)
    return snap(x * kept), snap(y * kept)

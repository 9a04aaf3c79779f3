"""Moving the body among the walls: a swept test, then a bounce or a slide.

The body never overlaps a wall. Over a tick its corners are swept against the walls, and the
walls' ends against its sides, so nothing is jumped over however thin it is.
"""

from typing import Any, NamedTuple

import numpy as np

from pilotlab.kernel.float32 import ONE, TWO, ZERO, clamp, f32, greater, lesser, rotate, unrotate
from pilotlab.kernel.jit import step
from pilotlab.kernel.simd import every, load
from pilotlab.race.sim.cells import NEAR_LIST, first_list
from pilotlab.race.sim.state import NO_PACK, CarLanes, Chassis, Road, WallRow

SKIN = f32(0.002)  # m; a corner that closes in on a wall touches it at this distance
_RESTITUTION = f32(0.25)
_WALL_FRICTION = f32(0.3)
_MAX_PUSHES = 4
_NEVER = TWO  # a time beyond the tick

_Line = tuple[Any, Any, Any, Any]  # a wall's first end and its normal, or those of a pack's walls


class _Pose(NamedTuple):
    x: f32
    y: f32
    cos: f32
    sin: f32


class Touch(NamedTuple):
    time: f32  # share of the tick
    depth: f32  # by which the move would pass the wall
    normal_x: f32  # the way that the wall pushes
    normal_y: f32
    lever_x: f32  # from the body's centre to the point of contact
    lever_y: f32


@step
def find_near_walls(road: Road, cars: CarLanes, lanes: range) -> None:
    near = cars.near_pack
    for lane in lanes:
        near[lane] = first_list(cars, lane, cars.x[lane], cars.y[lane]) + np.uint32(NEAR_LIST)
    for lane in lanes:  # apart, so that the processor waits for many look-ups at once
        near[lane] = road.lists[near[lane]]


@step
def meet_walls(road: Road, chassis: Chassis, cars: CarLanes, lane: int) -> bool:
    """Correct the `next_` pose and velocity for the near walls, and tell if any was touched."""
    old = _Pose(cars.x[lane], cars.y[lane], cars.cos[lane], cars.sin[lane])
    new = _Pose(cars.next_x[lane], cars.next_y[lane], cars.next_cos[lane], cars.next_sin[lane])
    near = cars.near_pack[lane]
    if _passes_all(road, near, chassis, old, new):
        return False
    for pushes in range(_MAX_PUSHES):
        new = _Pose(cars.next_x[lane], cars.next_y[lane], cars.next_cos[lane], cars.next_sin[lane])
        touch, overlaps = _first_touch(road, near, chassis, old, new)
        if touch.time == _NEVER:
            if overlaps:
                break
            return pushes > 0
        bounce(chassis, cars, lane, touch)
        cars.next_x[lane] += touch.normal_x * (touch.depth + TWO * SKIN)
        cars.next_y[lane] += touch.normal_y * (touch.depth + TWO * SKIN)
        dx, dy = cars.next_x[lane] - old.x, cars.next_y[lane] - old.y
        if dx * dx + dy * dy > chassis.max_move * chassis.max_move:
            break
    # Wedged: the only pose known to be clear is the old one.
    cars.next_x[lane], cars.next_y[lane], cars.next_cos[lane], cars.next_sin[lane] = old
    cars.next_vx[lane] = cars.next_vy[lane] = cars.next_yaw_rate[lane] = ZERO
    return True


@step
def _passes_all(road: Road, near: np.uint32, chassis: Chassis, old: _Pose, new: _Pose) -> bool:
    """The quick answer for nearly every move, a pack at a time."""
    while near != NO_PACK:
        pack = road.packs[near]
        walls = load(pack.ax), load(pack.ay), load(pack.normal_x), load(pack.normal_y)
        if not every(_passes_clear(walls, load(pack.length), chassis, old, new)):
            return False
        near = pack.next
    return True


@step
def _first_touch(
    road: Road, near: np.uint32, chassis: Chassis, old: _Pose, new: _Pose
) -> tuple[Touch, bool]:
    first, overlaps = Touch(_NEVER, ZERO, ZERO, ZERO, ZERO, ZERO), False
    while near != NO_PACK:
        pack = road.packs[near]
        near = pack.next
        for slot in range(pack.count):
            wall = road.walls[pack.walls[slot]]
            line = wall.ax, wall.ay, wall.normal_x, wall.normal_y
            if _passes_clear(line, wall.length, chassis, old, new):
                continue
            for corner in range(4):
                forward = chassis.half_length if corner < 2 else -chassis.half_length
                left = chassis.half_width if corner & 1 else -chassis.half_width
                first = _corner_touch(wall, forward, left, old, new, first)
            first = _end_touch(wall, chassis, old, new, first)
            overlaps |= _overlaps(wall, chassis, new)
    return first, overlaps


@step
def _passes_clear(line: _Line, length: Any, chassis: Chassis, old: _Pose, new: _Pose) -> Any:
    """In front of the wall, or beyond one end, all the way."""
    out_0, back_0, ahead_0 = _extent(line, chassis, old)
    out_1, back_1, ahead_1 = _extent(line, chassis, new)
    in_front = (out_0 > SKIN) & (out_1 > SKIN)
    return in_front | (ahead_0 < ZERO) & (ahead_1 < ZERO) | (back_0 > length) & (back_1 > length)


@step
def _extent(line: _Line, chassis: Chassis, pose: _Pose) -> tuple[f32, f32, f32]:
    """The body's least distance in front of the wall's line, and its span along that line."""
    ax, ay, normal_x, normal_y = line
    along, out = rotate(pose.x - ax, pose.y - ay, normal_y, normal_x)
    cos, sin = rotate(pose.cos, pose.sin, normal_y, normal_x)
    depth = chassis.half_length * abs(sin) + chassis.half_width * abs(cos)
    span = chassis.half_length * abs(cos) + chassis.half_width * abs(sin)
    return out - depth, along - span, along + span


@step
def _wall_frame(wall: WallRow, x: f32, y: f32) -> tuple[f32, f32]:
    return rotate(x, y, wall.normal_y, wall.normal_x)


@step
def _corner_touch(
    wall: WallRow, forward: f32, left: f32, old: _Pose, new: _Pose, first: Touch
) -> Touch:
    x, y = rotate(forward, left, old.cos, old.sin)
    along_0, out_0 = _wall_frame(wall, old.x - wall.ax + x, old.y - wall.ay + y)
    x, y = rotate(forward, left, new.cos, new.sin)
    along_1, out_1 = _wall_frame(wall, new.x - wall.ax + x, new.y - wall.ay + y)
    if out_1 >= SKIN or out_1 >= out_0 or out_0 < -SKIN:
        return first
    time = greater((out_0 - SKIN) / (out_0 - out_1), ZERO)
    at_skin = along_0 + (along_1 - along_0) * time
    at_wall = along_0 + (along_1 - along_0) * clamp(out_0 / (out_0 - out_1), ZERO, ONE)
    misses = greater(at_skin, at_wall) < ZERO or lesser(at_skin, at_wall) > wall.length
    if misses or time >= first.time:
        return first
    return Touch(time, -out_1, wall.normal_x, wall.normal_y, x, y)


@step
def _end_touch(wall: WallRow, chassis: Chassis, old: _Pose, new: _Pose, first: Touch) -> Touch:
    """Tests the wall's first end; its second is the first of the wall that follows."""
    x_0, y_0 = unrotate(wall.ax - old.x, wall.ay - old.y, old.cos, old.sin)
    x_1, y_1 = unrotate(wall.ax - new.x, wall.ay - new.y, new.cos, new.sin)
    enter_x, leave_x = time_within(x_0, x_1, chassis.half_length)
    enter_y, leave_y = time_within(y_0, y_1, chassis.half_width)
    time, leave = greater(enter_x, enter_y), lesser(leave_x, leave_y)
    if time > lesser(leave, ONE) or time < ZERO or time >= first.time:
        return first
    x, y = rotate(x_0 + (x_1 - x_0) * time, y_0 + (y_1 - y_0) * time, new.cos, new.sin)
    if enter_x > enter_y:
        side = ONE if x_0 > ZERO else -ONE
        return Touch(time, chassis.half_length - side * x_1, -side * new.cos, -side * new.sin, x, y)
    side = ONE if y_0 > ZERO else -ONE
    return Touch(time, chassis.half_width - side * y_1, side * new.sin, -side * new.cos, x, y)


@step
def time_within(start: f32, end: f32, half: f32) -> tuple[f32, f32]:
    """When a moving coordinate enters and leaves [-half, half]."""
    if start == end:
        return (-_NEVER, _NEVER) if abs(start) <= half else (_NEVER, -_NEVER)
    low, high = (-half - start) / (end - start), (half - start) / (end - start)
    return lesser(low, high), greater(low, high)


@step
def _overlaps(wall: WallRow, chassis: Chassis, pose: _Pose) -> bool:
    ax, ay = unrotate(wall.ax - pose.x, wall.ay - pose.y, pose.cos, pose.sin)
    bx, by = unrotate(wall.bx - pose.x, wall.by - pose.y, pose.cos, pose.sin)
    enter_x, leave_x = time_within(ax, bx, chassis.half_length)
    enter_y, leave_y = time_within(ay, by, chassis.half_width)
    return bool(greater(greater(enter_x, enter_y), ZERO) <= lesser(lesser(leave_x, leave_y), ONE))


@step
def bounce(chassis: Chassis, cars: CarLanes, lane: int, touch: Touch) -> None:
    """An impulse off the wall, then one of friction along it."""
    nx, ny = touch.normal_x, touch.normal_y
    impulse = greater((ONE + _RESTITUTION) * _stopping(chassis, cars, lane, touch, nx, ny), ZERO)
    _kick(chassis, cars, lane, touch, nx * impulse, ny * impulse)
    most = _WALL_FRICTION * impulse
    impulse = clamp(_stopping(chassis, cars, lane, touch, -ny, nx), -most, most)
    _kick(chassis, cars, lane, touch, -ny * impulse, nx * impulse)


@step
def _stopping(chassis: Chassis, cars: CarLanes, lane: int, touch: Touch, x: f32, y: f32) -> f32:
    """The impulse per kilogram that stops the point of contact along the unit vector (x, y)."""
    arm = touch.lever_x * y - touch.lever_y * x
    speed: f32 = cars.next_vx[lane] * x + cars.next_vy[lane] * y + cars.next_yaw_rate[lane] * arm
    return -speed / (ONE + arm * arm * chassis.inverse_inertia)


@step
def _kick(chassis: Chassis, cars: CarLanes, lane: int, touch: Touch, x: f32, y: f32) -> None:
    cars.next_vx[lane] += x
    cars.next_vy[lane] += y
    cars.next_yaw_rate[lane] += (touch.lever_x * y - touch.lever_y * x) * chassis.inverse_inertia

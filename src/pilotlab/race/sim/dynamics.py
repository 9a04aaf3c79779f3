"""The single-track car: two axles whose linear tyres saturate within a friction circle.

Side forces are solved for the end of the tick (backward Euler). Slip angles then need no division
by speed, and the car is as stable at rest and in reverse as it is at speed. Nothing here
branches, so a lane may also be a strip of them; it writes only the `next_` fields.
"""

from typing import NamedTuple

from pilotlab.kernel.float32 import (
    HALF,
    ONE,
    ZERO,
    clamp,
    cos_sin,
    f32,
    greater,
    length,
    lesser,
    rotate,
    snap,
    unrotate,
)
from pilotlab.kernel.jit import step
from pilotlab.kernel.simd import abreast, choose
from pilotlab.race.sim.rules import TICK_HZ
from pilotlab.race.sim.state import DT, CarLanes, Chassis

_HZ = f32(TICK_HZ)
_MIN_LOAD = f32(0.05)  # share of the weight that an axle keeps
MAX_YAW_RATE = f32(12)  # rad/s; the wall test takes a corner's path in one tick as straight
_CRAWL = f32(1e-3)  # keeps divisors off zero


class _Axle(NamedTuple):
    """In the wheels' own frame; forces are per kilogram of the car."""

    limit: f32  # the friction circle's radius
    push: f32  # the force asked along the wheel
    slip: f32  # m/s sideways at the end of the tick, if the tyres gave no side force
    give: f32  # the slip that one unit of side force accounts for


@step
def roll(chassis: Chassis, cars: CarLanes, lane: int) -> None:
    steering = cars.steering_angle[lane]
    turn = (cars.steering[lane] * chassis.max_steering - steering) / (ONE + chassis.steering_lag)
    steering = snap(steering + clamp(abreast(turn), -chassis.steering_step, chassis.steering_step))
    cars.next_steering_angle[lane] = steering
    forward, left, torque = _tyre_forces(chassis, cars, lane, steering)
    cars.next_acceleration[lane] = snap(forward)

    # Forces act along the heading at mid-tick; along the old one, a bend would add speed.
    cos, sin, yaw_rate = cars.cos[lane], cars.sin[lane], cars.yaw_rate[lane]
    forward, left = rotate(forward, left, ONE, HALF * DT * yaw_rate)
    ax, ay = rotate(forward, left, cos, sin)
    vx, vy = cars.vx[lane] + ax * DT, cars.vy[lane] + ay * DT
    speed = greater(abreast(length(vx, vy)), _CRAWL)
    kept = abreast(lesser(ONE / (ONE + chassis.drag * speed * DT), chassis.top_speed / speed))
    vx, vy = snap(vx * kept), snap(vy * kept)
    yaw_rate = yaw_rate + torque * chassis.inverse_inertia * DT
    yaw_rate = snap(clamp(yaw_rate, -MAX_YAW_RATE, MAX_YAW_RATE))

    turn_cos, turn_sin = cos_sin(yaw_rate * DT)
    cos, sin = rotate(cos, sin, turn_cos, turn_sin)
    unit = ONE + HALF * (ONE - (cos * cos + sin * sin))  # one Newton step back to length 1
    cars.next_x[lane], cars.next_y[lane] = cars.x[lane] + vx * DT, cars.y[lane] + vy * DT
    cars.next_cos[lane], cars.next_sin[lane] = cos * unit, sin * unit
    cars.next_vx[lane], cars.next_vy[lane], cars.next_yaw_rate[lane] = vx, vy, yaw_rate


@step
def _tyre_forces(
    chassis: Chassis, cars: CarLanes, lane: int, steering: f32
) -> tuple[f32, f32, f32]:
    """Forwards, leftwards and the torque, in the body's frame."""
    forward, left = unrotate(cars.vx[lane], cars.vy[lane], cars.cos[lane], cars.sin[lane])
    yaw_rate = cars.yaw_rate[lane]
    front_load = chassis.front_share - chassis.load_shift * cars.acceleration[lane]
    front_load = clamp(front_load, _MIN_LOAD, ONE - _MIN_LOAD)
    rear_load = ONE - front_load
    grip = chassis.grip * cars.grip[lane]
    drive, brake = _drive(chassis, cars, lane, forward), cars.braking[lane] * chassis.brake
    cos, sin = cos_sin(steering)
    left = left - forward * yaw_rate * DT  # the body turns under its velocity

    # Drive and brakes are shared as the load is, so that both axles use their grip alike.
    rolling, slip = unrotate(forward, left + chassis.front_axle * yaw_rate, abreast(cos), sin)
    limit, lever = grip * front_load, chassis.front_axle * cos
    front = _Axle(
        limit,
        front_load * _push(drive, brake, rolling),
        slip,
        _give(chassis, abs(rolling) / (chassis.front_stiffness * limit), lever),
    )
    limit = grip * rear_load
    # A demand of the full stiffness makes the force oppose the sliding, as a locked wheel's does.
    locking = cars.handbrake[lane] * chassis.rear_stiffness * grip
    rear = _Axle(
        limit,
        rear_load * _push(drive, brake + locking, forward),
        left - chassis.rear_axle * yaw_rate,
        _give(chassis, abs(forward) / (chassis.rear_stiffness * limit), chassis.rear_axle),
    )

    # Each axle's force moves the other sideways too; a pass and a half settles that.
    coupling = DT * (cos - lever * chassis.rear_axle * chassis.inverse_inertia)
    front_guess = clamp(abreast(-front.slip / front.give), -front.limit, front.limit)
    rear_x, rear_y = _saturate(chassis, rear, coupling * front_guess)
    along, across = _saturate(chassis, front, coupling * rear_y)
    front_x, front_y = rotate(along, across, cos, sin)
    torque = chassis.front_axle * front_y - chassis.rear_axle * rear_y
    return front_x + rear_x, front_y + rear_y, torque


@step
def _drive(chassis: Chassis, cars: CarLanes, lane: int, forward: f32) -> f32:
    """What the motor and the boost ask of the tyres. Also draws on the store, or refills it."""
    energy, asked = cars.boost_energy[lane], cars.boost[lane]
    boost = lesser(asked, energy / chassis.boost_drain)
    energy = energy + choose(asked == ZERO, chassis.boost_recharge, -boost * chassis.boost_drain)
    cars.next_boost_energy[lane] = snap(clamp(energy, ZERO, ONE))
    most = (chassis.top_speed - forward) * _HZ + chassis.drag * forward * forward
    least = lesser(-(chassis.reverse_speed + forward) * _HZ, ZERO)
    return clamp(
        cars.motor[lane] * full_drive(chassis, forward) + boost * chassis.boost, least, most
    )


@step
def full_drive(chassis: Chassis, forward: f32) -> f32:
    return lesser(chassis.drive, chassis.power / greater(abs(forward), _CRAWL))


@step
def _push(drive: f32, brake: f32, rolling: f32) -> f32:
    """Brakes give at most what stops the wheel within the tick, so they never reverse it."""
    return drive + clamp(-(rolling * _HZ + drive), -brake, brake)


@step
def _give(chassis: Chassis, compliance: f32, lever: f32) -> f32:
    return abreast(compliance) + DT * (ONE + lever * lever * chassis.inverse_inertia)


@step
def _saturate(chassis: Chassis, axle: _Axle, extra_slip: f32) -> tuple[f32, f32]:
    side = abreast(-(axle.slip + extra_slip) / axle.give)
    share = abreast(axle.limit / greater(abreast(length(axle.push, side)), axle.limit))
    share = share * (ONE - chassis.fade * (ONE - share))
    return axle.push * share, side * share

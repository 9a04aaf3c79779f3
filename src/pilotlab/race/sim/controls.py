"""From the network's outputs to the controls that physics applies: hold, delay, normalise."""

from pilotlab.kernel.float32 import ONE, ZERO, clamp, f32, length, unrotate
from pilotlab.kernel.jit import step
from pilotlab.kernel.structs import Table as Lanes
from pilotlab.race.sim.dynamics import full_drive
from pilotlab.race.sim.rules import (
    ACTIVE,
    BOOST,
    BRAKE,
    CONTROL_DEFAULT,
    CONTROLS,
    HANDBRAKE,
    SPEED,
    STEERING,
    THROTTLE,
)
from pilotlab.race.sim.state import (
    Block,
    CarLanes,
    ChannelRow,
    Chassis,
    Model,
    Table,
    ValueLanes,
)

_COUNT = len(CONTROLS)
_DEFAULT = f32(CONTROL_DEFAULT)


@step
def apply_commands(model: Model, block: Block, lanes: range, slot: int) -> None:
    """Put the held decision into `slot` of the ring, and apply the oldest command in it."""
    brain, chassis = model.brain, model.chassis
    for control in range(_COUNT):
        unit, sent = brain.channels[control].unit, block.commands[slot * _COUNT + control].value
        if unit >= 0:
            for lane in lanes:
                sent[lane] = block.units[unit].value[lane]
    oldest = 0 if slot == brain.delay else (slot + 1) * _COUNT
    cars, channels, arrived = block.cars, brain.channels, block.commands
    for lane in lanes:
        moved = clamp(arrived[oldest + STEERING].value[lane], -ONE, ONE) - cars.steering[lane]
        moved = abs(moved) * chassis.max_steering
        cars.steering_travel[lane] += moved if cars.status[lane] == ACTIVE else ZERO
    _normalise(channels[STEERING], arrived[oldest + STEERING], cars.steering, lanes)
    _normalise(channels[THROTTLE], arrived[oldest + THROTTLE], cars.throttle, lanes)
    _normalise(channels[BRAKE], arrived[oldest + BRAKE], cars.brake, lanes)
    _normalise(channels[HANDBRAKE], arrived[oldest + HANDBRAKE], cars.handbrake, lanes)
    _normalise(channels[BOOST], arrived[oldest + BOOST], cars.boost, lanes)
    _normalise(channels[SPEED], arrived[oldest + SPEED], cars.speed, lanes)
    if channels[SPEED].unit >= 0:
        for lane in lanes:
            follow_speed(chassis, cars, lane)
    else:
        for lane in lanes:
            _press(cars, lane, cars.throttle[lane], cars.brake[lane])


@step
def follow_speed(chassis: Chassis, cars: CarLanes, lane: int) -> None:
    """The car's own speed loop, which runs in every tick, whatever the driver's rate."""
    forward, _ = unrotate(cars.vx[lane], cars.vy[lane], cars.cos[lane], cars.sin[lane])
    error = cars.speed[lane] * chassis.speed_scale - forward
    error = ZERO if abs(error) <= chassis.dead_band else error
    motor = clamp(error * chassis.speed_gain / full_drive(chassis, forward), ZERO, ONE)
    _press(cars, lane, motor, clamp(-error * chassis.brake_gain / chassis.brake, ZERO, ONE))


@step
def _press(cars: CarLanes, lane: int, motor: f32, braking: f32) -> None:
    moved = abs(motor - cars.motor[lane]) + abs(braking - cars.braking[lane])
    cars.pedal_travel[lane] += moved if cars.status[lane] == ACTIVE else ZERO
    cars.motor[lane], cars.braking[lane] = motor, braking


@step
def clear_commands(cars: CarLanes, commands: Table, lane: int) -> None:
    for row in range(len(commands)):
        commands[row].value[lane] = _DEFAULT
    cars.steering[lane] = cars.motor[lane] = cars.braking[lane] = ZERO
    cars.steering_travel[lane] = cars.pedal_travel[lane] = ZERO


@step
def carry_on(model: Model, cars: CarLanes, commands: Table, lane: int) -> None:
    """A car that takes a target speed, if placed in motion, holds its course until one arrives.

    The default target, zero, would slam on its brakes.
    """
    if model.brain.channels[SPEED].unit >= 0:
        cars.steering[lane] = cars.steering_angle[lane] / model.chassis.max_steering
        for slot in range(0, len(commands), _COUNT):
            commands[slot + STEERING].value[lane] = cars.steering[lane]
            commands[slot + SPEED].value[lane] = length(cars.vx[lane], cars.vy[lane])


@step
def _normalise(channel: ChannelRow, raw: ValueLanes, applied: Lanes[f32], lanes: range) -> None:
    low, high = channel.low, channel.high
    for lane in lanes:
        applied[lane] = clamp(raw.value[lane], low, high)

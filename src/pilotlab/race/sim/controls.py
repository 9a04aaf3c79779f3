"""From the network's outputs to the controls that physics applies: hold, delay, normalise."""

from pilotlab.kernel.float32 import clamp, f32
from pilotlab.kernel.jit import step
from pilotlab.kernel.structs import Table as Lanes
from pilotlab.race.sim.rules import (
    BOOST,
    BRAKE,
    CONTROL_DEFAULT,
    CONTROLS,
    HANDBRAKE,
    STEERING,
    THROTTLE,
)
from pilotlab.race.sim.state import (
    Block,
    Brain,
    ChannelRow,
    Table,
    ValueLanes,
)

_COUNT = len(CONTROLS)
_DEFAULT = f32(CONTROL_DEFAULT)


@step
def apply_commands(brain: Brain, block: Block, lanes: range, slot: int) -> None:
    """Put the held decision into `slot` of the ring, and apply the oldest command in it."""
    for control in range(_COUNT):
        unit, sent = brain.channels[control].unit, block.commands[slot * _COUNT + control].value
        if unit >= 0:
            for lane in lanes:
                sent[lane] = block.units[unit].value[lane]
    oldest = 0 if slot == brain.delay else (slot + 1) * _COUNT
    cars, channels, arrived = block.cars, brain.channels, block.commands
    _normalise(channels[STEERING], arrived[oldest + STEERING], cars.steering, lanes)
    _normalise(channels[THROTTLE], arrived[oldest + THROTTLE], cars.throttle, lanes)
    _normalise(channels[BRAKE], arrived[oldest + BRAKE], cars.brake, lanes)
    _normalise(channels[HANDBRAKE], arrived[oldest + HANDBRAKE], cars.handbrake, lanes)
    _normalise(channels[BOOST], arrived[oldest + BOOST], cars.boost, lanes)


@step
def clear_commands(commands: Table, lane: int) -> None:
    for row in range(len(commands)):
        commands[row].value[lane] = _DEFAULT


@step
def _normalise(channel: ChannelRow, raw: ValueLanes, applied: Lanes[f32], lanes: range) -> None:
    low, high = channel.low, channel.high
    for lane in lanes:
        applied[lane] = clamp(raw.value[lane], low, high)

"""The fixed rules of a race, and the settings that score and end a drive."""

from typing import Annotated, Literal, get_args

import msgspec

RULES_VERSION = 1  # raised whenever the same inputs would give other bits
TICK_HZ = 60
GRAVITY_MPS2 = 9.81

Control = Literal["steering", "throttle", "brake", "handbrake", "boost", "speed"]
CONTROLS: tuple[Control, ...] = get_args(Control)
STEERING, THROTTLE, BRAKE, HANDBRAKE, BOOST, SPEED = range(len(CONTROLS))
CONTROL_DEFAULT = 0.0  # of every control without an output slot: straight on, nothing pressed

# "crashed" needs `Limits.contacts`, which only training sets.
Status = Literal["active", "finished", "stalled", "wrong_way", "crashed"]
STATUSES: tuple[Status, ...] = get_args(Status)
ACTIVE, FINISHED, STALLED, WRONG_WAY, CRASHED = range(len(STATUSES))

# What a car counts beside `contacts`, which is of the ticks in which it touched anything.
MEETINGS = (
    *("wall_contacts", "obstacle_contacts", "opponent_contacts", "rear_contacts"),
    *("overtakes", "overtaken"),
)

STALL_TICKS = 5 * TICK_HZ  # without getting `STALL_LENGTHS` farther than ever before
STALL_LENGTHS = 0.25  # of the car
WRONG_WAY_LENGTHS = 10.0  # of the car, behind the farthest point reached

Weight = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]


class Rewards(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What a drive earns. Distances are in lengths of the car, so one set suits every scale."""

    progress: Weight = 1.0  # per car length along the track
    contact: Weight = -1.0  # per tick that touches a wall, a box or an opponent
    impact: Weight = -2.0  # in such a tick, per car length that braking to a stop would take
    steering: Weight = 0.0  # per radian that the front wheels move
    lap: Weight = 0.0  # per completed lap


class Limits(msgspec.Struct, frozen=True):
    """A car retires on reaching either count; None is no limit."""

    laps: int | None = None
    contacts: int | None = None

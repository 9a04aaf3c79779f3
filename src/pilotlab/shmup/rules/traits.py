"""What an outside game may have, and ours has not. Units are those of an observation."""

from enum import IntEnum
from typing import Annotated

from pilotlab.kernel.structs import Table

MAX_BARRELS = 8
KEEPS_SPEED = -1  # in place of a cruising speed

# What a game has stated, so that a pilot need not learn it. `Traits.told` is a sum of these.
TOLD_INERTIA, TOLD_THROTTLE, TOLD_VELOCITY = 1, 2, 4
TOLD_BARRELS, TOLD_WIDTH, TOLD_LENGTH, TOLD_RELOAD = 8, 16, 32, 64


class Turn(IntEnum):
    """What becomes of a ship's speed when the opposite direction is held."""

    STOP = 0
    PUSH = 1  # the ramp works against it
    BRAKE = 2  # the ramp and the coast both do
    KEEP = 3  # it changes its sign


class Inertia:
    """In shares of the top speed. With a ramp of 0 the ship has none."""

    ramp: int  # gained in a frame, while a direction is held
    coast: int  # lost in a frame, while none is
    start: int  # the least in a move
    turn: int
    exponential: int  # the ramp is a share of the gap to top speed, and the coast one of the speed


class Throttle:
    """Speeds of the scroll. With a `fast` of 0 the ship has none."""

    slow: int
    fast: int
    cruise: int  # or KEEPS_SPEED
    gain: int  # in a frame, while a key is held
    settle: int  # in a frame, toward the cruise


class ShipGun:
    """With a speed of 0 it is unknown."""

    speed: int
    reload_frames: int
    half_width: int  # of a shot
    half_height: int
    at_once: int  # volleys in flight; 0 for no limit
    reach: int  # 0 for the whole field
    steered: int  # a shot moves sideways with the ship
    over_terrain: int
    barrels: int
    x: Annotated[Table[int], MAX_BARRELS]  # of a new shot, from the ship
    y: Annotated[Table[int], MAX_BARRELS]
    vx: Annotated[Table[int], MAX_BARRELS]
    vy: Annotated[Table[int], MAX_BARRELS]


class Resource:
    """In shares of the full level. With an `enough` of 0 the ship has none."""

    level: int
    enough: int


class Bombs:
    stock: int
    wait: int  # frames from the press until one protects
    lasts: int


class Traits:
    told: int
    held: int  # the input that acted in the last step
    vx: int  # the ship's last move
    vy: int
    deadly_terrain: int
    inertia: Inertia
    throttle: Throttle
    gun: ShipGun
    resource: Resource
    bombs: Bombs


class Detail:
    """More of one body.

    A turned shape is a box along an axis through the anchor, grown all round by a radius. The
    body's own box then holds it, however far it spins.
    """

    wait: int  # frames until it is harmful
    refill: int  # a share of the full resource: once for a pickup, each frame for a supply
    is_turned: int
    angle: int  # of the axis, from +x toward +y: 256 steps a turn, with 16 fraction bits
    spin: int  # added to the angle each frame
    back: int  # where the box begins and ends on the axis
    front: int
    half_width: int
    radius: int

"""A compiled level, and all that changes while it is played."""

from enum import IntEnum
from typing import Annotated, NamedTuple

from pilotlab.kernel.jit import step
from pilotlab.kernel.structs import Table, Wide
from pilotlab.shmup.bulletml.compiler import Compiled
from pilotlab.shmup.rules.observation import MAX_BODIES, Body, Row, Status, Ware

MAX_TIERS = 8
MAX_WAVES = 2048
MAX_EVENTS = 256  # in one frame


class Spawn:
    """A body that enters when the camera's y has come down to `camera_y`."""

    camera_y: int
    link_back: int  # its link is the spawn this many before it, with the same camera_y; 0 for none
    pattern: int  # from 1; 0 for none
    body: Body  # as it stands on the screen at `camera_y`


class Checkpoint:
    camera_y: int
    ship_x: int  # on the screen
    ship_y: int


class Terms:
    """The level's rules that a pilot has no need to see."""

    frame_limit: int
    tiers: int
    speeds_x: Annotated[Table[int], MAX_TIERS]
    speeds_y: Annotated[Table[int], MAX_TIERS]
    max_power: int
    prices: Annotated[Table[int], len(Ware)]
    wave_cash: int  # dropped when a whole wave is destroyed


class BarrageTerms(NamedTuple):
    rank: float
    speed_scale: float
    bullet_half: int
    damage: int
    rest_frames: int


class Patterns(NamedTuple):
    compiled: Compiled  # in the order of their names
    terms: BarrageTerms


class CompiledLevel(NamedTuple):
    """A level as the game runs it. Nothing in it changes."""

    start: Table[Status]  # one: setup, camera speed, and a new ship
    terms: Table[Terms]  # one
    terrain: Table[Row]
    scripts: Table[int]
    spawns: Table[Spawn]  # by falling camera_y. The camera waits at a core until it is destroyed
    checkpoints: Table[Checkpoint]  # by falling camera_y; the first is the start
    patterns: Patterns | None = None  # kernels take a CompiledLevel without them

    def __repr__(self) -> str:
        return f"<CompiledLevel: {len(self.terrain):,} rows, {len(self.spawns):,} bodies>"


class Outcome(IntEnum):
    PLAYING = 0
    CLEARED = 1
    GAME_OVER = 2
    TIME_UP = 3


class Happening(IntEnum):
    HIT = 0  # amount: damage
    SHOT_DOWN = 1  # a life is lost to damage
    CRUSHED = 2  # a life is lost to the scroll
    PICKUP = 3  # amount: its Kind
    KILL = 4  # amount: score
    TILES_BROKEN = 5  # amount: how many
    PURCHASE = 6  # amount: the Ware
    CHECKPOINT = 7  # amount: its number
    WAVE_DESTROYED = 8
    LEVEL_END = 9  # amount: the Outcome


class Event:
    happening: int
    body: int  # an id; 0 for none
    amount: int
    x: int
    y: int


class Progress:
    key: Wide  # of the random stream
    draws: Wide
    outcome: int
    level_frames: int
    next_id: int
    next_spawn: int
    checkpoint: int
    body_count: int
    lives_lost: int
    damage: int
    pickups: int
    wave_left: Annotated[Table[int], MAX_WAVES + 1]  # members not yet destroyed


class Gunner:
    """An enemy with a pattern."""

    id: int
    entry: int  # of the level's program
    rest: int  # frames until it may start


class World:
    status: Status
    progress: Progress
    bodies: Annotated[Table[Body], MAX_BODIES]  # the first body_count are live
    gunner_count: int
    gunners: Annotated[Table[Gunner], MAX_BODIES]
    event_count: int  # of the last frame
    events: Annotated[Table[Event], MAX_EVENTS]
    # Scratch, within a frame.
    gone: Annotated[Table[int], MAX_BODIES]
    before_x: Annotated[Table[int], MAX_BODIES]
    before_y: Annotated[Table[int], MAX_BODIES]


@step
def report(world: World, happening: int, body_id: int, amount: int, x: int, y: int) -> None:
    if world.event_count < MAX_EVENTS:
        event = world.events[world.event_count]
        event.happening, event.body, event.amount = happening, body_id, amount
        event.x, event.y = x, y
        world.event_count += 1


@step
def has_room(world: World) -> bool:
    return world.progress.body_count < MAX_BODIES


@step
def admit(world: World) -> None:
    """Give an id, and life, to the body that was just written after the last live one."""
    progress = world.progress
    world.bodies[progress.body_count].id = progress.next_id
    world.gone[progress.body_count] = False
    progress.next_id += 1
    progress.body_count += 1

"""All that a pilot knows of a frame.

Lengths are 16.16 pixels on the screen, with y down, and speeds are per frame.
"""

from enum import IntEnum
from typing import Annotated, NamedTuple

from pilotlab.kernel.structs import Table, Wide
from pilotlab.shmup.rules.traits import Detail, Traits

MAX_BODIES = 1024
MAX_ROWS = 1800  # with tiles of 16 pixels, a map position still fits 16.16
MAX_COLUMNS = 62
MAX_SCRIPT_WORDS = 16384
MAX_INPUT_DELAY = 32

# An input is a sum of these, and of a Ware times BUY.
LEFT, RIGHT, UP, DOWN, FIRE, FOCUS, BUY, BOMB = 1, 2, 4, 8, 16, 32, 64, 256
STEERINGS = (0, LEFT, RIGHT, UP, DOWN, LEFT | UP, RIGHT | UP, LEFT | DOWN, RIGHT | DOWN)

ARMOURED = -1  # a health: it stops bolts and takes no harm


class Ware(IntEnum):
    NOTHING = 0
    WEAPON = 1
    ENGINE = 2
    SHIELD = 3


class Kind(IntEnum):
    ENEMY = 0  # of a game that says no more
    SWARMER = 1
    LEADER = 2  # unseen and harmless: the head of a chain, or what is left of a destroyed link
    LINK = 3
    PART = 4
    LIMB = 5
    HOMER = 6
    LAUNCHER = 7
    TURRET = 8
    CORE = 9
    SHOT = 10
    SHELL = 11
    FRAGMENT = 12
    BULLET = 13  # of a pattern
    CASH = 14
    REPAIR = 15
    POWER = 16
    SHOP = 17
    BOLT = 18  # the ship's own
    SUPPLY = 19  # refills an outside ship's resource while that is over it


class Motion(IntEnum):
    """A body's updater."""

    LINEAR = 0
    SCRIPT = 1
    FOLLOW = 2  # takes the place that its link had a frame ago
    ATTACHED = 3  # keeps its offset from its link
    JOINTED = 4  # swings around its link
    HOMING = 5


class Gun(IntEnum):
    NONE = 0
    AIMED = 1
    LEFT = 2
    RIGHT = 3
    HOMER = 4
    SHELL = 5


class PathState:
    """All that the path interpreter changes."""

    x: int
    y: int
    phase: int  # a heading, with 16 fraction bits
    delta: int  # added to the phase each substep
    acceleration: int  # added to the delta each substep
    remaining: int  # substeps left of the current command
    cursor: int  # the next command, in words from the script's start
    mode: int  # a paths.Mode


class Script:
    """Which script a body runs, and how."""

    start: int  # in Observation.scripts
    window: int  # how many of its words were captured
    rate: int  # substeps a frame
    camera_anchor: int  # the camera's y that the path's coordinates refer to, if it rides the map


class Joint:
    length: int
    rest: int  # the heading that it swings about
    amplitude: int  # in heading steps
    phase: int  # of the swing, with 16 fraction bits
    rate: int  # added to that phase each frame


class Weapon:
    gun: int
    counter: int  # gains `rate` each frame, and fires on reaching `cycle`
    rate: int
    cycle: int  # 256 for an 8-bit counter, or the length of an animation
    shot_speed: int
    shot_life: int  # frames: a homer's life or a shell's fuse
    fragments: int  # of each shell; a shell holds its own count here


class Body:
    id: int  # positive, and never used twice in a run
    kind: int
    motion: int
    x: int  # the anchor
    y: int
    vx: int  # without the scroll; for a body that is not linear, its last move
    vy: int
    left: int  # the collision box, from the anchor
    top: int
    right: int
    bottom: int
    is_round: int  # the circle inside the box collides instead
    rides: int  # it moves with the map
    damage: int  # on contact
    health: int  # 0: bolts pass through it. A bolt holds its power here
    worth: int  # score, or a pickup's amount
    wave: int  # from 1; 0 for none
    link: int  # the id of its parent, or of the link ahead; always lower than its own
    offset_x: int  # from its parent, or from its path
    offset_y: int
    heading: int  # of a homer
    speed: int
    age: int  # frames
    life: int  # frames left; 0 for no limit
    path: PathState
    script: Script
    joint: Joint
    weapon: Weapon


class Row:
    """A row of the map. Bit n is column n."""

    blocked: Wide
    breakable: Wide  # the blocked tiles that a bolt destroys


class Setup:
    """What stays the same through a level."""

    width: int
    height: int
    tile_bits: int  # a tile's side is 2 to this power, in 16.16
    min_x: int  # where the ship's centre may be
    min_y: int
    max_x: int
    max_y: int
    half_width: int  # of the hull
    half_height: int
    is_round: int
    swept: int  # collisions count between frames too
    input_delay: int  # frames
    drift_gain: int
    drift_limit: int
    slant: int  # the share of its speeds that the ship has on a diagonal
    focus: int  # the share that it has with FOCUS; 0 where there is no such button
    reverse_speed: int
    reverse_limit: int
    bolt_speed: int  # 0 where the ship's gun is unknown
    bolt_half_height: int  # a bolt is as wide as the hull
    reload_frames: int
    grace_frames: int  # without harm, after a hit
    full_shield: int


class Ship:
    x: int
    y: int
    drift: int
    speed_x: int
    speed_y: int
    reload: int  # frames until it can fire
    grace: int
    shield: int  # the ship is lost at 0
    power: int  # of each bolt
    engine: int  # the speed tier, from 0
    lives: int
    cash: int
    score: int


class ScrollCamera:
    y: int  # of the screen's top on the map; it falls as the level goes on
    speed: int
    stop: int  # the y at which it waits
    furthest: int
    reserve: int  # how far it may still reverse


class Status:
    run: int  # changes whenever the world jumps: a new level or a new life
    frame: int
    setup: Setup
    ship: Ship
    camera: ScrollCamera
    prices: Annotated[Table[int], len(Ware)]  # 0: not for sale
    pending: Annotated[Table[int], MAX_INPUT_DELAY]  # inputs yet to take effect, oldest first


class Observation(NamedTuple):
    status: Table[Status]  # one
    bodies: Table[Body]  # by rising id
    terrain: Table[Row]  # the whole map, top row first; may be empty
    scripts: Table[int]
    traits: Table[Traits] | None = None  # one, of an outside game
    details: Table[Detail] | None = None  # one for each body, if any of those needs it

"""What a shmup recording holds. This loads no compiled code.

A frame is an observation, the decision made on it, and the events of the step that followed.
"""

from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import msgspec
from msgspec import Meta, Struct

from pilotlab.blackbox.layout import Channel
from pilotlab.kernel.structs import dtype_of
from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.pilot.decision import Decision, Work
from pilotlab.shmup.play.arena_info import Arena
from pilotlab.shmup.play.tables import Layout, layout_of
from pilotlab.shmup.rules.observation import BOMB, MAX_BODIES, Body, Row, Status
from pilotlab.shmup.rules.traits import Detail, Traits
from pilotlab.shmup.world.level import Level

WORLD = "shmup"
MANEUVER = "maneuver"  # the planner's name as a pilot
AGENT = "agent"  # that of a Gymnasium agent
MAX_FRAMES = 500_000
MAX_EVENTS = 2_000_000
MAX_LEVELS = 100
MAX_GIVEN_VALUES = 4096
MAX_PICTURE_SIDE = 2048
MAX_CHECKPOINT_BYTES = 32 * 2**20
CHECKPOINT_FRAMES = 50
MAX_STRETCH_FRAMES = 1000  # from one checkpoint to the next

Word = Annotated[str, Meta(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
Name = Annotated[str, Meta(max_length=200)]
Sentence = Annotated[str, Meta(max_length=500)]
FrameNumber = Annotated[int, Meta(ge=0, le=2**30)]


class Campaign(Struct, frozen=True, tag_field="kind", tag="campaign"):
    """Levels in a row."""

    levels: Annotated[tuple[Level, ...], Meta(min_length=1, max_length=MAX_LEVELS)]
    seed: int

    @property
    def title(self) -> str:
        return ", ".join(level.name for level in self.levels)


class Attached(Struct, frozen=True, tag_field="kind", tag="attached"):
    """Someone else's game. Its observations are turned so that the ship faces up, and scaled."""

    name: Annotated[str, Meta(max_length=200)]
    protocol: int
    edges: tuple[float, float, float, float]  # left, top, right and bottom, in the game's units
    facing: Word
    px_per_unit: float

    @property
    def title(self) -> str:
        return self.name


class Emulated(Struct, frozen=True, kw_only=True, tag_field="kind", tag="emulated"):
    """A game in an emulator. Its map and its ROM are only recognised by these, never held."""

    name: Name
    map: Annotated[str, Meta(max_length=255)]  # the stem of its file
    map_sha256: Name
    emulator: Name  # with its version
    rom_sha256: Name
    seed: int
    aspect: Annotated[float, Meta(ge=0.1, le=10)]  # of the picture, as a screen showed it
    exact_states: bool  # that emulator saves the same bytes in every run
    px_per_unit: float
    opening: tuple[tuple[int, int], ...]  # buttons, and for how many frames, before frame 0
    earlier: bytes = b""  # the packed commands from frame 0 to the recording's first

    @property
    def title(self) -> str:
        return self.name


# A union, tagged by `kind`; each member has a `title`.
GameInfo: TypeAlias = Campaign | Arena | Attached | Emulated


class PilotInfo(Struct, frozen=True, omit_defaults=True):
    name: Word
    planner: PlannerConfig | None = None  # the settings in effect


class Layouts(Struct, frozen=True):
    status: Layout
    body: Layout
    row: Layout
    decision: Layout
    traits: Layout | None = None
    detail: Layout | None = None


LAYOUTS = Layouts(*map(layout_of, (Status, Body, Row, Decision, Traits, Detail)))


class Header(Struct, frozen=True, kw_only=True):
    game: GameInfo
    pilot: PilotInfo
    pilot_version: FrameNumber = 0  # `open_black_box` fills it in; 0 for unknown
    fps: Annotated[float, Meta(ge=1, le=1000)]
    first_frame: FrameNumber = 0  # above 0, the run began at its first checkpoint
    first_level: FrameNumber = 0
    layouts: Layouts = LAYOUTS


class ShipState(Struct, frozen=True, gc=False):
    x_px: float  # on the screen
    y_px: float
    shield: int
    lives: int
    score: int
    cash: int


class DecisionOutcome(Struct, frozen=True, gc=False):
    stage: Word
    mission: Word
    target: int
    maneuvers: int
    verified: bool
    contact_frame: int
    contact_id: int
    clearance_px: float
    destroyed: int
    tiles_broken: int
    collected: int


COUNTERS: tuple[str, ...] = dtype_of(Work).names or ()

if TYPE_CHECKING:
    WorkCounts: TypeAlias = Any
else:
    WorkCounts = msgspec.defstruct(
        "WorkCounts", [(name, int | None, None) for name in COUNTERS], frozen=True, gc=False
    )


class GameEvent(Struct, frozen=True, gc=False):
    what: Word  # a Happening, in lower case
    body: int
    amount: int
    x_px: float
    y_px: float


class FrameMessage(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    frame: FrameNumber
    run: int
    ship: ShipState
    camera_y_px: float
    bodies: Annotated[int, Meta(ge=0, le=MAX_BODIES)]
    command: Annotated[int, Meta(ge=0, lt=2 * BOMB)]
    decision: DecisionOutcome | None = None  # of a pilot that plans
    work: WorkCounts | None = None
    decision_ms: Annotated[float, Meta(ge=0)] | None = None  # CPU time
    events: Annotated[tuple[GameEvent, ...], Meta(max_length=1024)] = ()
    has_traits: bool = False
    has_details: bool = False
    # Status, bodies, decision, traits and details: the next piece of a zstd stream that starts
    # at each checkpoint.
    tables: bytes = b""
    terrain: bytes | None = None  # these two are packed alone, and only where they have changed
    scripts: bytes | None = None


class CheckpointMessage(Struct, frozen=True, omit_defaults=True):
    """Packed snapshots, from just before this frame's decision."""

    frame: FrameNumber
    pilot: bytes
    game: bytes | None = None


class Totals(Struct, frozen=True):
    """Since the game began."""

    lives_lost: int = 0
    damage: int = 0
    pickups: int = 0
    score: int = 0


class Timing(Struct, frozen=True):
    mean: float
    median: float
    p99: float
    max: float


class Summary(Struct, frozen=True, kw_only=True):
    cleared: bool
    outcome: Word  # an Outcome, in lower case; `playing` where a limit of frames ended the run
    frames: int  # in this run
    lives_lost: int
    damage: int
    pickups: int
    score: int
    state_hash: str
    decision_ms: Timing | None = None
    notes: Annotated[tuple[Sentence, ...], Meta(max_length=32)] = ()  # on the game and the pilot

    def in_words(self) -> str:
        ending = {"time_up": "out of time", "playing": "still playing"}.get(self.outcome)
        return (
            f"{ending or self.outcome.replace('_', ' ')} after {self.frames:,} frames:"
            f" {self.lives_lost} {'life' if self.lives_lost == 1 else 'lives'} lost,"
            f" damage {self.damage:,}, pickups {self.pickups:,}, score {self.score:,}"
        )


class Given(Struct, frozen=True):
    """What a Gymnasium agent chose this frame's input from, flattened."""

    frame: FrameNumber
    observation: Annotated[tuple[float, ...], Meta(max_length=MAX_GIVEN_VALUES)]


class ScreenMessage(Struct, frozen=True, gc=False):
    """An emulator as this frame was observed, and the buttons that were then held."""

    frame: FrameNumber
    buttons: int  # a bit for each, in libretro's order
    ram_crc32: int
    width: Annotated[int, Meta(ge=1, le=MAX_PICTURE_SIDE)]
    height: Annotated[int, Meta(ge=1, le=MAX_PICTURE_SIDE)]
    picture: bytes  # rows of RGB: the next piece of a zstd stream that starts at each checkpoint


class CloseCall(Struct, frozen=True):
    """A bullet at its nearest to the ship."""

    frame: FrameNumber  # of the recording
    x_px: float  # of the ship in that frame
    y_px: float
    gap_px: float  # to the playtest's own hit box; 0 for a hit
    body: int = 0  # the bullet's id


class CloseCalls(Struct, frozen=True):
    """What a playtest found in its run, the tightest first."""

    calls: Annotated[tuple[CloseCall, ...], Meta(max_length=100)]


FRAMES = Channel("/shmup/frames", FrameMessage)
CHECKPOINTS = Channel("/shmup/checkpoints", CheckpointMessage)
SUMMARY = Channel("/shmup/summary", Summary)
GIVEN = Channel("/shmup/agent", Given)
SCREENS = Channel("/shmup/screens", ScreenMessage)
CLOSE_CALLS = Channel("/shmup/close_calls", CloseCalls)

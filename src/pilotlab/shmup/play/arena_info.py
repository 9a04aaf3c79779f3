"""An arena as a recording describes it: one ship, and a pattern or a log. It loads no Numba."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field
from msgspec.structs import force_setattr

from pilotlab.core.errors import InputError

MAX_ARENA_FRAMES = 36_000
MAX_PATTERN_CHARACTERS = 2**20
MAX_SIDE_PX = 2048

Shape = Literal["circle", "box"]  # a box is a square, and its radius is half its side
Side = Annotated[float, Meta(ge=32, le=MAX_SIDE_PX)]
Place = Annotated[float, Meta(ge=-2048, le=4096)]
Radius = Annotated[float, Meta(ge=0, le=256)]


class ArenaRules(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The field, the ship and the bullets of a playtest.

    Speeds are pixels a frame. Without places, those of the 320 x 480 field are scaled.
    """

    field_px: tuple[Side, Side] = (320.0, 480.0)
    emitter_px: tuple[Place, Place] | None = None
    emitter_direction_deg: Annotated[float, Meta(ge=0, le=360)] = 180.0  # clockwise from up
    # In the pattern's units. A playtest chooses these two where they are None, and a recording
    # that has None ran with 0.
    emitter_speed: Annotated[float, Meta(ge=0, le=100)] | None = None
    bullet_margin_px: Annotated[float, Meta(ge=0, le=2048)] | None = None  # round the field
    start_px: tuple[Place, Place] | None = None
    margin_px: Annotated[float, Meta(ge=0, le=256)] = 4.0  # from the ship's centre to the edges
    ship_speed_px: Annotated[float, Meta(ge=0.125, le=32)] = 4.0
    focus_speed_px: Annotated[float, Meta(ge=0, le=32)] | None = None  # half speed; 0 for no focus
    fast_diagonals: bool = False  # full speed along both axes at once
    ship_shape: Shape = "circle"
    ship_radius_px: Radius = 2.0
    bullet_shape: Shape = "circle"
    bullet_radius_px: Annotated[float, Meta(ge=0.125, le=256)] = 3.0
    # By a bullet's label; 0 makes it harmless.
    label_radii_px: Annotated[dict[str, Radius], Meta(max_length=1024)] = field(
        default_factory=dict
    )
    speed_scale: Annotated[float, Meta(gt=0, le=100)] = 1.0  # pixels a frame for a speed of 1
    # A script that ends within so many frames starts again.
    repeat_frames: Annotated[int, Meta(ge=0, le=MAX_ARENA_FRAMES)] = 0

    def __post_init__(self) -> None:
        width, height = self.field_px
        if self.emitter_px is None:
            force_setattr(self, "emitter_px", (width / 2, height * 5 / 24))
        if self.start_px is None:
            force_setattr(self, "start_px", (width / 2, height * 5 / 6))
        if self.focus_speed_px is None:
            force_setattr(self, "focus_speed_px", self.ship_speed_px / 2)
        if (self.focus_speed_px or 0) > self.ship_speed_px:
            raise InputError("the focus speed cannot be above the ship's speed")
        (x, y), margin = self.start, self.margin_px
        if not (margin <= x <= width - margin and margin <= y <= height - margin):
            raise InputError(f"the ship must start in the field, {margin:g} pixels from its edges")

    @property
    def start(self) -> tuple[float, float]:
        assert self.start_px is not None
        return self.start_px

    @property
    def emitter(self) -> tuple[float, float]:
        assert self.emitter_px is not None
        return self.emitter_px


class Arena(Struct, frozen=True, kw_only=True, tag_field="kind", tag="arena"):
    """One touch ends the game; lasting `frames` clears it."""

    name: Annotated[str, Meta(max_length=4096)]
    pattern: Annotated[str, Meta(max_length=MAX_PATTERN_CHARACTERS)] | None = None  # BulletML
    log: bytes | None = None  # or else the bullets themselves, as `arena_log` packs them
    rules: ArenaRules = field(default_factory=ArenaRules)
    rank: Annotated[float, Meta(ge=0, le=1)] = 0.5
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1)] = 0
    frames: Annotated[int, Meta(ge=1, le=MAX_ARENA_FRAMES)] = 1200

    def __post_init__(self) -> None:
        if (self.pattern is None) == (self.log is None):
            raise InputError("an arena needs either a pattern or a log")

    @property
    def title(self) -> str:
        return self.name if self.pattern is None else f"{self.name}, rank {self.rank:g}"

"""A level as its file states it: in pixels, degrees and frames, with y down and heading 0 up."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

MAX_FILE_BYTES = 2**20

Name = Annotated[str, Meta(min_length=1, max_length=80)]
Offset = Annotated[float, Meta(ge=-1000, le=1000)]
Size = Annotated[float, Meta(ge=1, le=256)]
Speed = Annotated[float, Meta(gt=0, le=32)]
Degrees = Annotated[float, Meta(ge=-36000, le=36000)]
Steps = Annotated[int, Meta(ge=1, le=100_000)]
Frames = Annotated[int, Meta(ge=0, le=10_000)]
Period = Annotated[int, Meta(ge=1, le=10_000)]
Amount = Annotated[int, Meta(ge=0, le=100_000)]
FireRate = Annotated[int, Meta(ge=0, le=255)]
Tiers = Annotated[tuple[Speed, ...], Meta(min_length=1, max_length=8)]


class _Table(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class _Command(_Table, frozen=True, tag_field="do", tag=str.lower):
    pass


class Origin(_Command, frozen=True):
    x: Offset
    y: Offset


class Curve(_Command, frozen=True):
    """A step is one pixel. Without a heading, it goes on from the present one."""

    steps: Steps
    heading: Degrees | None = None
    turn: Degrees = 0  # clockwise, spread evenly over the steps
    tighten: Degrees = 0  # a further turn, at a rate that grows from nothing


class Delay(_Command, frozen=True):
    steps: Steps


class Label(_Command, frozen=True):
    name: Name


class Jump(_Command, frozen=True):
    to: Name


class Random(_Command, frozen=True):
    to: Annotated[tuple[Name, ...], Meta(min_length=1, max_length=8)]


class End(_Command, frozen=True):
    pass


Command = Origin | Curve | Delay | Label | Jump | Random | End
Commands = Annotated[tuple[Command, ...], Meta(min_length=1, max_length=256)]


class Gun(_Table, frozen=True):
    """It fires by an 8-bit counter (`rate`), or once in an animation of `period` frames."""

    fires: Literal["aimed", "left", "right", "homer", "shell"]
    rate: FireRate | None = None
    period: Period | None = None
    phase: Frames = 0  # the frame of the animation in which it fires
    speed: Speed | None = None
    life: Period | None = None  # a homer's life or a shell's fuse
    fragments: Annotated[int, Meta(ge=1, le=32)] = 8

    def __post_init__(self) -> None:
        if (self.rate is None) == (self.period is None):
            raise ValueError("needs either a rate or a period")
        if self.phase >= (self.period or 1):
            raise ValueError("its phase needs a period that is longer")


class Part(_Table, frozen=True):
    enemy: Name
    x: Offset = 0
    y: Offset = 0


class Limb(_Table, frozen=True):
    """A chain of segments, each of which swings about the one before."""

    enemy: Name
    segments: Annotated[int, Meta(ge=1, le=32)]
    length: Annotated[float, Meta(ge=1, le=64)] = 12  # of each segment
    heading: Degrees = 180
    swing: Annotated[float, Meta(ge=-180, le=180)] = 45
    period: Period = 100
    lag: Frames = 5  # of each segment's swing behind the one before
    tip: Name | None = None  # the enemy that the last segment is, if another


class Enemy(_Table, frozen=True):
    symbol: Annotated[str, Meta(min_length=1, max_length=1)] | None = None  # on the map
    size: tuple[Size, Size] = (12, 12)
    health: Annotated[int, Meta(ge=1, le=100_000)] = 1
    armoured: bool = False
    core: bool = False
    damage: Amount = 8
    score: Amount = 50
    gun: Gun | None = None
    parts: Annotated[tuple[Part, ...], Meta(max_length=32)] = ()
    limbs: Annotated[tuple[Limb, ...], Meta(max_length=8)] = ()
    pattern: Annotated[str, Meta(min_length=1, max_length=256)] | None = None

    def __post_init__(self) -> None:
        if self.core and self.armoured:
            raise ValueError("a core cannot be armoured, or the level would never end")


class Wave(_Table, frozen=True):
    row: Amount  # it starts as this row, counted from 0 at the bottom, comes to the screen's top
    enemy: Name
    path: Name
    count: Annotated[int, Meta(ge=1, le=128)] = 1
    speed: Annotated[int, Meta(ge=1, le=64)] = 3  # steps a frame
    delay: Frames | None = None  # between members
    wait: Frames = 0  # before the first member
    fire_rate: FireRate | None = None
    chain: bool = False
    mirror: bool = False
    rides: bool = False  # the path moves with the map
    offset: tuple[Offset, Offset] = (0, 0)
    spread: tuple[Offset, Offset] = (0, 0)  # a further offset, from each member to the next

    def __post_init__(self) -> None:
        if self.chain and (self.delay == 0 or self.spread != (0, 0)):
            raise ValueError("a chain's links follow each other: no spread, and no delay of 0")


class Field(_Table, frozen=True):
    width: Annotated[int, Meta(ge=64, le=1984)] = 320
    height: Annotated[int, Meta(ge=64, le=1200)] = 192
    tile: Literal[8, 16, 32] = 16
    scroll_speed: Annotated[float, Meta(ge=0.125, le=32)] = 1
    reverse_speed: Annotated[float, Meta(ge=0, le=32)] = 1
    reverse_limit: Annotated[float, Meta(ge=0, le=512)] = 48
    time_limit: Annotated[int, Meta(ge=1, le=1_000_000)] | None = None  # frames


class Ship(_Table, frozen=True):
    hull: tuple[Size, Size] = (12, 12)
    speeds_x: Tiers = (3, 5, 7)
    speeds_y: Tiers = (3, 4, 5)
    drift_gain: Annotated[float, Meta(ge=0, le=32)] = 0.25
    drift_limit: Annotated[float, Meta(ge=0, le=32)] = 1.5
    shield: Annotated[int, Meta(ge=1, le=100_000)] = 39
    lives: Annotated[int, Meta(ge=1, le=99)] = 3
    bolt_speed: Annotated[float, Meta(ge=1, le=32)] = 10
    reload: Period = 8
    grace: Frames = 12
    max_power: Annotated[int, Meta(ge=1, le=99)] = 4

    def __post_init__(self) -> None:
        if len(self.speeds_x) != len(self.speeds_y):
            raise ValueError("speeds_x and speeds_y must have the same number of tiers")


class Prices(_Table, frozen=True):
    """0 takes a ware off sale."""

    weapon: Amount = 400
    engine: Amount = 300
    shield: Amount = 150


class Pickups(_Table, frozen=True):
    cash: Amount = 50
    wave_cash: Amount = 100  # dropped by a wave that is destroyed whole
    repair: Amount = 12


class Barrage(_Table, frozen=True):
    """What all the level's patterns share."""

    rank: Annotated[float, Meta(ge=0, le=1)] = 0.5
    speed_scale: Speed = 1  # pixels a frame for a speed of 1
    bullet_size: Size = 4
    damage: Amount = 4
    rest: Frames = 25  # before a pattern starts again


class Level(_Table, frozen=True, kw_only=True):
    """A map, and the enemies that enter it. A notebook shows the map."""

    format: Literal[1]
    name: Name
    fps: Annotated[int, Meta(ge=1, le=240)] = 25
    map: Annotated[str, Meta(max_length=MAX_FILE_BYTES)]
    waves: Annotated[tuple[Wave, ...], Meta(max_length=2048)] = ()
    enemies: Annotated[dict[str, Enemy], Meta(max_length=256)] = field(default_factory=dict)
    paths: Annotated[dict[str, Commands], Meta(max_length=1024)] = field(default_factory=dict)
    # BulletML texts, by the names that enemies give.
    patterns: Annotated[dict[str, str], Meta(max_length=256)] = field(default_factory=dict)
    field: Field = Field()
    ship: Ship = Ship()
    prices: Prices = Prices()
    pickups: Pickups = Pickups()
    barrage: Barrage = Barrage()

    def __repr__(self) -> str:
        return f"<Level '{self.name}': {self.rows:,} rows, {len(self.waves):,} waves>"

    @property
    def rows(self) -> int:
        return sum(1 for line in self.map.splitlines() if line.strip())

    def _repr_png_(self) -> bytes:
        from pilotlab.core.video import encode_png
        from pilotlab.shmup.world.map_picture import draw_map

        return encode_png(draw_map(self.map))

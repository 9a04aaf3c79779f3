"""The messages of the attach protocol. Lengths are in the game's units, and speeds per frame."""

import re
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import msgspec
from msgspec import Meta, Struct

from pilotlab.core.errors import InputError
from pilotlab.files.documents import convert
from pilotlab.shmup.rules.observation import MAX_INPUT_DELAY, MAX_ROWS, MAX_SCRIPT_WORDS
from pilotlab.shmup.rules.traits import MAX_BARRELS

VERSIONS = (1, 2)  # the second only adds keys
VERSION = VERSIONS[-1]
MAX_MESSAGE_BYTES = 8 * 2**20
MAX_SENT_BODIES = 50_000
MAX_AHEAD = 128

Place = Annotated[float, Meta(ge=-1e9, le=1e9)]
Size = Annotated[float, Meta(ge=0, le=1e9)]
Positive = Annotated[float, Meta(ge=1e-6, le=1e9)]
Share = Annotated[float, Meta(ge=0.01, le=1)]
Points = Annotated[float, Meta(ge=0, le=1e6)]
Count = Annotated[int, Meta(ge=0, le=10**6)]
Score = Annotated[int, Meta(ge=-(2**62), le=2**62)]
Word = Annotated[int, Meta(ge=-(2**31), lt=2**31)]
Id = Annotated[str, Meta(max_length=200)] | int | float
# Not tuple[Size, Size]: in a union with a bounded number, that crashes msgspec 0.23.
Speed = Size | Annotated[tuple[Size, ...], Meta(min_length=2, max_length=2)]
Facing = Literal["up", "right", "down", "left"]
BodyKind = Literal["enemy", "boss", "bullet", "pickup", "supply", "harmless", "own_shot"]


class StrictObject(Struct, kw_only=True, forbid_unknown_fields=True):
    pass


class Edges(StrictObject):
    left: Place
    top: Place
    right: Place
    bottom: Place


class Shape(StrictObject):
    w: Size | None = None
    h: Size | None = None
    r: Size | None = None

    def __post_init__(self) -> None:
        if (self.w is None) != (self.h is None) or (self.w is None) == (self.r is None):
            raise ValueError("give either w and h, for a box, or r, for a circle")


class BarrelSpec(StrictObject):
    x: Place = 0.0
    y: Place = 0.0
    vx: Place | None = None
    vy: Place | None = None


class GunSpec(StrictObject):
    speed: Positive
    reload_frames: Count
    length: Size | None = None
    width: Size | None = None
    barrels: Annotated[tuple[BarrelSpec, ...], Meta(max_length=MAX_BARRELS)] = ()
    at_once: Count = 0
    reach: Positive | None = None
    steered: bool = False
    over_terrain: bool = False
    tap: bool = False


class InertiaSpec(StrictObject):
    ramp_frames: Annotated[float, Meta(ge=0, le=1e3)] = 0.0
    coast_frames: Annotated[float, Meta(ge=0, le=1e9)] = 0.0
    start: Annotated[float, Meta(ge=0, le=1)] = 0.0
    turn: Literal["stop", "push", "brake", "keep"] = "stop"
    curve: Literal["linear", "exponential"] = "linear"


class ThrottleSpec(StrictObject):
    slow: Size
    fast: Positive
    cruise: Size | None = None
    gain: Positive | None = None
    settle: Positive | None = None

    def __post_init__(self) -> None:
        if not self.slow <= (self.slow if self.cruise is None else self.cruise) <= self.fast:
            raise ValueError("slow, cruise and fast must rise in that order")


class ResourceSpec(StrictObject):
    full: Positive
    enough: Size | None = None


class BombSpec(StrictObject):
    wait: Annotated[int, Meta(ge=0, le=MAX_INPUT_DELAY)] = 0
    lasts: Count = 0


class ShipSpec(Shape, kw_only=True):
    speed: Speed
    diagonal: Share = 1.0
    focus: Share | None = None
    range: Edges | None = None
    gun: GunSpec | None = None
    grace_frames: Count = 0
    inertia: InertiaSpec | None = None
    throttle: ThrottleSpec | None = None
    resource: ResourceSpec | None = None
    bomb: BombSpec | None = None


class Message(StrictObject, tag_field="pilotlab"):
    pass


class Hello(Message, tag="hello"):
    version: int
    field: Edges
    ship: ShipSpec
    name: Annotated[str, Meta(max_length=200)] = "an attached game"
    fps: Annotated[float, Meta(ge=1, le=1000)] = 60.0
    input_delay: Annotated[int, Meta(ge=0, le=MAX_INPUT_DELAY)] = 0
    facing: Facing = "up"
    swept: bool = False
    tile: Positive | None = None
    deadly_terrain: bool = False


class ShipNow(StrictObject):
    x: Place
    y: Place
    speed: Speed | None = None
    shield: Points | None = None
    lives: Count | None = None
    grace: Count = 0
    reload: Count | None = None
    power: Points = 1.0
    vx: Place | None = None
    vy: Place | None = None
    gun: GunSpec | None = None
    resource: Size | None = None
    bombs: Count | None = None


class WeaponNow(StrictObject):
    aim: Literal["ship", "left", "right"]
    speed: Positive
    period: Annotated[int, Meta(ge=1, le=10**6)]
    wait: Annotated[int, Meta(ge=1, le=10**6)]


class ScriptNow(StrictObject):
    """The fields of a rules Script and PathState, as they are."""

    start: Word
    window: Word
    rate: Word
    x: Word
    y: Word
    phase: Word = 0
    delta: Word = 0
    acceleration: Word = 0
    remaining: Word = 0
    cursor: Word = 0
    resting: bool = False


class BodyNow(Shape, kw_only=True, omit_defaults=True):
    id: Id
    x: Place
    y: Place
    kind: BodyKind = "enemy"
    vx: Place | None = None
    vy: Place | None = None
    damage: Points | None = None
    health: Annotated[float, Meta(ge=-1, le=1e6)] | None = None
    life: Count = 0
    on_map: bool = False
    follows: Id | None = None
    attached_to: Id | None = None
    ahead: Annotated[tuple[tuple[Place, Place], ...], Meta(max_length=MAX_AHEAD)] = ()
    script: ScriptNow | None = None
    weapon: WeaponNow | None = None
    worth: Annotated[float, Meta(ge=-1e6, le=1e6)] | None = None
    refill: Size | None = None
    angle: Place | None = None
    spin: Place | None = None
    length: Size | None = None
    x2: Place | None = None
    y2: Place | None = None
    wait: Count = 0

    def __post_init__(self) -> None:
        Shape.__post_init__(self)
        ends = self.x2 is not None, self.y2 is not None, self.length is not None
        if any(ends) and (self.r is None or ends not in ((1, 1, 0), (0, 0, 1))):
            raise ValueError("give r with either x2 and y2, for a segment, or length, for a laser")


class CameraNow(StrictObject):
    x: Place = 0.0
    y: Place = 0.0
    speed: Size | None = None


class TerrainNow(StrictObject):
    rows: Annotated[
        tuple[Annotated[str, Meta(max_length=MAX_ROWS)], ...], Meta(max_length=MAX_ROWS)
    ]
    left: Place = 0.0
    top: Place = 0.0


class Report(Message, kw_only=True):
    """What the step before a message came to."""

    score: Score | None = None
    hit_by: Id | None = None
    collected: Annotated[tuple[Id, ...], Meta(max_length=256)] = ()


class Frame(Report, tag="frame"):
    ship: ShipNow
    bodies: Annotated[tuple[BodyNow, ...], Meta(max_length=MAX_SENT_BODIES)]
    camera: CameraNow | None = None
    terrain: TerrainNow | None = None
    scripts: Annotated[tuple[Word, ...], Meta(max_length=MAX_SCRIPT_WORDS)] | None = None


class End(Report, tag="end"):
    outcome: Literal["cleared", "game_over", "time_up"]


class Input(TypedDict):
    """Directions are as seen on the screen."""

    frame: int
    left: bool
    right: bool
    up: bool
    down: bool
    fire: bool
    focus: bool
    bomb: NotRequired[bool]  # only for a ship that has one
    stop: bool


class _Envelope(Struct):
    pilotlab: str
    version: float | None = None


_TYPES: dict[str, type[Hello | Frame | End]] = {"hello": Hello, "frame": Frame, "end": End}
# Not strict, as many engines write every number as a float, and booleans as 0 and 1.
_DECODER = msgspec.json.Decoder(Hello | Frame | End, strict=False)


def released(frame: int, has_bomb: bool) -> Input:
    """The last input of a run."""
    held = dict.fromkeys(
        ("left", "right", "up", "down", "fire", "focus", *["bomb"] * has_bomb), False
    )
    return {"frame": frame, **held, "stop": True}  # type: ignore[typeddict-item]


def parse(text: bytes) -> Hello | Frame | End:
    if len(text) > MAX_MESSAGE_BYTES:
        raise InputError(f"the message is longer than {MAX_MESSAGE_BYTES // 2**20} MiB")
    try:
        try:
            message: Hello | Frame | End = _DECODER.decode(text)
        except msgspec.ValidationError as error:
            raise _explained(text, error) from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"the message is not valid JSON: {error}{_near(text, error)}") from None
    except RecursionError:
        raise InputError("the message is nested too deeply") from None
    if isinstance(message, Hello) and message.version not in VERSIONS:
        raise _other_version(message.version)
    return message


def _near(text: bytes, error: Exception) -> str:
    """The user never sees the line, so a byte's number alone would not help."""
    if not (found := re.search(r"\(byte (\d+)\)", str(error))):
        return ""
    at = int(found[1])
    return f", near {text[max(at - 30, 0) : at + 15].decode(errors='replace')!r}"


def as_text(message: object) -> bytes:
    """A message from a game in this process, which may hold NumPy's numbers."""
    try:
        return msgspec.json.encode(message, enc_hook=_plain)
    except (TypeError, RecursionError) as error:
        raise InputError(f"the message cannot be written as JSON: {error}") from None


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"it holds a {type(value).__name__}")
    return value.tolist()


def _explained(text: bytes, error: msgspec.ValidationError) -> InputError:
    try:
        envelope = msgspec.json.decode(text, type=_Envelope, strict=False)
    except msgspec.ValidationError:
        envelope = _Envelope("")
    if envelope.pilotlab not in _TYPES:
        return InputError('a message is an object whose "pilotlab" is "hello", "frame" or "end"')
    if envelope.pilotlab == "hello" and envelope.version not in (None, *VERSIONS):
        return _other_version(envelope.version)
    cause, _, place = str(error).partition(" - at `$")
    plain = InputError(cause[0].lower() + cause[1:], place=place.strip(".`"))
    try:  # `convert` suggests names, but it is strict, and so may stop at something else
        convert(msgspec.json.decode(text), _TYPES[envelope.pilotlab])
    except InputError as helpful:
        return helpful if helpful.place == plain.place and "; " in helpful.cause else plain
    return plain


def _other_version(version: float | None) -> InputError:
    return InputError(
        f"is {version:g}, but this pilotlab speaks versions 1 to {VERSION}", place="version"
    )

"""A replay as its file has it, in the game's units with y down, and the reasons to refuse one."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Meta, UnsetType

from pilotlab.race.record.samples import Count

SCHEMA = "ald.recorded-replay"
MAX_BYTES = 8 * 2**20
MAX_TICKS = 900
MAX_SENSORS = 20
MAX_METRICS = 64  # in a frame
TICK_HZ = 60
EVERY = 6  # ticks between samples

Faults = Iterator[tuple[str, str]]  # place, cause

_State = Annotated[float, Meta(ge=-1e9, le=1e9)]
_Reading = Annotated[float, Meta(ge=-1e12, le=1e12)]
_Setting = Annotated[float, Meta(ge=-1e6, le=1e6)]
_Command = Annotated[float, Meta(ge=-1, le=1)]
_Hash = Annotated[str, Meta(pattern=r"^[0-9a-fA-F]{64}\Z")]
_Metrics = dict[Annotated[str, Meta(min_length=1, max_length=96)], _Reading | None]

_MAX_RAYS, _MAX_OTHER_SENSORS = 13, 7
_SNOWMOBILE, _HANDBRAKE = 2, 2  # a vehicle type, and an output
# How the tool records. Another value changes the meaning of nothing that is shown.
_USUAL = {
    **{"execution_backend": "cpu", "math_profile": "proton"},
    **{"collision_elimination": False, "idle_elimination": False},
    **{"policy_weights_verified": True, "sampling_method": "single_native_bench_trace"},
    **{"population": 1, "warmup_ticks": 0, "seed": 0},
}


class Controls(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """In the order that `output_ids` counts them."""

    steering: _Command
    acceleration: _Command
    handbrake: _Command
    brake: _Command
    boost: _Command


class Decision(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    tick: Count  # before whose physics it was made
    inputs: tuple[_Reading, ...]


class Frame(msgspec.Struct, frozen=True, kw_only=True):
    tick: Count
    x: _State
    y: _State
    rotation: _State  # clockwise on the screen, from straight up
    vx: _State
    vy: _State
    active: bool
    angular_velocity: _State | None = None
    boost_energy: _State | None = None
    collision_count: Count | None = None
    update_count: Count | None = None
    metrics: Annotated[_Metrics, Meta(max_length=MAX_METRICS)] = {}
    # Version 2 has these. Its `decision` is None until the first one.
    controls: Controls | None = None
    applied_controls: Controls | None = None
    decision: Decision | UnsetType | None = UNSET


class Sensor(msgspec.Struct, frozen=True, rename="pascal"):
    kind: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_]{1,40}\Z")] = msgspec.field(name="$type")
    degrees: Annotated[float, Meta(ge=-360, le=360)] | None = None  # positive is right
    length: Annotated[float, Meta(ge=1, le=10_000)] | None = None
    max_acceleration: Annotated[float, Meta(gt=0, le=1e6)] | None = None
    max_distance: Annotated[float, Meta(gt=0, le=1e6)] | None = None
    min_lookahead_distance: _Setting | None = None
    max_lookahead_distance: _Setting | None = None

    def __post_init__(self) -> None:
        if self.kind == "raycast" and None in (self.degrees, self.length):
            raise ValueError("a raycast needs Degrees and Length")


class Telemetry(msgspec.Struct, frozen=True):
    sensors: Annotated[tuple[Sensor, ...], Meta(min_length=1, max_length=MAX_SENSORS)]
    output_ids: Annotated[tuple[Annotated[int, Meta(ge=0, le=4)], ...], Meta(min_length=1)]
    source: Literal["native_cached_inference"] | None = None
    state_phase: Literal["post_physics"] | None = None
    decision_phase: Literal["pre_physics_at_decision_tick"] | None = None
    controls: Literal["raw_network_commands_and_native_normalized_controls"] | None = None

    def __post_init__(self) -> None:
        if len(set(self.output_ids)) < len(self.output_ids):
            raise ValueError("output_ids names a control twice")


class Replay(msgspec.Struct, frozen=True, kw_only=True):
    version: Literal[1, 2]
    kind: Literal["fresh_cpu_evaluation"]
    physics_hz: float
    control_hz: float
    sample_interval_ticks: int
    first_sample_tick: int
    requested_ticks: Annotated[int, Meta(ge=1, le=MAX_TICKS)]
    vehicle_type: Annotated[int, Meta(ge=0, le=3)]
    track_sha256: _Hash
    network_sha256: _Hash
    position_units: Literal["game_world_units"] | None = None
    velocity_units: Literal["game_world_units_per_second"] | None = None
    rotation_units: Literal["radians"] | None = None
    telemetry: Telemetry | None = None
    frames: tuple[Frame, ...]


def replay_faults(replay: Replay) -> Faults:
    """Lazy, so that each check may rely on those before it."""
    fixed = {"physics_hz": TICK_HZ, "control_hz": TICK_HZ, "sample_interval_ticks": EVERY}
    for key, value in (*fixed.items(), ("first_sample_tick", 1)):
        if getattr(replay, key) != value:
            yield key, f"must be {value}"
    if replay.version == 2 and replay.telemetry is None:
        yield "telemetry", "is missing; version 2 has it"
    yield from _tick_faults(replay)
    contacts, decided = 0, None
    for index, frame in enumerate(replay.frames):
        faults = list(_drive_faults(frame, replay.telemetry, decided)) if replay.telemetry else []
        if frame.collision_count is not None:
            had, contacts = contacts, frame.collision_count
            if contacts < had:
                faults += [("collision_count", f"contact counter falls, from {had} to {contacts}")]
        for field, cause in faults:
            yield f"frames[{index}].{field} (tick {frame.tick})", cause
        decided = frame.decision.tick if frame.decision else None


def oddities(replay: Replay, header: dict[str, Any]) -> Iterator[str]:
    """What the tool never records, though it could be shown truly."""
    for key, usual in _USUAL.items():
        if header.get(key, usual) != usual:
            yield f"{key} is not {msgspec.json.encode(usual).decode()}"
    if telemetry := replay.telemetry:
        rays = sum(sensor.kind == "raycast" for sensor in telemetry.sensors)
        if rays > _MAX_RAYS or len(telemetry.sensors) - rays > _MAX_OTHER_SENSORS:
            yield f"it has more than {_MAX_RAYS} rays or {_MAX_OTHER_SENSORS} other sensors"
        if not {0, 1} <= set(telemetry.output_ids):
            yield "it has no output for steering or for acceleration"
        if replay.vehicle_type == _SNOWMOBILE and _HANDBRAKE in telemetry.output_ids:
            yield "its snowmobile has a handbrake"


def _tick_faults(replay: Replay) -> Faults:
    last = replay.requested_ticks
    due = sorted({1, *range(EVERY, last, EVERY), last})
    for index, (frame, tick) in enumerate(zip(replay.frames, due, strict=False)):
        if frame.tick != tick:
            lack = "missing samples: " if frame.tick > tick else ""
            yield f"frames[{index}].tick", f"{lack}tick {tick} is due, but this is {frame.tick}"
    if len(replay.frames) != len(due):
        lack = "missing samples: " if len(replay.frames) < len(due) else ""
        cause = f"{last} requested ticks make {len(due)}, but there are {len(replay.frames)}"
        yield "frames", lack + cause


def _drive_faults(frame: Frame, telemetry: Telemetry, decided: int | None) -> Faults:
    for field, lacking in (("controls", None), ("applied_controls", None), ("decision", UNSET)):
        if getattr(frame, field) is lacking:
            yield field, "is missing; version 2 has it in every frame"
            return
    for control in Controls.__struct_fields__:
        raw, applied = getattr(frame.controls, control), getattr(frame.applied_controls, control)
        normal = max(raw, 0.0) if control in ("handbrake", "boost") else raw
        if applied != normal:
            cause = f"{applied} is not the normalised raw value: {raw} gives {normal}"
            yield f"applied_controls.{control}", cause
    if not (decision := frame.decision):
        if decided is not None:
            yield "decision", f"decision tick goes backwards, from {decided} to none"
        return
    if decision.tick > frame.tick:
        cause = f"it is {decision.tick}, and at most {frame.tick} can be"
        yield "decision.tick", f"decision tick in the future: {cause}"
    if decision.tick < 1:
        yield "decision.tick", "must be at least 1"
    if decision.tick < (decided or 0):
        yield "decision.tick", f"decision tick goes backwards, from {decided} to {decision.tick}"
    if len(decision.inputs) != len(telemetry.sensors):
        cause = f"{len(decision.inputs)} values for {len(telemetry.sensors)} sensors"
        yield "decision.inputs", f"invalid sensor layout: {cause}"

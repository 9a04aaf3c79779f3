"""A whole race recording: its header, its three versions, its MCAP channels and its limits."""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta

from pilotlab.blackbox import layout as container
from pilotlab.blackbox.provenance import Provenance
from pilotlab.core.errors import InputError
from pilotlab.core.plain import as_plain
from pilotlab.files import StrPath
from pilotlab.files.documents import convert
from pilotlab.race.record.readings import Break, Command, Scan, Speed
from pilotlab.race.record.samples import (
    Count,
    Hash,
    LogStruct,
    Number,
    Sample,
    Summary,
    TimedPose,
    TrafficBody,
)
from pilotlab.race.sim.car import Car, Size
from pilotlab.race.sim.layout import DecisionInterval, HiddenLayers, Layout, Sensors
from pilotlab.race.sim.policy import Policy
from pilotlab.race.sim.rules import CONTROL_DEFAULT, CONTROLS, TICK_HZ, Control, Limits, Rewards
from pilotlab.race.sim.traffic import Traffic
from pilotlab.race.track.model import Track

WORLD = "race"
Format = Literal["pilotlab-race"]
FORMAT: Format = "pilotlab-race"

SAMPLES = container.Channel("/race/samples", Sample)
SUMMARY = container.Channel("/race/summary", Summary)
# Of a real car's log, by the key that holds their messages.
LOG_CHANNELS: dict[str, container.Channel[Any]] = {
    "frames": container.Channel("/race/poses", TimedPose),
    "speeds": container.Channel("/race/speeds", Speed),
    "commands": container.Channel("/race/commands", Command),
    "scans": container.Channel("/race/scans", Scan),
}

MAX_SECONDS = 2 * 3600
MAX_TICKS = MAX_SECONDS * TICK_HZ
GIVE_UP_S = 900  # of simulated time, on a lap that someone waits to see and that does not end
MAX_SAMPLES = 250_000
MAX_NUMBERS = 15_000_000  # in all samples together; this bounds the memory of an opened recording
MAX_BYTES = 512 * container.MIB
MCAP_LIMITS = container.Limits(file_bytes=MAX_BYTES, unpacked_bytes=MAX_BYTES)
MAX_READINGS = 500_000  # of each kind in a real car's log, poses included
MAX_SCAN_BYTES = 320 * container.MIB  # an hour of 1,081 beams at 40 Hz is 297 MiB
LOG_LIMITS = container.Limits(
    file_bytes=MAX_BYTES, unpacked_bytes=2 * MAX_BYTES, messages=4 * MAX_READINGS + 3
)

_FIXED_NUMBERS = 50  # in a sample, beside the network's units and the rays; rounded up

T = TypeVar("T", bound=msgspec.Struct)


class Phases(LogStruct, frozen=True, omit_defaults=False):
    """Whether each part of a sample was read before or after the physics of its tick."""

    state: Literal["post_physics"] = "post_physics"
    rewards: Literal["post_physics"] = "post_physics"
    raw: Literal["pre_physics"] = "pre_physics"
    applied: Literal["pre_physics"] = "pre_physics"
    decision: Literal["pre_physics"] = "pre_physics"


class ControlRange(LogStruct, frozen=True):
    """Normalising clamps a command between `low` and `high`."""

    control: Control
    low: Number
    high: Number
    default: Number


class Subject(LogStruct, frozen=True, kw_only=True):
    """What every version may say of a drive."""

    format: Format
    source: Annotated[str, Meta(max_length=1000)] | None = None  # who logged it, in free text
    car_length_m: Size | None = None
    car_width_m: Size | None = None
    track_hash: Hash | None = None
    track: Track | None = None


class Header(Subject, frozen=True, kw_only=True):
    """Everything needed to read the samples, and with a track and a driver, to re-run them."""

    tick_hz: Annotated[float, Meta(ge=0.001, le=1e6)]
    every: Annotated[int, Meta(ge=1, le=2**31 - 1)] | None = None  # ticks between samples
    decision_interval: DecisionInterval | None = None
    command_delay_ticks: Count | None = None
    phases: Phases
    sensors: Sensors
    hidden_layers: HiddenLayers | None = None
    output_slots: tuple[Control, ...]
    control_ranges: tuple[ControlRange, ...]
    trained_on: Annotated[str, Meta(max_length=1000)] | None = None  # the device
    rewards: Rewards | None = None
    limits: Limits | None = None
    max_ticks: Count | None = None  # at which the drive was to end, unless the car retired first
    policy_hash: Hash | None = None
    policy: Policy | None = None
    # In place of a policy, for an outside agent: its car, and the station at which it began at
    # rest, unless that was the track's own start.
    car: Car | None = None
    start_station: Count | None = None
    traffic: Traffic | None = None


class PoseLog(Subject, frozen=True, kw_only=True, tag_field="version", tag=1):
    """Version 1: poses alone, logged by another simulator or a real car."""

    frames: tuple[TimedPose, ...]


class DriveLog(Header, frozen=True, kw_only=True, tag_field="version", tag=2):
    """Version 2: the whole black box."""

    provenance: Provenance | None = None
    cut: bool = False  # the recording stops before the end of its drive
    summary: Summary | None = None
    frames: tuple[Sample, ...]


class CarLog(PoseLog, frozen=True, kw_only=True, tag=3):
    """Version 3: what a real car logged. An MCAP file's header is this, without its readings."""

    start_time_s: Number = 0.0  # what the car's own clock read at time 0
    topics: dict[str, str] = {}  # noqa: RUF012  # where each kind of reading came from
    notes: tuple[str, ...] = ()  # what was not logged, left out or assumed
    cut: bool = False  # the bag, or this file, stops before its end
    fixed_line: bool = False  # the user chose the track's start, so laps are timed only there
    breaks: tuple[Break, ...] = ()
    lidar: tuple[Number, Number] = (0.0, 0.0)  # metres ahead and to the left of the body's centre
    speeds: tuple[Speed, ...] = ()
    commands: tuple[Command, ...] = ()
    scans: tuple[Scan, ...] = ()


Log = PoseLog | DriveLog | CarLog


def recording_path(out: StrPath) -> Path:
    if Path(out).suffix.lower() != ".mcap":
        raise InputError("a recording's name must end in .mcap", out)
    return Path(out)


def own_car(log: Log) -> Car | None:
    """Only a simulated drive holds its car."""
    return (log.policy.car if log.policy else log.car) if isinstance(log, DriveLog) else None


def policy_fields(policy: Policy) -> dict[str, Any]:
    """The fields of a header that follow from its policy."""
    return car_fields(policy.car, policy.layout) | {
        "policy_hash": policy.content_hash(),
        "hidden_layers": policy.layout.hidden_layers,
        "trained_on": policy.training.device if policy.training else None,
    }


def agent_layout(header: Header) -> Layout:
    """What an outside agent sensed and commanded. Raises `InputError` if that is not a layout."""
    fields = {
        "sensors": header.sensors,
        "hidden_layers": (),
        "outputs": header.output_slots,
        "decision_interval": header.decision_interval,
    }
    return convert(msgspec.to_builtins(fields), Layout)


def car_fields(car: Car, layout: Layout) -> dict[str, Any]:
    """The fields of a header that follow from the car and its sensors, whoever drives it."""
    ranges = zip(CONTROLS, car.control_ranges(), strict=True)
    return {
        "sensors": layout.sensors,
        "output_slots": layout.outputs,
        "control_ranges": tuple(
            ControlRange(name, *ends, CONTROL_DEFAULT)
            for name, ends in ranges
            if name in layout.controls
        ),
        "tick_hz": float(TICK_HZ),
        "decision_interval": layout.decision_interval,
        "command_delay_ticks": car.command_delay_ticks,
        "car_length_m": car.length_m,
        "car_width_m": car.width_m,
    }


def sample_numbers(units: int, rays: int, bodies: int) -> int:
    """What one sample counts towards `MAX_NUMBERS`."""
    return _FIXED_NUMBERS + units + 3 * rays + len(TrafficBody.__struct_fields__) * bodies


def most_samples(layout: Layout, bodies: int, observed: int = 0) -> int:
    """How many fit into one recording, if each holds `observed` values of an agent's too."""
    rays = sum(sensor.kind == "ray" for sensor in layout.sensors)
    numbers = sample_numbers(sum(layout.widths) + observed, rays, bodies)
    return min(MAX_SAMPLES, MAX_NUMBERS // numbers)


def as_saved(value: T) -> T:
    """As it reads back from a file: checked, and with 45.0 for 45, which hashes differently."""
    return convert(as_plain(value), type(value))

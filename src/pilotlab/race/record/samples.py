"""What a race recording holds for one moment, and for the drive as a whole.

Positions are in the track file's own coordinates, and headings anticlockwise from +x. A field
that is None was not recorded, and is left out of the file.
"""

from typing import Annotated

import msgspec
from msgspec import Meta

from pilotlab.race.sim.rules import CONTROLS, Control, Status
from pilotlab.race.sim.traffic import MAX_BODIES

MAX_OBSERVATION = 4096  # values

_DECISION_LAST = b',"decision":%b}'  # how a sample without traffic ends

Number = Annotated[float, Meta(ge=-1e30, le=1e30)]  # a viewer may narrow it to float32
Count = Annotated[int, Meta(ge=0, le=2**31 - 1)]
Side = Annotated[float, Meta(gt=0, le=64)]  # metres
Hash = Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]


class LogStruct(
    msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, gc=False
):
    """The settings that the parts of a recording share."""


class _Motion(LogStruct, frozen=True):
    """These can be given by position, which is three times as fast as so many keywords."""

    x_m: Number
    y_m: Number
    heading_rad: Number
    vx_mps: Number
    vy_mps: Number
    speed_mps: Number | None = None
    yaw_rate_radps: Number | None = None
    acceleration_mps2: Number | None = None  # forwards
    steering_angle_rad: Number | None = None
    boost_energy: Number | None = None  # share of a full store
    grip: Number | None = None  # of the surface; asphalt is 1


class CarState(_Motion, frozen=True, kw_only=True):
    """The car after the tick. Its position is the centre of its body."""

    active: bool
    status: Status | None = None
    contacts: Count  # ticks so far in which the body touched a wall or traffic
    statistics_updates: Count | None = None
    piece: Count | None = None
    progress_m: Number | None = None  # along the track from the start, over all laps
    laps: Count | None = None
    lap_start_tick: Count | None = None


class RewardTotals(LogStruct, frozen=True):
    """What the drive has earned since its start."""

    total: Number
    progress: Number | None = None
    contact: Number | None = None
    impact: Number | None = None
    steering: Number | None = None
    lap: Number | None = None


class Controls(LogStruct, frozen=True):
    """A value for each control."""

    steering: Number
    throttle: Number
    brake: Number
    handbrake: Number
    boost: Number
    speed: Number | None = None  # the target in m/s, of a driver that commands one


class RayHits(LogStruct, frozen=True):
    """The sensor's pose at the decision, and where each ray ended, free of sensor noise."""

    sensor_x_m: Number
    sensor_y_m: Number
    sensor_heading_rad: Number
    distance_m: tuple[Number, ...]  # a ray that meets no wall ends at its range
    x_m: tuple[Number, ...]
    y_m: tuple[Number, ...]


class Decision(LogStruct, frozen=True):
    """The latest inference: what the network saw and computed."""

    tick: Count  # of the state that it saw; it stays the same while the decision is held
    inputs: tuple[Number, ...]  # in the sensors' order: scaled, with noise
    activations: tuple[Number, ...] | None = None  # of the hidden layers, one after another
    outputs: tuple[Number, ...] | None = None  # in the order of the output slots
    rays: RayHits | None = None
    # What an outside agent was given, flattened, where something changed the inputs on their way.
    observation: Annotated[tuple[Number, ...], Meta(max_length=MAX_OBSERVATION)] | None = None


class TrafficBody(LogStruct, frozen=True):
    """An opponent or a box after the tick. Its position is its centre."""

    present: bool  # an opponent leaves the road when its replay or its road ends
    x_m: Number
    y_m: Number
    heading_rad: Number
    speed_mps: Number
    length_m: Side
    width_m: Side
    piece: Count


class Meetings(LogStruct, frozen=True, kw_only=True):
    """What a car has met so far, in a drive with traffic. Contacts are counted in ticks."""

    wall_contacts: Count | None = None
    obstacle_contacts: Count | None = None
    opponent_contacts: Count | None = None
    rear_contacts: Count | None = None  # those with an opponent that was behind the car
    overtakes: Count | None = None
    overtaken: Count | None = None


class TrafficState(Meetings, frozen=True, kw_only=True):
    """What shares the road with the car."""

    bodies: Annotated[tuple[TrafficBody, ...], Meta(max_length=2 * MAX_BODIES)]  # opponents first


class Sample(LogStruct, frozen=True, kw_only=True):
    """One tick: the car after it, the controls that drove it, and the latest decision before it."""

    tick: Count
    state: CarState
    rewards: RewardTotals | None = None
    raw: Controls  # the command that arrived for this tick
    applied: Controls  # the same, clamped to each control's range
    # The controls whose raw value is a default, not a command.
    defaults: Annotated[tuple[Control, ...], Meta(max_length=len(CONTROLS))]
    issued_tick: Count | None = None  # the pre-physics tick at which that command was sent
    decision: Decision
    traffic: TrafficState | None = None


class _Unread(Sample, frozen=True, kw_only=True):
    decision: msgspec.Raw  # type: ignore[assignment]


class SharingDecoder:
    """Decodes samples in their order. Those that repeat a decision's text share one `Decision`."""

    def __init__(self) -> None:
        self._outer = msgspec.json.Decoder(_Unread).decode
        self._inner = msgspec.json.Decoder(Decision).decode
        self._text, self._ending = msgspec.Raw(), b""

    def decode(self, payload: bytes) -> Sample:
        try:
            if self._ending and payload.endswith(self._ending):  # even skipping it takes long
                it = self._outer(payload[: -len(self._ending)] + _DECISION_LAST % b"0")
            elif (it := self._outer(payload)).decision != self._text:
                self._decision, self._text = self._inner(it.decision), it.decision
                self._ending = _DECISION_LAST % self._text
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return msgspec.json.decode(payload, type=Sample)  # names the fault's place in the whole
        return Sample(
            tick=it.tick,
            state=it.state,
            rewards=it.rewards,
            raw=it.raw,
            applied=it.applied,
            defaults=it.defaults,
            issued_tick=it.issued_tick,
            decision=self._decision,
            traffic=it.traffic,
        )


class TimedPose(LogStruct, frozen=True):
    """Where a car was, at a time counted from any origin."""

    time_s: Number
    x_m: Number
    y_m: Number
    heading_rad: Number


class Summary(Meetings, frozen=True):
    """How a drive ended."""

    ticks: Count
    samples: Count
    laps: Count
    lap_s: Number | None  # the first lap, from a standing start
    lap_times_s: tuple[Number, ...]  # each lap's own time
    contacts: Count
    status: Status
    state_hash: Hash

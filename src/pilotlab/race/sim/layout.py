"""The shape of a driver: what it senses, its network's layers, and what it commands."""

from itertools import pairwise
from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta

from pilotlab.race.sim.equipment import Seconds
from pilotlab.race.sim.rules import CONTROLS, Control

MAX_SENSORS = 4096
MAX_WEIGHTS = 200_000

SensorKind = Literal[
    "ray", "forward_speed", "lateral_speed", "yaw_rate", "steering_angle", "boost_energy", "grip"
]
SENSOR_KINDS: tuple[SensorKind, ...] = get_args(SensorKind)
RAY, FORWARD_SPEED, LATERAL_SPEED, YAW_RATE, STEERING_ANGLE, BOOST_ENERGY, GRIP = range(
    len(SENSOR_KINDS)
)


class Sensor(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One network input: (reading - offset) / scale. A ray's scale defaults to its range."""

    kind: SensorKind
    angle_deg: Annotated[float, Meta(ge=-360, le=360)] | None = None  # rays; positive is left
    range_m: Annotated[float, Meta(ge=0.01, le=2000)] | None = None  # rays
    scale: Annotated[float, Meta(ge=1e-3, le=1e6)] | None = None
    offset: Annotated[float, Meta(ge=-1e6, le=1e6)] | None = None
    # A ray then reads the root of distance times range, which tells near walls apart more finely.
    root: bool = False

    def __post_init__(self) -> None:
        given = [self.angle_deg is not None, self.range_m is not None]
        if self.kind == "ray" and not all(given):
            raise ValueError("a ray needs angle_deg and range_m")
        if self.kind != "ray" and any(given):
            raise ValueError(f"only a ray has angle_deg and range_m, not {self.kind}")
        if self.kind != "ray" and self.root:
            raise ValueError(f"only a ray has root, not {self.kind}")

    @property
    def name(self) -> str:
        return f"ray_{self.angle_deg:+g}" if self.kind == "ray" else self.kind

    @property
    def divisor(self) -> float:
        return self.scale or self.range_m or 1.0


Sensors = Annotated[tuple[Sensor, ...], Meta(min_length=1, max_length=MAX_SENSORS)]
HiddenLayers = Annotated[tuple[Annotated[int, Meta(ge=1, le=512)], ...], Meta(max_length=8)]
Outputs = Annotated[tuple[Control, ...], Meta(min_length=1)]
DecisionInterval = Annotated[int, Meta(ge=1, le=600)]


class Layout(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    sensors: Sensors
    hidden_layers: HiddenLayers  # their widths
    outputs: Outputs
    decision_interval: DecisionInterval  # ticks for which a decision is held
    # The wheels follow the steering command with this time constant, besides the car's own lag.
    steering_smoothing_s: Seconds | msgspec.UnsetType = msgspec.UNSET

    def __post_init__(self) -> None:
        for control in self.outputs:
            if self.outputs.count(control) > 1:
                raise ValueError(f"outputs names {control} twice")
        if "speed" in self.outputs and {"throttle", "brake"} & set(self.outputs):
            raise ValueError("outputs may have speed, or throttle and brake, but not both")
        if self.weight_count > MAX_WEIGHTS:
            raise ValueError(f"{self.weight_count:,} weights exceed the limit of {MAX_WEIGHTS:,}")

    @property
    def controls(self) -> tuple[Control, ...]:
        """Those that a recording holds: a target speed only where one is commanded."""
        return recorded_controls(self.outputs)

    @property
    def widths(self) -> tuple[int, ...]:
        """Of the inputs, each hidden layer and the outputs."""
        return (len(self.sensors), *self.hidden_layers, len(self.outputs))

    @property
    def weight_count(self) -> int:
        """Biases included."""
        return sum((inputs + 1) * units for inputs, units in pairwise(self.widths))


def recorded_controls(outputs: tuple[Control, ...]) -> tuple[Control, ...]:
    return tuple(control for control in CONTROLS if control != "speed" or control in outputs)

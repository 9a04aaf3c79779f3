"""A car's parameters and its TOML file."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import UNSET, Meta, UnsetType

from pilotlab.core.errors import InputError, suggest
from pilotlab.files import StrPath
from pilotlab.files.documents import convert, read_table, read_typed_table
from pilotlab.files.reading import as_text, bundled_names, locate
from pilotlab.race.sim.equipment import Lidar, Seconds, Share, SpeedLoop, Variation
from pilotlab.race.sim.rules import BOOST, CONTROLS, HANDBRAKE, SPEED, STEERING, THROTTLE
from pilotlab.race.track.model import Track

MAX_DELAY_TICKS = 60
_BUNDLED = Path(__file__).with_name("cars")
_MAX_FILE_BYTES = 2**20
_MODEL_CAR_LENGTH_M = 1.2  # at most; a car of scale 1:5 is about a metre long

Size = Annotated[float, Meta(ge=0.02, le=30)]
Acceleration = Annotated[float, Meta(ge=0.01, le=100)]
Stiffness = Annotated[float, Meta(ge=0.1, le=100)]
Duration = Annotated[float, Meta(ge=0.1, le=3600)]
Offset = Annotated[float, Meta(ge=-15, le=15)]


class Car(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A car's size, limits and sensor. The body is a rectangle round the centre of gravity."""

    name: Annotated[str, Meta(max_length=200)]
    length_m: Size
    width_m: Size
    mass_kg: Annotated[float, Meta(ge=0.01, le=1e5)]
    yaw_inertia_kgm2: Annotated[float, Meta(ge=1e-6, le=1e7)]
    front_axle_m: Annotated[float, Meta(ge=0.005, le=15)]  # ahead of the centre of gravity
    rear_axle_m: Annotated[float, Meta(ge=0.005, le=15)]  # behind it
    gravity_height_m: Annotated[float, Meta(ge=0, le=5)]
    grip_mps2: Acceleration  # on asphalt, in any direction
    # Side force per radian of slip, as a multiple of the most that the axle can give.
    front_stiffness_per_rad: Stiffness
    rear_stiffness_per_rad: Stiffness
    drive_mps2: Acceleration
    power_w: Annotated[float, Meta(ge=0.01, le=1e8)]
    drag_kg_per_m: Annotated[float, Meta(ge=0, le=1e3)] = 0.0  # times speed squared gives newtons
    top_speed_mps: Annotated[float, Meta(ge=0.1, le=150)]
    reverse_speed_mps: Annotated[float, Meta(ge=0, le=150)]
    steering_rad: Annotated[float, Meta(ge=0.01, le=1)]
    steering_rate_radps: Annotated[float, Meta(ge=0.01, le=100)]
    handbrake: bool = False
    boost_mps2: Annotated[float, Meta(ge=0, le=100)] = 0.0  # more drive; 0 is no boost
    boost_duration_s: Duration = 3.0  # to empty a full store
    boost_recharge_s: Duration = 12.0  # to fill an empty one
    sensor_forward_m: Offset = 0.0  # where the rays start, from the body's centre
    sensor_left_m: Offset = 0.0
    # The standard deviation of each network input's error, after scaling.
    sensor_noise: Annotated[float, Meta(ge=0, le=1)] = 0.0
    noise_seed: Annotated[int, Meta(ge=0, le=2**53)] = 0
    command_delay_ticks: Annotated[int, Meta(ge=0, le=MAX_DELAY_TICKS)] = 0
    # A key that is unset stays out of files and hashes, which so remain those of earlier releases.
    brake_mps2: Acceleration | UnsetType = UNSET  # by default the grip
    steering_lag_s: Seconds | UnsetType = UNSET  # the servo's time constant
    tyre_fade: Share | UnsetType = UNSET  # of the grip, that a tyre loses far past its peak
    speed_loop: SpeedLoop | UnsetType = UNSET
    lidar: Lidar | UnsetType = UNSET
    variation: Variation | UnsetType = UNSET

    def __post_init__(self) -> None:
        if 2 * abs(self.sensor_forward_m) > self.length_m:
            raise ValueError("sensor_forward_m puts the sensor outside the body")
        if 2 * abs(self.sensor_left_m) > self.width_m:
            raise ValueError("sensor_left_m puts the sensor outside the body")

    def __repr__(self) -> str:
        size = f"{self.length_m:g} x {self.width_m:g} m"
        return f"<Car {self.name!r}: {size}, {self.top_speed_mps:g} m/s, {self.grip_mps2:.4g} m/s2>"

    @property
    def braking_mps2(self) -> float:
        """What full brakes ask of the tyres."""
        return self.brake_mps2 or self.grip_mps2

    @property
    def loop(self) -> SpeedLoop:
        """How it follows a target speed: its `speed_loop`, or the default one."""
        return self.speed_loop or SpeedLoop()

    @property
    def scanner(self) -> Lidar:
        """Its `lidar`, or a perfect one."""
        return self.lidar or Lidar()

    @property
    def is_model(self) -> bool:
        """Whether it is small, or has a speed loop or a lidar, and so is trained as a real car."""
        return bool(self.length_m <= _MODEL_CAR_LENGTH_M or self.speed_loop or self.lidar)

    def control_ranges(self) -> list[tuple[float, float]]:
        """Normalising a command clamps it to its range; in the order of `CONTROLS`."""
        ranges = [(0.0, 1.0)] * len(CONTROLS)
        ranges[STEERING] = ranges[THROTTLE] = (-1.0, 1.0)
        ranges[HANDBRAKE] = (0.0, float(self.handbrake))
        ranges[BOOST] = (0.0, float(self.boost_mps2 > 0))
        ranges[SPEED] = (0.0, float(np.float32(self.top_speed_mps)))
        return ranges

    def without_boost(self) -> "Car":
        return msgspec.structs.replace(self, boost_mps2=0.0)


def load_car(name: Car | StrPath) -> Car:
    """Read a car: `"gt"`, `"f1tenth"`, `"rally"` or a TOML file. A loaded car stays as it is."""
    if isinstance(name, Car):
        return name
    path = locate(name, _BUNDLED, "car")
    table = {"name": as_text(path.stem), **read_typed_table(path, _MAX_FILE_BYTES, "car")}
    return convert(with_base(table, path, "base"), Car, path)


def choose_car(
    track: Track,
    car: Car | StrPath | None = None,
    *,
    max_speed_mps: float | None = None,
    grip_mps2: float | None = None,
) -> Car:
    """The given car, or else the track's (`f1tenth` on a map), with its limits changed."""
    # By path: the track's choice must not mean a file of that name in the working folder.
    car = load_car(car or _BUNDLED / f"{track.car}.toml")
    for option, field, value in (
        ("max_speed", "top_speed_mps", max_speed_mps),
        ("grip", "grip_mps2", grip_mps2),
    ):
        if value is not None:
            try:
                car = convert(msgspec.to_builtins(car) | {field: value}, Car)
            except InputError as error:
                raise InputError(error.cause.replace("`float`", "a number"), None, option) from None
    return car


def with_base(table: dict[str, Any], file: Path, place: str) -> dict[str, Any]:
    """With `base = "gt"`, a car's table gives only what differs from that bundled car."""
    if "base" not in table:
        return table
    base, bundled = str(table["base"]).lower(), bundled_names(_BUNDLED)
    if base not in bundled:
        raise InputError(f"unknown car '{base[:80]}'; {suggest(base, bundled)}", file, place)
    own = {key: value for key, value in table.items() if key != "base"}
    return {"name": base, **read_table(_BUNDLED / f"{base}.toml", _MAX_FILE_BYTES), **own}

"""The optional tables of a car file: its speed loop, its lidar, and how it varies."""

from typing import Annotated

import msgspec
from msgspec import Meta

Gain = Annotated[float, Meta(ge=0.1, le=60)]  # a higher one would overshoot within a tick
Rate = Annotated[float, Meta(ge=1, le=1000)]
Factor = Annotated[float, Meta(ge=0.1, le=10)]
Share = Annotated[float, Meta(ge=0, le=1)]
Seconds = Annotated[float, Meta(ge=0, le=1)]
Margin = Annotated[float, Meta(ge=0, le=5)]


class SpeedLoop(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How a car follows a target speed. The defaults are those of the F1TENTH simulators."""

    gain_per_s: Gain = 4.755  # m/s² of drive for each m/s that the car is too slow
    brake_gain_per_s: Gain = 19.02  # likewise, of braking
    dead_band_mps: Annotated[float, Meta(ge=0, le=10)] = 0.0  # within it the car coasts


class Lidar(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The scanner that a car's rays are taken from. The defaults are a perfect one."""

    field_of_view_deg: Annotated[float, Meta(gt=0, le=360)] = 360.0  # centred on straight ahead
    range_m: Annotated[float, Meta(ge=0.01, le=2000)] = 2000.0
    rate_hz: Rate = 60.0  # a driver decides at most once a scan
    noise_m: Annotated[float, Meta(ge=0, le=10)] = 0.0  # a range's standard deviation
    dropout: Share = 0.0  # of the rays, which then read as if nothing were in range

    def sees(self, angle_deg: float) -> bool:
        return abs((angle_deg + 180) % 360 - 180) <= self.field_of_view_deg / 2


class Variation(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The `[low, high]` ranges from which training draws each heat's car."""

    # Factors on the car's own values.
    grip: tuple[Factor, Factor] = (1.0, 1.0)  # where the tyres saturate; their slope stays
    stiffness: tuple[Factor, Factor] = (1.0, 1.0)  # that slope, of both axles
    balance: tuple[Factor, Factor] = (1.0, 1.0)  # on the front's slope, and inversely the rear's
    load_transfer: tuple[Factor, Factor] = (1.0, 1.0)  # on the height of the centre of gravity
    drive: tuple[Factor, Factor] = (1.0, 1.0)
    brake: tuple[Factor, Factor] = (1.0, 1.0)
    speed_gain: tuple[Factor, Factor] = (1.0, 1.0)
    speed_scale: tuple[Factor, Factor] = (1.0, 1.0)  # on the target that the speed loop aims for
    speed_cap: tuple[Factor, Factor] = (0.15, 0.5)  # on the top speed, in capped heats only
    # Added to the car's own.
    delay_s: tuple[Seconds, Seconds] = (0.0, 0.0)
    steering_lag_s: tuple[Seconds, Seconds] = (0.0, 0.0)
    sensor_noise: tuple[Share, Share] = (0.0, 0.0)
    margin_m: tuple[Margin, Margin] = (0.0, 0.0)  # all round the body
    # The driver decides no more often than this.
    control_hz: tuple[Rate, Rate] = (60.0, 60.0)

    def __post_init__(self) -> None:
        for name, (low, high) in msgspec.structs.asdict(self).items():
            if low > high:
                raise ValueError(f"{name} must be [low, high], but {low:g} is above {high:g}")

"""What is fitted, how far each value may lie from the base car's, and the car that they make."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from pilotlab.race.identify.predict import Calibration
from pilotlab.race.identify.windows import LONGEST_DELAY
from pilotlab.race.sim.car import Car
from pilotlab.race.sim.equipment import SpeedLoop
from pilotlab.race.sim.rules import TICK_HZ

Values = Mapping[str, float]


class Unknown(NamedTuple):
    name: str
    usual: float  # the base car's
    spread: float  # a standard deviation before any log is seen; if `relative`, of the logarithm
    low: float
    high: float
    relative: bool = True
    # For a limit: why a log would say nothing about it. It may still show that it is no lower.
    unreached: str = ""


def car_unknowns(car: Car) -> list[Unknown]:
    """The tyres' slopes are fitted apart from the grip, since gentle driving shows only them."""

    def limit(name: str, spread: float, low: float, high: float, never: str) -> Unknown:
        usual = car.braking_mps2 if name == "brake_mps2" else getattr(car, name)
        return Unknown(name, usual, spread, low, high, unreached=f"the car never {never}")

    grip, loop = car.grip_mps2, car.loop
    delay_s = min(car.command_delay_ticks, LONGEST_DELAY) / TICK_HZ
    return [
        limit("grip_mps2", 0.4, 0.5, 100, "neared the limit of its grip"),
        Unknown("front_slope_mps2_per_rad", grip * car.front_stiffness_per_rad, 0.7, 1, 1e4),
        Unknown("rear_slope_mps2_per_rad", grip * car.rear_stiffness_per_rad, 0.7, 1, 1e4),
        Unknown("tyre_fade", car.tyre_fade or 0, 0.15, 0, 1, False, "the tyres never slid far"),
        Unknown("yaw_inertia_kgm2", car.yaw_inertia_kgm2, 0.4, 1e-6, 1e7),
        Unknown("gravity_height_m", car.gravity_height_m, car.length_m / 16, 0, 5, False),
        limit("drive_mps2", 0.5, 0.01, 100, "accelerated as hard as it can"),
        limit("power_w", 0.6, 0.01, 1e8, "used all of its power"),
        limit("brake_mps2", 0.5, 0.01, 100, "braked as hard as it can"),
        limit("top_speed_mps", 0.3, 0.1, 150, "fell short of a high speed that it was told"),
        Unknown(
            "drag_kg_per_m", car.drag_kg_per_m, car.mass_kg / car.top_speed_mps**2, 0, 1e3, False
        ),
        Unknown("gain_per_s", loop.gain_per_s, 0.8, 0.1, 60),
        Unknown("brake_gain_per_s", loop.brake_gain_per_s, 0.8, 0.1, 60),
        Unknown("dead_band_mps", loop.dead_band_mps, 0.25, 0, 10, False),
        limit("steering_rad", 0.2, 0.01, 1, "reached its steering lock"),
        limit("steering_rate_radps", 0.5, 0.01, 100, "steered as fast as it can"),
        Unknown("steering_lag_s", car.steering_lag_s or 0, 0.08, 0, 1, False),
        Unknown("delay_s", delay_s, 0.08, 0, LONGEST_DELAY / TICK_HZ, False),
    ]


def setup_unknowns(car: Car) -> list[Unknown]:
    return [
        Unknown("speed_scale", 1, 0.2, 0.2, 5),
        Unknown("steering_scale", 1, 0.15, 0.2, 5),
        Unknown("steering_offset_rad", 0, 0.03, -0.3, 0.3, False),
        Unknown("pose_offset_m", 0, car.length_m / 3, -car.length_m, car.length_m, False),
        Unknown("heading_offset_rad", 0, 0.03, -0.3, 0.3, False),
    ]


def calibration(values: Values) -> Calibration:
    return Calibration(*(values[name] for name in Calibration._fields))


def fitted_car(base: Car, values: Values) -> Car:
    """Its delay is rounded to whole ticks."""
    own = {name: value for name, value in values.items() if name in Car.__struct_fields__}
    for axle in ("front", "rear"):
        stiffness = values[f"{axle}_slope_mps2_per_rad"] / values["grip_mps2"]
        own[f"{axle}_stiffness_per_rad"] = round(min(max(stiffness, 0.1), 100), 5)
    return msgspec.structs.replace(
        base,
        speed_loop=SpeedLoop(*(values[name] for name in SpeedLoop.__struct_fields__)),
        command_delay_ticks=round(values["delay_s"] * TICK_HZ),
        **own,
    )

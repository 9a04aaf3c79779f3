"""Making a car harder to drive, to train a driver with something to spare or to test one."""

from typing import Annotated

import msgspec
from msgspec import Meta

from pilotlab.files.documents import convert
from pilotlab.race.sim.car import Car


class Handicap(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What makes a car harder to drive: a wider body, less grip, more delay and more noise."""

    margin_m: Annotated[float, Meta(ge=0, le=5)] = 0.0  # added all round the body
    grip: Annotated[float, Meta(ge=0.1, le=1)] = 1.0  # share of the car's own
    delay_ticks: Annotated[int, Meta(ge=0, le=60)] = 0  # these two add to the car's own
    sensor_noise: Annotated[float, Meta(ge=0, le=1)] = 0.0

    def apply(self, car: Car) -> Car:
        changes = {
            "length_m": car.length_m + 2 * self.margin_m,
            "width_m": car.width_m + 2 * self.margin_m,
            "grip_mps2": car.grip_mps2 * self.grip,
            "command_delay_ticks": car.command_delay_ticks + self.delay_ticks,
            "sensor_noise": car.sensor_noise + self.sensor_noise,
        }
        return convert(msgspec.to_builtins(car) | changes, Car, "the car with its handicap")

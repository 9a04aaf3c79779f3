"""What an agent can observe and command, as Gymnasium's spaces."""

import math

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike, NDArray

from pilotlab.core.errors import InputError
from pilotlab.kernel.float32 import f32
from pilotlab.race.sim.car import Car
from pilotlab.race.sim.dynamics import MAX_YAW_RATE
from pilotlab.race.sim.layout import MAX_SENSORS, Layout, Sensor
from pilotlab.race.sim.rules import SPEED

_MAX_ACTION = 1e20  # far outside any control's range, and within what a recording holds
_NOISE_BOUND = 3.5  # standard deviations; the noise never passes 3.47
_ROUNDING = 1e-5  # of float32, as a share of a reading
_SCAN_DEG, _SCAN_M = 270.0, 30.0  # of the usual lidar on a 1:10 car


def with_scan(sensors: tuple[Sensor, ...], car: Car, beams: int) -> tuple[Sensor, ...]:
    """An even fan from right to left that reads metres, in place of the rays."""
    others = tuple(sensor for sensor in sensors if sensor.kind != "ray")
    room = MAX_SENSORS - len(others)
    if not (isinstance(beams, int | np.integer) and 2 <= beams <= room):
        raise InputError(f"must be a whole number from 2 to {room:,}", place="beams")
    view = car.lidar.field_of_view_deg if car.lidar else _SCAN_DEG
    reach = min(max(_SCAN_M, *(sensor.range_m or 0 for sensor in sensors)), car.scanner.range_m)
    angles = np.linspace(-view / 2, view / 2, beams, endpoint=view < 360)
    return (*(Sensor("ray", angle, reach, scale=1.0) for angle in angles.tolist()), *others)


def observation_space(car: Car, layout: Layout) -> "Box[f32]":
    # Tyres and traffic leave a car within its top speed and the largest yaw rate. A wall can turn
    # one kind of motion into the other, but it adds no energy.
    gyration_m = math.sqrt(car.yaw_inertia_kgm2 / car.mass_kg)
    speed = math.hypot(car.top_speed_mps, float(MAX_YAW_RATE) * gyration_m)
    sided = {
        "forward_speed": speed,
        "lateral_speed": speed,
        "yaw_rate": speed / gyration_m,
        "steering_angle": car.steering_rad,
    }
    bounds = []
    for sensor in layout.sensors:
        most = sided.get(sensor.kind, sensor.range_m or 1.0)
        ends = np.array([-most if sensor.kind in sided else 0, most])
        rounding = _ROUNDING * (most + abs(sensor.offset or 0)) / sensor.divisor
        spare = _NOISE_BOUND * car.sensor_noise + rounding
        bounds.append((ends - (sensor.offset or 0)) / sensor.divisor + np.array([-spare, spare]))
    low, high = np.array(bounds, f32).T
    return Box(low, high)


def action_space(car: Car, layout: Layout) -> "Box[f32]":
    """From -1 to 1, as learners expect; a pedal that has no negative side is then released.

    A target speed is in m/s.
    """
    speeds = car.control_ranges()[SPEED]
    ends = [speeds if control == "speed" else (-1, 1) for control in layout.outputs]
    low, high = np.array(ends, f32).T
    return Box(low, high)


def checked_actions(actions: ArrayLike, shape: tuple[int, ...]) -> NDArray[f32]:
    array = np.asarray(actions)
    if array.shape != shape:
        raise InputError(f"has the shape {array.shape}, not {shape}", place="action")
    if not abs(array).max() <= _MAX_ACTION:
        raise InputError(f"must be finite, and within ±{_MAX_ACTION:g}", place="action")
    return np.array(array, f32, order="C", copy=None if array.flags.writeable else True)

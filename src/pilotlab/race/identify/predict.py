"""Where a car would go under a log's commands: the simulator's own tick, without its walls."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.float32 import ONE, ZERO, clamp, f32
from pilotlab.kernel.jit import kernel
from pilotlab.kernel.simd import strip
from pilotlab.race.identify.windows import (
    HORIZON,
    LONGEST_DELAY,
    MARK_TICKS,
    MARKS,
    WARM_UP,
    Complex,
    Windows,
)
from pilotlab.race.record.car_log import Floats
from pilotlab.race.sim.car import Car
from pilotlab.race.sim.controls import follow_speed
from pilotlab.race.sim.dynamics import roll
from pilotlab.race.sim.model import chassis_of
from pilotlab.race.sim.state import CARS, LANES, CarLanes, Chassis, Table

_STRIP = 16  # cars that roll at once, as in the tick


class Calibration(NamedTuple):
    """Errors of a car's set-up, which its file cannot hold."""

    speed_scale: float = 1.0  # what the car aims for, over what it is told
    steering_scale: float = 1.0
    steering_offset_rad: float = 0.0
    pose_offset_m: float = 0.0  # of the body's centre, ahead of where the log has it
    heading_offset_rad: float = 0.0  # the true heading less the logged one


class Predictor:
    def __init__(self, windows: Windows) -> None:
        self.windows = windows
        self._count = len(windows.block)
        self._commands = np.ascontiguousarray(self._in_blocks(windows.commands), f32)
        self._fleet = np.zeros(len(self._commands), CARS)
        self._marks = np.zeros((len(self._fleet), MARKS, 4, LANES), f32)

    def predict(self, car: Car, delay_ticks: float, setup: Calibration) -> tuple[Complex, Complex]:
        """At each mark, the logged point's place and the way that the car faces."""
        windows, fleet = self.windows, self._fleet
        askew = np.exp(1j * setup.heading_offset_rad)
        velocity = windows.velocity / askew + 1j * windows.yaw_rate * setup.pose_offset_m
        fleet.view(np.uint8).fill(0)
        fleet["cos"] = fleet["grip"] = 1
        for name, values in (("vx", velocity.real), ("vy", velocity.imag)):
            fleet[name] = self._in_blocks(values)
        fleet["yaw_rate"] = self._in_blocks(windows.yaw_rate)
        whole, part = divmod(delay_ticks, 1)
        scales = np.array([setup.steering_scale, setup.steering_offset_rad, setup.speed_scale], f32)
        first = LONGEST_DELAY + 1 - int(whole)
        _drive(chassis_of(car), fleet, self._commands, first, f32(part), scales, self._marks)
        x, y, cos, sin = self._marks.transpose(2, 0, 3, 1).reshape(4, -1, MARKS)[:, : self._count]
        facing = cos + 1j * sin
        return (x + 1j * y + (1 - facing) * setup.pose_offset_m) * askew, facing

    def _in_blocks(self, values: Floats) -> Floats:
        padded = np.resize(values, (-(-self._count // LANES), LANES, *values.shape[1:]))
        return np.moveaxis(padded, 1, -1)


@kernel
def _drive(
    chassis: Chassis,
    fleet: Table,
    commands: NDArray[f32],
    first: int,
    late: f32,
    scales: NDArray[f32],
    marks: NDArray[f32],
) -> None:
    """The commands are taken from row `first` on, and a share `late` from the row before."""
    steering_scale, steering_offset, speed_scale = scales[0], scales[1], scales[2]
    for block in range(len(fleet)):
        cars: CarLanes = fleet[block]
        for tick in range(WARM_UP + HORIZON):
            now, before = commands[block, first + tick], commands[block, first + tick - 1]
            for lane in range(LANES):
                steering = now[0, lane] + late * (before[0, lane] - now[0, lane])
                steering = (steering * steering_scale + steering_offset) / chassis.max_steering
                speed = (now[1, lane] + late * (before[1, lane] - now[1, lane])) * speed_scale
                cars.steering[lane] = clamp(steering, -ONE, ONE)
                cars.speed[lane] = clamp(speed, ZERO, chassis.top_speed)
            if tick == 0:
                for lane in range(LANES):
                    cars.steering_angle[lane] = cars.steering[lane] * chassis.max_steering
            for lane in range(LANES):
                follow_speed(chassis, cars, lane)
            for lane in range(0, LANES, _STRIP):
                roll(chassis, cars, strip(lane, _STRIP))
            for lane in range(LANES):
                cars.steering_angle[lane] = cars.next_steering_angle[lane]
                cars.acceleration[lane] = cars.next_acceleration[lane]
            if tick < WARM_UP:  # the body waits at its start
                continue
            mark = marks[block, (tick - WARM_UP) // MARK_TICKS]
            for lane in range(LANES):
                cars.x[lane] = mark[0, lane] = cars.next_x[lane]
                cars.y[lane] = mark[1, lane] = cars.next_y[lane]
                cars.cos[lane] = mark[2, lane] = cars.next_cos[lane]
                cars.sin[lane] = mark[3, lane] = cars.next_sin[lane]
                cars.vx[lane], cars.vy[lane] = cars.next_vx[lane], cars.next_vy[lane]
                cars.yaw_rate[lane] = cars.next_yaw_rate[lane]

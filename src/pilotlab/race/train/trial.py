"""A champion's trial and its longer stint: laps from the standing start, until a contact."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.float32 import f32
from pilotlab.kernel.jit import kernel
from pilotlab.race.sim import cpu
from pilotlab.race.sim.drive import Drive
from pilotlab.race.sim.rules import ACTIVE, TICK_HZ
from pilotlab.race.sim.state import START, CarLanes, Fleet, Model, StartRow, Table

_SLOWEST_SHARE_OF_TOP_SPEED = 0.05
_MAX_S = 3600


class Trial(NamedTuple):
    ticks: int
    lap_ticks: int | None  # of a lap without contact
    crashed: bool
    progress: float  # share of the lap
    path: Table  # START: the car at each whole second, for as long as it made headway


class Stint(NamedTuple):
    ticks: int
    clean: bool  # every lap was driven without contact


def drive_trial(model: Model, genome: NDArray[f32], start: StartRow, noise_key: int) -> Trial:
    drive = Drive(_for_laps(model, 1), genome, start, noise_key)
    path = np.empty(_tick_limit(model, 1) // TICK_HZ, START)
    _drive_noting_seconds(drive.model, drive.fleet, path)
    headway = path[: min(drive["farthest_tick"], drive.tick - 1) // TICK_HZ + 1].copy()
    if drive.status == "finished":
        return Trial(drive.tick, drive.tick, False, 1.0, headway)
    progress = min(max(drive["progress"] / float(model.road.length), 0.0), 1.0)
    return Trial(drive.tick, None, drive.status == "crashed", progress, headway)


def drive_stint(
    model: Model, genome: NDArray[f32], start: StartRow, noise_key: int, laps: int
) -> Stint:
    drive = Drive(_for_laps(model, laps), genome, start, noise_key)
    cpu.advance_car(drive.model, drive.fleet, 0, _tick_limit(model, laps))
    return Stint(drive.tick, drive.status == "finished")


@kernel
def _drive_noting_seconds(model: Model, fleet: Fleet, path: Table) -> None:
    """Compiled, because stopping in Python to look at the car costs as much as driving it."""
    cars: CarLanes = fleet.cars[0]
    for second in range(len(path)):
        if cars.status[0] != ACTIVE:
            return
        row = path[second]
        row.x, row.y, row.cos, row.sin = cars.x[0], cars.y[0], cars.cos[0], cars.sin[0]
        row.vx, row.vy, row.yaw_rate = cars.vx[0], cars.vy[0], cars.yaw_rate[0]
        row.steering_angle, row.boost_energy = cars.steering_angle[0], cars.boost_energy[0]
        row.piece, row.station = cars.piece[0], cars.station[0]
        cpu.advance_car(model, fleet, second * TICK_HZ, (second + 1) * TICK_HZ)


def _for_laps(model: Model, laps: int) -> Model:
    scoring = model.scoring._replace(max_laps=np.int32(laps), max_contacts=np.int32(1))
    return model._replace(scoring=scoring)


def _tick_limit(model: Model, laps: int) -> int:
    slowest_mps = _SLOWEST_SHARE_OF_TOP_SPEED * float(model.chassis.top_speed)
    return TICK_HZ * math.ceil(min(laps * float(model.road.length) / slowest_mps, _MAX_S))

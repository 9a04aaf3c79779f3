"""A champion's trial and its longer stint: laps from the standing start, until a contact."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.float32 import f32
from pilotlab.kernel.jit import kernel
from pilotlab.race.sim import cpu
from pilotlab.race.sim.drive import NO_BODIES, Drive
from pilotlab.race.sim.rules import ACTIVE, TICK_HZ
from pilotlab.race.sim.state import START, CarLanes, Fleet, Model, StartRow, Table

_SLOWEST_SHARE_OF_TOP_SPEED = 0.05
_MAX_S = 3600
_SAMPLES_A_SECOND = 6


class Trial(NamedTuple):
    ticks: int
    lap_ticks: int | None  # of a lap without contact
    crashed: bool
    progress: float  # share of the lap
    path: Table  # START: the car at each whole second, for as long as it made headway
    units: NDArray[f32]  # samples of the network, a row for each


class Stint(NamedTuple):
    ticks: int
    laps: int  # driven without contact
    clean: bool  # it did all that was asked, without contact
    overtakes: int  # less the times that it was overtaken


def drive_trial(
    model: Model,
    genome: NDArray[f32],
    start: StartRow,
    noise_key: int,
    run_on_s: float = 0,
) -> Trial:
    """One lap, and `run_on_s` of the next, whose first bend comes at a higher speed."""
    drive = Drive(_for_laps(model, 2 if run_on_s else 1), genome, start, noise_key)
    path = np.empty(_tick_limit(model, 1) // TICK_HZ + math.ceil(run_on_s), START)
    units = np.empty((len(path) * _SAMPLES_A_SECOND, drive.fleet.units.shape[1]), f32)
    samples = _drive_noting_seconds(
        drive.model, drive.fleet, round(run_on_s * TICK_HZ), path, units
    )
    headway = path[: min(drive["farthest_tick"], drive.tick - 1) // TICK_HZ + 1].copy()
    lap_ticks, crashed = None, drive.status == "crashed"
    progress = min(max(drive["progress"] / float(model.road.length), 0.0), 1.0)
    if _clean_laps(drive):
        second_lap = drive["last_lap_ticks"] if drive["laps"] > 1 else 0
        lap_ticks, progress = drive["lap_start_tick"] - second_lap, 1.0
    return Trial(drive.tick, lap_ticks, crashed, progress, headway, units[:samples])


def drive_stint(
    model: Model,
    genome: NDArray[f32],
    start: StartRow,
    noise_key: int,
    laps: int,
    bodies: Table = NO_BODIES,
    ticks: int | None = None,
) -> Stint:
    """For so many laps, or until `ticks` if that comes first."""
    drive = Drive(_for_laps(model, laps), genome, start, noise_key, bodies)
    cpu.drive_car(drive.model, drive.fleet, ticks or _tick_limit(model, laps))
    clean = _clean_laps(drive) == laps or (ticks is not None and drive.active)
    return Stint(
        drive.tick, _clean_laps(drive), bool(clean), drive["overtakes"] - drive["overtaken"]
    )


def _clean_laps(drive: Drive) -> int:
    """The drive ended at its first contact, which may have come in a lap's last tick."""
    return int(drive["laps"] - (drive["contacts"] and drive["lap_start_tick"] == drive.tick))


@kernel
def _drive_noting_seconds(
    model: Model, fleet: Fleet, run_on: int, path: Table, units: NDArray[f32]
) -> int:
    """Compiled, because stopping in Python to look at the car costs as much as driving it.

    Returns the rows of `units` that it filled.
    """
    cars: CarLanes = fleet.cars[0]
    for second in range(len(path)):
        if cars.status[0] != ACTIVE or (
            cars.laps[0] and cars.ticks[0] >= cars.lap_start_tick[0] + run_on
        ):
            return second * _SAMPLES_A_SECOND
        row = path[second]
        row.x, row.y, row.cos, row.sin = cars.x[0], cars.y[0], cars.cos[0], cars.sin[0]
        row.vx, row.vy, row.yaw_rate = cars.vx[0], cars.vy[0], cars.yaw_rate[0]
        row.steering_angle, row.boost_energy = cars.steering_angle[0], cars.boost_energy[0]
        row.piece, row.station = cars.piece[0], cars.station[0]
        for sample in range(second * _SAMPLES_A_SECOND, (second + 1) * _SAMPLES_A_SECOND):
            ticks = TICK_HZ // _SAMPLES_A_SECOND
            cpu.advance_car(model, fleet, sample * ticks, (sample + 1) * ticks)
            for unit in range(units.shape[1]):
                units[sample, unit] = fleet.units[0, unit].value[0]
    return len(units)


def _for_laps(model: Model, laps: int) -> Model:
    scoring = model.scoring._replace(max_laps=np.int32(laps), max_contacts=np.int32(1))
    return model._replace(scoring=scoring)


def _tick_limit(model: Model, laps: int) -> int:
    slowest_mps = _SLOWEST_SHARE_OF_TOP_SPEED * float(model.chassis.top_speed)
    return TICK_HZ * math.ceil(min(laps * float(model.road.length) / slowest_mps, _MAX_S))

"""A champion's trial and its longer stint: laps from the standing start, until a contact."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.single import f32
from pilotlab.race.sim import cpu
from pilotlab.race.sim.drive import Drive
from pilotlab.race.sim.rules import TICK_HZ
from pilotlab.race.sim.state import START, Model, Record, Table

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


def drive_trial(model: Model, genome: NDArray[f32], start: Record, noise_key: int) -> Trial:
    drive = Drive(_for_laps(model, 1), genome, start, noise_key)
    path, end = [], _tick_limit(model, 1)
    while drive.active and drive.tick < end:
        path.append(drive.snapshot())
        drive.advance(TICK_HZ)
    headway = np.array(path[: drive["farthest_tick"] // TICK_HZ + 1], START)
    if drive.status == "finished":
        return Trial(drive.tick, drive.tick, False, 1.0, headway)
    progress = min(max(drive["progress"] / float(model.road.length), 0.0), 1.0)
    return Trial(drive.tick, None, drive.status == "crashed", progress, headway)


def drive_stint(
    model: Model, genome: NDArray[f32], start: Record, noise_key: int, laps: int
) -> Stint:
    drive = Drive(_for_laps(model, laps), genome, start, noise_key)
    # In one call: stopping to look at the car costs as much as driving it.
    cpu.advance_car(drive.model, drive.fleet, 0, _tick_limit(model, laps))
    return Stint(drive.tick, drive.status == "finished")


def _for_laps(model: Model, laps: int) -> Model:
    scoring = model.scoring._replace(max_laps=np.int32(laps), max_contacts=np.int32(1))
    return model._replace(scoring=scoring)


def _tick_limit(model: Model, laps: int) -> int:
    slowest_mps = _SLOWEST_SHARE_OF_TOP_SPEED * float(model.chassis.top_speed)
    return TICK_HZ * math.ceil(min(laps * float(model.road.length) / slowest_mps, _MAX_S))

"""A champion's trial: laps from the standing start, ended by the first contact."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.single import f32
from pilotlab.race.sim.drive import Drive
from pilotlab.race.sim.rules import TICK_HZ
from pilotlab.race.sim.state import START, Model, Record, Table

_SLOWEST_SHARE_OF_TOP_SPEED = 0.05
_MAX_S = 3600


class Trial(NamedTuple):
    ticks: int
    lap_ticks: int | None  # of the first lap, if all were driven without contact
    crashed: bool
    progress: float  # share of the distance
    path: Table  # START: the car at each whole second, for as long as it made headway


def drive_trial(
    model: Model, genome: NDArray[f32], start: Record, noise_key: int, laps: int = 1
) -> Trial:
    scoring = model.scoring._replace(max_laps=np.int32(laps), max_contacts=np.int32(1))
    model, length = model._replace(scoring=scoring), laps * float(model.road.length)
    seconds = min(length / (_SLOWEST_SHARE_OF_TOP_SPEED * float(model.chassis.top_speed)), _MAX_S)
    drive = Drive(model, genome, start, noise_key)
    path = []
    while drive.active and drive.tick < seconds * TICK_HZ:
        path.append(drive.snapshot())
        drive.advance(TICK_HZ)
    headway = np.array(path[: drive["farthest_tick"] // TICK_HZ + 1], START)
    if drive.status == "finished":
        return Trial(drive.tick, drive.lap_ticks[0], False, 1.0, headway)
    progress = min(max(drive["progress"] / length, 0.0), 1.0)
    return Trial(drive.tick, None, drive.status == "crashed", progress, headway)

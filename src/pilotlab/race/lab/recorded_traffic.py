"""A recording's opponents and boxes at any moment, for pictures."""

import numpy as np

from pilotlab.race.lab.draw import OBSTACLE, OPPONENT, Body, blend
from pilotlab.race.record.logs import DriveLog, Log
from pilotlab.race.record.samples import TrafficBody
from pilotlab.race.track.model import MAX_EXTENT_M, Point


def bodies_at(log: Log, sample: int, share: float, origin: Point) -> list[Body | None]:
    """That `share` of the way from a sample to the next. None for one that is not on the road."""
    if not (isinstance(log, DriveLog) and log.traffic):
        return []
    now, then = (log.frames[min(at, len(log.frames) - 1)].traffic for at in (sample, sample + 1))
    assert now  # a recording with traffic has it in every sample
    assert then

    def pose(body: TrafficBody) -> np.ndarray:
        place = np.subtract((body.x_m, body.y_m), origin).clip(-4 * MAX_EXTENT_M, 4 * MAX_EXTENT_M)
        return np.append(place, body.heading_rad)

    found: list[Body | None] = []
    for number, (body, later) in enumerate(zip(now.bodies, then.bodies, strict=True)):
        x, y, heading = blend(pose(body), pose(later), share * later.present)
        is_box = number >= log.traffic.opponents
        shape = body.length_m, body.width_m, body.piece, OBSTACLE if is_box else OPPONENT
        found.append(Body(x, y, heading, *shape, is_box=is_box) if body.present else None)
    return found

"""Places from which a car can start, with its whole body clear of the walls."""

import numpy as np
import shapely

from pilotlab.core.errors import InputError
from pilotlab.kernel import exact
from pilotlab.race.sim.car import Car
from pilotlab.race.sim.state import START, Road, Table
from pilotlab.race.track.model import Track


def standing_start(track: Track, car: Car, road: Road) -> Table:
    """The track's saved start, as a START array of one row."""
    start = np.zeros(1, START)
    start["x"], start["y"], start["boost_energy"] = track.start.x_m, track.start.y_m, 1
    start["cos"], start["sin"] = exact.cos_sin(track.start.heading_rad)
    if not _is_clear(track, road, start, car.length_m / 2, car.width_m / 2)[0]:
        raise InputError(
            f"the car '{car.name}' ({car.length_m:g} x {car.width_m:g} m) touches a wall there;"
            " choose a smaller car with `car=`, or move the start",
            track.name,
            "start",
        )
    return start


def station_starts(track: Track, car: Car, road: Road) -> Table:
    """A car at rest at each station that has room around it and ahead, in driving order."""
    stations = road.stations[: -1 - road.is_open]
    starts = np.zeros(len(stations), START)
    starts["x"], starts["y"], starts["boost_energy"] = stations["x"], stations["y"], 1
    starts["cos"], starts["sin"] = stations["along_x"], stations["along_y"]
    starts["station"] = np.arange(len(stations))
    starts["piece"] = np.searchsorted(road.pieces["first_station"], starts["station"], "right") - 1
    return starts[_is_clear(track, road, starts, 1.5 * car.length_m, 0.75 * car.width_m)]


def _is_clear(track: Track, road: Road, starts: Table, forward: float, left: float) -> Table:
    """For each start: is a box of these half sizes around it free of its level's walls?"""
    x, y, cos, sin = (starts[key].astype(float)[:, None] for key in ("x", "y", "cos", "sin"))
    u, v = np.array([1, -1, -1, 1]) * forward, np.array([1, 1, -1, -1]) * left
    boxes = shapely.polygons(np.stack([x + u * cos - v * sin, y + u * sin + v * cos], axis=-1))
    ends = np.column_stack([road.walls[key] for key in ("ax", "ay", "bx", "by")])
    walls = shapely.STRtree(np.asarray(shapely.linestrings(ends.reshape(-1, 2, 2))))
    clear = np.ones(len(starts), bool)
    for start, wall in walls.query(boxes, "intersects").T:
        clear[start] &= road.walls["piece"][wall] in track.pieces[starts["piece"][start]].hidden
    return clear

"""Tracks and drives set up for one question each."""

from functools import cache

import numpy as np
import shapely

from pilotlab.race.sim.drive import Drive
from pilotlab.race.sim.model import build_model
from pilotlab.race.sim.rules import Limits, Rewards
from pilotlab.race.sim.state import START
from pilotlab.race.track.model import Piece, Pose, Station, Track


@cache
def yard(surface="asphalt", obstacles=(), half=4000.0):
    """One square piece whose gate is out of reach. Obstacles are anticlockwise rings."""
    ring = ((-half, -half), (half, -half), (half, half), (-half, half))
    loops = [ring, *(obstacle[::-1] for obstacle in obstacles)]
    walls = tuple((*loop[i - 1], *loop[i]) for loop in loops for i in range(len(loop)))
    stations = (Station(-half, 0, 1, 0), Station(half, 0, 1, 0))
    piece = Piece(
        "yard", surface, ring, obstacles, stations, walls, (-half, -half, -half, half), ()
    )
    return Track("yard", (0, 0), Pose(0, 0, 0), (piece,))


def box(x, y, half_x, half_y):
    corners = ((-1, -1), (1, -1), (1, 1), (-1, 1))
    return tuple((x + u * half_x, y + v * half_y) for u, v in corners)


def start_at(x=0, y=0, heading=0, speed=0, course=None, **fields):
    course = heading if course is None else course
    start = np.zeros(1, START)[0]
    motion = {"vx": speed * np.cos(course), "vy": speed * np.sin(course), "boost_energy": 1}
    pose = {"x": x, "y": y, "cos": np.cos(heading), "sin": np.sin(heading)}
    for name, value in (pose | motion | fields).items():
        start[name] = value
    return start


def endless_model(track, policy):
    """Its cars never stall or go the wrong way."""
    model = build_model(track, policy.car, policy.layout, Rewards(), Limits())
    return model._replace(scoring=model.scoring._replace(stall_distance=np.float32(-1e9)))


def free_drive(policy, track=None, **start):
    return Drive(endless_model(track or yard(), policy), policy.genome(), start_at(**start))


def trace(drive, ticks, *fields):
    """Each field after each tick."""
    rows = []
    for _ in range(ticks):
        drive.advance(1)
        rows.append([drive[field] for field in fields])
    return np.transpose(rows)


def speed_of(drive):
    return np.hypot(drive["vx"], drive["vy"])


def bodies(car, x, y, cos, sin):
    u, v = np.transpose(box(0, 0, car.length_m / 2, car.width_m / 2))[:, :, None]
    return shapely.polygons(np.stack([x + u * cos - v * sin, y + u * sin + v * cos]).T)

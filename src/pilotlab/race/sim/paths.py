"""The paths that opponents drive, as POINT rows: along a line, or as a recording has them."""

import math

import numpy as np

from pilotlab.core.errors import InputError
from pilotlab.kernel import exact
from pilotlab.race.sim.car import Car
from pilotlab.race.sim.lines import Floats, Lines, are_on_road, norms, pieces_at, road_width_m
from pilotlab.race.sim.rules import TICK_HZ
from pilotlab.race.sim.state import POINT, Road, Table
from pilotlab.race.sim.traffic import Replay
from pilotlab.race.track.model import Track

_SPARE_SHARE = 0.85  # of the racing speed, that an opponent keeps to in a bend
_SEARCH_SECTIONS = 12  # round where a replay was last, besides those that it can have driven
_OFF_ROAD_WIDTHS = 3.0  # of the road, from its middle
_OFF_ROAD_SHARE = 0.1  # of a replay's poses; a real car's log is never quite exact


def line_path(road: Road, car: Car, lines: Lines, line: int) -> tuple[Table, float]:
    """With the line's mean racing speed."""
    places = lines.points[:, line]
    distances_m = np.arange(len(places)) * lines.spacing_m
    steps_m = np.maximum(norms(lines.around(places, 1)[..., 2] - places), 1e-6)
    headings = lines.tangents(places)
    turns = lines.around(headings, 1)
    bends = abs(lines.smoothed(_cross(turns[..., 0], turns[..., 2]), 4)) / 2
    bends /= lines.smoothed(steps_m, 4)
    grip = car.grip_mps2 * road.pieces["grip"][pieces_at(road, distances_m)].astype(float)
    speeds = _racing_speeds(car, grip / np.maximum(bends, 1e-9), steps_m, lines.is_loop)
    seconds = steps_m / speeds
    path = _path(road, car.length_m, places, headings, distances_m, seconds / _SPARE_SHARE)
    path["gain"], path["per_metre"] = lines.spacing_m, 1 / steps_m
    return path, math.fsum(steps_m) / math.fsum(seconds)


def _cross(a: Floats, b: Floats) -> Floats:
    return a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]


def _racing_speeds(car: Car, most_squared: Floats, steps_m: Floats, is_loop: bool) -> Floats:
    """Within the tyres' grip in bends, and half of the drive and the brakes between them."""
    laps, count = 3 if is_loop else 1, len(steps_m)
    squared = np.tile(np.minimum(most_squared, car.top_speed_mps * car.top_speed_mps), laps)
    along = np.cumsum(np.tile(steps_m, laps))
    gained, lost = car.drive_mps2 * along, car.braking_mps2 * along
    squared = np.minimum.accumulate(squared - gained) + gained
    squared = np.minimum.accumulate((squared + lost)[::-1])[::-1] - lost
    return np.asarray(np.sqrt(np.maximum(squared[laps // 2 * count :][:count], 1e-4)))


def replay_path(track: Track, road: Road, lines: Lines, replay: Replay) -> Table:
    poses = np.array(replay.poses)
    places = poses[:, 1:3] - track.origin
    headings = np.array([exact.cos_sin(angle) for angle in poses[:, 3].tolist()])
    distances_m, aside_m = _follow(lines, places, headings[0])
    off_road = 1 - are_on_road(road, distances_m, places, headings).mean()
    if off_road > _OFF_ROAD_SHARE or aside_m > _OFF_ROAD_WIDTHS * road_width_m(road):
        cause = f"does not keep to the road of {track.name}: it is off it for {off_road:.0%}"
        raise InputError(f"{cause} of its drive. Is it of this track?", replay.name)
    if distances_m[-1] <= distances_m[0]:
        raise InputError(f"does not drive the way that {track.name} goes", replay.name)
    seconds = np.append(np.diff(poses[:, 0]), 1)
    path = _path(road, replay.length_m, places, headings, distances_m, seconds)
    path["gain"][:-1], path["per_metre"] = np.diff(distances_m), 1
    return path


def _follow(lines: Lines, places: Floats, heading: Floats) -> tuple[Floats, float]:
    """How far along the track each place is, over all laps, and the farthest from the middle.

    Each is looked for near the one before, so a drive keeps its level where the road crosses.
    """
    middle, along = lines.middle, lines.tangents(lines.middle)
    astray = 1 - along[:, 0] * heading[0] - along[:, 1] * heading[1]
    section = int((norms(middle - places[0]) + astray * 2 * lines.spacing_m).argmin())
    moved = np.append(0, norms(np.diff(places, axis=0))) / lines.spacing_m
    reaches = np.minimum(2 * moved + _SEARCH_SECTIONS, len(middle) // 2).astype(int)
    sections = np.zeros(len(places), int)
    for row, (place, reach) in enumerate(zip(places, reaches, strict=True)):
        near = np.arange(section - reach, section + reach + 1)
        near = near if lines.is_loop else np.clip(near, 0, len(middle) - 1)
        section = sections[row] = near[norms(middle[near % len(middle)] - place).argmin()]
    away, along = places - middle[sections % len(middle)], along[sections % len(middle)]
    beyond_m = away[:, 0] * along[:, 0] + away[:, 1] * along[:, 1]
    return sections * lines.spacing_m + beyond_m, float(norms(away).max())


def _path(
    road: Road,
    length_m: float,
    places: Floats,
    headings: Floats,
    distances_m: Floats,
    seconds: Floats,
) -> Table:
    path = np.zeros(len(places), POINT)
    path["x"], path["y"] = places.T
    path["cos"], path["sin"] = headings.T
    path["distance"], path["per_tick"] = distances_m, 1 / (seconds * TICK_HZ)
    path["front_piece"] = pieces_at(road, distances_m + length_m)
    path["rear_piece"] = pieces_at(road, distances_m - length_m / 2)
    return path

"""A founder for roads with junctions, which has learned to follow the centre line slowly.

The usual founder steers to the open side and treats left and right alike. At a junction that is
the wrong way as often as not, and no small change to it earns more than stopping there does.
"""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from numpy.typing import NDArray

from pilotlab.kernel.exact import cos_sin_deg
from pilotlab.kernel.float32 import f32
from pilotlab.kernel.streams import stream_key, uniforms
from pilotlab.race.sim.car import Car
from pilotlab.race.sim.drive import start_drive
from pilotlab.race.sim.layout import Layout
from pilotlab.race.sim.policy import Policy
from pilotlab.race.sim.rules import TICK_HZ, Limits
from pilotlab.race.track.geometry import course
from pilotlab.race.track.model import Track
from pilotlab.race.track.rays import cast, wall_lines
from pilotlab.race.track.sections import Floats, norms
from pilotlab.race.train.mirror import weight_tables
from pilotlab.race.train.whitening import product

_SIDE_WAY_WIDTHS = 1.5  # free space this far from the centre line is a side way
_LONGEST_LAP_S = 3600
_POSES = 4000
_ASIDE, _ASKEW = 0.3, 0.5  # of a pose: in road widths, and as the tangent of its heading
_AIM_LENGTHS = 2.0  # of the car, ahead
_BRAKING_LENGTHS = (0.0, 1.5, 3.0)  # ahead, at which the bend limits the speed
_GRIP_SHARE, _TOP_SHARE = 0.3, 0.5
_STEPS, _BATCH, _RATE, _DECAY = 2500, 64, 0.01, 0.02


def has_side_ways(track: Track) -> bool:
    line = shapely.LineString([(station.x_m, station.y_m) for station in course(track)])
    widths = _gate_widths(track)
    return any(
        shapely.distance(line, shapely.points(piece.footprint)).max()
        > _SIDE_WAY_WIDTHS * max(*widths[index : index + 2], np.median(widths))
        for index, piece in enumerate(track.pieces)
    )


def laps(policy: Policy, track: Track) -> bool:
    """Whether it finds its way round the empty road, even if it touches a wall."""
    drive = start_drive(track, policy, Limits(laps=1))
    drive.advance(_LONGEST_LAP_S * TICK_HZ)
    return drive.status == "finished"


def imitating(
    genome: NDArray[f32], tracks: Sequence[Track], car: Car, layout: Layout, seed: int
) -> NDArray[f32]:
    """The genome, with its steering and its target speed fitted to a pursuit of the centre line."""
    count = -(-_POSES // len(tracks))
    dice = uniforms(stream_key(seed, "imitation"), 5 * count).reshape(5, count)
    lessons = [_lessons(track, car, layout, dice) for track in tracks]
    inputs, steering, speeds = (np.concatenate(part) for part in zip(*lessons, strict=True))
    weights = genome.astype(float)
    tables = weight_tables(layout, weights)
    wanted, units = _forward(tables, inputs)[-1], np.ones(len(layout.outputs))
    for slot, control in enumerate(layout.outputs):
        if control == "steering":
            wanted[:, slot] = steering
        elif control == "speed":
            wanted[:, slot], units[slot] = speeds, _TOP_SHARE * car.top_speed_mps

    # Adam, with decay so that the weights stay as small as the search's changes assume.
    mean, square = np.zeros_like(weights), np.zeros_like(weights)
    rows = uniforms(stream_key(seed, "batches"), _STEPS * _BATCH) * len(inputs)
    for step, batch in enumerate(rows.astype(np.intp).reshape(_STEPS, _BATCH)):
        gradient = _gradient(tables, inputs[batch], wanted[batch], units)
        mean += (gradient - mean) / min(step + 1, 10)
        square += (gradient * gradient - square) / min(step + 1, 200)
        weights -= _RATE * (1 - step / _STEPS) * (mean / np.sqrt(square + 1e-12) + _DECAY * weights)
    return weights.astype(f32)


def _gate_widths(track: Track) -> Floats:
    gates = np.array([track.pieces[0].gate, *map(track.exit_gate, range(len(track.pieces)))])
    return norms(gates[:, 2:] - gates[:, :2])


def _lessons(track: Track, car: Car, layout: Layout, dice: Floats) -> tuple[Floats, Floats, Floats]:
    """For poses near the centre line: the network's inputs, the steering and the speed."""
    table = np.array([(s.x_m, s.y_m, s.along_x, s.along_y) for s in course(track)])
    travelled = np.append(0, np.cumsum(norms(np.diff(table[:, :2], axis=0))))

    def at(distances: Floats) -> tuple[Floats, Floats]:
        within = distances if track.is_open else distances % travelled[-1]
        row = (np.searchsorted(travelled, within, "right") - 1).clip(0, len(table) - 2)
        past = (within - travelled[row])[:, None]
        return table[row, :2] + past * table[row, 2:], table[row, 2:]

    def curvature(points: Floats, facing: Floats, distances: Floats) -> Floats:
        """Of the arc from a pose to the centre line ahead."""
        x, y = (at(distances + _AIM_LENGTHS * car.length_m)[0] - points).T
        return np.asarray(2 * (facing[:, 0] * y - facing[:, 1] * x) / (x * x + y * y + 1e-6))

    place, aside, askew, pace, turning = dice
    distances = place * travelled[-1]
    middles, along = at(distances)
    leftward = along[:, ::-1] * (-1, 1)
    offsets = (2 * aside - 1) * _ASIDE * np.median(_gate_widths(track))
    facing = along + leftward * (_ASKEW * (2 * askew - 1))[:, None]
    points, facing = middles + leftward * offsets[:, None], facing / norms(facing)[:, None]

    bend = curvature(points, facing, distances)
    steering = (bend * (car.front_axle_m + car.rear_axle_m) / car.steering_rad).clip(-1.2, 1.2)
    later = (distances + lengths * car.length_m for lengths in _BRAKING_LENGTHS)
    sharpest = np.abs([bend, *(curvature(*at(ahead), ahead) for ahead in later)]).max(axis=0)
    top_mps = _TOP_SHARE * car.top_speed_mps
    speeds = np.minimum(np.sqrt(_GRIP_SHARE * car.grip_mps2 / (sharpest + 1e-9)), top_mps)
    # The car's own motion is drawn at random, so that the fit learns not to lean on it.
    readings = {
        "forward_speed": pace * car.top_speed_mps,
        "yaw_rate": (2 * turning - 1) * math.sqrt(car.grip_mps2 / car.length_m),
        "grip": np.ones(len(pace)),
    }
    walls = np.array([wall for piece in track.pieces for wall in piece.walls])
    is_clear = np.ones(len(points), bool)
    paths = shapely.linestrings(np.stack((middles, points + facing * car.length_m / 2), axis=1))
    is_clear[shapely.STRtree(wall_lines(walls)).query(paths, "intersects")[0]] = False
    ranges = iter(_ranges(walls, points, facing, car, layout).T)
    columns = []
    for sensor in layout.sensors:
        reading = next(ranges) if sensor.range_m else readings.get(sensor.kind, 0 * pace)
        reading = np.sqrt(reading * sensor.range_m) if sensor.root and sensor.range_m else reading
        columns.append((reading - (sensor.offset or 0)) / sensor.divisor)
    return np.column_stack(columns)[is_clear], steering[is_clear], speeds[is_clear]


def _ranges(walls: Floats, points: Floats, facing: Floats, car: Car, layout: Layout) -> Floats:
    rays = [sensor for sensor in layout.sensors if sensor.range_m]
    cos, sin = np.reshape([cos_sin_deg(ray.angle_deg or 0) for ray in rays], (-1, 2)).T
    limits, found = np.array([ray.range_m for ray in rays], float), []
    tree, reach = shapely.STRtree(wall_lines(walls)), limits.max(initial=0)
    for point, (x, y) in zip(points, facing, strict=True):
        eye = (
            point + car.sensor_forward_m * np.array((x, y)) + car.sensor_left_m * np.array((-y, x))
        )
        near = walls[np.append(0, tree.query(shapely.box(*eye - reach, *eye + reach)))]
        found.append(cast(near, eye, np.column_stack((x * cos - y * sin, x * sin + y * cos)))[0])
    return np.asarray(np.minimum(found, limits))


def _forward(tables: list[Floats], inputs: Floats) -> list[Floats]:
    """What each layer is given, with a one for its bias, and last the outputs."""
    layers, units = [], inputs
    for table in tables:
        layers.append(np.column_stack((np.ones(len(units)), units)))
        totals = product(layers[-1], table.T)
        units = totals / (1 + abs(totals))
    return [*layers, totals]


def _gradient(tables: list[Floats], inputs: Floats, wanted: Floats, units: Floats) -> Floats:
    """Of the squared error, with each output measured in its unit."""
    *layers, outputs = _forward(tables, inputs)
    error, parts = (outputs - wanted) / (units * units), []
    for table, given in zip(tables[::-1], layers[::-1], strict=True):
        parts.append(product(error.T, given).ravel())
        softness = 1 - abs(given[:, 1:])
        error = product(error, table[:, 1:]) * (softness * softness)
    return np.concatenate(parts[::-1])

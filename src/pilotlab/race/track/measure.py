"""A track's figures, and its centre line with widths."""

from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
import numpy as np
import shapely

from pilotlab.files import StrPath
from pilotlab.files.writing import output_files, write_bytes
from pilotlab.race.track.centre_line import COLUMNS, MIN_WIDTH_M
from pilotlab.race.track.geometry import course, track_length_m
from pilotlab.race.track.model import Point, Pose, Track
from pilotlab.race.track.rays import cast, ring_walls, tangents, wall_lines
from pilotlab.race.track.sections import Floats, norms, steps

Direction = Literal["clockwise", "anticlockwise", "figure of eight", "open road"]

_SMALL_WIDTHS = 1 / 3  # an obstacle of less than this share of the gates' width is not an edge
_BAY = 1.5  # a side is at most this many times as wide as its nearest wall is far


class Measures(msgspec.Struct, frozen=True):
    name: str
    length_m: float
    min_width_m: float
    median_width_m: float
    max_width_m: float
    pieces: int
    obstacles: int
    start: Pose  # in the file's own coordinates
    direction: Direction
    car: str
    hash: str
    finish: Point | None  # of an open road, in the middle of it


class Profile(NamedTuple):
    """One row for each station, from the one nearest to the start, in the file's coordinates."""

    points: Floats
    widths_m: Floats  # to the right and to the left


def measure_track(track: Track) -> Measures:
    widths_m = road_profile(track).widths_m.sum(axis=1)
    return Measures(
        name=track.name,
        length_m=track_length_m(track),
        min_width_m=float(widths_m.min()),
        median_width_m=float(np.median(widths_m)),
        max_width_m=float(widths_m.max()),
        pieces=len(track.pieces),
        obstacles=sum(len(piece.obstacles) for piece in track.pieces),
        start=_start(track),
        direction=_direction(track),
        car=track.car,
        hash=track.content_hash(),
        finish=_finish(track),
    )


def describe_start(track: Track) -> str:
    """The pose as `start=` takes it, and the way round."""
    x, y, heading = (round(value, 3) + 0.0 for value in msgspec.structs.astuple(_start(track)))
    way: str = _direction(track)
    if finish := _finish(track):
        way = "and finishes at {:.12g},{:.12g}".format(*(round(value, 3) + 0.0 for value in finish))
    return f"{x:.12g},{y:.12g},{heading:g} (x, y, heading in radians), {way}"


def road_profile(track: Track) -> Profile:
    """Widths are along central-difference normals, as the centre-line format has them.

    They pass over small obstacles and any that the line runs through, and stop short in the door
    of a side room.
    """
    points = _stations(track)
    leftward = tangents(points, track.is_open)[:, ::-1] * (-1, 1)
    edges = _edges(track, shapely.LineString([(s.x_m, s.y_m) for s in course(track)]))
    counts = [len(piece.stations) for piece in track.pieces]
    widths_m = np.zeros((len(points), 2))
    for index, rows in enumerate(np.split(np.arange(len(points)), np.cumsum(counts)[:-1])):
        near = [
            at for at in range(index - 1, index + 2) if 0 <= at < len(edges) or not track.is_open
        ]
        walls = np.vstack([edges[at % len(edges)] for at in near])
        lines = shapely.multilinestrings(walls.reshape(-1, 2, 2))
        for row in rows:
            widths_m[row] = cast(walls, points[row], np.outer((-1, 1), leftward[row]))[0]
        nearest_m = np.asarray(shapely.distance(lines, shapely.points(points[rows])))
        widths_m[rows] = _short_of_bays(widths_m[rows], nearest_m, track, index)
    first = int(norms(points[: counts[0] + 1] - (track.start.x_m, track.start.y_m)).argmin())
    widths_m = np.maximum(widths_m, MIN_WIDTH_M)
    return Profile(np.roll(points + track.origin, -first, 0), np.roll(widths_m, -first, 0))


def write_centre_line(track: Track, out: StrPath, *, force: bool = False) -> None:
    """In the format that `load_track` and TUM's optimisers read."""
    rows = (",".join(f"{value:.4f}" for value in row) for row in np.hstack(road_profile(track)))
    with output_files(out, force=force):
        write_bytes(Path(out), "\n".join((f"# {','.join(COLUMNS)}", *rows, "")).encode())


def _short_of_bays(widths_m: Floats, nearest_m: Floats, track: Track, index: int) -> Floats:
    gates = np.array([track.pieces[index].gate, track.exit_gate(index)])
    most_m = np.maximum(_BAY * nearest_m, norms(gates[:, 2:] - gates[:, :2]).max())
    return np.where(widths_m > most_m[:, None], nearest_m[:, None], widths_m)


def _edges(track: Track, line: shapely.LineString) -> list[Floats]:
    """For each piece, the walls that bound the road."""
    gates = np.array([piece.gate for piece in track.pieces])
    small_m = _SMALL_WIDTHS * np.median(norms(gates[:, 2:] - gates[:, :2]))
    shapely.prepare(line)
    edges = []
    for index, piece in enumerate(track.pieces):
        rim = ring_walls(np.array(piece.footprint))
        ways_out = wall_lines(np.array([piece.gate, track.exit_gate(index)]))
        # A gate may be only a part of one of the footprint's edges.
        rest = shapely.difference(wall_lines(rim), shapely.multilinestrings(ways_out))
        parts = shapely.get_parts(rest[~shapely.is_empty(rest)])
        walls = [np.array([[*part.coords[0], *part.coords[-1]] for part in parts]).reshape(-1, 4)]
        for ring in map(np.array, piece.obstacles):
            if np.ptp(ring, axis=0).max() >= small_m and not line.intersects(shapely.Polygon(ring)):
                walls.append(ring_walls(ring))
        edges.append(np.vstack(walls))
    return edges


def _stations(track: Track) -> Floats:
    return np.array([(s.x_m, s.y_m) for piece in track.pieces for s in piece.stations])


def _start(track: Track) -> Pose:
    x_m, y_m, heading_rad = msgspec.structs.astuple(track.start)
    return Pose(round(x_m + track.origin[0], 9), round(y_m + track.origin[1], 9), heading_rad)


def _finish(track: Track) -> Point | None:
    last, (x_m, y_m) = track.pieces[-1].stations[-1], track.origin
    return (round(last.x_m + x_m, 9), round(last.y_m + y_m, 9)) if track.is_open else None


def _direction(track: Track) -> Direction:
    if track.is_open:
        return "open road"
    x, y = steps(_stations(track)).T
    headings = np.unwrap(np.arctan2(np.append(y, y[0]), np.append(x, x[0])))
    turns = round((headings[-1] - headings[0]) / (2 * np.pi))
    return "clockwise" if turns < 0 else "anticlockwise" if turns else "figure of eight"

"""Measuring a track, and the limits that every track keeps to."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

import shapely
from shapely.geometry.base import BaseGeometry

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.kernel.exact import hypot
from pilotlab.race.track.model import (
    GRID_M,
    MAX_EXTENT_M,
    Piece,
    Point,
    Ring,
    Segment,
    Station,
    Track,
)

MIN_PIECES = 3  # of a loop
MAX_PIECES = 256
MAX_WALLS = 50_000
MAX_STATIONS = 50_000
MAX_VERTICES = 100_000  # of all footprints and obstacles
MAX_ORIGIN_M = 1e9

_GATE_TOLERANCE_M = 4 * GRID_M


def snap(point: Sequence[float]) -> Point:
    return round(point[0] / GRID_M) * GRID_M, round(point[1] / GRID_M) * GRID_M


def subtract(footprint: Ring, obstacles: Iterable[Ring]) -> BaseGeometry:
    """The footprint less the obstacles, on the grid. It may be empty or in several parts."""
    area: BaseGeometry = shapely.Polygon(footprint)
    if blocked := [shapely.Polygon(ring) for ring in obstacles]:
        area = shapely.difference(
            area, shapely.union_all(blocked, grid_size=GRID_M), grid_size=GRID_M
        )
    return area


def polygons(area: BaseGeometry) -> list[shapely.Polygon]:
    """The parts that have an area."""
    parts = shapely.get_parts(area)
    return [part for part in parts if isinstance(part, shapely.Polygon) and not part.is_empty]


def free_space(piece: Piece) -> shapely.Polygon:
    """Where a car may be in this piece: one connected polygon, with a hole for each post."""
    (polygon,) = polygons(subtract(piece.footprint, piece.obstacles))
    return polygon


def course(track: Track) -> list[Station]:
    """Every station, and then the one at which the lap ends: the first, or the finish, again."""
    stations = [station for piece in track.pieces for station in piece.stations]
    return [*stations, stations[-1 if track.is_open else 0]]


def track_length_m(track: Track) -> float:
    """One lap, or from the start to the finish, from station to station."""
    return math.fsum(hypot(b.x_m - a.x_m, b.y_m - a.y_m) for a, b in pairwise(course(track)))


def pieces_apart(a: int, b: int, count: int, is_open: bool) -> int:
    return abs(a - b) if is_open else min((a - b) % count, (b - a) % count)


def check_track(track: Track, file: StrPath | None) -> None:
    """Refuse an absurd or inconsistent track, such as one decoded from a damaged recording.

    It takes time in proportion to the track's size, and does not derive the walls again.
    """
    pieces = track.pieces
    if not (1 if track.is_open else MIN_PIECES) <= len(pieces) <= MAX_PIECES:
        cause = f"has {len(pieces)} pieces; a track has {MIN_PIECES} to {MAX_PIECES}"
        raise InputError(cause, file, "track")
    vertices = sum(len(ring) for piece in pieces for ring in (piece.footprint, *piece.obstacles))
    for noun, count, limit in (
        ("walls", sum(len(piece.walls) for piece in pieces), MAX_WALLS),
        ("stations", sum(len(piece.stations) for piece in pieces), MAX_STATIONS),
        ("polygon vertices", vertices, MAX_VERTICES),
    ):
        if count > limit:
            raise InputError(f"has {count:,} {noun}; the limit is {limit:,}", file, "track")
    if not _within(track.origin, MAX_ORIGIN_M):
        raise InputError(f"must be within {MAX_ORIGIN_M:g} m of zero", file, "track.origin")
    for index, piece in enumerate(pieces):
        if fault := _piece_fault(piece, index, len(pieces), track.is_open):
            raise InputError(fault, file, f"track.pieces[{index}]")
    if track.finish and not (
        _within(track.finish, MAX_EXTENT_M) and _lies_on(pieces[-1].stations[-1], track.finish)
    ):
        raise InputError("does not match the last station", file, "track.finish")
    start = track.start
    if not _within([start.heading_rad], 4 * math.pi):
        raise InputError("its heading must be within two turns of zero", file, "track.start")
    if not _within((start.x_m, start.y_m), MAX_EXTENT_M) or not shapely.dwithin(
        shapely.Polygon(pieces[0].footprint), shapely.Point(start.x_m, start.y_m), _GATE_TOLERANCE_M
    ):
        raise InputError("lies outside the first piece", file, "track.start")
    if track_length_m(track) == 0:
        raise InputError("has all its stations in one place", file, "track")


def _within(values: Iterable[float], limit: float) -> bool:
    return all(abs(value) <= limit for value in values)  # false for NaN too


def _piece_fault(piece: Piece, index: int, count: int, is_open: bool) -> str | None:
    rings = (piece.footprint, *piece.obstacles)
    if any(len(ring) < 3 for ring in rings):
        return "has a polygon of fewer than 3 points"
    if not piece.stations:
        return "has no stations"
    if not piece.walls:
        return "has no walls"
    gridded = [value for ring in rings for point in ring for value in point]
    gridded += [value for segment in (piece.gate, *piece.walls) for value in segment]
    places = [value for station in piece.stations for value in (station.x_m, station.y_m)]
    if not _within(gridded + places, MAX_EXTENT_M):
        return f"has a point that is not within {MAX_EXTENT_M:g} m of the track's origin"
    if any(value % GRID_M for value in gridded):
        return f"has a vertex off the grid of 1/{1 / GRID_M:g} m"
    if any(wall[:2] == wall[2:] for wall in piece.walls):
        return "has a wall of zero length"
    if piece.gate[:2] == piece.gate[2:]:
        return "has a gate of zero length"
    if not _within((hypot(s.along_x, s.along_y) - 1 for s in piece.stations), 1e-6):
        return "has a station whose direction is not a unit vector"
    if not _lies_on(piece.stations[0], piece.gate):
        return "has a first station that does not match its gate"
    if len(set(piece.hidden)) < len(piece.hidden) or any(
        not 0 <= other < count or pieces_apart(index, other, count, is_open) <= 1
        for other in piece.hidden
    ):
        return "hides itself, a neighbour, a piece that does not exist, or one piece twice"
    return None


def _lies_on(station: Station, gate: Segment) -> bool:
    right_x, right_y, left_x, left_y = gate
    ahead_m = [
        (x - station.x_m) * station.along_x + (y - station.y_m) * station.along_y
        for x, y in ((right_x, right_y), (left_x, left_y))
    ]
    leftward = station.along_x * (left_y - right_y) - station.along_y * (left_x - right_x)
    return _within(ahead_m, _GATE_TOLERANCE_M) and leftward > 0

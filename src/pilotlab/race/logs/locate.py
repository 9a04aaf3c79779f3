"""Analysis: where along a track some positions lie, for a log that did not record it."""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree

from pilotlab.race.track.geometry import course, subtract
from pilotlab.race.track.model import Track

Floats = NDArray[np.float64]


class Places(NamedTuple):
    pieces: NDArray[np.intp]
    progress_m: Floats  # from the track's start, over all laps
    on_road: NDArray[np.bool_]


def locate(track: Track, points: Floats) -> Places:
    """`points` are consecutive positions in the track's local coordinates."""
    stations = np.array([(s.x_m, s.y_m, s.along_x, s.along_y) for s in course(track)])
    distances = np.append(0, np.cumsum(np.hypot(*np.diff(stations[:, :2], axis=0).T)))
    firsts = np.cumsum([0, *(len(piece.stations) for piece in track.pieces)])
    owners = np.repeat(np.arange(len(track.pieces)), np.diff(firsts))
    pieces, on_road = _find_pieces(track, points, stations[:-1, :2], owners)

    def along(piece: int, inside: Floats) -> Floats:
        span = slice(firsts[piece], firsts[piece + 1] + 1)
        return _distance_along(stations[span], distances[span], inside)

    within_lap = np.empty(len(points))
    for piece in np.unique(pieces):
        within_lap[pieces == piece] = along(piece, points[pieces == piece])
    if track.is_open:  # it counts on, behind the start and beyond the finish
        for end, is_past in ((0, within_lap <= 0), (-1, within_lap >= distances[-1])):
            within_lap[is_past] += (points[is_past] - stations[end, :2]) @ stations[end, 2:]
        return Places(pieces, within_lap, on_road)
    start = along(0, np.array([[track.start.x_m, track.start.y_m]]))[0]
    # From a leading zero, a log that begins just before the line begins below zero.
    progress = np.unwrap(np.append(0, within_lap - start), period=distances[-1])[1:]
    if progress.max() < 0:  # the end of a lap, and no run-up to the next
        progress += distances[-1]
    return Places(pieces, progress, on_road)


def _find_pieces(
    track: Track, points: Floats, stations: Floats, owners: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """The piece that holds each point, or else that of the nearest station, and which it was.

    On a bridge it is the piece that continues the drive.
    """
    count, (xs, ys) = len(track.pieces), np.ascontiguousarray(points.T)
    pieces = np.full(len(points), -1, np.intp)
    shared: dict[int, list[int]] = {}
    for index, piece in enumerate(track.pieces):
        area = subtract(piece.footprint, piece.obstacles)
        shapely.prepare(area)
        left, bottom, right, top = area.bounds
        rows = np.flatnonzero((xs >= left) & (xs <= right) & (ys >= bottom) & (ys <= top))
        rows = rows[shapely.intersects_xy(area, xs[rows], ys[rows])]
        for row in rows[pieces[rows] >= 0].tolist():
            shared.setdefault(row, [int(pieces[row])]).append(index)
        pieces[rows] = index
    on_road = pieces >= 0
    pieces[~on_road] = owners[KDTree(stations).query(points[~on_road])[1]]
    first = next((int(pieces[row]) for row in range(len(points)) if row not in shared), 0)
    for row in sorted(shared):
        last = int(pieces[row - 1]) if row else first
        pieces[row] = min((min((c - last) % count, (last - c) % count), c) for c in shared[row])[1]
    return pieces, on_road


def _distance_along(stations: Floats, distances: Floats, points: Floats) -> Floats:
    """Between the two cross-sections that enclose each point, as the simulator measures it."""

    def past(station: NDArray[np.intp]) -> Floats:
        ahead: Floats = np.sum((points - stations[station, :2]) * stations[station, 2:], axis=1)
        return ahead

    last, nearest = len(stations) - 2, np.asarray(KDTree(stations[:, :2]).query(points)[1])
    behind = np.clip(nearest - (past(nearest) < 0), 0, last)
    behind = np.clip(behind + (past(behind + 1) > 0) - (past(behind) < 0), 0, last)
    done, left = np.maximum(past(behind), 0), np.maximum(-past(behind + 1), 0)
    share = done / np.maximum(done + left, 1e-6)
    along: Floats = distances[behind] + share * (distances[behind + 1] - distances[behind])
    return along

"""Analysis: where along a track some positions lie, for a log that did not record it."""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from pilotlab.race.lab.draw_road import piece_areas
from pilotlab.race.track.model import Track

Floats = NDArray[np.float64]


class Places(NamedTuple):
    pieces: NDArray[np.intp]
    progress_m: Floats  # from the track's start, over all laps


def locate(track: Track, points: Floats) -> Places:
    """`points` are consecutive positions in the track's local coordinates."""
    pieces = _find_pieces(track, points)
    stations = np.array(
        [(s.x_m, s.y_m, s.along_x, s.along_y) for piece in track.pieces for s in piece.stations]
    )
    stations = np.vstack([stations, stations[0]])
    distances = np.append(0, np.cumsum(np.hypot(*np.diff(stations[:, :2], axis=0).T)))
    firsts = np.cumsum([0, *(len(piece.stations) for piece in track.pieces)])

    def along(piece: int, inside: Floats) -> Floats:
        span = slice(firsts[piece], firsts[piece + 1] + 1)
        return _distance_along(stations[span], distances[span], inside)

    within_lap = np.empty(len(points))
    for piece in np.unique(pieces):
        within_lap[pieces == piece] = along(piece, points[pieces == piece])
    start = along(0, np.array([[track.start.x_m, track.start.y_m]]))[0]
    # From a leading zero, a log that begins just before the line begins below zero.
    progress = np.unwrap(np.append(0, within_lap - start), period=distances[-1])[1:]
    if progress.max() < 0:  # the end of a lap, and no run-up to the next
        progress += distances[-1]
    return Places(pieces, progress)


def _find_pieces(track: Track, points: Floats) -> NDArray[np.intp]:
    """The piece nearest to each point; on a bridge, the one that continues the drive."""
    count = len(track.pieces)
    which, nearest = shapely.STRtree(piece_areas(track)).query_nearest(shapely.points(points))
    choices = np.split(nearest, np.flatnonzero(np.diff(which)) + 1)
    piece = next((int(choice[0]) for choice in choices if len(choice) == 1), 0)
    pieces = np.empty(len(points), np.intp)
    for index, choice in enumerate(choices):
        steps = ((min((c - piece) % count, (piece - c) % count), c) for c in choice.tolist())
        pieces[index] = piece = min(steps)[1]
    return pieces


def _distance_along(stations: Floats, distances: Floats, points: Floats) -> Floats:
    """Between the two cross-sections that enclose each point, as the simulator measures it."""

    def past(station: NDArray[np.intp]) -> Floats:
        ahead: Floats = np.sum((points - stations[station, :2]) * stations[station, 2:], axis=1)
        return ahead

    line, last = shapely.LineString(stations[:, :2]), len(stations) - 2
    near = distances[0] + shapely.line_locate_point(line, shapely.points(points))
    behind = np.clip(np.searchsorted(distances, near) - 1, 0, last)
    behind = np.clip(behind + (past(behind + 1) > 0) - (past(behind) < 0), 0, last)
    done, left = np.maximum(past(behind), 0), np.maximum(-past(behind + 1), 0)
    share = done / np.maximum(done + left, 1e-6)
    along: Floats = distances[behind] + share * (distances[behind + 1] - distances[behind])
    return along

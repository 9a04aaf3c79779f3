"""The proof that a finished line keeps its margin, measured along every segment's whole length.

It starts again from the track, and trusts nothing that the raster or the smoothing worked out.
"""

from collections.abc import Sequence

import numpy as np
import shapely
from numpy.typing import NDArray

from pilotlab.race.route.model import NoRouteError
from pilotlab.race.route.regions import Floats, chords, line_segments
from pilotlab.race.track.geometry import free_space
from pilotlab.race.track.model import GRID_M, Track

# Snapping a circuit's first gate to the grid leaves the start about a millimetre past it. Up to
# this far, the start counts as on the gate, and so as the end of the last piece.
ON_GATE_M = 4 * GRID_M


def certify(track: Track, points: Floats, pieces: Sequence[int], margin_m: float) -> float:
    """The least clearance of a line, in metres from the track's origin.

    `pieces` gives the piece of the segment that leaves each point. Raises NoRouteError at the
    first segment that leaves that piece, or comes nearer than the margin to a wall of its level.
    An edge that faces a missing neighbour is a wall like any other.
    """
    segments = line_segments(chords(points if track.is_open else np.vstack((points, points[:1]))))
    owners = np.asarray(pieces)[: len(segments)]
    inside = _inside_own_piece(track, segments, owners)
    clearance_m = _clearances_m(track, segments, owners)
    for index in np.flatnonzero(~(inside & (clearance_m >= margin_m))).tolist():
        fault = (
            f"comes within {clearance_m[index]:.6g} m of a wall, and the margin is {margin_m:g} m"
            if inside[index]
            else "leaves its piece"
        )
        x, y = points[index].tolist()
        raise NoRouteError(
            f"the certificate failed: segment {index} {fault}", pieces[index], (x, y)
        )
    return float(clearance_m.min())


def _inside_own_piece(
    track: Track, segments: NDArray[np.object_], owners: NDArray[np.intp]
) -> NDArray[np.bool_]:
    spaces = np.array([free_space(piece) for piece in track.pieces])
    shapely.prepare(spaces)
    own = spaces[owners]
    if owners[-1] != owners[0] and not track.is_open:
        own[-1] = own[-1].buffer(ON_GATE_M * 1.01)  # a buffer's arcs fall a little short
    return np.asarray(shapely.covers(own, segments))


def _clearances_m(track: Track, segments: NDArray[np.object_], owners: NDArray[np.intp]) -> Floats:
    levels: dict[tuple[int, ...], list[int]] = {}
    for index, piece in enumerate(track.pieces):
        levels.setdefault(piece.hidden, []).append(index)
    clearance_m = np.zeros(len(segments))
    for pieces in levels.values():
        walls = shapely.STRtree(line_segments(np.array(track.level_walls(pieces[0]))))
        own = np.flatnonzero(np.isin(owners, pieces))
        (found, _), distances_m = walls.query_nearest(
            segments[own], return_distance=True, all_matches=False
        )
        clearance_m[own[found]] = distances_m
    return clearance_m

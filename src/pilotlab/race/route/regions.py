"""Each piece as the planner sees it: its free space, and the walls that bound its clearance."""

import math
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from pilotlab.race.track.geometry import free_space
from pilotlab.race.track.model import Track

Floats = NDArray[np.float64]


class Region(NamedTuple):
    piece: int
    space: shapely.Polygon
    gates: shapely.MultiLineString  # the entry, then the exit
    walls: Floats  # rows of (x0, y0, x1, y1): every wall that is nearest to some point of `space`
    wall_lines: shapely.MultiLineString  # the same walls


def track_regions(track: Track) -> list[Region]:
    pieces = track.pieces
    walls = np.array([wall for piece in pieces for wall in piece.walls], np.float64)
    owners = np.repeat(np.arange(len(pieces)), [len(piece.walls) for piece in pieces])
    tree = shapely.STRtree(line_segments(walls))
    regions = []
    for index, piece in enumerate(pieces):
        ends = piece.gate, track.exit_gate(index)
        gates = shapely.MultiLineString([(gate[:2], gate[2:]) for gate in ends])
        # Another piece's wall is only seen through a gate, and from farther than half the gate's
        # width beyond it, it is never nearer than the walls on which the gate ends.
        reach_m = max(math.dist(gate[:2], gate[2:]) for gate in ends) / 2
        chosen = owners == index
        near = tree.query(gates, predicate="dwithin", distance=reach_m)
        chosen[near[~np.isin(owners[near], piece.hidden)]] = True
        lines = shapely.multilinestrings(tree.geometries[chosen])
        assert isinstance(lines, shapely.MultiLineString)
        regions.append(Region(index, free_space(piece), gates, walls[chosen], lines))
    return regions


def line_segments(rows: Floats) -> NDArray[np.object_]:
    """A Shapely line for each row of (x0, y0, x1, y1)."""
    return np.asarray(shapely.linestrings(rows.reshape(-1, 2, 2)))


def chords(line: Floats) -> Floats:
    """A row of (x0, y0, x1, y1) from each point of an open line to the next."""
    return np.hstack((line[:-1], line[1:]))


def point_clearances_m(region: Region, points: Floats) -> Floats:
    return np.asarray(shapely.distance(shapely.points(points), region.wall_lines))


def chord_clearances_m(region: Region, line: Floats) -> Floats:
    return np.asarray(shapely.distance(line_segments(chords(line)), region.wall_lines))

"""What the simulator relies on, checked from the polygons alone."""

import math
from collections import Counter

import numpy as np
import shapely

from pilotlab.race.track.geometry import check_track, free_space
from pilotlab.race.track.model import GRID_M

NUDGE_M = 1e-6


def assert_sound(track):
    check_track(track, None)
    spaces = np.array([free_space(piece) for piece in track.pieces])
    assert shapely.is_valid(spaces).all()
    _assert_watertight(track)
    _assert_walls_are_the_boundary(track, spaces)
    _assert_levels(track, spaces)
    _assert_stations_advance(track)
    assert spaces[0].covers(shapely.Point(track.start.x_m, track.start.y_m))


def _assert_watertight(track):
    walls = [wall for piece in track.pieces for wall in piece.walls]
    assert Counter(wall[:2] for wall in walls) == Counter(wall[2:] for wall in walls)
    assert np.array_equal(np.array(walls), np.array(walls, np.float32))
    for piece in track.pieces:
        assert list(piece.walls) == sorted(set(piece.walls))
        for ring in (piece.footprint, *piece.obstacles):
            assert ring[0] == min(ring) != ring[-1]
            assert shapely.LinearRing(ring).is_ccw
        following = {wall[:2]: wall[2:] for wall in piece.walls}
        for x0, y0, x1, y1 in piece.walls:
            if (x1, y1) in following:
                x2, y2 = following[x1, y1]
                assert (x1 - x0) * (y2 - y1) != (y1 - y0) * (x2 - x1), "collinear walls"


def _assert_walls_are_the_boundary(track, spaces):
    gates = shapely.linestrings(np.reshape([piece.gate for piece in track.pieces], (-1, 2, 2)))
    rims = shapely.boundary(spaces)
    entries = shapely.intersection(shapely.intersection(rims, np.roll(rims, 1)), gates)
    exits = np.roll(entries, -1)
    assert (shapely.length(entries) > 0).all()
    assert np.array_equal(shapely.bounds(entries), shapely.bounds(gates))
    walls = [np.reshape(piece.walls, (-1, 2, 2)) for piece in track.pieces]
    expected = shapely.difference(rims, shapely.union(entries, exits))
    assert shapely.equals([shapely.multilinestrings(w) for w in walls], expected).all()
    for space, ends in zip(spaces, walls, strict=True):
        run = ends[:, 1] - ends[:, 0]
        left = NUDGE_M * run[:, ::-1] * (-1, 1) / np.linalg.norm(run, axis=1)[:, None]
        assert shapely.contains_xy(space, ends.mean(axis=1) + left).all()
        assert not shapely.contains_xy(space, ends.mean(axis=1) - left).any()


def _assert_levels(track, spaces):
    count = len(spaces)
    a, b = shapely.STRtree(spaces).query(spaces)
    a, b = a[a < b], b[a < b]
    overlap = shapely.area(shapely.intersection(spaces[a], spaces[b])) > 0
    pairs = list(zip(a[overlap].tolist(), b[overlap].tolist(), strict=True))
    assert all(4 <= b - a <= count - 4 for a, b in pairs)
    for index, piece in enumerate(track.pieces):
        hidden = set()
        if pairs:
            nearest_first = [(index + way * n) % count for n in range(count) for way in (1, -1)]
            hidden = {max(pair, key=nearest_first.index) for pair in pairs}
        assert piece.hidden == tuple(sorted(hidden))


def _assert_stations_advance(track):
    stations = [station for piece in track.pieces for station in piece.stations]
    for a, b in zip(stations, stations[1:] + stations[:1], strict=True):
        assert (b.x_m - a.x_m) * a.along_x + (b.y_m - a.y_m) * a.along_y > GRID_M
        assert (b.x_m - a.x_m) * b.along_x + (b.y_m - a.y_m) * b.along_y > GRID_M
    for piece in track.pieces:
        first = piece.stations[0]
        for x, y in (piece.gate[:2], piece.gate[2:]):
            assert abs((x - first.x_m) * first.along_x + (y - first.y_m) * first.along_y) < 1e-9


def narrowest_gap_m(track):
    """The least distance between two walls of one piece that are not joined to each other."""
    gaps = [math.inf]
    for piece in track.pieces:
        lines = shapely.multilinestrings(np.reshape(piece.walls, (-1, 2, 2)))
        chains = shapely.get_parts(shapely.line_merge(lines))
        gaps += [a.distance(b) for i, a in enumerate(chains) for b in chains[:i]]
    return min(gaps)

"""Confirms a route from the polygons, without the track's walls or any of the planner's code."""

from functools import cache

import numpy as np
import shapely

ROUNDING_M = 1e-6
START_PAST_GATE_M = 0.004
WALL_ERROR_M = 0.035  # between a circuit's walls and its file's edges


def segments_of(points):
    return shapely.linestrings(np.stack((points, np.roll(points, -1, axis=0)), axis=1))


def assert_confirmed(track, route):
    assert route.available, f"{route.place}: {route.reason}"
    points = np.array(route.points) - track.origin
    owners, segments = np.array(route.pieces), segments_of(points)
    assert tuple(points[0]) == (track.start.x_m, track.start.y_m)
    assert len(points) == len(owners) <= 2048
    assert shapely.length(segments).min() > 0
    assert abs(shapely.length(segments).sum() - route.length_m) < ROUNDING_M

    count = len(track.pieces)
    visits = owners[np.r_[True, np.diff(owners) != 0]].tolist()
    assert visits in ([*range(count)], [*range(count), 0], [*range(1, count), 0])
    spaces = np.array([piece_space(piece) for piece in track.pieces])
    assert shapely.covers(spaces[owners[:-1]], segments[:-1]).all()
    assert spaces[owners[-1]].buffer(START_PAST_GATE_M).covers(segments[-1])

    @cache
    def rim(piece):
        """A piece's outline, but for what it shares with the pieces before and after it."""
        outline = spaces[piece].boundary
        for other in (piece - 1, (piece + 1) % count):
            outline = outline.difference(spaces[other].boundary)
        return outline

    rims = np.array([rim(piece) for piece in range(count)])
    near, piece = shapely.STRtree(rims).query(segments, "dwithin", route.clearance_m + ROUNDING_M)
    level = [j not in track.pieces[i].hidden for i, j in zip(owners[near], piece, strict=True)]
    least_m = shapely.distance(segments[near[level]], rims[piece[level]]).min()
    assert least_m >= route.margin_m
    assert abs(least_m - route.clearance_m) < ROUNDING_M


def piece_space(piece):
    obstacles = shapely.union_all([shapely.Polygon(r) for r in piece.obstacles], grid_size=1 / 1024)
    footprint = shapely.Polygon(piece.footprint)
    return footprint.difference(obstacles, grid_size=1 / 1024) if piece.obstacles else footprint


def assert_on_the_files_road(rows, route):
    assert route.points[0] == tuple(rows[0, :2])
    assert room_on_the_files_road(rows, route) >= max(
        route.margin_m, route.clearance_m - WALL_ERROR_M
    )


def room_on_the_files_road(rows, route):
    points = np.array(route.points) - rows[0, :2]
    segments, least_m = segments_of(points), np.inf
    for road, own in files_stretches(rows, points):
        line = shapely.multilinestrings(segments[own])
        assert road.covers(line)
        least_m = min(least_m, road.boundary.distance(line))
    return least_m


def files_stretches(rows, points):
    """The quadrilaterals between a centre line's rows, a stretch at a time because of bridges,
    and which of the points belong there. All is measured from the first row."""
    centre = rows[:, :2] - rows[0, :2]
    along = np.roll(centre, -1, axis=0) - np.roll(centre, 1, axis=0)
    normal = along[:, ::-1] * (-1, 1) / np.linalg.norm(along, axis=1)[:, None]
    right, left = centre - normal * rows[:, 2:3], centre + normal * rows[:, 3:4]
    corners = np.stack((right, np.roll(right, -1, axis=0), np.roll(left, -1, axis=0), left), 1)
    quadrilaterals = shapely.make_valid(shapely.polygons(corners))

    row_laps, segment_laps = (_share_of_lap(segments_of(line)) for line in (centre, points))
    stretches = 16
    for stretch in range(stretches):
        apart = np.abs((row_laps - (stretch + 0.5) / stretches + 0.5) % 1 - 0.5)
        road = shapely.union_all(quadrilaterals[apart < 1 / stretches])
        road = road.buffer(ROUNDING_M, join_style="bevel")  # closes hairline cracks in folds
        yield road, (segment_laps * stretches).astype(int) == stretch


def _share_of_lap(segments):
    lengths = shapely.length(segments)
    return (np.cumsum(lengths) - lengths / 2) / lengths.sum()


def sharpest_turn_deg(route):
    places = np.array(route.points) @ (1, 1j)
    steps = np.roll(places, -1) - places
    return np.degrees(np.abs(np.angle(steps / np.roll(steps, 1)))).max()

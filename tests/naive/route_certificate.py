"""The certificate of a route, one segment against one wall at a time, in plain arithmetic."""

import math


def least_clearance_m(track, points, pieces):
    ends = zip(points, [*points[1:], points[0]], pieces, strict=True)
    return min(
        _between_segments(a, b, wall[:2], wall[2:])
        for a, b, piece in ends
        for wall in track.level_walls(piece)
    )


def _between_segments(a, b, c, d):
    if _side(a, b, c) * _side(a, b, d) < 0 and _side(c, d, a) * _side(c, d, b) < 0:
        return 0.0
    return min(
        _to_segment(a, c, d), _to_segment(b, c, d), _to_segment(c, a, b), _to_segment(d, a, b)
    )


def _side(a, b, point):
    return (b[0] - a[0]) * (point[1] - a[1]) - (b[1] - a[1]) * (point[0] - a[0])


def _to_segment(point, a, b):
    run_x, run_y = b[0] - a[0], b[1] - a[1]
    share = ((point[0] - a[0]) * run_x + (point[1] - a[1]) * run_y) / (run_x**2 + run_y**2)
    share = min(1.0, max(0.0, share))
    return math.dist(point, (a[0] + share * run_x, a[1] + share * run_y))

"""Rays the slow way: every wall of the level, from either side, in float64."""

import numpy as np


def ray_distance(walls, x, y, dx, dy, limit):
    """`walls` is (n, 4)."""
    ax, ay, ex, ey = walls[:, 0] - x, walls[:, 1] - y, *(walls[:, 2:] - walls[:, :2]).T
    with np.errstate(divide="ignore", invalid="ignore"):
        along_ray = (ax * ey - ay * ex) / (dx * ey - dy * ex)
        along_wall = (ax * dy - ay * dx) / (dx * ey - dy * ex)
    return along_ray[(along_ray > 0) & (along_wall >= 0) & (along_wall <= 1)].min(initial=limit)


def ray_distance_f32(walls, x, y, dx, dy, limit):
    """The same in the simulator's arithmetic, which leaves no room for a tolerance."""
    ax, ay, bx, by = (walls.astype(np.float32) - np.array([x, y, x, y], np.float32)).T
    a_left, b_left = dx * ay - dy * ax, dx * by - dy * bx
    with np.errstate(divide="ignore", invalid="ignore"):
        distance = (ax * by - ay * bx) / (b_left - a_left)
    return distance[(a_left <= 0) & (b_left >= 0) & (distance > 0)].min(initial=np.float32(limit))

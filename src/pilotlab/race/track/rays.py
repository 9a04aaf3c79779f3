"""Where rays meet walls, for laying out and measuring a track. The cars have their own kernels."""

import numpy as np
import shapely
from numpy.typing import NDArray

from pilotlab.race.track.sections import Floats, norms


def cast(walls: Floats, point: Floats, directions: Floats) -> tuple[Floats, NDArray[np.intp]]:
    """For each unit direction, the distance to the first wall (inf if none) and that wall's row."""
    x, y = (walls[:, :2] - point).T
    run_x, run_y = (walls[:, 2:] - walls[:, :2]).T
    along_x, along_y = directions.T[:, :, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        crossing = along_x * run_y - along_y * run_x
        distances = (x * run_y - y * run_x) / crossing
        shares = (x * along_y - y * along_x) / crossing
    distances[~((distances >= 0) & (np.abs(shares - 0.5) <= 0.5 + 1e-9))] = np.inf
    return distances.min(axis=1), distances.argmin(axis=1)


def tangents(points: Floats, is_open: bool = False) -> Floats:
    """Unit vectors along a ring or an open line, by central differences."""
    around = np.pad(points, ((1, 1), (0, 0)), "edge" if is_open else "wrap")
    along = around[2:] - around[:-2]
    return np.asarray(along / norms(along)[:, None])


def wall_lines(walls: Floats) -> NDArray[np.object_]:
    return np.asarray(shapely.linestrings(walls.reshape(-1, 2, 2)))


def ring_walls(ring: Floats) -> Floats:
    return np.hstack((ring, np.roll(ring, -1, axis=0)))

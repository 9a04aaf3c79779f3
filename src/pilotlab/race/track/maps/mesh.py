"""The Delaunay triangles between the blocked pixels that border free space.

An edge between neighbouring pixels is wall. Every other edge spans a gap, and the narrowest place
between any two walls is one of them, so leaks, side rooms and the loop are all questions about
this graph.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import Delaunay

from pilotlab.race.track.maps.grid import Mask
from pilotlab.race.track.sections import Floats, norms

MAX_WALL_PIXELS = 300_000

Indices = NDArray[np.intp]

_WALL_PX = 1.7  # between a pixel's diagonal and the least gap, which is 2 from centre to centre
_JITTER_PX = 0.02


class Mesh(NamedTuple):
    """Lengths and areas are in pixels. The last four points lie far outside the picture."""

    points: Indices  # (points, 2)
    corners: Indices  # (triangles, 3), anticlockwise
    neighbours: Indices  # (triangles, 3), each opposite a corner
    areas: Floats
    ends: Indices  # (gaps, 2): points
    sides: Indices  # (gaps, 2): triangles
    widths: Floats  # (gaps,), from the edge of one pixel to the edge of the other

    def rooms(self, passable: Mask) -> Indices:
        """A label for each triangle, shared by those that these gaps connect."""
        first, second = self.sides[passable].T
        links = coo_array((np.ones(len(first)), (first, second)), (len(self.areas),) * 2)
        return np.asarray(connected_components(links, directed=False)[1], np.intp)


def wall_pixels(free: Mask) -> Mask:
    near = np.zeros_like(free)
    near[1:] |= free[:-1]
    near[:-1] |= free[1:]
    near[:, 1:] |= free[:, :-1]
    near[:, :-1] |= free[:, 1:]
    return near & ~free


def points_of(mask: Mask) -> Indices:
    rows, columns = np.divmod(np.flatnonzero(mask), mask.shape[1])  # far quicker than `argwhere`
    return np.column_stack((columns, rows))


def label_blocked(free: Mask) -> tuple[NDArray[np.signedinteger], int]:
    """Blocked pixels hold together at their corners too. The picture's frame has label 1."""
    labels, count = ndimage.label(~free, np.ones((3, 3)))
    return labels, count


def extents(points: Indices, labels: Indices) -> Floats:
    """For each label, the longer side of the box around its pixels."""
    low = np.full((labels.max() + 1, 2), points.max())
    high = np.full_like(low, points.min())
    np.minimum.at(low, labels, points)
    np.maximum.at(high, labels, points)
    return np.asarray((high - low).max(axis=1) + 1.0)


def triangulate(pixels: Indices) -> Mesh:
    reach = 2 * int(pixels.max()) + 10
    points = np.vstack((pixels, reach * np.array([[-1, -1], [2, -1], [2, 2], [-1, 2]])))
    # Many pixels lie on one circle. A fixed nudge makes the answer unique, and Qhull fast.
    x, y = points.T
    mixed = (x * 73_856_093 ^ y * 19_349_663) % 1_000_003
    nudged = points + _JITTER_PX / 1009 * np.column_stack((mixed % 1009, mixed * mixed % 997))
    found = Delaunay(nudged)
    corners, neighbours = found.simplices.astype(np.intp), found.neighbors.astype(np.intp)
    u, v = (points[corners[:, k]] - points[corners[:, 0]] for k in (1, 2))
    areas = np.abs(u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]) / 2

    triangle, corner = np.nonzero(neighbours > np.arange(len(corners))[:, None])
    ends = np.column_stack([corners[triangle, (corner + k) % 3] for k in (1, 2)])
    sides = np.column_stack((triangle, neighbours[triangle, corner]))
    lengths = norms(nudged[ends[:, 0]] - nudged[ends[:, 1]])
    gaps = np.flatnonzero(lengths > _WALL_PX)
    gaps = gaps[np.argsort(lengths[gaps], kind="stable")]  # the narrowest first
    return Mesh(points, corners, neighbours, areas, ends[gaps], sides[gaps], lengths[gaps] - 1)

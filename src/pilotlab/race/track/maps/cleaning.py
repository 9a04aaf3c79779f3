"""The repairs that a user can ask for: clearing specks, sealing gaps and drawing walls."""

import numpy as np
import shapely
from skimage.draw import line

from pilotlab.race.track.maps.grid import Mask
from pilotlab.race.track.maps.mesh import Indices, Mesh, extents, label_blocked, points_of
from pilotlab.race.track.sections import Floats

SPECK_M = 0.15
SPECK_PX = 3

_ROOM_GAPS = 2.0  # a gap leads somewhere if the area behind is this many squares of its width
_ROOM_PX = 40


def speck_size_px(pixel_m: float) -> int:
    return max(SPECK_PX, int(SPECK_M / pixel_m + 1e-6))


def find_specks(free: Mask, size_px: int) -> Mask:
    """The blocked pixels that stand alone in a clump of at most this size each way."""
    labels, count = label_blocked(free)
    small = np.bincount(labels.ravel(), minlength=count + 1) <= size_px**2
    small[:2] = False
    if small.any():
        pixels = points_of(small[labels])
        sizes = extents(pixels, labels[pixels[:, 1], pixels[:, 0]].astype(np.intp))
        small[: len(sizes)] &= sizes <= size_px
    return np.asarray(small[labels])


def find_seals(free: Mask, mesh: Mesh, gap_px: float) -> Indices:
    """The ends, (seals, 2, 2), of each gap up to this width that leads through a wall.

    Gaps are opened from the widest down. One stays shut if there is a room on both its sides, be
    it the same room; so a notch in a ragged wall is not sealed, nor is a corner cut off.
    """
    narrow = mesh.widths <= gap_px + 1  # a gap may be drawn a pixel wider than it is
    rooms = mesh.rooms(~narrow)
    areas = np.bincount(rooms, mesh.areas).tolist()
    merged = list(range(len(areas)))

    def root(room: int) -> int:
        while merged[room] != room:
            merged[room] = merged[merged[room]]
            room = merged[room]
        return room

    shut = []
    sides, widths = rooms[mesh.sides[narrow]].tolist(), mesh.widths[narrow].tolist()
    for gap in reversed(range(len(widths))):
        a, b = map(root, sides[gap])
        if a == b or min(areas[a], areas[b]) >= max(_ROOM_GAPS * widths[gap] ** 2, _ROOM_PX):
            shut.append(gap)
        else:
            merged[a] = b
            areas[b] += areas[a]
    return mesh.points[mesh.ends[_without_tethers(free, mesh, np.array(shut, np.intp))]]


def _without_tethers(free: Mask, mesh: Mesh, gaps: Indices) -> Indices:
    """A seal that merely ties a small obstacle to a wall closes no leak."""
    gaps = gaps[(mesh.ends[gaps] < len(mesh.points) - 4).all(axis=1)]
    pixels = mesh.points[:-4]
    walls = label_blocked(free)[0][pixels[:, 1], pixels[:, 0]].astype(np.intp)
    joined = walls[mesh.ends[gaps]]
    is_loose = np.bincount(joined.ravel(), minlength=1)[joined] == 1
    is_small = extents(pixels, walls)[joined] <= np.maximum(mesh.widths[gaps, None], SPECK_PX)
    return np.asarray(gaps[~(is_loose & is_small).any(axis=1)])


def seal_pixels(seal: Indices) -> tuple[Indices, Indices]:
    """Its rows and columns."""
    (x0, y0), (x1, y1) = seal.tolist()
    rows, columns = line(y0, x0, y1, x1)
    return rows, columns


def wall_seals(points: Floats, shape: tuple[int, ...]) -> Indices:
    """The stretches of a drawn wall that lie within a picture of this shape."""
    lines = shapely.linestrings(np.stack((points[:-1], points[1:]), axis=1))
    inside = np.asarray(shapely.intersection(lines, shapely.box(0, 0, shape[1] - 1, shape[0] - 1)))
    ends = shapely.get_coordinates(inside[shapely.length(inside) > 0])
    return np.rint(ends).astype(np.intp).reshape(-1, 2, 2)


def sealed(free: Mask, seals: Indices) -> Mask:
    free = free.copy()
    for seal in seals:
        free[seal_pixels(seal)] = False
    return free

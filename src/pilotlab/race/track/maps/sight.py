"""Closing a building's side ways where that does not change what a car on the lap sees.

A wall across the mouth of a side corridor would be simpler, but no real lidar sees it, and a driver
that had learned to turn at that wall would drive straight on in the real building.
"""

import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed

from pilotlab.kernel.exact import cos_sin_deg
from pilotlab.race.track.maps.grid import Mask
from pilotlab.race.track.maps.mesh import Indices, points_of
from pilotlab.race.track.maps.pieces import STATIONS_PER_WIDTH, Middle, road_middle

SIGHT_M = 12.0  # a model car's rays reach 10 m

_DIRECTIONS, _EVERY = 720, 7  # each viewpoint takes every seventh
_ACROSS = (0.15, 0.5, 0.85)  # the viewpoints on a rung
_FRINGE_M = 0.4  # round what is seen, which also fills the space between rays
_NOOK_M2 = 25.0  # unseen free space of up to this size is kept
_APART_WIDTHS = 3  # a side way is shut if it joins places this far apart along the lap


def enclosed(region: Mask, rungs: Indices, is_open: bool, pixel_m: float) -> tuple[Mask, Indices]:
    """What is kept of the region, and the ends of the walls that part its side ways."""
    middle = road_middle(rungs.astype(float), is_open)
    reach = round((SIGHT_M + 2 * _FRINGE_M) / pixel_m) + 2
    low, high = (rungs.min(axis=(0, 1)) - reach).clip(0), rungs.max(axis=(0, 1)) + reach
    window = np.s_[low[1] : high[1], low[0] : high[0]]
    near, middle = region[window], middle._replace(points=middle.points - low)
    kept = _in_sight(near, rungs - low, len(middle.points), pixel_m)
    unseen, _ = ndimage.label(near & ~kept)
    is_nook = np.bincount(unseen.ravel()) * pixel_m * pixel_m <= _NOOK_M2
    is_nook[unseen[[0, -1]]] = is_nook[unseen[:, [0, -1]]] = False
    kept, walls = _parted(kept | (near & is_nook[unseen]), middle)
    whole = np.zeros_like(region)
    whole[window] = kept
    return whole, _ends(walls) + low


def _in_sight(free: Mask, rungs: Indices, stations: int, pixel_m: float) -> Mask:
    rungs = rungs[:: max(1, len(rungs) // (2 * stations))]
    eyes = np.vstack([rungs[:, 0] + share * (rungs[:, 1] - rungs[:, 0]) for share in _ACROSS])
    eye, turn = np.divmod(np.arange(0, len(eyes) * _DIRECTIONS, _EVERY), _DIRECTIONS)
    fan = np.array([cos_sin_deg(360 * step / _DIRECTIONS) for step in range(_DIRECTIONS)])
    # Walls are made two pixels thick, so that no ray steps through one.
    clear = ndimage.minimum_filter(free, 2).ravel()
    seen, rays = np.zeros(free.size, bool), np.hstack((eyes[eye] + 0.5, fan[turn])).T.copy()
    for _ in range(round(SIGHT_M / pixel_m)):
        pixels = rays[1].astype(np.intp) * free.shape[1] + rays[0].astype(np.intp)
        goes_on = clear[pixels]
        seen[pixels[goes_on]] = True
        rays = rays[:, goes_on]
        rays[:2] += rays[2:]
    fringe = max(2, round(_FRINGE_M / pixel_m))
    return ndimage.binary_dilation(seen.reshape(free.shape), iterations=fringe, mask=free)


def _parted(free: Mask, middle: Middle) -> tuple[Mask, Mask]:
    """Each pixel goes to its nearest station, and walls stand between those of distant ones."""
    count, (x, y) = len(middle.points), np.rint(middle.points).astype(np.intp).T
    seeds = np.zeros(free.shape, np.int32)
    seeds[y, x] = 1 + np.arange(count)
    stations = watershed(np.zeros(free.shape), seeds, mask=free)
    walls = np.zeros_like(free)
    for here, there in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        apart = np.abs(stations[here] - stations[there])
        most = _APART_WIDTHS * STATIONS_PER_WIDTH
        if not middle.is_open:
            apart, most = np.minimum(apart, count - apart), min(most, count // 4)
        walls[here] |= (apart > most) & (stations[here] > 0) & (stations[there] > 0)
    return (stations > 0) & ~walls, walls


def _ends(walls: Mask) -> Indices:
    """The two outermost pixels of each wall."""
    labels, _ = ndimage.label(walls, np.ones((3, 3)))
    ends = []
    for label, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
        pixels = points_of(labels[rows, columns] == label) + np.array((columns.start, rows.start))
        along = pixels[:, np.ptp(pixels, axis=0).argmax()]
        ends.append(pixels[[along.argmin(), along.argmax()]])
    return np.array(ends, np.intp).reshape(-1, 2, 2)

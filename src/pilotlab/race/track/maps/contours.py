"""From the road's pixels to a polygon that covers no blocked pixel."""

from itertools import pairwise

import numpy as np
import shapely
from scipy import ndimage
from skimage.measure import find_contours

from pilotlab.race.track.geometry import polygons
from pilotlab.race.track.maps.grid import Grid, Mask
from pilotlab.race.track.maps.mesh import points_of
from pilotlab.race.track.model import GRID_M, Point
from pilotlab.race.track.sections import Floats, norms, steps

_CRACK_M = 0.16  # free space narrower than this is wall: half of the smallest car
_TOLERANCE_PX = 1.45  # just over the deepest step in a straight row of pixels
_TOLERANCE_M = 0.02


def road_polygon(region: Mask, grid: Grid, origin: Point) -> shapely.Polygon:
    """In metres from `origin`, on the track's grid. It is empty if the region is all cracks."""
    pixels = points_of(region)
    low, high = pixels.min(axis=0) - 1, pixels.max(axis=0) + 2
    road = _without_cracks(region[low[1] : high[1], low[0] : high[0]], grid.pixel_m)
    tolerance_px = max(_TOLERANCE_PX, _TOLERANCE_M / grid.pixel_m)
    areas: dict[bool, list[shapely.Geometry]] = {True: [], False: []}
    for contour in find_contours(road, 0.5, positive_orientation="low"):
        # The contour joins the middles of the pixels' sides; each step passes one of their corners.
        corners = np.floor((contour[:-1] + contour[1:])[:, ::-1] / 2) + 0.5
        ring = grid.metres(_simplified(corners, tolerance_px) + low) - origin
        area = shapely.make_valid(shapely.Polygon(ring), method="structure", keep_collapsed=False)
        areas[shapely.LinearRing(corners).is_ccw].append(area)
    inside, islands = (shapely.union_all(areas[ccw], grid_size=GRID_M) for ccw in (True, False))
    parts = polygons(shapely.difference(inside, islands, grid_size=GRID_M))
    return max(parts, key=lambda part: part.area, default=shapely.Polygon())


def _without_cracks(region: Mask, pixel_m: float) -> Mask:
    """The largest part that is left, in which no two blocked pixels meet at a corner only."""
    road = covered_by_squares(region, int(_CRACK_M / pixel_m))
    while True:
        a, b, c, d = road[:-1, :-1], road[:-1, 1:], road[1:, :-1], road[1:, 1:]
        chequered = (a == d) & (b == c) & (a != b)
        if not chequered.any():
            break
        for corner in (a, b, c, d):
            corner[chequered] = False
    labels, count = ndimage.label(road)
    return np.asarray(labels == 1 + np.bincount(labels[road] - 1, minlength=count + 1).argmax())


def covered_by_squares(region: Mask, size: int) -> Mask:
    """The opening of a region with a blocked frame; ten times as quick as SciPy's."""
    road = region.copy()
    for lines in (road, road.T) * (size - 1):
        lines[:-1] &= lines[1:]
    for lines in (road, road.T) * (size - 1):
        lines[1:] |= lines[:-1]
    return road


def _simplified(corners: Floats, tolerance_px: float) -> Floats:
    """Douglas-Peucker to one side only: with the road on the left, a wall may only move left."""
    leaving = steps(corners)
    ring = corners[(leaving != np.roll(leaving, 1, axis=0)).any(axis=1)]
    ring = np.roll(ring, -int(np.lexsort(ring.T)[0]), axis=0)
    if len(ring) == 4:
        return np.asarray(ring)
    ring = np.vstack((ring, ring[:1]))
    kept = {0, len(ring) // 3, 2 * len(ring) // 3, len(ring) - 1}
    pending = list(pairwise(sorted(kept)))
    while pending:
        low, high = pending.pop()
        offsets, run = ring[low:high] - ring[low], ring[high] - ring[low]
        leftward = run[0] * offsets[:, 1] - run[1] * offsets[:, 0]
        share = (offsets[:, 0] * run[0] + offsets[:, 1] * run[1]) / (run * run).sum()
        excess = norms(offsets - share.clip(0, 1)[:, None] * run) - tolerance_px
        faults = excess if excess.max() > 0 else leftward
        if faults.max() > 0:
            worst = low + int(faults.argmax())
            kept.add(worst)
            pending += [(low, worst), (worst, high)]
    return np.asarray(ring[sorted(kept)[:-1]])

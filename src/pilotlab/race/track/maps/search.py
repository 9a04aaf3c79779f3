"""Which of a map's free regions is the road, and which gaps stand in the way of there being one."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from scipy import ndimage

from pilotlab.race.track.maps.cleaning import find_seals, seal_pixels, sealed
from pilotlab.race.track.maps.grid import Mask
from pilotlab.race.track.maps.loop import Loop, find_loop
from pilotlab.race.track.maps.mesh import Indices, Mesh, points_of, triangulate, wall_pixels
from pilotlab.race.track.sections import Floats

_REGIONS_TRIED = 5
_LEAST_REGION_SHARE = 0.002  # of all free pixels
_TRIAL_GAPS_M = (0.1, 0.2, 0.3, 0.5, 0.8, 1.2, 1.6)
_LEAST_SHARE = 0.5  # of the free space, for a lap that the user did not ask for


class Road(NamedTuple):
    region: Mask
    loop: Loop | None
    seals: Indices  # (seals, 2, 2): those that border the region
    is_open: bool = False  # the loop's rungs run from a start to a finish
    is_cut: bool = False  # side ways were closed out of sight
    passed_over: float = 0  # the area of larger regions that hold no loop, over this one's

    @property
    def share(self) -> float:
        """Of the free space that could have been meant as the road, what the lap takes."""
        return self.loop.share / (1 + self.passed_over) if self.loop else 0

    @property
    def leaves_out_most(self) -> bool:
        return self.share < _LEAST_SHARE

    @property
    def is_sound(self) -> bool:
        return self.loop is not None and self.loop.is_sound


@dataclass
class RoadFinder:
    free: Mask
    pixel_m: float
    start: Floats  # in pixels
    _mended: dict[bytes, Road] = field(default_factory=dict)  # by their seals

    @cached_property
    def _mesh(self) -> Mesh:
        return triangulate(points_of(wall_pixels(self.free)))

    def seals(self, gap_m: float) -> Indices:
        if not gap_m:
            return np.zeros((0, 2, 2), np.intp)
        return find_seals(self.free, self._mesh, gap_m / self.pixel_m)

    def road(self, seals: Indices) -> Road:
        """The region at the start if it is a loop, else the largest one that is."""
        free = sealed(self.free, seals)
        labels, _ = ndimage.label(free)
        areas = np.bincount(labels[free], minlength=1)
        largest = np.argsort(-areas, kind="stable")[:_REGIONS_TRIED]
        others = largest[areas[largest] > _LEAST_REGION_SHARE * areas.sum()].tolist()
        x, y = np.rint(self.start).clip(0, np.array(labels.shape[::-1]) - 1).astype(int)
        own = [int(labels[y, x])] if labels[y, x] else []
        tried: list[Road] = []
        for label in dict.fromkeys(own + others):
            region = labels == label
            road = Road(
                region, find_loop(region, self.pixel_m), bordering(seals, region, self.free)
            )
            if road.is_sound:
                rivals = sum(other.region.sum() for other in tried if _is_rival(other, road))
                return road._replace(passed_over=rivals / areas[label])
            tried.append(road)
            if road.loop and road.loop.leaks and label in own:
                break  # the road that was meant, whatever else there is
        unfound = Road(np.zeros_like(self.free), None, seals[:0])
        leaking = [road for road in tried if road.loop and road.loop.leaks]
        return (*leaking, *tried, unfound)[0]

    def remedy(self, tried_m: float, most_m: float = math.inf) -> tuple[float, Road] | None:
        """The least of a few values of `close_gaps` that gives a sound road."""
        for gap_m in _TRIAL_GAPS_M:
            gap_m = round(gap_m * max(1, round(self.pixel_m / 0.1)), 1)
            if tried_m < gap_m <= most_m and len(seals := self.seals(gap_m)):
                if (key := seals.tobytes()) not in self._mended:
                    self._mended[key] = self.road(seals)
                if (road := self._mended[key]).is_sound and not road.leaves_out_most:
                    return gap_m, road
        return None


def _is_rival(other: Road, road: Road) -> bool:
    """The free space outside a track's walls, and that of its infield, were never the road."""
    assert road.loop
    x, y = points_of(other.region)[0]
    is_outside = other.region[[1, -2]].any() or other.region[:, [1, -2]].any()
    return not (is_outside or shapely.contains_xy(shapely.Polygon(road.loop.rungs[:, 1]), x, y))


def bordering(seals: Indices, region: Mask, free: Mask) -> Indices:
    if not len(seals):
        return seals
    rim = wall_pixels(region) & free
    return np.asarray(seals[[bool(rim[seal_pixels(seal)].any()) for seal in seals]])

"""Which of a map's free regions is the road, and which gaps stand in the way of there being one."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from pilotlab.race.track.maps.cleaning import find_seals, seal_pixels, sealed
from pilotlab.race.track.maps.grid import Mask
from pilotlab.race.track.maps.loop import Loop, find_loop
from pilotlab.race.track.maps.mesh import Indices, Mesh, wall_pixels
from pilotlab.race.track.sections import Floats

_REGIONS_TRIED = 5
_LEAST_REGION_SHARE = 0.002  # of all free pixels
_TRIAL_GAPS_M = (0.1, 0.2, 0.3, 0.5, 0.8, 1.2, 1.6)


class Road(NamedTuple):
    region: Mask
    loop: Loop | None
    seals: Indices  # (seals, 2, 2): those that border the region

    @property
    def is_sound(self) -> bool:
        return self.loop is not None and self.loop.is_sound


class RoadFinder(NamedTuple):
    free: Mask
    pixel_m: float
    start: Floats  # in pixels

    def road(self, seals: Indices) -> Road:
        """The region at the start if it is a loop, else the largest one that is."""
        labels, _ = ndimage.label(sealed(self.free, seals))
        areas = np.bincount(labels.ravel())
        areas[0] = 0
        largest = np.argsort(-areas, kind="stable")[:_REGIONS_TRIED]
        others = largest[areas[largest] > _LEAST_REGION_SHARE * areas.sum()].tolist()
        x, y = np.rint(self.start).clip(0, np.array(labels.shape[::-1]) - 1).astype(int)
        own = [int(labels[y, x])] if labels[y, x] else []
        tried: list[Road] = []
        for label in dict.fromkeys(own + others):
            region = labels == label
            road = Road(region, find_loop(region, self.pixel_m), _bordering(seals, region, self))
            if road.is_sound:
                return road
            tried.append(road)
            if road.loop and road.loop.leaks and label in own:
                break  # the road that was meant, whatever else there is
        unfound = Road(np.zeros_like(self.free), None, seals[:0])
        leaking = [road for road in tried if road.loop and road.loop.leaks]
        return (*leaking, *tried, unfound)[0]

    def remedy(self, mesh: Mesh, tried_m: float) -> tuple[float, Road] | None:
        """The least of a few values of `close_gaps` that gives a sound road."""
        last = None
        for gap_m in _TRIAL_GAPS_M:
            gap_m = round(gap_m * max(1, round(self.pixel_m / 0.1)), 1)
            if gap_m > tried_m:
                seals = find_seals(self.free, mesh, gap_m / self.pixel_m)
                if len(seals) and not np.array_equal(seals, last or []):
                    if (road := self.road(seals)).is_sound:
                        return gap_m, road
                    last = seals.tolist()
        return None


def _bordering(seals: Indices, region: Mask, search: RoadFinder) -> Indices:
    if not len(seals):
        return seals
    rim = wall_pixels(region) & search.free
    return np.asarray(seals[[bool(rim[seal_pixels(seal)].any()) for seal in seals]])

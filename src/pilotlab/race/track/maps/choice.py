"""The way that is driven on a map: a loop that it has, or the one that the user's places mark."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from scipy import ndimage

from pilotlab.core.errors import InputError
from pilotlab.kernel.exact import cos_sin
from pilotlab.race.track.maps.cleaning import sealed
from pilotlab.race.track.maps.grid import Grid, Mask
from pilotlab.race.track.maps.loop import Loop, corridor_loops, loop_along
from pilotlab.race.track.maps.mesh import Indices, points_of
from pilotlab.race.track.maps.search import Road, RoadFinder, bordering
from pilotlab.race.track.maps.sight import enclosed
from pilotlab.race.track.maps.ways import Ways, passes, rung_widths
from pilotlab.race.track.options import MapOptions
from pilotlab.race.track.sections import Floats, norms

_CRACK_M = 0.3  # too narrow for any car, so sealing it changes no lap
_LEAK_M = 0.5  # a wider opening in the outer wall is a side corridor
_ON_LAP_WIDTHS, _BY_LAP_WIDTHS = 0.6, 1.0  # from the middle of the road
# A map without a loop is an open road unasked, if it is plainly one corridor and no blocked loop.
_CORRIDOR_WIDTHS, _CORRIDOR_SHARE, _ENDS_APART_SHARE = 8, 0.7, 0.5


@dataclass
class Chooser:
    search: RoadFinder
    grid: Grid
    options: MapOptions

    def road(self) -> Road:
        """It is not sound if the map gives none. A place that cannot be passed is an error."""
        search, gap_m = self.search, self.options.close_gaps_m or 0.0
        seals = search.seals(gap_m)
        if self.options.finish:
            return self._through_places(seals)
        named = self._region(seals) if self.options.via else None
        road = search.road(seals)
        if not road.is_sound and (remedy := search.remedy(gap_m, _LEAK_M)):
            if remedy[0] + self.grid.pixel_m <= _CRACK_M:
                road = remedy[1]
            elif not self.options.via:
                return road
        if road.is_sound and road.loop and self._is_binding(road.loop):
            return road
        if named is not None:
            return self._in_building(named, seals) or self._through_places(seals)
        if road.loop:
            return self._in_building(road.region, seals) or road
        if not road.region.any():
            return road
        lap = self._in_building(road.region, seals)
        if lap and not lap.leaves_out_most:
            return lap
        return self._corridor(road.region, seals) or lap or road

    @cached_property
    def _via(self) -> list[Floats]:
        return [self.grid.pixels(place) for place in self.options.via]

    def _is_binding(self, loop: Loop) -> bool:
        """Whether a car must drive all of it, and pass the places, whichever way it takes."""
        return not loop.has_short_cut and all(map(self._passes_via, (loop.rungs, *loop.bypasses)))

    def _passes_via(self, rungs: Indices) -> bool:
        return all(passes(rungs, place, _ON_LAP_WIDTHS) for place in self._via) and (
            turn_of(rungs.mean(axis=1), self._via) is not None
        )

    def _in_building(self, region: Mask, seals: Indices) -> Road | None:
        """The corridors round one block: those that pass the start, or else the longest."""
        loops = [
            loop
            for loop in corridor_loops(region, self.grid.pixel_m)
            if self._passes_via(loop.rungs)
        ]
        at_start = [loop for loop in loops if passes(loop.rungs, self.search.start, _BY_LAP_WIDTHS)]
        if not (loops := at_start if self.options.start else at_start or loops):
            return None
        loop = max(loops, key=lambda loop: len(loop.rungs))
        return self._along(region, loop.rungs, seals, False)._replace(loop=loop)

    def _corridor(self, region: Mask, seals: Indices) -> Road | None:
        ways, start = Ways(region, self.grid.pixel_m), _nearest(region, self.search.start)
        rungs = ways.road([start, ways.farthest(start)], None)
        if rungs is None:
            return None
        middles = rungs.mean(axis=1)
        length = norms(np.diff(middles, axis=0)).sum()
        if (
            length < _CORRIDOR_WIDTHS * np.median(rung_widths(rungs))
            or norms(middles[-1:] - middles[:1])[0] < _ENDS_APART_SHARE * length
            or loop_along(rungs, region, is_open=True).share < _CORRIDOR_SHARE
        ):
            return None
        return self._along(region, rungs, seals, True)

    def _through_places(self, seals: Indices) -> Road:
        options, region = self.options, self._region(seals)
        ways, start = Ways(region, self.grid.pixel_m), _nearest(region, self.search.start)
        if options.finish:
            heading = (options.start or ())[2:]
            facing = np.array(cos_sin(heading[0] - self.grid.origin[2])) if heading else None
            rungs = ways.road([start, *self._via, self.grid.pixels(options.finish)], facing)
            cause = "it is too near the start, or no way that a car can drive leads there"
            cause += ", by the `via=` places in order and no stretch twice" * bool(self._via)
            cause += "; check the start's heading" * bool(heading)
        else:
            rungs = ways.loop([start] * bool(options.start or len(self._via) < 2) + self._via)
            cause = (
                "no lap passes these places in order without taking a stretch twice. Name more "
                "places round the lap, or draw its inner wall with `wall=`"
            )
        if rungs is None:
            raise InputError(cause, place="`finish=`" if options.finish else "`via=`")
        for place in self._via:
            if not passes(rungs, place, _BY_LAP_WIDTHS):
                raise InputError(f"{self.grid.place(place)} is in a dead end", place="`via=`")
        if not options.finish and shapely.LinearRing(rungs.mean(axis=1)).is_ccw:
            rungs = rungs[::-1, ::-1]
        return self._along(region, rungs, seals, bool(options.finish))

    def _region(self, seals: Indices) -> Mask:
        """The free space that holds all the places that the user named."""
        options, (labels, _) = self.options, ndimage.label(sealed(self.search.free, seals))
        named = [("via", place) for place in options.via]
        named += [(name, at) for name in ("finish", "start") if (at := getattr(options, name))]
        found: dict[int, Floats] = {}
        for name, place in named:
            pixel = self.grid.pixels(place[:2])
            x, y = np.rint(pixel).clip(0, np.array(labels.shape[::-1]) - 1).astype(int)
            found.setdefault(int(labels[y, x]), pixel)
            if 0 in found:
                cause = f"{self.grid.place(pixel)} is not in free space"
            elif len(found) > 1:
                cause = f"walls part {' from '.join(map(self.grid.place, found.values()))}"
            else:
                continue
            raise InputError(cause, place=f"`{name}=`")
        return np.asarray(labels == next(iter(found)))

    def _along(self, region: Mask, rungs: Indices, seals: Indices, is_open: bool) -> Road:
        kept, walls = enclosed(region, rungs, is_open, self.grid.pixel_m)
        seals = np.concatenate((bordering(seals, kept, self.search.free), walls))
        is_cut = bool(kept.sum() < region.sum() - 2 * rung_widths(walls).sum() - len(walls))
        return Road(kept, loop_along(rungs, region, is_open), seals, is_open=is_open, is_cut=is_cut)


def turn_of(ring: Floats, places: list[Floats]) -> int | None:
    """1 if the ring passes the places in order, -1 if it does backwards, and None if neither."""
    rows = np.array([norms(ring - place).argmin() for place in places], int)
    for turn in (1, -1):
        if (turn * (np.roll(rows, -1) - rows) % len(ring)).sum() <= len(ring):
            return turn
    return None


def _nearest(region: Mask, place: Floats) -> Floats:
    pixels = points_of(region).astype(float)
    return np.asarray(pixels[norms(pixels - place).argmin()])

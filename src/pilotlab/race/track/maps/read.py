"""From a map file to a track, or to a message that says what stands in the way."""

from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import shapely
from scipy import ndimage

from pilotlab.core.errors import InputError
from pilotlab.race.track.assemble import origin_between
from pilotlab.race.track.finding import Finding, MapError
from pilotlab.race.track.maps.cleaning import find_seals, find_specks, speck_size_px
from pilotlab.race.track.maps.contours import road_polygon
from pilotlab.race.track.maps.grid import Grid, Mask, read_grid
from pilotlab.race.track.maps.loop import Loop
from pilotlab.race.track.maps.mesh import (
    MAX_WALL_PIXELS,
    label_blocked,
    points_of,
    triangulate,
    wall_pixels,
)
from pilotlab.race.track.maps.notes import fault, remarks
from pilotlab.race.track.maps.pieces import Middle, cut_road, road_middle
from pilotlab.race.track.maps.search import RoadFinder
from pilotlab.race.track.model import Point, Track
from pilotlab.race.track.options import MapOptions
from pilotlab.race.track.sections import Floats, norms
from pilotlab.race.track.start import start_at

MAX_ISLANDS = 5000

# Half sizes of the box that the default start needs clear: the f1tenth car's, and some more.
_START_AHEAD_M, _START_ASIDE_M = 0.45, 0.22
_START_WIDTHS = 0.6  # from the middle of the road; farther out is a side room


def read_map(path: Path, options: MapOptions) -> tuple[Track, Finding]:
    grid = read_grid(path)
    x_m, y_m, *_ = options.start or (0.0, 0.0)
    finding = Finding(name=path.stem, grid=grid, start=(x_m, y_m))
    specks = np.zeros_like(grid.free)
    if options.despeckle:
        specks = find_specks(grid.free, speck_size_px(grid.pixel_m))
    free = grid.free | specks
    walls = _checked_walls(free, path, finding)

    search = RoadFinder(free, grid.pixel_m, grid.pixels((x_m, y_m)))
    gap_m, mesh, seals = options.close_gaps_m or 0.0, None, np.zeros((0, 2, 2), np.intp)
    if gap_m:
        mesh = triangulate(points_of(walls))
        seals = find_seals(free, mesh, gap_m / grid.pixel_m)
    road = search.road(seals)
    finding = replace(
        finding,
        region=road.region,
        seals=tuple((*a, *b) for a, b in map(_points, grid.metres(road.seals))),
        specks=_cleared(specks & road.region, grid),
    )
    if road.loop is None or not road.is_sound:
        remedy = search.remedy(mesh or triangulate(points_of(walls)), gap_m)
        cause, leaks = fault(road, remedy, grid)
        raise MapError(cause, path, replace(finding, leaks=_points(grid.metres(leaks))))
    try:
        track = _build(grid, road.region, road.loop, options, path)
    except InputError as error:
        cause = ": ".join(part for part in (error.place, error.cause) if part)
        raise MapError(cause, path, finding) from None
    finding = replace(finding, track=track)
    return track, replace(finding, notes=tuple(remarks(finding, track, road.loop, grid, options)))


def _checked_walls(free: Mask, path: Path, finding: Finding) -> Mask:
    walls = wall_pixels(free)
    if not free.any():
        raise MapError("has no free pixel; check negate, mode and free_thresh", path, finding)
    if (count := label_blocked(free)[1]) > MAX_ISLANDS:
        cause = f"has {count:,} separate obstacles; the limit is {MAX_ISLANDS:,}"
        cause += ": try `despeckle=True`"
        raise MapError(cause, path, finding)
    if (count := int(walls.sum())) > MAX_WALL_PIXELS:
        cause = f"has {count:,} pixels of wall; the limit is {MAX_WALL_PIXELS:,}: crop it"
        raise MapError(cause, path, finding)
    return walls


def _points(table: Floats) -> tuple[Point, ...]:
    return tuple((x, y) for x, y in table.tolist())


def _cleared(specks: Mask, grid: Grid) -> tuple[Point, ...]:
    """One place for each speck."""
    if not specks.any():
        return ()
    labels, _ = ndimage.label(specks, np.ones((3, 3)))
    return _points(grid.metres(points_of(specks)[np.unique(labels[specks], return_index=True)[1]]))


def _build(grid: Grid, region: Mask, loop: Loop, options: MapOptions, path: Path) -> Track:
    rungs = grid.metres(loop.rungs)
    origin = origin_between(rungs.min(axis=(0, 1)).tolist(), rungs.max(axis=(0, 1)).tolist())
    road, middle = road_polygon(region, grid, origin), road_middle(rungs - origin)
    x_m, y_m, *heading = options.start or (0.0, 0.0)
    start = x_m - origin[0], y_m - origin[1]
    if options.start is None:
        start = _default_start(road, middle, start)
    drafts = cut_road(road, middle, start)
    if drafts is None:
        raise InputError(
            f"the road is too narrow or too cluttered to lay a lap on; it is "
            f"{loop.narrowest.width * grid.pixel_m:.2f} m wide at "
            f"{grid.place(loop.narrowest.middle)}. Check the resolution, or try `despeckle=True` "
            "or `close_gaps=`"
        )
    facing = heading[0] if heading else None
    track = start_at(path.stem, origin, drafts, start, facing, options.reverse, path)
    return msgspec.structs.replace(track, car="f1tenth")


def _default_start(road: shapely.Polygon, middle: Middle, zero: Point) -> Point:
    """The map's (0, 0) if a car can start there, else the nearest station where one can."""
    nearest_first = np.argsort(norms(middle.points - zero), kind="stable")
    points = np.vstack((zero, middle.points[nearest_first]))
    along = middle.along[np.append(nearest_first[0], nearest_first)]
    ahead, aside = _START_AHEAD_M * along, _START_ASIDE_M * along[:, ::-1] * (-1, 1)
    corners = np.stack((ahead + aside, aside - ahead, -ahead - aside, ahead - aside), axis=1)
    shapely.prepare(road)
    fits = shapely.contains(road, shapely.polygons(points[:, None] + corners))
    fits[0] &= (norms(middle.points - zero) <= _START_WIDTHS * middle.widths_m).any()
    if not fits.any():
        fits = shapely.contains_xy(road, points)
    x, y = points[fits.argmax()].tolist()
    return x, y

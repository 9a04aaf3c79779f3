"""From a map file to a track, or to a message that says what stands in the way."""

from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import shapely
from scipy import ndimage

from pilotlab.core.errors import InputError
from pilotlab.files.reading import as_text
from pilotlab.kernel.exact import cos_sin
from pilotlab.race.track.assemble import origin_between
from pilotlab.race.track.finding import Finding, MapError
from pilotlab.race.track.maps.choice import Chooser, turn_of
from pilotlab.race.track.maps.cleaning import (
    find_specks,
    seal_pixels,
    sealed,
    speck_size_px,
    wall_seals,
)
from pilotlab.race.track.maps.contours import road_polygon
from pilotlab.race.track.maps.grid import Grid, Mask, read_grid
from pilotlab.race.track.maps.loop import Loop
from pilotlab.race.track.maps.mesh import (
    MAX_WALL_PIXELS,
    Indices,
    label_blocked,
    points_of,
    wall_pixels,
)
from pilotlab.race.track.maps.notes import doubt, fault, remarks
from pilotlab.race.track.maps.pieces import Middle, cut_open_road, cut_road, road_middle
from pilotlab.race.track.maps.search import Road, RoadFinder
from pilotlab.race.track.model import Point, Segment, Track
from pilotlab.race.track.open_road import open_road
from pilotlab.race.track.options import MapOptions
from pilotlab.race.track.sections import Floats, norms
from pilotlab.race.track.start import spot_at, start_at

MAX_ISLANDS = 5000

# Half sizes of the box that the default start needs clear: the f1tenth car's, and some more.
_START_AHEAD_M, _START_ASIDE_M = 0.45, 0.22
_START_WIDTHS = 0.6  # from the middle of the road; farther out is a side room


def read_map(path: Path, options: MapOptions) -> tuple[Track, Finding]:
    grid = read_grid(path)
    x_m, y_m, *_ = options.start or (0.0, 0.0)
    via = _points(np.reshape(options.via, (-1, 2)))
    finding = Finding(name=as_text(path.stem), grid=grid, start=(x_m, y_m), via=via)
    specks = np.zeros_like(grid.free)
    if options.despeckle:
        specks = find_specks(grid.free, speck_size_px(grid.pixel_m))
    free = grid.free | specks
    _check_walls(free, path, finding)
    try:
        walls = _drawn_walls(options, grid)
        finding = replace(finding, walls=_segments(walls, grid))
        search = RoadFinder(sealed(free, walls), grid.pixel_m, grid.pixels((x_m, y_m)))
        road = Chooser(search, grid, options).road()
        finding = replace(
            finding,
            region=road.region,
            seals=_segments(road.seals, grid),
            specks=_cleared(specks & road.region, grid),
        )
        if road.loop is None or not road.is_sound:
            cause, leaks = fault(road, search.remedy(options.close_gaps_m or 0), grid)
            finding = replace(finding, leaks=_points(grid.metres(leaks)))
            raise InputError(cause)
        if road.leaves_out_most and not (options.via or options.finish):
            finding = replace(finding, lap=_points(grid.metres(road.loop.rungs.mean(axis=1))))
            raise InputError(doubt(road, grid))
        track = _build(grid, road, road.loop, options, path)
    except InputError as error:
        cause = ": ".join(part for part in (error.place, error.cause) if part)
        raise MapError(" ".join((*grid.notes, cause)), path, finding) from None
    finding = replace(finding, track=track)
    return track, replace(finding, notes=tuple(remarks(finding, track, road, grid, options)))


def _drawn_walls(options: MapOptions, grid: Grid) -> Indices:
    walls = [np.zeros((0, 2, 2), np.intp)]
    for line in options.wall:
        points = grid.pixels(np.reshape(line, (-1, 2)))
        walls.append(wall_seals(points, grid.free.shape))
        if not any(grid.free[seal_pixels(seal)].any() for seal in walls[-1]):
            cause = f"the one from {grid.place(points[0])} crosses no free space"
            raise InputError(cause, place="`wall=`")
    return np.concatenate(walls)


def _segments(seals: Indices, grid: Grid) -> tuple[Segment, ...]:
    return tuple((*a, *b) for a, b in map(_points, grid.metres(seals)))


def _check_walls(free: Mask, path: Path, finding: Finding) -> None:
    if not free.any():
        raise MapError("has no free pixel; check negate, mode and free_thresh", path, finding)
    if (count := label_blocked(free)[1]) > MAX_ISLANDS:
        cause = f"has {count:,} separate obstacles; the limit is {MAX_ISLANDS:,}"
        cause += ": try `despeckle=True`"
        raise MapError(cause, path, finding)
    if (count := int(wall_pixels(free).sum())) > MAX_WALL_PIXELS:
        cause = f"has {count:,} pixels of wall; the limit is {MAX_WALL_PIXELS:,}: crop it"
        raise MapError(cause, path, finding)


def _points(table: Floats) -> tuple[Point, ...]:
    return tuple((x, y) for x, y in table.tolist())


def _cleared(specks: Mask, grid: Grid) -> tuple[Point, ...]:
    """One place for each speck."""
    if not specks.any():
        return ()
    labels, _ = ndimage.label(specks, np.ones((3, 3)))
    return _points(grid.metres(points_of(specks)[np.unique(labels[specks], return_index=True)[1]]))


def _build(grid: Grid, road: Road, loop: Loop, options: MapOptions, path: Path) -> Track:
    rungs = grid.metres(loop.rungs)
    origin = origin_between(rungs.min(axis=(0, 1)).tolist(), rungs.max(axis=(0, 1)).tolist())
    area, middle = (
        road_polygon(road.region, grid, origin),
        road_middle(rungs - origin, road.is_open),
    )
    x_m, y_m, *heading = options.start or (0.0, 0.0)
    start, facing = (x_m - origin[0], y_m - origin[1]), heading[0] if heading else None
    if options.start is None:
        start = _with_room(area, middle, start)
    drafts = cut_open_road(area, middle) if road.is_open else cut_road(area, middle, start)
    if drafts is None:
        raise InputError(
            f"the road is too narrow or too cluttered to lay a lap on; it is "
            f"{loop.narrowest.width * grid.pixel_m:.2f} m wide at "
            f"{grid.place(loop.narrowest.middle)}. Check the resolution, or try `despeckle=True` "
            "or `close_gaps=`"
        )
    if road.is_open:
        x, y = np.subtract(options.finish, origin) if options.finish else middle.points[-1]
        finish = float(x), float(y)
        # A car's centre cannot reach a line that lies at a wall.
        beyond = finish + _START_AHEAD_M * middle.along[-1]
        if options.reverse or not options.finish or not shapely.contains_xy(area, *beyond):
            finish = _with_room(area, middle, finish)
        first = spot_at(drafts, origin, start, "start", path)
        last = spot_at(drafts, origin, finish, "finish", path)
        if options.reverse:
            first, last, facing = last, first, None
        track = open_road(as_text(path.stem), origin, drafts, first, last, facing, path)
    else:
        places = [np.subtract(place, origin) for place in options.via]
        order = [np.array(start)] * (len(places) == 2) + places
        if facing is not None:
            _check_heading(middle, start, facing, order)
        is_turned = facing is None and turn_of(middle.points, order) == -1
        reverse = options.reverse != is_turned
        track = start_at(as_text(path.stem), origin, drafts, start, facing, reverse, path)
    return msgspec.structs.replace(track, car="f1tenth")


def _check_heading(middle: Middle, start: Point, heading_rad: float, places: list[Floats]) -> None:
    along = middle.along[norms(middle.points - start).argmin()]
    turn = 1 if (along * cos_sin(heading_rad)).sum() >= 0 else -1
    if turn_of(middle.points[::turn], places) == -1:
        cause = "its heading goes round against the order of the `via=` places; change either"
        raise InputError(cause, place="`start=`")


def _with_room(road: shapely.Polygon, middle: Middle, wanted: Point) -> Point:
    """That place if a car can stand there, else the nearest station where one can."""
    nearest_first = np.argsort(norms(middle.points - wanted), kind="stable")
    points = np.vstack((wanted, middle.points[nearest_first]))
    along = middle.along[np.append(nearest_first[0], nearest_first)]
    ahead, aside = _START_AHEAD_M * along, _START_ASIDE_M * along[:, ::-1] * (-1, 1)
    corners = np.stack((ahead + aside, aside - ahead, -ahead - aside, ahead - aside), axis=1)
    shapely.prepare(road)
    fits = shapely.contains(road, shapely.polygons(points[:, None] + corners))
    fits[0] &= (norms(middle.points - wanted) <= _START_WIDTHS * middle.widths_m).any()
    if not fits.any():
        fits = shapely.contains_xy(road, points)
    x, y = points[fits.argmax()].tolist()
    return x, y

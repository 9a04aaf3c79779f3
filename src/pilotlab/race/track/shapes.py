"""The road on each kind of tile, in the tile's own frame: a car enters at (-16, 0), along +x."""

import math
from typing import NamedTuple

import shapely

from pilotlab.kernel.exact import cos_sin_deg
from pilotlab.race.track.geometry import polygons, snap, subtract
from pilotlab.race.track.layout import TILE_M, Tile
from pilotlab.race.track.model import Point, Ring, Station

HALF_M = TILE_M / 2
_HALF_ROAD_M = 7.0
_SAGITTA_M = 0.05
_STATION_STEP_M = 4.0
_POST_RADIUS_M = 0.75  # to the corners of a hexagon, 1.3 m across its flats
_HALF_DIVIDER_M = 0.25
_DIVIDER_END_M = 8.0  # from the tile's centre, where the divider does not run on

# Right-hand edges. The left-hand edge is the same one, turned half round the tile's centre.
_STRAIGHT: Ring = ((-HALF_M, -_HALF_ROAD_M), (HALF_M, -_HALF_ROAD_M))
_EDGE_BENDS: dict[str, Ring] = {
    "chicane": ((-9.0, 0.0), (-7.0, 0.0), (5.0, -10.0), (10.0, -10.0)),
    "narrowing": ((-4.0, -3.5), (4.0, -3.5)),
    "posts": ((-10.0, -9.5), (10.0, -9.5)),
}
_POSTS: Ring = ((-7.0, 3.5), (0.0, -1.0), (7.0, 3.5))


class Shape(NamedTuple):
    footprint: Ring
    obstacles: tuple[Ring, ...]
    stations: tuple[Station, ...]


def tile_shape(tile: Tile, before: Tile, after: Tile) -> Shape:
    """The neighbours matter to a divider, which runs on into another split tile.

    Raises ValueError if the tile's own polygons are wrong.
    """
    far_m = HALF_M + (TILE_M if tile.kind == "wide_curve" else 0)
    footprint = _box(-HALF_M, -HALF_M, far_m, far_m)
    if tile.bend:
        road, stations = _curve(radius_m=far_m)
    else:
        road, stations = _straight(_EDGE_BENDS.get(tile.kind, ()))
    if tile.turn == "right":
        footprint, road = (tuple((x, -y) for x, y in ring) for ring in (footprint, road))
        stations = [Station(s.x_m, -s.y_m, s.along_x, -s.along_y) for s in stations]
    _check_own_polygons(tile, footprint)
    if tile.kind == "custom":
        road = tuple(map(snap, tile.road or footprint))

    verges = polygons(subtract(footprint, [road]))
    if any(verge.interiors for verge in verges):
        raise ValueError("its road must reach the edges of the square where cars enter and leave")
    obstacles = [tuple((x, y) for x, y in verge.exterior.coords[:-1]) for verge in verges]
    obstacles += [tuple(map(snap, ring)) for ring in tile.obstacles]
    posts = [*tile.posts, *(_POSTS if tile.kind == "posts" else ())]
    if tile.kind in ("chicane", "custom"):
        space = shapely.MultiPolygon(polygons(subtract(footprint, obstacles)))
        stations = [_centred(station, space) for station in stations]
    if tile.kind == "split":
        first_m = -HALF_M if before.kind == "split" else -_DIVIDER_END_M
        last_m = HALF_M if after.kind == "split" else _DIVIDER_END_M
        obstacles.append(_box(first_m, -_HALF_DIVIDER_M, last_m, _HALF_DIVIDER_M))
        # A ray seldom finds the divider end on, so a post marks each end.
        posts += [(x, 0.0) for x in (first_m, last_m) if abs(x) < HALF_M]
        stations = [_in_left_lane(station, first_m, last_m) for station in stations]
    return Shape(footprint, (*obstacles, *map(_post, posts)), tuple(stations))


def _box(low_x: float, low_y: float, high_x: float, high_y: float) -> Ring:
    return (low_x, low_y), (high_x, low_y), (high_x, high_y), (low_x, high_y)


def _post(centre: Point) -> Ring:
    corners = (cos_sin_deg(angle) for angle in range(0, 360, 60))
    x, y = centre
    return tuple(snap((x + _POST_RADIUS_M * cos, y + _POST_RADIUS_M * sin)) for cos, sin in corners)


def _straight(bends: Ring) -> tuple[Ring, list[Station]]:
    right = (_STRAIGHT[0], *bends, _STRAIGHT[1])
    count = round(TILE_M / _STATION_STEP_M)
    stations = [Station(i * _STATION_STEP_M - HALF_M, 0.0, 1.0, 0.0) for i in range(count)]
    return (*right, *((-x, -y) for x, y in right)), stations


def _curve(radius_m: float) -> tuple[Ring, list[Station]]:
    """A quarter circle to the left."""

    def arc(reach_m: float, chords: int) -> list[Station]:
        ways = (cos_sin_deg(90 * i / chords) for i in range(chords + 1))
        return [Station(reach_m * s - HALF_M, radius_m - reach_m * c, c, s) for c, s in ways]

    def edge(reach_m: float) -> list[Point]:
        chords = math.ceil(math.pi / 2 / math.sqrt(8 * _SAGITTA_M / reach_m))
        return [snap((point.x_m, point.y_m)) for point in arc(reach_m, chords)]

    road = (*edge(radius_m + _HALF_ROAD_M), *edge(radius_m - _HALF_ROAD_M)[::-1])
    return road, arc(radius_m, round(math.pi / 2 * radius_m / _STATION_STEP_M))[:-1]


def _centred(station: Station, space: shapely.MultiPolygon) -> Station:
    """Slide a station along its cross-section to the middle of the widest free span."""
    x, y, across_x, across_y = station.x_m, station.y_m, -station.along_y, station.along_x
    section = shapely.LineString([(x + m * across_x, y + m * across_y) for m in (-TILE_M, TILE_M)])
    spans = []
    for part in shapely.get_parts(shapely.line_merge(section.intersection(space))):
        offsets = [(a - x) * across_x + (b - y) * across_y for a, b in part.coords]
        low, high = snap((min(offsets), max(offsets)))
        spans.append((high - low, (low + high) / 2))
    _, middle = max(spans, default=(0.0, 0.0))
    return Station(x + middle * across_x, y + middle * across_y, station.along_x, station.along_y)


def _in_left_lane(station: Station, first_m: float, last_m: float) -> Station:
    clear_m = max(first_m - station.x_m, station.x_m - last_m, 0.0)
    share = 1 - clear_m / (HALF_M - _DIVIDER_END_M)
    return Station(station.x_m, share * (_HALF_ROAD_M + _HALF_DIVIDER_M) / 2, 1.0, 0.0)


def _check_own_polygons(tile: Tile, footprint: Ring) -> None:
    square = shapely.Polygon(footprint)
    rings = {f"obstacle {number}": ring for number, ring in enumerate(tile.obstacles, 1)}
    rings |= {"road": tile.road} if tile.road else {}
    for name, points in (*rings.items(), ("post", tile.posts)):
        for x, y in points:
            if not shapely.intersects_xy(square, x, y):
                low_x, low_y, high_x, high_y = square.bounds
                raise ValueError(
                    f"{name}: [{x:g}, {y:g}] is off the tile, where x runs from {low_x:g} to "
                    f"{high_x:g} and y from {low_y:g} to {high_y:g}"
                )
    for name, ring in rings.items():
        if not shapely.Polygon(map(snap, ring)).is_valid:
            raise ValueError(f"{name} crosses itself or has no area; list its corners in order")

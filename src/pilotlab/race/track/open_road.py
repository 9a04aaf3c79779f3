"""The stretch of a road between a start and a finish, as a track of its own."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.kernel.exact import atan2, cos_sin, hypot
from pilotlab.race.track.assemble import MIN_BRIDGE_PIECES, Draft, assemble, overlap, turned
from pilotlab.race.track.geometry import polygons, snap, subtract
from pilotlab.race.track.model import GRID_M, Point, Pose, Segment, Station, Track
from pilotlab.race.track.outline import canonical_ring
from pilotlab.race.track.rays import cast, ring_walls, wall_lines
from pilotlab.race.track.sections import Floats

_SPARE_PIECES = 3  # kept behind the start and beyond the finish, for the body and the rays
_CLEAR_M = 0.02  # between a line and the next gate, or the next station
_FACING_AWAY = -0.5  # the cosine of the start's heading from the road's


class Spot(NamedTuple):
    piece: int
    point: Point


def open_road(
    name: str,
    origin: Point,
    drafts: Sequence[Draft],
    start: Spot,
    finish: Spot,
    heading_rad: float | None,
    file: StrPath | None,
) -> Track:
    """From a chain of drafts, which is driven backwards if the finish comes first in it.

    The last draft's stations run to its far end. Without a heading, the car faces along the road.
    """
    if rank(drafts, finish) < rank(drafts, start):
        drafts, last = _turned_chain(drafts), len(drafts) - 1
        start, finish = (Spot(last - spot.piece, spot.point) for spot in (start, finish))
    road = list(drafts[start.piece : finish.piece + 1])
    for spare in drafts[: start.piece][::-1][:_SPARE_PIECES]:
        if _is_in_the_way(spare, road[:MIN_BRIDGE_PIECES]):
            break
        road[0] = _joined(spare, road[0], like=road[0])
    for spare in drafts[finish.piece + 1 :][:_SPARE_PIECES]:
        if _is_in_the_way(spare, road[-MIN_BRIDGE_PIECES:]):
            break
        road[-1] = _joined(road[-1], spare, like=road[-1])

    # Each line must reach from wall to wall within its piece.
    while len(road) > 1 and _meet(_cross_section(road[0], start.point)[0], road[1].entry):
        road[:2] = [_joined(road[0], road[1], like=road[1])]
    while len(road) > 1 and _meet(_cross_section(road[-1], finish.point)[0], road[-1].entry):
        road[-2:] = [_joined(road[-2], road[-1], like=road[-2])]
    start_line, _, first, after = _cross_section(road[0], start.point)
    finish_line, before, last_station, _ = _cross_section(road[-1], finish.point)
    if len(road) == 1:
        if _meet(start_line, finish_line):
            raise InputError("is too near the start", file, "`finish=`")
        before = (first, *(station for station in after if station in before))
    road[0] = replace(road[0], entry=start_line, stations=(first, *after))
    road[-1] = replace(road[-1], stations=(*(before or road[-1].stations[:1]), last_station))
    if heading_rad is None:
        heading_rad = atan2(first.along_y, first.along_x)
    cos, sin = cos_sin(heading_rad)
    if cos * first.along_x + sin * first.along_y < _FACING_AWAY:
        cause = "lies behind the start, as the car faces; turn the heading of `start=` about"
        raise InputError(cause, file, "`finish=`")
    return assemble(name, origin, Pose(*start.point, heading_rad), road, file, finish_line)


def rank(drafts: Sequence[Draft], spot: Spot) -> tuple[int, int, float]:
    """Sorts spots in driving order."""
    stations = drafts[spot.piece].stations
    nearest = _nearest(stations, spot.point)
    return spot.piece, nearest, _past(stations[nearest], spot.point)


def _nearest(stations: Sequence[Station], point: Point) -> int:
    distances = [hypot(s.x_m - point[0], s.y_m - point[1]) for s in stations]
    return distances.index(min(distances))


def _past(station: Station, point: Point) -> float:
    return (point[0] - station.x_m) * station.along_x + (point[1] - station.y_m) * station.along_y


def _turned_chain(drafts: Sequence[Draft]) -> list[Draft]:
    *_, last = drafts
    beyond = replace(last, stations=last.stations[-1:])
    chain = [*drafts[:-1], replace(last, stations=last.stations[:-1] or last.stations), beyond]
    back = [turned(chain[step - 1], chain[step]) for step in range(len(drafts), 0, -1)]
    end = turned(beyond, drafts[0]).stations
    return [*back[:-1], replace(back[-1], stations=back[-1].stations + end)]


def _space(draft: Draft) -> BaseGeometry:
    return subtract(draft.footprint, draft.obstacles)


def _is_in_the_way(spare: Draft, near: Sequence[Draft]) -> bool:
    return any(overlap(_space(spare), _space(draft)) for draft in near)


def _joined(first: Draft, second: Draft, like: Draft) -> Draft:
    union = shapely.union(_space(first), _space(second), grid_size=GRID_M)
    area = max(polygons(union), key=lambda part: part.area)
    return replace(
        like,
        footprint=canonical_ring(area.exterior.coords),
        obstacles=tuple(canonical_ring(hole.coords) for hole in area.interiors),
        stations=first.stations + second.stations,
        entry=first.entry,
    )


def _cross_section(
    draft: Draft, point: Point
) -> tuple[Segment, tuple[Station, ...], Station, tuple[Station, ...]]:
    """The line across the road through a point, and the stations before it, on it and after it."""
    stations = draft.stations
    nearest = _nearest(stations, point)
    split = nearest + (_past(stations[nearest], point) > 0)
    behind, ahead = stations[max(split - 1, 0)], stations[min(split, len(stations) - 1)]
    done, left = max(_past(behind, point), 0), max(-_past(ahead, point), 0)
    share = done / (done + left) if done else 0.0
    x, y, along_x, along_y = (
        getattr(behind, key) * (1 - share) + getattr(ahead, key) * share
        for key in Station.__struct_fields__
    )
    length = hypot(along_x, along_y)
    station = Station(x, y, along_x / length, along_y / length)

    sides = np.outer((1, -1), (station.along_y, -station.along_x))
    ends = point + sides * _reach_m(draft, np.array(point), sides).clip(_CLEAR_M)[:, None]
    right, left_end = map(snap, ends.tolist())
    before = stations[: split - (split > 0 and done < _CLEAR_M)]
    return (*right, *left_end), before, station, stations[split + (left < _CLEAR_M) :]


def _reach_m(draft: Draft, point: Floats, sides: Floats) -> Floats:
    """To the outer walls, past any obstacle but one that has the road's other stretch behind it."""
    area = max(polygons(_space(draft)), key=lambda part: part.area)
    rim, *holes = (ring_walls(np.array(canonical_ring(r.coords))) for r in shapely.get_rings(area))
    reach_m = np.nan_to_num(cast(rim, point, sides)[0], posinf=0)
    if len(draft.stations) > 1:
        middle = shapely.LineString([(s.x_m, s.y_m) for s in draft.stations])
        for hole in holes:
            for side, hit_m in enumerate(cast(hole, point, sides)[0]):
                if hit_m < reach_m[side]:
                    behind = point + np.outer((hit_m, reach_m[side]), sides[side])
                    if middle.intersects(shapely.LineString(behind)):
                        reach_m[side] = hit_m
    return reach_m


def _meet(a: Segment, b: Segment) -> bool:
    first, second = wall_lines(np.array((a, b)))
    return bool(first.dwithin(second, _CLEAR_M))

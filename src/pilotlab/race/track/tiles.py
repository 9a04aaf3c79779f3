"""Laying out tiles as a Track."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.kernel.exact import cos_sin_deg
from pilotlab.race.track.assemble import Draft, assemble, origin_between
from pilotlab.race.track.geometry import polygons, subtract
from pilotlab.race.track.layout import TILE_M, Entry, Layout, Tile, place_tiles
from pilotlab.race.track.model import Point, Pose, Ring, Station, Track
from pilotlab.race.track.shapes import HALF_M, Shape, tile_shape


def build_tiles(layout: Layout, file: StrPath | None = None) -> Track:
    tiles = layout.tiles
    entries = place_tiles(tiles, file)
    squares = np.array([s for e, tile in zip(entries, tiles, strict=True) for s in e.squares(tile)])
    origin = origin_between(squares.min(axis=0) * TILE_M, (squares.max(axis=0) + 1) * TILE_M)
    drafts = []
    for index, (tile, entry) in enumerate(zip(tiles, entries, strict=True)):
        place = f"tile {index + 1}"
        try:
            shape = tile_shape(tile, tiles[index - 1], tiles[(index + 1) % len(tiles)])
        except ValueError as error:
            raise InputError(str(error), file, place) from None
        drafts.append(_placed(shape, tile, entry, origin, place))

    first = drafts[0].stations[0]
    x_m, y_m, heading_deg = first.x_m, first.y_m, (0.0, 90.0, 180.0, -90.0)[entries[0].quarters]
    if start := layout.start:
        x_m, y_m = start.x_m - origin[0], start.y_m - origin[1]
        heading_deg = heading_deg if start.heading_deg is None else start.heading_deg
    pose = Pose(x_m, y_m, heading_deg / 180 * math.pi)
    return assemble(layout.name, origin, pose, _lanes_joined(drafts, file), file)


def _placed(shape: Shape, tile: Tile, entry: Entry, origin: Point, place: str) -> Draft:
    cos, sin = cos_sin_deg(90 * entry.quarters)
    centre_x, centre_y = (entry.at[axis] * TILE_M + HALF_M - origin[axis] for axis in (0, 1))

    def moved(x: float, y: float) -> Point:
        return centre_x + (x * cos - y * sin), centre_y + (x * sin + y * cos)

    def moved_ring(ring: Ring) -> Ring:
        return tuple(moved(x, y) for x, y in ring)

    def moved_station(station: Station) -> Station:
        x, y = station.along_x, station.along_y
        return Station(*moved(station.x_m, station.y_m), x * cos - y * sin, x * sin + y * cos)

    return Draft(
        place=place,
        kind=tile.kind,
        surface=tile.surface,
        footprint=moved_ring(shape.footprint),
        obstacles=tuple(map(moved_ring, shape.obstacles)),
        stations=tuple(map(moved_station, shape.stations)),
        entry=(*moved(-HALF_M, -HALF_M), *moved(-HALF_M, HALF_M)),
    )


def _lanes_joined(drafts: Sequence[Draft], file: StrPath | None) -> list[Draft]:
    """A piece's free space is connected, so a tile that is divided from end to end becomes part
    of the piece in which its lanes fork."""
    joined: list[Draft] = []
    for draft, following in zip(drafts, (*drafts[1:], drafts[0]), strict=True):
        lanes = polygons(subtract(draft.footprint, draft.obstacles))
        ends = [shapely.LineString((d.entry[:2], d.entry[2:])) for d in (draft, following)]
        if len(lanes) < 2 or not all(lane.intersects(end) for lane in lanes for end in ends):
            joined.append(draft)
            continue
        if not joined:
            cause = "a track cannot begin between divided lanes; begin the list at another tile"
            raise InputError(cause, file, draft.place)
        fork = joined.pop()
        if draft.surface != fork.surface:
            cause = f'lanes that are divided from end to end keep their surface, "{fork.surface}"'
            raise InputError(cause, file, draft.place)
        both = shapely.Polygon(fork.footprint).union(shapely.Polygon(draft.footprint))
        joined.append(
            replace(
                fork,
                place=f"{fork.place.partition(' to ')[0]} to {draft.place}",
                footprint=tuple((x, y) for x, y in polygons(both)[0].exterior.coords),
                obstacles=fork.obstacles + draft.obstacles,
                stations=fork.stations + draft.stations,
            )
        )
    return joined

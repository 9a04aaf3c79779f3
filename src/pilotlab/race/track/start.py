"""Moving a track's start, and turning the track round."""

import math
from collections.abc import Sequence

import msgspec
import shapely

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.kernel.exact import atan2, cos_sin, hypot
from pilotlab.race.track.assemble import Draft, assemble
from pilotlab.race.track.geometry import subtract
from pilotlab.race.track.model import Piece, Point, Pose, Segment, Station, Track
from pilotlab.race.track.options import MapOptions


def restarted(track: Track, options: MapOptions, file: StrPath | None) -> Track:
    """The track with the start and the direction that the options ask for."""
    if options.start is None and not options.reverse:
        return track
    drafts = [_draft(index, piece) for index, piece in enumerate(track.pieces)]
    start = options.start or (track.start.x_m, track.start.y_m, track.start.heading_rad)
    origin = track.origin if options.start else (0.0, 0.0)
    local = start[0] - origin[0], start[1] - origin[1]
    heading = start[2] if len(start) == 3 else None
    moved = start_at(track.name, track.origin, drafts, local, heading, options.reverse, file)
    return msgspec.structs.replace(moved, car=track.car, file_sha256=track.file_sha256)


def start_at(
    name: str,
    origin: Point,
    drafts: Sequence[Draft],
    point: Point,
    heading_rad: float | None,
    reverse: bool,
    file: StrPath | None,
) -> Track:
    """Assemble drafts from the one that holds the point.

    The lap runs against their order if the heading does, or if `reverse` says so; a heading that
    `reverse` contradicts is turned about.
    """
    facing = None if heading_rad is None else cos_sin(heading_rad)
    found = _locate(drafts, point, facing)
    if found is None:
        x, y = _nearest([s for draft in drafts for s in draft.stations], point)[:2]
        cause = (
            f"({point[0] + origin[0]:.10g}, {point[1] + origin[1]:.10g}) is not on the road; "
            f"the nearest place in the middle of it is {x + origin[0]:.2f},{y + origin[1]:.2f}"
        )
        raise InputError(cause, file, "`start=`")
    index, (along_x, along_y) = found
    backwards = facing is not None and facing[0] * along_x + facing[1] * along_y < 0
    if heading_rad is None:
        heading_rad = atan2(along_y, along_x)
    if reverse and not backwards:
        heading_rad -= math.copysign(math.pi, heading_rad)
    drafts = [*drafts[index:], *drafts[:index]]
    if reverse or backwards:
        following = [*drafts[1:], drafts[0]]
        drafts = [_turned(drafts[-step], following[-step]) for step in range(len(drafts))]
    return assemble(name, origin, Pose(*point, heading_rad), drafts, file)


def _locate(
    drafts: Sequence[Draft], point: Point, facing: Point | None
) -> tuple[int, Point] | None:
    """The piece and the road's direction there. On a bridge, the heading picks the level."""
    found = [
        (index, _nearest(draft.stations, point)[2:])
        for index, draft in enumerate(drafts)
        if shapely.intersects_xy(shapely.Polygon(draft.footprint), *point)
        and shapely.intersects_xy(subtract(draft.footprint, draft.obstacles), *point)
    ]
    x, y = facing or (0.0, 0.0)
    return max(found, key=lambda at: round(abs(at[1][0] * x + at[1][1] * y), 1), default=None)


def _nearest(stations: Sequence[Station], point: Point) -> Segment:
    near = min(stations, key=lambda s: hypot(s.x_m - point[0], s.y_m - point[1]))
    return near.x_m, near.y_m, near.along_x, near.along_y


def _draft(index: int, piece: Piece) -> Draft:
    shape = piece.footprint, piece.obstacles
    return Draft(f"piece {index}", piece.kind, piece.surface, *shape, piece.stations, piece.gate)


def _turned(draft: Draft, following: Draft) -> Draft:
    stations = tuple(
        Station(s.x_m, s.y_m, 0.0 - s.along_x, 0.0 - s.along_y)
        for s in (following.stations[0], *draft.stations[:0:-1])
    )
    entry = (*following.entry[2:], *following.entry[:2])
    shape = draft.footprint, draft.obstacles
    return Draft(draft.place, draft.kind, draft.surface, *shape, stations, entry)

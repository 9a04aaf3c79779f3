"""Moving a track's start, giving it a finish, and turning it round."""

import math
from collections.abc import Sequence
from dataclasses import replace

import msgspec
import shapely

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.kernel.exact import atan2, cos_sin, hypot
from pilotlab.race.track.assemble import Draft, assemble, turned
from pilotlab.race.track.geometry import subtract
from pilotlab.race.track.model import Piece, Point, Pose, Segment, Station, Track
from pilotlab.race.track.open_road import Spot, open_road, rank
from pilotlab.race.track.options import MapOptions


def restarted(track: Track, options: MapOptions, file: StrPath | None) -> Track:
    """The track with the start, the finish and the direction that the options ask for."""
    if options.start is None and options.finish is None and not options.reverse:
        return track
    if track.is_open or options.finish:
        stretch = _stretch(track, options, file)
        return msgspec.structs.replace(stretch, car=track.car, file_sha256=track.file_sha256)
    drafts = [_draft(index, piece) for index, piece in enumerate(track.pieces)]
    start = options.start or (track.start.x_m, track.start.y_m, track.start.heading_rad)
    origin = track.origin if options.start else (0.0, 0.0)
    local = start[0] - origin[0], start[1] - origin[1]
    heading = start[2] if len(start) == 3 else None
    moved = start_at(track.name, track.origin, drafts, local, heading, options.reverse, file)
    return msgspec.structs.replace(moved, car=track.car, file_sha256=track.file_sha256)


def _stretch(track: Track, options: MapOptions, file: StrPath | None) -> Track:
    """The open road between the start and the finish. `reverse` swaps the two."""
    if options.start and not track.is_open:
        track, options = (
            restarted(track, MapOptions(start=options.start), file),
            replace(options, start=None),
        )
    drafts = [_draft(index, piece) for index, piece in enumerate(track.pieces)]
    last = track.pieces[-1].stations[-1]
    start = Spot(0, (track.start.x_m, track.start.y_m))
    finish = Spot(len(drafts) - 1, (last.x_m, last.y_m))
    heading: float | None = track.start.heading_rad
    if options.start:
        point = options.start[0] - track.origin[0], options.start[1] - track.origin[1]
        heading = options.start[2] if len(options.start) == 3 else None
        facing = None if heading is None else cos_sin(heading)
        index, (along_x, along_y) = _locate(drafts, track.origin, point, facing, "start", file)
        if facing and facing[0] * along_x + facing[1] * along_y < 0:
            finish = start
        start = Spot(index, point)
    if options.finish:
        point = options.finish[0] - track.origin[0], options.finish[1] - track.origin[1]
        finish = spot_at(drafts, track.origin, point, "finish", file)
    if not track.is_open:
        drafts, start, finish = _unrolled(drafts, start, finish)
    if options.reverse:
        start, finish, heading = finish, start, None
    return open_road(track.name, track.origin, drafts, start, finish, heading, file)


def _unrolled(drafts: list[Draft], start: Spot, finish: Spot) -> tuple[list[Draft], Spot, Spot]:
    """A ring as a chain, whose two ends share the pieces that are not driven."""
    count = len(drafts)
    last = finish.piece + count * (rank(drafts, finish) < rank(drafts, start))
    spare = max((count - 1 - last) // 2, 1)
    chain = [drafts[index % count] for index in range(-spare, last + spare + 1)]
    return chain, Spot(spare, start.point), Spot(spare + last, finish.point)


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
    index, (along_x, along_y) = _locate(drafts, origin, point, facing, "start", file)
    backwards = facing is not None and facing[0] * along_x + facing[1] * along_y < 0
    if heading_rad is None:
        heading_rad = atan2(along_y, along_x)
    if reverse and not backwards:
        heading_rad -= math.copysign(math.pi, heading_rad)
    drafts = [*drafts[index:], *drafts[:index]]
    if reverse or backwards:
        following = [*drafts[1:], drafts[0]]
        drafts = [turned(drafts[-step], following[-step]) for step in range(len(drafts))]
    return assemble(name, origin, Pose(*point, heading_rad), drafts, file)


def spot_at(
    drafts: Sequence[Draft], origin: Point, point: Point, option: str, file: StrPath | None
) -> Spot:
    return Spot(_locate(drafts, origin, point, None, option, file)[0], point)


def _locate(
    drafts: Sequence[Draft],
    origin: Point,
    point: Point,
    facing: Point | None,
    option: str,
    file: StrPath | None,
) -> tuple[int, Point]:
    """The piece and the road's direction there. On a bridge, the heading picks the level."""
    found = [
        (index, _nearest(draft.stations, point)[2:])
        for index, draft in enumerate(drafts)
        if shapely.intersects_xy(shapely.Polygon(draft.footprint), *point)
        and shapely.intersects_xy(subtract(draft.footprint, draft.obstacles), *point)
    ]
    if not found:
        x, y = _nearest([s for draft in drafts for s in _clear_stations(draft)], point)[:2]
        cause = (
            f"({point[0] + origin[0]:.10g}, {point[1] + origin[1]:.10g}) is not on the road; "
            f"the nearest place in the middle of it is {x + origin[0]:.2f},{y + origin[1]:.2f}"
        )
        raise InputError(cause, file, f"`{option}=`")
    x, y = facing or (0.0, 0.0)
    return max(found, key=lambda at: round(abs(at[1][0] * x + at[1][1] * y), 1))


def _clear_stations(draft: Draft) -> list[Station]:
    """The middle of the road may run through a post."""
    posts = shapely.MultiPolygon([shapely.Polygon(ring) for ring in draft.obstacles])
    return [s for s in draft.stations if not shapely.intersects_xy(posts, s.x_m, s.y_m)]


def _nearest(stations: Sequence[Station], point: Point) -> Segment:
    near = min(stations, key=lambda s: hypot(s.x_m - point[0], s.y_m - point[1]))
    return near.x_m, near.y_m, near.along_x, near.along_y


def _draft(index: int, piece: Piece) -> Draft:
    shape = piece.footprint, piece.obstacles
    return Draft(f"piece {index}", piece.kind, piece.surface, *shape, piece.stations, piece.gate)

"""The step that every reader ends with: from polygons and stations to a checked Track."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import shapely

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.kernel.exact import hypot
from pilotlab.race.track import outline
from pilotlab.race.track.geometry import check_track, pieces_apart, polygons, subtract
from pilotlab.race.track.model import Piece, Point, Pose, Ring, Segment, Station, Surface, Track

MIN_BRIDGE_PIECES = 4  # how far apart around the ring two pieces must be to overlap


@dataclass(frozen=True)
class Draft:
    """A piece as a reader describes it, in metres from the track's origin."""

    place: str  # where it is in the file, for messages: "tile 3"
    kind: str
    surface: Surface
    footprint: Ring  # this and the obstacles may wind either way
    obstacles: tuple[Ring, ...]
    stations: tuple[Station, ...]
    # The line shared with the previous piece, from right to left. Once snapped, both pieces'
    # edges must lie on it exactly: keep it parallel to an axis, or make it one whole edge of both.
    entry: Segment


def origin_between(low: Sequence[float], high: Sequence[float]) -> Point:
    """Whole metres near the centre of a bounding box."""
    return float(round((low[0] + high[0]) / 2)), float(round((low[1] + high[1]) / 2))


def assemble(
    name: str,
    origin: Point,
    start: Pose,
    drafts: Sequence[Draft],
    file: StrPath | None,
    finish: Segment | None = None,
) -> Track:
    """Snap the drafts to the grid, derive walls, gates and levels, and check the result.

    With a `finish` they are an open road, whose start line is the first one's entry.
    """
    is_open = finish is not None
    drafts = [_snapped(draft, file) for draft in drafts]
    spaces = [_connected_space(draft, file) for draft in drafts]
    edges = [outline.boundary(space) for space in spaces]
    openings: list[list[outline.Edge]] = [[]] * is_open
    for index, draft in list(enumerate(drafts))[is_open:]:
        entry = outline.node(draft.entry[:2]), outline.node(draft.entry[2:])
        openings.append(outline.openings(edges[index - 1], edges[index], entry))
        if not openings[-1]:
            cause = f"its road does not meet the road of {drafts[index - 1].place}"
            raise InputError(cause, file, draft.place)
    bridges = _bridges(spaces, drafts, is_open, file)

    pieces = []
    for index, draft in enumerate(drafts):
        entries, exits = openings[index], openings[(index + 1) % len(drafts)]
        gate = outline.segment((entries[0][0], entries[-1][1])) if entries else draft.entry
        stations = [_onto_gate(draft.stations[0], gate), *draft.stations[1:]]
        if finish and not exits:
            stations[-1] = _onto_gate(stations[-1], finish)
        pieces.append(
            Piece(
                kind=draft.kind,
                surface=draft.surface,
                footprint=draft.footprint,
                obstacles=draft.obstacles,
                stations=tuple(stations),
                walls=outline.walls(edges[index], [(b, a) for a, b in entries] + exits),
                gate=gate,
                hidden=_hidden(index, bridges, len(drafts), is_open),
            )
        )
    _check_start(start, origin, spaces[0], pieces[0], drafts[0].place, file)
    track = Track(name, origin, start, tuple(pieces), finish=finish)
    check_track(track, file)
    return track


def turned(draft: Draft, following: Draft) -> Draft:
    """The draft as it is driven the other way, from the one that followed it."""
    stations = tuple(
        Station(s.x_m, s.y_m, 0.0 - s.along_x, 0.0 - s.along_y)
        for s in (following.stations[0], *draft.stations[:0:-1])
    )
    return replace(draft, stations=stations, entry=(*following.entry[2:], *following.entry[:2]))


def overlap(a: shapely.Geometry, b: shapely.Geometry) -> bool:
    """Whether they share some area."""
    return bool(shapely.relate(a, b)[0] == "2")


def _snapped(draft: Draft, file: StrPath | None) -> Draft:
    rings = [outline.canonical_ring(ring) for ring in (draft.footprint, *draft.obstacles)]
    if not all(len(ring) >= 3 and shapely.Polygon(ring).is_valid for ring in rings):
        raise InputError("has a polygon that crosses itself or has no area", file, draft.place)
    return replace(draft, footprint=rings[0], obstacles=tuple(sorted(rings[1:])))


def _connected_space(draft: Draft, file: StrPath | None) -> shapely.Polygon:
    parts = polygons(subtract(draft.footprint, draft.obstacles))
    if not parts:
        raise InputError("its obstacles leave no road", file, draft.place)
    if len(parts) > 1:
        cause = f"its obstacles cut the road into {len(parts)} separate parts"
        raise InputError(cause, file, draft.place)
    return parts[0]


def _bridges(
    spaces: list[shapely.Polygon], drafts: Sequence[Draft], is_open: bool, file: StrPath | None
) -> list[tuple[int, int]]:
    """The pairs of pieces whose free spaces share some area."""
    near = sorted(shapely.STRtree(spaces).query(spaces).T.tolist())
    pairs = [(a, b) for a, b in near if a < b and overlap(spaces[a], spaces[b])]
    for a, b in pairs:
        if pieces_apart(a, b, len(spaces), is_open) < MIN_BRIDGE_PIECES:
            cause = (
                f"its road overlaps the road of {drafts[a].place}, too soon after it for a bridge; "
                "move them apart or narrow the road"
            )
            raise InputError(cause, file, drafts[b].place)
    return pairs


def _hidden(
    index: int, bridges: list[tuple[int, int]], count: int, is_open: bool
) -> tuple[int, ...]:
    def remoteness(other: int) -> tuple[int, bool]:
        is_behind = other < index if is_open else (index - other) % count < (other - index) % count
        return pieces_apart(index, other, count, is_open), is_behind

    return tuple(sorted({max(pair, key=remoteness) for pair in bridges}))


def _onto_gate(station: Station, gate: Segment) -> Station:
    """Snapping moves a gate by up to a millimetre; its station follows."""
    right_x, right_y, left_x, left_y = gate
    width = hypot(left_x - right_x, left_y - right_y)
    along_x, along_y = (left_y - right_y) / width, (right_x - left_x) / width
    ahead = (station.x_m - right_x) * along_x + (station.y_m - right_y) * along_y
    return Station(station.x_m - ahead * along_x, station.y_m - ahead * along_y, along_x, along_y)


def _check_start(
    start: Pose,
    origin: Point,
    space: shapely.Polygon,
    piece: Piece,
    place: str,
    file: StrPath | None,
) -> None:
    point = shapely.Point(start.x_m, start.y_m)
    walls = shapely.MultiLineString([(wall[:2], wall[2:]) for wall in piece.walls])
    if not space.covers(point) or walls.intersects(point):
        first = piece.stations[0]
        cause = (
            f"({start.x_m + origin[0]:.10g}, {start.y_m + origin[1]:.10g}) is not on the road of "
            f"{place}, which begins at ({first.x_m + origin[0]:.10g}, {first.y_m + origin[1]:.10g})"
        )
        raise InputError(cause, file, "start")

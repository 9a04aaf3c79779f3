"""The step that every reader ends with: from polygons and stations to a checked Track."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import shapely

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.kernel.exact import hypot
from pilotlab.race.track import outline
from pilotlab.race.track.geometry import check_track, polygons, subtract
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
    name: str, origin: Point, start: Pose, drafts: Sequence[Draft], file: StrPath | None
) -> Track:
    """Snap the drafts to the grid, derive walls, gates and levels, and check the result."""
    drafts = [_snapped(draft, file) for draft in drafts]
    spaces = [_connected_space(draft, file) for draft in drafts]
    edges = [outline.boundary(space) for space in spaces]
    openings = []
    for index, draft in enumerate(drafts):
        entry = outline.node(draft.entry[:2]), outline.node(draft.entry[2:])
        openings.append(outline.openings(edges[index - 1], edges[index], entry))
        if not openings[-1]:
            cause = f"its road does not meet the road of {drafts[index - 1].place}"
            raise InputError(cause, file, draft.place)
    bridges = _bridges(spaces, drafts, file)

    pieces = []
    for index, draft in enumerate(drafts):
        entries, exits = openings[index], openings[(index + 1) % len(drafts)]
        gate = outline.segment((entries[0][0], entries[-1][1]))
        pieces.append(
            Piece(
                kind=draft.kind,
                surface=draft.surface,
                footprint=draft.footprint,
                obstacles=draft.obstacles,
                stations=(_onto_gate(draft.stations[0], gate), *draft.stations[1:]),
                walls=outline.walls(edges[index], [(b, a) for a, b in entries] + exits),
                gate=gate,
                hidden=_hidden(index, bridges, len(drafts)),
            )
        )
    _check_start(start, origin, spaces[0], pieces[0], drafts[0].place, file)
    track = Track(name, origin, start, tuple(pieces))
    check_track(track, file)
    return track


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
    spaces: list[shapely.Polygon], drafts: Sequence[Draft], file: StrPath | None
) -> list[tuple[int, int]]:
    """The pairs of pieces whose free spaces share some area."""
    near = sorted(shapely.STRtree(spaces).query(spaces).T.tolist())
    pairs = [(a, b) for a, b in near if a < b and spaces[a].relate(spaces[b])[0] == "2"]
    for a, b in pairs:
        if min(b - a, len(spaces) - (b - a)) < MIN_BRIDGE_PIECES:
            cause = (
                f"its road overlaps the road of {drafts[a].place}, too soon after it for a bridge; "
                "move them apart or narrow the road"
            )
            raise InputError(cause, file, drafts[b].place)
    return pairs


def _hidden(index: int, bridges: list[tuple[int, int]], count: int) -> tuple[int, ...]:
    def remoteness(other: int) -> tuple[int, bool]:
        ahead, behind = (other - index) % count, (index - other) % count
        return min(ahead, behind), behind < ahead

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

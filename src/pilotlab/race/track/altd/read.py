"""From the game's file to a Track, with a piece for each tile."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import PurePath

import msgspec

from pilotlab.files import StrPath
from pilotlab.files.reading import as_text
from pilotlab.kernel.exact import atan2
from pilotlab.race.track.altd.road import Line, Road, lap_roads
from pilotlab.race.track.altd.saved import file_sha256, parse_saved
from pilotlab.race.track.altd.tiles import Visit, tile_place
from pilotlab.race.track.assemble import Draft, assemble, origin_between
from pilotlab.race.track.circuit import simplified_ring
from pilotlab.race.track.finding import Finding
from pilotlab.race.track.geometry import snap
from pilotlab.race.track.layout import TILE_M
from pilotlab.race.track.measure import describe_start
from pilotlab.race.track.model import Point, Pose, Ring, Station, Track
from pilotlab.race.track.options import MapOptions
from pilotlab.race.track.start import restarted

_TOLERANCE_M = 0.03  # of a wall's chords


def read_altd(data: bytes, file: StrPath, options: MapOptions) -> tuple[Track, Finding]:
    lap, spare = parse_saved(data, file)
    columns, rows = zip(*(visit.square for visit in lap), strict=True)
    origin = origin_between(
        (min(columns) * TILE_M, -(max(rows) + 1) * TILE_M),
        ((max(columns) + 1) * TILE_M, -min(rows) * TILE_M),
    )
    pieces = list(_pieces(lap))
    roads = dict(zip(lap, lap_roads(lap), strict=True))
    drafts = [_draft(visits, roads, origin) for visits in pieces]
    first = drafts[0].stations[0]
    start = Pose(*snap((first.x_m, first.y_m)), atan2(first.along_y, first.along_x))
    track = assemble(as_text(PurePath(file).stem), origin, start, drafts, file)
    track = msgspec.structs.replace(track, car="rally", file_sha256=file_sha256(data))
    track = restarted(track, options, file)
    notes = [
        f"Divided lanes share a surface with their fork, so {tile_place(visit.square)} is"
        f" {draft.surface}, not {visit.tile.surface}."
        for visits, draft in zip(pieces, drafts, strict=True)
        for visit in visits
        if visit.tile.surface != draft.surface
    ]
    if spare:
        more = f" and {len(spare) - 1} more" if spare[1:] else ""
        notes.append(f"Left out, since the lap does not pass there: {tile_place(spare[0])}{more}.")
    if notes:  # they take the place of the usual line about the start
        notes.append(f"Starts at {describe_start(track)}.")
    return track, Finding(name=track.name, track=track, notes=tuple(notes))


def _pieces(lap: Sequence[Visit]) -> Iterator[list[Visit]]:
    """A piece's road is connected, so divided lanes join the fork at one of their ends."""
    piece: list[Visit] = []
    for visit in lap:
        has_fork = any(earlier.tile.kind != "lanes" for earlier in piece)
        if has_fork and (visit.tile.kind != "lanes" or visit.tile.surface != piece[0].tile.surface):
            yield piece
            piece = []
        piece.append(visit)
    yield piece


def _draft(visits: Sequence[Visit], roads: Mapping[Visit, Road], origin: Point) -> Draft:
    right: list[Point] = []
    left: list[Point] = []
    obstacles: list[Ring] = []
    stations: list[Station] = []
    for visit in visits:
        road = roads[visit]
        corner = complex(*visit.square).conjugate() * TILE_M - complex(*origin)
        right += _placed(road.right, corner)
        left += _placed(road.left, corner)
        obstacles += [_thinned(_placed(ring, corner)) for ring in road.obstacles]
        stations += [
            Station(corner.real + at.real, corner.imag + at.imag, way.real + 0.0, way.imag + 0.0)
            for at, way, _ in road.stations
        ]
    main = next(visit for visit in visits if visit.tile.kind != "lanes")
    return Draft(
        place=tile_place(main.square),
        kind=main.tile.kind,
        surface=main.tile.surface,
        footprint=_thinned((*right, *left[::-1]), right[-1], left[-1], left[0]),
        obstacles=tuple(obstacles),
        stations=tuple(stations),
        entry=(*right[0], *left[0]),
    )


def _placed(line: Line, corner: complex) -> list[Point]:
    return [snap((corner.real + point.real, corner.imag + point.imag)) for point in line]


def _thinned(points: Sequence[Point], *fixed: Point) -> Ring:
    ring = tuple(point for point, _ in groupby(points))
    return simplified_ring(ring, (ring[0], ring[-1], *fixed), _TOLERANCE_M)

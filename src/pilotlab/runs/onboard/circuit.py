"""A track in three dimensions: its exact walls, raised, with paint on the road and grass beyond.

Sizes are in metres for a full-size car, and are multiplied by `scale` for another.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import affinity

from pilotlab.film.scene import AnyObject, Placement, Plane
from pilotlab.race.lab.draw_road import piece_areas, wall_lines
from pilotlab.race.track.model import Segment, Track
from pilotlab.runs.onboard.shapes import (
    Floats,
    Triangles,
    choose,
    flat,
    mesh,
    prism,
    sheets,
)

WALL_M = 0.8
GRASS_M = 0.45  # above the hot air, which so lies on the road alone
LAND_M = 4000.0  # how far the grass reaches beyond the track

_THICK_M, _STRIPE_M, _PAINT_M = 0.4, 4.0, 0.004
_MAX_STRIPES = 50_000  # on a track that is huge beside its car, they grow instead
_RED, _WHITE, _DARK, _CONCRETE = "#e0282a", "#f6f6f2", "#1c1e23", "#c9c9c4"
_GRASS = "#62a33e"
_SURFACES = {"dirt": "#a87c4f", "ice": "#cfe8f5"}


class Circuit:
    def __init__(self, track: Track, scale: float) -> None:
        self._track, self._scale = track, scale
        self._areas = piece_areas(track)
        self.road = self._joined(self._areas)
        walls_m = sum(math.dist(w[:2], w[2:]) for piece in track.pieces for w in piece.walls)
        self._stripe_m = max(_STRIPE_M * scale, walls_m / _MAX_STRIPES)
        self._crossing = sorted({index for piece in track.pieces for index in piece.hidden})

    def objects(self, pieces: NDArray[np.intp]) -> Iterator[AnyObject]:
        """`pieces` is where the car is in each frame, or -1. The first object is the road."""
        track, scale = self._track, self._scale
        yield Plane(normal=(0, 0, 1), color="#55575e", checker=0.6 * scale, checker_color="#53555c")
        fixed = [piece for index, piece in enumerate(track.pieces) if index not in self._crossing]
        if walls := [wall for piece in fixed for wall in piece.walls]:
            yield mesh(self._walls(walls, self.road))
        yield mesh([*self._paint(), *self._start()])
        reach = self.road.envelope.buffer(LAND_M * scale, join_style="mitre")
        land = reach - self.road.buffer(_THICK_M / 2 * scale, quad_segs=2).simplify(0.05 * scale)
        grass = prism(land, 0, GRASS_M * scale, _GRASS, _GRASS)
        yield mesh(grass, checker=9 * scale, checker_color="#5a9a38")
        for index in self._crossing:
            piece = track.pieces[index]
            counts = np.array([*(index not in other.hidden for other in track.pieces), False])
            if piece.walls and counts[pieces].any():
                level = [area for at, area in enumerate(self._areas) if at not in piece.hidden]
                parts = self._walls(piece.walls, self._joined(level))
                yield mesh(parts, keyframes=self._sunk_unless(counts[pieces]))

    def _joined(self, areas: Sequence[shapely.Polygon]) -> Any:
        """A little larger, which closes the seams and keeps all else behind the walls' faces."""
        return shapely.union_all(shapely.buffer(areas, 0.02 * self._scale, join_style="bevel"))

    def _sunk_unless(self, shown: NDArray[np.bool_]) -> tuple[Placement, ...]:
        """A track has no heights, so where it crosses itself only the car's own level stands."""
        if shown.all():
            return ()
        changes = np.flatnonzero(np.diff(shown))
        return tuple(
            Placement(frame=frame, position=(0, 0, 0 if shown[frame] else -9 * self._scale))
            for frame in np.union1d(changes, changes + 1).tolist()
        )

    def _walls(self, walls: Sequence[Segment], road: Any) -> list[Triangles]:
        scale, lines = self._scale, wall_lines(walls)
        faces = []
        for line in lines:
            segments, stripe = _cut(line, self._stripe_m)
            faces.append(sheets(segments, 0, WALL_M * scale, choose((_RED, _WHITE), stripe % 2)))
        body = shapely.MultiLineString(lines).buffer(_THICK_M * scale, quad_segs=2) - road
        body = body.simplify(0.01 * scale)
        return [*faces, *prism(body, 0, WALL_M * scale, _WHITE, _CONCRETE)]

    def _paint(self) -> Iterator[Triangles]:
        scale, pieces = self._scale, self._track.pieces
        for surface, color in _SURFACES.items():
            areas = [a for a, p in zip(self._areas, pieces, strict=True) if p.surface == surface]
            yield flat(self._joined(areas), _PAINT_M * scale, color)
        inner = self.road.buffer(-0.7 * scale, quad_segs=3).simplify(0.01 * scale)
        edges = inner - inner.buffer(-0.16 * scale, quad_segs=3)
        yield flat(edges, 2 * _PAINT_M * scale, _WHITE)

    def _start(self) -> Iterator[Triangles]:
        """A chequered line across the road at the start, under a gantry."""
        start, scale = self._track.start, self._scale

        def placed(shape: Any) -> Any:
            shape = affinity.scale(shape, scale, scale, origin=(0, 0))
            shape = affinity.rotate(shape, start.heading_rad, (0, 0), use_radians=True)
            return affinity.translate(shape, start.x_m, start.y_m)

        here = shapely.Point(start.x_m, start.y_m)
        across = placed(shapely.LineString([(0, -60), (0, 60)]))
        span = min(shapely.get_parts(across & self.road), key=here.distance)
        if span.is_empty:
            return
        ends = shapely.points(shapely.get_coordinates(span))
        offsets = shapely.line_locate_point(across, ends) / scale - 60
        right, left = offsets.min() - 0.3, offsets.max() + 0.3
        columns = math.ceil((left - right) / 0.6)
        side = (left - right) / columns
        for row, column in np.ndindex(3, columns):
            color, y = (_DARK, _WHITE)[(row + column) % 2], right + column * side
            check = shapely.box((row - 1.5) * side, y, (row - 0.5) * side, y + side)
            yield flat(placed(check) & self.road, 3 * _PAINT_M * scale, color)
            low = (5.2 + row * side) * scale
            board = placed(shapely.box(-0.1, y, 0.1, y + side))
            yield from prism(board, low, low + side * scale, color, color)
        for y in (right - 0.2, left + 0.2):
            post = placed(shapely.box(-0.2, y - 0.2, 0.2, y + 0.2)) - self.road
            yield from prism(post, 0, (5.4 + 3 * side) * scale, _RED, _RED)


def _cut(line: Floats, length: float) -> tuple[Floats, NDArray[np.intp]]:
    """The line's segments, cut again at each multiple of about `length`, and in which each lies."""
    along = np.append(0, np.hypot(*np.diff(line, axis=0).T).cumsum())
    marks = np.linspace(0, along[-1], 2 * max(1, round(along[-1] / length / 2)) + 1)
    cuts = np.union1d(along, marks)
    points = np.column_stack([np.interp(cuts, along, column) for column in line.T])
    return np.stack([points[:-1], points[1:]], axis=1), np.searchsorted(marks, cuts[:-1], "right")

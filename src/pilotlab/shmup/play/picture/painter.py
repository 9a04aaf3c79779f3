"""Paints the sprites of a frame on a canvas."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.picture import MUTED, Canvas, Outline, Shape, as_layer, segments
from pilotlab.core.video import Drawing, Frame
from pilotlab.shmup.play.picture import scene
from pilotlab.shmup.play.picture.art import INKS, SPACE, SPRITES
from pilotlab.shmup.play.picture.scene import TURNED, Aged, Rows, field_size
from pilotlab.shmup.rules.observation import Kind, Observation

_Patch = tuple[int, Drawing]  # a part of a strip that holds something, and its left edge

_STRIP_PX = 96
_SHEET_PX = 960
_GAP_PX, _CAPTION_PX = 6, 22
_SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]], float)
_CIRCLE = np.column_stack([f(np.arange(20) * np.pi / 10) for f in (np.cos, np.sin)])
_TILT = 1e-6  # so that a point on an axis goes with one corner of a rounded box


class Painter:
    """Draws a field that fills its canvas. Places are the field's pixels, widths the picture's."""

    def __init__(self, size_px: tuple[int, int]) -> None:
        self.canvas = Canvas(size_px, SPACE)
        self._scale = 1.0
        self._sky = lru_cache(1)(self._paint_sky)
        self._strips: dict[Hashable, list[_Patch]] = {}  # those of the last picture

    def paint(self, observation: Observation, level: int = 0, events: Sequence[Aged] = ()) -> None:
        """Begin a new picture. The `level` chooses the colour of the rock."""
        field = field_size(observation)
        self._scale = self.canvas.width / field[0]
        self.canvas.rgba[:] = self._sky(field)
        _draw(self.canvas, scene.stars(observation), self._scale)
        self._lay_terrain(observation, level)
        _draw(self.canvas, scene.actors(observation, events), self._scale)

    def outline(self, rows: Rows, width: float = 1.0) -> None:
        """Collision boxes, from `scene.boxes`."""
        for ink, part in (("box", rows[1:][rows[1:, 1] != Kind.LEADER]), ("hull", rows[:1])):
            for is_round, points in enumerate((_SQUARE, _CIRCLE)):
                shape = _copies(points, *part[part[:, 6] == is_round, 2:6].T)
                with self._field():
                    self.canvas.draw(shape, None, INKS[ink], width)
        for *_, x, y, _, _, _, length, thickness, radius, angle in rows[rows[:, 6] == TURNED]:
            points = _CIRCLE * radius + np.sign(_CIRCLE + _TILT) * (
                length - radius,
                thickness - radius,
            )
            shape = _copies(points, *np.array([[x], [y], [1], [1], [angle]]))
            with self._field():
                self.canvas.draw(shape, None, INKS["box"], width)

    def segments(self, ends: Rows, colour: str, width: float = 1.0) -> None:
        """Rows of x, y, x and y."""
        with self._field():
            self.canvas.draw(segments(ends), None, colour, width)

    def dots(self, points: Rows, colour: str, radius: float) -> None:
        radii = np.full(len(points), radius / self._scale)
        with self._field():
            self.canvas.draw(_copies(_CIRCLE, points[:, 0], points[:, 1], radii, radii), colour)

    def _paint_sky(self, field: tuple[float, float]) -> Drawing:
        self.canvas.clear(SPACE)
        _draw(self.canvas, scene.haze(field), self._scale)
        return self.canvas.rgba.copy()

    def _lay_terrain(self, observation: Any, level: int) -> None:
        """The map scrolls by whole pixels of the picture, so each strip is painted only once."""
        shown, tile, top = scene.rows_in_view(observation)
        top_px, tile_px = round(top * self._scale), tile * self._scale
        earlier, self._strips = self._strips, {}
        bottom_px = top_px + len(self.canvas.rgba)
        for start_px in range(top_px - top_px % _STRIP_PX, bottom_px, _STRIP_PX) if shown else ():
            first = max(int(start_px / tile_px) - 1, 0)  # a shadow falls on the next row
            end = min(int((start_px + _STRIP_PX) / tile_px) + 1, len(observation.terrain))
            rows = range(first, min(end, first + scene.MAX_ROWS_SHOWN))
            lines = observation.terrain[max(first - 1, 0) : rows.stop + 1].tobytes()
            key = start_px, level, tile, self._scale, lines
            if key not in earlier:
                tiles = scene.terrain(observation, level, rows, start_px / self._scale)
                earlier[key] = self._paint_strip(tiles)
            self._strips[key] = earlier[key]
            for left_px, layer in earlier[key]:
                self.canvas.overlay(layer, left_px, start_px - top_px)

    def _paint_strip(self, tiles: Rows) -> list[_Patch]:
        strip = Canvas((self.canvas.rgba.shape[1], _STRIP_PX), "#00000000")
        _draw(strip, tiles, self._scale)
        edges = np.flatnonzero(np.diff(strip.rgba[..., 3].any(axis=0), prepend=False, append=False))
        return [(a, as_layer(strip.rgba[:, a:b])) for a, b in edges.reshape(-1, 2).tolist()]

    @contextmanager
    def _field(self) -> Iterator[None]:
        with self.canvas.placed(0, 0, self._scale):
            yield


def contact_sheet(frames: Sequence[tuple[Observation, int, str]]) -> Frame:
    """Observations in a grid, each with its level and a caption."""
    width, height = field_size(frames[0][0])
    columns = 3 if width > height else 6
    scale = _SHEET_PX / columns / max(width, height / 2)
    across, down = max(round(width * scale), 1), max(round(height * scale), 1)
    step_x, step_y = _SHEET_PX // columns + _GAP_PX, down + _CAPTION_PX
    rows = -(-len(frames) // columns)
    sheet = Canvas((step_x * min(len(frames), columns) + _GAP_PX, step_y * rows + _GAP_PX))
    painter = Painter((across, down))
    for number, (observation, level, caption) in enumerate(frames):
        left, top = _GAP_PX + number % columns * step_x, _GAP_PX + number // columns * step_y
        painter.paint(observation, level)
        sheet.rgba[top : top + down, left : left + across] = painter.canvas.rgba
        sheet.text(left, top + down + 14, caption, 11, MUTED)
    return sheet.frame()


def _draw(canvas: Canvas, sprites: Rows, scale: float) -> None:
    """Each layer of a sprite is one shape for all its copies, so that tiles show no seams."""
    cuts = np.flatnonzero(np.diff(sprites[:, 0], prepend=-1, append=-1)).tolist()
    frames = _frames(*sprites[:, 1:].T)
    shapes, colours = [], []
    for first, end in pairwise(cuts):
        copies = frames[first:end]
        for colour, closed in _ART[int(sprites[first, 0])]:
            shapes.append(_placed(closed, copies))
            colours.append(colour)
    with canvas.placed(0, 0, scale):
        canvas.fill_each(shapes, colours)


def _frames(x: Rows, y: Rows, half_width: Rows, half_height: Rows, angle: Any = 0.0) -> Rows:
    """For each place, the six entries of the matrix that takes a row of x, y and 1 there."""
    cos, sin = np.cos(angle), np.sin(angle)
    entries = half_width * cos, half_width * sin, -half_height * sin, half_height * cos, x, y
    return np.column_stack(entries)


def _closed(points: Rows) -> Rows:
    """What turns one of `_frames` into the placed x and y of each point, and the first again."""
    rows = np.pad(np.vstack([points, points[0]]), ((0, 0), (0, 1)), constant_values=1)
    return np.kron(rows.T, np.eye(2))


def _placed(closed: Rows, frames: Rows) -> Outline:
    return Outline(frames.dot(closed).reshape(-1, 2), _codes(closed.shape[1] // 2, len(frames)))


@lru_cache(512)
def _codes(points: int, copies: int) -> NDArray[np.uint8]:
    return np.tile([Shape.MOVETO, *[Shape.LINETO] * (points - 2), Shape.CLOSEPOLY], copies)


def _copies(points: Rows, *places: Rows) -> Outline:
    """One shape that holds a polygon at each place."""
    return _placed(_closed(points), _frames(*places))


_ART = [[(colour, _closed(points)) for colour, points in layers] for layers in SPRITES.values()]

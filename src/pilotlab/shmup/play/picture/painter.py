"""Paints the sprites of a frame on a canvas."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from pilotlab.core.picture import MUTED, Canvas, Shape
from pilotlab.core.video import Frame
from pilotlab.shmup.play.picture.art import INKS, SPACE, SPRITES
from pilotlab.shmup.play.picture.scene import TURNED, Aged, Rows, field_size, sprites
from pilotlab.shmup.rules.observation import Kind, Observation

_SHEET_PX = 960
_GAP_PX, _CAPTION_PX = 6, 22
_ART = list(SPRITES.values())
_SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]], float)
_CIRCLE = np.column_stack([f(np.arange(20) * np.pi / 10) for f in (np.cos, np.sin)])
_TILT = 1e-6  # so that a point on an axis goes with one corner of a rounded box


class Painter:
    """Draws a field that fills its canvas. Places are the field's pixels, widths the picture's."""

    def __init__(self, size_px: tuple[int, int]) -> None:
        self.canvas = Canvas(size_px, SPACE)
        self._scale = 1.0

    def paint(self, observation: Observation, level: int = 0, events: Sequence[Aged] = ()) -> None:
        """Begin a new picture. The `level` chooses the colour of the rock."""
        self.canvas.clear(SPACE)
        self._scale = self.canvas.width / field_size(observation)[0]
        rows = sprites(observation, level, events)
        with self._field():
            for group in np.split(rows, np.flatnonzero(np.diff(rows[:, 0])) + 1):
                for colour, points in _ART[int(group[0, 0])]:
                    self.canvas.draw(_copies(points, *group[:, 1:].T), colour)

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
        codes = np.resize([Shape.MOVETO, Shape.LINETO], 2 * len(ends))
        with self._field():
            self.canvas.draw(Shape(ends.reshape(-1, 2), codes), None, colour, width)

    def dots(self, points: Rows, colour: str, radius: float) -> None:
        radii = np.full(len(points), radius / self._scale)
        with self._field():
            self.canvas.draw(_copies(_CIRCLE, points[:, 0], points[:, 1], radii, radii), colour)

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


def _copies(
    points: Rows, x: Rows, y: Rows, half_width: Rows, half_height: Rows, angle: Any = 0.0
) -> Shape:
    """One shape that holds a polygon at each place."""
    closed = np.vstack([points, points[0]])
    across, down = closed[:, :1] * half_width, closed[:, 1:] * half_height
    cos, sin = np.cos(angle), np.sin(angle)
    corners = np.stack([x + across * cos - down * sin, y + across * sin + down * cos]).T
    codes = [Shape.MOVETO, *[Shape.LINETO] * (len(points) - 1), Shape.CLOSEPOLY]
    return Shape(corners.reshape(-1, 2), np.tile(codes, len(x)))

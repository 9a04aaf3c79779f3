"""A canvas for smooth shapes and text, drawn by Matplotlib's rasteriser and Pillow's type."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.path import Path as Shape
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFont

from pilotlab.core.video import Frame

__all__ = ["Canvas", "Shape", "lines", "polygons"]

Box = tuple[float, float, float, float]  # left, top, width, height

# The same as the inspector's dark theme. A colour is "#rrggbb", or "#rrggbbaa" with an opacity.
SURFACE, RAISED, LINE, OUTLINE = "#0f1319", "#1a202a", "#262e3a", "#465164"
TEXT, MUTED, FAINT = "#e6eaf0", "#9aa5b5", "#7b8798"
ACCENT, GOOD, WARNING, BAD = "#58a6ff", "#3ddc84", "#f2c14e", "#ff6b6b"

_FONT = Path(__file__).with_name("fonts") / "inter-latin-wght-normal.woff2"
_DPI = 72  # at which the rasteriser's points are pixels
_MAX_LETTERS = 200
_TYPE_PX = 36  # smaller type is set larger and reduced, or its letters would be spaced unevenly


def lines(*parts: ArrayLike) -> Shape:
    """Each part is a row of (x, y) points."""
    shapes = [Shape(np.asarray(part, float)) for part in parts]
    return shapes[0] if len(shapes) == 1 else Shape.make_compound_path(*shapes)


def polygons(*rings: ArrayLike) -> Shape:
    """A ring that runs the other way round than the one around it is a hole."""
    arrays = (np.asarray(ring, float) for ring in rings)
    return Shape.make_compound_path(*(Shape(np.vstack([a, a[0]]), closed=True) for a in arrays))


class Canvas:
    """Lengths are in points of `unit` pixels, with x right and y down from the top left."""

    def __init__(self, size_px: tuple[int, int], colour: str = SURFACE, unit: float = 1.0) -> None:
        self.width, self.height, self.unit = size_px[0] / unit, size_px[1] / unit, unit
        renderer: Any = RendererAgg  # it has no annotations
        self._renderer = renderer(*size_px, _DPI)
        self.rgba: NDArray[np.uint8] = np.asarray(self._renderer.buffer_rgba())
        self._matrix = np.array([[unit, 0, 0], [0, -unit, size_px[1]], [0, 0, 1]], float)
        self.clear(colour)

    def clear(self, colour: str) -> None:
        self.rgba.view(np.uint32)[:] = _bytes(colour).view(np.uint32)

    def frame(self) -> Frame:
        """A copy of what has been drawn."""
        frame = np.empty((*self.rgba.shape[:2], 3), np.uint8)
        for channel in range(3):  # several times faster than one strided copy
            frame[..., channel] = self.rgba[..., channel]
        return frame

    @contextmanager
    def placed(
        self, x: float, y: float, scale: float = 1.0, angle_rad: float = 0.0, *, flip: bool = False
    ) -> Iterator[None]:
        """Shapes drawn in the block have their origin at (x, y); `flip` makes their y point up.

        Line widths and text take no notice.
        """
        cos, sin = scale * math.cos(angle_rad), scale * math.sin(angle_rad)
        down = -1 if flip else 1
        before = self._matrix
        self._matrix = before @ np.array([[cos, -sin, x], [down * sin, down * cos, y], [0, 0, 1]])
        try:
            yield
        finally:
            self._matrix = before

    def draw(
        self, shape: Shape, fill: str | None = None, stroke: str | None = None, width: float = 1.0
    ) -> None:
        pen = self._renderer.new_gc()
        pen.set_snap(False)
        pen.set_linewidth(width * self.unit if stroke else 0)
        pen.set_foreground(to_rgba(stroke or "none"), isRGBA=True)
        face = to_rgba(fill) if fill else None
        self._renderer.draw_path(pen, shape, Affine2D(self._matrix), face)

    def circle(
        self, x: float, y: float, radius: float, fill: str | None, stroke: str | None = None
    ) -> None:
        with self.placed(x, y, radius):
            self.draw(Shape.unit_circle(), fill, stroke)

    def box(self, box: Box, fill: str | None, stroke: str | None = None, radius: float = 0) -> None:
        left, top, width, height = box
        radius = min(radius, abs(width) / 2, abs(height) / 2)
        turn = np.linspace(0, np.pi / 2, 6) + np.arange(4)[:, None] * np.pi / 2
        across, down = np.array([[1, 0, 0, 1], [1, 1, 0, 0]])[..., None]
        xs = left + radius + across * (width - 2 * radius) + radius * np.cos(turn)
        ys = top + radius + down * (height - 2 * radius) + radius * np.sin(turn)
        self.draw(polygons(np.column_stack([xs.ravel(), ys.ravel()])), fill, stroke)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float = 12,
        colour: str = TEXT,
        *,
        bold: bool = False,
        align: float = 0.0,
    ) -> float:
        """One line with its baseline at y, and x at the share `align` of its width, returned."""
        text = " ".join(text[:_MAX_LETTERS].split())
        ink, (left, top), length = _lettering(text, round(size * self.unit, 1), bold)
        left += round(x * self.unit - align * length)
        top += round(y * self.unit)
        ink = ink[max(0, -top) :, max(0, -left) :]
        area = self.rgba[max(0, top) :, max(0, left) :][: ink.shape[0], : ink.shape[1], :3]
        paint = _bytes(colour).astype(np.float32)
        cover = ink[: area.shape[0], : area.shape[1], None] * (paint[3] / 255**2)
        area[:] = area + (paint[:3] - area) * cover + 0.5
        return length / self.unit


def _bytes(colour: str) -> NDArray[np.uint8]:
    return np.round(np.multiply(to_rgba(colour), 255)).astype(np.uint8)


@lru_cache(32)
def _font(size_px: float, bold: bool) -> ImageFont.FreeTypeFont:
    font = ImageFont.truetype(_FONT, max(size_px, 1))
    font.set_variation_by_axes([600 if bold else 400])
    return font


@lru_cache(512)
def _lettering(
    text: str, size_px: float, bold: bool
) -> tuple[NDArray[np.uint8], tuple[int, int], float]:
    """The ink, its corner's offset from the start of the baseline, and the line's length."""
    zoom = math.ceil(_TYPE_PX / max(size_px, 1))
    font = _font(size_px * zoom, bold)
    left, top, right, bottom = (int(edge // zoom) for edge in font.getbbox(text, anchor="ls"))
    ink = Image.new("L", (zoom * (right - left + 1), zoom * (bottom - top + 1)))
    ImageDraw.Draw(ink).text((-zoom * left, -zoom * top), text, 255, font, "ls")
    return np.asarray(ink.reduce(zoom)), (left, top), font.getlength(text) / zoom

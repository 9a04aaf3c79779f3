"""A canvas for smooth shapes and text, drawn by Matplotlib's rasteriser and Pillow's type."""

import math
import re
import string
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import pairwise, repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.path import Path as Shape
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFont

from pilotlab.core.typefaces import font_with
from pilotlab.core.video import Drawing, Frame, as_frame

__all__ = ["Canvas", "Outline", "Shape", "as_layer", "lines", "polygons", "segments"]

Box = tuple[float, float, float, float]  # left, top, width, height

# The same as the inspector's dark theme. A colour is "#rrggbb", or "#rrggbbaa" with an opacity.
SURFACE, LINE, OUTLINE = "#0f1319", "#262e3a", "#465164"
TEXT, MUTED, FAINT = "#e6eaf0", "#9aa5b5", "#7b8798"
ACCENT, GOOD, WARNING, BAD = "#58a6ff", "#3ddc84", "#f2c14e", "#ff6b6b"

_FONT = Path(__file__).with_name("fonts") / "inter-latin-wght-normal.woff2"
_IN_FONT = re.compile(r"[ -~\xa0-\xff\u2013-\u2026\u2212]")
_DPI = 72  # at which the rasteriser's points are pixels
_MAX_LETTERS = 200
_TYPE_PX = 36  # smaller type is set larger and reduced, or its letters would be spaced unevenly
# A rounded box: for each of its points, the corner, and the way from the middle of that one's arc.
_CORNERS = np.repeat([(1, 1), (0, 1), (0, 0), (1, 0)], 6, axis=0)
_TURNS = (np.linspace(0, np.pi / 2, 6) + np.arange(4)[:, None] * np.pi / 2).ravel()
_ARCS = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])


class Outline(NamedTuple):
    """All that the rasteriser reads of a `Shape`, whose checks take as long as a small drawing."""

    vertices: NDArray[np.float64]
    codes: NDArray[np.uint8]
    should_simplify: bool = False
    simplify_threshold: float = 0.0


def lines(*parts: ArrayLike) -> Shape:
    """Each part is a row of (x, y) points."""
    shapes = [Shape(np.asarray(part, float)) for part in parts]
    return shapes[0] if len(shapes) == 1 else Shape.make_compound_path(*shapes)


def segments(ends: ArrayLike) -> Shape:
    """Separate straight lines, each from one (x, y) point to the next."""
    points = np.asarray(ends, float).reshape(-1, 2)
    return Shape(points, np.resize([Shape.MOVETO, Shape.LINETO], len(points)))


def polygons(*rings: ArrayLike) -> Shape:
    """A ring that runs the other way round than the one around it is a hole."""
    arrays = (np.asarray(ring, float) for ring in rings)
    shapes = [Shape(np.concatenate([a, a[:1]]), closed=True) for a in arrays]
    return shapes[0] if len(shapes) == 1 else Shape.make_compound_path(*shapes)


class Canvas:
    """Lengths are in points of `unit` pixels, with x right and y down from the top left."""

    def __init__(self, size_px: tuple[int, int], colour: str = SURFACE, unit: float = 1.0) -> None:
        self.width, self.height, self.unit = size_px[0] / unit, size_px[1] / unit, unit
        renderer: Any = RendererAgg  # it has no annotations
        self._renderer = renderer(*size_px, _DPI)
        self.rgba: Drawing = np.asarray(self._renderer.buffer_rgba())
        self._matrix = np.array([[unit, 0, 0], [0, -unit, size_px[1]], [0, 0, 1]], float)
        self.clear(colour)

    def clear(self, colour: str, rows: slice = slice(None)) -> None:
        self.rgba.view(np.uint32)[rows] = _bytes(colour).view(np.uint32)

    def clear_to_grid(self, colour: str, ink: str, xs: ArrayLike, ys: ArrayLike) -> None:
        """A plain ground with thin lines across and down it. They take no notice of `placed`."""

        def cover(places: ArrayLike, pixels: int) -> NDArray[np.float64]:
            starts = (np.asarray(places)[:, None] - 0.5) * self.unit
            covered = (np.arange(pixels + 1) - starts).clip(0, self.unit).sum(axis=0)
            return np.asarray(np.diff(covered))

        def shades(shares: NDArray[np.float64]) -> NDArray[np.uint32]:
            return np.asarray(palette[np.rint(255 * shares.clip(0, 1)).astype(int)])

        palette = _blends(colour, ink)
        pixels = self.rgba.view(np.uint32)[..., 0]
        down, across = cover(xs, pixels.shape[1]), cover(ys, pixels.shape[0])
        pixels[:] = shades(down)
        rows = np.flatnonzero(across > 1e-3)
        pixels[rows] = np.where(down > across[rows, None], shades(down), shades(across[rows, None]))

    def frame(self) -> Frame:
        """A copy of what has been drawn."""
        return as_frame(self.rgba)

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
        self,
        shape: Shape | Outline,
        fill: str | None = None,
        stroke: str | None = None,
        width: float = 1.0,
    ) -> None:
        pen = _pen(stroke, width * self.unit if stroke else 0)
        self._renderer.draw_path(pen, shape, self._matrix, _colour(fill) if fill else None)

    def fill_each(self, shapes: Sequence[Outline], colours: Sequence[str]) -> None:
        """As `draw` for one after another, in a single call of the rasteriser."""
        fills, nothing = np.array(list(map(_colour, colours))).reshape(-1, 4), np.zeros((0, 4))
        placing = np.zeros((0, 3, 3)), np.zeros((0, 2)), np.eye(3)
        self._renderer.draw_path_collection(
            _pen(None, 0), self._matrix, shapes, *placing, fills, nothing, [], [], [True], [], ""
        )

    def overlay(self, layer: Drawing, left_px: int = 0, top_px: int = 0) -> None:
        """Lay what another canvas holds over this one, as far as it is opaque."""
        bottom_px = len(self.rgba) - top_px - len(layer)
        self._renderer.draw_image(_pen(None, 0), left_px, bottom_px, layer[::-1])

    def circle(
        self, x: float, y: float, radius: float, fill: str | None, stroke: str | None = None
    ) -> None:
        with self.placed(x, y, radius):
            self.draw(Shape.unit_circle(), fill, stroke)

    def box(self, box: Box, fill: str | None, stroke: str | None = None, radius: float = 0) -> None:
        self.draw(_rounded(box, radius), fill, stroke)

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
        layer, (left, top), length = _lettering(text, round(size * self.unit, 1), bold, colour)
        self.overlay(
            layer, left + round(x * self.unit - align * length), top + round(y * self.unit)
        )
        return length / self.unit


def as_layer(drawing: Drawing) -> Drawing:
    """A copy that `Canvas.overlay` can read as it lies in memory, which is from the bottom up."""
    return drawing[::-1].copy()[::-1]


@lru_cache(8)
def _blends(first: str, last: str) -> NDArray[np.uint32]:
    """The 256 colours from one to the other."""
    start = _bytes(first).astype(float)
    mixed = start + (_bytes(last) - start) * np.linspace(0, 1, 256)[:, None]
    return np.asarray(np.rint(mixed).astype(np.uint8).view(np.uint32)[:, 0])


@lru_cache(64)
def _rounded(box: Box, radius: float) -> Shape:
    left, top, width, height = box
    radius = min(radius, abs(width) / 2, abs(height) / 2)
    inner = _CORNERS * (width - 2 * radius, height - 2 * radius) + (left + radius, top + radius)
    return polygons(inner + radius * _ARCS)


@lru_cache(256)
def _pen(stroke: str | None, width_px: float) -> GraphicsContextBase:
    pen = GraphicsContextBase()
    pen.set_snap(False)
    pen.set_linewidth(width_px)
    pen.set_foreground(_colour(stroke or "none"), isRGBA=True)
    return pen


_colour = lru_cache(1024)(to_rgba)


@lru_cache(256)
def _bytes(colour: str) -> NDArray[np.uint8]:
    return np.round(np.multiply(to_rgba(colour), 255)).astype(np.uint8)


@lru_cache(32)
def _font(size_px: float, bold: bool) -> ImageFont.FreeTypeFont:
    font = ImageFont.truetype(_FONT, max(size_px, 1))
    font.set_variation_by_axes([600 if bold else 400])
    return font


_other_font = lru_cache(8)(ImageFont.truetype)


def _runs(text: str, size_px: float, bold: bool) -> list[tuple[str, ImageFont.FreeTypeFont]]:
    """The text in stretches of one font each: ours, or an installed one for other scripts."""
    runs: list[tuple[str, str | None]] = [("", None)]
    for letter in text:
        is_ours = bool(_IN_FONT.match(letter))
        other = None if is_ours else font_with(letter)
        # Words that read from right to left have to stay in one run.
        path = runs[-1][1] if letter == " " else other.fname if other else None
        run = runs.pop()[0] if path == runs[-1][1] else ""
        runs.append((run + (letter if is_ours or other else "?"), path))
    *earlier, (last, path) = runs
    # A counter's digits are set one by one, so that each is set only once in a video.
    words = last.rstrip(string.digits)
    return [
        (run, _other_font(path, max(size_px, 1)) if path else _font(size_px, bold))
        for run, path in [*earlier, (words, path), *zip(last[len(words) :], repeat(None))]
    ]


@lru_cache(512)
def _length(run: str, font: ImageFont.FreeTypeFont) -> float:
    return font.getlength(run)


def _advance(run: str, font: ImageFont.FreeTypeFont, following: str) -> float:
    """From its start to that of what follows, which may be drawn closer or further."""
    end, start = run[-1:], following[:1] if following.isdigit() else ""
    kerning = _length(end + start, font) - _length(end, font) - _length(start, font)
    return _length(run, font) + kerning


@lru_cache(128)
def _ink(run: str, font: ImageFont.FreeTypeFont) -> tuple[Image.Image, int, int]:
    """Its picture, and that one's offset from the start of the baseline."""
    left, top, right, bottom = map(int, font.getbbox(run, anchor="ls"))
    ink = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(ink).text((-left, -top), run, 255, font, "ls")
    return ink, left, top


@lru_cache(512)
def _lettering(
    text: str, size_px: float, bold: bool, colour: str
) -> tuple[Drawing, tuple[int, int], float]:
    """The ink, its corner's offset from the start of the baseline, and the line's length."""
    zoom = math.ceil(_TYPE_PX / max(size_px, 1))
    runs = _runs(text, size_px * zoom, bold)
    inks, length = [], 0.0
    for (run, font), (following, _) in pairwise([*runs, ("", runs[0][1])]):
        piece, x, y = _ink(run, font)
        inks.append((piece, x + math.floor(length + 0.5), y))
        length += _advance(run, font, following)
    left, top = min(x for _, x, _ in inks) // zoom, min(y for _, _, y in inks) // zoom
    right = max(x + piece.width for piece, x, _ in inks) // zoom
    bottom = max(y + piece.height for piece, _, y in inks) // zoom
    ink = Image.new("L", (zoom * (right - left + 1), zoom * (bottom - top + 1)))
    for piece, x, y in inks:
        ink.paste(255, (x - zoom * left, y - zoom * top), piece)
    cover, paint = np.asarray(ink.reduce(zoom)), _bytes(colour)
    layer = np.full((*cover.shape, 1), paint.view(np.uint32)).view(np.uint8)
    layer[..., 3] = cover * (paint[3] / 255) + 0.5
    return as_layer(layer), (left, top), length / zoom

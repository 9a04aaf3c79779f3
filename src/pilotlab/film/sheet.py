"""Several pictures as one, with captions, for a notebook to show."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from pilotlab.core.video import encode_png

_WIDTH_PX, _TALLEST_PX, _GAP_PX, _CAPTION_PX = 960, 400, 6, 22
_SHOWN_FRAMES = 6


def sheet_png(pictures: Mapping[str, NDArray[np.uint8]], columns: int) -> bytes:
    """By their captions, and all of one size. Small ones are enlarged into plain blocks."""
    height, width = next(iter(pictures.values())).shape[:2]
    zoom = min((_WIDTH_PX / columns - _GAP_PX) / width, _TALLEST_PX / height)
    zoom = int(zoom) if zoom >= 1 else zoom
    size = max(round(zoom * width), 1), max(round(zoom * height), 1)
    across, down = max(size[0], 160) + _GAP_PX, size[1] + _CAPTION_PX
    sheet = Image.new("RGB", (columns * across - _GAP_PX, -(-len(pictures) // columns) * down))
    sheet.paste("white", (0, 0, *sheet.size))
    resample = Image.Resampling.NEAREST if zoom >= 1 else Image.Resampling.LANCZOS
    for place, (caption, picture) in enumerate(pictures.items()):
        x, y = place % columns * across, place // columns * down
        sheet.paste(Image.fromarray(picture).resize(size, resample), (x, y))
        font = ImageFont.load_default(13)
        ImageDraw.Draw(sheet).text((x + 2, y + size[1] + 2), caption, "black", font)
    return encode_png(np.asarray(sheet))


def film_png(picture_of: Callable[[int], NDArray[np.uint8]], frames: int) -> bytes:
    """A lone frame as it is, or some of a film's from its first to its last."""
    if frames == 1:
        return encode_png(picture_of(0))
    shown = np.linspace(0, frames - 1, min(frames, _SHOWN_FRAMES)).round().astype(int).tolist()
    return sheet_png({f"frame {n}": picture_of(n) for n in shown}, 2 if frames in (2, 4) else 3)

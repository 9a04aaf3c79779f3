"""A level's whole map as one picture."""

import numpy as np
from numpy.typing import NDArray

_COLOURS = {
    " ": (30, 34, 46),  # beside the map
    ".": (9, 13, 28),
    "#": (62, 122, 148),
    "%": (190, 130, 80),
    "@": (61, 255, 143),
    **dict.fromkeys("$+^", (255, 201, 51)),
    "&": (246, 249, 255),
}
_ENEMY = (255, 77, 109)
_STRIP_ROWS = 80
_WIDTH_PX, _MAX_TILE_PX = 960, 6


def draw_map(text: str) -> NDArray[np.uint8]:
    """It starts at the bottom left, and each strip goes on at the bottom of the next."""
    rows = [line.split()[0] for line in reversed(text.splitlines()) if line.strip()] or [" "]
    width, height = max(map(len, rows)) + 2, min(len(rows), _STRIP_ROWS)
    rows += [""] * (-len(rows) % height)
    tiles = [[_COLOURS.get(symbol, _ENEMY) for symbol in row.center(width)] for row in rows]
    picture = np.hstack(np.split(np.array(tiles, np.uint8), len(rows) // height))[::-1]
    tile_px = min(max(_WIDTH_PX // picture.shape[1], 1), _MAX_TILE_PX)
    return picture.repeat(tile_px, 0).repeat(tile_px, 1)

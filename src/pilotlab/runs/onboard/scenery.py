"""What no track file holds: trees, hills and a sky. They are the same in every film of a track."""

from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import Image

from pilotlab.film.checks import rgb
from pilotlab.film.scene import Mesh, Sky
from pilotlab.runs.onboard.circuit import GRASS_M, LAND_M
from pilotlab.runs.onboard.shapes import Floats, Triangles, loft, mesh

_ZENITH, _HORIZON = "#1f66d6", "#c6dff5"
_MAX_TREES = 1500
_SKY_PX = (1536, 768)

# The radius and the height of each ring, as shares of the tree's height, from the trunk up.
_FIR = (
    *((0.025, 0), (0.025, 0.14), (0.27, 0.14), (0.11, 0.42)),
    *((0.21, 0.42), (0.07, 0.68), (0.14, 0.68), (0, 1)),
)
_OAK = (
    *((0.035, 0), (0.025, 0.24), (0.22, 0.28), (0.34, 0.42)),
    *((0.36, 0.58), (0.28, 0.75), (0.15, 0.86), (0, 0.9)),
)


def scenery(road: Any, scale: float) -> Mesh:
    dice = np.random.default_rng(0)
    return mesh([_trees(road, scale, dice), _hills(road, scale, dice)])


def sky(scale: float) -> Sky:
    """Fair-weather clouds, as noise on a ceiling."""
    dice, (width, height) = np.random.default_rng(1), _SKY_PX
    rise = np.sin((0.5 - (np.arange(height // 2) + 0.5) / height) * np.pi)[:, None]
    turn = np.arange(width) * 2 * np.pi / width
    reach = np.sqrt(1 - rise**2) / (rise + 0.12) / 17
    rows, columns = (((0.5 + reach * f(turn)) * 1024).astype(int) for f in (np.cos, np.sin))
    noise = sum(_noise(dice, cells, 1024) * cells**-0.85 for cells in (16, 32, 64, 128, 256))
    cloud = np.clip((noise / np.std(noise) - 0.45) / 1.3, 0, 1)[rows, columns]
    cover = (cloud**2 * (3 - 2 * cloud) * np.clip(rise * 14 - 0.3, 0, 0.95))[..., None]
    zenith, horizon = np.array(rgb(_ZENITH)), np.array(rgb(_HORIZON))
    clear = zenith + (horizon - zenith) * ((1 - rise) ** 4)[..., None]
    above = clear + (252 - clear) * cover
    pixels = np.vstack([above, np.broadcast_to(horizon, above.shape)]).round().astype(np.uint8)
    return Sky(horizon=_HORIZON, visibility=9000 * scale, pixels=pixels)


def _noise(dice: np.random.Generator, cells: int, size: int) -> NDArray[np.float32]:
    coarse = Image.fromarray(dice.standard_normal((cells, cells), np.float32))
    return np.asarray(coarse.resize((size, size), Image.Resampling.BICUBIC))


def _turned(radii: Floats, heights: Floats, centres: Floats) -> Floats:
    """Rings about upright axes, from radii [..., ring, point]. Each ring is closed."""
    radii, heights = (np.concatenate([a, a[..., :1]], axis=-1) for a in (radii, heights))
    turn = np.linspace(0, 2 * np.pi, radii.shape[-1])
    x, y = centres.T[..., None, None]
    return np.stack([x + radii * np.cos(turn), y + radii * np.sin(turn), heights], axis=-1)


def _trees(road: Any, scale: float, dice: np.random.Generator) -> Triangles:
    edge = road.boundary
    count = min(_MAX_TREES, round(edge.length / scale / 5))
    beside = shapely.line_interpolate_point(edge, dice.random(count // 4), normalized=True)
    groves = shapely.get_coordinates(beside) + dice.normal(0, 40 * scale, (count // 4, 2))
    places = groves.repeat(4, axis=0) + dice.normal(0, 9 * scale, (count // 4 * 4, 2))
    shapely.prepare(road)
    places = places[~shapely.dwithin(road, shapely.points(places), 12 * scale)]
    count, sides = len(places), 7
    is_oak = dice.random(count) < 0.4
    outline = np.array([_FIR, _OAK])[is_oak.astype(int)]
    outline *= dice.uniform(7, 13, (count, 1, 1)) * scale
    rough = dice.uniform(0.88, 1.12, (count, len(_FIR), sides))
    heights = np.broadcast_to(outline[..., 1:] + GRASS_M * scale, rough.shape)
    leaves = np.where(is_oak[:, None], (92, 150, 54), (42, 108, 62))
    colors = np.empty((count, len(_FIR) - 1, sides, 3))
    colors[:] = (leaves * dice.uniform(0.85, 1.15, (count, 3)))[:, None, None]
    colors[:, 0] = (104, 76, 52)
    return loft(_turned(outline[..., :1] * rough, heights, places), colors)


def _hills(road: Any, scale: float, dice: np.random.Generator) -> Triangles:
    """A ring of them, around the track and within the grass."""
    low, high = np.reshape(road.bounds, (2, 2))
    share, turn = np.linspace(0, 1, 9)[:, None], np.linspace(0, 2 * np.pi, 180, endpoint=False)
    radii = np.hypot(*(high - low)) / 2 + (0.25 + 0.6 * share + 0 * turn) * LAND_M * scale
    ridges = sum(
        np.sin(waves * turn + dice.uniform(0, 7) + dice.uniform(-5, 5) * share) / waves**0.7
        for waves in (3, 5, 8, 13, 21, 34)
    )
    heights = 0.035 * (radii - radii[0]) * np.clip(1 + 1.2 * ridges, 0.1, None)
    return loft(_turned(radii, heights, (low + high) / 2), "#4c8552")

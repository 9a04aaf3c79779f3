"""A made-up plume of hot air, for a picture without a simulation. It solves no flow."""

import numpy as np
from numpy.typing import NDArray

from pilotlab.film.scene import Plume, Vector

_SHAPE = (72, 176, 72)
_HALF_WIDTH = 0.2  # of the height
_WAVES = 28


def plume_bounds(plume: Plume) -> tuple[Vector, Vector]:
    (x, y, z), half = plume.base, _HALF_WIDTH * plume.height
    return (x - half, y, z - half), (x + half, y + plume.height, z + half)


def plume_departures(plume: Plume) -> NDArray[np.float64]:
    """A widening Gaussian column, sheared to and fro by waves that grow with height."""
    random = np.random.default_rng(plume.seed)
    sideways = np.linspace(-_HALF_WIDTH, _HALF_WIDTH, _SHAPE[0], dtype=np.float32)
    upwards = np.linspace(0, 1, _SHAPE[1], dtype=np.float32)
    x, y, z = np.meshgrid(sideways, upwards, sideways, indexing="ij")
    unrest = np.clip((y - 0.16) / 0.55, 0, 1) ** 1.3
    fade = np.clip(y / 0.05, 0, 1) * np.clip((1 - y) / 0.1, 0, 1)
    fade *= np.clip((_HALF_WIDTH - np.hypot(x, z)) / 0.04, 0, 1)
    thinning = 1 + 1.5 * y
    width = 0.02 + 0.045 * y**1.5
    for wavenumber in np.geomspace(110, 18, _WAVES).tolist():
        way = random.normal(size=3)
        shear = np.cross(way, random.normal(size=3))
        a, b, c = (wavenumber * way / np.linalg.norm(way)).tolist()
        u, v, w = (0.6 / wavenumber * shear / np.linalg.norm(shear)).tolist()
        shift = unrest * np.sin(a * x + b * y + c * z + random.uniform(0, 7))
        x, y, z = x + u * shift, y + v * shift, z + w * shift
    heat = np.exp(-(((x * x + z * z) / width**2) ** 1.5)) / thinning
    return np.asarray(-plume.strength * heat * fade * fade * (3 - 2 * fade), float)

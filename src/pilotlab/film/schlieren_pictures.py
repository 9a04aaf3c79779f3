"""Brightness from deflections, with 0.5 for undisturbed light at the usual cutoff."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_MARGIN = 4  # of pixels copied outwards, so that light enters at the edges as it leaves


def knife_picture(
    arrays: Mapping[str, Floats], gains: tuple[float, float], cutoff: float
) -> Floats:
    """The share of the source's image that passes the knife. `gains` are per radian."""
    passed = 1 - cutoff + gains[0] * arrays["deflection_x"] + gains[1] * arrays["deflection_y"]
    return np.nan_to_num(passed)


def shadowgraph(arrays: Mapping[str, Floats], distance_m: float) -> Floats:
    """Each ray's light, shared among the four pixels where it lands on a screen."""
    x_m, y_m = arrays["x_m"], arrays["y_m"]
    right = np.pad(np.tan(arrays["deflection_x"]) / (x_m[1] - x_m[0]), _MARGIN, "edge")
    down = np.pad(np.tan(arrays["deflection_y"]) / (y_m[1] - y_m[0]), _MARGIN, "edge")
    rows, columns = right.shape
    row, column = np.indices(right.shape)
    x, y = column + distance_m * right, row + distance_m * down
    lands = (x >= 0) & (x < columns - 1) & (y >= 0) & (y < rows - 1)
    (x, left), (y, top) = np.modf(x[lands]), np.modf(y[lands])
    corner = (top * columns + left).astype(int)
    shares = {0: (1 - x) * (1 - y), 1: x * (1 - y), columns: (1 - x) * y, columns + 1: x * y}
    light = np.zeros(right.size)
    for offset, share in shares.items():
        light += np.bincount(corner + offset, share, right.size)
    return 0.5 * light.reshape(right.shape)[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]


def squeeze_per_m(right: Floats, up: Floats, x_m: Floats, y_m: Floats) -> float:
    """The most by which the density of rays changes with each metre behind the volume."""
    spread = np.gradient(right, x_m, axis=1) + np.gradient(up, y_m, axis=0)
    return float(np.abs(spread).max())

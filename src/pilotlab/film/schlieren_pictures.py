"""Pictures from deflections, with mid-grey for undisturbed light at the usual cutoff."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Grey = NDArray[np.uint8]
Named = dict[str, Any]  # a frame's arrays

_MARGIN = 4  # of pixels copied outwards, so that light enters at the edges as it leaves
_SHADOW_CONTRAST = 0.7  # the most by which the default screen distance squeezes or spreads rays


def knife_picture(
    arrays: Named, full_scale_rad: float, angle_deg: float = 0.0, cutoff: float = 0.5
) -> Grey:
    """The share of the source's image that passes the knife."""
    angle = math.radians(angle_deg)
    right, up = 0.5 * math.cos(angle) / full_scale_rad, 0.5 * math.sin(angle) / full_scale_rad
    passed = 1 - cutoff + right * arrays["deflection_x"] + up * arrays["deflection_y"]
    return _grey(np.nan_to_num(passed))


def shadowgraph(arrays: Named, distance_m: float) -> Grey:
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
    return _grey(0.5 * light.reshape(right.shape)[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN])


def peaks_of(arrays: Named) -> Floats:
    """The greatest deflection, path difference, and change in the rays' density with each metre."""
    right, up, opd = (np.nan_to_num(arrays[key]) for key in ("deflection_x", "deflection_y", "opd"))
    spread = np.gradient(right, arrays["x_m"], axis=1) + np.gradient(up, arrays["y_m"], axis=0)
    return np.array([np.hypot(right, up).max(), np.abs(opd).max(), np.abs(spread).max()])


def contrast(peaks: Floats) -> tuple[float, float]:
    """The knife's full scale and the screen's distance that suit these peaks."""
    peak_rad, _, squeeze_per_m = peaks.tolist()
    # The floors keep rounding in a uniform volume from being blown up into a picture.
    return max(peak_rad, 1e-12), _SHADOW_CONTRAST / max(squeeze_per_m, 1e-9)


def _grey(brightness: Floats) -> Grey:
    return np.rint(255 * np.clip(brightness, 0, 1)).astype(np.uint8)

"""The bits of `exact`, for whole arrays of float64 at once."""

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel import exact

Floats = NDArray[np.float64]

_FEW = 24  # values, which are faster one by one


def hypot(x: Floats, y: Floats) -> Floats:
    return np.sqrt(x * x + y * y)


def atan2(y: Floats, x: Floats) -> Floats:
    if len(y) < _FEW:
        return np.array(list(map(exact.atan2, y.tolist(), x.tolist())))
    _, exponent = np.frexp(np.maximum(abs(x), abs(y)))
    across, up = np.ldexp(np.where(y == 0, 1, abs(x)), -exponent * (y != 0)), np.ldexp(y, -exponent)
    tangent = up / (hypot(across, up) + across)
    for _ in range(2):
        tangent /= 1.0 + np.sqrt(1.0 + tangent * tangent)
    series = np.zeros_like(tangent)
    for n in range(23, 0, -2):
        series = 1.0 / n - tangent * tangent * series
    angle = 8.0 * tangent * series
    angle = np.where(x < 0, np.copysign(np.pi, y) - angle, angle)
    return np.where(y == 0, np.pi * (x < 0), angle)

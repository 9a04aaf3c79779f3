"""Turn a grid's samples into the coefficients of a quadratic B-spline that does not ring."""

import numpy as np
from numpy.typing import NDArray

from pilotlab.film.trace.vectors import clamp, least, most
from pilotlab.kernel.jit import kernel

Floats = NDArray[np.float64]


def fit_spline(padded: Floats) -> float:
    """Replace the samples, which lie inside a spare layer of `padded`, with coefficients.

    Returns the number of cells over which the gradient changes: about 0.6 sigma for a Gaussian,
    and under 1 for a shock.
    """
    first = fourth = 0.0
    for axis, count in enumerate(padded.shape):
        lines = padded.reshape(int(np.prod(padded.shape[:axis])), count, -1)
        steepest, roughest = _sharpen(lines, np.empty(count))
        first, fourth = max(first, steepest), max(fourth, roughest)
    return float((first / fourth) ** (1 / 3)) if fourth else float(max(padded.shape))


@kernel
def _sharpen(lines: Floats, f: Floats) -> tuple[float, float]:
    """Undo the spline's blur along the middle axis, and give the largest 1st and 4th differences.

    Taking off an eighth of the second difference makes the spline exact for quadratics. At a
    jump that would overshoot, so it is limited to what the neighbouring differences support.
    """
    last = lines.shape[1] - 2
    first = fourth = 0.0
    for outer in range(lines.shape[0]):
        for inner in range(lines.shape[2]):
            for i in range(1, last + 1):
                f[i] = lines[outer, i, inner]
            f[0], f[last + 1] = 2.0 * f[1] - f[2], 2.0 * f[last] - f[last - 1]
            first = most(first, abs(f[2] - f[1]))
            before, bend = 0.0, f[1] - 2.0 * f[2] + f[3]
            for i in range(2, last):
                after = f[i] - 2.0 * f[i + 1] + f[i + 2]
                first = most(first, abs(f[i + 1] - f[i]))
                if 2 < i < last - 1:
                    fourth = most(fourth, abs(before - 2.0 * bend + after))
                limit = 0.4 * least(abs(f[i] - f[i - 1]), abs(f[i + 1] - f[i]))
                if before * bend > 0.0 and after * bend > 0.0:
                    limit = most(limit, 0.25 * least(abs(before), abs(after)))
                lines[outer, i, inner] = f[i] - clamp(0.125 * bend, -limit, limit)
                before, bend = bend, after
            lines[outer, 0, inner] = 2.0 * f[1] - lines[outer, 2, inner]
            lines[outer, last + 1, inner] = 2.0 * f[last] - lines[outer, last - 1, inner]
    return first, fourth

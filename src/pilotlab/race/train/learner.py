"""A network like a driver's, which learns by backpropagation and Adam (Kingma and Ba, 2015).

Arrays have a column for each sample. Every sum is added in one fixed order, so any machine learns
the same weights.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.float32 import f32
from pilotlab.kernel.jit import kernel
from pilotlab.kernel.streams import u64
from pilotlab.race.train.mirror import Mirror

Array = NDArray[f32]

_FORGETTING = (0.1, 0.005)  # of the gradient's mean, and of its square's
_TINY = 1e-8
_TILE = 128  # columns, which stay in the processor's nearest cache


class Learner:
    """`weights` are in the order of `Policy.genome`. They and `moments` change in place.

    With a `mirror`, a weight and its image change together.
    """

    def __init__(
        self, widths: Sequence[int], weights: Array, moments: Array, mirror: Mirror | None = None
    ) -> None:
        self._shapes = [(units, inputs + 1) for inputs, units in pairwise(widths)]
        self._weights, self._moments, self._mirror = weights, moments, mirror
        self._tables = self._split(weights)
        self.rates = np.ones_like(weights)  # each weight's factor on the learning rate
        self._given: list[Array] = []
        self._softness: list[Array] = []

    @staticmethod
    def moment_count(weights: int) -> int:
        """The gradient's mean and that of its square, and how full each of the two is."""
        return 2 * weights + 2

    def _split(self, flat: Array) -> list[Array]:
        ends = np.cumsum([rows * columns for rows, columns in self._shapes])
        parts = zip(np.split(flat, ends[:-1]), self._shapes, strict=True)
        return [part.reshape(shape) for part, shape in parts]

    def scale_outputs(self, scales: Array) -> None:
        self._split(self.rates)[-1][:] = scales

    def outputs(self, given: Array) -> Array:
        """The first row of `given` is of ones, for the biases."""
        self._given, self._softness = [given], []
        for table in self._tables[:-1]:
            units = np.ones((len(table) + 1, given.shape[1]), f32)
            totals = multiply(table, self._given[-1])
            self._softness.append(np.reciprocal(1 + abs(totals), dtype=f32))
            np.multiply(totals, self._softness[-1], out=units[1:])
            self._given.append(units)
        return multiply(self._tables[-1], self._given[-1])

    def gradient(self, slopes: Array) -> Array:
        """By each weight, of a loss whose `slopes` by the latest outputs are given."""
        parts = []
        for depth in reversed(range(len(self._tables))):
            parts.append(multiply(self._given[depth], slopes.T).T.ravel())
            if depth:
                slopes = multiply(self._tables[depth][:, 1:].T, slopes)
                slopes *= self._softness[depth - 1]
                slopes *= self._softness[depth - 1]
        return np.concatenate(parts[::-1])

    def descend(self, slopes: Array, rate: float) -> None:
        gradient = self.gradient(slopes)
        if self._mirror:
            source, sign = self._mirror
            gradient = (np.bincount(source, sign * gradient)[source] * sign).astype(f32)
        gradient = np.append(gradient / slopes.shape[1], f32(1))
        mean, square = self._moments.reshape(2, -1)
        mean += _FORGETTING[0] * (gradient - mean)
        square += _FORGETTING[1] * (gradient * gradient - square)
        steps = mean[:-1] / mean[-1] / (np.sqrt(square[:-1] / square[-1]) + _TINY)
        self._weights -= rate * self.rates * steps


def multiply(left: Array, right: Array) -> Array:
    out = np.zeros((len(left), right.shape[1]), f32)
    _add_product(np.ascontiguousarray(left), np.ascontiguousarray(right), out)
    return out


@kernel
def _add_product(left: Array, right: Array, out: Array) -> None:
    fours = len(right) // 4 * 4
    for first in range(0, out.shape[1], _TILE):
        # Unsigned columns need no test for a negative index, so the loops vectorise.
        columns = range(u64(first), u64(min(first + _TILE, out.shape[1])))
        for row in range(len(out)):
            total, factors = out[row], left[row]
            for i in range(0, fours, 4):
                a, b, c, d = factors[i], factors[i + 1], factors[i + 2], factors[i + 3]
                p, q, r, s = right[i], right[i + 1], right[i + 2], right[i + 3]
                for k in columns:
                    total[k] += (a * p[k] + b * q[k]) + (c * r[k] + d * s[k])
            for i in range(fours, len(right)):
                a, p = factors[i], right[i]
                for k in columns:
                    total[k] += a * p[k]

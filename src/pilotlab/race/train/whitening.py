"""Shaping mutations to what the network really sees.

Neighbouring rays, and hidden units, rise and fall together. Independent changes to their weights
then mostly move one shared direction, and hardly try the differences, which say where the road
goes. So each unit's change is multiplied by the inverse square root of its inputs' second moments,
as in the input factor of K-FAC (Martens and Grosse, 2015). The loops are plain, so that every
machine adds in the same order.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.float32 import f32
from pilotlab.kernel.jit import kernel
from pilotlab.kernel.simd import load_at, store_at
from pilotlab.race.sim.layout import Layout
from pilotlab.race.train.mirror import mirror_images
from pilotlab.race.train.population import MAX_MIXED

Matrix = NDArray[np.float64]

_DAMPING = 0.03  # of the mean moment; it bounds the gain of a direction that never varies
_ROUNDS = 18  # of Newton-Schulz: enough for the worst matrix that the damping allows
_MEMORY = 2000  # samples that the earlier moments count as
_STRIP = 16


def first_moments(layout: Layout) -> NDArray[f32]:
    """Of each mixed layer's inputs, the bias first, end to end. These mix nothing."""
    return _joined([np.eye(size) for _, _, size in _mixed_layers(layout)])


def with_samples(layout: Layout, moments: NDArray[f32], units: NDArray[f32]) -> NDArray[f32]:
    """`units` has a row of the network's units for each sample."""
    images, updated = mirror_images(layout), []
    for (layer, first, size), old in zip(
        _mixed_layers(layout), matrices(layout, moments), strict=True
    ):
        inputs = np.column_stack([np.ones(len(units)), units[:, first : first + size - 1]])
        sums = product(inputs.T, inputs)
        if images:  # as if each sample had also been seen in a mirror
            twins, signs = np.array([(0, 1), *((i + 1, sign) for i, sign in images[layer])]).T
            sums = (sums + sums[twins][:, twins] * np.outer(signs, signs)) / 2
        updated.append((_MEMORY * old + sums) / (_MEMORY + len(units)))
    return _joined(updated)


def mixing_of(layout: Layout, moments: NDArray[f32]) -> NDArray[f32]:
    return _joined([_whitener(matrix) for matrix in matrices(layout, moments)])


def matrices(layout: Layout, joined: NDArray[f32]) -> Iterator[Matrix]:
    first = 0
    for _, _, size in _mixed_layers(layout):
        yield joined[first : first + size * size].reshape(size, size).astype(np.float64)
        first += size * size


def product(left: Matrix, right: Matrix) -> Matrix:
    out = np.zeros((len(left), right.shape[1]))
    _multiply(np.ascontiguousarray(left), np.ascontiguousarray(right), out)
    return out


def _mixed_layers(layout: Layout) -> Iterator[tuple[int, int, int]]:
    """Each one's number, its first input among the units, and its inputs with the bias."""
    for layer, inputs in enumerate(layout.widths[:-1]):
        if inputs < MAX_MIXED:
            yield layer, sum(layout.widths[:layer]), inputs + 1


def _joined(parts: list[Matrix]) -> NDArray[f32]:
    return np.concatenate([np.zeros(0), *(part.ravel() for part in parts)]).astype(f32)


def _whitener(moments: Matrix) -> Matrix:
    """Scaled so that a unit's sum changes as much, on average, as it would without it."""
    identity, total = np.eye(len(moments)), trace(moments)
    if (moments == identity).all():
        return identity
    root = moments / total + identity * (_DAMPING / len(moments))
    inverse = identity
    for _ in range(_ROUNDS):
        correction = 1.5 * identity - 0.5 * product(inverse, root)
        root, inverse = product(root, correction), product(correction, inverse)
    return inverse * math.sqrt(total / trace(product(inverse, product(moments, inverse))))


def trace(matrix: Matrix) -> float:
    return math.fsum(matrix.diagonal().tolist())


@kernel
def _multiply(left: Matrix, right: Matrix, out: Matrix) -> None:
    columns = right.shape[1]
    in_strips = columns // _STRIP * _STRIP  # whose sums stay in registers
    for row in range(len(left)):
        for first in range(0, in_strips, _STRIP):
            sums = load_at(out, row * columns + first, _STRIP)
            for inner in range(len(right)):
                sums = sums + left[row, inner] * load_at(right, inner * columns + first, _STRIP)
            store_at(out, row * columns + first, sums)
        for column in range(in_strips, columns):
            total = out[row, column]
            for inner in range(len(right)):
                total += left[row, inner] * right[inner, column]
            out[row, column] = total

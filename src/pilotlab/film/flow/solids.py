"""Samples without gas: which of them stop light, and what the spline finds in their place."""

from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pilotlab.film.flow.sampling import GAS, OUTSIDE, SOLID
from pilotlab.kernel.jit import kernel, step

Marks = NDArray[np.int8]

_LAYERS = 4  # as far as the sharpened spline reaches from a ray in the gas
_EMPTY = 255


def fill_solids(values: NDArray[Any], inmost: float) -> Marks:
    """Carry the gas's values on into the NaNs, so that a body's rim bends no ray."""
    if not values.flags.c_contiguous:
        return fill_solids(values.T, inmost).T
    layers = np.isnan(values).view(np.uint8)
    layers *= _EMPTY
    _fill(values, layers, inmost)
    marks: Marks = np.minimum(layers, 1, out=layers).view(np.int8)
    marks *= SOLID - GAS
    marks += GAS
    return marks


def open_windows(marks: Marks, axis: int) -> None:
    """Let light in and out through the walls of a simulated domain, which are no bodies.

    A curved wall is all window, but what stands on a flat one is a body. A line of sight that meets
    no gas at all stays dark.
    """
    for planes in (np.moveaxis(marks, axis, 0), np.moveaxis(marks, axis, 0)[::-1]):
        wall = np.full(planes.shape[1:], -1)
        for depth in reversed(range(len(planes))):
            wall[planes[depth] == GAS] = depth
        counts = np.bincount(wall[wall >= 0])
        if 2 * counts.max() > counts.sum():
            wall[_bodies_on(wall, int(counts.argmax()))] = counts.argmax()
        for depth in range(wall.max()):
            planes[depth][depth < wall] = OUTSIDE


def _bodies_on(wall: NDArray[np.int64], flat: int) -> NDArray[np.bool_]:
    """Where the wall rises abruptly, or within its flat part, and does not just curve away."""
    if not (wall > flat).any():
        return wall > flat
    from scipy.ndimage import label

    padded = np.pad(wall, 1, constant_values=-1)
    parts, count = label(padded > flat)
    votes = np.zeros((3, count + 1))  # each part's edges: on the outline, gentle and abrupt
    for way, axis in product((1, -1), (0, 1)):
        beside = np.roll(padded, way, axis)
        is_edge = (parts > 0) & (beside <= flat)
        kinds = np.where(beside < 0, 0, np.where(padded - beside > 1, 2, 1))
        np.add.at(votes, (kinds[is_edge], parts[is_edge]), 1)
    outline, gentle, abrupt = votes
    return np.asarray(((abrupt > gentle) | (gentle + abrupt > outline))[parts[1:-1, 1:-1]])


@kernel
def _fill(values: NDArray[Any], layers: NDArray[np.uint8], inmost: float) -> None:
    flat, done = values.reshape(values.size), layers.reshape(layers.size)
    (p, q, r) = values.shape
    for layer in range(1, _LAYERS + 1):
        for at in range(len(flat)):
            if done[at] != _EMPTY:
                continue
            total, count = 0.0, 0
            for stride, size in ((q * r, p), (r, q), (1, r)):
                place = at // stride % size
                for way, room in ((stride, size - 1 - place), (-stride, place)):
                    if room and done[at + way] < layer:
                        total += flat[at + way] + _trend(flat, done, at, way, room, layer)
                        count += 1
            if count:
                flat[at], done[at] = total / count, layer
            elif layer == _LAYERS:
                flat[at] = inmost


@step
def _trend(flat: NDArray[Any], done: Any, at: int, way: int, room: int, layer: int) -> float:
    """The gentler of the last two differences towards a sample, so that a shock is not repeated."""
    if room < 3 or done[at + 2 * way] >= layer or done[at + 3 * way] >= layer:
        return 0.0
    near = float(np.float64(flat[at + way] - flat[at + 2 * way]))
    far = float(np.float64(flat[at + 2 * way] - flat[at + 3 * way]))
    return max(min(near, far), 0.0) + min(max(near, far), 0.0)

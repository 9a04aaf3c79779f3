"""How far each point of a path can slide sideways before the path comes too near a wall.

A point slides together with its two chords, so no wall can pass between two points, however thin
it is. A line that stays within its leeway therefore stays in its lanes.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.jit import kernel, routine

Places = NDArray[np.complex128]


class Nearby(NamedTuple):
    """Pairs of a point of the path and a wall that it might meet."""

    points: NDArray[np.intp]
    starts: Places
    ends: Places


class Leeway(NamedTuple):
    """The range of each point's move to its left. It excludes 0 where the path is too near."""

    least_m: NDArray[np.float64]
    most_m: NDArray[np.float64]


def leeway(
    path: Places, forwards: Places, nearby: Nearby, radius_m: float, closed: bool = True
) -> Leeway:
    """`forwards` are unit vectors; each point slides at right angles to its own.

    Any that are left over at the end of the path get unbounded leeway.
    """
    found = Leeway(np.full(len(forwards), -np.inf), np.full(len(forwards), np.inf))
    _narrow(path, forwards, nearby, radius_m, closed, found)
    return found


@cache
def compile_leeway() -> None:
    ones = np.ones(1, np.complex128)
    leeway(ones, ones, Nearby(np.zeros(1, np.intp), ones, ones), 1.0)


@kernel
def _narrow(
    path: Places, forwards: Places, nearby: Nearby, radius_m: float, closed: bool, found: Leeway
) -> None:
    for pair in range(len(nearby.points)):
        i = nearby.points[pair]
        if i >= len(path):
            continue
        into_frame = forwards[i].conjugate()  # x ahead of the point, y to its left
        start = (nearby.starts[pair] - path[i]) * into_frame
        end = (nearby.ends[pair] - path[i]) * into_frame
        for neighbour in (i - 1, i + 1):
            if not (closed or 0 <= neighbour < len(path)):
                continue
            chord = (path[neighbour % len(path)] - path[i]) * into_frame
            if (
                min(start.real, end.real) - max(chord.real, 0.0) > radius_m
                or max(start.real, end.real) - min(chord.real, 0.0) < -radius_m
            ):
                continue
            # The moves that bring chord and wall together form a parallelogram.
            low, high = _widened(math.inf, -math.inf, start, end, radius_m)
            low, high = _widened(low, high, end, end - chord, radius_m)
            low, high = _widened(low, high, end - chord, start - chord, radius_m)
            low, high = _widened(low, high, start - chord, start, radius_m)
            if low + high > 0:
                found.most_m[i] = min(found.most_m[i], low)
            elif low <= high:
                found.least_m[i] = max(found.least_m[i], high)


@routine
def _widened(
    low: float, high: float, start: complex, end: complex, radius_m: float
) -> tuple[float, float]:
    """Take in where the y axis meets the circle about `start`, and the edge's two parallels."""
    if abs(start.real) < radius_m:
        half = math.sqrt(radius_m * radius_m - start.real * start.real)
        low, high = min(low, start.imag - half), max(high, start.imag + half)
    edge = end - start
    if edge.real != 0:
        scale = radius_m / math.sqrt(edge.real * edge.real + edge.imag * edge.imag)
        for side in (-scale, scale):
            share = (side * edge.imag - start.real) / edge.real
            if 0 <= share <= 1:
                y = start.imag + side * edge.real + share * edge.imag
                low, high = min(low, y), max(high, y)
    return low, high

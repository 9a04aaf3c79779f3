"""The shadowgraph: each ray's square of light is stretched onto the screen, and keeps its light.

A square's corners move with the rays round them. It is cut into four triangles, so that it may fold
over at a caustic, and each is shared among the pixels by the exact area that it covers. The areas
come from signed sums along the edges, as in the rasterisers of fonts.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.jit import kernel, step

Floats = NDArray[np.float64]
Point = tuple[float, float]

_LEAST_AREA = 1e-7  # of a pixel; a smaller triangle is a point
_FARTHEST = 1e6  # pixels


def landing(arrays: dict[str, Any], distance_m: float) -> Floats:
    """The metres, to the right and upwards, by which rays have moved this far behind the volume."""
    return np.array(
        [arrays[f"shift_{x}"] + distance_m * np.tan(arrays[f"deflection_{x}"]) for x in "xy"]
    )


def pixel_of(arrays: dict[str, Any]) -> float:
    return float(arrays["x_m"][1] - arrays["x_m"][0])


def shadowgraph(arrays: dict[str, Any], distance_m: float) -> Floats:
    moved = landing(arrays, distance_m) / pixel_of(arrays)
    moved[1] *= -1  # rows count downwards
    is_lit = np.isfinite(moved[0])
    moved = np.clip(np.nan_to_num(moved, copy=False), -_FARTHEST, _FARTHEST)
    # A ring of long cells stands for the wider flow, so that light enters as it leaves.
    ring = min(np.abs(moved).max() + 1, _FARTHEST)
    moved = np.pad(moved, ((0, 0), (2, 2), (2, 2)), "edge")
    corners = _sums_of_four(moved) / np.maximum(_sums_of_four(np.pad(is_lit * 1.0, 2, "edge")), 1)
    x, y = (np.concatenate([[-ring], np.arange(n + 1), [n + ring]]) for n in is_lit.shape[::-1])
    corners[0] += x
    corners[1] += y[:, None]
    light = np.pad(is_lit, 1, "edge") * np.outer(np.diff(y), np.diff(x))
    changes = np.zeros((len(is_lit), is_lit.shape[1] + 1))
    _spread(np.ascontiguousarray(corners), np.ascontiguousarray(light), changes)
    screen = changes.cumsum(axis=1)[:, :-1]
    return np.where(screen > 1e-9, screen, 0.0)


def _sums_of_four(values: Floats) -> Floats:
    pairs = values[..., 1:] + values[..., :-1]
    return pairs[..., 1:, :] + pairs[..., :-1, :]


@kernel
def _spread(corners: Floats, light: Floats, changes: Floats) -> None:
    """`changes` gets how the brightness changes from each pixel to the next in its row."""
    x, y = corners[0], corners[1]
    for j in range(light.shape[0]):
        for i in range(light.shape[1]):
            if not light[j, i]:
                continue
            a, b = (x[j, i], y[j, i]), (x[j, i + 1], y[j, i + 1])
            d, c = (x[j + 1, i], y[j + 1, i]), (x[j + 1, i + 1], y[j + 1, i + 1])
            middle = 0.25 * (a[0] + b[0] + c[0] + d[0]), 0.25 * (a[1] + b[1] + c[1] + d[1])
            share = 0.25 * light[j, i]
            last = before = _rim(changes, middle, d, a, share)
            for start, end in ((a, b), (b, c), (c, d)):
                weight = _rim(changes, middle, start, end, share)
                _edge(changes, middle, start, weight - before)
                before = weight
            _edge(changes, middle, d, last - before)


@step
def _rim(changes: Floats, middle: Point, a: Point, b: Point, light: float) -> float:
    """Draw a triangle's outer edge, and return the weight that its other two edges need."""
    x, y = middle
    area = 0.5 * ((a[0] - x) * (b[1] - y) - (a[1] - y) * (b[0] - x))
    if abs(area) > _LEAST_AREA:
        _edge(changes, a, b, -light / area)
        return -light / area
    if 0.0 <= x < changes.shape[1] - 1 and 0.0 <= y < changes.shape[0]:
        changes[int(y), int(x)] += light
        changes[int(y), int(x) + 1] -= light
    return 0.0


@step
def _edge(changes: Floats, a: Point, b: Point, weight: float) -> None:
    """Add the weight to all that lies to the right of an edge, or take it off if that runs up."""
    if a[1] > b[1]:
        a, b, weight = b, a, -weight
    top, bottom = max(a[1], 0.0), min(b[1], float(changes.shape[0]))
    if not top < bottom:
        return
    lean, columns = (b[0] - a[0]) / (b[1] - a[1]), changes.shape[1] - 1
    for row in range(int(top), math.ceil(bottom)):
        upper, lower = max(top, float(row)), min(bottom, row + 1.0)
        enters, leaves = a[0] + lean * (upper - a[1]), a[0] + lean * (lower - a[1])
        left, right = min(enters, leaves), max(enters, leaves) + 1e-9
        density = weight * (lower - upper) / (right - left)
        if left < 0.0:
            changes[row, 0] += density * (min(right, 0.0) - left)
        for column in range(int(max(left, 0.0)), min(math.ceil(right), columns)):
            start, end = max(left, float(column)), min(right, column + 1.0)
            past = 0.5 * (start + end) - column
            changes[row, column] += density * (end - start) * (1.0 - past)
            changes[row, column + 1] += density * (end - start) * past

"""Kernels that fill planes across the light from a volume's own samples, however those lie.

A plane is rows of float32 with a `BORDER` all round. It holds the index less the ambient one, a
difference that is taken in float64, so that float32 loses none of a gas's digits.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from pilotlab.kernel.jit import kernel, step
from pilotlab.kernel.simd import pack, store_at, unpack

Singles = NDArray[np.float32]
Triple = tuple[int, int, int]
Loop = tuple[int, int, int]  # a count, and the strides of the source and the target

BORDER = 2
# What is at a sample. Light crosses what is outside the simulated domain without a change.
OVERDENSE, SOLID, OUTSIDE, GAS = -2, -1, 0, 1

_SPLINE_REACH = 4.5  # in cells: the spline's own 1.5, its sharpening's 2, and one to spare
_ON_A_SAMPLE = 1e-9


class Strided(NamedTuple):
    """Any view of an array, as one type, so that a kernel is not compiled for each layout."""

    flat: NDArray[Any]
    first: int
    strides: Triple
    shape: Triple

    @property
    def array(self) -> NDArray[Any]:
        strides = [self.flat.itemsize * stride for stride in self.strides]
        return as_strided(self.flat[self.first :], self.shape, strides)


def strided(array: NDArray[Any]) -> Strided:
    (a, b, c), (p, q, r) = (s // array.itemsize for s in array.strides), array.shape
    reaches = a * (p - 1), b * (q - 1), c * (r - 1)
    lowest = np.flip(array, tuple(axis for axis in range(3) if reaches[axis] < 0))
    flat = as_strided(lowest, (sum(map(abs, reaches)) + 1,), (array.itemsize,), writeable=False)
    return Strided(flat, -sum(reach for reach in reaches if reach < 0), (a, b, c), (p, q, r))


@step
def _double(source: NDArray[Any], at: int) -> np.float64:
    # Unsigned, because Numba tests a signed index for counting from the end.
    return np.float64(source[np.uint64(at)])


@kernel
def copy_samples(
    source: NDArray[Any],
    target: Singles,
    starts: tuple[int, int],
    loops: tuple[Loop, Loop, Loop],
    apart: int,
    offset: float,
    scale: float,
) -> None:
    """Four samples, so far `apart`, to four neighbours at a time."""
    outer, middle, inner = loops
    for a in range(outer[0]):
        for b in range(middle[0]):
            at = starts[0] + a * outer[1] + b * middle[1]
            to = starts[1] + a * outer[2] + b * middle[2]
            for _ in range(inner[0]):
                w, x = _double(source, at), _double(source, at + apart)
                y, z = _double(source, at + 2 * apart), _double(source, at + 3 * apart)
                w, x, y, z = unpack((pack((w, x, y, z)) - offset) * scale)
                singles = np.float32(w), np.float32(x), np.float32(y), np.float32(z)
                store_at(target, to, pack(singles))
                at, to = at + inner[1], to + inner[2]


class Turn(NamedTuple):
    """Where the planes' samples lie among a volume's, if not on them."""

    places: NDArray[np.float64]  # rows: the first one's place, and a step along each axis
    overhang: float  # how far the domain reaches past its last samples
    # Of a revolved plane, in cells: the axis's place, and the radius of the first row. Else NaN.
    middle: float
    first_radius: float


@step
def _between(a: float, b: float, c: float, d: float, t: float) -> float:
    """The cubic from b to c, with its bend limited so that a shock does not ring."""
    before, after = a - 2.0 * b + c, b - 2.0 * c + d
    bend = (before * (2.0 - t) + after * (1.0 + t)) / 3.0
    limit = 4.0 * min(abs(before), abs(after))
    return b + t * (c - b) - 0.5 * t * (1.0 - t) * min(max(bend, -limit), limit)


@step
def _taps(place: float, count: int, stride: int) -> tuple[int, int, int, int, float]:
    """Four samples' offsets, and the place from the second to the third."""
    place = min(max(place, -1.5), count + 0.5) if count > 1 else 0.0
    b = max(min(int(place + _ON_A_SAMPLE), count - 2), 0)
    t = place - b if abs(place - b) > _ON_A_SAMPLE else 0.0
    return max(b - 1, 0) * stride, b * stride, (b + 1) * stride, min(b + 2, count - 1) * stride, t


@step
def _on_line(flat: NDArray[Any], at: int, taps: tuple[int, int, int, int, float]) -> float:
    a, b, c, d, t = taps
    here = float(np.float64(flat[at + b]))
    if t == 0.0:
        return here
    return _between(flat[at + a], here, flat[at + c], flat[at + d], t)


@step
def _on_sheet(flat: NDArray[Any], at: int, across: Any, along: Any) -> float:
    a, b, c, d, t = across
    here = _on_line(flat, at + b, along)
    if t == 0.0:
        return here
    before, after = _on_line(flat, at + a, along), _on_line(flat, at + c, along)
    return _between(before, here, after, _on_line(flat, at + d, along), t)


@step
def _at(values: Strided, x: float, y: float, z: float) -> float:
    flat, first, strides, shape = values
    across, along = _taps(x, shape[0], strides[0]), _taps(y, shape[1], strides[1])
    a, b, c, d, t = _taps(z, shape[2], strides[2])
    here = _on_sheet(flat, first + b, across, along)
    if t == 0.0:
        return here
    before = _on_sheet(flat, first + a, across, along)
    after = _on_sheet(flat, first + c, across, along)
    return _between(before, here, after, _on_sheet(flat, first + d, across, along), t)


@step
def nearest(place: float, count: int) -> int:
    return min(max(int(place + 0.5), 0), count - 1)


@kernel
def interpolate_samples(
    values: Strided,
    marks: Strided,
    turn: Turn,
    targets: tuple[Singles, Singles],
    corner: Triple,
    rows: tuple[int, int],
    offset: float,
    scale: float,
) -> None:
    departures, found = targets
    (p, q, r), at = values.shape, turn.places
    for k in range(departures.shape[0]):
        for j in range(rows[0], rows[1]):
            for i in range(departures.shape[2] - 2 * BORDER):
                u, v, w = corner[0] + i, corner[1] + j, corner[2] + k
                x = at[0, 0] + u * at[1, 0] + v * at[2, 0] + w * at[3, 0]
                y = at[0, 1] + u * at[1, 1] + v * at[2, 1] + w * at[3, 1]
                z = at[0, 2] + u * at[1, 2] + v * at[2, 2] + w * at[3, 2]
                if not math.isnan(turn.middle):
                    y, z = y - turn.middle, z - turn.middle
                    y, z = max(math.sqrt(y * y + z * z) - turn.first_radius, 0.0), 0.0
                beyond = max(-x, x - (p - 1), -y, y - (q - 1), -z, z - (r - 1))
                mark, departure = OUTSIDE, 0.0
                if beyond < _SPLINE_REACH:
                    departure = (_at(values, x, y, z) - offset) * scale
                if beyond <= turn.overhang + 1e-6:
                    a, b, c = marks.strides
                    cell = nearest(x, p) * a + nearest(y, q) * b + nearest(z, r) * c
                    mark = marks.flat[marks.first + cell]
                departures[k, j + BORDER, i + BORDER] = departure
                found[k, j + BORDER, i + BORDER] = mark


@kernel
def take_roots(departures: Singles, rows: tuple[int, int], ambient: float) -> None:
    """From departures of n², as a plasma's density gives them, to those of n. Overdense is 0."""
    n0 = np.float32(ambient)
    for k in range(departures.shape[0]):
        for j in range(rows[0], rows[1]):
            row = departures[k, j + BORDER, BORDER:-BORDER]
            for i in range(len(row)):
                rise = row[i] if row[i] > -n0 * n0 else -n0 * n0
                row[i] = rise / (np.sqrt(n0 * n0 + rise) + n0)

"""March many rays together from plane to plane, four to a vector, in float32.

With the distance z along the light as the variable, a ray's momentum p across the light obeys
p' = n grad(n) / q and x' = p / q, where q = sqrt(n² - p²). Each plane gives every ray one kick,
and the ray then flies straight to the next, so no cell is passed over. Across a plane the index is
the general integrator's spline. No angle is taken to be small.

For a straight ray along the axis, the sum over the planes is the spline's exact integral. The
force may change wholly within one cell, so for any other the relative error is at most about
(s² + b) / 12, where s is its slope in cells for each plane, and b the change of s at one plane.
That is the one rule: a ray for which it ever passes `TOLERANCE` is left to the general integrator.
Most gases bend light so little that the rule holds even when several planes are merged into one.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from pilotlab.film.flow.lattice import Lattice, Slab
from pilotlab.film.flow.merging import merge_planes, stops_along
from pilotlab.film.flow.sampling import BORDER, Singles
from pilotlab.film.flow.workers import Workers
from pilotlab.film.readers.volume import Floats
from pilotlab.kernel.jit import kernel, step
from pilotlab.kernel.simd import (
    Vector,
    choose,
    fma,
    load_at,
    maximum,
    minimum,
    pack,
    root,
    spread,
    store_at,
    unpack,
)

TOLERANCE = 2e-3

_SLAB_PLANES, _SLAB_SAMPLES = 16, 2**24  # sixteen float32 are a line of the cache
_BAND_SAMPLES = 2**18  # that stay in the cache between being read and being merged
_LEAST_BAND = 16  # rows
_LEAST_STOPS = 16
_WEAK = 0.05  # the greatest range of the index for which planes are merged
_PROBES, _UNSEEN = 8, 1.5  # lines each way, and how much worse the rays between them may be
_BUNDLE = 256  # rays, whose state stays in the fastest cache while they cross a slab
# A bundle has a row for each of these. Lengths are in cells.
_X, _Y, _SHIFT_X, _SHIFT_Y, _P_X, _P_Y, _PATH, _ERROR, _LIT, _N, _RISE_X, _RISE_Y, _ROWS = range(
    0, 13 * _BUNDLE, _BUNDLE
)
_ZERO, _EIGHTH, _QUARTER, _HALF, _ONE, _TWO = map(np.float32, (0, 0.125, 0.25, 0.5, 1, 2))
_SLOPE_SHARE = np.float32(0.4)
_ROUNDER = np.float32(1.5 * 2**23)  # a sum with it has no fraction
_LEAST_SQUARE = np.float32(1e-8)
_STALL = np.float32(1e-6)  # in the error, it gives up a ray that meets a plasma's cut-off head-on


class Marched(NamedTuple):
    """Each ray on the far face. The pairs are rows for right and up."""

    shift_m: Floats
    momentum: Floats  # the index times the direction
    opd_m: Floats
    is_blocked: np.typing.NDArray[np.bool_]
    is_trusted: np.typing.NDArray[np.bool_]


class _Sizes(NamedTuple):
    ambient: np.float32
    cells_x: np.float32  # cells across for each cell along
    cells_y: np.float32
    slope_error: np.float32
    kick_error: np.float32
    last_column: np.float32
    last_row: np.float32
    pitch: np.float32


def march(
    lattice: Lattice, entry_m: Floats, momentum: Floats, stride: int, workers: Workers
) -> Marched:
    """Rays that enter the near face at these places, with these momenta across the light.

    With a `stride` above 1, that many planes are merged into one.
    """
    (columns, rows, planes), count = lattice.shape, entry_m.shape[1]
    cell_m, depth_m = lattice.spacing_m[:2, None], lattice.spacing_m[2]
    cells, ambient = depth_m / cell_m, lattice.substance.ambient_index
    aspect = _aspect(lattice)
    errors = (stride * aspect) ** 2 / 12, stride * aspect / 12
    numbers = ambient, *cells[:, 0], *errors, columns - 1, rows - 1, columns + 2 * BORDER
    sizes = _Sizes._make(np.array(numbers, np.float32))

    bundles = -(-count // _BUNDLE)
    given = np.zeros((_N // _BUNDLE, bundles * _BUNDLE), np.float32)
    given[:2, :count], given[4:6, :count], given[_LIT // _BUNDLE] = entry_m / cell_m, momentum, 1
    given[2:4, :count] = lattice.overhang / ambient * cells * momentum
    state = np.empty((bundles, _ROWS // _BUNDLE, _BUNDLE), np.float32)
    state[:, : len(given)] = given.reshape(-1, bundles, _BUNDLE).swapaxes(0, 1)

    stops = stops_along(planes, stride, lattice.overhang)
    deepest = stride * max(min(_SLAB_SAMPLES // (columns * rows), _SLAB_PLANES) // stride, 1)
    whole = lattice.new_slab(columns, rows, min(deepest // stride + (stride > 1), planes))
    carried = np.zeros(whole.departures.shape[1:], np.float32)

    def merge(first: int, start: int, stop: int) -> None:
        """A band of rows at a time, with those beside it that the fit needs."""
        height = max(_BAND_SAMPLES // (columns * deepest), _LEAST_BAND)
        band = lattice.new_slab(columns, height + 2 * BORDER, min(deepest, planes - first))
        spare = np.zeros(band.departures.shape[1:], np.float32)
        for row in range(start, max(stop, 1), height):
            end = min(row + height, stop)
            low, high = max(row - BORDER, 0), min(end + BORDER, rows)
            lattice.fill(band, (0, low, first), 0, high - low)
            _fit_planes(band.departures, spare, high - low, 0, len(band.departures))
            # In a plane's own rows, of which the first and last bands have the borders too.
            row, end = row + BORDER * (row > 0), end + BORDER * (1 + (end == rows))
            taken = row - low, row, (end - row) * (stop > start)
            merge_planes(band.departures, whole.departures, carried, stops, first, taken)

    for first in range(0, planes, deepest):
        slab = Slab(whole.departures[: planes - first], whole.marks[: planes - first])
        own = stops.of_plane[first : first + deepest]
        legs = stops.legs[own[0] : own[-1] + 1]
        if stride > 1:
            workers.share(partial(merge, first), rows)
        else:
            workers.share(partial(lattice.fill, slab, (0, 0, first)), rows)
            workers.share(partial(_fit, slab.departures, rows), len(legs))
        workers.share(partial(_cross, state.reshape(bundles, _ROWS), slab, sizes, legs), bundles)

    ended = state[:, 2:9].swapaxes(0, 1).astype(float, order="C").reshape(7, -1)[:, :count]
    path, error, lit = ended[4:]
    return Marched(ended[:2] * cell_m, ended[2:4], path * depth_m, lit == 0, error <= TOLERANCE)


def likely_stride(lattice: Lattice) -> int:
    """The longest with which the rule should hold, by a few straight lines through the gas."""
    gas, (columns, rows, planes) = lattice.substance, lattice.shape
    longest = min(planes // _LEAST_STOPS, _SLAB_PLANES, _SLAB_SAMPLES // (columns * rows))
    if lattice.marks or longest < 2 or gas.index_range > _WEAK * gas.ambient_index:
        return 1
    across, up = (slice(n // _PROBES // 2, n - 1, max(n // _PROBES, 1)) for n in (columns, rows))
    samples = lattice.values.array
    here = samples[across, up]
    rises = np.array([samples[1:][across, up] - here, samples[:, 1:][across, up] - here])
    per_rise = gas.scale / (1 + gas.is_plasma) / gas.ambient_index * _aspect(lattice) ** 2
    slope = per_rise * np.abs(rises.cumsum(axis=3)).max()
    error = _UNSEEN * (slope**2 + abs(per_rise) * np.abs(rises).sum(axis=0).max()) / 12
    return int(np.clip(np.sqrt(TOLERANCE / max(error, 1e-30)), 1, longest))


def _aspect(lattice: Lattice) -> float:
    """Slopes count as cells for each plane, or as tangents if those are greater."""
    return float(np.clip(lattice.spacing_m[2] / lattice.spacing_m[:2].min(), 1, 1e9))


def _fit(planes: Singles, rows: int, start: int, stop: int) -> None:
    _fit_planes(planes, np.zeros(planes.shape[1:], np.float32), rows, start, stop)


@kernel
def _fit_planes(planes: Singles, spare: Singles, rows: int, start: int, stop: int) -> None:
    """Turn samples into the coefficients that `fit_spline` gives, across the light."""
    pitch = planes.shape[2]
    columns, first = pitch - 2 * BORDER, BORDER * pitch + BORDER
    for k in range(start, stop):
        plane, other = planes[k].reshape(spare.size), spare.reshape(spare.size)
        _extend(plane, first, rows, pitch, columns, 1)
        _sharpen(plane, other, first, rows * pitch, 1)
        _extend(other, first, rows, pitch, columns, 1)
        _extend(other, first - BORDER, pitch, 1, rows, pitch)
        _sharpen(other, plane, first - BORDER, rows * pitch, pitch)
        _extend(plane, first - BORDER, pitch, 1, rows, pitch)


@step
def _extend(plane: Singles, first: int, lines: int, apart: int, count: int, stride: int) -> None:
    """Carry each line on into the border."""
    for line in range(lines):
        low = first + line * apart
        for end, way in ((low, -stride), (low + (count - 1) * stride, stride)):
            plane[end + way] = plane[end + 2 * way] = _TWO * plane[end] - plane[end - way]


@step
def _sharpen(source: Singles, target: Singles, first: int, count: int, stride: int) -> None:
    for at in range(first, first + count, 8):
        here = load_at(source, at, 8)
        before, after = load_at(source, at - stride, 8), load_at(source, at + stride, 8)
        into, onward = here - before, after - here
        early = into - (before - load_at(source, at - 2 * stride, 8))
        late = load_at(source, at + 2 * stride, 8) - after - onward
        slack = _SLOPE_SHARE * minimum(abs(into), abs(onward))
        most = maximum(slack, _QUARTER * minimum(early, late))
        least = minimum(-slack, _QUARTER * maximum(early, late))
        store_at(target, at, here - maximum(minimum(_EIGHTH * (onward - into), most), least))


@kernel
def _cross(state: Singles, slab: Slab, sizes: _Sizes, legs: Singles, start: int, stop: int) -> None:
    for bundle in range(start, stop):
        rays = state[bundle]
        for k in range(len(legs)):
            if len(slab.marks):
                _sample(rays, slab.departures[k], slab.marks[k], sizes, True)
            else:
                _sample(rays, slab.departures[k], slab.departures[k], sizes, False)
            _move(rays, sizes, legs[k, 0], legs[k, 1])


@step
def _cell(place: Vector, last: np.float32) -> tuple[Vector, Vector]:
    """The nearest sample, and the place within its cell from 0 to 1. NaN gives the first."""
    place = minimum(choose(place > _ZERO, place, _ZERO), last)
    whole = place + _ROUNDER - _ROUNDER
    return whole, place - whole + _HALF


@step
def _runs(plane: Singles, at: tuple[int, int, int, int], by: int) -> tuple[Vector, Vector, Vector]:
    """Three neighbours in a row, for each of four rays."""
    a, b = unpack(load_at(plane, at[0] + by, 4)), unpack(load_at(plane, at[1] + by, 4))
    c, d = unpack(load_at(plane, at[2] + by, 4)), unpack(load_at(plane, at[3] + by, 4))
    first, second = pack((a[0], b[0], c[0], d[0])), pack((a[1], b[1], c[1], d[1]))
    return first, second, pack((a[2], b[2], c[2], d[2]))


@step
def _spline(a: Vector, b: Vector, c: Vector, t: Vector) -> tuple[Vector, Vector]:
    """Its value and slope. Differences come first, so that a level field has no slope at all."""
    into, onward, rest = b - a, c - b, _ONE - t
    late, early = t * onward, rest * into
    return fma(_HALF * t, late, fma(_HALF * (t - _ONE), early, b)), early + late


@step
def _sample(rays: Singles, plane: Singles, marks: Singles, sizes: _Sizes, is_marked: bool) -> None:
    pitch = plane.shape[1]
    for ray in range(0, _BUNDLE, 4):
        x = load_at(rays, _X + ray, 4) + load_at(rays, _SHIFT_X + ray, 4)
        y = load_at(rays, _Y + ray, 4) + load_at(rays, _SHIFT_Y + ray, 4)
        (column, s), (row, t) = _cell(x, sizes.last_column), _cell(y, sizes.last_row)
        cells = unpack(fma(row, sizes.pitch, column))
        at = int(cells[0]), int(cells[1]), int(cells[2]), int(cells[3])
        below, level = _runs(plane, at, pitch + 1), _runs(plane, at, 2 * pitch + 1)
        above = _runs(plane, at, 3 * pitch + 1)
        left, left_rise = _spline(below[0], level[0], above[0], t)
        middle, middle_rise = _spline(below[1], level[1], above[1], t)
        right, right_rise = _spline(below[2], level[2], above[2], t)
        departure, rise_x = _spline(left, middle, right, s)
        rise_y = _spline(left_rise, middle_rise, right_rise, s)[0]
        if is_marked:
            mark = _runs(marks, at, 2 * pitch + 2)[0]
            lit = minimum(load_at(rays, _LIT + ray, 4), mark + _ONE)
            store_at(rays, _LIT + ray, lit)
            gas = lit * mark
            departure, rise_x, rise_y = gas * departure, gas * rise_x, gas * rise_y
        store_at(rays, _N + ray, departure)
        store_at(rays, _RISE_X + ray, rise_x)
        store_at(rays, _RISE_Y + ray, rise_y)


@step
def _move(rays: Singles, sizes: _Sizes, share: np.float32, flight: np.float32) -> None:
    """Kick the rays with a `share` of a cell's depth, and let them fly for `flight` cells."""
    n0 = spread(sizes.ambient, 4)
    for ray in range(0, _BUNDLE, 4):
        departure = load_at(rays, _N + ray, 4)
        p_x, p_y = load_at(rays, _P_X + ray, 4), load_at(rays, _P_Y + ray, 4)
        n = n0 + departure
        excess = fma(departure, n + n0, -fma(p_x, p_x, p_y * p_y))  # q² - n0², with all its digits
        q = root(maximum(fma(n0, n0, excess), _LEAST_SQUARE))
        per_both = _ONE / (q * (q + n0))
        per_q = per_both * (q + n0)
        pull = n * per_q
        kick_x = share * sizes.cells_x * pull * load_at(rays, _RISE_X + ray, 4)
        kick_y = share * sizes.cells_y * pull * load_at(rays, _RISE_Y + ray, 4)
        p_x, p_y, onward = p_x + kick_x, p_y + kick_y, flight * per_q
        square = fma(p_x, p_x, p_y * p_y)
        store_at(rays, _P_X + ray, p_x)
        store_at(rays, _P_Y + ray, p_y)
        _add(rays, _SHIFT_X + ray, sizes.cells_x * onward, p_x)
        _add(rays, _SHIFT_Y + ray, sizes.cells_y * onward, p_y)
        # The optical path is the integral of p dx + q dz.
        path = fma(square, onward, load_at(rays, _PATH + ray, 4))
        store_at(rays, _PATH + ray, fma(share * excess, per_both * q, path))
        sloping = fma(sizes.slope_error, square, spread(_STALL, 4)) * per_q
        error = per_q * fma(sizes.kick_error, abs(kick_x) + abs(kick_y), sloping)
        store_at(rays, _ERROR + ray, maximum(error, load_at(rays, _ERROR + ray, 4)))


@step
def _add(rays: Singles, at: int, a: Vector, b: Vector) -> None:
    store_at(rays, at, fma(a, b, load_at(rays, at, 4)))

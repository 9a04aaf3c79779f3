"""Rays that bend strongly, one at a time, with the film's general integrator.

That needs a spline in float64, so it is fitted only to a window round some rays. A ray that
leaves its window is traced again in a wider one.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.film.flow.lattice import Lattice
from pilotlab.film.flow.sampling import BORDER, GAS, OUTSIDE, OVERDENSE, SOLID, nearest
from pilotlab.film.flow.workers import Workers
from pilotlab.film.readers.volume import Floats
from pilotlab.film.scene import MAX_SAMPLES
from pilotlab.film.trace.fields import FIELD, GRID, MIXED, Local, Medium, in_lone_grid
from pilotlab.film.trace.integrator import METHOD, State, advance, at_true_speed
from pilotlab.film.trace.ray import resize
from pilotlab.film.trace.spline import fit_spline
from pilotlab.film.trace.vectors import (
    FAR,
    ZERO,
    Vec,
    along,
    dot,
    outside_box,
    scale,
    through_box,
    unit,
    vec,
)
from pilotlab.kernel.jit import kernel, step

THROUGH, BLOCKED, LOST, _STRAYED = range(4)

_THE_GRID = MIXED - 1
_FIRST_MARGIN = 24  # cells round a tile of rays, which is four times as wide
_UNSURE_CELLS = 4  # at a window's sides, where its spline is not the whole volume's
_ALLOWANCE = 6e-6  # the estimated error of a step, in radians, where the index varies by 0.01
_AT_A_FACE = 1e-7  # cells


class _Window(NamedTuple):
    medium: Medium
    marks: NDArray[np.int8]
    boxes: Floats  # the corners of the gas, and then those of the part that the window holds
    allowance: float
    max_steps: int


def bend(
    lattice: Lattice, rays: Floats, side_m: float, workers: Workers
) -> tuple[Floats, NDArray[np.uint8]]:
    """From rows of origin and direction, rows of end, direction and optical path, and the fates.

    The gas is taken to go on for `side_m` beyond the lattice's sides.
    """
    ends, fates = np.zeros((len(rays), 7)), np.full(len(rays), _STRAYED, np.uint8)
    box = np.add(lattice.box_m, np.outer((-side_m, side_m), (1, 1, 0)))
    entries = np.empty((len(rays), 2))
    _find_entries(box, rays, entries)
    counts = np.array(lattice.shape[:2])
    cells = np.clip(entries / lattice.spacing_m[:2], 0, counts - 1).astype(int)
    margin = _FIRST_MARGIN
    while len(waiting := np.flatnonzero(fates == _STRAYED)):
        tiles = cells[waiting] // (4 * margin) @ (counts[1], 1)
        for tile in np.unique(tiles):
            chosen = waiting[tiles == tile]
            low = np.maximum(cells[chosen].min(axis=0) - margin, 0)
            high = np.minimum(cells[chosen].max(axis=0) + margin + 1, counts)
            if (high - low).prod() * lattice.shape[2] > MAX_SAMPLES:
                fates[chosen] = LOST
                continue
            window = _window(lattice, low, high, box, workers)
            workers.share(partial(_follow_all, window, rays, chosen, ends, fates), len(chosen), 16)
        margin *= 4
    return ends, fates


def _window(
    lattice: Lattice, low: NDArray[np.int64], high: NDArray[np.int64], box: Floats, workers: Workers
) -> _Window:
    (columns, rows), planes, spacing = (high - low).tolist(), lattice.shape[2], lattice.spacing_m
    slab, ambient = lattice.new_slab(columns, rows, planes), lattice.substance.ambient_index
    workers.share(partial(lattice.fill, slab, (int(low[0]), int(low[1]), 0)), rows)
    inner = np.s_[:, BORDER : BORDER + rows, BORDER:-BORDER]
    departures = slab.departures[inner].T
    marks = np.full(departures.shape, GAS, np.int8)
    if len(slab.marks):
        marks[:] = slab.marks[inner].T
    marks[(marks == GAS) & (departures <= -ambient * (1 - 1e-6))] = OVERDENSE
    padded = np.zeros(np.add(departures.shape, 2))
    padded[1:-1, 1:-1, 1:-1] = departures
    fit_spline(padded)
    table = np.zeros(2, FIELD)
    table["kind"], table["counts"], table["per_length"] = GRID, departures.shape, 1 / spacing
    table["center"][:, :2] = low * spacing[:2]
    held = np.array([[-FAR] * 3, [FAR] * 3])
    held[0, :2] = np.where(low > 0, (low + _UNSURE_CELLS) * spacing[:2], -FAR)
    held[1, :2] = np.where(high < lattice.shape[:2], (high - _UNSURE_CELLS) * spacing[:2], FAR)
    allowance = max(_ALLOWANCE * min(100 * lattice.substance.index_range, 1), 1e-16)
    max_steps = int(min(4000 + 20 * ((box[1] - box[0]) / spacing).sum(), 1e5))
    medium = Medium(table, padded.ravel(), ambient, METHOD)
    return _Window(medium, marks, np.vstack([box, held]), allowance, max_steps)


@kernel
def _find_entries(box: Floats, rays: Floats, entries: Floats) -> None:
    for row in range(len(rays)):
        start, way = vec(rays[row]), vec(rays[row, 3:])
        enters, leaves = through_box(vec(box[0]), vec(box[1]), start, way)
        entry = along(start, enters if 0.0 < enters < leaves else 0.0, way)
        entries[row, 0], entries[row, 1] = entry[0], entry[1]


@kernel
def _follow_all(
    window: _Window,
    rays: Floats,
    chosen: NDArray[np.int64],
    ends: Floats,
    fates: NDArray[np.uint8],
    start: int,
    stop: int,
) -> None:
    for row in chosen[start:stop]:
        fates[row], state = _follow(window, vec(rays[row]), vec(rays[row, 3:]))
        way = unit(state.velocity)
        for axis in range(3):
            ends[row, axis], ends[row, 3 + axis] = state.position[axis], way[axis]
        ends[row, 6] = state.optical_path


@step
def _mark_at(window: _Window, point: Vec) -> int:
    grid, (p, q, r) = window.medium.fields[0], window.marks.shape
    i = nearest((point[0] - grid.center[0]) * grid.per_length[0], p)
    j = nearest((point[1] - grid.center[1]) * grid.per_length[1], q)
    return int(window.marks[i, j, nearest(point[2] * grid.per_length[2], r)])


@step
def _local(medium: Medium, mark: int, point: Vec) -> Local:
    if mark == OUTSIDE:
        return Local(ZERO, medium.ambient * medium.ambient, medium.ambient)
    return in_lone_grid(medium, _THE_GRID, point)


@step
def _refract(state: State, normal: Vec, beyond: Local) -> tuple[State, bool]:
    """By Snell's law. The flag is false after a total reflection."""
    position, velocity, here, optical_path, length = state
    speed = dot(velocity, normal)
    square = speed * speed + (beyond.n - here.n) * (beyond.n + here.n)
    if square <= 0.0:
        velocity = along(velocity, -2.0 * speed, normal)
        return State(position, velocity, here, optical_path, length), False
    velocity = along(velocity, math.copysign(math.sqrt(square), speed) - speed, normal)
    return State(position, velocity, beyond, optical_path, length), True


@step
def _glide(state: State, h: float) -> State:
    """A step that is straight, or so short that one sample will do."""
    position, velocity, local, optical_path, length = state
    position, velocity = along(position, h, velocity), along(velocity, h, local.pull)
    return State(position, velocity, local, optical_path + h * local.square, length)


@step
def _follow(window: _Window, start: Vec, way: Vec) -> tuple[int, State]:
    medium, low, high = window.medium, vec(window.boxes[0]), vec(window.boxes[1])
    per_length, ambient = vec(medium.fields[0].per_length), _local(medium, OUTSIDE, start)
    state = State(start, scale(ambient.n, way), ambient, 0.0, 0.0)
    enters, leaves = through_box(low, high, start, way)
    if not max(enters, 0.0) < leaves:
        return THROUGH, state
    state = _glide(state, max(enters, 0.0) / ambient.n)
    mark = _mark_at(window, state.position)
    local = _local(medium, mark, state.position)
    if enters * per_length[2] < -_AT_A_FACE:  # it starts inside
        state = State(start, scale(local.n, way), local, 0.0, 0.0)
    elif mark == GAS:
        state, passed = _refract(state, outside_box(low, high, state.position)[1], local)
        if not passed:
            return THROUGH, state
    h = FAR
    for _ in range(window.max_steps):
        if mark == SOLID:
            return BLOCKED, state
        if mark == OVERDENSE or not state.local.n > 0.0:
            break
        if outside_box(vec(window.boxes[2]), vec(window.boxes[3]), state.position)[0] > 0.0:
            return _STRAYED, state
        x, y, z = state.velocity
        rate = max(abs(x) * per_length[0], abs(y) * per_length[1], abs(z) * per_length[2])
        left = through_box(low, high, state.position, state.velocity)[1]
        if left * rate < _AT_A_FACE:
            state = _glide(state, left if left * rate > -1.0 else 0.0)
            state, passed = _refract(state, outside_box(low, high, state.position)[1], ambient)
            if passed:
                return THROUGH, state
            continue
        h = min(h, 1.0 / rate, left)  # no step passes over a cell
        if mark == OUTSIDE:
            state, h = _glide(state, h), FAR
        else:
            end, error_square = advance(medium, 1, _THE_GRID, state, h)
            load = error_square / (window.allowance**2 * state.local.square)
            h *= resize(load)
            if not load <= 1.0:
                continue
            state = at_true_speed(end)
        before, mark = mark, _mark_at(window, state.position)
        if mark != before and mark >= OUTSIDE:  # as in the march, a window lies across the light
            state, passed = _refract(state, (0.0, 0.0, 1.0), _local(medium, mark, state.position))
            if not passed:
                break
    return LOST, state

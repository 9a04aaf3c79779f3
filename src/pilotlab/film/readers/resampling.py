"""Evenly spaced samples from a grid whose lines are straight but unevenly spaced."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.film.readers.confined import allow
from pilotlab.film.readers.volume import (
    Floats,
    Request,
    Volume,
    as_floats,
    expect,
    outside_error,
    spans,
)

USUAL_SAMPLES = 2**22  # of a resampled volume, unless its file has more
USUAL_SIDE = 1024

_FAR_FIELD = 16  # times as wide as the middle half of the points
_KEPT = 1.5  # of that width, on each side


def part_to_show(
    places: Sequence[Floats], bounds: Floats, request: Request, light: int
) -> tuple[Floats, tuple[str, ...]]:
    """The corners of the region, or of all but a far field in which the flow would be a dot.

    `places` has the points' coordinates along each axis, and `bounds` the domain's corners.
    """
    wanted, sides = request.bounds, bounds[1] - bounds[0]
    across = [axis for axis in range(3) if axis != light and sides[axis]]
    quartiles = np.array([np.quantile(along, (0.25, 0.75)) for along in places]).T
    core = np.ptp(quartiles, axis=0)[across].max(initial=0)
    is_cut = not request.region and 0 < _FAR_FIELD * core < sides[across].max()
    if is_cut:
        wanted[:, across] = np.add.outer(
            (-_KEPT * core, _KEPT * core), quartiles.mean(axis=0)[across]
        )
    part = np.array([np.maximum(bounds[0], wanted[0]), np.minimum(bounds[1], wanted[1])])
    if ((part[1] <= part[0]) & (sides > 0)).any():
        raise outside_error(*bounds)
    part[:, sides == 0] = bounds[:, sides == 0]
    said = f"The far field is left out, which keeps {spans(*part)}; `region=` chooses another part."
    return part, (said,) * bool(is_cut)


def from_lines(volume: Volume, lines: Sequence[Floats], request: Request) -> Volume:
    """`lines` has the samples' coordinates along each axis."""
    values, lines = as_floats(volume.values), [np.asarray(line, float) for line in lines]
    lead = values.ndim - 3
    for axis, line in enumerate(lines):
        if line[0] > line[-1]:
            values, lines[axis] = np.flip(values, lead + axis), line[::-1]
        if not (np.isfinite(line).all() and (np.diff(lines[axis]) > 0).all()):
            raise InputError(f"its {'xyz'[axis]} coordinates must rise or fall throughout")
    bounds = np.array([(line[0], line[-1]) for line in lines]).T
    counts = np.array([len(line) for line in lines])
    is_uneven = np.array([not _is_even(line) for line in lines])
    if is_uneven.any():
        light = int(
            np.abs(request.view(volume.axis or "z")[:, 2]).argmax()
            if min(counts) > 1
            else counts.argmin()
        )
        if volume.is_cell_data and counts[light] > 1:  # the light crosses the outermost cells whole
            bounds[:, light] += np.diff(lines[light])[[0, -1]] * (-0.5, 0.5)
        bounds, said = part_to_show(lines, bounds, request, light)
        counts = _counts(lines, bounds, is_uneven, request.resolution, light)
        expect(counts.tolist())
        allow(3 * 32 * max(values.size, int(counts.prod())))
        for axis in np.argsort(counts / values.shape[lead:]):
            places = np.linspace(bounds[0, axis], bounds[1, axis], counts[axis])
            is_kept = len(places) == len(lines[axis]) and np.allclose(
                places, lines[axis], 0, 1e-3 * np.ptp(places) / len(places)
            )
            if not is_kept:
                values = _along(values, lead + axis, lines[axis], places, axis == light)
        said += (f"The uneven grid is resampled to {' x '.join(map(str, counts))}.",)
        volume = volume._replace(is_resampled=True, is_cell_data=False, said=volume.said + said)
    steps = np.where(counts > 1, (bounds[1] - bounds[0]) / np.maximum(counts - 1, 1), 1.0)
    return volume._replace(values=values, steps=np.diag(steps), origin=bounds[0])


def _is_even(line: Floats) -> bool:
    """To within the rounding of float32 coordinates."""
    even, step = np.linspace(line[0], line[-1], len(line)), np.ptp(line) / len(line)
    return bool(
        np.abs(line - even).max() <= 1e-3 * step + min(2e-7 * np.abs(line).max(), 0.1 * step)
    )


def _counts(
    lines: list[Floats], bounds: Floats, is_uneven: NDArray[np.bool_], side: int | None, light: int
) -> NDArray[np.int64]:
    """As fine as the finest cells, as far as the usual size allows."""
    sides = bounds[1] - bounds[0]
    counts = np.rint(sides / [np.diff(line).min(initial=np.inf) for line in lines]) + 1
    if side:
        is_across = np.arange(3) != light
        counts[is_across] = np.rint(sides / sides[is_across].max() * (side - 1))[is_across] + 1
        counts[light] = min(counts[light], max(2 * len(lines[light]) - 1, side))
    else:
        counts[is_uneven] = np.minimum(counts, [max(2 * len(x), USUAL_SIDE) for x in lines])[
            is_uneven
        ]
        budget = max(USUAL_SAMPLES, 2 * np.prod([len(line) for line in lines]))
        counts[is_uneven] *= min(budget / counts.prod(), 1) ** (1 / is_uneven.sum())
    return np.asarray(np.maximum(counts, 1 + (sides > 0)), np.int64)


def _along(
    values: NDArray[Any], axis: int, line: Floats, places: Floats, is_light: bool
) -> NDArray[Any]:
    """Akima's cubic, which hardly rings at a shock. A new sample is solid if the nearest one is.

    Along the light, new samples that are too far apart to see every old one are means over their
    cells instead, so that a thin layer counts in full, and a thin solid stops the light.
    """
    from scipy.interpolate import Akima1DInterpolator

    old = np.moveaxis(values, axis, 0)
    new = np.empty((len(places), *old.shape[1:]), values.dtype)
    nearest = np.rint(np.interp(places, line, np.arange(len(line)))).astype(int)
    is_mean = is_light and len(places) > 1 and places[1] - places[0] > 1.1 * np.diff(line).min()
    edges = np.concatenate([places[:1], (places[1:] + places[:-1]) / 2, places[-1:]])
    within, firsts = edges.clip(*line[[0, -1]]), np.searchsorted(line, edges)
    for sheet in range(old.shape[1]):
        samples = old[:, sheet].astype(float)
        is_solid = np.isnan(samples)
        for column in samples.reshape(len(line), -1).T if is_solid.any() else ():
            is_gas = ~np.isnan(column)
            column[:] = np.interp(line, line[is_gas], column[is_gas]) if is_gas.any() else 0
        cubic, is_opaque = Akima1DInterpolator(line, samples, method="makima"), is_solid[nearest]
        if is_mean:  # past the line's ends, the values stay as they are there
            sums = cubic.antiderivative()(within).T + (edges - within) * cubic(within).T
            found = (np.diff(sums) / np.diff(edges)).T
            solids = np.insert(is_solid.cumsum(axis=0), 0, 0, axis=0)
            is_opaque = is_opaque | (np.diff(solids[firsts], axis=0) > 0)
        else:
            found = cubic(places.clip(*line[[0, -1]]))
        new[:, sheet] = np.where(is_opaque, np.nan, np.maximum(found, min(samples.min(), 0)))
    return np.moveaxis(new, 0, axis)

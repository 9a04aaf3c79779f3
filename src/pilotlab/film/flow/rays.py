"""Rays in, rays out: marched together where that is exact enough, and else bent one by one."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.film.flow.lattice import Lattice
from pilotlab.film.flow.march import likely_stride, march
from pilotlab.film.flow.workers import Workers
from pilotlab.film.readers.volume import Floats


class Ends(NamedTuple):
    """Where rays left the gas, in the lattice's axes. Vectors are three rows."""

    position: Floats
    direction: Floats
    opd: Floats  # the optical path, less the ambient index times the progress along the light
    blocked: NDArray[np.bool_]
    lost: NDArray[np.bool_]
    bent_rays: int  # that needed the general integrator
    cpu_s: float


def trace(
    lattice: Lattice, origins: Floats, directions: Floats, *, open_sides: bool, threads: int
) -> Ends:
    """With `open_sides` the lattice is a window on a wider flow, whose sides are no surfaces."""
    (low, high), ambient = lattice.box_m, lattice.substance.ambient_index
    is_forward = directions[2] > 0.5
    flight = (low[2] - origins[2]) / np.where(is_forward, directions[2], 1)
    entry = origins[:2] + flight * directions[:2]
    with Workers(threads) as workers:
        momentum, stride = ambient * directions[:2], likely_stride(lattice)
        marched = march(lattice, entry, momentum, stride, workers)
        if stride > 1 and len(again := np.flatnonzero(is_forward & ~marched.is_trusted)):
            finer = march(lattice, entry[:, again], momentum[:, again], 1, workers)
            for array, better in zip(marched, finer, strict=True):
                array[..., again] = better
        position, direction = np.empty(origins.shape), np.empty(origins.shape)
        position[:2], position[2] = entry + marched.shift_m, high[2]
        right, up = direction[:2] = marched.momentum / ambient
        onward = 1 - right * right - up * up
        direction[2] = np.sqrt(np.abs(onward))
        opd = marched.opd_m + ambient * flight * (1 - directions[2])
        blocked, lost = marched.is_blocked, np.zeros(len(opd), bool)
        is_done = marched.is_trusted & is_forward & (flight >= 0) & (onward > 0)
        if not open_sides:
            for place in (entry.T, position[:2].T):
                is_done &= ((low[:2] <= place) & (place <= high[:2])).all(axis=1)
        if len(rest := np.flatnonzero(~is_done)):
            from pilotlab.film.flow.bend import BLOCKED, LOST, bend

            rays = np.hstack([origins[:, rest].T, directions[:, rest].T])
            side_m = high[2] - low[2] if open_sides else 0.0
            ends, fates = bend(lattice, np.ascontiguousarray(rays), side_m, workers)
            position[:, rest], direction[:, rest] = ends.T[:3], ends.T[3:6]
            opd[rest] = ends[:, 6] - ambient * (ends[:, 2] - rays[:, 2])
            blocked[rest], lost[rest] = fates == BLOCKED, fates == LOST
    return Ends(position, direction, opd, blocked, lost, len(rest), workers.cpu_s)

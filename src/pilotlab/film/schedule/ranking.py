"""Rank each band's subtiles by what they gave before."""

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.jit import kernel, step

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Keys = tuple[float, float, float]

RAYS, HITS, NO_CANDIDATE, PASSES = range(4)


@step
def _keys(sums: Floats, band: int, subtile: int) -> Keys:
    """Hit yield, hits per pass and the no-candidate ratio, signed so that less is better."""
    rays, hits = sums[band, subtile, RAYS], sums[band, subtile, HITS]
    if rays == 0.0:
        return 0.0, 0.0, 1.0
    per_pass = hits / sums[band, subtile, PASSES]
    return -hits / rays, -per_pass, sums[band, subtile, NO_CANDIDATE] / rays


@step
def _precedes(keys: Floats, first: int, second: int) -> bool:
    for column in range(3):
        if keys[first, column] != keys[second, column]:
            return bool(keys[first, column] < keys[second, column])
    return first < second


@kernel
def rank(history: Floats, priors: Floats, weight: float, keys: Floats, order: Ints) -> None:
    """Both tables are [band, subtile, sum]; a subtile without passes has no entry in that one."""
    bands, count = order.shape
    for band in range(bands):
        for subtile in range(count):
            current, prior = _keys(history, band, subtile), _keys(priors, band, subtile)
            w = weight if history[band, subtile, PASSES] else 1.0
            if not priors[band, subtile, PASSES]:
                w = 0.0
            for column in range(3):
                keys[subtile, column] = (1.0 - w) * current[column] + w * prior[column]
            order[band, subtile] = subtile
        gap = count
        while gap > 1:  # Shell's sort, as compiled code here cannot allocate
            gap = gap // 5 if gap >= 10 else 1
            for stop in range(gap, count):
                subtile, place = order[band, stop], stop
                while place >= gap and _precedes(keys, subtile, order[band, place - gap]):
                    order[band, place] = order[band, place - gap]
                    place -= gap
                order[band, place] = subtile


@kernel
def remember(
    sums: Floats, decay: float, rays: Ints, hits: Ints, no_candidate: Ints, stale: Flags
) -> None:
    """Fade each traced subtile's sums, and add the pass that has ended."""
    for band in range(stale.shape[0]):
        for subtile in range(stale.shape[1]):
            if not stale[band, subtile]:
                current = rays[band, subtile], hits[band, subtile], no_candidate[band, subtile], 1
                for column in range(4):
                    sums[band, subtile, column] = (
                        decay * sums[band, subtile, column] + current[column]
                    )

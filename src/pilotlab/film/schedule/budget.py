"""Choose the subtiles that a preview traces. The rest stay from the frame before."""

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.jit import kernel

Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

_FREE, _BESIDE, _BEST, _TAKEN = range(4)


def within_budget(ranked: Ints, had_hits: Flags, ages: Ints, share: float, frame: int) -> Ints:
    """That share of each band's ranked order.

    Up to half goes to the best ranked that had hits, and up to a quarter to their neighbours.
    The rest goes to the longest unvisited, so that no subtile is left out for good.
    """
    count = max(int(share * ranked.shape[1] + 1e-9), 1)
    best_count = count // 2 if count > 1 else frame % 2  # a single subtile takes turns
    order = np.empty((len(ranked), count), np.int64)
    _choose(ranked, had_hits, ages, best_count, np.empty(ranked.shape[1] + 1, np.int64), order)
    return order


@kernel
def _choose(
    ranked: Ints, had_hits: Flags, ages: Ints, best_count: int, marks: Ints, order: Ints
) -> None:
    """`marks` has a spare last entry, which is the neighbour at both ends of a band."""
    count, subtiles = order.shape[1], ranked.shape[1]
    for band in range(len(order)):
        for subtile in range(subtiles):
            marks[subtile] = _FREE
        taken = 0
        for place in range(best_count):
            subtile = ranked[band, place]
            if had_hits[band, subtile]:
                marks[subtile], taken = _BEST, taken + 1
                marks[subtile - 1] = max(marks[subtile - 1], _BESIDE)
                marks[subtile + 1] = max(marks[subtile + 1], _BESIDE)
        for pick in range(count - taken):
            favours_neighbours, chosen, top = pick < (count + 1) // 4, 0, -1
            for place in range(subtiles):
                subtile = ranked[band, place]
                need = ages[band, subtile] + (favours_neighbours * marks[subtile] << 32)
                if marks[subtile] < _BEST and need > top:
                    chosen, top = subtile, need
            marks[chosen] = _TAKEN
        taken = 0
        for place in range(subtiles):
            if marks[ranked[band, place]] >= _BEST:
                order[band, taken], taken = ranked[band, place], taken + 1

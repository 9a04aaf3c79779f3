"""Choose the subtiles that a preview traces. The rest stay from the frame before."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]


def within_budget(ranked: Ints, had_hits: Flags, ages: Ints, share: float, frame: int) -> Ints:
    """That share of each band's ranked order.

    Up to half goes to the best ranked that had hits, and up to a quarter to their neighbours.
    The rest goes to the longest unvisited, so that no subtile is left out for good.
    """
    count = max(int(share * ranked.shape[1] + 1e-9), 1)
    places = ranked.argsort(axis=1)
    best_count = count // 2 if count > 1 else frame % 2  # a single subtile takes turns
    best = had_hits & (places < best_count)
    beside = np.zeros_like(best)
    beside[:, 1:] = best[:, :-1]
    beside[:, :-1] |= best[:, 1:]
    by_age = np.lexsort((places, -ages), axis=1)
    chosen = best | _first(by_age, beside & ~best, (count + 1) // 4)
    chosen |= _first(by_age, ~chosen, count - chosen.sum(axis=1, keepdims=True))
    return ranked[np.take_along_axis(chosen, ranked, axis=1)].reshape(-1, count)


def _first(order: Ints, among: Flags, count: int | Ints) -> Flags:
    """In each band, the first `count` of those marked, going in this order."""
    marked = np.take_along_axis(among, order, axis=1)
    first = np.empty_like(among)
    np.put_along_axis(first, order, marked & (marked.cumsum(axis=1) <= count), axis=1)
    return first

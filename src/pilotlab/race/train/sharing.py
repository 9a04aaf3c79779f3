"""A `map` over several threads, for pieces of work that take under a millisecond each."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain
from typing import Any

Mapper = Callable[[Callable[[int], Any], range], Iterable[Any]]


@contextmanager
def shared_map(threads: int) -> Iterator[Mapper]:
    """Each thread, the caller too, takes one run of pieces, as waking one costs about a piece."""

    def each(work: Callable[[int], Any], pieces: range) -> list[Any]:
        def run(thread: int) -> list[Any]:
            first, end = (len(pieces) * number // threads for number in (thread, thread + 1))
            return list(map(work, pieces[first:end]))

        others = pool.map(run, range(1, threads))
        return list(chain(run(0), *others))

    with ThreadPoolExecutor(threads) as pool:
        yield each

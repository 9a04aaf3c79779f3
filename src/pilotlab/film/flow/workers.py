"""Share a range of independent work among threads."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise


class Workers(ThreadPoolExecutor):
    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        self._count, self._compiled = threads, set[object]()
        self.cpu_s = 0.0  # of all the work so far

    def share(self, work: partial[None], count: int, parts_each: int = 1) -> None:
        """Call `work(start, stop)` on parts of `range(count)`. Uneven work needs more parts."""

        def timed(part: tuple[int, int]) -> float:
            start_s = time.thread_time()
            work(*part)
            return time.thread_time() - start_s

        if work.func not in self._compiled:
            self._compiled.add(work.func)
            work(0, 0)  # untimed
        parts = max(min(self._count * parts_each, count), 1)
        edges = pairwise(count * part // parts for part in range(parts + 1))
        self.cpu_s += sum((self.map if min(self._count, parts) > 1 else map)(timed, edges))

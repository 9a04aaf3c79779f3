"""`make bench`: ours beside each installed peer, from one run, and growth at ten times the size.

The `bench_*` modules give each part in full.
"""

from itertools import chain

from rich.console import Console

from benchmarks import (
    bench_bulletml,
    bench_film,
    bench_gym,
    bench_racing_line,
    bench_reuse,
    bench_schlieren,
    bench_ticks,
    growth,
)
from benchmarks.rows import print_rows

PARTS = (
    bench_ticks,
    bench_gym,
    bench_racing_line,
    bench_reuse,
    bench_bulletml,
    bench_film,
    bench_schlieren,
)


def measured(part):
    Console(stderr=True).print(f"Measuring {part.__name__} ...")
    return list(part.rows())


if __name__ == "__main__":
    print_rows(list(chain.from_iterable(map(measured, PARTS))))
    growth.main()

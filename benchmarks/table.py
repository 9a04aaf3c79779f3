"""`make bench`: rates beside each installed peer, and the cost of everything that users call.

The `bench_*` modules give each part of the first table in full.
"""

import argparse
import sys
from importlib import import_module

from rich.console import Console

from benchmarks.entries.compare import RELEASE_0_2_0, print_costs
from benchmarks.entries.worker import entries
from benchmarks.rows import print_rows

PARTS = (
    "bench_ticks",
    "bench_gym",
    "bench_racing_line",
    "bench_reuse",
    "bench_bulletml",
    "bench_film",
    "bench_schlieren",
)


def peer_rows(parts):
    for part in parts:
        Console(stderr=True).print(f"Measuring {part} ...")
        yield from import_module(f"benchmarks.{part}").rows()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="texts in rows' names, or parts such as bench_gym")
    parser.add_argument("--against", default=RELEASE_0_2_0, help="a git revision or a checkout")
    parser.add_argument("--seed", type=int, default=0, help="picks the inputs")
    parser.add_argument("--warm", action="store_true", help="all is compiled: run commands once")
    options = parser.parse_args()
    names, rows = options.names, entries(options.names)
    parts = [part for part in PARTS if not names or part in names]
    if not (parts or rows):
        parser.error(f"no row has such a name; there are {', '.join(e.name for e in entries([]))}")
    if parts:
        print_rows(list(peer_rows(parts)))
    if rows and not print_costs(rows, options.against, options.seed, options.warm):
        sys.exit(1)


if __name__ == "__main__":
    main()

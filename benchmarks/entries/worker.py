"""Measure rows with whichever pilotlab is imported, and print a line of JSON for each."""

import json
import os
import resource
import sys
import time
import traceback
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from numba.core.event import install_recorder

from benchmarks.entries.calls import CALLS
from benchmarks.entries.commands import COMMANDS, ON_REQUEST, Cost, Files, megabytes
from benchmarks.entries.requests import REQUESTS

_ENOUGH_S = 0.05  # anything quicker is repeated, and the least time counts
_MOST_ROUNDS = 5
_COMPILED = 3  # the row starts anew, so that the compiler's time and memory do not count


class Entry(NamedTuple):
    name: str
    sizes: str  # the small and the large one; empty if there is only one
    measure: object  # takes `Files`, and gives a `Cost`
    is_command: bool


def _call_cost(prepare, files: Files) -> Cost:
    times_s = []
    while sum(times_s) < _ENOUGH_S and len(times_s) < _MOST_ROUNDS:
        work = prepare(files)
        began_s = time.process_time()
        work()
        times_s.append(time.process_time() - began_s)
    return Cost(min(times_s), megabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss))


def entries(wanted: list[str]) -> list[Entry]:
    """Those whose names hold one of these texts, or else all the usual ones."""
    found = [
        Entry(command.name, command.sizes, partial(Files.execute, command=command), True)
        for command in COMMANDS + (ON_REQUEST if wanted else [])
    ]
    for name, sizes, prepare in CALLS + REQUESTS:
        found.append(Entry(name, sizes, partial(_call_cost, prepare), False))
    return [entry for entry in found if not wanted or any(text in entry.name for text in wanted)]


def _report(entry: Entry, sizes: list[Files], is_warm: bool, *, may_retry: bool) -> int:
    """The exit status of the row's process."""
    costs, fault = [], None
    try:
        with install_recorder("numba:compile") as compilations:
            if not (is_warm and entry.is_command):
                entry.measure(sizes[0])  # compiles, or loads what was compiled
            for files in sizes[: 2 if entry.sizes else 1]:
                costs.append(entry.measure(files))
        if compilations.buffer and may_retry:
            return _COMPILED
    except Exception:
        fault = traceback.format_exc(-2)
    print(json.dumps([costs, fault]), flush=True)
    return 0


def _in_child(report) -> int:
    """So that each row has a peak of memory of its own."""
    if not (child := os.fork()):
        os._exit(report())
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def main(folder: str, seed: int, is_warm: bool) -> None:
    """It measures each row that standard input names."""
    for library in ("scipy.interpolate", "shapely"):
        import_module(library)
    sizes = [Files(Path(folder, str(is_large)), is_large, seed) for is_large in (False, True)]
    for line in sys.stdin:
        entry = next(entry for entry in entries([line.strip()]) if entry.name == line.strip())
        report = partial(_report, entry, sizes, is_warm)
        status = _in_child(partial(report, may_retry=True))
        if status == _COMPILED:
            status = _in_child(partial(report, may_retry=False))
        if status:
            print(json.dumps([[], "the process died"]), flush=True)


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))

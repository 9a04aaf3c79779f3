"""The demo: a short training run on a bundled track, in a folder of its own."""

from collections.abc import Callable
from itertools import count
from pathlib import Path

from pilotlab.core.files import StrPath
from pilotlab.race.track.load import load_track
from pilotlab.race.train.evolution import Tally
from pilotlab.race.train.job import Request
from pilotlab.race.train.run import TrainResult, train

_TRACK = "meadow"
_TICKS = 40_000_000


def run_demo(
    out: StrPath | None = None,
    *,
    threads: int | None = None,
    force: bool = False,
    on_progress: Callable[[Tally, int], None] | None = None,
) -> TrainResult:
    """Without `out`, it trains in a `new_folder`."""
    return train(
        [load_track(_TRACK)],
        out or new_folder(),
        Request(ticks=_TICKS),
        threads=threads,
        force=force,
        on_progress=on_progress,
    )


def new_folder() -> Path:
    """Make the first of `runs/demo-1`, `runs/demo-2`, ... that is free."""
    parent = Path("runs")
    parent.mkdir(exist_ok=True)
    numbers = count(1)
    while True:
        folder = parent / f"demo-{next(numbers)}"
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        return folder

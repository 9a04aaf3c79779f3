"""Training's live progress: a bar on a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from pilotlab.cli.output import console, say

if TYPE_CHECKING:
    from pilotlab.race.train.evolution import Tally

_LOG_EVERY_S = 5.0


@contextmanager
def training_progress() -> Iterator[Callable[["Tally", int], None]]:
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    text = TextColumn("{task.description}", markup=False)
    bar = Progress(BarColumn(16), TaskProgressColumn(), text, console=console, transient=True)
    task = bar.add_task("")
    began: tuple[float, int] | None = None
    log_at = 0.0

    def show(tally: "Tally", budget: int) -> None:
        nonlocal began, log_at
        now = time.monotonic()
        if began is None:
            began, log_at = (now, tally.ticks), now + _LOG_EVERY_S / 5
            if console.is_interactive:
                shown.enter_context(bar)
            return
        rate = (tally.ticks - began[1]) / max(now - began[0], 1e-9)
        left = timedelta(seconds=round(max(budget - tally.ticks, 0) / rate))
        line = f"{_best(tally)}, {rate / 1e6:,.1f} M ticks/s, {left} left"
        bar.update(task, description=line, completed=tally.ticks, total=budget)
        if not console.is_interactive and now >= log_at:
            say(f"{tally.ticks / budget:4.0%} generation {tally.generation:,}: {line}")
            log_at = now + _LOG_EVERY_S

    with ExitStack() as shown:
        yield show


def _best(tally: "Tally") -> str:
    if tally.best and tally.best.lap_s:
        return f"best lap {tally.best.lap_s:.2f} s"
    return f"best {tally.best.progress if tally.best else 0:.0%} of a lap"

"""The inspector beside a training run, for `race train --watch` and the demo."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from pilotlab.cli import view
from pilotlab.cli.output import say

if TYPE_CHECKING:
    from pilotlab.race.train.evolution import Tally

OnProgress = Callable[["Tally", int], None]


@contextmanager
def watching(
    folder: Path, *, wanted: bool, stay: bool
) -> Iterator[Callable[[OnProgress], OnProgress]]:
    """Yield a wrapper for a run's `on_progress`, which opens the inspector on `folder`.

    It opens at the first report, when the run has been accepted and the folder is its own.
    With `stay`, a block that ends well leaves the page served until Ctrl-C.
    """
    opened = False

    def watched(on_progress: OnProgress) -> OnProgress:
        def report(tally: "Tally", budget: int) -> None:
            nonlocal opened
            if wanted and not opened:
                from pilotlab.inspector.server import serving

                address = server.enter_context(serving([folder]))
                say(f"The inspector is at {address}")
                view.open_browser(address)
                opened = True
            on_progress(tally, budget)

        return report

    with ExitStack() as server:
        yield watched
        if opened and stay:
            view.wait_for_interrupt()

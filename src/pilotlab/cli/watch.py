"""The inspector beside a training run, for `race train --watch` and the demo."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pilotlab.cli.output import say
from pilotlab.inspector import launch


@contextmanager
def watching(*, wanted: bool, stay: bool) -> Iterator[Callable[[Path], None]]:
    """Yield a run's `on_start`, which opens the inspector on the folder in which the run grows.

    With `stay`, a block that ends well leaves the page served until Ctrl-C.
    """
    opened = False

    def on_start(stage: Path) -> None:
        nonlocal opened
        if wanted:
            from pilotlab.inspector.server import serving

            address = server.enter_context(serving([stage]))
            say(f"The inspector is at {address}")
            launch.open_browser(address)
            opened = True

    with ExitStack() as server:
        yield on_start
        if opened and stay:
            launch.wait_for_interrupt()

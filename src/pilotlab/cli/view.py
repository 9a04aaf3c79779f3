"""`pilotlab view`."""

import os
import sys
import threading
import time
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from pilotlab.cli.output import say


def view(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="PATH",
            help="Recordings, training folders, tracks, policies, or folders that hold them.",
            show_default=False,
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(
            "--port",
            min=0,
            max=65535,
            metavar="N",
            help="Listen on this port.",
            show_default="8642, or a free one",
        ),
    ] = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the page's address.")
    ] = False,
    prediction_reuse: Annotated[
        bool | None,
        typer.Option(
            "--prediction-reuse/--no-prediction-reuse",
            help="Analyse shmup recordings in the optimized mode, or in the reference mode.",
            show_default="as recorded",
        ),
    ] = None,
) -> None:
    """Open the inspector in a browser, to replay and compare drives and shmup runs."""
    show(paths or [], port=port, browser=not no_browser, prediction_reuse=prediction_reuse)


def show(
    paths: Sequence[Path],
    *,
    port: int | None = None,
    browser: bool = True,
    prediction_reuse: bool | None = None,
) -> None:
    """Serve `paths`, open the page if there is a browser, and return at Ctrl-C."""
    from pilotlab.inspector.server import serving

    with (
        suppress(KeyboardInterrupt),
        serving(paths, port, prediction_reuse=prediction_reuse) as address,
    ):
        typer.echo(f"The inspector is at {address}")
        if browser:
            open_browser(address)
        wait_for_interrupt()


def open_browser(address: str) -> None:
    if _has_browser():
        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()


def wait_for_interrupt() -> None:
    with suppress(KeyboardInterrupt):
        say("Press Ctrl-C to stop.")
        while True:
            time.sleep(0.5)  # unlike a wait on a lock, Ctrl-C ends this on every platform


def can_show() -> bool:
    """Whether there is a browser to open the page, and a terminal from which to stop the server."""
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout)) and _has_browser()


def _has_browser() -> bool:
    # Without a display, `webbrowser` would settle for a text browser, which cannot run the page.
    hints = ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")
    if sys.platform not in ("darwin", "win32") and not any(map(os.environ.get, hints)):
        return False
    try:
        webbrowser.get()
    except webbrowser.Error:
        return False
    return True

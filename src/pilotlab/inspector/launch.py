"""Start the inspector for a person: print its address, open a browser, and wait for Ctrl-C."""

import html
import os
import sys
import threading
import time
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from pilotlab.race.track.options import PlacesOption, PointOption, StartOption

_BROWSER_STARTS_S = 60
_REDIRECT = """<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url={0}">
<title>pilotlab inspector</title>
<a href="{0}">Open the inspector</a>
"""


def view(
    *paths: str | os.PathLike[str],
    port: int | None = None,
    browser: bool = True,
    start: StartOption = None,
    reverse: bool = False,
    despeckle: bool = False,
    close_gaps: float | None = None,
    finish: PointOption = None,
    via: PlacesOption = None,
    wall: PlacesOption = None,
    prediction_reuse: bool | None = None,
    on_progress: Callable[[float], None] | None = None,
) -> None:
    """Show recordings and training runs in a browser, and return at Ctrl-C.

    `paths` are recordings, ROS bags, training folders, tracks, policies, or folders that hold them.
    It prints the page's address, which holds the secret that lets you in, and opens it unless
    `browser` is false. The other options are as for `serving`, which does not wait.
    """
    from pilotlab.inspector.server import serving

    with (
        suppress(KeyboardInterrupt),
        serving(
            paths,
            port,
            start=start,
            reverse=reverse,
            despeckle=despeckle,
            close_gaps=close_gaps,
            finish=finish,
            via=via,
            wall=wall,
            prediction_reuse=prediction_reuse,
            on_progress=on_progress,
        ) as address,
    ):
        print(f"The inspector is at {address}", flush=True)
        if browser:
            open_browser(address)
        wait_for_interrupt()


def open_browser(address: str) -> None:
    """By way of a private file, since every user can read a browser's command line.

    A ticket for one use would not do: whoever saw it there could use it before the browser did.
    """
    if not _has_browser():
        return
    # A browser that is a snap, as Ubuntu's are, reads only the visible files of the home folder.
    parent = Path.home() if sys.platform == "linux" else None
    with suppress(OSError):  # the address has been printed
        folder = TemporaryDirectory(prefix="pilotlab-opening-", dir=parent)  # also removed at exit
        page = Path(folder.name, "inspector.html")
        page.write_text(_REDIRECT.format(html.escape(address)), encoding="utf-8")
        for thread in (
            threading.Thread(target=webbrowser.open, args=(page.as_uri(),)),  # it may not return
            threading.Timer(_BROWSER_STARTS_S, folder.cleanup),
        ):
            thread.daemon = True
            thread.start()


def wait_for_interrupt() -> None:
    with suppress(KeyboardInterrupt):
        print("Press Ctrl-C to stop.", file=sys.stderr, flush=True)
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

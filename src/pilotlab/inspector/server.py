"""Serve the inspector on loopback."""

import os
import secrets
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import uvicorn

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.inspector.app import make_app
from pilotlab.inspector.bags import with_bags_imported
from pilotlab.inspector.library import Library
from pilotlab.race.track.options import PlacesOption, PointOption, StartOption, map_options

HOST = "127.0.0.1"
USUAL_PORT = 8642
_MAX_PORT = 65535
_STOP_S = 1.0


@contextmanager
def serving(
    paths: StrPath | Sequence[StrPath] = (),
    port: int | None = None,
    *,
    start: StartOption = None,
    reverse: bool = False,
    despeckle: bool = False,
    close_gaps: float | None = None,
    finish: PointOption = None,
    via: PlacesOption = None,
    wall: PlacesOption = None,
    prediction_reuse: bool | None = None,
    on_progress: Callable[[float], None] | None = None,
) -> Iterator[str]:
    """Serve what is below `paths` while the block runs, and yield the page's address.

    The address holds a new secret, and whoever has it can read those files. Without a `port` it
    takes 8642, or else any that is free. `prediction_reuse` presets the mode in which shmup
    recordings are analysed; by default it is the recorded one. A ROS bag is first imported, which
    `on_progress` follows as for `race.import_bag`.

    The track options, from `start` to `wall`, are as for `race.load_track`. They apply to the
    tracks among `paths`, or else to any that is picked, and to the one that a log of poses holds.
    """
    options = map_options(start, reverse, despeckle, close_gaps, finish, via, wall)
    paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    for path in paths:
        if not isinstance(path, str | os.PathLike):
            cause = f"must name files or folders, not a {type(path).__name__}; save it with `out=`"
            raise InputError(cause, place="paths")
    with (
        with_bags_imported(paths, options, on_progress) as shown,
        _serving(Library(shown, prediction_reuse, options), port) as address,
    ):
        yield address


@contextmanager
def _serving(library: Library, port: int | None) -> Iterator[str]:
    secret = secrets.token_hex(24)
    app = make_app(library, secret)
    config = uvicorn.Config(
        app, log_config=None, access_log=False, lifespan="off", ws="none", proxy_headers=False
    )
    server = uvicorn.Server(config)
    with _listen(port) as listener:
        # A daemon, so that Ctrl-C need not wait for a drive or a compilation to end.
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://{HOST}:{listener.getsockname()[1]}/?token={secret}"
        finally:
            server.should_exit = True
            thread.join(_STOP_S)


def _listen(port: int | None) -> socket.socket:
    if port is not None and not 0 <= port <= _MAX_PORT:
        raise InputError(f"must be from 0 to {_MAX_PORT}", place="port")
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return socket.create_server((HOST, 0))
        reason = str(error.strerror).partition(" (")[0].lower()
        cause = f"cannot listen on port {port} ({reason}); leave `port=` out to get a free one"
        raise InputError(cause, place="port") from None

"""Servers for the browser's tests."""

from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlsplit

from pilotlab.core.errors import InputError
from pilotlab.inspector import server

_known_ports = []


@contextmanager
def serving(paths, **options):
    """If one is free, on a port from which the browser has kept the page's files."""
    with ExitStack() as running:
        for port in _known_ports:
            with suppress(InputError):
                address = running.enter_context(server.serving(paths, port, **options))
                break
        else:
            address = running.enter_context(server.serving(paths, 0, **options))
            _known_ports.append(urlsplit(address).port)
        yield address

"""Saving a route as a table."""

from pathlib import Path

from pilotlab.core.errors import InputError, UnavailableError
from pilotlab.core.files import StrPath, refuse_overwrite, write_bytes
from pilotlab.race.route.model import Route


def check_destination(out: StrPath, force: bool) -> None:
    refuse_overwrite(Path(out), force)
    if Path(out).suffix.lower() != ".csv":
        raise InputError("the name of a route must end in .csv", out)


def write_route(route: Route, out: StrPath, *, force: bool = False) -> None:
    """Numbers keep every digit, so that the certificate holds for the file as it is read back."""
    check_destination(out, force)
    if not route.available:
        raise UnavailableError(f"{route.place}: {route.reason}")
    rows = (f"{x!r},{y!r},{i}\n" for (x, y), i in zip(route.points, route.pieces, strict=True))
    write_bytes(Path(out), "".join(("x_m,y_m,piece\n", *rows)).encode())

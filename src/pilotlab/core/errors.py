"""The two kinds of failure that a user is told about without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from os import PathLike


class InputError(ValueError):
    """A file or an option is wrong. It has a `cause`, and may have a `file` and a `place`.

    Without a file, the place is the name of a parameter. Commands exit with status 2.
    """

    def __init__(
        self, cause: str, file: str | PathLike[str] | None = None, place: str | None = None
    ) -> None:
        super().__init__(": ".join(str(part) for part in (file, place, cause) if part))
        self.cause = cause
        self.file = file
        self.place = place


class UnavailableError(RuntimeError):
    """The input is fine, but the work could not be done. Commands exit with status 1."""


def suggest(word: str, known: Iterable[str]) -> str:
    """The tail of a message about an unknown name: the likely one, or else all of them."""
    names = list(known)
    close = get_close_matches(word.lower(), names, n=1)
    return f"did you mean '{close[0]}'?" if close else f"expected one of {', '.join(names)}"


def needs_extra(what: str, extra: str) -> str:
    return (
        f"{what} needs the extra '{extra}'; in pilotlab's folder, run: pip install \".[{extra}]\""
    )

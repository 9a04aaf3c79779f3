"""Windows refuses to replace or remove a file while any program has it open, and to open a file
while it is being replaced. Most such refusals last for a moment, so these calls try again.
"""

import errno
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, TypeVar

T = TypeVar("T")

READER_S = 10.0  # ample for the inspector to read a file, or for a virus scanner
MOMENT_S = 1.0

_REFUSALS_PASS = os.name == "nt"  # elsewhere, a refusal is about rights
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.001, 0.1


class HeldOpenError(PermissionError):
    """`advice` says what became of the new file, or what to do."""

    def __init__(self, path: Path, advice: str = "close it there, and try again") -> None:
        cause = f"is open in another program, or read-only; {advice}"
        super().__init__(errno.EACCES, cause, str(path))

    def __reduce__(self) -> tuple[type[PermissionError], tuple[object, ...]]:
        return PermissionError, (self.errno, self.strerror, self.filename)


def open_to_read(path: Path) -> BinaryIO:
    return _patiently(lambda: path.open("rb"), MOMENT_S)


def move_over(source: Path, target: Path, wait_s: float = READER_S) -> None:
    """If it is refused, both files stay as they are."""
    _change(target, lambda: source.replace(target), wait_s)


def remove(path: Path) -> None:
    """A file that is not there is no error."""
    _change(path, lambda: path.unlink(missing_ok=True), READER_S)


def _change(path: Path, action: Callable[[], object], wait_s: float) -> None:
    try:
        _patiently(action, wait_s)
    except PermissionError:
        if _REFUSALS_PASS:
            raise HeldOpenError(path) from None
        raise


def _patiently(action: Callable[[], T], wait_s: float) -> T:
    waited_s, pause_s = 0.0, _FIRST_PAUSE_S
    while True:
        try:
            return action()
        except PermissionError:
            if not _REFUSALS_PASS or waited_s >= wait_s:
                raise
        time.sleep(pause_s)
        waited_s, pause_s = waited_s + pause_s, min(2 * pause_s, _LONGEST_PAUSE_S)

"""Volumes, meshes and pictures from other programs' files, each within its limits."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pilotlab.core.errors import InputError, UnavailableError
from pilotlab.files.inputs import note_inputs


@contextmanager
def reading(path: Path, noun: str, limit_bytes: int) -> Iterator[None]:
    """Refuse a missing or oversized file, and report a library's failure on it as bad input."""
    note_inputs(path)
    try:
        if not path.is_file():
            raise InputError("is not a file" if path.exists() else "no such file", path)
        if path.stat().st_size > limit_bytes:
            raise InputError(f"is larger than the limit of {limit_bytes // 2**20:,} MiB", path)
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, UnavailableError):
        raise
    except Exception as error:  # the libraries raise nearly every kind on a damaged file
        cause = str(error)[:200] or type(error).__name__
        raise InputError(f"cannot be read as {noun} ({cause})", path) from None

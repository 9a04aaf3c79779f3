"""The files that a playtest is given."""

import os
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.inputs import note_inputs
from pilotlab.shmup.bulletml.parser import bundled_patterns, load_pattern

MAX_FILES = 10_000

_LOG_SUFFIXES = (".csv", ".tsv")
_SUFFIXES = (".xml", ".bulletml", ".bml", *_LOG_SUFFIXES)


def is_log(file: StrPath) -> bool:
    return Path(file).suffix.lower() in _LOG_SUFFIXES


def find_files(names: Iterable[StrPath], out: StrPath | None) -> list[str]:
    """Files and bundled names as they are, and the patterns and logs anywhere in each folder."""
    files: dict[str, None] = {}
    for name in names:
        if Path(name).is_dir():
            files.update(
                dict.fromkeys(_in_folder(Path(name), None if out is None else Path(out).resolve()))
            )
            continue
        if not Path(name).is_file() and str(name).lower() not in bundled_patterns():
            load_pattern(name)  # says what is wrong with the name
        files[os.fspath(name)] = None
    if not 1 <= len(files) <= MAX_FILES:
        raise InputError(f"give between 1 and {MAX_FILES:,} patterns")
    note_inputs(*files)  # the threads that read them are outside the call's guard
    return list(files)


def short_names(files: list[str]) -> list[str]:
    """Without the folders that all share."""
    parts = [Path(file).parts for file in files]
    folders = zip(*(each[:-1] for each in parts if len(each) > 1), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, folders)))
    return [as_text(Path(*each[shared:-1], each[-1]).as_posix()) for each in parts]


def as_text(name: StrPath) -> str:
    """A file's name may be any bytes, which JSON cannot hold."""
    return os.fspath(name).encode(errors="backslashreplace").decode()


def _in_folder(folder: Path, out: Path | None) -> list[str]:
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".") and Path(parent, name).resolve() != out
        ]
        paths = (Path(parent, name) for name in names if not name.startswith("."))
        found += (path for path in paths if path.suffix.lower() in _SUFFIXES and path.is_file())
        if len(found) > MAX_FILES:
            raise InputError(f"holds more than the limit of {MAX_FILES:,} patterns", folder)
    if not found:
        raise InputError(f"holds no pattern or log ({', '.join(_SUFFIXES)})", folder)
    return [str(path) for path in sorted(found)]

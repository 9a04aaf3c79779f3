"""Find a picture or arrays in a film's folder that are not those of its recording."""

import hashlib
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from pilotlab.blackbox.verification import Difference, Found, first_difference
from pilotlab.film.folder import ARRAYS_FILE, PICTURE_FILE
from pilotlab.film.record.recording import FilmRecording, RecordedFrame


def first_stray(folder: Path, recording: FilmRecording) -> Difference | None:
    """The re-run has confirmed the recording. A file that is not there is no difference."""
    for number, frame in enumerate(recording.frames):
        if difference := first_difference(_strays(folder, number, frame), frame=number):
            return difference
    return None


def _strays(folder: Path, number: int, frame: RecordedFrame) -> Found:
    picture, arrays = (folder / name.format(number) for name in (PICTURE_FILE, ARRAYS_FILE))
    if picture.is_file() and picture.read_bytes() != frame.png:
        yield picture.name, "another picture", "the one in the recording"
    if arrays.is_file() and not _holds(arrays, frame.hashes):
        yield arrays.name, "other arrays", "those in the recording"


def _holds(path: Path, hashes: dict[str, str]) -> bool:
    with (
        suppress(OSError, ValueError, EOFError, TypeError, zipfile.BadZipFile),
        np.load(path) as file,
    ):
        shared = hashes.keys() & set(file)
        found = {name: hashlib.sha256(file[name].tobytes()).hexdigest() for name in shared}
        return bool(found) and found.items() <= hashes.items()
    return False

"""Open, verify and export a recording. Only verifying loads a simulator."""

from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from pilotlab.core.errors import InputError
from pilotlab.core.files import StrPath, refuse_overwrite, replacing
from pilotlab.race.record.exchange import encode_log
from pilotlab.race.record.recording import RaceRecording, open_race
from pilotlab.race.record.table import write_csv

if TYPE_CHECKING:
    from pilotlab.race.record.verify import Verification

Source = RaceRecording | StrPath | bytes


class Export(msgspec.Struct, frozen=True):
    out: str
    samples: int
    cut: bool
    notes: tuple[str, ...]


def open_recording(source: Source, *, name: str = "recording") -> RaceRecording:
    """A file, a training folder, or a file's bytes, which messages then call `name`.

    A recording of a world other than race is refused, with that world's name.
    """
    return source if isinstance(source, RaceRecording) else open_race(source, name=name)


def verify_recording(source: Source) -> "Verification":
    """Re-run a recording, and find the first tick and field that differ."""
    recording = open_recording(source)
    from pilotlab.race.record.verify import verify_race

    return verify_race(recording)


def export_recording(source: Source, out: StrPath, *, force: bool = False) -> Export:
    """Write `out`, whole or not at all, in the format that its suffix names."""
    out = Path(out)
    write = _WRITERS.get(out.suffix.lower())
    if write is None:
        raise InputError(f"an export's name must end in {' or '.join(_WRITERS)}", out)
    refuse_overwrite(out, force)
    recording = open_recording(source)
    with replacing(out) as scratch:
        write(recording, scratch)
    notes = (recording.cut_note,) if recording.cut_note else ()
    return Export(str(out), len(recording.log.frames), recording.cut, notes)


def _write_csv(recording: RaceRecording, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(recording.columns, file)


def _write_json(recording: RaceRecording, path: Path) -> None:
    with path.open("wb") as file:
        file.writelines(encode_log(recording.log))


_WRITERS = {".csv": _write_csv, ".json": _write_json}

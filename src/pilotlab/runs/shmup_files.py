"""Exports of a shmup recording."""

from pilotlab.core.errors import UnavailableError
from pilotlab.core.files import replacing
from pilotlab.runs.exports import Export, Target
from pilotlab.shmup.play.export import WRITERS
from pilotlab.shmup.play.recording import ShmupRecording


def export_shmup(recording: ShmupRecording, target: Target) -> Export:
    notes = (recording.cut_note,) if recording.cut_note else ()
    report = Export(str(target.path), len(recording.messages), recording.cut, notes)
    if target.is_video:
        raise UnavailableError(f"{recording.name}: a shmup recording exports as .csv or .json")
    with replacing(target.path) as scratch:
        WRITERS[target.suffix](recording, scratch)
    return report

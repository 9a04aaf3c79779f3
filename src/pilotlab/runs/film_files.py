"""Exports of a film recording."""

from pilotlab.core.errors import InputError
from pilotlab.core.footage import VideoOptions
from pilotlab.files.writing import replacing
from pilotlab.film.record.export import WRITERS, write_video
from pilotlab.film.record.recording import FilmRecording
from pilotlab.runs.exports import Export, Target


def export_film(recording: FilmRecording, target: Target) -> Export:
    notes = (recording.cut_note,) if recording.cut_note else ()
    count, options = len(recording.frames), target.video
    if not target.is_video:
        with replacing(target.path) as scratch:
            WRITERS[target.suffix](recording, scratch)
        return Export(str(target.path), count, recording.cut, notes)
    if options != VideoOptions(fps=options.fps):
        cause = "a film's video is its recorded pictures; of the options, only --fps applies"
        raise InputError(cause, recording.name)
    fps = recording.outline.film.fps if options.fps is None else options.fps
    frames = write_video(recording, target.path, fps)
    return Export(str(target.path), count, recording.cut, notes, frames, fps)

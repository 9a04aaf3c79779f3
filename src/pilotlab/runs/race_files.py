"""Exports of the race world: a recording in any format, and a training folder's video."""

from functools import partial
from pathlib import Path

from pilotlab.core.errors import UnavailableError
from pilotlab.files.writing import replacing
from pilotlab.race.record.exchange import encode_log
from pilotlab.race.record.recording import RaceRecording
from pilotlab.race.record.table import write_csv
from pilotlab.runs.exports import Export, Target


def export_race(recording: RaceRecording, target: Target) -> Export:
    notes = (recording.cut_note,) if recording.cut_note else ()
    report = Export(str(target.path), len(recording.log.frames), recording.cut, notes)
    if target.is_video:
        from pilotlab.race.lab.video import recording_footage

        return target.write_video(partial(recording_footage, recording), report)
    with replacing(target.path) as scratch:
        if target.suffix == ".csv":
            with scratch.open("w", encoding="utf-8", newline="") as table:
                write_csv(recording.columns, table)
        else:
            with scratch.open("wb") as file:
                file.writelines(encode_log(recording.log))
    return report


def export_generations(folder: Path, target: Target) -> Export:
    from pilotlab.race.lab.generations import race_generations
    from pilotlab.race.lab.video_generations import generations_footage

    race = race_generations(folder)
    if not race.champions:
        raise UnavailableError(f"{folder}: holds no champion yet")
    note = (
        f"Fresh drives of the champions of {len(race.champions)} of"
        f" {race.history[-1].generation:,} generations. For the best lap, export best.mcap."
    )
    report = Export(str(target.path), len(race.ticks), False, (note,))
    return target.write_video(partial(generations_footage, race), report)

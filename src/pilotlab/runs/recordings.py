"""Open, verify and export a recording of any world. Opening one loads no simulator."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from pilotlab.blackbox.reader import Recording
from pilotlab.blackbox.verification import Verification
from pilotlab.core.errors import InputError
from pilotlab.core.footage import OnFrame, VideoOptions
from pilotlab.core.video import VIDEO_SUFFIXES
from pilotlab.files import StrPath
from pilotlab.files.writing import refuse_overwrite
from pilotlab.film.record.recording import FilmRecording, is_film_folder, open_film
from pilotlab.race.record.recording import RaceRecording, open_race
from pilotlab.race.train.history import HISTORY_FILE
from pilotlab.runs.exports import Export, Target
from pilotlab.runs.film_files import export_film
from pilotlab.runs.race_files import export_generations, export_race
from pilotlab.runs.shmup_files import export_shmup
from pilotlab.shmup.play.recording import ShmupRecording, open_shmup

Opened = RaceRecording | ShmupRecording | FilmRecording
Source = Opened | StrPath | bytes

SUFFIXES = (".csv", ".json", *VIDEO_SUFFIXES)


def recording_world(source: StrPath | bytes) -> str:
    """Of an MCAP file or a film's folder. Anything else is for the race reader to judge."""
    if isinstance(source, bytes) or Path(source).is_file():
        with suppress(InputError):
            return Recording(source).provenance.world
    elif is_film_folder(source) and not Path(source, HISTORY_FILE).exists():
        return "film"
    return "race"


def open_recording(source: Source, *, name: str = "recording") -> Opened:
    """A file, a run's folder, or a file's bytes, which messages then call `name`."""
    if isinstance(source, Opened):
        return source
    match recording_world(source):
        case "race":
            return open_race(source, name=name)
        case "shmup":
            return open_shmup(source, name=name)
        case "film":
            return open_film(source, name=name)
        case world:
            raise unknown_world(world, name if isinstance(source, bytes) else source)


def verify_recording(source: Source) -> Verification[Any]:
    """Re-run a recording, and find the first moment and field that differ."""
    match open_recording(source):
        case RaceRecording() as race:
            from pilotlab.race.record.verify import verify_race

            return verify_race(race)
        case ShmupRecording() as shmup:
            from pilotlab.shmup.play.verify import verify_shmup

            return verify_shmup(shmup)
        case FilmRecording() as film:
            from pilotlab.film.record.verify import verify_film

            return verify_film(film)


def export_recording(
    source: Source,
    out: StrPath,
    *,
    force: bool = False,
    video: VideoOptions | None = None,
    on_frame: OnFrame | None = None,
) -> Export:
    """Write `out`, whole or not at all, in the format that its suffix names.

    A training folder gives its best lap as a table or as JSON, and its race of generations as a
    video. `on_frame` gets the frames drawn so far, and their total.
    """
    target = Target(Path(out), video or VideoOptions(), on_frame)
    if target.suffix not in SUFFIXES:
        choices = f"{', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]}"
        raise InputError(f"an export's name must end in {choices}", out)
    if not target.is_video and target.video != VideoOptions():
        raise InputError(f"the options of a video need {' or '.join(VIDEO_SUFFIXES)}", out)
    refuse_overwrite(target.path, force)
    path = None if isinstance(source, Opened | bytes) else Path(source)
    if target.is_video and path and (path / HISTORY_FILE).exists():
        return export_generations(path, target)
    match open_recording(source):
        case RaceRecording() as race:
            return export_race(race, target)
        case ShmupRecording() as shmup:
            return export_shmup(shmup, target)
        case FilmRecording() as film:
            return export_film(film, target)


def unknown_world(world: str, file: StrPath) -> InputError:
    return InputError(f"is a {world} recording, which this pilotlab cannot open", file)

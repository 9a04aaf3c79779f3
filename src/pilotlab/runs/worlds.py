"""The one table of the worlds, which opening, verifying, exporting and the inspector all read."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from pilotlab.blackbox.reader import Recording
from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.film.record.recording import FilmRecording, is_film_folder, open_film
from pilotlab.race.record.recording import RaceRecording, open_race, skim_race
from pilotlab.race.run_files import HISTORY_FILE
from pilotlab.runs.exports import Export, Target, export_film, export_race, export_shmup
from pilotlab.shmup.play.recording import ShmupRecording, open_shmup

Opened = RaceRecording | ShmupRecording | FilmRecording


class World(NamedTuple):
    """Its view in the inspector is the package of its name there."""

    name: str
    recording: type
    open: Callable[..., Opened]
    export: Callable[[Any, Target], Export]
    verify: str  # by name, since importing it loads the compiler
    skim: Callable[..., Opened] | None = None  # opens one for a single pass, in little memory


WORLDS = {
    world.name: world
    for world in (
        World(
            "race",
            RaceRecording,
            open_race,
            export_race,
            "race.record.verify:verify_race",
            skim_race,
        ),
        World("shmup", ShmupRecording, open_shmup, export_shmup, "shmup.play.verify:verify_shmup"),
        World("film", FilmRecording, open_film, export_film, "film.record.verify:verify_film"),
    )
}


def world_of(source: Opened | StrPath | bytes, name: str = "recording") -> World:
    if isinstance(source, Opened):
        return next(world for world in WORLDS.values() if isinstance(source, world.recording))
    if (world := recording_world(source)) not in WORLDS:
        cause = f"is a {world} recording, which this pilotlab cannot open"
        raise InputError(cause, name if isinstance(source, bytes) else source)
    return WORLDS[world]


def recording_world(source: StrPath | bytes) -> str:
    """Of an MCAP file or a film's folder. Anything else is for the race reader to judge."""
    if isinstance(source, bytes) or Path(source).is_file():
        with suppress(InputError):
            return Recording(source).provenance.world
    elif is_film_folder(source) and not Path(source, HISTORY_FILE).exists():
        return "film"
    return "race"

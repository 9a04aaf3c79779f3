"""What can be filmed: a scene, a recorded drive, or the scene in a film's recording."""

from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.film.scene import Scene
from pilotlab.film.scene_file import MAX_FILE_BYTES, bundled_scenes, load_scene


class Filmed(NamedTuple):
    scene: Scene
    is_drive: bool = False
    notes: tuple[str, ...] = ()


def scene_to_film(
    source: StrPath, frames: int | None = None, fps: float | None = None, **shot: Any
) -> Filmed:
    """`shot` holds the settings of `drive_scene`, which only a race recording takes."""
    if Path(source).suffix.lower() in (".npy", ".nrrd", ".nhdr", ".vti"):
        raise InputError("is a volume; give it to film schlieren, or name it in a scene", source)
    if not _is_recording(Path(source)):
        scene = load_scene(source)
    else:
        from pilotlab.film.record.recording import FilmRecording
        from pilotlab.race.record.recording import RaceRecording
        from pilotlab.runs.onboard.scene import drive_scene, part_note
        from pilotlab.runs.recordings import open_recording

        match open_recording(source):
            case RaceRecording() as race:
                shot |= {} if fps is None else {"fps": fps}
                scene = drive_scene(race, frames=frames, **shot)
                asked = frames is not None or "seconds" in shot
                notes = (race.cut_note, None if asked else part_note(race, **shot))
                return Filmed(scene, True, tuple(filter(None, notes)))
            case FilmRecording() as film:
                scene = film.scene()
                scene = replace(scene, film=replace(scene.film, frames=len(film.frames)))
            case other:
                raise InputError(f"a {other.provenance.world} recording cannot be filmed", source)
    if shot:
        cause = "is a scene; --view, --start, --seconds and --haze are for a race recording"
        raise InputError(cause, source)
    return Filmed(scene if fps is None else replace(scene, film=replace(scene.film, fps=fps)))


def _is_recording(path: Path) -> bool:
    if path.is_dir():
        return str(path).lower() not in bundled_scenes()
    if path.suffix.lower() == ".json" and path.is_file():
        # A scene may be JSON too, but it cannot lack a camera.
        with path.open("rb") as file:
            text = file.read(MAX_FILE_BYTES)
        return b'"camera"' not in text and (b'"frames"' in text or b'"pilotlab-race"' in text)
    return path.suffix.lower() == ".mcap"

"""Film a recording: a recorded drive, or once more the scene in a film's recording."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.inputs import guarding_inputs
from pilotlab.film.checks import as_keywords
from pilotlab.film.output import FilmResult, render_film, with_film
from pilotlab.film.readers.volumes import SUFFIXES
from pilotlab.film.render import Frame
from pilotlab.film.scene import Scene
from pilotlab.film.scene_file import MAX_FILE_BYTES, bundled_scenes

if TYPE_CHECKING:
    from pilotlab.runs.worlds import Opened

DRIVE_ARRAY_PIXELS = 3_000_000  # in all frames; unasked, a longer film would fill the disk


def film_recording(
    source: "Opened | Scene | StrPath",
    out: StrPath | None = None,
    *,
    view: str | None = None,
    start: float | None = None,
    seconds: float | None = None,
    haze: float | None = None,
    frames: int | None = None,
    size: tuple[int, int] | None = None,
    antialias: int | None = None,
    fps: float | None = None,
    scheduler: str | None = None,
    priors: StrPath | None = None,
    budget: float | None = None,
    subtile_width: int | None = None,
    arrays: bool | None = None,
    record: bool = True,
    threads: int | None = None,
    force: bool = False,
    on_frame: Callable[[Frame, int], None] | None = None,
) -> FilmResult:
    """Film a race recording, or a training folder's best lap, with the curved-ray renderer.

    The `view` is "onboard" or "chase". It films `seconds` (5 by default) from `start`, through
    hot air whose index drops by `haze` at the road. A long drive keeps its arrays only with
    `arrays=True`. The other options, and the result, are those of `film.render_film`. A film's
    own recording is rendered again, and a scene is rendered as it is.
    """
    shot = _given(view=view, start_s=start, seconds=seconds, haze=haze)
    notes: list[str | None] = []
    with guarding_inputs():  # so that the film does not replace what is read here
        scene = _scene_or_drive(source)
        if isinstance(scene, Scene | str | Path):
            if shot:
                cause = "`view=`, `start=`, `seconds=` and `haze=` are for a race recording"
                raise InputError(f"{cause}, and this is a scene")
        else:
            from pilotlab.runs.onboard.scene import drive_scene, part_note

            drive = scene
            with as_keywords(start_s="start"):
                scene = drive_scene(drive, **shot, **_given(frames=frames, fps=fps))
            asked = frames is not None or seconds is not None
            notes += [drive.cut_note, None if asked else part_note(drive, start or 0.0)]
            frames, film = None, with_film(scene, size).film
            pixels = (film.frames or 1) * film.width * film.height
            if arrays is None and pixels > DRIVE_ARRAY_PIXELS:
                arrays = False
                notes.append("The arrays are left out; `arrays=True` keeps them.")
        result = render_film(
            scene,
            out,
            frames=frames,
            size=size,
            antialias=antialias,
            fps=fps,
            scheduler=scheduler,
            priors=priors,
            budget=budget,
            subtile_width=subtile_width,
            arrays=arrays is not False,
            record=record,
            threads=threads,
            force=force,
            on_frame=on_frame,
        )
    return replace(result, notes=(*filter(None, notes), *result.notes))


def _scene_or_drive(source: Any) -> Any:
    if isinstance(source, Scene) or (isinstance(source, str | Path) and _is_scene(Path(source))):
        return source
    # Only here, so that a scene does not wait for the other worlds to load.
    from pilotlab.film.record.recording import FilmRecording
    from pilotlab.race.record.recording import RaceRecording
    from pilotlab.runs.recordings import open_recording

    match open_recording(source):
        case RaceRecording() as drive:
            return drive
        case FilmRecording() as film:
            scene = film.scene()
            return replace(scene, film=replace(scene.film, frames=len(film.frames)))
        case other:
            raise InputError(f"a {other.provenance.world} recording cannot be filmed", other.name)


def _is_scene(path: Path) -> bool:
    if path.is_dir():
        return str(path).lower() in bundled_scenes()
    if path.suffix.lower() in SUFFIXES:
        raise InputError("is a volume; give it to film schlieren, or name it in a scene", path)
    if path.suffix.lower() == ".json" and path.is_file():
        # A scene may be JSON too, but it cannot lack a camera.
        with path.open("rb") as file:
            text = file.read(MAX_FILE_BYTES)
        return b'"camera"' in text or not (b'"frames"' in text or b'"pilotlab-race"' in text)
    return path.suffix.lower() != ".mcap"


def _given(**options: Any) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value is not None}

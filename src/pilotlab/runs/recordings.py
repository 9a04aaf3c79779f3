"""Open, verify and export a recording of any world. Opening one loads no simulator."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeGuard

from msgspec.structs import replace

from pilotlab.blackbox.verification import Verification
from pilotlab.core.errors import InputError
from pilotlab.core.footage import OnFrame, VideoOptions, View
from pilotlab.core.video import VIDEO_SUFFIXES
from pilotlab.files import StrPath
from pilotlab.files.handover import settle
from pilotlab.files.inputs import note_inputs
from pilotlab.files.writing import output_files
from pilotlab.film.record.recording import FilmRecording
from pilotlab.film.record.strays import first_stray
from pilotlab.race.logs.bag_files import refuse_bag
from pilotlab.race.run_files import HISTORY_FILE
from pilotlab.runs.exports import ROS_SUFFIX, Export, Target, export_generations
from pilotlab.runs.worlds import Opened, world_of

Source = Opened | StrPath | bytes

SUFFIXES = (".csv", ".json", ROS_SUFFIX, *VIDEO_SUFFIXES)


def open_recording(source: Source, *, name: str = "recording") -> Opened:
    """Open a recording of any world, from its file, its run's folder or its bytes.

    This starts no simulation. Messages about a recording given as bytes call it `name`.
    """
    return _open(source, name, skim=False)


def skim_recording(source: Source, *, name: str = "recording") -> Opened:
    """Open one to verify or export it. Its faults may show only then."""
    return _open(source, name, skim=True)


def _open(source: Source, name: str, skim: bool) -> Opened:
    if isinstance(source, Opened):
        note_inputs(source.name)
        return source
    if not isinstance(source, bytes):
        refuse_bag(source)
        settle(Path(source) if Path(source).is_dir() else Path(source).parent)
    world = world_of(source, name)
    return (world.skim if skim and world.skim else world.open)(source, name=name)


def verify_recording(source: Source, *, game: StrPath | None = None) -> Verification[Any]:
    """Run a recording again, and find the first moment and field that differ, if any.

    The pictures and arrays in a film's folder must match its recording too.
    It raises `UnavailableError` if the recording does not hold what a re-run needs. `game` is
    the memory map of a game in an emulator, which is needed unless it is a bundled one.
    """
    recording = skim_recording(source)
    world, options = world_of(recording), {} if game is None else {"memory_map": game}
    if options and world.name != "shmup":
        raise InputError("is only for the recording of a game in an emulator", place="game")
    result: Verification[Any] = resolve_name(f"pilotlab.{world.verify}")(recording, **options)
    if result.identical and isinstance(recording, FilmRecording) and _is_folder(source):
        return replace(result, first_difference=first_stray(Path(source), recording))
    return result


def _is_folder(source: Source) -> TypeGuard[StrPath]:
    return not isinstance(source, Opened | bytes) and Path(source).is_dir()


open, verify = open_recording, verify_recording


def export(
    recording: Source,
    out: StrPath,
    *,
    overlays: bool = False,
    speed: float = 1.0,
    fps: float | None = None,
    size: tuple[int, int] | None = None,
    camera: View | None = None,
    smooth: bool = True,
    force: bool = False,
    on_frame: OnFrame | None = None,
) -> Export:
    """Write a recording as a `.csv`, `.json`, `.mp4` or `.gif` file, whole or not at all.

    A race can also become an `.mcap` file of standard ROS 2 messages, with the extra `ros`.
    A training folder gives its best lap as a table or as JSON, and its race of generations as a
    video. The options from `overlays` to `smooth` are for a video, and `on_frame` is called with
    the number of its frames drawn so far, and their total.
    """
    video = VideoOptions(
        overlays=overlays, speed=speed, fps=fps, size=size, camera=camera, smooth=smooth
    )
    return export_recording(recording, out, force=force, video=video, on_frame=on_frame)


def export_recording(
    source: Source,
    out: StrPath,
    *,
    force: bool = False,
    video: VideoOptions | None = None,
    on_frame: OnFrame | None = None,
) -> Export:
    target = Target(Path(out), video or VideoOptions(), on_frame)
    if target.suffix not in SUFFIXES:
        choices = f"{', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]}"
        raise InputError(f"an export's name must end in {choices}", out)
    if not target.is_video and target.video != VideoOptions():
        raise InputError(f"the options of a video need {' or '.join(VIDEO_SUFFIXES)}", out)
    with output_files(out, force=force):
        if target.is_video and _is_folder(source) and Path(source, HISTORY_FILE).exists():
            return export_generations(Path(source), target)
        recording = skim_recording(source)
        if target.suffix == ROS_SUFFIX and world_of(recording).name != "race":
            raise InputError(f"only a race can be exported as {ROS_SUFFIX}", out)
        return world_of(recording).export(recording, target)

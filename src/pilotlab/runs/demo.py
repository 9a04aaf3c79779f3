"""The demo: a short training run on a bundled track with a film of it, and an autopilot run."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from pilotlab.core.errors import UnavailableError
from pilotlab.files import StrPath
from pilotlab.files.writing import refuse_overwrite, replacing
from pilotlab.race.train.evolution import Tally
from pilotlab.race.train.results import TrainResult
from pilotlab.race.train.run import evolve

AUTOPILOT_FILE = "autopilot.mcap"
FILM_FILE, VIDEO_FILE = "lap-film.mcap", "lap-film.mp4"

_TRACK = "meadow"
_TICKS = 40_000_000
_FILM_FRAMES, _FILM_FPS = 60, 20
_LEVEL = "gauntlet"
_FLIGHT = (
    "import sys; from pilotlab.shmup.play.campaign import play_levels; play_levels(*sys.argv[1:])"
)


def run_demo(
    out: StrPath | None = None,
    *,
    threads: int | None = None,
    force: bool = False,
    on_start: Callable[[Path], None] | None = None,
    on_progress: Callable[[Tally, int], None] | None = None,
    on_trained: Callable[[], None] | None = None,
    on_filming: Callable[[], None] | None = None,
) -> TrainResult:
    """Train in `out`, or in a `new_folder`, and leave the autopilot's run and the film there too.

    The autopilot flies in a second process, so that its planner compiles while the race trains.
    """
    folder = Path(out or new_folder())
    for name in (AUTOPILOT_FILE, FILM_FILE, VIDEO_FILE):
        refuse_overwrite(folder / name, force)
    with _flight(at_once=threads != 1) as land:
        result = evolve(
            _TRACK,
            ticks=_TICKS,
            out=folder,
            on_start=on_start,
            threads=threads,
            force=force,
            on_progress=on_progress,
        ).saved()
        if not result.interrupted:
            if on_trained:
                on_trained()
            with replacing(folder / AUTOPILOT_FILE) as scratch:
                shutil.copyfile(land(), scratch)
            if on_filming:
                on_filming()
            _film_lap(folder, threads)
    return result


def _film_lap(folder: Path, threads: int | None) -> None:
    """The first seconds of the best lap, at one ray a pixel to keep the wait short."""
    from pilotlab.film.output import render_film
    from pilotlab.runs.onboard.scene import drive_scene

    scene = drive_scene(folder, view="chase", frames=_FILM_FRAMES, fps=_FILM_FPS)
    scene = replace(scene, film=replace(scene.film, antialias=1))
    with tempfile.TemporaryDirectory() as out:
        film = render_film(scene, out, arrays=False, threads=threads)
        for made, name in ((film.video, VIDEO_FILE), (film.recording, FILM_FILE)):
            if made:
                with replacing(folder / name) as scratch:
                    shutil.copyfile(made, scratch)


@contextmanager
def _flight(*, at_once: bool) -> Iterator[Callable[[], Path]]:
    """Yields a call that waits for the recording. Leaving the block stops the flight."""
    with ExitStack() as stack:
        recording = Path(stack.enter_context(tempfile.TemporaryDirectory()), AUTOPILOT_FILE)

        def start() -> "subprocess.Popen[str]":
            # With -P, no file in the working folder can stand in for a module.
            command = [sys.executable, "-P", "-c", _FLIGHT, _LEVEL, str(recording)]
            child = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, errors="replace")
            stack.enter_context(child)
            stack.callback(child.kill)
            return child

        early = start() if at_once else None

        def land() -> Path:
            child = early or start()
            complaint = child.communicate()[1].strip().rpartition("\n")[2]
            if child.returncode:
                raise UnavailableError(
                    f"the autopilot's run failed: {complaint or child.returncode}"
                )
            return recording

        yield land


def new_folder() -> Path:
    """Make the first of `runs/demo-1`, `runs/demo-2`, ... that is free."""
    parent = Path("runs")
    parent.mkdir(exist_ok=True)
    numbers = count(1)
    while True:
        folder = parent / f"demo-{next(numbers)}"
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        return folder

"""The demo: a short training run on a bundled track with a film of it, and an autopilot run."""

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
from pilotlab.files.folder import OutputFolder, ResultKind, output_folder
from pilotlab.race.record.recording import RaceRecording
from pilotlab.race.run_files import TRAINING
from pilotlab.race.train.evolution import Tally
from pilotlab.race.train.results import TrainResult
from pilotlab.race.train.run import evolve

AUTOPILOT_FILE = "autopilot.mcap"
FILM_FILE, VIDEO_FILE = "lap-film.mcap", "lap-film.mp4"

_EXTRAS = (AUTOPILOT_FILE, FILM_FILE, VIDEO_FILE)
# It shares the list of a training run, so that `race train` can resume it.
_DEMO = ResultKind(TRAINING.command, TRAINING.recognise)
_TRACK = "meadow"
_TICKS = 40_000_000
_FILM_FRAMES, _FILM_FPS = 60, 20
_LEVEL = "gauntlet"
_FLIGHT = "import sys, pilotlab; pilotlab.shmup.fly(sys.argv[1], out=sys.argv[2])"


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
    """Evolve a driver, film its lap and fly a level of the shooter, all into one folder.

    Without `out`, that is the first of `runs/demo-1`, `runs/demo-2`, ... that is free.
    """
    with (
        output_folder(out or new_folder(), _DEMO, force=force) as folder,
        # In a second process, so that the planner compiles while the race trains.
        _flight(at_once=threads != 1) as land,
    ):
        folder.check(*_EXTRAS)
        run = evolve(
            _TRACK,
            ticks=_TICKS,
            threads=threads,
            out=folder,
            on_start=on_start,
            on_progress=on_progress,
        )
        if not run.interrupted:
            if on_trained:
                on_trained()
            folder.write(AUTOPILOT_FILE, land().read_bytes())
            if on_filming:
                on_filming()
            _film_lap(run.recording, folder, threads)
    return run.saved()


demo = run_demo


def _film_lap(lap: RaceRecording, folder: OutputFolder, threads: int | None) -> None:
    """The first seconds of the best lap, at one ray a pixel to keep the wait short."""
    from pilotlab.film.output import render_film
    from pilotlab.runs.onboard.scene import drive_scene

    scene = drive_scene(lap, view="chase", frames=_FILM_FRAMES, fps=_FILM_FPS)
    scene = replace(scene, film=replace(scene.film, antialias=1))
    with tempfile.TemporaryDirectory() as out:
        film = render_film(scene, out, arrays=False, threads=threads)
        for made, name in ((film.video, VIDEO_FILE), (film.recording, FILM_FILE)):
            if made:
                folder.write(name, Path(made).read_bytes())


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

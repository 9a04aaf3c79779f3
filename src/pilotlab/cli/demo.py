"""`pilotlab demo`."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

import pilotlab
from pilotlab.cli.options import Force, Json, Threads
from pilotlab.cli.output import compile_status, say
from pilotlab.cli.race_train import finish_training
from pilotlab.cli.training_progress import training_progress
from pilotlab.cli.watch import watching
from pilotlab.inspector import launch


def demo(
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", metavar="DIR", help="The training folder.", show_default="a new one in runs/"
        ),
    ] = None,
    no_view: Annotated[bool, typer.Option("--no-view", help="Do not open the inspector.")] = False,
    threads: Threads = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Evolve a driver, film it and fly a level of the shooter, and watch it all."""
    from pilotlab.runs.demo import AUTOPILOT_FILE, VIDEO_FILE, new_folder

    folder = out or new_folder()
    shown = not (no_view or as_json) and launch.can_show()
    say("Evolving a driver from scratch on a bundled track, while the autopilot flies a level.")
    with watching(wanted=shown, stay=True) as on_start:
        with compile_status(), training_progress() as on_progress:
            result = pilotlab.demo(
                folder,
                threads=threads,
                force=force,
                on_start=on_start,
                on_progress=on_progress,
                on_trained=lambda: say(
                    "Finishing the autopilot's run. The first time, its planner compiles."
                ),
                on_filming=lambda: say("Filming the start of the best lap, through hot air."),
            )
        finish_training(result, as_json)
        say(f"Autopilot: {folder / AUTOPILOT_FILE} (in the page: Shooter autopilot)")
        say(f"Film: {folder / VIDEO_FILE} (in the page: Film of the lap)")
    if not shown:
        say(f"Watch the generations race with: {shlex.join([*_program(), 'view', str(folder)])}")


def _program() -> list[str]:
    """`make demo` puts its environment on PATH only for itself, so a bare name would not do."""
    script = shutil.which("pilotlab", path=Path(sys.executable).parent)
    return [script] if script else [sys.executable, "-m", "pilotlab"]

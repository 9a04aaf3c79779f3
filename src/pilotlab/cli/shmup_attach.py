"""`pilotlab shmup attach`."""

from typing import Annotated

import typer

from pilotlab import shmup
from pilotlab.cli.options import Force, Json, RecordingOut
from pilotlab.cli.output import finish, say
from pilotlab.cli.shmup_play import (
    Architecture,
    PilotName,
    Reuse,
    Without,
    recording_progress,
    summary_lines,
)

Horizon = Annotated[
    int | None,
    typer.Option(
        "--horizon",
        metavar="N",
        help="Frames that the autopilot plans; a slow ship gets more.",
        show_default="24",
    ),
]


def attach(
    command: Annotated[
        list[str],
        typer.Argument(metavar="-- COMMAND", help="The game's program and its arguments."),
    ],
    out: RecordingOut,
    pilot: PilotName = None,
    architecture: Architecture = None,
    horizon: Horizon = None,
    prediction_reuse: Reuse = None,
    without: Without = None,
    frames: Annotated[
        int | None, typer.Option("--frames", metavar="N", help="Stop after N frames.")
    ] = None,
    timeout: Annotated[
        float, typer.Option("--timeout", metavar="S", help="Seconds to wait for each message.")
    ] = 30.0,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Fly someone else's game, and record every frame.

    The game writes a line of JSON for each frame and reads one back; see docs/attach.md.
    """
    with recording_progress("Flying", out) as on_frame:
        summary = shmup.attach_game(
            command,
            out,
            pilot=pilot or "maneuver",
            architecture=architecture,
            horizon=horizon,
            prediction_reuse=prediction_reuse,
            without=without,
            frames=frames,
            timeout=timeout,
            force=force,
            on_log=lambda line: say(f"game: {line}", style="dim"),
            on_frame=on_frame,
        )
    for note in summary.notes if as_json else ():
        say(note)
    finish(summary, as_json, lines=[*summary_lines(summary), f"Wrote {out}"])

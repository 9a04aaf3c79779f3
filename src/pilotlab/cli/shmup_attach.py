"""`pilotlab shmup attach`."""

from pathlib import Path
from typing import Annotated

import typer

from pilotlab.cli.options import Force, Json
from pilotlab.cli.output import compile_status, finish, say
from pilotlab.cli.shmup_play import (
    PilotName,
    Reuse,
    Without,
    frame_progress,
    reuse_parts,
    summary_lines,
)


def attach(
    command: Annotated[
        list[str],
        typer.Argument(metavar="-- COMMAND...", help="The game's program and its arguments."),
    ],
    out: Annotated[Path, typer.Option("--out", metavar="FILE.mcap", help="The recording.")],
    pilot: PilotName = None,
    horizon: Annotated[
        int | None,
        typer.Option(
            "--horizon", metavar="N", help="Frames that the autopilot plans.", show_default="24"
        ),
    ] = None,
    prediction_reuse: Reuse = None,
    without: Without = None,
    frames: Annotated[
        int | None, typer.Option("--frames", metavar="N", help="Stop after N frames.")
    ] = None,
    timeout_s: Annotated[
        float, typer.Option("--timeout", metavar="S", help="Seconds to wait for each message.")
    ] = 30.0,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Fly someone else's game, and record every frame.

    The game writes a line of JSON for each frame and reads one back; see docs/attach.md.
    """
    from msgspec.structs import asdict

    from pilotlab.blackbox.writer import partial_path
    from pilotlab.shmup.pilot.config import PlannerConfig
    from pilotlab.shmup.play.attach.child import attach_game
    from pilotlab.shmup.play.attach.session import ATTACH_CONFIG
    from pilotlab.shmup.play.messages import MANEUVER
    from pilotlab.shmup.play.pilots import in_mode

    config, parts = None, reuse_parts(without)
    if (horizon, prediction_reuse, parts) != (None, None, None):
        settings = asdict(in_mode(ATTACH_CONFIG, prediction_reuse, parts))
        if horizon is not None:
            settings["horizon"] = horizon
        config = PlannerConfig(**settings)
    growing, answered = partial_path(out) if out.is_file() else out, 0

    def count(done: int) -> None:
        nonlocal answered
        answered = done
        show(done)

    try:
        with compile_status(), frame_progress("Flying") as show:
            summary = attach_game(
                command,
                out,
                pilot=(pilot or MANEUVER).lower(),
                config=config,
                frames=frames,
                timeout_s=timeout_s,
                force=force,
                on_log=lambda line: say(f"game: {line}", style="dim"),
                on_frame=count,
            )
    except BaseException:
        if answered:
            say(f"{growing} holds the frames so far.")
        raise
    finish(summary, as_json, lines=[*summary_lines(summary), f"Wrote {out}"])

"""`pilotlab shmup emulate`."""

from pathlib import Path
from typing import Annotated

import typer

from pilotlab import shmup
from pilotlab.cli.options import Force, Json, RecordingOut
from pilotlab.cli.output import finish, say
from pilotlab.cli.shmup_attach import Horizon
from pilotlab.cli.shmup_play import (
    Architecture,
    PilotName,
    Reuse,
    Without,
    recording_progress,
    summary_lines,
)


def emulate(
    game: Annotated[
        str,
        typer.Argument(
            metavar="GAME", help="A memory map: a TOML file, or riverraid, demon_attack or assault."
        ),
    ],
    out: RecordingOut,
    pilot: PilotName = None,
    seed: Annotated[
        int, typer.Option("--seed", metavar="N", help="Varies the moment of the start.")
    ] = 0,
    frames: Annotated[
        int, typer.Option("--frames", metavar="N", help="Stop after N frames.")
    ] = 108_000,
    stop_file: Annotated[
        Path | None,
        typer.Option("--stop-file", metavar="FILE", help="Stop as soon as this file exists."),
    ] = None,
    architecture: Architecture = None,
    horizon: Horizon = None,
    prediction_reuse: Reuse = None,
    without: Without = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Fly a game in an emulator by reading its memory, and record every frame.

    A map may name a Python hook and a libretro core, which are run; see docs/emulate.md.
    """
    with recording_progress("Flying", out) as on_frame:
        flight = shmup.emulate_game(
            game,
            out=out,
            pilot=pilot or "maneuver",
            seed=seed,
            frames=frames,
            stop_file=stop_file,
            architecture=architecture,
            horizon=horizon,
            prediction_reuse=prediction_reuse,
            without=without,
            force=force,
            on_frame=on_frame,
        )
    for note in filter(None, (flight.note, *(flight.notes if as_json else ()))):
        say(note)
    finish(flight.summary, as_json, lines=[*summary_lines(flight), f"Wrote {out}"])

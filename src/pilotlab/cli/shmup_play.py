"""`pilotlab shmup play`."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pilotlab.cli.options import Force, Json
from pilotlab.cli.output import compile_status, console, finish, say
from pilotlab.core.errors import InputError

if TYPE_CHECKING:
    from pilotlab.shmup.play.messages import Summary

PilotName = Annotated[
    str | None,
    typer.Option(
        "--pilot",
        metavar="NAME",
        help="maneuver, reflex, idle, or a model of a player: novice, skilled or expert.",
        show_default="maneuver",
    ),
]
Reuse = Annotated[
    bool | None,
    typer.Option(
        "--prediction-reuse/--no-prediction-reuse",
        help="Reuse predictions, or take the reference path. The decisions are the same.",
        show_default="on, or as recorded",
    ),
]
Without = Annotated[
    list[str] | None,
    typer.Option(
        "--without",
        metavar="NAMES",
        help="Turn off parts of the reuse: formations, bounds, tapes, increments, clearance.",
    ),
]

_ENDINGS = {
    "cleared": "Cleared",
    "game_over": "Game over",
    "time_up": "Out of time",
    "playing": "Still playing",
}
_PROGRESS_FRAMES = 250


def play(
    out: Annotated[Path, typer.Option("--out", metavar="FILE.mcap", help="The recording.")],
    levels: Annotated[
        list[str] | None,
        typer.Argument(metavar="LEVEL...", help="Level files or bundled names, played in a row."),
    ] = None,
    pilot: PilotName = None,
    prediction_reuse: Reuse = None,
    without: Without = None,
    seed: Annotated[
        int | None,
        typer.Option("--seed", metavar="N", help="Of the game's chances.", show_default="0"),
    ] = None,
    frames: Annotated[
        int | None, typer.Option("--frames", metavar="N", help="Stop after N frames.")
    ] = None,
    source: Annotated[
        Path | None,
        typer.Option(
            "--from",
            metavar="RECORDING",
            help="Play on from a recording, with its levels, pilot and settings.",
        ),
    ] = None,
    from_frame: Annotated[
        int | None,
        typer.Option(
            "--from-frame", metavar="N", help="With --from.", show_default="its last checkpoint"
        ),
    ] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Fly levels with the autopilot or a baseline, and record every frame.

    With --no-prediction-reuse, the autopilot takes its reference path.
    """
    from pilotlab.blackbox.writer import partial_path
    from pilotlab.shmup.play.campaign import play_from, play_levels
    from pilotlab.shmup.play.messages import MANEUVER
    from pilotlab.shmup.play.pilots import in_mode
    from pilotlab.shmup.play.recording import open_shmup
    from pilotlab.shmup.world.load import level_names

    if source and (levels or seed is not None):
        raise InputError("takes the levels and the seed from the recording", place="--from")
    if not source and from_frame is not None:
        raise InputError("needs --from RECORDING", place="--from-frame")
    if not source and not levels:
        raise InputError(f"give level files, or any of {', '.join(level_names())}")
    recording = open_shmup(source) if source else None
    config, parts = None, reuse_parts(without)
    if prediction_reuse is not None or parts is not None:
        recorded = recording.header.pilot.planner if recording else None
        config = in_mode(recorded, prediction_reuse, parts)
    pilot = pilot and pilot.lower()

    if recording and recording.other_pilot_version and pilot in (None, recording.header.pilot.name):
        say(f"{source}: {recording.other_pilot_version} It flies on with a plan of its own.")

    growing = partial_path(out) if out.is_file() else out
    try:
        with compile_status(), frame_progress("Playing") as on_frame:
            if recording:
                summary = play_from(
                    recording,
                    out,
                    from_frame=from_frame,
                    pilot=pilot,
                    config=config,
                    frames=frames,
                    force=force,
                    on_frame=on_frame,
                )
            else:
                summary = play_levels(
                    levels or (),
                    out,
                    pilot=pilot or MANEUVER,
                    config=config,
                    seed=seed or 0,
                    frames=frames,
                    force=force,
                    on_frame=on_frame,
                )
    except KeyboardInterrupt:
        if growing.exists():
            say(f"Interrupted. {growing} holds the frames so far.")
        raise
    finish(summary, as_json, lines=[*summary_lines(summary), f"Wrote {out}"])


def reuse_parts(without: list[str] | None) -> list[str] | None:
    """`--without` may be repeated, and may list several names."""
    return without and ",".join(without).lower().replace(",", " ").split()


def summary_lines(summary: "Summary") -> Iterator[str]:
    lives = f"{summary.lives_lost} {'life' if summary.lives_lost == 1 else 'lives'} lost"
    yield (
        f"{_ENDINGS[summary.outcome]} after {summary.frames:,} frames: {lives},"
        f" damage {summary.damage:,}, pickups {summary.pickups:,}, score {summary.score:,}."
    )
    if took := summary.decision_ms:
        yield f"CPU ms a decision: mean {took.mean:.3f}, p99 {took.p99:.3f}, max {took.max:.3f}."


@contextmanager
def frame_progress(doing: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """A count on a terminal. It begins late enough to leave the compiler's message alone."""
    from rich.progress import BarColumn, Progress

    columns = "{task.description}", BarColumn(), "{task.completed:,} frames"
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_interactive)
    task = bar.add_task(doing, total=total)

    def show(done: int) -> None:
        if done % _PROGRESS_FRAMES == 0:
            bar.update(task, completed=done)
        if done == _PROGRESS_FRAMES:
            shown.enter_context(bar)

    with ExitStack() as shown:
        yield show

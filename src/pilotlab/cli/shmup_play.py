"""`pilotlab shmup play` and `pilotlab shmup generate`."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pilotlab import shmup
from pilotlab.cli.options import Force, Json, RecordingOut
from pilotlab.cli.output import compile_status, console, finish, say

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
MapOfRecording = Annotated[
    str | None,
    typer.Option(
        "--game",
        metavar="MAP.toml",
        help="The memory map of a recorded game in an emulator, unless it is a bundled one.",
    ),
]
Architecture = Annotated[
    list[str] | None,
    typer.Option(
        "--architecture",
        metavar="NAMES",
        help="The autopilot's features: motion, attack, terrain, shapes, history; or none, or all.",
        show_default="all, or as recorded",
    ),
]

_PROGRESS_FRAMES = 250


def play(
    out: RecordingOut,
    levels: Annotated[
        list[str] | None,
        typer.Argument(metavar="LEVEL", help="Level files or bundled names, played in a row."),
    ] = None,
    pilot: PilotName = None,
    architecture: Architecture = None,
    prediction_reuse: Reuse = None,
    without: Without = None,
    seed: Annotated[
        int | None,
        typer.Option("--seed", metavar="N", help="Of the game's chances.", show_default="0"),
    ] = None,
    frames: Annotated[
        int | None, typer.Option("--frames", metavar="N", help="Stop after N frames.")
    ] = None,
    from_recording: Annotated[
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
    game: MapOfRecording = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Fly levels with the autopilot or a baseline, and record every frame."""
    with recording_progress("Playing", out) as on_frame:
        flight = shmup.fly(
            levels or (),
            out=out,
            pilot=pilot,
            architecture=architecture,
            prediction_reuse=prediction_reuse,
            without=without,
            seed=seed,
            frames=frames,
            from_recording=from_recording,
            from_frame=from_frame,
            game=game,
            force=force,
            on_frame=on_frame,
        )
    if flight.note:
        say(f"{from_recording}: {flight.note}")
    finish(flight.summary, as_json, lines=[*summary_lines(flight), f"Wrote {out}"])


def generate(
    out: Annotated[Path, typer.Option("--out", metavar="FILE.toml", help="The level to write.")],
    seed: Annotated[int, typer.Option("--seed", metavar="N", help="Picks the level.")] = 0,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write a random level, as hard as the bundled ones."""
    from pilotlab.files.documents import content_hash

    level = shmup.generate_level(seed, out=out, force=force)
    result = {
        "out": out,
        "name": level.name,
        "rows": level.rows,
        "waves": len(level.waves),
        "hash": content_hash(level),
    }
    finish(result, as_json, lines=["Wrote {out}: {rows} rows, {waves} waves.".format_map(result)])


def summary_lines(summary: "Summary") -> Iterator[str]:
    yield f"{summary.in_words().capitalize()}."
    yield from summary.notes
    if took := summary.decision_ms:
        yield f"CPU ms a decision: mean {took.mean:.3f}, p99 {took.p99:.3f}, max {took.max:.3f}."


@contextmanager
def recording_progress(doing: str, out: Path) -> Iterator[Callable[[int], None]]:
    """A count on a terminal. It begins late enough to leave the compiler's message alone."""
    from rich.progress import BarColumn, Progress

    from pilotlab.blackbox.writer import partial_path

    growing, recorded = partial_path(out) if out.is_file() else out, 0
    columns = "{task.description}", BarColumn(), "{task.completed:,} frames"
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_interactive)
    task = bar.add_task(doing, total=None)

    def show(done: int) -> None:
        nonlocal recorded
        recorded = done
        if done % _PROGRESS_FRAMES == 0:
            bar.update(task, completed=done)
        if done == _PROGRESS_FRAMES:
            shown.enter_context(bar)

    try:
        with compile_status(), ExitStack() as shown:
            yield show
    except BaseException as error:
        if recorded and not isinstance(error, OSError):
            interrupted = "Interrupted. " * isinstance(error, KeyboardInterrupt)
            say(f"{interrupted}{growing} holds the frames so far.")
        raise

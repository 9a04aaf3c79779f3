"""`pilotlab shmup compare` and `pilotlab shmup profile`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pilotlab import shmup
from pilotlab.cli.options import Force, Json
from pilotlab.cli.output import compile_status, finish, say
from pilotlab.cli.shmup_play import Architecture, MapOfRecording, Reuse, Without

if TYPE_CHECKING:
    from pilotlab.shmup.lab.profile import Profile

Recording = Annotated[Path, typer.Argument(metavar="RECORDING", help="A shmup .mcap file.")]
FromFrame = Annotated[
    int | None,
    typer.Option("--from-frame", metavar="A", help="The first frame; earlier ones only warm up."),
]
ToFrame = Annotated[int | None, typer.Option("--to-frame", metavar="B", help="The last frame.")]

_LISTED_FUNCTIONS = 3  # of each stage; the JSON has all


def compare(
    recording: Recording,
    out: Annotated[
        Path, typer.Option("--out", metavar="DIR", help="For the timings, report and plot.")
    ],
    command: Annotated[
        list[str] | None,
        typer.Argument(metavar="-- COMMAND", help="An attached game, for the gameplay gates."),
    ] = None,
    from_frame: FromFrame = None,
    to_frame: ToFrame = None,
    without: Without = None,
    architecture: Architecture = None,
    baseline: Annotated[
        list[str] | None,
        typer.Option(
            "--baseline",
            metavar="NAMES",
            help="The architecture to set it against.",
            show_default="none; against none, the recorded one",
        ),
    ] = None,
    game: MapOfRecording = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Check that prediction reuse changes no decision of a recording, and time both planners.

    With --architecture, also set those features against a baseline: on the recorded
    observations, and by flying the game, where lives, damage and score must be no worse.
    """
    from pilotlab.shmup.lab.compare_report import report_lines

    with compile_status():
        result = shmup.compare_recording(
            recording,
            out,
            from_frame=from_frame,
            to_frame=to_frame,
            without=without,
            architecture=architecture,
            baseline=baseline,
            game=game,
            command=command,
            force=force,
            on_side=lambda side: say(f"Replaying: {side} ..."),
        )
    if as_json and result.first_change:
        say(f"The first change is at frame {result.first_change.frame}.", style="red")
    finish(result, as_json, lines=[*report_lines(result), f"Wrote {out}"], ok=result.passed)


def profile(
    recording: Recording,
    prediction_reuse: Reuse = None,
    without: Without = None,
    from_frame: FromFrame = None,
    to_frame: ToFrame = None,
    as_json: Json = False,
) -> None:
    """Show which functions a recording's decisions spend their time in."""
    with compile_status():
        result = shmup.profile_recording(
            recording,
            prediction_reuse=prediction_reuse,
            without=without,
            from_frame=from_frame,
            to_frame=to_frame,
        )
    finish(result, as_json, lines=_profile_lines(result))


def _profile_lines(result: "Profile") -> Iterator[str]:
    parts = ", ".join(result.config.reused_parts)
    yield f"{result.decisions:,} decisions, {f'reusing {parts}' if parts else 'by the reference'}"
    yield f"{'share':>6}{'CPU ms':>10}{'calls':>10}  stage and function"
    for stage in result.stages:
        yield f"{stage.share:>6.1%}{stage.total_ms:>10.1f}{'':>10}  {stage.stage}"
        for each in stage.functions[:_LISTED_FUNCTIONS]:
            yield f"{'':>6}{each.own_ms:>10.1f}{each.calls:>10,}    {each.function}"
    yield result.note

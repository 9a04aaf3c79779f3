"""`pilotlab verify` and `pilotlab export`."""

from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import pilotlab
from pilotlab.cli.options import Force, Json, parse_size
from pilotlab.cli.output import compile_status, finish, progress_bar
from pilotlab.cli.race_record import drive_line
from pilotlab.cli.shmup_play import MapOfRecording, summary_lines

if TYPE_CHECKING:
    from pilotlab.blackbox.verification import Verification

Recording = Annotated[
    Path,
    typer.Argument(
        metavar="RECORDING", help="An .mcap or exchange .json file, or the folder of a run."
    ),
]


def verify(recording: Recording, game: MapOfRecording = None, as_json: Json = False) -> None:
    """Re-run a recording, and name the first moment and field that differ."""
    with compile_status():
        result = pilotlab.verify(recording, game=game)
    finish(result.as_dict(), as_json, lines=_verdict(result), ok=result.identical)


def _verdict(result: "Verification[Any]") -> Iterator[str]:
    rerun = result.rerun
    if result.first_difference:
        yield str(result.first_difference)
    elif hasattr(rerun, "samples"):
        yield f"Identical: the re-run matches all {rerun.samples:,} samples."
    elif hasattr(rerun, "rays"):
        frames = f"all {rerun.frames:,} frames" if rerun.frames > 1 else "its frame"
        yield f"Identical: tracing its {rerun.rays:,} rays again matches {frames}."
    else:
        yield f"Identical: the re-run matches all {rerun.frames:,} frames."
        yield from summary_lines(rerun.result) if rerun.result else ()
    if hasattr(rerun, "samples"):
        yield f"Re-run: {drive_line(rerun)}"
    yield from result.notes


def export(
    recording: Recording,
    out: Annotated[
        Path,
        typer.Option(
            "--out",
            metavar="FILE",
            help="A .csv table, an exchange .json file, an .mp4 or a .gif; for a race also an .mcap"
            " of ROS 2 messages.",
        ),
    ],
    overlays: Annotated[
        bool, typer.Option("--overlays", help="Video: plain and annotated, side by side.")
    ] = False,
    speed: Annotated[
        float, typer.Option("--speed", metavar="X", help="Video: times real time.")
    ] = 1.0,
    fps: Annotated[
        float | None,
        typer.Option("--fps", metavar="N", help="Video: frame rate.", show_default="30; GIF 20"),
    ] = None,
    size: Annotated[
        str | None,
        typer.Option(
            "--size",
            metavar="WxH",
            help="Video: pixels of each picture.",
            show_default="1280x720; GIF 800x450",
        ),
    ] = None,
    camera: Annotated[
        Literal["whole", "follow"] | None,
        typer.Option(
            "--camera", help="Video: what a race shows.", show_default="follow; generations: whole"
        ),
    ] = None,
    no_smooth: Annotated[
        bool, typer.Option("--no-smooth", help="Video: show cars only where they were sampled.")
    ] = False,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write a recording as CSV, JSON, ROS messages or video, or a run's race of generations."""
    # Only the race of generations drives, and only it need load the compiler.
    with (
        compile_status() if recording.is_dir() else nullcontext(),
        progress_bar("Drawing frames") as on_frame,
    ):
        result = pilotlab.export(
            recording,
            out,
            overlays=overlays,
            speed=speed,
            fps=fps,
            size=parse_size(size),
            camera=camera,
            smooth=not no_smooth,
            force=force,
            on_frame=on_frame,
        )
    written = f"{result.frames:,} frames" if result.frames else f"{result.samples:,} samples"
    finish(result, as_json, lines=[f"Wrote {written} to {out}", *result.notes])

"""`pilotlab race import` and `pilotlab race identify`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pilotlab import race
from pilotlab.cli.options import Force, Json
from pilotlab.cli.output import compile_status, finish, progress_bar
from pilotlab.cli.race_options import (
    CloseGaps,
    Despeckle,
    Finish,
    Reverse,
    Start,
    Via,
    Wall,
    telling,
)

if TYPE_CHECKING:
    from pilotlab.race.identify.identification import Identification
    from pilotlab.race.logs.importing import ImportedLog


def _topic(flag: str, help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        flag, metavar="TOPIC", help=help, show_default="the likeliest", rich_help_panel="The topics"
    )
    return option


def import_(
    bag: Annotated[
        Path, typer.Argument(metavar="BAG", help="A .bag, .db3 or .mcap file, or its folder.")
    ],
    out: Annotated[Path, typer.Option("--out", metavar="FILE.mcap", help="The black box.")],
    track: Annotated[
        str | None,
        typer.Option(
            "--track",
            metavar="TRACK",
            help="The map that the car localised in, or another track. Laps need one.",
        ),
    ] = None,
    car: Annotated[
        str | None,
        typer.Option(
            "--car",
            metavar="CAR",
            help="The car's size and axles: gt, rally, f1tenth or a file.",
            show_default="the one that suits the track; else f1tenth",
        ),
    ] = None,
    pose_offset: Annotated[
        float | None,
        typer.Option(
            "--pose-offset",
            metavar="M",
            help="How far the body's centre is ahead of the logged pose.",
            show_default="the car's rear_axle_m",
        ),
    ] = None,
    pose: Annotated[str | None, _topic("--pose", "Of poses; or such as /tf:base_link.")] = None,
    speed: Annotated[str | None, _topic("--speed", "Of measured speeds, or none.")] = None,
    command: Annotated[str | None, _topic("--command", "Of drive commands, or none.")] = None,
    scan: Annotated[str | None, _topic("--scan", "Of lidar scans, or none.")] = None,
    start: Start = None,
    reverse: Reverse = False,
    despeckle: Despeckle = False,
    close_gaps: CloseGaps = None,
    finish_at: Finish = None,
    via: Via = None,
    wall: Wall = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Turn a real car's ROS bag into a black box, and time its laps."""
    with telling(), progress_bar("Importing") as on_progress:
        result = race.import_bag(
            bag,
            track,
            car=car,
            pose=pose,
            speed=speed,
            command=command,
            scan=scan,
            pose_offset=pose_offset,
            start=start,
            reverse=reverse,
            despeckle=despeckle,
            close_gaps=close_gaps,
            finish=finish_at,
            via=via,
            wall=wall,
            out=out,
            force=force,
            on_progress=on_progress,
        )
    finish(result.as_dict(), as_json, lines=_import_lines(result))


def _import_lines(log: "ImportedLog") -> Iterator[str]:
    counts = {"pose": log.samples, "speed": log.speeds, "command": log.commands, "scan": log.scans}
    yield f"Imported {log.duration_s:,.1f} s to {log.out}"
    for kind, topic in log.topics.items():
        yield f"  {kind + 's':9}{counts[kind]:9,} from {topic}"
    for number, lap_s in enumerate(log.lap_times_s, 1):
        yield f"Lap {number}: {lap_s:.3f} s"
    if not log.laps:
        yield "No complete lap was timed."
    yield from log.notes


def identify(
    recordings: Annotated[
        list[Path],
        typer.Argument(metavar="RECORDING", help="Imported logs of one car on one floor."),
    ],
    out: Annotated[
        Path,
        typer.Option("--out", metavar="CAR.toml", help="The fitted car; its plot is CAR.png."),
    ],
    car: Annotated[
        str | None,
        typer.Option(
            "--car",
            metavar="CAR",
            help="The car to begin from, with the right size, mass and lidar.",
            show_default="f1tenth, or a simulated drive's own",
        ),
    ] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Fit a car's file to its logs, with ranges for training."""
    with compile_status():
        result = race.identify_car(recordings, car=car, out=out, force=force)
    finish(result.as_dict(), as_json, lines=_fit_lines(result))


def _fit_lines(fit: "Identification") -> Iterator[str]:
    yield f"Fitted to {fit.fitted_s:.0f} s of driving, and judged on {fit.held_out_s:.0f} s more."
    errors = f"{fit.error_before_m:.3f} m before, and {fit.error_after_m:.3f} m after"
    yield f"The error one second ahead is {errors}."
    for name, (value, low, high, _) in fit.estimates.items():
        why = fit.undetermined.get(name)
        yield f"  {name:25}{value:9.4g}  " + (
            f"not determined: {why}" if why else f"{low:.4g} to {high:.4g}"
        )
    yield from fit.notes
    yield f"Wrote {fit.out} and {fit.plot}"

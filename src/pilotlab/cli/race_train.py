"""`pilotlab race train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pilotlab import race
from pilotlab.cli.options import Force, Json, Threads
from pilotlab.cli.output import EXIT_INTERRUPTED, compile_status, finish
from pilotlab.cli.race_options import (
    CloseGaps,
    Despeckle,
    Finish,
    Grip,
    MaxSpeed,
    Reverse,
    Start,
    Via,
    Wall,
    telling,
)
from pilotlab.cli.race_traffic import OBSTACLES, OPPONENTS, Replays
from pilotlab.cli.training_progress import training_progress
from pilotlab.cli.watch import watching
from pilotlab.files.handover import UNFINISHED

if TYPE_CHECKING:
    from pilotlab.race.train.results import TrackResult, TrainResult


def _count(text: str) -> int:
    """Takes 2e9 too."""
    number = float(text)
    if not (number.is_integer() and number >= 1):
        raise typer.BadParameter("must be a whole number, at least 1")
    return int(number)


def train(
    tracks: Annotated[
        list[str],
        typer.Argument(metavar="TRACK", help="Track files, ROS maps or bundled names."),
    ],
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="The training folder.")],
    car: Annotated[
        str | None,
        typer.Option(
            "--car",
            metavar="CAR",
            help="gt, rally, f1tenth or a file.",
            show_default="gt; on a map or at model scale f1tenth, on a .track rally",
        ),
    ] = None,
    ticks: Annotated[
        int | None,
        typer.Option(
            "--ticks",
            parser=_count,
            metavar="N",
            help="Car-ticks to spend.",
            show_default="150e6; for a model car 60e6; with traffic 45e6 and 15e6",
        ),
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option("--seed", metavar="N", help="Picks the run.", show_default="0"),
    ] = None,
    no_boost: Annotated[
        bool, typer.Option("--no-boost", help="Take the car's boost away.")
    ] = False,
    config: Annotated[
        str | None,
        typer.Option(
            "--config",
            metavar="FILE",
            help="Sensors, layers, population, mutation and rewards. Bundled: gpu, gt-learn,"
            " gt-steady, gt-safe, f1tenth-learn, f1tenth-steady, f1tenth-safe, traffic-learn,"
            " traffic-steady.",
        ),
    ] = None,
    start_from: Annotated[
        str | None, typer.Option("--from", metavar="POLICY", help="Start from this policy.")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the run in DIR.")] = False,
    device: Annotated[
        Literal["cpu", "cuda"] | None,
        typer.Option("--device", help="Where cars drive.", show_default="cpu; with --ray, both"),
    ] = None,
    ray: Annotated[
        str | None,
        typer.Option("--ray", metavar="ADDRESS", help="Use a Ray cluster; `local` starts one."),
    ] = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Follow the run in the inspector.")
    ] = False,
    start: Start = None,
    reverse: Reverse = False,
    despeckle: Despeckle = False,
    close_gaps: CloseGaps = None,
    finish_at: Finish = None,
    via: Via = None,
    wall: Wall = None,
    max_speed: MaxSpeed = None,
    grip: Grip = None,
    obstacles: Annotated[int | None, OBSTACLES] = None,
    opponents: Annotated[int | None, OPPONENTS] = None,
    replay: Replays = None,
    threads: Threads = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Evolve a driver, and record its best lap."""
    with watching(wanted=watch, stay=not as_json) as on_start:
        with telling(), compile_status(), training_progress() as on_progress:
            run = race.evolve(
                tracks,
                ticks=ticks,
                seed=seed,
                config=config,
                start_from=start_from,
                boost=not no_boost,
                car=car,
                max_speed=max_speed,
                grip=grip,
                start=start,
                reverse=reverse,
                despeckle=despeckle,
                close_gaps=close_gaps,
                finish=finish_at,
                via=via,
                wall=wall,
                obstacles=obstacles,
                opponents=opponents,
                replay=replay,
                device=device,
                ray=ray,
                threads=threads,
                out=out,
                resume=resume,
                force=force,
                on_start=on_start,
                on_progress=on_progress,
            )
        finish_training(run.saved(), as_json)


def _endurance(track: "TrackResult") -> str:
    text = "That is on the empty road. In traffic it is clean" if track.encounters else "Clean"
    text += f" for {track.clean_laps} of {track.laps} laps in a row"
    if track.stress_drives:
        text += f", and in {track.stress_clean} of {track.stress_drives} drives with a varied car"
    if track.encounters:
        text += f". Clean in {track.encounters_clean} of {track.encounters} new encounters"
        text += f", {track.encounters_passed} with an overtake" * bool(track.encounters_passed)
    return f"{text}."


def finish_training(result: "TrainResult", as_json: bool) -> None:
    advice = "" if result.interrupted else "; try more --ticks or another --seed"
    lines = [
        f"{track.track}: clean lap in {track.clean_lap_s:.3f} s from a standing start."
        f" {_endurance(track)}"
        if track.clean_lap_s
        else f"{track.track}: no lap without contact yet{advice}."
        for track in result.tracks
    ]
    if not result.improved:
        lines.append("Nothing improved: no champion beat the policy that the run began with.")
    effort = f"{result.ticks / 1e6:,.1f} M ticks in {result.generations:,} generations"
    if result.first_lap_ticks:
        effort += f"; the first clean lap came after {result.first_lap_ticks / 1e6:,.1f} M"
    lines += [f"{effort}.", f"Policy:    {result.policy}", f"Recording: {result.recording}"]
    if result.interrupted:
        lines.append("Interrupted. `race train` with --resume continues from here.")
        if (stage := result.policy.parent).name == UNFINISHED:
            lines.append(f"This run is in {stage}; what {stage.parent} held before is unchanged.")
    finish(result, as_json, lines=lines)
    if result.interrupted:
        raise typer.Exit(EXIT_INTERRUPTED)

"""`pilotlab race check-gpu`."""

from typing import Annotated

import typer

from pilotlab import race
from pilotlab.cli.options import Json, Threads
from pilotlab.cli.output import compile_status, finish, say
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


def check_gpu(
    tracks: Annotated[
        list[str] | None,
        typer.Argument(metavar="TRACK", help="Where to drive.", show_default="all bundled"),
    ] = None,
    config: Annotated[
        str, typer.Option("--config", metavar="FILE", help="Sets how many cars, and for how long.")
    ] = "gpu",
    start: Start = None,
    reverse: Reverse = False,
    despeckle: Despeckle = False,
    close_gaps: CloseGaps = None,
    finish_at: Finish = None,
    via: Via = None,
    wall: Wall = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Check that the GPU gives the CPU's results bit for bit, and time both."""
    with telling(), compile_status():
        result = race.check_gpu(
            tracks,
            config,
            threads=threads,
            on_case=lambda case: say(f"Driving on both: {case}"),
            start=start,
            reverse=reverse,
            despeckle=despeckle,
            close_gaps=close_gaps,
            finish=finish_at,
            via=via,
            wall=wall,
        )
    width = max(len(check.case) for check in result.checks)
    lines = [
        f"{result.gpu} against {result.threads} CPU threads; speeds in million ticks a second",
        f"{'case':<{width}}      cars   differ       CPU       GPU",
    ]
    for check in result.checks:
        lines.append(
            f"{check.case:<{width}} {check.cars:>9,} {check.differing_cars:>8,}"
            f" {check.cpu_ticks_per_s / 1e6:>9,.1f} {check.gpu_ticks_per_s / 1e6:>9,.1f}"
            f"  {check.first_difference or ''}".rstrip()
        )
    lines.append("Identical bits." if result.identical else "The GPU differs from the CPU.")
    finish(result, as_json, lines=lines, ok=result.identical)

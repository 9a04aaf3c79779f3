"""`pilotlab view`."""

from pathlib import Path
from typing import Annotated

import typer

from pilotlab.cli.output import progress_bar
from pilotlab.cli.race_options import CloseGaps, Despeckle, Finish, Reverse, Start, Via, Wall
from pilotlab.inspector import launch


def view(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="PATH",
            help="Recordings, ROS bags, training or playtest folders, tracks, policies, or folders"
            " of them.",
            show_default=False,
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(
            "--port",
            min=0,
            max=65535,
            metavar="N",
            help="Listen on this port.",
            show_default="8642, or a free one",
        ),
    ] = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the page's address, with its secret.")
    ] = False,
    start: Start = None,
    reverse: Reverse = False,
    despeckle: Despeckle = False,
    close_gaps: CloseGaps = None,
    finish_at: Finish = None,
    via: Via = None,
    wall: Wall = None,
    prediction_reuse: Annotated[
        bool | None,
        typer.Option(
            "--prediction-reuse/--no-prediction-reuse",
            help="Analyse shmup recordings in the optimized mode, or in the reference mode.",
            show_default="as recorded",
        ),
    ] = None,
) -> None:
    """Open the inspector in a browser, to replay and compare drives, flights and films."""
    with progress_bar("Importing") as on_progress:
        launch.view(
            *paths or [],
            port=port,
            browser=not no_browser,
            start=start,
            reverse=reverse,
            despeckle=despeckle,
            close_gaps=close_gaps,
            finish=finish_at,
            via=via,
            wall=wall,
            prediction_reuse=prediction_reuse,
            on_progress=on_progress,
        )

"""`pilotlab race track`."""

from pathlib import Path
from typing import Annotated

import typer

from pilotlab import race
from pilotlab.cli.options import Force, Json
from pilotlab.cli.output import finish
from pilotlab.cli.race_options import (
    CloseGaps,
    Despeckle,
    Finish,
    Reverse,
    Start,
    TrackName,
    Via,
    Wall,
    telling,
    temporary_picture,
)
from pilotlab.core.wording import counted


def track(
    track: TrackName,
    out: Annotated[
        list[Path] | None,
        typer.Option(
            "--out",
            metavar="FILE",
            help="A picture (.png, .svg, .pdf) or the centre line with widths (.csv). "
            "Give it twice for both.",
            show_default="a picture in a temporary folder",
        ),
    ] = None,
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
    """Measure and draw a track, and export its centre line with widths."""
    from pilotlab.race.track.measure import describe_start
    from pilotlab.race.track.picture import draw_finding

    with telling():
        found = race.survey(
            track,
            start=start,
            reverse=reverse,
            despeckle=despeckle,
            close_gaps=close_gaps,
            finish=finish_at,
            via=via,
            wall=wall,
            out=out,
            force=force,
        )
    if (picture := found.picture) is None:
        draw_finding(found.finding, picture := temporary_picture())
    lines = [
        f"{found.name}: {found.length_m:,.1f} m in {counted(found.pieces, 'piece')}, "
        f"{found.min_width_m:.2f} to {found.max_width_m:.2f} m wide "
        f"(median {found.median_width_m:.2f} m). The default car is {found.car}.",
        *(found.finding.notes or [f"Starts at {describe_start(found.track)}."]),
        f"Picture:     {picture}",
    ]
    if found.centre_line:
        lacking = " (the format holds no obstacles)" if found.obstacles else ""
        lines.append(f"Centre line: {found.centre_line}{lacking}")
    finish(found.as_dict() | {"picture": picture}, as_json, lines=lines)

"""`pilotlab race track`."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

from pilotlab.cli.options import Force, Json
from pilotlab.cli.output import finish
from pilotlab.cli.race_options import (
    CloseGaps,
    Despeckle,
    Reverse,
    Start,
    draw,
    map_options,
    survey,
)
from pilotlab.core.errors import InputError
from pilotlab.files.writing import refuse_overwrite

app = typer.Typer()


@app.command()
def track(
    name: Annotated[
        str, typer.Argument(metavar="TRACK", help="A track file, a ROS map or a bundled name.")
    ],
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
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Measure and draw a track, and export its centre line with widths."""
    from pilotlab.race.track.measure import (
        counted,
        describe_start,
        measure_track,
        write_centre_line,
    )

    picture, table = _destinations(out or [], name, force)
    road, finding = survey(name, map_options(start, reverse, despeckle, close_gaps), picture)
    size = measure_track(road)
    lines = [
        f"{size.name}: {size.length_m:,.1f} m in {counted(size.pieces, 'piece')}, "
        f"{size.min_width_m:.2f} to {size.max_width_m:.2f} m wide "
        f"(median {size.median_width_m:.2f} m). The default car is {size.car}.",
        *(finding.notes or [f"Starts at {describe_start(road)}."]),
    ]
    picture = draw(finding, picture)
    lines.append(f"Picture:     {picture}")
    if table:
        write_centre_line(road, table, force=force)
        lacking = " (the format holds no obstacles)" if size.obstacles else ""
        lines.append(f"Centre line: {table}{lacking}")
    result = msgspec.structs.asdict(size) | {
        "seals": finding.seals,
        "specks_cleared": len(finding.specks),
        "notes": finding.notes,
        "picture": picture,
        "centre_line": table,
    }
    finish(result, as_json, lines=lines)


def _destinations(paths: list[Path], name: str, force: bool) -> tuple[Path | None, Path | None]:
    """The picture and the centre line."""
    from pilotlab.race.track.load import track_files
    from pilotlab.race.track.picture import PICTURE_SUFFIXES

    chosen: dict[bool, Path] = {}
    for path in paths:
        suffix = path.suffix.lower()
        if suffix not in (*PICTURE_SUFFIXES, ".csv"):
            raise InputError(f"must end in {', '.join(PICTURE_SUFFIXES)} or .csv", path)
        if chosen.setdefault(suffix == ".csv", path) != path:
            raise InputError("give at most one picture and one .csv file", place="--out")
        if path.is_file() and any(path.samefile(source) for source in track_files(name)):
            raise InputError("is the track itself; choose another name", path)
        refuse_overwrite(path, force)
    return chosen.get(False), chosen.get(True)

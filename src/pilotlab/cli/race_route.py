"""`pilotlab race route`."""

from decimal import ROUND_FLOOR, Context
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from pilotlab.cli.options import Force, Json
from pilotlab.cli.output import compile_status, finish
from pilotlab.core.errors import InputError

if TYPE_CHECKING:
    from pilotlab.race.route.model import Route


class Line(StrEnum):
    SUGGESTED = "suggested"
    RACING = "racing"


def route(
    track: Annotated[str, typer.Argument(metavar="TRACK", help="A track file or a bundled name.")],
    out: Annotated[Path, typer.Option("--out", metavar="FILE.csv", help="The route's points.")],
    car: Annotated[
        str,
        typer.Option(
            "--car", metavar="CAR", help="Sets the default margin: gt, f1tenth or a file."
        ),
    ] = "gt",
    margin: Annotated[
        float | None,
        typer.Option(
            "--margin",
            metavar="M",
            help="Keep M metres from every wall.",
            show_default="half the car's width",
        ),
    ] = None,
    cell: Annotated[
        float | None,
        typer.Option(
            "--cell",
            metavar="M",
            help="Search on cells of M metres. Smaller ones find tighter gaps.",
            show_default="a quarter of the margin",
        ),
    ] = None,
    line: Annotated[
        Line,
        typer.Option("--line", case_sensitive=False, help="Only the suggested line is offered."),
    ] = Line.SUGGESTED,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Suggest a line round a track, certified to keep a margin from every wall.

    It is a geometric guide: it may miss a route that exists, is not the fastest line, and knows
    nothing of the car's body or dynamics.
    """
    from pilotlab.race.route.csv_file import check_destination, write_route
    from pilotlab.race.route.plan import plan_route
    from pilotlab.race.sim.car import load_car
    from pilotlab.race.track.load import load_track

    if line is Line.RACING:
        raise InputError("this version plans no racing line; use --line suggested", place="--line")
    if out.is_file() and Path(track).is_file() and out.samefile(track):
        raise InputError("is the track itself; give the route another name", out)
    check_destination(out, force)
    with compile_status():
        found = plan_route(load_track(track), car=load_car(car), margin_m=margin, cell_m=cell)
    if found.available:
        write_route(found, out, force=force)
    result = msgspec.structs.asdict(found) | {"points": len(found.points)}
    del result["pieces"]
    finish(result, as_json, lines=_summary(found, out), ok=found.available)


def _summary(found: "Route", out: Path) -> list[str]:
    if not found.available:
        return [
            f"Route unavailable: {found.reason}.",
            f"Place: {found.place}. Nothing was written.",
        ]
    at_least_m = Context(prec=3, rounding=ROUND_FLOOR).create_decimal(found.clearance_m or 0)
    return [
        f"Suggested a route of {found.length_m:,.1f} m. It comes no nearer than "
        f"{at_least_m:f} m to a wall; the margin is {found.margin_m:g} m.",
        "It is a geometric guide, not the fastest line.",
        f"Wrote {len(found.points):,} points to {out}",
    ]

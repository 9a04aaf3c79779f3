"""`pilotlab race route`."""

from decimal import ROUND_FLOOR, Context
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import typer

from pilotlab import race
from pilotlab.cli.options import Force, Json
from pilotlab.cli.output import compile_status, finish
from pilotlab.cli.race_options import (
    CloseGaps,
    Despeckle,
    Finish,
    Grip,
    MaxSpeed,
    Reverse,
    Start,
    TrackName,
    Via,
    Wall,
    telling,
)

if TYPE_CHECKING:
    from pilotlab.race.route.model import RacingLine, Route
    from pilotlab.race.sim.car import Car

_LIMITS = {"top_speed_mps", "grip_mps2", "drive_mps2", "power_w", "drag_kg_per_m", "steering_rad"}


class Line(StrEnum):
    SUGGESTED = "suggested"
    RACING = "racing"
    FASTEST = "fastest"


def route(
    track: TrackName,
    out: Annotated[Path, typer.Option("--out", metavar="FILE.csv", help="The line's points.")],
    line: Annotated[
        Line,
        typer.Option(
            "--line",
            case_sensitive=False,
            help="A guide near the middle of the road, the line of least curvature, or that of"
            " least lap time. The last two have speeds, and are also written to FILE_f1tenth.csv.",
        ),
    ] = Line.SUGGESTED,
    car: Annotated[
        str | None,
        typer.Option(
            "--car",
            metavar="CAR",
            help="gt, rally, f1tenth or a file.",
            show_default="gt; on a map or at model scale f1tenth, on a .track rally",
        ),
    ] = None,
    margin: Annotated[
        float | None,
        typer.Option(
            "--margin",
            metavar="M",
            help="Keep the line itself M metres from every wall, whatever the car's body does.",
            show_default="half the car's width; for a racing or fastest line, see --spare",
        ),
    ] = None,
    spare: Annotated[
        float | None,
        typer.Option(
            "--spare",
            metavar="M",
            help="On a racing or fastest line, keep the car's whole body M metres from every wall.",
            show_default="0.1 for gt and rally, 0.15 for f1tenth",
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
    max_speed: MaxSpeed = None,
    grip: Grip = None,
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
    """Plan the fastest line, a racing line or a suggested route, certified to clear every wall.

    The suggested route is a geometric guide: it may miss a route that exists, is not the fastest
    line, and knows nothing of the car's body or dynamics. The other two fit the whole body, and
    come with speeds and a lap time. The fastest line's is the ideal lap.
    """
    with telling(), compile_status():
        found = race.plan(
            track,
            line=line.value,
            margin=margin,
            spare=spare,
            cell=cell,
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
            out=out,
            force=force,
        )
    assert found.car
    result = _figures(found) | {"car": found.car.name, "files": found.files}
    if line is not Line.SUGGESTED:
        limits = {name: getattr(found.car, name) for name in sorted(_LIMITS)}
        result["limits"] = limits | {"brake_mps2": found.car.braking_mps2}
    finish(result, as_json, lines=_summary(found, found.car, found.files), ok=found.available)


def _figures(found: "Route") -> dict[str, Any]:
    fields = msgspec.structs.asdict(found)
    del fields["track"]
    numbers = {name: value for name, value in fields.items() if not isinstance(value, tuple)}
    return numbers | {"points": len(found.points), "place_xy": found.place_xy}


def _summary(found: "Route", car: "Car", written: tuple[Path, ...]) -> list[str]:
    from pilotlab.race.route.model import RacingLine

    if not found.available:
        hint = "Try a smaller --spare or --car, or on a map --despeckle."
        kind = f"{found.line.title()} line" if isinstance(found, RacingLine) else "Route"
        return [
            f"{kind} unavailable: {found.reason}.",
            f"Place: {found.place}. Nothing was written.",
            *([hint] if isinstance(found, RacingLine) and found.spare_m else []),
        ]
    wrote = f"Wrote {len(found.points):,} points to {written[0]}"
    if isinstance(found, RacingLine):
        return [*_racing_summary(found, car), f"{wrote}, and in the F1TENTH format to {written[1]}"]
    return [
        f"Suggested a route of {found.length_m:,.1f} m. It {_keeps_margin(found)}.",
        "It is a geometric guide, not the fastest line; for that, add --line fastest.",
        wrote,
    ]


def _racing_summary(line: "RacingLine", car: "Car") -> list[str]:
    from pilotlab.race.route.planner import least_radius_m

    if line.body_clearance_m is None:
        certified = f"Its centre {_keeps_margin(line)}. The car's body is not certified."
    else:
        certified = (
            f"The whole body comes no nearer than {_floored(line.body_clearance_m)} m to a wall; "
            f"it must have {line.spare_m:g} m to spare."
        )
    kind, lap = ("the fastest", "Ideal lap") if line.line == "fastest" else ("a racing", "Lap")
    flying = f", {line.flying_lap_s:.2f} s flying" if line.closed else " to the finish"
    return [
        f"Planned {kind} line of {line.length_m:,.1f} m for {car.name}. {certified}",
        f"{lap}: {line.lap_s:.2f} s from a standing start{flying}, "
        f"at {min(line.speed_mps):.1f} to {max(line.speed_mps):.1f} m/s.",
        f"Limits: top speed {car.top_speed_mps:g} m/s (--max-speed), grip {car.grip_mps2:.4g} m/s2 "
        f"(--grip), drive {car.drive_mps2:g} m/s2, brakes {car.braking_mps2:.4g} m/s2, "
        f"power {car.power_w:,.0f} W, drag {car.drag_kg_per_m:g} kg/m, "
        f"turning radius {least_radius_m(car):.3g} m.",
    ]


def _keeps_margin(found: "Route") -> str:
    at_least_m = _floored(found.clearance_m or 0)
    return f"comes no nearer than {at_least_m} m to a wall; the margin is {found.margin_m:g} m"


def _floored(clearance_m: float) -> str:
    return f"{Context(prec=3, rounding=ROUND_FLOOR).create_decimal(clearance_m):f}"

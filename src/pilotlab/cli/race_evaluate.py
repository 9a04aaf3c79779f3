"""`pilotlab race evaluate`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from pilotlab import race
from pilotlab.cli.options import Json, Threads
from pilotlab.cli.output import compile_status, finish, table_lines
from pilotlab.cli.race_options import (
    CloseGaps,
    Despeckle,
    Finish,
    Grip,
    MaxSpeed,
    OtherCar,
    PolicyName,
    Reverse,
    Start,
    Via,
    Wall,
    telling,
)
from pilotlab.cli.race_traffic import Obstacles, Opponents, Placements, Replays, TrafficSeed

if TYPE_CHECKING:
    from pilotlab.race.lab.evaluate import Evaluation, Outcome, TrackOutcome

_ENDINGS = {"stalled": "stalled", "wrong_way": "turned back", "active": "timed out"}


def evaluate(
    policy: PolicyName,
    tracks: Annotated[
        list[str], typer.Argument(metavar="TRACK", help="Track files, maps or bundled names.")
    ],
    laps: Annotated[int, typer.Option("--laps", metavar="N", help="Drive N laps of each.")] = 1,
    stress: Annotated[
        bool, typer.Option("--stress", help="Also drive with less grip, delay and sensor noise.")
    ] = False,
    ideal: Annotated[
        bool, typer.Option("--ideal/--no-ideal", help="Plan each track's ideal lap, to compare.")
    ] = True,
    car: OtherCar = None,
    max_speed: MaxSpeed = None,
    grip: Grip = None,
    start: Start = None,
    reverse: Reverse = False,
    despeckle: Despeckle = False,
    close_gaps: CloseGaps = None,
    finish_at: Finish = None,
    via: Via = None,
    wall: Wall = None,
    obstacles: Obstacles = 0,
    opponents: Opponents = 0,
    replay: Replays = None,
    traffic_seed: TrafficSeed = 0,
    placements: Placements = 1,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Drive a policy on tracks, and list its laps, contacts and ratio to the ideal lap."""
    with telling(), compile_status():
        result = race.evaluate(
            policy,
            tracks,
            laps=laps,
            stress=stress,
            ideal=ideal,
            obstacles=obstacles,
            opponents=opponents,
            replay=replay,
            traffic_seed=traffic_seed,
            placements=placements,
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
            threads=threads,
        )
    finish(result, as_json, lines=_report(result))


def _report(result: "Evaluation") -> Iterator[str]:
    rows = [["Track", "Laps", "Lap, s", "Ideal, s", "Ratio", "Contacts", "Result"]]
    for row in result.tracks:
        times = _number(row.lap_s, 2), _number(row.ideal_lap_s, 2), _number(row.ratio, 3)
        rows.append([_name(row), str(row.laps), *times, str(row.contacts), _verdict(row)])
    yield from table_lines(rows, text_columns=(0, 6))
    count = len(result.tracks)
    yield f"Clean on {result.clean} of {count}, with the car '{result.car}'."
    for track, reason in dict.fromkeys((row.track, row.no_ideal_reason) for row in result.tracks):
        if reason:
            yield f"{track} has no ideal lap: {reason}"
    if result.tracks[0].traffic_seed is not None:
        yield "\nIn traffic: passes, and ticks of contact by what was touched."
        rows = [["Track", "Overtakes", "Overtaken", "Walls", "Boxes", "Cars ahead", "Cars behind"]]
        counts = list(map(_meetings, result.tracks))
        rows += [
            [_name(row), *map(str, own)] for row, own in zip(result.tracks, counts, strict=True)
        ]
        rows += [["All", *(str(sum(column)) for column in zip(*counts, strict=True))]] * (count > 1)
        yield from table_lines(rows, text_columns=(0,))
    if result.stress_clean:
        yield "\nUnder stress: the clean lap in seconds, or x and the metres before it went wrong."
        rows = [["Track", *result.stress_clean]]
        rows += [[_name(row), *map(_cell, row.stress.values())] for row in result.tracks]
        rows.append(["Clean", *(f"{clean} of {count}" for clean in result.stress_clean.values())])
        yield from table_lines(rows, text_columns=(0,))


def _name(row: "TrackOutcome") -> str:
    return row.track if row.traffic_seed is None else f"{row.track}, seed {row.traffic_seed}"


def _meetings(drive: "Outcome") -> tuple[int, ...]:
    cars = drive.opponent_contacts - drive.rear_contacts, drive.rear_contacts
    return drive.overtakes, drive.overtaken, drive.wall_contacts, drive.obstacle_contacts, *cars


def _verdict(drive: "Outcome") -> str:
    faults = []
    if drive.first_contact_m is not None:
        faults.append(f"first contact at {drive.first_contact_m:,.0f} m")
    if drive.status in _ENDINGS:
        faults.append(f"{_ENDINGS[drive.status]} at {drive.progress_m:,.0f} m")
    return ", ".join(faults) or "clean"


def _cell(drive: "Outcome") -> str:
    reached_m = drive.progress_m if drive.first_contact_m is None else drive.first_contact_m
    return _number(drive.lap_s, 2) if drive.clean else f"x {reached_m:,.0f} m"


def _number(value: float | None, decimals: int) -> str:
    return "-" if value is None else f"{value:.{decimals}f}"

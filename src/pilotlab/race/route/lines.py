"""Any kind of line in one call, from names, paths or loaded objects."""

from typing import Literal, get_args

import msgspec

from pilotlab.core.errors import InputError, suggest
from pilotlab.files import StrPath
from pilotlab.files.writing import output_files
from pilotlab.race.route.csv_file import route_files, write_route
from pilotlab.race.route.model import Route
from pilotlab.race.route.plan import plan_route
from pilotlab.race.sim.car import Car, choose_car
from pilotlab.race.track.load import open_track
from pilotlab.race.track.model import Track
from pilotlab.race.track.options import PlacesOption, PointOption, StartOption, map_options

Line = Literal["suggested", "racing", "fastest"]


def plan(
    track: Track | StrPath,
    *,
    line: Line = "suggested",
    margin: float | None = None,
    spare: float | None = None,
    cell: float | None = None,
    car: Car | StrPath | None = None,
    max_speed: float | None = None,
    grip: float | None = None,
    start: StartOption = None,
    reverse: bool = False,
    despeckle: bool = False,
    close_gaps: float | None = None,
    finish: PointOption = None,
    via: PlacesOption = None,
    wall: PlacesOption = None,
    out: StrPath | None = None,
    force: bool = False,
) -> Route:
    """Plan a line that is certified to keep clear of every wall, or say why there is none.

    The `"fastest"` line has the least lap time, and the `"racing"` line bends least. Each is a
    `RacingLine`: it keeps the whole body `spare` metres from the walls, and has speeds and a lap
    time. The `"suggested"` line is a geometric guide that keeps `margin` metres from the walls.
    `cell` is the size of the search's cells, in metres. `out` saves an available line as a `.csv`
    file, and a `RacingLine` in the F1TENTH format too.
    """
    if line not in get_args(Line):
        raise InputError(suggest(str(line), get_args(Line)), place="line")
    racing = line != "suggested"
    for name, value in (("spare", spare), ("max_speed", max_speed), ("grip", grip)):
        if value is not None and not racing:
            raise InputError('only affects a racing line; add `line="fastest"`', place=name)
    with output_files(*() if out is None else route_files(out, racing=racing), force=force):
        road = open_track(
            track, map_options(start, reverse, despeckle, close_gaps, finish, via, wall)
        )
        body = choose_car(road, car, max_speed_mps=max_speed, grip_mps2=grip)
        found: Route
        if racing:
            from pilotlab.race.route.racing import plan_racing_line  # its solver is slow to import

            found = plan_racing_line(
                road, body, margin_m=margin, spare_m=spare, cell_m=cell, fastest=line == "fastest"
            )
        else:
            found = plan_route(road, car=body, margin_m=margin, cell_m=cell)
        files = write_route(found, out, force=force) if out and found.available else []
    return msgspec.structs.replace(found, track=road, car=body, files=tuple(files))

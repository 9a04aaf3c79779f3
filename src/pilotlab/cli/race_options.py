"""Options that the race commands share, such as `reverse: Reverse = False`."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from pilotlab.cli.output import say

_TRACK, _CAR = "The track", "The car's limits"

TrackName = Annotated[
    str, typer.Argument(metavar="TRACK", help="A track file, a ROS map or a bundled name.")
]
PolicyName = Annotated[
    str,
    typer.Argument(metavar="POLICY", help="A policy file, a training folder or a bundled name."),
]
OtherCar = Annotated[
    str | None,
    typer.Option(
        "--car",
        metavar="CAR",
        help="Drive another car: gt, rally, f1tenth or a file.",
        show_default="the policy's",
    ),
]
Start = Annotated[
    str | None,
    typer.Option(
        "--start",
        metavar="X,Y,HEADING",
        help="Start here. The heading is in radians, or like 90deg; leave it out to face along"
        " the road.",
        show_default="the track's own; on a map 0,0",
        rich_help_panel=_TRACK,
    ),
]
Finish = Annotated[
    str | None,
    typer.Option(
        "--finish",
        metavar="X,Y",
        help="Finish here: the track is then an open road, not a lap.",
        rich_help_panel=_TRACK,
    ),
]
Via = Annotated[
    list[str] | None,
    typer.Option(
        "--via",
        metavar="X,Y",
        help="Pass this place on a map. Give it once for each place, in driving order.",
        rich_help_panel=_TRACK,
    ),
]
Wall = Annotated[
    list[str] | None,
    typer.Option(
        "--wall",
        metavar="X,Y,X,Y",
        help="Draw a wall on a map, through two points or more. Give it once for each wall.",
        rich_help_panel=_TRACK,
    ),
]
Reverse = Annotated[
    bool, typer.Option("--reverse", help="Drive the other way round.", rich_help_panel=_TRACK)
]
Despeckle = Annotated[
    bool,
    typer.Option("--despeckle", help="Clear specks from a map's road.", rich_help_panel=_TRACK),
]
CloseGaps = Annotated[
    float | None,
    typer.Option(
        "--close-gaps",
        metavar="M",
        help="Seal gaps of up to M metres in a map's walls.",
        rich_help_panel=_TRACK,
    ),
]
MaxSpeed = Annotated[
    float | None,
    typer.Option("--max-speed", metavar="M/S", help="The top speed.", rich_help_panel=_CAR),
]
Grip = Annotated[
    float | None,
    typer.Option(
        "--grip",
        metavar="M/S2",
        help="The most acceleration that the tyres give: 9.81 times the friction coefficient.",
        rich_help_panel=_CAR,
    ),
]


class _Teller(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), style="yellow" if record.levelno > logging.INFO else None)
        if (finding := getattr(record, "finding", None)) and finding.seals:
            from pilotlab.race.track.picture import draw_finding

            draw_finding(finding, picture := temporary_picture())
            say(f"{finding.name}: The seals are drawn in {picture}")


@contextmanager
def telling() -> Iterator[None]:
    """Tell on standard error how tracks are read, with a picture of a map's seals or faults."""
    from pilotlab.race.track.finding import MapError

    log, teller = logging.getLogger("pilotlab.race"), _Teller()
    log.setLevel(logging.INFO)
    log.addHandler(teller)
    try:
        yield
    except MapError as error:
        from pilotlab.race.track.picture import drawn_in

        raise drawn_in(error, temporary_picture()) from None
    finally:
        log.removeHandler(teller)
        log.setLevel(logging.NOTSET)


def temporary_picture() -> Path:
    """In a new folder, where it can replace nothing."""
    return Path(tempfile.mkdtemp(prefix="pilotlab-")) / "track.png"

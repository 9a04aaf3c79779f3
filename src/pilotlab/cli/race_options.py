"""Options that the race commands share, such as `reverse: Reverse = False`."""

import math
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pilotlab.cli.output import say
from pilotlab.core.errors import InputError
from pilotlab.race.track.options import MapOptions

if TYPE_CHECKING:
    from pilotlab.race.sim.policy import Policy
    from pilotlab.race.track.finding import Finding
    from pilotlab.race.track.model import Track

_TRACK, _CAR = "The track", "The car's limits"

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


def map_options(
    start: str | None, reverse: bool, despeckle: bool, close_gaps: float | None
) -> MapOptions:
    pose = None if start is None else _pose(start)
    return MapOptions(start=pose, reverse=reverse, despeckle=despeckle, close_gaps_m=close_gaps)


def as_trained(
    given: MapOptions, tracks: Sequence[str], source: str, policy: "Policy"
) -> MapOptions:
    """A training folder adds its options, if it trained on all these tracks.

    Its policy file does not, which is the way to drive without them. Either is told.
    """
    from pilotlab.race.track.load import track_name
    from pilotlab.race.train.track_options import as_flags, saved_options

    path = Path(source)
    if not (policy.training and path.exists()):
        return given
    folder = path if path.is_dir() else path.parent
    merged = given.over(saved_options(folder))
    lacking = " ".join(flag for flag in as_flags(merged) if flag not in as_flags(given))
    if not lacking:
        return given
    known = [name for name in map(track_name, tracks) if name in policy.training.tracks]
    if path.is_dir() and len(known) == len(tracks):
        say(f"{', '.join(known)}: Using {lacking}, which {folder} trained with.")
        return merged
    if known:
        say(
            f"{', '.join(known)}: Not using {lacking}, which {folder} trained with.", style="yellow"
        )
    return given


def open_track(name: str, options: MapOptions) -> "Track":
    """`load_track`, which also tells on standard error how a map was read, and draws its seals."""
    track, finding = survey(name, options)
    for note in finding.notes:
        say(f"{track.name}: {note}")
    if finding.seals:
        say(f"{track.name}: The seals are drawn in {draw(finding)}")
    return track


def survey(
    name: str, options: MapOptions, picture: Path | None = None
) -> tuple["Track", "Finding"]:
    """`survey_track`; the message about a map that gives no track names a picture of it."""
    from pilotlab.race.track.finding import MapError
    from pilotlab.race.track.load import survey_track

    try:
        return survey_track(name, options)
    except MapError as error:
        cause = f"{error.cause}.\nWhat was found is drawn in {draw(error.finding, picture)}"
        raise InputError(cause, error.file) from None


def draw(finding: "Finding", picture: Path | None = None) -> Path:
    """By default into a new temporary folder, where it can replace nothing."""
    from pilotlab.race.track.picture import draw_finding

    picture = picture or Path(tempfile.mkdtemp(prefix="pilotlab-")) / "track.png"
    draw_finding(finding, picture, force=True)
    return picture


def _pose(text: str) -> tuple[float, ...]:
    numbers, in_degrees = re.subn(r"\s*(deg|°)$", "", text.strip("()[] ").lower())
    try:
        x, y, *rest = map(float, re.split(r"\s*[,;]\s*|\s+", numbers))
        if not (rest or in_degrees):
            return x, y
        (heading,) = rest
    except ValueError:
        cause = f"is {text[:40]!r}; write X,Y,HEADING, such as 1.5,-2,3.14 or 1.5,-2,180deg"
        raise InputError(cause, place="--start") from None
    return x, y, heading / 180 * math.pi if in_degrees else heading

"""What a user can choose about a track without editing its file."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from pilotlab.core.errors import InputError

MAX_GAP_M = 100.0
MAX_VIAS = 100
MAX_WALL_POINTS = 500  # of all drawn walls

StartOption = Sequence[float] | str | None  # (x, y), (x, y, heading), or as "1.5,-2,90deg"
PointOption = Sequence[float] | str | None  # (x, y), or as "1.5,-2"
# One or several, each as numbers or as text: (x, y) for `via`, (x1, y1, x2, y2, ...) for `wall`.
PlacesOption = Sequence[Any] | str | None


@dataclass(frozen=True, kw_only=True)
class MapOptions:
    """`start`, `finish` and `reverse` apply to any track, and the rest to an occupancy map."""

    # x and y in the file's own metres, then the heading in radians; without it, along the road.
    start: tuple[float, ...] | None = None
    reverse: bool = False  # the other way round, with the start turned about
    despeckle: bool = False
    close_gaps_m: float | None = None
    finish: tuple[float, ...] | None = None  # x and y; the track is then an open road
    via: tuple[tuple[float, ...], ...] = ()  # x and y of places to pass, in driving order
    wall: tuple[tuple[float, ...], ...] = ()  # x and y of each point of each wall to draw

    def __post_init__(self) -> None:
        if self.start is not None and not (len(self.start) in (2, 3) and _are_finite(self.start)):
            raise InputError("must be X,Y or X,Y,HEADING, all finite", place="start")
        if self.start is not None and not all(abs(h) <= 2 * math.pi + 0.01 for h in self.start[2:]):
            cause = "the heading is in radians, from -6.28 to 6.28; for degrees, write 90deg"
            raise InputError(cause, place="start")
        if self.close_gaps_m is not None and not 0 <= self.close_gaps_m <= MAX_GAP_M:
            raise InputError(f"must be from 0 to {MAX_GAP_M:g} m", place="close_gaps")
        ends = () if self.finish is None else (self.finish,)
        for name, places in (("finish", ends), ("via", self.via)):
            if not all(len(place) == 2 and _are_finite(place) for place in places):
                raise InputError("must be X,Y, both finite", place=name)
        if not all(
            len(line) >= 4 and len(line) % 2 == 0 and _are_finite(line) for line in self.wall
        ):
            raise InputError("must be X,Y,X,Y: two points or more, all finite", place="wall")
        if len(self.via) > MAX_VIAS:
            raise InputError(f"takes at most {MAX_VIAS} places", place="via")
        if sum(map(len, self.wall)) > 2 * MAX_WALL_POINTS:
            raise InputError(f"takes at most {MAX_WALL_POINTS} points in all", place="wall")

    def over(self, other: "MapOptions") -> "MapOptions":
        """These options, and the other's for those that are left at their defaults."""
        return MapOptions(
            start=self.start or other.start,
            reverse=self.reverse or other.reverse,
            despeckle=self.despeckle or other.despeckle,
            close_gaps_m=other.close_gaps_m if self.close_gaps_m is None else self.close_gaps_m,
            finish=self.finish or other.finish,
            via=self.via or other.via,
            wall=self.wall or other.wall,
        )

    def spelled(self) -> list[str]:
        """Those that are set, as a message names them."""

        def text(name: str, values: Sequence[float] | None) -> str:
            return f'`{name}="{",".join(f"{value:.10g}" for value in values or ())}"`'

        wanted = {
            text("start", self.start): self.start,
            "`reverse=True`": self.reverse,
            "`despeckle=True`": self.despeckle,
            f"`close_gaps={self.close_gaps_m}`": self.close_gaps_m,
            text("finish", self.finish): self.finish,
            **{text("via", place): True for place in self.via},
            **{text("wall", line): True for line in self.wall},
        }
        return [word for word, value in wanted.items() if value]


def map_options(
    start: StartOption,
    reverse: bool,
    despeckle: bool,
    close_gaps: float | None,
    finish: PointOption = None,
    via: PlacesOption = None,
    wall: PlacesOption = None,
) -> MapOptions:
    """From the keywords that every call with a track has."""
    if isinstance(start, str):
        start = _pose(start)
    pose = None if start is None else tuple(map(float, start))
    return MapOptions(
        start=pose,
        reverse=reverse,
        despeckle=despeckle,
        close_gaps_m=close_gaps,
        finish=None if finish is None else _numbers(finish, "finish"),
        via=_places(via, "via", 2),
        wall=_places(wall, "wall", 4),
    )


def _are_finite(values: Sequence[float]) -> bool:
    return all(abs(value) <= 1e12 for value in values)


def _places(given: PlacesOption, name: str, least: int) -> tuple[tuple[float, ...], ...]:
    """Parts that are too short to be one each, such as a wall's points, make up a single one."""
    parts = [given] if isinstance(given, str) else [] if given is None else given
    places = tuple(_numbers(part, name) for part in parts)
    are_text = any(isinstance(part, str) for part in parts)
    if places and not are_text and all(len(place) < least for place in places):
        return (sum(places, ()),)
    return places


def _numbers(given: object, name: str) -> tuple[float, ...]:
    """All that is in it, however it is nested."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return tuple(number for part in given for number in _numbers(part, name))
    try:
        return tuple(map(float, re.findall(r"[^\s,;()\[\]]+", str(given))))
    except ValueError:
        cause = f"is {str(given)[:40]!r}; write numbers with commas between them, such as 1.5,-2"
        raise InputError(cause, place=name) from None


def _pose(text: str) -> tuple[float, ...]:
    numbers, in_degrees = re.subn(r"\s*(deg|°)$", "", text.strip("()[] ").lower())
    try:
        x, y, *rest = map(float, re.split(r"\s*[,;]\s*|\s+", numbers))
        if not (rest or in_degrees):
            return x, y
        (heading,) = rest
    except ValueError:
        cause = f"is {text[:40]!r}; write X,Y,HEADING, such as 1.5,-2,3.14 or 1.5,-2,180deg"
        raise InputError(cause, place="start") from None
    return x, y, heading / 180 * math.pi if in_degrees else heading

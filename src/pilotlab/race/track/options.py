"""What a user can choose about a track without editing its file."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from pilotlab.core.errors import InputError

MAX_GAP_M = 100.0

StartOption = Sequence[float] | str | None  # (x, y), (x, y, heading), or as "1.5,-2,90deg"


@dataclass(frozen=True, kw_only=True)
class MapOptions:
    """`start` and `reverse` apply to any track; the rest clean up an occupancy map's picture."""

    # x and y in the file's own metres, then the heading in radians; without it, along the road.
    start: tuple[float, ...] | None = None
    reverse: bool = False  # the other way round, with the start turned about
    despeckle: bool = False
    close_gaps_m: float | None = None

    def __post_init__(self) -> None:
        if self.start is not None and not (
            len(self.start) in (2, 3) and all(abs(value) <= 1e12 for value in self.start)
        ):
            raise InputError("must be X,Y or X,Y,HEADING, all finite", place="start")
        if self.start is not None and not all(abs(h) <= 2 * math.pi + 0.01 for h in self.start[2:]):
            cause = "the heading is in radians, from -6.28 to 6.28; for degrees, write 90deg"
            raise InputError(cause, place="start")
        if self.close_gaps_m is not None and not 0 <= self.close_gaps_m <= MAX_GAP_M:
            raise InputError(f"must be from 0 to {MAX_GAP_M:g} m", place="close_gaps")

    def over(self, other: "MapOptions") -> "MapOptions":
        """These options, and the other's for those that are left at their defaults."""
        return MapOptions(
            start=self.start or other.start,
            reverse=self.reverse or other.reverse,
            despeckle=self.despeckle or other.despeckle,
            close_gaps_m=other.close_gaps_m if self.close_gaps_m is None else self.close_gaps_m,
        )

    def spelled(self) -> list[str]:
        """Those that are set, as a message names them."""
        start = ",".join(f"{value:.10g}" for value in self.start or ())
        wanted = {
            f'`start="{start}"`': self.start,
            "`reverse=True`": self.reverse,
            "`despeckle=True`": self.despeckle,
            f"`close_gaps={self.close_gaps_m}`": self.close_gaps_m,
        }
        return [word for word, value in wanted.items() if value]


def map_options(
    start: StartOption, reverse: bool, despeckle: bool, close_gaps: float | None
) -> MapOptions:
    """From the keywords that every call with a track has."""
    if isinstance(start, str):
        start = _pose(start)
    pose = None if start is None else tuple(map(float, start))
    return MapOptions(start=pose, reverse=reverse, despeckle=despeckle, close_gaps_m=close_gaps)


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

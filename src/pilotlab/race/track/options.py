"""What a user can choose about a track without editing its file."""

import math
from dataclasses import dataclass

from pilotlab.core.errors import InputError

MAX_GAP_M = 100.0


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
            raise InputError("must be X,Y or X,Y,HEADING, all finite", place="--start")
        if self.start is not None and not all(abs(h) <= 2 * math.pi + 0.01 for h in self.start[2:]):
            cause = "the heading is in radians, from -6.28 to 6.28; for degrees, write 90deg"
            raise InputError(cause, place="--start")
        if self.close_gaps_m is not None and not 0 <= self.close_gaps_m <= MAX_GAP_M:
            raise InputError(f"must be from 0 to {MAX_GAP_M:g} m", place="--close-gaps")

    def over(self, other: "MapOptions") -> "MapOptions":
        """These options, and the other's for those that are left at their defaults."""
        return MapOptions(
            start=self.start or other.start,
            reverse=self.reverse or other.reverse,
            despeckle=self.despeckle or other.despeckle,
            close_gaps_m=other.close_gaps_m if self.close_gaps_m is None else self.close_gaps_m,
        )

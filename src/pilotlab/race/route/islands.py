"""Obstacles that a line may pass on either side."""

import numpy as np
import shapely
from numpy.typing import NDArray

from pilotlab.race.route.regions import line_segments
from pilotlab.race.route.ring import Places, Ring, as_places
from pilotlab.race.track.model import Track

_TOUCHING_M = 0.005


class Islands:
    """Closed runs of wall on which no gate ends."""

    def __init__(self, track: Track) -> None:
        walls = np.array([wall for piece in track.pieces for wall in piece.walls])
        segments = line_segments(walls)
        runs = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(segments), True))
        ends = shapely.multipoints(np.reshape([piece.gate for piece in track.pieces], (-1, 2)))
        runs = runs[shapely.is_closed(runs) & ~shapely.dwithin(runs, ends, _TOUCHING_M)]
        self._marks: Places = as_places(shapely.get_coordinates(shapely.get_point(runs, 0)))
        corners = as_places(shapely.get_coordinates(runs))
        # For each wall of the track, in the order of its pieces.
        self.walls: NDArray[np.bool_] = np.isin(as_places(walls[:, :2]), corners)

    def __len__(self) -> int:
        return len(self._marks)

    def lie_between(self, one: Ring, other: Ring) -> bool:
        """Whether the two lines pass any island on different sides."""
        once_round = [np.resize(ring.places, ring.steps + 1) for ring in (one, other)]
        loop = np.r_[once_round[0], once_round[1][::-1]]
        for mark in self._marks:
            seen = loop - mark
            if abs(np.angle(np.roll(seen, -1) * seen.conjugate()).sum()) > np.pi:
                return True
        return False

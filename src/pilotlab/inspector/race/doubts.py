"""Signs that a log from outside uses other coordinates, units or directions than the track."""

from collections.abc import Iterator

import numpy as np

from pilotlab.race.logs.locate import Floats
from pilotlab.race.logs.motion import Flags
from pilotlab.race.track.model import Track

_CHORD_S = 0.5  # long enough that the noise of a position does not turn it
_LEAST_DRIVE_M = 3.0  # a parked car has no direction


def heading_doubts(times_s: Floats, points: Floats, headings_rad: Floats) -> Iterator[str]:
    ahead = np.minimum(np.searchsorted(times_s, times_s + _CHORD_S), len(points) - 1)
    chords = points[ahead] - points
    lengths = np.hypot(*chords.T)
    forwards = chords[:, 0] * np.cos(headings_rad) + chords[:, 1] * np.sin(headings_rad)
    has_moved = np.ptp(points, axis=0).max() > _LEAST_DRIVE_M
    if has_moved and forwards @ lengths < lengths @ lengths / 2:
        yield "The car does not point the way it moves. Headings are radians anticlockwise from +x."


def track_doubts(track: Track, on_road: Flags) -> Iterator[str]:
    if on_road.mean() < 0.5:
        yield (
            f"{np.count_nonzero(~on_road):,} of {len(on_road):,} positions are off the road of"
            f" {track.name}. Pick the track that was driven; positions must be metres in its"
            " file's own coordinates."
        )

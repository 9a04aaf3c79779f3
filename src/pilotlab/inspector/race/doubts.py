"""Signs that a log from outside uses other coordinates, units or directions than the track."""

from collections.abc import Iterator

import numpy as np
import shapely

from pilotlab.race.lab.draw_road import piece_areas
from pilotlab.race.logs.locate import Floats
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


def track_doubts(track: Track, points: Floats, progress_m: Floats) -> Iterator[str]:
    """`points` are in the track's local coordinates."""
    on_road, _ = shapely.STRtree(piece_areas(track)).query(shapely.points(points), "intersects")
    if (off := len(points) - len(np.unique(on_road))) > len(points) / 2:
        yield (
            f"{off:,} of {len(points):,} positions are off the road."
            " They must be metres in the track file's own coordinates."
        )
    elif progress_m[-1] < progress_m[0] - _LEAST_DRIVE_M:
        yield "The car goes against the track's direction, so its track position does not rise."

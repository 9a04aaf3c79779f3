"""A track's road as shapes to draw, level by level, in the track's local coordinates."""

from collections.abc import Sequence

import numpy as np
import shapely
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.race.track.geometry import free_space
from pilotlab.race.track.model import Segment, Track


def piece_areas(track: Track) -> list[shapely.Polygon]:
    """Each piece's free space, with the outline anticlockwise and the holes clockwise."""
    areas = []
    for index, piece in enumerate(track.pieces):
        try:
            areas.append(shapely.geometry.polygon.orient(free_space(piece)))
        except (ValueError, shapely.errors.GEOSException):
            cause = "its free space is not one connected polygon"
            raise InputError(cause, place=f"track.pieces[{index}]") from None
    return areas


def wall_lines(walls: Sequence[Segment]) -> list[NDArray[np.float64]]:
    """As long lines, since a thick stroke of separate segments frays on a bend."""
    lines = shapely.line_merge(shapely.MultiLineString([(w[:2], w[2:]) for w in walls]))
    return [shapely.get_coordinates(line) for line in shapely.get_parts(lines)]


def piece_levels(track: Track, areas: list[shapely.Polygon]) -> list[int]:
    """A track has no heights, so of two pieces that cross, the later one is drawn on top."""
    levels = [0] * len(areas)
    touching = shapely.STRtree(areas).query(areas, predicate="intersects")
    for upper, lower in sorted(touching.T.tolist()):
        if lower < upper and lower in track.pieces[upper].hidden:
            levels[upper] = max(levels[upper], levels[lower] + 1)
    return levels

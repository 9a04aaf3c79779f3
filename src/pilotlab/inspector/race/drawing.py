"""A track as the page draws it: its own polygons, in its local coordinates, level by level."""

from collections.abc import Sequence
from typing import Any

import msgspec
import shapely

from pilotlab.core.errors import InputError
from pilotlab.race.record.logs import as_saved
from pilotlab.race.track.geometry import free_space, track_length_m
from pilotlab.race.track.model import Segment, Track


def track_drawing(track: Track) -> dict[str, Any]:
    track = as_saved(track)
    areas = piece_areas(track)
    pieces = [
        {
            "surface": piece.surface,
            "level": level,
            "hidden": piece.hidden,
            "outline": shapely.get_coordinates(area.exterior).tolist(),
            "holes": [shapely.get_coordinates(ring).tolist() for ring in area.interiors],
            "walls": _joined(piece.walls),
        }
        for piece, area, level in zip(track.pieces, areas, _levels(track, areas), strict=True)
    ]
    return {
        "name": track.name,
        "hash": track.content_hash(),
        "origin": track.origin,
        "start": track.start,
        "mean_width_m": sum(area.area for area in areas) / track_length_m(track),
        "pieces": pieces,
        "document": msgspec.json.encode(track).decode(),
    }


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


def _joined(walls: Sequence[Segment]) -> list[Any]:
    """As long lines, since a thick stroke of separate segments frays on a bend."""
    lines = shapely.line_merge(shapely.MultiLineString([(w[:2], w[2:]) for w in walls]))
    return [shapely.get_coordinates(line).tolist() for line in shapely.get_parts(lines)]


def _levels(track: Track, areas: list[shapely.Polygon]) -> list[int]:
    """A track has no heights, so of two pieces that cross, the later one is drawn on top."""
    levels = [0] * len(areas)
    touching = shapely.STRtree(areas).query(areas, predicate="intersects")
    for upper, lower in sorted(touching.T.tolist()):
        if lower < upper and lower in track.pieces[upper].hidden:
            levels[upper] = max(levels[upper], levels[lower] + 1)
    return levels

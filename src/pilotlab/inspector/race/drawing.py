"""A track as the page draws it: its own polygons, in its local coordinates, level by level."""

from typing import Any

import msgspec
import shapely

from pilotlab.race.lab.draw_road import piece_areas, piece_levels, wall_lines
from pilotlab.race.logs.laps import likely_car
from pilotlab.race.record.logs import as_saved
from pilotlab.race.track.geometry import track_length_m
from pilotlab.race.track.model import Track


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
            "walls": [line.tolist() for line in wall_lines(piece.walls)],
        }
        for piece, area, level in zip(track.pieces, areas, piece_levels(track, areas), strict=True)
    ]
    return {
        "name": track.name,
        "hash": track.content_hash(),
        "origin": track.origin,
        "start": track.start,
        "finish": track.finish,
        "mean_width_m": sum(area.area for area in areas) / track_length_m(track),
        "car_length_m": likely_car(track).length_m,
        "pieces": pieces,
        "document": msgspec.json.encode(track).decode(),
    }

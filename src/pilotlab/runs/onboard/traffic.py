"""A recording's opponents and boxes, as moving meshes."""

import math
from collections.abc import Iterator, Sequence

import shapely

from pilotlab.film.scene import Mesh, Placement
from pilotlab.race.lab.draw import Body
from pilotlab.runs.onboard.car import car_triangles
from pilotlab.runs.onboard.shapes import mesh, prism

_CARDBOARD = "#c9a36a"
_SUNK_M = 100.0  # below the road, for one that is gone or on another level


def traffic_meshes(frames: Sequence[Sequence[Body | None]]) -> Iterator[Mesh]:
    """`frames` has each body in each frame, or None where it is not to be seen."""
    for moments in zip(*frames, strict=True):
        if (body := next(filter(None, moments), None)) is None:
            continue
        length_m, width_m = body.length_m or 0, body.width_m or 0
        if body.is_box:
            outline = shapely.box(-length_m / 2, -width_m / 2, length_m / 2, width_m / 2)
            parts = prism(outline, 0, 0.6 * width_m, body.colour, _CARDBOARD)
        else:
            parts = car_triangles(length_m, width_m, body.colour)
        yield mesh(parts, keyframes=tuple(map(_placement, range(len(frames)), moments)))


def _placement(frame: int, body: Body | None) -> Placement:
    if body is None:
        return Placement(frame=frame, position=(0, 0, -_SUNK_M))
    turn = 0, 0, math.degrees(body.heading_rad)
    return Placement(frame=frame, position=(body.x_m, body.y_m, 0), rotate_deg=turn)

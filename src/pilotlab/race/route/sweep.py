"""The racing line's certificate: the ground that the body covers, against the walls.

The body slides along each chord, pointing along it, and turns on the spot at each point. Nothing
here relies on the leeway, or on the rounded body, with which the line was planned.
"""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from pilotlab.race.route.levels import Indices, Levels
from pilotlab.race.route.model import NoRoomError, NoRouteError
from pilotlab.race.route.ring import Floats, Places, Ring, as_points, following, preceding


class Body(NamedTuple):
    """A rectangle about the line, and the room that it must have. It may be a mere point."""

    length_m: float
    width_m: float
    room_m: float


class Certificate(NamedTuple):
    pieces: Indices  # that hold the points
    clearance_m: float  # of the line itself
    body_clearance_m: float | None


def certify_sweep(
    levels: Levels, ring: Ring, guesses: Indices, body: Body, sharpest_per_m: float
) -> Certificate:
    """Raises NoRouteError at the worst place. `guesses` tell the levels of a bridge apart."""

    def refusal(reason: str, index: np.intp, kind: type[NoRouteError]) -> NoRouteError:
        place = complex(ring.places[index])
        return kind(reason, int(guesses[index]), (place.real, place.imag))

    pieces = levels.pieces_at(ring.places, guesses)
    if pieces.min() < 0 or not _covers_the_road(pieces, levels.count, ring.closed):
        raise refusal(
            "the certificate failed: the line leaves the road", pieces.argmin(), NoRouteError
        )

    onward = following(ring.places, ring.closed)
    chords = shapely.linestrings(as_points(np.c_[ring.places, onward]))
    line_m = _least_clearances_m(levels, np.asarray(chords), pieces, body.width_m / 2 + body.room_m)
    swept_m = _swept_clearances_m(levels, ring, pieces, body) if body.length_m else line_m
    if swept_m.min() < body.room_m:
        wanted = "the body with {:g} m to spare" if body.length_m else "the margin of {:g} m"
        reason = f"there is no room for {wanted.format(body.room_m)}"
        raise refusal(reason, swept_m.argmin(), NoRoomError)

    curvature = np.abs(ring.curvature_per_m)
    if curvature.max() > sharpest_per_m:
        reason = (
            "the car cannot steer round this bend with the room that it must keep; "
            f"its least turning radius is {1 / sharpest_per_m:.3g} m"
        )
        raise refusal(reason, curvature.argmax(), NoRoomError)
    return Certificate(pieces, float(line_m.min()), float(swept_m.min()) if body.length_m else None)


def _covers_the_road(pieces: Indices, count: int, closed: bool) -> bool:
    if not closed:
        return bool(pieces[0] == 0 and pieces[-1] == count - 1)
    onward = (np.roll(pieces, -1) - pieces + count // 2) % count - count // 2
    return bool(onward.sum() == count)


def _least_clearances_m(
    levels: Levels, shapes: NDArray[np.object_], pieces: Indices, expected_m: float
) -> Floats:
    """Exact at the least; farther shapes may be given less than they have."""
    reach_m = 1.5 * expected_m
    while (found_m := levels.clearances_m(shapes, pieces, reach_m)).min() >= reach_m:
        reach_m *= 2
    return found_m


def _swept_clearances_m(levels: Levels, ring: Ring, pieces: Indices, body: Body) -> Floats:
    """For each point, of the turn there and of the slide that follows it."""
    leaving = ring.chords / ring.lengths_m
    nose, side = body.length_m / 2, 0.5j * body.width_m
    ends = np.array([side, -side])
    slide = np.c_[
        _placed(ring.places, leaving, ends - nose),
        _placed(following(ring.places, ring.closed), leaving, nose - ends),
    ]
    shapes = [np.asarray(shapely.polygons(as_points(slide)))]
    # A corner's arc lies within the triangle of its two ends and the meeting of their tangents.
    headings = preceding(leaving, ring.closed), ring.tangents / np.cos(ring.turns_rad / 2), leaving
    # One hull round the whole turning body would fill in its waist, so each half has its own.
    for half in (np.r_[ends, ends + nose], np.r_[ends, ends - nose]):
        corners = np.hstack([_placed(ring.places, heading, half) for heading in headings])
        shapes.append(np.asarray(shapely.convex_hull(shapely.linestrings(as_points(corners)))))
    found_m = _least_clearances_m(levels, np.concatenate(shapes), np.tile(pieces, 3), body.room_m)
    return np.asarray(found_m.reshape(3, -1).min(axis=0))


def _placed(centres: Places, headings: Places, corners: Places) -> Places:
    return centres[:, None] + headings[:, None] * corners

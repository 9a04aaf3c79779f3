"""Where fields begin and end. Every region is convex."""

import math

from pilotlab.film.trace.curve import Curve, point_at, tangent_at
from pilotlab.film.trace.fields import Floats, Medium, mixed, radial_part
from pilotlab.film.trace.vectors import (
    FAR,
    Record,
    Table,
    Vec,
    along,
    between,
    dot,
    least,
    most,
    outside_box,
    scale,
    sub,
    through_ball,
    through_box,
    vec,
)
from pilotlab.kernel.jit import kernel, step

NEVER = 2.0  # as a share of a step


@step
def _outside_round(field: Record, offset: Vec) -> tuple[float, Vec]:
    normal = scale(field.per_radius, offset)
    return 0.5 * (dot(offset, normal) - field.radius), normal


@step
def outside(field: Record, point: Vec) -> tuple[float, Vec]:
    """A convex function that is negative inside the region, and its gradient.

    Near the edge they are the distance and the normal.
    """
    if field.is_box:
        return outside_box(vec(field.low), vec(field.high), point)
    offset, axis = sub(point, vec(field.center)), vec(field.axis)
    if field.top >= FAR:
        return _outside_round(field, offset)
    beyond, normal = _outside_round(field, radial_part(field, offset))
    height = dot(offset, axis)
    above, below = height - field.top, field.bottom - height
    if beyond >= most(above, below):
        return beyond, normal
    return most(above, below), scale(1.0 if above > below else -1.0, axis)


@step
def span(field: Record, start: Vec, way: Vec) -> tuple[float, float]:
    """Where a line enters and leaves the region; it misses if the first is the greater."""
    if field.is_box:
        return through_box(vec(field.low), vec(field.high), start, way)
    offset, axis = sub(start, vec(field.center)), vec(field.axis)
    if field.top >= FAR:
        return through_ball(field.radius, offset, way)
    height, climb = dot(offset, axis), dot(way, axis)
    enters, leaves = between(field.bottom, field.top, height, climb)
    first, last = through_ball(field.radius, along(offset, -height, axis), along(way, -climb, axis))
    return most(enters, first), least(leaves, last)


@step
def containing(fields: Table, point: Vec) -> int:
    """A bit for each field whose region holds the point."""
    inside = 0
    for index in range(len(fields) - 1):
        if outside(fields[index], point)[0] < 0.0:
            inside |= 1 << index
    return inside


@step
def next_edge(fields: Table, left: int, start: Vec, way: Vec) -> tuple[float, int]:
    """How far a ray that is in no field flies to the next one or to the bound, and which it is.

    A straight ray cannot return to the field that it has just `left`.
    """
    edge = len(fields) - 1
    outward, bound = dot(start, way), fields[edge].radius
    room = bound * bound - dot(start, start) + outward * outward
    distance = most(math.sqrt(most(room, 0.0)) - outward, 0.0)
    for index in range(len(fields) - 1):
        if index == left:
            continue
        enters, leaves = span(fields[index], start, way)
        # A ray that stands on an edge, facing out, has the region's middle behind it.
        if enters < leaves and enters + leaves > 0.0 and enters < distance:
            distance, edge = most(enters, 0.0), index
    return distance, edge


@step
def _excess_at(field: Record, side: float, point: Vec, rate: Vec) -> tuple[float, float]:
    """How far a point is past the edge, coming from `side`, and how fast that grows."""
    distance, normal = outside(field, point)
    return side * distance, side * dot(normal, rate)


@step
def _excess(field: Record, side: float, curve: Curve, s: float) -> tuple[float, float]:
    return _excess_at(field, side, point_at(curve, s), tangent_at(curve, s))


@step
def _first_guess(before: float, early: float, after: float, late: float) -> float:
    """Where a rising function is zero, from its values and slopes at 0 and 1.

    It is a step of Newton's on the cubic through them, from the zero of their chord.
    """
    rise = after - before
    s = -before / rise
    a, b = early - rise, rise - late
    bulge = a + s * (b - a)
    return s - s * (1.0 - s) * bulge / (rise + (1.0 - 2.0 * s) * bulge + s * (1.0 - s) * (b - a))


@step
def crossing(field: Record, side: float, curve: Curve, end: tuple[Vec, Vec]) -> float:
    """The share of a step at which it leaves (side 1) or enters (side -1) a region, or NEVER.

    `end` is the curve's last point and tangent.
    """
    low, high = 0.0, 1.0
    excess, slope = _excess_at(field, side, end[0], end[1])
    low_excess, low_slope = _excess_at(field, side, curve[0], curve[1])
    s = _first_guess(low_excess, low_slope, excess, slope)
    if excess <= 0.0:
        # It may have crossed and come back: close in on the turning point.
        high_excess, high_slope = excess, slope
        while excess <= 0.0:
            width = high - low
            peak = least(low_excess + low_slope * width, high_excess - high_slope * width)
            if not (low_slope > 0.0 > high_slope and peak > 0.0 and width > 1e-9):
                return NEVER
            middle = low + 0.5 * width
            excess, slope = _excess(field, side, curve, middle)
            if excess <= 0.0 and slope > 0.0:
                low, low_excess, low_slope = middle, excess, slope
            else:
                high, high_excess, high_slope = middle, excess, slope
        s = high
    if not (low_slope > 0.0 and low < s < high):
        s = high
    for _ in range(48):
        excess, slope = _excess(field, side, curve, s)
        if excess > 0.0:
            high = s
        else:
            low = s
        change = excess / slope
        s -= change
        if slope <= 0.0 or not low <= s <= high:
            s = 0.5 * (low + high)
        elif abs(change) < 1e-5:
            break
    return s


@kernel
def fill_indices(medium: Medium, points: Floats, indices: Floats) -> None:
    for row in range(len(points)):
        point = (points[row, 0], points[row, 1], points[row, 2])
        indices[row] = mixed(medium, containing(medium.fields, point), point).n

"""Where fields begin and end. Every region is convex."""

from pilotlab.core.jit import kernel, routine, step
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

NEVER = 2.0  # as a share of a step


@step
def outside(field: Record, point: Vec) -> tuple[float, Vec]:
    """A convex function that is negative inside the region, and its gradient.

    Near the edge they are the distance and the normal.
    """
    if field.is_box:
        return outside_box(vec(field.low), vec(field.high), point)
    offset, axis = sub(point, vec(field.center)), vec(field.axis)
    height = dot(offset, axis)
    radial = radial_part(field, offset)
    normal = scale(1.0 / field.radius, radial)
    beyond = 0.5 * (dot(radial, normal) - field.radius)
    above, below = height - field.top, field.bottom - height
    if field.top >= FAR or beyond >= most(above, below):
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
    distance = most(through_ball(fields[edge].radius, start, way)[1], 0.0)
    for index in range(len(fields) - 1):
        if index == left:
            continue
        enters, leaves = span(fields[index], start, way)
        # A ray that stands on an edge, facing out, has the region's middle behind it.
        if enters < leaves and enters + leaves > 0.0 and enters < distance:
            distance, edge = most(enters, 0.0), index
    return distance, edge


@step
def _excess(field: Record, side: float, curve: Curve, s: float) -> tuple[float, float]:
    distance, normal = outside(field, point_at(curve, s))
    return side * distance, side * dot(normal, tangent_at(curve, s))


@routine
def crossing(field: Record, side: float, curve: Curve) -> float:
    """The share of a step at which it leaves (side 1) or enters (side -1) a region, or NEVER."""
    low, high = 0.0, 1.0
    excess, slope = _excess(field, side, curve, high)
    if excess <= 0.0:
        # It may have crossed and come back: close in on the turning point.
        high_excess, high_slope = excess, slope
        low_excess, low_slope = _excess(field, side, curve, low)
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
    for _ in range(48):
        change = excess / slope
        s -= change
        if slope <= 0.0 or not low <= s <= high:
            s = 0.5 * (low + high)
        elif abs(change) < 1e-5:
            break
        excess, slope = _excess(field, side, curve, s)
        if excess > 0.0:
            high = s
        else:
            low = s
    return s


@kernel
def fill_indices(medium: Medium, points: Floats, indices: Floats) -> None:
    for row in range(len(points)):
        point = (points[row, 0], points[row, 1], points[row, 2])
        indices[row] = mixed(medium, containing(medium.fields, point), point).n

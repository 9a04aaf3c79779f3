"""The shapes that a ray can hit."""

import math

import numpy as np

from pilotlab.film.trace.vectors import (
    FAR,
    Record,
    Vec,
    along,
    clamp,
    cross,
    dot,
    least,
    most,
    outside_box,
    sub,
    through_ball,
    through_box,
    unit,
    vec,
)
from pilotlab.kernel.jit import step

TRIANGLE, SPHERE, DISC, BOX = range(4)
_SEAM = 1e-10  # triangles overlap by this share, so that no ray slips between two

#            a         b             c
# triangle   a corner  an edge       another edge
# sphere     centre    radius, -, -
# disc       centre    unit normal   inner radius, outer radius, -   (a plane's is FAR)
# box        low       high
PRIMITIVE = np.dtype(
    [
        ("a", "f8", 3),
        ("b", "f8", 3),
        ("c", "f8", 3),
        ("object", "u2"),
        ("kind", "u1"),
        ("ends_leaf", "u1"),
        ("color", "u1", 4),
    ]
)


@step
def distance_to(shape: Record, start: Vec, way: Vec) -> float:
    """The least t > 0 at which start + t way is on the surface, or FAR."""
    offset, b = sub(start, vec(shape.a)), vec(shape.b)
    if shape.kind == TRIANGLE:  # Möller and Trumbore (1997)
        c = vec(shape.c)
        p, q = cross(way, c), cross(offset, b)
        inverse = 1.0 / dot(b, p)
        u, v, t = dot(offset, p) * inverse, dot(way, q) * inverse, dot(c, q) * inverse
        return t if (u >= -_SEAM) & (v >= -_SEAM) & (u + v <= 1.0 + _SEAM) & (t > 0.0) else FAR
    if shape.kind == DISC:
        t = -dot(offset, b) / dot(way, b)
        spot = along(offset, t, way)
        within = shape.c[0] * shape.c[0] <= dot(spot, spot) <= shape.c[1] * shape.c[1]
        return t if t > 0.0 and within else FAR
    if shape.kind == SPHERE:
        enters, leaves = through_ball(b[0], offset, way)
    else:
        enters, leaves = through_box(vec(shape.a), b, start, way)
    if enters > leaves or leaves <= 0.0:
        return FAR
    return enters if enters > 0.0 else leaves


@step
def normal_at(shape: Record, point: Vec) -> Vec:
    if shape.kind == TRIANGLE:
        return unit(cross(vec(shape.b), vec(shape.c)))
    if shape.kind == SPHERE:
        return unit(sub(point, vec(shape.a)))
    if shape.kind == DISC:
        return vec(shape.b)
    return outside_box(vec(shape.a), vec(shape.b), point)[1]


@step
def may_touch(shape: Record, start: Vec, end: Vec, pad: float) -> bool:
    """False only if the surface is farther than `pad` from a segment. A box counts as solid."""
    a, b = vec(shape.a), vec(shape.b)
    first, last = sub(start, a), sub(end, a)
    if shape.kind == BOX:
        for axis in range(3):
            if (
                least(start[axis], end[axis]) - pad > b[axis]
                or most(start[axis], end[axis]) + pad < a[axis]
            ):
                return False
        return True
    if shape.kind == SPHERE:
        way = sub(end, start)
        closest = along(first, clamp(-dot(first, way) / dot(way, way), 0.0, 1.0), way)
        farthest = math.sqrt(most(dot(first, first), dot(last, last)))
        return math.sqrt(dot(closest, closest)) - pad <= b[0] <= farthest + pad
    normal = b if shape.kind == DISC else unit(cross(b, vec(shape.c)))
    before, after = dot(first, normal), dot(last, normal)
    return least(before, after) <= pad and most(before, after) >= -pad

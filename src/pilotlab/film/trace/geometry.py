"""What a line or a curved step meets among the scene's objects."""

from typing import NamedTuple

import numpy as np

from pilotlab.film.trace.curve import Curve, point_at
from pilotlab.film.trace.primitives import distance_to, may_touch
from pilotlab.film.trace.vectors import (
    ZERO,
    Record,
    Table,
    Vec,
    along,
    least,
    most,
    reciprocal,
    sub,
)
from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.simd import Vector, load_at, maximum, minimum, unpack

PENDING = np.dtype([("entry", "f8"), ("child", "i8")])
NOTHING, UNKNOWN = -1, -2  # in place of a shape
_OVERLAP = 1.0 + 1e-9  # of a chord with the next, so that no surface falls between them
_MAX_HALVINGS = 24


class Geometry(NamedTuple):
    nodes: Table
    shapes: Table
    stack: Table  # of PENDING; each thread has its own
    root: int  # of the tree of surfaces
    object_root: int  # of the tree of the objects' boxes


@step
def _reach(
    node: Record, rows: tuple[int, int, int], start: Vec, inverse: Vec
) -> tuple[Vector, Vector, Vector]:
    """For each axis, where a ray meets one face of each of a node's two boxes."""
    return (
        (load_at(node.boxes, 2 * rows[0], 2) - start[0]) * inverse[0],
        (load_at(node.boxes, 2 * rows[1], 2) - start[1]) * inverse[1],
        (load_at(node.boxes, 2 * rows[2], 2) - start[2]) * inverse[2],
    )


@routine
def first_hit(geometry: Geometry, start: Vec, way: Vec, limit: float) -> tuple[float, int]:
    """The least t up to `limit` at which start + t way meets a shape, and the shape or NOTHING."""
    inverse = (reciprocal(way[0]), reciprocal(way[1]), reciprocal(way[2]))
    x, y, z = 3 * (inverse[0] < 0.0), 3 * (inverse[1] < 0.0), 3 * (inverse[2] < 0.0)
    near, far = (x, y + 1, z + 2), (3 - x, 4 - y, 5 - z)
    limit *= _OVERLAP
    found, child, waiting = NOTHING, geometry.root, 0
    while True:
        if child >= 0:
            node = geometry.nodes[np.uint64(child)]
            x_in, y_in, z_in = _reach(node, near, start, inverse)
            x_out, y_out, z_out = _reach(node, far, start, inverse)
            left, right = unpack(maximum(maximum(x_in, y_in), maximum(z_in, 0.0)))
            left_end, right_end = unpack(minimum(minimum(x_out, y_out), minimum(z_out, limit)))
            meets_right = right <= right_end
            if left <= left_end:
                child = node.children[0]
                if meets_right:
                    later = geometry.stack[np.uint64(waiting)]
                    waiting += 1
                    if right < left:
                        later.entry, later.child, child = left, child, node.children[1]
                    else:
                        later.entry, later.child = right, node.children[1]
                continue
            if meets_right:
                child = node.children[1]
                continue
        else:
            index = ~child
            while True:
                shape = geometry.shapes[np.uint64(index)]
                t = distance_to(shape, start, way)
                if t < limit:
                    limit, found = t, index
                if shape.ends_leaf:
                    break
                index += 1
        while True:
            if waiting == 0:
                return limit, found
            waiting -= 1
            later = geometry.stack[np.uint64(waiting)]
            if later.entry <= limit:
                child = later.child
                break


@step
def first_hit_seen(seen: tuple[float, int], limit: float) -> tuple[float, int]:
    """What `first_hit` gives up to `limit`, from what it gives without one."""
    return seen if seen[0] < limit * _OVERLAP else (limit, NOTHING)


@routine
def is_near(geometry: Geometry, root: int, start: Vec, end: Vec, pad: float) -> bool:
    """Whether anything in a tree may lie within `pad` of a segment."""
    low = (least(start[0], end[0]), least(start[1], end[1]), least(start[2], end[2]))
    high = (most(start[0], end[0]), most(start[1], end[1]), most(start[2], end[2]))
    low, high = sub(low, (pad, pad, pad)), sub(high, (-pad, -pad, -pad))
    geometry.stack[0].child, waiting = root, 1
    while waiting:
        waiting -= 1
        child = geometry.stack[waiting].child
        if child >= 0:
            node = geometry.nodes[child]
            for side in range(2):
                box = node.boxes[:, side]
                if ((box[0] <= high[0]) & (box[1] <= high[1]) & (box[2] <= high[2])) and (
                    (box[3] >= low[0]) & (box[4] >= low[1]) & (box[5] >= low[2])
                ):
                    geometry.stack[waiting].child = node.children[side]
                    waiting += 1
        else:
            index = ~child
            while True:
                if may_touch(geometry.shapes[index], start, end, pad):
                    return True
                if geometry.shapes[index].ends_leaf:
                    break
                index += 1
    return False


@step
def first_hit_on_curve(
    geometry: Geometry, curve: Curve, stop: float, sag: float, flat: float
) -> tuple[float, int, Vec]:
    """The share, shape and point of the first hit before `stop`.

    Pieces that come near a surface are halved until their chords are within `flat` of them.
    """
    level, piece, width = 0, 0, stop
    start = point_at(curve, 0.0)
    while True:
        end, pad = point_at(curve, (piece + 1) * width), sag * width * width
        if pad <= flat or level == _MAX_HALVINGS:
            chord = sub(end, start)
            t, found = first_hit(geometry, start, chord, 1.0)
            if found != NOTHING:
                return (piece + t) * width, found, along(start, t, chord)
        elif is_near(geometry, geometry.root, start, end, pad):
            level, piece, width = level + 1, 2 * piece, 0.5 * width
            continue
        start, piece = end, piece + 1
        while piece & 1 == 0:
            level, piece, width = level - 1, piece >> 1, 2.0 * width
        if level == 0:
            return stop, NOTHING, ZERO

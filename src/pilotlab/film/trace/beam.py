"""What a block of camera rays meets first, found in one walk of the tree.

The block's pyramid picks the nodes, and a triangle's edges pick the rays that may meet it. Both
err on the safe side, and `distance_to` has the last word, so each answer is that of `first_hit`.
Where the order of the walk or rounding could matter, a ray is left to `first_hit` itself.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from pilotlab.film.trace.geometry import NOTHING, UNKNOWN, Geometry
from pilotlab.film.trace.primitives import TRIANGLE, distance_to
from pilotlab.film.trace.vectors import (
    FAR,
    Record,
    Table,
    Vec,
    along,
    cross,
    dot,
    most,
    reciprocal,
    scale,
    sub,
    unit,
    vec,
)
from pilotlab.film.trace.view import PARALLEL, launch, place_of
from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.simd import Vector, fma, load_at, maximum, minimum, pack, spread, unpack

u64: TypeAlias = np.uint64

SIDE = 8  # so that a set of a block's rays is one 64-bit word, row by row

# A block's rays. `way` is as launched, and `heading` as flown, which may differ in the last bit.
SIGHTS = np.dtype(
    [
        *((name, "f8", (SIDE * SIDE, 3)) for name in ("start", "way", "heading")),
        ("distance", "f8", SIDE * SIDE),
        ("shape", "i8", SIDE * SIDE),  # or NOTHING, or UNKNOWN
    ]
)

_NODES_PER_RAY = 4  # beyond this, the shapes are so fine that single rays are quicker
_SPARE = 0.05  # of the rays' spacing, around the pyramid
_SLACK = 1e-9  # far more than rounding, and than the seam between triangles
_ONE = u64(1)
_DE_BRUIJN = u64(0x03F79D71B4CB0A89)  # times a single bit, its top six bits tell which
_BIT = np.argsort([(int(_DE_BRUIJN) << bit) % 2**64 >> 58 for bit in range(64)]).astype(np.uint8)


class Block(NamedTuple):
    row: int
    column: int
    rows: int
    columns: int


class _Lattice(NamedTuple):
    """The rays' directions, or the starts of parallel ones less the origin."""

    origin: Vec
    first: Vec
    per_column: Vec
    per_row: Vec
    size: float  # that none of them passes


# A box's greatest height above a plane is a weighted sum of its six coordinates, and a constant.
_Plane = tuple[float, float, float, float, float, float, float]
_Boxes = tuple[Vector, Vector, Vector, Vector, Vector, Vector]


@routine
def look_through(
    geometry: Geometry, view: Record, index: float, block: Block, sample: int, sights: Record
) -> bool:
    """Fill in the sights of one sample of each pixel, in a medium of this refractive index.

    It gives up, and says False, among shapes that are much finer than the rays' spacing.
    """
    rays = _launch_all(view, index, block, sample, sights)
    left, top = place_of(view, block.row, block.column, sample, view.antialias)
    lattice, spacing = _lattice(view, left, top), view.pixel * view.stride
    right = left + (block.columns - 1 + _SPARE) * spacing
    bottom = top - (block.rows - 1 + _SPARE) * spacing
    left, top = left - _SPARE * spacing, top + _SPARE * spacing
    sides = (
        _side(view, vec(view.right), left, 1.0),
        _side(view, vec(view.right), right, -1.0),
        _side(view, vec(view.up), bottom, 1.0),
        _side(view, vec(view.up), top, -1.0),
    )
    # No ray gets to a point sooner than the middle one gets level with it.
    behind = _plane(scale(-1.0, launch(view, 0.5 * (left + right), 0.5 * (top + bottom))[1]), 0.0)
    unmet, doubtful, limit, is_stale = rays, u64(0), FAR, False
    child, waiting, budget = geometry.root, 0, _NODES_PER_RAY * block.rows * block.columns
    while True:
        if child >= 0:
            if (budget := budget - 1) < 0:
                return False
            node = geometry.nodes[np.uint64(child)]
            boxes = _boxes(node, lattice.origin)
            across = minimum(_height(sides[0], boxes), _height(sides[1], boxes))
            down = minimum(_height(sides[2], boxes), _height(sides[3], boxes))
            depths = -_height(behind, boxes)
            first, second = unpack(minimum(minimum(across, down), limit - depths))
            near, far = unpack(depths)
            is_swapped = (first < 0.0) | ((second >= 0.0) & (far < near))
            later = geometry.stack[np.uint64(waiting)]
            later.entry, later.child = most(near, far), node.children[1 - is_swapped]
            waiting += (first >= 0.0) & (second >= 0.0)
            if (first >= 0.0) | (second >= 0.0):
                child = node.children[1 * is_swapped]
                continue
        else:
            number = ~child
            while True:
                shape = geometry.shapes[np.uint64(number)]
                chosen, is_edge_on = rays, False
                if shape.kind == TRIANGLE:
                    chosen, is_edge_on = _covered(shape, view, lattice)
                if is_edge_on:
                    doubtful |= chosen
                elif chosen & rays:
                    nearer, tied = _meet(shape, number, chosen & rays, sights)
                    unmet, doubtful, is_stale = unmet & ~nearer, doubtful | tied, True
                if shape.ends_leaf:
                    break
                number += 1
            if is_stale and not unmet:
                limit, is_stale = _farthest(sights) * (1.0 + _SLACK), False
        while waiting and geometry.stack[np.uint64(waiting - 1)].entry > limit:
            waiting -= 1
        if not waiting:
            break
        waiting -= 1
        child = geometry.stack[np.uint64(waiting)].child
    while doubtful:
        sights.shape[_lowest(doubtful)] = UNKNOWN
        doubtful &= doubtful - _ONE
    return True


@step
def _launch_all(view: Record, index: float, block: Block, sample: int, sights: Record) -> u64:
    """Returns the set of the rays that the block has."""
    rays = u64(0)
    sights.distance[:] = 0.0
    for row in range(block.rows):
        rays |= ((_ONE << u64(block.columns)) - _ONE) << u64(SIDE * row)
        for column in range(block.columns):
            ray = u64(SIDE * row + column)
            right, up = place_of(
                view, block.row + row, block.column + column, sample, view.antialias
            )
            start, way = launch(view, right, up)
            _put(sights.start, ray, start)
            _put(sights.way, ray, way)
            _put(sights.heading, ray, unit(scale(index, way)))
            sights.distance[ray], sights.shape[ray] = FAR, NOTHING
    return rays


@step
def _put(table: Table, ray: u64, value: Vec) -> None:
    table[ray, 0], table[ray, 1], table[ray, 2] = value


@step
def _size(a: Vec) -> float:
    return abs(a[0]) + abs(a[1]) + abs(a[2])


@step
def _lattice(view: Record, left: float, top: float) -> _Lattice:
    spacing = view.pixel * view.stride
    first = along(scale(left, vec(view.right)), top, vec(view.up))
    if view.projection != PARALLEL:
        first = along(first, 1.0, vec(view.forward))
    per_column, per_row = scale(spacing, vec(view.right)), scale(-spacing, vec(view.up))
    size = _size(first) + 2 * SIDE * spacing
    return _Lattice(vec(view.position), first, per_column, per_row, size)


@step
def _plane(normal: Vec, constant: float) -> _Plane:
    x, y, z = most(normal[0], 0.0), most(normal[1], 0.0), most(normal[2], 0.0)
    return normal[0] - x, normal[1] - y, normal[2] - z, x, y, z, constant


@step
def _side(view: Record, axis: Vec, place: float, inwards: float) -> _Plane:
    if view.projection == PARALLEL:
        return _plane(scale(inwards, axis), -inwards * place)
    return _plane(scale(inwards, along(axis, -place, vec(view.forward))), 0.0)


@step
def _boxes(node: Record, origin: Vec) -> _Boxes:
    return (
        load_at(node.boxes, 0, 2) - origin[0],
        load_at(node.boxes, 2, 2) - origin[1],
        load_at(node.boxes, 4, 2) - origin[2],
        load_at(node.boxes, 6, 2) - origin[0],
        load_at(node.boxes, 8, 2) - origin[1],
        load_at(node.boxes, 10, 2) - origin[2],
    )


@step
def _height(plane: _Plane, boxes: _Boxes) -> Vector:
    low = fma(boxes[0], plane[0], fma(boxes[1], plane[1], boxes[2] * plane[2]))
    high = fma(boxes[3], plane[3], fma(boxes[4], plane[4], boxes[5] * plane[5]))
    heights: Vector = low + high + plane[6]
    return heights


@step
def _over(lattice: _Lattice, a: Vec, constant: float) -> Vec:
    """A dot product with `a` for the first ray, and its change for each column and each row."""
    return dot(a, lattice.first) + constant, dot(a, lattice.per_column), dot(a, lattice.per_row)


@step
def _covered(shape: Record, view: Record, lattice: _Lattice) -> tuple[u64, bool]:
    """The rays that may meet a triangle, and whether they see it so flat that rounding decides.

    The numerators and the determinant of `distance_to` are each linear over the lattice.
    """
    offset, b, c = sub(lattice.origin, vec(shape.a)), vec(shape.b), vec(shape.c)
    size = _size(b) + _size(c)
    if view.projection == PARALLEL:
        p, q = cross(vec(view.forward), c), cross(b, vec(view.forward))
        facing = dot(b, p)
        u, v = _over(lattice, p, dot(p, offset)), _over(lattice, q, dot(q, offset))
        whole = (facing, 0.0, 0.0)
        slack = _SLACK * size * (size + _size(offset) + lattice.size + _size(lattice.origin))
        is_edge_on = abs(facing) <= slack
    else:
        q = cross(offset, b)
        facing = dot(c, q)
        u, v = _over(lattice, cross(c, offset), 0.0), _over(lattice, q, 0.0)
        whole = _over(lattice, cross(c, b), 0.0)
        reach = size + _size(offset)
        slack = _SLACK * size * reach * lattice.size
        is_edge_on = abs(facing) <= _SLACK * size * size * reach
    sign = 1.0 if facing > 0.0 else -1.0
    first, last = spread(-0.5, SIDE), spread(SIDE - 0.5, SIDE)
    first, last = _narrowed(first, last, scale(sign, u), slack)
    first, last = _narrowed(first, last, scale(sign, v), slack)
    first, last = _narrowed(first, last, scale(sign, sub(sub(whole, u), v)), slack)
    firsts = unpack(minimum(first, SIDE - 0.5) + 1.0)
    ends = unpack(maximum(last, -0.5) + 1.0)
    rays = u64(0)
    for row in range(SIDE):
        span = ((_ONE << u64(ends[row])) - _ONE) & ~((_ONE << u64(firsts[row])) - _ONE)
        rays |= span << u64(SIDE * row)
    return rays, is_edge_on


@step
def _narrowed(first: Vector, last: Vector, edge: Vec, slack: float) -> tuple[Vector, Vector]:
    """Each row's range of columns, less those where the edge's function is below `-slack`."""
    inverse = -reciprocal(edge[1])
    at, per_row = (edge[0] + slack) * inverse, edge[2] * inverse
    rows = pack((0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0))
    begins = inverse < 0.0
    lower = fma(rows, per_row if begins else 0.0, spread(at if begins else -FAR, SIDE))
    upper = fma(rows, 0.0 if begins else per_row, spread(FAR if begins else at, SIDE))
    return maximum(first, lower), minimum(last, upper)


@step
def _lowest(rays: u64) -> u64:
    return u64(_BIT[(rays & (~rays + _ONE)) * _DE_BRUIJN >> u64(58)])


@step
def _meet(shape: Record, number: int, rays: u64, sights: Record) -> tuple[u64, u64]:
    """The rays that meet the shape before any other so far, and those that meet it with another."""
    nearer = tied = u64(0)
    while rays:
        ray = _lowest(rays)
        rays &= rays - _ONE
        t = distance_to(shape, vec(sights.start[ray]), vec(sights.heading[ray]))
        if t < sights.distance[ray]:
            sights.distance[ray], sights.shape[ray] = t, number
            nearer |= _ONE << ray
        elif t == sights.distance[ray] and t < FAR:
            tied |= _ONE << ray
    return nearer, tied


@step
def _farthest(sights: Record) -> float:
    columns = load_at(sights.distance, 0, SIDE)
    for row in range(1, SIDE):
        columns = maximum(columns, load_at(sights.distance, SIDE * row, SIDE))
    farthest = 0.0
    for distance in unpack(columns):
        farthest = most(farthest, distance)
    return farthest

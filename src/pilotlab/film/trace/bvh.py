"""Build a bounding volume hierarchy, splitting by the binned surface area heuristic."""

import numpy as np
from numpy.typing import NDArray

from pilotlab.film.trace.vectors import FAR, Table, clamp, least, most
from pilotlab.kernel.jit import kernel, step

Box = tuple[float, float, float, float, float, float]  # low x, y, z, then high x, y, z
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

# A child that is negative is a leaf: the complement of the index of its first primitive.
# The two children's boxes are interleaved, so that one instruction can work on both.
NODE = np.dtype([("boxes", "f8", (6, 2)), ("children", "i4", 2)])
EMPTY = (FAR, FAR, FAR, -FAR, -FAR, -FAR)
MAX_DEPTH = 96

_BINS = 16
_LEAF_SIZE = 2
_HALVE_FROM_DEPTH = 48  # so that no arrangement of primitives makes a tree pass MAX_DEPTH


def build_tree(
    boxes: Floats, shapes: Table, first_node: int, first_shape: int
) -> tuple[Table, Table]:
    """The nodes, with the root first, and the shapes in the leaves' order.

    Both are numbered as they will lie in larger tables, from `first_node` and `first_shape`.
    """
    nodes = np.zeros(max(len(boxes), 1), NODE)
    nodes["boxes"][0].T[:] = EMPTY
    order, ends_leaf = np.arange(len(boxes)), np.zeros(len(boxes), np.int64)
    pending, bins = np.zeros((MAX_DEPTH, 4), np.int64), np.zeros((2 * _BINS, 7))
    used = _build(boxes.copy(), order, ends_leaf, nodes, pending, bins) if len(boxes) else 1
    children = nodes["children"]
    children += np.where(children < 0, -first_shape, first_node)
    ordered = shapes[order]
    ordered["ends_leaf"] = ends_leaf
    return nodes[:used], ordered


@step
def _row(table: Floats, row: int) -> Box:
    return table[row, 0], table[row, 1], table[row, 2], table[row, 3], table[row, 4], table[row, 5]


@step
def _put(table: Floats, row: int, box: Box, count: float) -> None:
    for column in range(6):
        table[row, column] = box[column]
    table[row, 6] = count


@step
def _union(a: Box, b: Box) -> Box:
    low = least(a[0], b[0]), least(a[1], b[1]), least(a[2], b[2])
    return low[0], low[1], low[2], most(a[3], b[3]), most(a[4], b[4]), most(a[5], b[5])


@step
def _area(box: Box) -> float:
    x, y, z = box[3] - box[0], box[4] - box[1], box[5] - box[2]
    return x * y + y * z + z * x


@step
def _bin(boxes: Floats, row: int, axis: int, around: Box) -> int:
    middle = 0.5 * (boxes[row, axis] + boxes[row, axis + 3])
    share = (middle - around[axis]) / (around[axis + 3] - around[axis])
    return int(clamp(share * _BINS, 0.0, _BINS - 1.0))


@step
def _split(boxes: Floats, order: Ints, start: int, stop: int, around: Box, bins: Floats) -> int:
    """Reorder the rows from start to stop into two groups, and say where the second begins."""
    best_cost, best_axis, best_bin = np.inf, -1, 0
    for axis in range(3):
        for index in range(_BINS):
            _put(bins, index, EMPTY, 0.0)
        for row in range(start, stop):
            index = _bin(boxes, row, axis, around)
            _put(bins, index, _union(_row(bins, index), _row(boxes, row)), bins[index, 6] + 1.0)
        box, count = EMPTY, 0.0
        for index in range(_BINS - 1, -1, -1):
            box, count = _union(box, _row(bins, index)), count + bins[index, 6]
            bins[_BINS + index, 0] = _area(box) * count
        box, count = EMPTY, 0.0
        for index in range(1, _BINS):
            box, count = _union(box, _row(bins, index - 1)), count + bins[index - 1, 6]
            cost = _area(box) * count + bins[_BINS + index, 0]
            if 0 < count < stop - start and cost < best_cost:
                best_cost, best_axis, best_bin = cost, axis, index
    if best_axis < 0:
        return (start + stop) // 2
    middle = start
    for row in range(start, stop):
        if _bin(boxes, row, best_axis, around) < best_bin:
            order[row], order[middle] = order[middle], order[row]
            for side in range(6):
                boxes[row, side], boxes[middle, side] = boxes[middle, side], boxes[row, side]
            middle += 1
    return middle


@kernel
def _build(
    boxes: Floats, order: Ints, ends_leaf: Ints, nodes: Table, pending: Ints, bins: Floats
) -> int:
    """Returns the number of nodes. `slot` is twice a node's index, plus which child it is."""
    start, stop, slot, depth = 0, len(boxes), -1, 0
    used = waiting = 0
    while True:
        around = EMPTY
        for row in range(start, stop):
            around = _union(around, _row(boxes, row))
        is_leaf = stop - start <= _LEAF_SIZE
        if slot < 0 and is_leaf:  # the root must be a node, even if with one child
            slot, used = 0, 1
        if slot >= 0:
            parent = nodes[slot >> 1]
            parent.children[slot & 1] = ~start if is_leaf else used
            for side in range(6):
                parent.boxes[side, slot & 1] = around[side]
        if is_leaf:
            ends_leaf[stop - 1] = 1
            if waiting == 0:
                return used
            waiting -= 1
            start, stop = pending[waiting, 0], pending[waiting, 1]
            slot, depth = pending[waiting, 2], pending[waiting, 3]
            continue
        middle = (start + stop) // 2
        if depth < _HALVE_FROM_DEPTH:
            middle = _split(boxes, order, start, stop, around, bins)
        pending[waiting, 0], pending[waiting, 1] = middle, stop
        pending[waiting, 2], pending[waiting, 3] = 2 * used + 1, depth + 1
        stop, slot, depth = middle, 2 * used, depth + 1
        used, waiting = used + 1, waiting + 1

"""Canonical rings and walls. The arithmetic is on whole grid steps, so none of it rounds."""

from collections import Counter
from collections.abc import Iterable, Sequence

import shapely

from pilotlab.race.track.model import GRID_M, Ring, Segment

Node = tuple[int, int]  # in steps of GRID_M
Edge = tuple[Node, Node]


def node(point: Sequence[float]) -> Node:
    return round(point[0] / GRID_M), round(point[1] / GRID_M)


def segment(edge: Edge) -> Segment:
    (x0, y0), (x1, y1) = edge
    return x0 * GRID_M, y0 * GRID_M, x1 * GRID_M, y1 * GRID_M


def canonical_ring(points: Iterable[Sequence[float]]) -> Ring:
    """On the grid, anticlockwise from the least vertex, with no vertex repeated at once."""
    nodes = [a for a, b in _ring_edges([node(point) for point in points]) if a != b]
    if sum(_cross((0, 0), a, b) for a, b in _ring_edges(nodes)) < 0:
        nodes.reverse()
    first = nodes.index(min(nodes)) if nodes else 0
    return tuple((x * GRID_M, y * GRID_M) for x, y in nodes[first:] + nodes[:first])


def boundary(area: shapely.Polygon) -> list[Edge]:
    """The edges of a polygon on the grid, each with the inside on its left."""
    edges = []
    for index, ring in enumerate((area.exterior, *area.interiors)):
        nodes = [node(point) for point in canonical_ring(shapely.get_coordinates(ring).tolist())]
        edges += _ring_edges(nodes[::-1] if index else nodes)
    return edges


def openings(before: list[Edge], after: list[Edge], entry: Edge) -> list[Edge]:
    """The stretches of `entry` with free space on both sides, in order from its right end."""
    leaving = [(a, b) for a, b in before if _runs_along(entry, a, b)]
    entering = [(b, a) for a, b in after if _runs_along(entry, b, a)]

    def position(point: Node) -> int:
        return _dot(*entry, point)

    shared = [
        (max(a, c, entry[0], key=position), min(b, d, entry[1], key=position))
        for a, b in leaving
        for c, d in entering
    ]
    found = [(a, b) for a, b in shared if position(a) < position(b)]
    return sorted(found, key=lambda opening: position(opening[0]))


def walls(edges: list[Edge], gaps: list[Edge]) -> tuple[Segment, ...]:
    """The edges less the gaps, which point the same way as they do; merged and sorted."""
    for gap in gaps:
        edges = [rest for edge in edges for rest in _without(edge, gap)]
    # Where more than two walls meet, the vertex stays, so that each still ends on it.
    meeting = Counter(end for edge in edges for end in edge)
    following = dict(edges)
    passed = {
        b
        for a, b in edges
        if meeting[b] == 2 and b in following and _runs_along((a, b), b, following[b])
    }
    merged = []
    for a, b in edges:
        if a not in passed:
            while b in passed:
                b = following[b]
            merged.append(segment((a, b)))
    return tuple(sorted(merged))


def _without(edge: Edge, gap: Edge) -> list[Edge]:
    a, b = edge
    if not _runs_along(gap, a, b):
        return [edge]
    start, end, length = _dot(*gap, a), _dot(*gap, b), _dot(*gap, gap[1])
    if end <= 0 or start >= length:
        return [edge]
    return [rest for rest, left in (((a, gap[0]), start < 0), ((gap[1], b), end > length)) if left]


def _runs_along(line: Edge, a: Node, b: Node) -> bool:
    """Whether the step from `a` to `b` lies on the line, and points the same way."""
    return _cross(*line, a) == 0 and _cross(*line, b) == 0 and _dot(*line, a) < _dot(*line, b)


def _ring_edges(nodes: list[Node]) -> list[Edge]:
    return list(zip(nodes, nodes[1:] + nodes[:1], strict=True))


def _cross(origin: Node, a: Node, b: Node) -> int:
    return (a[0] - origin[0]) * (b[1] - origin[1]) - (a[1] - origin[1]) * (b[0] - origin[0])


def _dot(origin: Node, a: Node, b: Node) -> int:
    return (a[0] - origin[0]) * (b[0] - origin[0]) + (a[1] - origin[1]) * (b[1] - origin[1])

"""The gap between the hull and a body. Below zero is contact; touching is not."""

import math

from pilotlab.kernel.jit import routine, step
from pilotlab.shmup.rules.observation import Body, Setup


@step
def box_gap(body: Body, x: int, y: int, half_width: int, half_height: int) -> int:
    """To a box centred at (x, y) from the body's anchor, along the axis where it is widest."""
    across = max(body.left - x, x - body.right) - half_width
    return max(across, max(body.top - y, y - body.bottom) - half_height)


@step
def hull_gap(setup: Setup, body: Body, x: int, y: int, before_x: int, before_y: int) -> int:
    """The hull is at (x, y) from the body's anchor, and a frame ago was at `before` from it."""
    if setup.swept:
        return _shaped_gap(setup, body, x, y, before_x, before_y)
    if setup.is_round or body.is_round:
        return _shaped_gap(setup, body, x, y, x, y)
    return box_gap(body, x, y, setup.half_width, setup.half_height)


@routine
def _shaped_gap(setup: Setup, body: Body, x: int, y: int, before_x: int, before_y: int) -> int:
    """The two shapes add up to a box with round corners, which the hull's centre must stay off."""
    half_x, half_y, radius = (body.right - body.left) / 2, (body.bottom - body.top) / 2, 0.0
    if body.is_round:
        half_x, half_y, radius = 0.0, 0.0, min(half_x, half_y)
    if setup.is_round:
        radius += min(setup.half_width, setup.half_height)
    else:
        half_x, half_y = half_x + setup.half_width, half_y + setup.half_height
    centre_x, centre_y = (body.left + body.right) / 2, (body.top + body.bottom) / 2
    start = (before_x - centre_x, before_y - centre_y)
    end = (x - centre_x, y - centre_y)

    if half_x == 0 and half_y == 0:
        nearest = _to_segment(0.0, 0.0, start, end)
    elif _enters(start, end, half_x, half_y):
        return -1
    else:
        nearest = min(to_box(start, half_x, half_y), to_box(end, half_x, half_y))
        for corner_x in (-half_x, half_x):
            for corner_y in (-half_y, half_y):
                nearest = min(nearest, _to_segment(corner_x, corner_y, start, end))
    return math.floor(math.sqrt(nearest) - radius)


Point = tuple[float, float]


@step
def _enters(start: Point, end: Point, half_x: float, half_y: float) -> bool:
    """No axis of the box, nor the segment's normal, separates the two."""
    middle_x, middle_y = (start[0] + end[0]) / 2, (start[1] + end[1]) / 2
    reach_x, reach_y = end[0] - middle_x, end[1] - middle_y
    if abs(middle_x) >= half_x + abs(reach_x) or abs(middle_y) >= half_y + abs(reach_y):
        return False
    across = abs(middle_x * reach_y - middle_y * reach_x)
    return across == 0 or across < half_x * abs(reach_y) + half_y * abs(reach_x)


@step
def to_box(point: Point, half_x: float, half_y: float) -> float:
    """Squared, like `_to_segment`."""
    dx, dy = max(abs(point[0]) - half_x, 0.0), max(abs(point[1]) - half_y, 0.0)
    return dx * dx + dy * dy


@step
def _to_segment(x: float, y: float, start: Point, end: Point) -> float:
    dx, dy = end[0] - start[0], end[1] - start[1]
    x, y = x - start[0], y - start[1]
    length = dx * dx + dy * dy
    share = max(0.0, min((x * dx + y * dy) / length, 1.0)) if length > 0 else 0.0
    x, y = x - share * dx, y - share * dy
    return x * x + y * y

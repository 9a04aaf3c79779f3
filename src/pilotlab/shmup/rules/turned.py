"""The gap between the hull and a turned box, a segment or a laser."""

import math

from pilotlab.kernel.jit import routine, step
from pilotlab.shmup.rules.collision import to_box
from pilotlab.shmup.rules.fixed import FRACTION_BITS, ONE, TURN, along_x, clamp
from pilotlab.shmup.rules.observation import Setup
from pilotlab.shmup.rules.traits import Detail

_EXACT_WITHIN = 12 * ONE  # further off, a lower bound will do
_MAX_SUBSTEPS = 16


@routine
def turned_gap(
    setup: Setup, shape: Detail, frame: int, x: int, y: int, before_x: int, before_y: int
) -> int:
    """As `hull_gap`, so many frames from now. A swept move is tested in steps of the thickness."""
    angle = shape.angle + frame * shape.spin
    least = _gap(setup, shape, angle, x, y)
    if setup.swept:
        swing = abs(shape.spin) * (abs(x) + abs(y)) // (40 * ONE)  # 40 steps make about a radian
        moved = abs(x - before_x) + abs(y - before_y) + swing
        thickness = shape.half_width + shape.radius + min(setup.half_width, setup.half_height)
        parts = clamp(moved // max(thickness, 1) + 1, 1, _MAX_SUBSTEPS) if least < moved else 1
        for part in range(1, parts):
            at_x, at_y = x + (before_x - x) * part // parts, y + (before_y - y) * part // parts
            least = min(least, _gap(setup, shape, angle - shape.spin * part // parts, at_x, at_y))
    return least


@routine
def _gap(setup: Setup, shape: Detail, angle: int, x: int, y: int) -> int:
    cos, sin = _sine(angle + TURN // 4 * ONE), _sine(angle)
    middle, length = (shape.front + shape.back) / 2, (shape.front - shape.back) / 2
    width, hull_x, hull_y = shape.half_width / 1, setup.half_width / 1, setup.half_height / 1
    dx, dy = x - middle * cos, y - middle * sin
    along, across = dx * cos + dy * sin, dy * cos - dx * sin
    if setup.is_round:
        nearest = math.sqrt(to_box((along, across), length, width))
        return math.floor(nearest - min(hull_x, hull_y) - shape.radius) if nearest else -1

    # Two boxes are apart only if one of their four axes separates them.
    apart = max(
        max(
            abs(along) - length - hull_x * abs(cos) - hull_y * abs(sin),
            abs(across) - width - hull_x * abs(sin) - hull_y * abs(cos),
        ),
        max(
            abs(dx) - hull_x - length * abs(cos) - width * abs(sin),
            abs(dy) - hull_y - length * abs(sin) - width * abs(cos),
        ),
    )
    if apart < 0 or apart - shape.radius > _EXACT_WITHIN:
        return math.floor(apart - shape.radius)
    nearest = math.inf
    for one in (-1.0, 1.0):
        for other in (-1.0, 1.0):
            a, b = one * hull_x, other * hull_y
            corner = along + a * cos + b * sin, across + b * cos - a * sin
            nearest = min(nearest, to_box(corner, length, width))
            a, b = one * length, other * width
            corner = a * cos - b * sin - dx, a * sin + b * cos - dy
            nearest = min(nearest, to_box(corner, hull_x, hull_y))
    return math.floor(math.sqrt(nearest) - shape.radius)


@step
def _sine(angle: int) -> float:
    heading, share = angle >> FRACTION_BITS, (angle & (ONE - 1)) / ONE
    return (along_x(heading) + (along_x(heading + 1) - along_x(heading)) * share) / ONE

"""Trigonometry for BulletML's directions: degrees, clockwise, 0 up, with y down.

It uses `+ - * /` alone, so every machine gets the same bits. It rounds degrees to radians first,
as games do, and then stays within a unit or two in the last place of a C library.
"""

import math

import numpy as np

from pilotlab.kernel.jit import step

_RADIAN = math.pi / 180
# A quarter turn in three parts. The first two are short, so their multiples are exact.
_QUARTER_HIGH = math.floor(math.pi / 2 * 2**26) / 2**26
_QUARTER_MIDDLE = math.pi / 2 - _QUARTER_HIGH
_QUARTER_LOW = 6.123233995736766e-17
_MANY_TURNS_DEG = 1e9

# Taylor series in the square of the argument, highest power first, without their leading terms.
_SIN = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(8, 0, -1))
_COS = tuple((-1) ** n / math.factorial(2 * n) for n in range(9, 1, -1))
_ATAN = tuple((-1) ** n / (2 * n + 1) for n in range(8, 0, -1))
_ATAN_OF_EIGHTHS = (
    0.0,
    0.12435499454676144,
    0.24497866312686414,
    0.35877067027057225,
    0.4636476090008061,
    0.5585993153435624,
    0.6435011087932844,
    0.7188299996216245,
    0.7853981633974483,
)


@step
def _series(terms: tuple[float, ...], x: float) -> float:
    """Eight terms by Estrin's scheme, whose products do not wait for each other."""
    a, b, c, d, e, f, g, h = terms
    x2 = x * x
    return ((a * x + b) * x2 + (c * x + d)) * (x2 * x2) + (e * x + f) * x2 + g * x + h


@step
def wrapped(direction_deg: float) -> float:
    """In [0, 360]. Like libbulletml, it leaves whole turns forward at 360."""
    if 0.0 <= direction_deg <= 360.0:
        return direction_deg
    rest: float = np.fmod(direction_deg, 360.0)  # exact in every C library
    return rest + 360.0 if rest < 0.0 or (rest == 0.0 and direction_deg > 0.0) else abs(rest)


@step
def heading(direction_deg: float) -> tuple[float, float]:
    """The unit vector of a direction."""
    if abs(direction_deg) > _MANY_TURNS_DEG:
        direction_deg = np.fmod(direction_deg, 360.0)
    quarters = np.floor(direction_deg * (1 / 90) + 0.5)
    rough = (direction_deg * _RADIAN - quarters * _QUARTER_HIGH) - quarters * _QUARTER_MIDDLE
    angle = rough - quarters * _QUARTER_LOW
    lost = (rough - angle) - quarters * _QUARTER_LOW
    square = angle * angle
    half = 0.5 * square
    near_cos = 1.0 - half
    sin = angle + (angle * square * _series(_SIN, square) + lost * near_cos)
    cos = near_cos + (
        ((1.0 - near_cos) - half) + (square * square * _series(_COS, square) - angle * lost)
    )
    quadrant = int(quarters)
    if quadrant & 1:
        sin, cos = cos, -sin
    return (-sin, cos) if quadrant & 2 else (sin, -cos)


@step
def bearing(right: float, up: float) -> float:
    """The direction of a vector, in [-180, 180]; 0 for the zero vector."""
    sideways = abs(right) > abs(up)
    tangent = abs(up / right) if sideways else abs(right / up)
    if not tangent <= 1.0:
        return 0.0
    eighths = int(tangent * 8.0 + 0.5)
    rest = (tangent - eighths * 0.125) / (1.0 + tangent * (eighths * 0.125))
    square = rest * rest
    angle = _ATAN_OF_EIGHTHS[eighths] + (rest + rest * square * _series(_ATAN, square))
    if sideways:
        angle = math.pi / 2 + (_QUARTER_LOW + (angle if up < 0.0 else -angle))
    elif up < 0.0:
        angle = math.pi + (2 * _QUARTER_LOW - angle)
    return (-angle if right < 0.0 else angle) / _RADIAN

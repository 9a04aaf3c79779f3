"""Three-vectors as tuples, which compiled code keeps in registers.

One is worked on as the pair of x and y, and z. LLVM keeps the pair in one register from one
operation to the next.
"""

import math
from typing import Any

from pilotlab.kernel.jit import step
from pilotlab.kernel.simd import Vector, fma, pack, unpack

Vec = tuple[float, float, float]
Record = Any  # one row of a structured array
Table = Any  # a structured array

FAR = 1e30  # stands for infinity where a product or a difference must not become NaN
ZERO = (0.0, 0.0, 0.0)
_NEAR_ONE = 1e-8  # so near, a tangent gives a quotient or a root to the last bit, and sooner


@step
def vec(values: Any) -> Vec:
    return (values[0], values[1], values[2])


@step
def _pair(a: Vec) -> Vector:
    return pack((a[0], a[1]))


@step
def sub(a: Vec, b: Vec) -> Vec:
    x, y = unpack(_pair(a) - _pair(b))
    return (x, y, a[2] - b[2])


@step
def scale(factor: float, a: Vec) -> Vec:
    x, y = unpack(factor * _pair(a))
    return (x, y, factor * a[2])


@step
def along(start: Vec, amount: float, way: Vec) -> Vec:
    x, y = unpack(fma(_pair(way), amount, _pair(start)))
    return (x, y, fma(way[2], amount, start[2]))


@step
def dot(a: Vec, b: Vec) -> float:
    x, y = unpack(_pair(a) * _pair(b))
    return fma(a[2], b[2], float(x + y))


@step
def cross(a: Vec, b: Vec) -> Vec:
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


@step
def unit(a: Vec) -> Vec:
    square = dot(a, a)
    near_one = abs(square - 1.0) < _NEAR_ONE
    factor = 1.5 - 0.5 * square if near_one else 1.0 / math.sqrt(square + 1e-300)
    return scale(factor, a)


@step
def least(a: float, b: float) -> float:
    return a if a < b else b


@step
def most(a: float, b: float) -> float:
    return a if a > b else b


@step
def clamp(value: float, low: float, high: float) -> float:
    """NaN gives `low`, so that the result is always safe as an index."""
    return (value if value < high else high) if value > low else low


@step
def reciprocal(value: float) -> float:
    return 1.0 / (value if abs(value) > 1e-100 else 1e-100)


@step
def between(low: float, high: float, start: float, way: float) -> tuple[float, float]:
    """The range of t for which start + t way lies from low to high."""
    if way == 0.0:
        return (-FAR, FAR) if low <= start <= high else (FAR, -FAR)
    first, second = (low - start) / way, (high - start) / way
    return (first, second) if first < second else (second, first)


@step
def through_box(low: Vec, high: Vec, start: Vec, way: Vec) -> tuple[float, float]:
    """Where a line enters and leaves a box; it misses if the first is the greater."""
    x_in, x_out = between(low[0], high[0], start[0], way[0])
    y_in, y_out = between(low[1], high[1], start[1], way[1])
    z_in, z_out = between(low[2], high[2], start[2], way[2])
    return most(most(x_in, y_in), z_in), least(least(x_out, y_out), z_out)


@step
def through_ball(radius: float, start: Vec, way: Vec) -> tuple[float, float]:
    """The same for a ball at the origin. Going by the closest point keeps a far start exact."""
    square = dot(way, way)
    if square < 1e-200:
        return (-FAR, FAR) if dot(start, start) <= radius * radius else (FAR, -FAR)
    inverse = 2.0 - square if abs(square - 1.0) < _NEAR_ONE else 1.0 / square
    middle = -dot(start, way) * inverse
    closest = along(start, middle, way)
    room = radius * radius - dot(closest, closest)
    if room < 0.0:
        return FAR, -FAR
    half = math.sqrt(room * inverse)
    return middle - half, middle + half


@step
def outside_box(low: Vec, high: Vec, point: Vec) -> tuple[float, Vec]:
    """How far a point is beyond the nearest face (negative inside), and that face's normal."""
    x = most(low[0] - point[0], point[0] - high[0])
    y = most(low[1] - point[1], point[1] - high[1])
    z = most(low[2] - point[2], point[2] - high[2])
    if x >= y and x >= z:
        return x, (math.copysign(1.0, 2.0 * point[0] - low[0] - high[0]), 0.0, 0.0)
    if y >= z:
        return y, (0.0, math.copysign(1.0, 2.0 * point[1] - low[1] - high[1]), 0.0)
    return z, (0.0, 0.0, math.copysign(1.0, 2.0 * point[2] - low[2] - high[2]))

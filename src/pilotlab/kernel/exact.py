"""Elementary functions from `+ - * / sqrt` alone, so that every machine gets the same bits.

They are for host code that feeds a simulation or a hash, and are good to about 1e-15.
"""

import math

_LN2 = 0.6931471805599453


def cos_sin(angle_rad: float) -> tuple[float, float]:
    quarters = round(angle_rad / (math.pi / 2))
    rest = angle_rad - quarters * (math.pi / 2)
    square = rest * rest
    cos = sin = 1.0
    for n in range(18, 0, -2):
        cos = 1.0 - cos * square / (n * (n - 1))
        sin = 1.0 - sin * square / (n * (n + 1))
    sin *= rest
    return ((cos, sin), (0.0 - sin, cos), (-cos, 0.0 - sin), (sin, -cos))[quarters % 4]


def cos_sin_deg(angle_deg: float) -> tuple[float, float]:
    """Exact at multiples of 90 degrees."""
    return cos_sin(angle_deg / 90 * (math.pi / 2))


def hypot(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


def atan2(y: float, x: float) -> float:
    if y == 0:
        return math.pi if x < 0 else 0.0
    if x < 0:
        return math.copysign(math.pi, y) - atan2(y, -x)
    # Scaling by a power of two changes no bit of the answer, and keeps the squares in range.
    _, exponent = math.frexp(max(x, abs(y)))
    x, y = math.ldexp(x, -exponent), math.ldexp(y, -exponent)
    tangent = y / (hypot(x, y) + x)
    for _ in range(2):
        tangent /= 1.0 + math.sqrt(1.0 + tangent * tangent)
    series = 0.0
    for n in range(23, 0, -2):
        series = 1.0 / n - tangent * tangent * series
    return 8.0 * tangent * series


def exp(x: float) -> float:
    doublings = round(x / _LN2)
    rest = x - doublings * _LN2
    series = 1.0
    for n in range(16, 0, -1):
        series = 1.0 + series * rest / n
    return math.ldexp(series, doublings)


def log(x: float) -> float:
    if not x > 0:
        raise ValueError("log needs a positive number")
    mantissa, exponent = math.frexp(x)
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    series = 0.0
    for n in range(35, 0, -2):
        series = 1.0 / n + ratio * ratio * series
    return 2.0 * ratio * series + exponent * _LN2

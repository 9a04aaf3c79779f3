"""The path within one step: the quintic that matches both ends' position, rate and pull."""

import math

from pilotlab.core.jit import step
from pilotlab.film.trace.vectors import Vec, fma, most

Quintic = tuple[float, float, float, float, float, float]  # powers 0 to 5 of the step's share
Curve = tuple[Quintic, Quintic, Quintic]


@step
def quintic(start: Vec, end: Vec, h: float) -> Quintic:
    """From the value and its first two derivatives at both ends of a step of length h."""
    first, second = h * start[1], 0.5 * h * h * start[2]
    gap = end[0] - start[0] - first - second
    rate = h * (end[1] - start[1]) - 2.0 * second
    turn = 0.5 * h * h * (end[2] - start[2])
    return (
        start[0],
        first,
        second,
        10.0 * gap - 4.0 * rate + turn,
        7.0 * rate - 15.0 * gap - 2.0 * turn,
        6.0 * gap - 3.0 * rate + turn,
    )


@step
def _value(c: Quintic, s: float) -> float:
    square = s * s
    high = fma(square, fma(c[5], s, c[4]), fma(c[3], s, c[2]))
    return float(fma(square, high, fma(c[1], s, c[0])))


@step
def _slope(c: Quintic, s: float) -> float:
    high = fma(s, fma(s, 5.0 * c[5], 4.0 * c[4]), 3.0 * c[3])
    return float(fma(s * s, high, fma(s, 2.0 * c[2], c[1])))


@step
def point_at(curve: Curve, s: float) -> Vec:
    return (_value(curve[0], s), _value(curve[1], s), _value(curve[2], s))


@step
def tangent_at(curve: Curve, s: float) -> Vec:
    return (_slope(curve[0], s), _slope(curve[1], s), _slope(curve[2], s))


@step
def _bend(c: Quintic) -> float:
    """A bound on the second derivative: the largest of its Bernstein coefficients."""
    inner = most(abs(c[2] + c[3]), abs(c[2] + 2.0 * (c[3] + c[4])))
    outer = most(abs(c[2]), abs(c[2] + 3.0 * c[3] + 6.0 * c[4] + 10.0 * c[5]))
    return 2.0 * most(inner, outer)


@step
def sag_bound(curve: Curve) -> float:
    """A piece that spans the share w of the curve is within w² times this of its chord."""
    x, y, z = _bend(curve[0]), _bend(curve[1]), _bend(curve[2])
    return 0.125 * math.sqrt(x * x + y * y + z * z)

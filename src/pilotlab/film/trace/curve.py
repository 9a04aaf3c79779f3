"""The path within one step: the quintic that matches both ends' position, rate and pull."""

import math

from pilotlab.film.trace.vectors import Vec, along, dot, most, scale, sub
from pilotlab.kernel.jit import step

Curve = tuple[Vec, Vec, Vec, Vec, Vec, Vec]  # for the powers 0 to 5 of the step's share


@step
def quintic(start: tuple[Vec, Vec, Vec], end: tuple[Vec, Vec, Vec], h: float) -> Curve:
    """From the position and its first two derivatives at both ends of a step of length h."""
    first, second = scale(h, start[1]), scale(0.5 * h * h, start[2])
    gap = sub(end[0], along(start[0], 1.0, along(first, 1.0, second)))
    rate = along(scale(-2.0, second), h, sub(end[1], start[1]))
    turn = along(scale(-1.0, second), 0.5 * h * h, end[2])
    return (
        start[0],
        first,
        second,
        along(along(turn, -4.0, rate), 10.0, gap),
        along(along(scale(-2.0, turn), 7.0, rate), -15.0, gap),
        along(along(turn, -3.0, rate), 6.0, gap),
    )


@step
def moved_by(c: Curve, s: float) -> Vec:
    square = s * s
    high = along(along(c[2], s, c[3]), square, along(c[4], s, c[5]))
    return along(scale(s, c[1]), square, high)


@step
def point_at(curve: Curve, s: float) -> Vec:
    return along(curve[0], 1.0, moved_by(curve, s))


@step
def tangent_at(c: Curve, s: float) -> Vec:
    square = s * s
    low = along(along(c[1], 2.0 * s, c[2]), 3.0 * square, c[3])
    return along(along(low, 4.0 * s * square, c[4]), 5.0 * square * square, c[5])


@step
def sag_bound(c: Curve) -> float:
    """A piece that spans the share w of the curve is within w² times this of its chord.

    The second derivative is no longer than the longest of its Bernstein coefficients.
    """
    early = along(c[2], 1.0, c[3])
    late = along(along(c[2], 2.0, c[3]), 2.0, c[4])
    last = along(along(along(c[2], 3.0, c[3]), 6.0, c[4]), 10.0, c[5])
    inner = most(dot(early, early), dot(late, late))
    return 0.25 * math.sqrt(most(inner, most(dot(c[2], c[2]), dot(last, last))))

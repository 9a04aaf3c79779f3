"""One step of the ray equation x'' = grad(n²/2), in which |x'| = n.

The method is the Runge-Kutta-Nyström pair RKN6(4)6FM of Dormand, El-Mikkawy and Prince (1987):
sixth order from five new samples, with a fourth-order estimate of the error. Optical path and
length are the integrals of n² and n, and take the weights of the velocity.
"""

from typing import NamedTuple

from pilotlab.core.jit import step
from pilotlab.film.trace.curve import Curve, point_at, quintic
from pilotlab.film.trace.fields import Local, Medium, sample
from pilotlab.film.trace.vectors import Vec, along, dot, fma, scale, unit

Five = tuple[float, float, float, float, float]

_POSITION = (151 / 2142, 5 / 116, 385 / 1368, 55 / 168, -6250 / 28101)
_VELOCITY = (151 / 2142, 25 / 522, 275 / 684, 275 / 252, -78125 / 112404)
_LAST = 1 / 12  # the velocity's weight of the sample at the end, in both orders
_ROUGH_POSITION = (1349 / 157500, 7873 / 50000, 192199 / 900000, 521683 / 2100000, -16 / 125)
_ROUGH_VELOCITY = (1349 / 157500, 7873 / 45000, 27457 / 90000, 521683 / 630000, -2 / 5)
_POSITION_ERROR = tuple(a - b for a, b in zip(_POSITION, _ROUGH_POSITION, strict=True))
_VELOCITY_ERROR = tuple(a - b for a, b in zip(_VELOCITY, _ROUGH_VELOCITY, strict=True))
_GAUSS = ((0.5 - 0.15**0.5, 5 / 18), (0.5, 8 / 18), (0.5 + 0.15**0.5, 5 / 18))


class State(NamedTuple):
    position: Vec
    velocity: Vec
    local: Local
    optical_path: float
    length: float


@step
def _weigh(w: tuple[float, ...], f: Five) -> float:
    return float(fma(w[4], f[4], fma(w[3], f[3], fma(w[2], f[2], fma(w[1], f[1], w[0] * f[0])))))


@step
def _weigh_pulls(w: tuple[float, ...], f: tuple[Vec, Vec, Vec, Vec, Vec]) -> Vec:
    early = along(along(scale(w[0], f[0]), w[1], f[1]), w[2], f[2])
    return along(along(early, w[3], f[3]), w[4], f[4])


@step
def advance(medium: Medium, inside: int, lone: int, start: State, h: float) -> tuple[State, float]:
    """The state after a step of h, and the square of the estimated error in radians."""
    x, v, a, hh = start.position, start.velocity, start.local, h * h
    at = along(along(x, 0.1 * h, v), hh * (1 / 200), a.pull)
    b = sample(medium, inside, lone, at)
    at = along(along(along(x, 0.3 * h, v), hh * (-1 / 2200), a.pull), hh * (1 / 22), b.pull)
    c = sample(medium, inside, lone, at)
    at = along(along(along(x, 0.7 * h, v), hh * (637 / 6600), a.pull), hh * (-7 / 110), b.pull)
    d = sample(medium, inside, lone, along(at, hh * (7 / 33), c.pull))
    at = along(along(x, 0.68 * h, v), hh * (225437 / 1968750), a.pull)
    at = along(along(at, hh * (-30073 / 281250), b.pull), hh * (65569 / 281250), c.pull)
    e = sample(medium, inside, lone, along(at, hh * (-9367 / 984375), d.pull))
    pulls = (a.pull, b.pull, c.pull, d.pull, e.pull)
    position = along(along(x, h, v), hh, _weigh_pulls(_POSITION, pulls))
    f = sample(medium, inside, lone, position)

    velocity = along(along(v, h, _weigh_pulls(_VELOCITY, pulls)), h * _LAST, f.pull)
    squares = _weigh(_VELOCITY, (a.square, b.square, c.square, d.square, e.square))
    optical_path = start.optical_path + h * (squares + _LAST * f.square)
    length = start.length + h * (_weigh(_VELOCITY, (a.n, b.n, c.n, d.n, e.n)) + _LAST * f.n)
    # An error in position counts as the angle that it spans over the step.
    drift, turn = _weigh_pulls(_POSITION_ERROR, pulls), _weigh_pulls(_VELOCITY_ERROR, pulls)
    error = (dot(drift, drift) + dot(turn, turn)) * (hh / a.square)
    return State(position, velocity, f, optical_path, length), error


@step
def at_true_speed(state: State) -> State:
    """With |x'| = n again. A small drift would bend a ray wrongly wherever n becomes small."""
    position, velocity, local, optical_path, length = state
    return State(position, scale(local.n, unit(velocity)), local, optical_path, length)


@step
def curve_of(start: State, end: State, h: float) -> Curve:
    x, v, a = start.position, start.velocity, start.local.pull
    y, w, b = end.position, end.velocity, end.local.pull
    return (
        quintic((x[0], v[0], a[0]), (y[0], w[0], b[0]), h),
        quintic((x[1], v[1], a[1]), (y[1], w[1], b[1]), h),
        quintic((x[2], v[2], a[2]), (y[2], w[2], b[2]), h),
    )


@step
def part_way(
    medium: Medium, inside: int, lone: int, start: State, curve: Curve, h: float, share: float
) -> tuple[Vec, float, float]:
    """The velocity, optical path and length at a share of a step.

    Gauss's rule along the curve keeps the step's order, which the curve's own slope would lose.
    """
    velocity, optical_path, length = start.velocity, start.optical_path, start.length
    for place, weight in _GAUSS:
        local, dt = sample(medium, inside, lone, point_at(curve, place * share)), weight * share * h
        velocity = along(velocity, dt, local.pull)
        optical_path, length = optical_path + dt * local.square, length + dt * local.n
    return velocity, optical_path, length

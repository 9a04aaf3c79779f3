"""One step of the ray equation x'' = grad(n²/2), in which |x'| = n.

The method is the Runge-Kutta-Nyström pair RKN6(4)6FM of Dormand, El-Mikkawy and Prince (1987):
sixth order from five new samples, with a fourth-order estimate of the error. Optical path and
length are the integrals of n² and n, and take the weights of the velocity.
"""

from typing import NamedTuple

import numpy as np

from pilotlab.film.trace.curve import Curve, moved_by, quintic
from pilotlab.film.trace.fields import (
    MIXED,
    Floats,
    Local,
    Medium,
    in_lone_grid,
    mixed,
    quadratic_beside,
)
from pilotlab.film.trace.vectors import Vec, along, dot, scale, unit
from pilotlab.kernel.jit import step
from pilotlab.kernel.simd import fma

Five = tuple[float, float, float, float, float]

_WEIGHTS = {
    # Where in the step each of four samples lies, and the weights of the pulls before it.
    "places": (0.1, 0.3, 0.7, 0.68),
    "b": (1 / 200,),
    "c": (-1 / 2200, 1 / 22),
    "d": (637 / 6600, -7 / 110, 7 / 33),
    "e": (225437 / 1968750, -30073 / 281250, 65569 / 281250, -9367 / 984375),
    "position": (151 / 2142, 5 / 116, 385 / 1368, 55 / 168, -6250 / 28101),
    # The last is for the sample at the end, and is the same in both orders.
    "velocity": (151 / 2142, 25 / 522, 275 / 684, 275 / 252, -78125 / 112404, 1 / 12),
}
_ROUGH_POSITION = (1349 / 157500, 7873 / 50000, 192199 / 900000, 521683 / 2100000, -16 / 125)
_ROUGH_VELOCITY = (1349 / 157500, 7873 / 45000, 27457 / 90000, 521683 / 630000, -2 / 5)
_WEIGHTS["position_error"] = tuple(np.subtract(_WEIGHTS["position"], _ROUGH_POSITION))
_WEIGHTS["velocity_error"] = tuple(np.subtract(_WEIGHTS["velocity"][:5], _ROUGH_VELOCITY))
# As data, since compiled code spends up to five instructions on reaching a constant.
METHOD = np.array(
    [tuple(_WEIGHTS.values())], [(name, "f8", (len(row),)) for name, row in _WEIGHTS.items()]
)[0]
_GAUSS = ((0.5 - 0.15**0.5, 5 / 18), (0.5, 8 / 18), (0.5 + 0.15**0.5, 5 / 18))


class State(NamedTuple):
    position: Vec
    velocity: Vec
    local: Local
    optical_path: float
    length: float


@step
def _weigh(w: Floats, f: Five) -> float:
    return float(fma(w[4], f[4], fma(w[3], f[3], fma(w[2], f[2], fma(w[1], f[1], w[0] * f[0])))))


@step
def _weigh_pulls(w: Floats, f: tuple[Vec, Vec, Vec, Vec, Vec]) -> Vec:
    early = along(along(scale(w[0], f[0]), w[1], f[1]), w[2], f[2])
    return along(along(early, w[3], f[3]), w[4], f[4])


@step
def _sample(medium: Medium, inside: int, lone: int, start: State, by: Vec) -> Local:
    if lone >= 0:
        return quadratic_beside(medium.fields[np.uint64(lone)], start.local, by)
    if lone < MIXED:
        return in_lone_grid(medium, lone, along(start.position, 1.0, by))
    return mixed(medium, inside, along(start.position, 1.0, by))


@step
def advance(medium: Medium, inside: int, lone: int, start: State, h: float) -> tuple[State, float]:
    """The state after a step of h, and the square of the estimated error in its velocity."""
    v, a, w, hh = start.velocity, start.local, medium.method, h * h
    by = along(scale(w.places[0] * h, v), hh * w.b[0], a.pull)
    b = _sample(medium, inside, lone, start, by)
    by = along(along(scale(w.places[1] * h, v), hh * w.c[0], a.pull), hh * w.c[1], b.pull)
    c = _sample(medium, inside, lone, start, by)
    by = along(along(scale(w.places[2] * h, v), hh * w.d[0], a.pull), hh * w.d[1], b.pull)
    d = _sample(medium, inside, lone, start, along(by, hh * w.d[2], c.pull))
    by = along(scale(w.places[3] * h, v), hh * w.e[0], a.pull)
    by = along(along(by, hh * w.e[1], b.pull), hh * w.e[2], c.pull)
    e = _sample(medium, inside, lone, start, along(by, hh * w.e[3], d.pull))
    pulls = (a.pull, b.pull, c.pull, d.pull, e.pull)
    by = along(scale(h, v), hh, _weigh_pulls(w.position, pulls))
    f, last = _sample(medium, inside, lone, start, by), w.velocity[5]

    position = along(start.position, 1.0, by)
    velocity = along(along(v, h, _weigh_pulls(w.velocity, pulls)), h * last, f.pull)
    squares = _weigh(w.velocity, (a.square, b.square, c.square, d.square, e.square))
    optical_path = start.optical_path + h * (squares + last * f.square)
    length = start.length + h * (_weigh(w.velocity, (a.n, b.n, c.n, d.n, e.n)) + last * f.n)
    # An error in position counts as the change of velocity that would make it over the step.
    drift, turn = _weigh_pulls(w.position_error, pulls), _weigh_pulls(w.velocity_error, pulls)
    error = (dot(drift, drift) + dot(turn, turn)) * hh
    return State(position, velocity, f, optical_path, length), error


@step
def at_true_speed(state: State) -> State:
    """With |x'| = n again. A small drift would bend a ray wrongly wherever n becomes small."""
    position, velocity, local, optical_path, length = state
    return State(position, scale(local.n, unit(velocity)), local, optical_path, length)


@step
def curve_of(start: State, end: State, h: float) -> Curve:
    first = (start.position, start.velocity, start.local.pull)
    return quintic(first, (end.position, end.velocity, end.local.pull), h)


@step
def part_way(
    medium: Medium, inside: int, lone: int, start: State, curve: Curve, h: float, share: float
) -> tuple[Vec, float, float]:
    """The velocity, optical path and length at a share of a step.

    Gauss's rule along the curve keeps the step's order, which the curve's own slope would lose.
    """
    velocity, optical_path, length = start.velocity, start.optical_path, start.length
    for place, weight in _GAUSS:
        local = _sample(medium, inside, lone, start, moved_by(curve, place * share))
        dt = weight * share * h
        velocity = along(velocity, dt, local.pull)
        optical_path, length = optical_path + dt * local.square, length + dt * local.n
    return velocity, optical_path, length

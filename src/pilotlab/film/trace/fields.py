"""The refractive index and its gradient at a point.

A field is evaluated by its formula even a little outside its region, so that a step which
overshoots the edge still sees a smooth medium. The caller says which fields the ray is inside.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.film.trace.vectors import (
    ZERO,
    Record,
    Table,
    Vec,
    along,
    clamp,
    dot,
    most,
    scale,
    sub,
    vec,
)
from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.simd import load_at, unpack

Floats = NDArray[np.float64]

QUADRATIC, FISH_EYE, BLOB, POWER, PROFILE, HAZE, BLACK_HOLE, GRID, BOUND = range(9)
MIXED = -1  # see `lone_field`
PROFILE_ROW = 5  # a knot's radius, then its cubic from the highest power down

FIELD = np.dtype(
    [
        ("kind", "i8"),
        ("center", "f8", 3),  # of a grid: its first sample
        ("axis", "f8", 3),
        # The region: a box, or else a ball or cylinder cut by two planes across the axis.
        ("is_box", "i8"),
        ("low", "f8", 3),
        ("high", "f8", 3),
        ("radius", "f8"),
        ("per_radius", "f8"),
        ("axial", "i8"),  # 1 where distance is measured from the axis, 0 from the centre
        ("bottom", "f8"),
        ("top", "f8"),
        ("seamless", "i8"),  # 1 where the departure falls to zero all along the edge
        ("meets", "i8"),  # a bit for each field, or the bound, whose edge may pass through it
        # The formula. A quadratic is n² = amplitude + 2 lift.offset - curvature offset².
        ("amplitude", "f8"),
        ("lift", "f8", 3),
        ("curvature", "f8"),
        ("size", "f8"),  # the length over which the index changes
        ("exponent", "f8"),
        ("edge", "f8"),  # taken off a tail, so that it ends at zero
        ("shimmer", "f8"),
        ("ripples", "f8", (2, 3)),  # cycles per unit length
        ("phase", "f8"),
        ("first", "i8"),  # where its part of the shared samples begins
        ("counts", "i8", 3),
        ("per_length", "f8", 3),  # samples per unit length
        # Step control.
        ("stride", "f8"),  # the longest step that cannot jump over a feature; in a grid, cells
        ("growth", "f8"),  # or this share of the distance from the centre, if that is longer
        ("flatness", "f8"),  # a step along a layer may be stride / flatness; 0 if not a layer
        ("allowance", "f8"),  # the error that a step may add to the direction, in radians
        ("sag", "f8"),  # how far a chord that is tested for hits may lie from the curve
    ]
)


class Medium(NamedTuple):
    fields: Table  # the last is the scene's bound
    samples: Floats
    ambient: float
    method: Record  # the integrator's weights


class Local(NamedTuple):
    pull: Vec  # grad(n²/2)
    square: float
    n: float


@step
def radial_part(field: Record, offset: Vec) -> Vec:
    return along(offset, -dot(offset, vec(field.axis)), vec(field.axis)) if field.axial else offset


@step
def quadratic_beside(field: Record, known: Local, offset: Vec) -> Local:
    """A quadratic at an offset from any point where it is known."""
    pull = along(known.pull, -field.curvature, offset)
    square = known.square + dot(offset, along(pull, 1.0, known.pull))
    return Local(pull, square, math.sqrt(most(square, 1e-30)))


@step
def _quadratic(field: Record, offset: Vec) -> Local:
    return quadratic_beside(field, Local(vec(field.lift), field.amplitude, 0.0), offset)


@step
def _radial(field: Record, samples: Floats, r: float) -> tuple[float, float]:
    """The departure of a field with spherical symmetry, and its derivative."""
    if field.kind == BLACK_HOLE:
        r = most(r, 0.6 * field.size)
        u = 0.5 * field.size / r
        ratio = (1.0 + u) / (1.0 - u)
        return (1.0 + u) * (1.0 + u) * ratio - 1.0, -ratio * ratio * (4.0 - 2.0 * u) * u / r
    u = r / field.size
    if field.kind == FISH_EYE:
        n = 2.0 / (1.0 + u * u)
        return n - 1.0, -n * n * u / field.size
    if field.kind == BLOB:
        bump = field.amplitude * math.exp(-0.5 * u * u)
        return bump - field.edge, -bump * u / field.size
    if field.kind == POWER:
        rest = most(1.0 - u, 0.0)
        rate = field.amplitude * rest ** (field.exponent - 1.0)
        n = math.exp(rate * (1.0 - u))
        return n - 1.0, -n * field.exponent * rate / field.size
    low, high = 0, field.counts[0]
    while high - low > 1:
        middle = (low + high) >> 1
        if samples[field.first + PROFILE_ROW * middle] <= r:
            low = middle
        else:
            high = middle
    row = field.first + PROFILE_ROW * low
    u, a, b, c = r - samples[row], samples[row + 1], samples[row + 2], samples[row + 3]
    return ((a * u + b) * u + c) * u + samples[row + 4], (3.0 * a * u + 2.0 * b) * u + c


@step
def _wave(cycles: float) -> tuple[float, float]:
    """A sine-like wave within ±1 and its derivative: the fifth Bernoulli polynomial, repeated."""
    u = cycles - np.floor(cycles) - 0.5
    square = u * u
    value = u * (7.0 + square * (48.0 * square - 40.0))
    return 0.85 * value, 0.85 * (7.0 + square * (240.0 * square - 120.0))


@step
def _haze(field: Record, offset: Vec) -> tuple[float, Vec]:
    axis, first, second = vec(field.axis), vec(field.ripples[0]), vec(field.ripples[1])
    heat = field.amplitude * math.exp(-most(dot(offset, axis) / field.size, -3.0))
    a, a_rate = _wave(dot(offset, first) + field.phase)
    b, b_rate = _wave(dot(offset, second) - 0.73 * field.phase)
    ripple = 1.0 + field.shimmer * a * b
    gradient = scale(-heat * ripple / field.size, axis)
    heat -= field.edge
    gradient = along(gradient, heat * field.shimmer * a_rate * b, first)
    return heat * ripple, along(gradient, heat * field.shimmer * a * b_rate, second)


@step
def _taps(position: float, count: int) -> tuple[int, Vec, Vec]:
    """The first of three coefficients of a quadratic B-spline, their weights and slopes."""
    position = clamp(position, 0.0, count - 1.0) + 0.5
    first, t = int(position), position - np.floor(position)  # sooner than by way of the integer
    rest = 1.0 - t
    return first, (0.5 * rest * rest, 0.5 + t * rest, 0.5 * t * t), (-rest, rest - t, t)


@step
def _grid(field: Record, samples: Floats, offset: Vec) -> tuple[float, Vec]:
    """The coefficients have one more layer than the samples on every side."""
    per_length = vec(field.per_length)
    i, x_weights, x_slopes = _taps(offset[0] * per_length[0], field.counts[0])
    j, y_weights, y_slopes = _taps(offset[1] * per_length[1], field.counts[1])
    k, z_weights, z_slopes = _taps(offset[2] * per_length[2], field.counts[2])
    row = field.counts[2] + 2
    sheet = row * (field.counts[1] + 2)
    corner = field.first + i * sheet + j * row + k
    plain = by_x = by_y = ZERO
    for a in range(3):
        at = corner + a * sheet
        near, middle, far = _run(samples, at), _run(samples, at + row), _run(samples, at + 2 * row)
        blend = along(along(scale(y_weights[0], near), y_weights[1], middle), y_weights[2], far)
        rise = along(scale(-y_slopes[0], sub(middle, near)), y_slopes[2], sub(far, middle))
        plain = along(plain, x_weights[a], blend)
        by_x = along(by_x, x_slopes[a], blend)
        by_y = along(by_y, x_weights[a], rise)
    return dot(plain, z_weights), (
        dot(by_x, z_weights) * per_length[0],
        dot(by_y, z_weights) * per_length[1],
        dot(plain, z_slopes) * per_length[2],
    )


@step
def _run(samples: Floats, at: int) -> Vec:
    first, second = unpack(load_at(samples, at, 2))
    # Unsigned, because Numba tests a signed index for counting from the end.
    return (first, second, samples[np.uint64(at + 2)])


@routine
def mixed(medium: Medium, inside: int, point: Vec) -> Local:
    """The ambient index plus the departures of the fields whose bits are set in `inside`."""
    n, gradient = medium.ambient, ZERO
    for index in range(len(medium.fields) - 1):
        if not inside >> index & 1:
            continue
        field = medium.fields[index]
        offset = sub(point, vec(field.center))
        if field.kind == GRID:
            departure, rise = _grid(field, medium.samples, offset)
        elif field.kind == HAZE:
            departure, rise = _haze(field, offset)
        elif field.kind == QUADRATIC:
            local = _quadratic(field, radial_part(field, offset))
            departure, rise = local.n - 1.0, scale(1.0 / local.n, local.pull)
        else:
            r = math.sqrt(dot(offset, offset))
            departure, rate = _radial(field, medium.samples, r)
            rise = scale(rate / most(r, 1e-100), offset)
        n += departure
        gradient = along(gradient, 1.0, rise)
    return Local(scale(n, gradient), n * n, n)


@step
def in_lone_grid(medium: Medium, lone: int, point: Vec) -> Local:
    """What `mixed` gives inside one grid and no other field."""
    field = medium.fields[np.uint64(MIXED - 1 - lone)]
    departure, rise = _grid(field, medium.samples, sub(point, vec(field.center)))
    n = medium.ambient + departure
    return Local(scale(n, rise), n * n, n)


@step
def lone_field(medium: Medium, inside: int) -> int:
    """The field that alone makes the medium, if its kind has a quicker path; else MIXED.

    Quadratics, whose n² needs no square root, count up from MIXED, and grids count down from it.
    """
    for index in range(len(medium.fields) - 1):
        field = medium.fields[index]
        if inside == 1 << index and field.kind == GRID:
            return MIXED - 1 - index
        if inside == 1 << index and field.kind == QUADRATIC and not field.axial:
            return index if medium.ambient == 1.0 else MIXED
    return MIXED


@step
def sample(medium: Medium, inside: int, lone: int, point: Vec) -> Local:
    if lone >= 0:
        field = medium.fields[np.uint64(lone)]
        return _quadratic(field, sub(point, vec(field.center)))
    return mixed(medium, inside, point)

"""float32 arithmetic for compiled code, with the same bits on every processor and GPU.

A bare literal would widen an expression to float64, hence the named constants. Minimum and
maximum are comparisons, because the instructions of that name differ on NaN and signed zero.
Nothing here branches, so each function also takes vectors.
"""

from typing import TypeAlias

import numpy as np

from pilotlab.kernel.jit import step
from pilotlab.kernel.simd import choose, root

f32: TypeAlias = np.float32

ZERO = f32(0)
HALF = f32(0.5)
ONE = f32(1)
TWO = f32(2)
_TINY = f32(1e-6)
_SIN_TERMS = (f32(1 / 6), f32(1 / 120), f32(1 / 5040))
_COS_TERMS = (f32(1 / 24), f32(1 / 720), f32(1 / 40320))


@step
def lesser(a: f32, b: f32) -> f32:
    return choose(a < b, a, b)


@step
def greater(a: f32, b: f32) -> f32:
    return choose(a > b, a, b)


@step
def clamp(value: f32, low: f32, high: f32) -> f32:
    """A NaN becomes `low`."""
    return lesser(greater(value, low), high)


@step
def snap(value: f32) -> f32:
    """Zero for a tiny value, so that a decay ends instead of sticking at a denormal."""
    return choose(abs(value) < _TINY, ZERO, value)


@step
def length(x: f32, y: f32) -> f32:
    return root(x * x + y * y)


@step
def cos_sin(angle: f32) -> tuple[f32, f32]:
    """Good to 3e-6 for angles up to one radian."""
    square = angle * angle
    s3, s5, s7 = _SIN_TERMS
    c4, c6, c8 = _COS_TERMS
    cos = ONE - square * (HALF - square * (c4 - square * (c6 - square * c8)))
    sin = angle * (ONE - square * (s3 - square * (s5 - square * s7)))
    return cos, sin


@step
def rotate(x: f32, y: f32, cos: f32, sin: f32) -> tuple[f32, f32]:
    return x * cos - y * sin, x * sin + y * cos


@step
def unrotate(x: f32, y: f32, cos: f32, sin: f32) -> tuple[f32, f32]:
    return x * cos + y * sin, y * cos - x * sin

"""16.16 fixed point, and headings of 256 steps a turn: 0 is up, 64 is right, and y points down."""

import numpy as np

from pilotlab.kernel.exact import cos_sin_deg
from pilotlab.kernel.jit import step

FRACTION_BITS = 16
ONE = 1 << FRACTION_BITS
TURN = 256
EIGHTH = TURN // 8

_SINE = np.array([round(cos_sin_deg(i * 360 / TURN)[1] * ONE) for i in range(TURN)], np.int32)
_TAN_SIXTEENTH = 27146  # tan(22.5 degrees), where one of eight directions gives way to the next


def to_fixed(value: float) -> int:
    return round(value * ONE)


@step
def wrap(value: int) -> int:
    """Signed 32-bit wraparound."""
    return np.int32(value)  # type: ignore[return-value]


@step
def times(a: int, b: int) -> int:
    return (a * b) >> FRACTION_BITS


@step
def clamp(value: int, low: int, high: int) -> int:
    return max(low, min(value, high))


@step
def along_x(heading: int) -> int:
    return _SINE[heading & (TURN - 1)]  # type: ignore[no-any-return]


@step
def along_y(heading: int) -> int:
    return along_x(heading - TURN // 4)


@step
def nearest_of_eight(dx: int, dy: int) -> int:
    """The heading, a multiple of 45 degrees, that is nearest to a direction; down for none."""
    if abs(dx) * ONE <= abs(dy) * _TAN_SIXTEENTH:
        return 0 if dy < 0 else 4 * EIGHTH
    if abs(dy) * ONE <= abs(dx) * _TAN_SIXTEENTH:
        return 2 * EIGHTH if dx > 0 else 6 * EIGHTH
    if dx > 0:
        return EIGHTH if dy < 0 else 3 * EIGHTH
    return 7 * EIGHTH if dy < 0 else 5 * EIGHTH

import math

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pilotlab.kernel import exact

coordinates = st.floats(-1e7, 1e7)


@given(st.floats(-20, 20))
def test_cos_sin(angle):
    assert exact.cos_sin(angle) == pytest.approx((math.cos(angle), math.sin(angle)), abs=4e-15)


@pytest.mark.parametrize("quarters", range(-12, 13))
def test_right_angles_are_exact_with_no_negative_zero(quarters):
    expected = [(1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0)][quarters % 4]
    assert repr(exact.cos_sin_deg(90 * quarters)) == repr(expected)


@given(coordinates, coordinates)
@example(1e-200, 0.0)
@example(1e-200, 1e-200)
@example(0.0, -1.0)
@example(0.0, 0.0)
def test_atan2(y, x):
    # Adding zero turns -0.0 into 0.0, whose sign `atan2` ignores on purpose.
    assert exact.atan2(y, x) == pytest.approx(math.atan2(y + 0.0, x + 0.0), abs=4e-15)


@given(coordinates, coordinates)
def test_hypot(x, y):
    assert exact.hypot(x, y) == pytest.approx(math.hypot(x, y), rel=1e-15, abs=1e-150)


@given(st.floats(-30, 30))
def test_exp(x):
    assert exact.exp(x) == pytest.approx(math.exp(x), rel=1e-14, abs=0)


@given(st.floats(1e-300, 1e300))
@example(1.0)
def test_log(x):
    assert exact.log(x) == pytest.approx(math.log(x), rel=1e-15, abs=1e-15)


def test_log_refuses_what_is_not_positive():
    for x in (0.0, -2.0):
        with pytest.raises(ValueError, match="positive"):
            exact.log(x)

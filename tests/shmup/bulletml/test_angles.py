import math

import numpy as np

from pilotlab.kernel.jit import kernel
from pilotlab.shmup.bulletml.angles import bearing, heading, wrapped


@kernel
def angles(direction_deg, right, up):
    return heading(direction_deg), wrapped(direction_deg), bearing(right, up)


def test_headings_are_within_two_units_in_the_last_place():
    random = np.random.default_rng(0)
    for direction in [*np.arange(-720.0, 721, 15), *random.uniform(-1e5, 1e5, 5000)]:
        angle = direction * (math.pi / 180)
        expected = (math.sin(angle), -math.cos(angle))
        for ours, theirs in zip(angles(direction, 0.0, 0.0)[0], expected, strict=True):
            assert abs(ours - theirs) <= 2 * math.ulp(theirs)


def test_bearings_match_and_are_exact_on_the_compass_points():
    for right, up in np.random.default_rng(1).normal(size=(5000, 2)):
        assert abs(angles(0.0, right, up)[2] - math.degrees(math.atan2(right, up))) < 1e-13
    points = [(0, 0), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0)]
    found = [angles(0.0, float(right), float(up))[2] for right, up in points]
    assert found == [0, 0, 45, 90, 135, 180, -135, -90]


def test_any_number_of_turns_is_wrapped():
    directions = (-720.0, -1.0, 360.0, 361.0, 720.0, 360e12 + 90)
    assert [angles(one, 0.0, 0.0)[1] for one in directions] == [0, 359, 360, 1, 360, 90]
    assert angles(360e12 + 90, 0.0, 0.0)[0][0] == 1

"""The racing line's certificate refuses lines that the planner would never make."""

import numpy as np
import pytest

from pilotlab.race.route.levels import Levels
from pilotlab.race.route.model import NoRouteError
from pilotlab.race.route.ring import ring_of
from pilotlab.race.route.sweep import Body, certify_sweep
from tests.race.track.test_circuit import build, ellipse

BODY = Body(length_m=4.7, width_m=2.0, room_m=0.1)
COUNT = 180


@pytest.fixture(scope="module")
def certify():
    """On a ring of road from 44 to 56 m round the origin."""
    levels = Levels(build(ellipse(720, a=50, b=50)))

    def certify(radius_m, body=BODY, laps=1, sharpest_per_m=1.0):
        ring = ring_of(radius_m * np.exp(2j * np.pi * laps * np.arange(COUNT) / COUNT))
        return certify_sweep(levels, ring, np.zeros(COUNT, np.intp), body, sharpest_per_m)

    return certify


def test_inside_a_bend_the_flank_is_nearest_and_outside_it_a_corner(certify):
    half_turn = np.pi / COUNT
    assert certify(46).body_clearance_m == pytest.approx(46 * np.cos(half_turn) - 45, abs=0.03)
    corner_m = abs(54 + (1 + 2.35j) * np.exp(-1j * half_turn))
    assert certify(54).body_clearance_m == pytest.approx(56 - corner_m, abs=0.03)
    assert certify(54).clearance_m == pytest.approx(2, abs=0.03)


def test_a_corner_that_is_too_near_is_refused_though_the_flank_has_room(certify):
    assert certify(54.85, Body(0, 0, 1.1)).body_clearance_m is None
    with pytest.raises(NoRouteError, match="no room for the body"):
        certify(54.85)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"radius_m": 30}, "leaves the road"),
        ({"radius_m": 50, "laps": -1}, "leaves the road"),
        ({"radius_m": 50, "laps": 2}, "leaves the road"),
        ({"radius_m": 50, "sharpest_per_m": 1 / 51}, "cannot steer"),
        ({"radius_m": 50, "body": Body(0, 0, 6.1)}, "no room for the margin"),
    ],
)
def test_refusals(certify, options, reason):
    with pytest.raises(NoRouteError, match=reason):
        certify(**options)

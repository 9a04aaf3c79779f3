"""The leeway of a sliding path, against Shapely's distances."""

import numpy as np
import pytest
import shapely

from pilotlab.race.route.leeway import Nearby, leeway
from pilotlab.race.route.ring import as_points

RADIUS_M = 0.4


def line(places):
    return shapely.LineString(as_points(np.asarray(places)))


@pytest.mark.parametrize("seed", range(5))
def test_a_point_slides_until_its_chords_are_one_radius_from_a_wall(seed):
    random = np.random.default_rng(seed)
    bounded = 0
    for _ in range(60):
        forward = np.exp(1j * random.uniform(0, 7))
        bent = np.array([-1, 0, 1]) + 1j * random.uniform(-0.3, 0.3, 3)
        start = complex(random.uniform(-2, 2), random.uniform(-4, 4))
        end = start + complex(*random.uniform(-1, 1, 2)) * random.choice([0.01, 1])
        path, wall = bent * forward, np.array([start, end]) * forward
        found = leeway(
            path, np.full(3, forward), Nearby(np.array([1]), wall[:1], wall[1:]), RADIUS_M
        )
        least_m, most_m = found.least_m[1], found.most_m[1]
        assert (least_m <= 0 <= most_m) == (line(path).distance(line(wall)) >= RADIUS_M)
        if least_m > most_m:  # the wall lies across the path
            continue
        for move_m in np.linspace(max(least_m, -9), min(most_m, 9), 30):
            assert line(path + 1j * forward * move_m).distance(line(wall)) > RADIUS_M - 1e-9
        for move_m in filter(np.isfinite, (least_m, most_m)):
            assert line(path + 1j * forward * move_m).distance(line(wall)) == pytest.approx(
                RADIUS_M
            )
            bounded += 1
    assert bounded > 20

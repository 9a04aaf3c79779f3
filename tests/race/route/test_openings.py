import numpy as np
import pytest

from pilotlab.race.route.openings import lane_anchors
from pilotlab.race.route.regions import track_regions
from tests.race.route.examples import STRAIGHT, blocked, oval


@pytest.mark.parametrize(
    ("before", "after", "offsets_m"),
    [
        (STRAIGHT, STRAIGHT, [0]),
        (blocked((10, -7, 16, -3)), STRAIGHT, [2]),
        (blocked((10, -7, 16, -3)), blocked((-16, 5, -10, 7)), [1]),
        (blocked((0, 1, 16, 1.002)), blocked((-16, 1, 0, 1.002)), [-3, 4]),
        (blocked((0, 1, 15.99, 1.002)), STRAIGHT, [-3, 4]),
        (STRAIGHT, blocked((-15.99, 1, 0, 1.002)), [-3, 4]),
        (blocked((0, -3, 16, -2)), blocked((-16, 2, 0, 3)), [-5, 0, 5]),
        (STRAIGHT, blocked((-16, 4.5, 0, 5.5)), [-1.25]),
    ],
    ids=[
        "open",
        "narrowed on one side",
        "narrowed on both",
        "a thin divider",
        "a divider that stops short",
        "a divider that begins late",
        "a divider on each side",
        "one lane too narrow",
    ],
)
def test_each_lane_is_represented_by_its_midpoint(before, after, offsets_m):
    track = oval(STRAIGHT, before, after)
    anchors = np.array(lane_anchors(*track_regions(track)[1:3], 1.0, 0.25)) + track.origin
    assert (anchors[:, 0] == 64).all()
    assert anchors[:, 1] - 16 == pytest.approx(offsets_m, abs=0.125)

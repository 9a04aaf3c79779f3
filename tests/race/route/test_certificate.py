import numpy as np
import pytest

from pilotlab.race.route.certificate import certify
from pilotlab.race.route.model import NoRouteError
from pilotlab.race.track.layout import Layout, Tile
from pilotlab.race.track.tiles import build_tiles
from tests.naive.route_certificate import least_clearance_m
from tests.race.route.examples import CURVE, STRAIGHT, blocked, oval

RIGHT = Tile("curve", turn="right")
SPECK = (-0.01, 0.5, 0.01, 0.52)


def middle_line(track, every=1):
    """The stations, and each one's piece."""
    kept = [(s, i) for i, piece in enumerate(track.pieces) for s in piece.stations[::every]]
    return np.array([(s.x_m, s.y_m) for s, _ in kept]), [i for _, i in kept]


@pytest.mark.parametrize("seed", range(8))
def test_it_agrees_with_the_naive_twin_on_a_bridge(seed):
    bridge = Tile("crossing")
    track = build_tiles(Layout((bridge, CURVE, CURVE, CURVE, bridge, RIGHT, RIGHT, RIGHT)))
    points, pieces = middle_line(track, every=3)
    inner = np.diff(pieces, prepend=-1) == 0
    points[inner] += np.random.default_rng(seed).uniform(-3, 3, (inner.sum(), 2))
    expected_m = least_clearance_m(track, points.tolist(), pieces)
    assert 0 < expected_m < 7
    assert certify(track, points, pieces, expected_m - 1e-9) == pytest.approx(expected_m, abs=1e-12)
    with pytest.raises(NoRouteError, match="comes within"):
        certify(track, points, pieces, expected_m + 1e-9)


def test_a_speck_beside_the_middle_of_a_long_segment_is_found():
    track = oval(STRAIGHT, blocked(SPECK))
    points, pieces = middle_line(track, every=100)
    assert certify(track, points, pieces, 0.5) == 0.5
    with pytest.raises(NoRouteError, match=r"segment 1 comes within 0\.5 m") as failure:
        certify(track, points, pieces, 0.51)
    assert failure.value.piece == 1


def test_the_closing_segment_counts():
    track = oval(STRAIGHT, blocked(SPECK))
    points, pieces = (np.roll(values, -2, axis=0) for values in middle_line(track, every=100))
    with pytest.raises(NoRouteError, match=f"segment {len(points) - 1} comes within"):
        certify(track, points, pieces.tolist(), 1.0)


def test_a_wall_in_the_next_piece_counts():
    track = oval(STRAIGHT, blocked((-15.5, 0.5, -15, 1)))
    with pytest.raises(NoRouteError, match=r"segment 0 comes within 0\.707107 m"):
        certify(track, *middle_line(track, every=100), 1.0)


@pytest.mark.parametrize(
    ("point", "ahead_m", "segment"), [(1, 1e-9, 0), (1, -1e-9, 1), (0, 0.01, 7)]
)
def test_a_segment_may_not_stray_into_a_neighbour(point, ahead_m, segment):
    track = oval(STRAIGHT, STRAIGHT)
    points, pieces = middle_line(track, every=100)
    points[point, 0] += ahead_m
    with pytest.raises(NoRouteError, match=f"segment {segment} leaves its piece"):
        certify(track, points, pieces, 1.0)

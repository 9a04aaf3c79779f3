import math

import numpy as np
import pytest
import shapely

from pilotlab.core.errors import InputError
from pilotlab.kernel.exact import cos_sin_deg
from pilotlab.race.track.centre_line import CentreLine
from pilotlab.race.track.circuit import build_circuit
from pilotlab.race.track.geometry import free_space, track_length_m
from pilotlab.race.track.load import load_track
from tests.race.track.invariants import assert_sound

CIRCUITS = (
    "BrandsHatch Hockenheim IMS Montreal Monza MoscowRaceway Norisring Nuerburgring Oschersleben "
    "SaoPaulo Shanghai Silverstone Spa Spielberg Suzuka"
)
UTM = np.array([712_345.678, 5_591_234.567, 0, 0])


def build(rows):
    return build_circuit("test", CentreLine(rows[:, :2], rows[:, 2:], np.arange(len(rows))), "f")


def loop(count, x, y, width=6.0):
    ways = [cos_sin_deg(360 * i / count) for i in range(count)]
    return np.array([(x(cos, sin), y(cos, sin), width, width) for cos, sin in ways])


def ellipse(count, a=200.0, b=100.0, width=6.0):
    return loop(count, lambda cos, sin: a * cos, lambda cos, sin: b * sin, width)


def figure_of_eight():
    return loop(240, lambda cos, sin: 200 * cos, lambda cos, sin: 200 * cos * sin)


def with_a_curl(radius):
    """A limacon, whose inner loop shrinks to nothing as the radius nears 100 m."""
    rows = loop(400, lambda cos, sin: cos, lambda cos, sin: sin)
    rows[:, :2] *= radius + 100 * rows[:, :1]
    return rows


def assert_follows(track, rows, tolerance_m):
    """The pieces make up the union of the file's quadrilaterals."""
    centre = rows[:, :2] - track.origin
    along = np.roll(centre, -1, axis=0) - np.roll(centre, 1, axis=0)
    normal = along[:, ::-1] * (-1, 1) / np.linalg.norm(along, axis=1)[:, None]
    right, left = centre - normal * rows[:, 2:3], centre + normal * rows[:, 3:]
    corners = np.stack((right, np.roll(right, -1, axis=0), np.roll(left, -1, axis=0), left), 1)
    road = shapely.union_all(shapely.make_valid(shapely.polygons(corners)))
    road = road.buffer(1e-6, join_style="bevel")  # closes hairline cracks in the folds
    ours = shapely.union_all([free_space(piece) for piece in track.pieces])
    for one, other in ((road, ours), (ours, road)):
        band = other.boundary.buffer(tolerance_m, quad_segs=2)
        assert band.covers(one.boundary)
    assert (track.start.x_m, track.start.y_m) == tuple(centre[0])
    assert track.start.heading_rad == pytest.approx(math.atan2(along[0, 1], along[0, 0]))


@pytest.mark.parametrize("reversed_at_utm", [False, True])
@pytest.mark.parametrize("name", CIRCUITS.split())
def test_real_circuits(test_data, tmp_path, name, reversed_at_utm):
    path = test_data / "circuits/tracks" / f"{name}.csv"
    rows = np.loadtxt(path, delimiter=",")
    if reversed_at_utm:
        rows, path = rows[::-1, [0, 1, 3, 2]] + UTM, tmp_path / path.name
        np.savetxt(path, rows, delimiter=",")
    track = load_track(path)
    assert_sound(track)
    assert_follows(track, rows, 0.035)
    assert track.name == name
    assert sum(len(piece.stations) for piece in track.pieces) == len(rows)
    assert sum(len(piece.walls) for piece in track.pieces) < 1.5 * len(rows)
    assert track_length_m(track) == pytest.approx(shapely.LinearRing(rows[:, :2]).length, abs=0.05)
    assert any(piece.hidden for piece in track.pieces) == (name == "Suzuka")
    assert all(value.is_integer() for value in track.origin)
    gate = shapely.LineString(np.reshape(track.pieces[0].gate, (2, 2)))
    assert gate.distance(shapely.Point(track.start.x_m, track.start.y_m)) < 0.002


@pytest.mark.parametrize("name", ["Monza", "Oschersleben", "Spielberg"])
def test_small_scale_circuits(test_data, name):
    path = test_data / "maps" / f"{name}_centerline.csv"
    rows = np.loadtxt(path, delimiter=",")
    backwards = rows[::-1, [0, 1, 3, 2]] + UTM
    for track, source in ((load_track(path), rows), (build(backwards), backwards)):
        assert_sound(track)
        assert_follows(track, source, 0.008)


def test_a_bridge_hides_the_other_level():
    track = build(figure_of_eight())
    assert_sound(track)
    for index, piece in enumerate(track.pieces):
        inside = free_space(piece).buffer(-0.001)
        walls = shapely.multilinestrings(np.reshape(track.level_walls(index), (-1, 2, 2)))
        assert piece.hidden
        assert not inside.intersects(walls)


@pytest.mark.golden
def test_circuit_bits_are_the_same_everywhere():
    assert build(figure_of_eight()).content_hash()[:16] == "1d651e44ba7585a6"
    assert build(ellipse(200, 100, 20)).content_hash()[:16] == "3ae7f6f676bf9767"


def test_a_start_inside_a_fold_stays_where_it_is():
    rows = ellipse(200, 100, 20)  # the ends have a radius of 4 m, and the road reaches 6 m inward
    track = build(rows)
    assert_sound(track)
    assert_follows(track, rows, 0.035)
    assert track.pieces[0].stations[0].y_m < -1


def test_four_corners_make_a_track():
    rows = np.array([(0, 0, 5, 9), (300, 0, 5, 9), (300, 200, 5, 9), (0, 200, 5, 9)], float)
    track = build(rows)
    assert_sound(track)
    assert_follows(track, rows, 0.035)
    assert len(track.pieces) > 20


def test_a_dense_file_is_thinned():
    track = build(ellipse(20_000))
    assert_sound(track)
    assert sum(len(piece.stations) for piece in track.pieces) < 700
    assert track_length_m(track) == pytest.approx(968.84, abs=0.1)


def test_a_very_long_circuit_gets_longer_pieces():
    track = build(ellipse(3000, 8000, 5000))
    assert_sound(track)
    assert len(track.pieces) == 256


def test_repeated_points_change_nothing():
    rows = ellipse(100)
    assert build(rows[[0, 0, *range(1, 50), 49, *range(50, 100), 0]]) == build(rows)


def changed(rows, index, values):
    rows[index, : len(values)] = values
    return rows


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (ellipse(100)[[*range(10), 11, 10, *range(12, 100)]], "line 10: the line doubles back"),
        (changed(ellipse(100), 7, (1e6, 0)), "line 7: the circuit is over 16384 m across"),
        (ellipse(100, 0.01, 0.005), "metres, not degrees"),
        (np.ones((5, 4)), "0 m long"),
        (ellipse(100, 10, 10, width=10.2), "keeps folding"),
        (with_a_curl(70), "too soon after it for a bridge"),
    ],
)
def test_impossible_circuits_are_refused(rows, message):
    with pytest.raises(InputError, match=message):
        build(rows)

import math

import numpy as np
import pytest
import shapely

from pilotlab.core.errors import InputError
from pilotlab.race.track.geometry import free_space, track_length_m
from pilotlab.race.track.load import bundled_tracks, load_track
from pilotlab.race.track.measure import measure_track, write_centre_line
from pilotlab.race.track.options import MapOptions
from tests.race.track import altd_files
from tests.race.track.invariants import assert_sound


def walls(track):
    return sorted(wall for piece in track.pieces for wall in piece.walls)


@pytest.fixture
def ring(tmp_path):
    """Anticlockwise, of radius 50 m, with 3 m of road outside the line and 5 m inside."""
    angles = np.linspace(0, 2 * np.pi, 120, endpoint=False)
    rows = [(1000 + 50 * np.cos(a), 50 * np.sin(a), 3, 5) for a in angles]
    np.savetxt(tmp_path / "ring.csv", rows, delimiter=",")
    return tmp_path / "ring.csv"


@pytest.mark.parametrize("name", bundled_tracks())
def test_reversing_keeps_the_road_and_turns_the_start(name):
    track, turned = load_track(name), load_track(name, MapOptions(reverse=True))
    assert_sound(turned)
    assert walls(turned) == walls(track)
    assert track_length_m(turned) == pytest.approx(track_length_m(track))
    assert (turned.start.x_m, turned.start.y_m) == (track.start.x_m, track.start.y_m)
    assert math.cos(turned.start.heading_rad - track.start.heading_rad) == pytest.approx(-1)
    assert turned.pieces[1].footprint == track.pieces[-1].footprint


def test_a_circuit_starts_anywhere_on_its_road(ring):
    assert_sound(load_track(ring, MapOptions(reverse=True)))
    track = load_track(ring, MapOptions(start=(1000, 51)))
    assert_sound(track)
    size = measure_track(track)
    assert (size.start.x_m, size.start.y_m, size.direction) == (1000, 51, "anticlockwise")
    assert math.cos(size.start.heading_rad) == pytest.approx(-1, abs=0.01)
    with pytest.raises(InputError, match=r"\(1000, 70\) is not on the road.* 1000.00,50.00"):
        load_track(ring, MapOptions(start=(1000, 70)))


def test_measures_of_a_ring(ring):
    size = measure_track(load_track(ring))
    assert size.length_m == pytest.approx(2 * math.pi * 50, rel=1e-3)
    assert (size.min_width_m, size.max_width_m) == pytest.approx((8, 8), abs=0.05)
    write_centre_line(load_track(ring), ring.with_name("out.csv"))
    written = np.loadtxt(ring.with_name("out.csv"), delimiter=",")
    assert written == pytest.approx(np.loadtxt(ring, delimiter=","), abs=0.03)


@pytest.mark.parametrize("name", bundled_tracks())
def test_an_exported_centre_line_reads_back_as_the_same_road(tmp_path, name):
    track = load_track(name)
    write_centre_line(track, tmp_path / "line.csv")
    again = load_track(tmp_path / "line.csv")
    assert track_length_m(again) == pytest.approx(track_length_m(track), rel=1e-3)
    before, after = (
        shapely.affinity.translate(shapely.union_all([*map(free_space, t.pieces)]), *t.origin)
        for t in (track, again)
    )
    assert (before ^ after).area < 0.06 * before.area


def test_the_place_that_is_offered_is_not_inside_a_post(tmp_path):
    path = altd_files.save_track(tmp_path / "post.track", altd_files.ring(3, 2) | {(1, 0): (11, 0)})
    with pytest.raises(InputError, match="not on the road") as caught:
        load_track(path, start=(48, -16))
    offered = load_track(path, start=caught.value.cause.split()[-1])
    assert offered.start.x_m + offered.origin[0] == pytest.approx(48, abs=3)

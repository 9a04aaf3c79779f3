"""Maps on which the way has to be chosen: side corridors, drawn walls, named places, a finish."""

import math
import re

import numpy as np
import pytest
import shapely

from pilotlab import race
from pilotlab.core.errors import InputError
from pilotlab.race.track.finding import MapError
from pilotlab.race.track.geometry import track_length_m
from pilotlab.race.track.maps.sight import SIGHT_M
from pilotlab.race.track.rays import cast
from tests.race.track import halls
from tests.race.track.halls import FREE, OCCUPIED, drawn, paint, save, scanned
from tests.race.track.invariants import assert_sound


def corridors(*lines):
    return shapely.MultiLineString(lines).buffer(0.7, cap_style="square", join_style="mitre")


BLOCK = [(-2, 0), (8, 0), (8, -5), (-2, -5), (-2, 0)]
CORNER_M = 0.38  # that the middle of the road saves at each
LAP_M = pytest.approx(30 - 4 * CORNER_M, abs=0.3)
SIDE_WAYS = [(8, 0), (11, 0)], [(-2, -5), (-2, -7.5)]
MOUTHS = shapely.box(11.5, -0.7, 12, 0.7) | shapely.box(-2.7, -8.5, -1.3, -8)
TWO_BLOCKS = corridors(BLOCK, [(8, 0), (15, 0), (15, -5), (8, -5)])


def building():
    """Its side corridors are open at their ends, and all is free outside."""
    return paint(drawn(corridors(BLOCK, *SIDE_WAYS)), MOUTHS, FREE)


def middle(track):
    return np.add([(s.x_m, s.y_m) for p in track.pieces for s in p.stations], track.origin)


def ray_m(track, point, direction):
    walls = np.array([wall for piece in track.pieces for wall in piece.walls])
    return cast(walls, np.subtract(point, track.origin), np.array([direction], float))[0][0]


def test_side_corridors_are_closed_beyond_what_a_car_on_the_lap_sees(tmp_path):
    found = race.survey(save(tmp_path, building(), origin=[-6, -10, 0]))
    assert_sound(found.track)
    assert (found.length_m, found.direction) == (LAP_M, "clockwise")
    assert shapely.dwithin(
        shapely.LineString(BLOCK), shapely.points(middle(found.track)), 0.5
    ).all()
    # Down the corridor and out of its end, a ray meets nothing before the picture's edge.
    assert min(SIGHT_M, ray_m(found.track, (7, 0), (1, 0))) == pytest.approx(10, abs=0.1)
    assert ray_m(found.track, (-2, -1), (0, -1)) == pytest.approx(9, abs=0.1)
    assert not found.finding.seals


def test_a_drawn_wall_is_a_wall(tmp_path):
    path = save(tmp_path, building())
    one = race.load_track(path, wall=(9, -1, 9, 1))
    both = race.load_track(path, wall=["9,-1,9,1", "-1e6,-6, -2,-6, -1,-6"])
    assert [track_length_m(one), track_length_m(both)] == [LAP_M, LAP_M]
    assert ray_m(one, (7, 0), (1, 0)) == pytest.approx(2, abs=0.08)
    assert ray_m(both, (-2, -1), (0, -1)) == pytest.approx(5, abs=0.08)


def test_a_drawn_wall_makes_a_lap_of_an_empty_room(tmp_path):
    path = save(tmp_path, drawn(shapely.box(-3, -3, 9, 1)))
    track = race.load_track(path, wall=[(-1, -1), (7, -1)])
    assert track_length_m(track) == pytest.approx(16 + 2 * math.pi, rel=0.06)


@pytest.mark.parametrize(
    ("via", "lap_m", "direction"),
    [
        ([(-2, -3), (8, -3), (3, 0)], 29, "anticlockwise"),
        ([(12, 0), (15, -2), (8, -2)], 23, "clockwise"),
        ([(15, -2), (-2, -2)], 43, "clockwise"),
        ([(-2, -2), (15, -2)], 43, "anticlockwise"),
        ((15, -2), 23, None),
    ],
)
def test_the_lap_passes_the_named_places_in_order(tmp_path, via, lap_m, direction):
    found = race.survey(save(tmp_path, scanned(TWO_BLOCKS)), via=via)
    assert_sound(found.track)
    assert shapely.dwithin(shapely.LineString(middle(found.track)), shapely.points(via), 0.3).all()
    if direction:
        assert (found.length_m, found.direction) == (pytest.approx(lap_m, abs=1), direction)


@pytest.mark.parametrize("via", [(), [(15, -2)], [(15, -2), (-2, -2)]])
def test_no_corridor_cuts_the_lap_short(tmp_path, via):
    track = race.load_track(save(tmp_path, scanned(TWO_BLOCKS)), via=via, despeckle=True)
    route = race.plan(track)
    assert route.length_m == pytest.approx(track_length_m(track), rel=0.06)
    assert all(shapely.LineString(route.points).dwithin(shapely.Point(at), 0.5) for at in via)


@pytest.mark.parametrize("y_m", [0, -3])
def test_a_named_place_chooses_between_two_equal_ways(tmp_path, y_m):
    ring = [(-2, -1.5), (2, -1.5)], [(9, -1.5), (13, -1.5), (13, -8), (-2, -8), (-2, -1.5)]
    lanes = [(2, 0), (9, 0), (9, -3), (2, -3), (2, 0)]
    path = save(tmp_path, scanned(corridors(*ring, lanes)))
    route = race.plan(path, via=(5.5, y_m), despeckle=True)
    assert shapely.LineString(route.points).dwithin(shapely.Point(5.5, y_m), 0.5)


def test_a_heading_against_the_order_of_the_places_is_refused(tmp_path):
    path, clockwise = save(tmp_path, building()), [(8, -2), (3, -5)]
    assert race.survey(path, start=(1, 0, 0), via=clockwise).direction == "clockwise"
    with pytest.raises(MapError, match="against the order of the `via=` places"):
        race.load_track(path, start=(1, 0, math.pi), via=clockwise)


def test_a_loop_is_found_beside_a_far_larger_lobby(tmp_path):
    lobby = shapely.box(-2, -24, 22, -7) | corridors([(3, -5), (3, -8)])
    x, y = np.meshgrid(np.arange(-4, 36, 0.1), np.arange(2, -26, -0.1))
    free = shapely.contains_xy(corridors(BLOCK) | lobby, x + 0.05, y - 0.05)
    picture = np.where(free, FREE, OCCUPIED).astype(np.uint8)
    path = save(tmp_path, picture, resolution=0.1, origin=[-4, -26, 0])
    assert race.survey(path).length_m == LAP_M


def test_a_crack_that_no_car_passes_is_sealed_unasked(tmp_path):
    found = race.survey(save(tmp_path, paint(drawn(), shapely.box(5, 1.1, 5.15, 1.5), FREE)))
    assert found.length_m == halls.HALL_LAP_M
    assert any("Sealed a gap of 0.15 m" in note for note in found.finding.notes)


SMALL_LOOP = corridors([(-4, 0), (0, 0), (0, -4), (-4, -4), (-4, 0)])


@pytest.mark.parametrize(
    "rest",
    [
        shapely.box(3, -8, 14, 1) | corridors([(0, -2), (3, -2)]),
        corridors([(3, 0), (15, 0), (15, -8), (3, -8), (3, -3)]),  # a loop that is blocked
    ],
)
def test_a_lap_that_leaves_out_most_needs_the_users_say(tmp_path, rest):
    picture = np.where(halls.inside(SMALL_LOOP | rest), FREE, OCCUPIED).astype(np.uint8)
    path = save(tmp_path, picture, origin=[-12, -10, 0])
    with pytest.raises(MapError, match=r"15 m long, leaves out [5-9]\d%") as caught:
        race.load_track(path)
    (offered,) = re.findall(r'via="(.*?)"', caught.value.cause)
    assert track_length_m(race.load_track(path, via=offered)) == pytest.approx(15, abs=0.5)


@pytest.mark.parametrize(
    ("options", "length_m"),
    [
        ({"finish": (8, -3)}, 11 - CORNER_M),
        ({"finish": (8, -3), "reverse": True}, 11 - CORNER_M),
        ({"finish": (8, -3), "start": (0, 0, math.pi)}, 19 - 3 * CORNER_M),
        ({"finish": (8, -3), "via": (3, -5)}, 19 - 3 * CORNER_M),
        ({"finish": (11, 0.3), "start": (-2, -7)}, 20 - 3 * CORNER_M),
    ],
)
def test_a_map_with_a_finish_is_an_open_road(tmp_path, options, length_m):
    track = race.load_track(save(tmp_path, building()), **options)
    ends = [options.get("start", (0, 0))[:2], options["finish"]][
        :: -1 if "reverse" in options else 1
    ]
    assert track.is_open
    assert middle(track)[[0, -1]] == pytest.approx(np.array(ends), abs=0.35)
    assert track_length_m(track) == pytest.approx(length_m, abs=0.15)


def test_a_finish_line_stops_at_a_barrier_that_the_road_goes_round(tmp_path):
    barrier = shapely.box(-3, -3.3, 4.05, -3.05)
    path = save(tmp_path, drawn(shapely.box(-5.5, -6.5, 7.55, -1.45) - barrier))
    track = race.load_track(path, start=(0.16, -2.25, 0), finish=(4.5, -4.73))
    line = shapely.LineString(np.reshape(track.finish, (2, 2)) + track.origin)
    assert not line.intersects(shapely.LineString(middle(track)[:-2]))


def test_one_long_corridor_is_driven_to_its_far_end(tmp_path):
    path = save(tmp_path, scanned(corridors([(-1, 0), (12, 0), (12, -8)])))
    found = race.survey(path)
    assert found.finish == pytest.approx((12, -8), abs=0.5)
    assert race.evaluate("f1tenth", found.track, ideal=False).tracks[0].laps == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"via": (3, 0.78)}, r"`via=`: \(3.00, 0.78\) is not in free space"),
        ({"via": [(3, 0), (3, -2.5)]}, "walls part"),
        ({"via": [(3, 0), (11, 0), (3, -5)]}, "dead end"),
        ({"via": [(0, 0), (3, -5), (5, 0), (-2, -3)]}, "no lap passes these places in order"),
        ({"wall": (100, 0, 101, 0)}, "crosses no free space"),
        ({"wall": "1,2,3"}, "wall: must be X,Y,X,Y"),
        ({"via": "here"}, "via: is 'here'"),
        ({"finish": (1, math.nan)}, "finish: must be X,Y"),
    ],
)
def test_places_that_cannot_be_used_are_named(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        race.load_track(save(tmp_path, drawn(corridors(BLOCK, *SIDE_WAYS))), **options)

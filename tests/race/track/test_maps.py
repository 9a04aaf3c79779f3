import math

import numpy as np
import pytest
import shapely
from scipy import ndimage

from pilotlab.race.track.finding import MapError
from pilotlab.race.track.geometry import free_space, track_length_m
from pilotlab.race.track.load import load_track, survey_track
from pilotlab.race.track.maps.contours import covered_by_squares
from pilotlab.race.track.measure import measure_track
from pilotlab.race.track.options import MapOptions
from tests.race.track import halls
from tests.race.track.halls import FREE, HALL, OCCUPIED, UNKNOWN, drawn, paint, save, scanned
from tests.race.track.invariants import assert_sound

LAP_M = halls.HALL_LAP_M
OUTER_LEAK = shapely.box(5, 1.1, 5.4, 1.5)
INNER_LEAK = shapely.box(-2.1, -4, -1.7, -3.6)
BARRIER_LEAK = shapely.box(13.8, -5.3, 14.2, -4.6)


def road_of(track):
    area = shapely.union_all([free_space(piece) for piece in track.pieces])
    return shapely.transform(area, lambda points: points + track.origin)


def refusal(path, **options):
    with pytest.raises(MapError) as caught:
        load_track(path, MapOptions(**options))
    return caught.value


def assert_covers_no_blocked_pixel(track, picture):
    x, y = (
        axis[(picture != FREE) & ndimage.binary_dilation(picture == FREE, iterations=3)]
        for axis in halls.centres()
    )
    half = halls.PIXEL_M / 2 - 0.002  # less what snapping to the grid may take
    squares = shapely.STRtree(shapely.box(x - half, y - half, x + half, y + half))
    assert not len(squares.query(road_of(track), "intersects"))


@pytest.mark.parametrize("seed", [None, 0, 1, 2, 3])
def test_a_hall_with_hairpins(tmp_path, seed):
    picture = drawn() if seed is None else scanned(seed=seed)
    track = load_track(save(tmp_path, picture))
    assert_sound(track)
    assert_covers_no_blocked_pixel(track, picture)
    assert road_of(track).contains(HALL.buffer(-0.06 if seed is None else -0.3))
    size = measure_track(track)
    assert (size.length_m, size.direction, size.car) == (LAP_M, "clockwise", "f1tenth")
    assert (size.start.x_m, size.start.y_m) == (0, 0)
    assert size.start.heading_rad == pytest.approx(0, abs=0.1)
    assert 1.0 < size.min_width_m < 1.35


def test_a_winding_road_of_varying_width_gives_back_its_centre_line(tmp_path):
    knots = [(0, 0), (12, 0), (14, -1.6), (12, -3), (6, -3), (4.6, -4.4), (6, -5.6), (12, -5.6)]
    knots += [(13.6, -7), (12, -8.3), (0, -8.3), (-3, -7), (-3, -1.5), (0, 0)]
    along = np.append(0, np.cumsum(np.hypot(*np.diff(knots, axis=0).T)))
    marks = np.linspace(0, along[-1], 600, endpoint=False)
    corners = np.column_stack([np.interp(marks, along, axis) for axis in np.transpose(knots)])
    line = ndimage.gaussian_filter1d(corners, 5, axis=0, mode="wrap")
    radii = 0.85 + 0.25 * np.sin(marks / along[-1] * 10 * np.pi)
    road = shapely.union_all(shapely.buffer(shapely.points(line), radii))
    track = load_track(save(tmp_path, scanned(road)))
    assert_sound(track)
    size = measure_track(track)
    assert size.length_m == pytest.approx(shapely.LinearRing(line).length, rel=0.015)
    assert (size.min_width_m, size.median_width_m) == pytest.approx((1.2, 1.7), abs=0.25)


@pytest.mark.golden
def test_the_geometry_is_the_same_everywhere(tmp_path):
    assert load_track(save(tmp_path, drawn())).content_hash()[:16] == "d9a3c61c5bd23661"


def test_a_yaw_turns_the_track_about_the_origin(tmp_path):
    x, y = halls.CORNER
    turned = [x * math.cos(2) - y * math.sin(2), x * math.sin(2) + y * math.cos(2), 2]
    track = load_track(save(tmp_path, drawn(), origin=turned))
    assert_sound(track)
    expected = shapely.affinity.rotate(HALL, 2, (0, 0), use_radians=True)
    assert shapely.hausdorff_distance(road_of(track).buffer(0.001), expected) < 0.15
    assert track.start.heading_rad == pytest.approx(2, abs=0.05)


@pytest.mark.parametrize(
    ("options", "start", "direction"),
    [
        ({"reverse": True}, (0, 0, math.pi), "anticlockwise"),
        ({"start": (8, -8.1)}, (8, -8.1, math.pi), "clockwise"),
        ({"start": (8, -8.1, 0.2)}, (8, -8.1, 0.2), "anticlockwise"),
        ({"start": (8, -8.1, 0.2), "reverse": True}, (8, -8.1, 0.2), "anticlockwise"),
        ({"start": (8, -8.1, 3), "reverse": True}, (8, -8.1, 3 - math.pi), "anticlockwise"),
    ],
)
def test_start_and_direction(tmp_path, options, start, direction):
    track = load_track(save(tmp_path, drawn()), MapOptions(**options))
    assert_sound(track)
    size = measure_track(track)
    assert (size.start.x_m, size.start.y_m, size.direction) == (*start[:2], direction)
    assert math.cos(size.start.heading_rad - start[2]) > 0.998


@pytest.mark.parametrize("zero", [(0, -4), (0, 1.25), (0, 1.1), (0, 2.5), (-100, 3)])
def test_the_default_start_moves_onto_the_road_and_says_so(tmp_path, zero):
    origin = [halls.CORNER[0] - zero[0], halls.CORNER[1] - zero[1], 0]
    track, finding = survey_track(save(tmp_path, drawn(), origin=origin))
    start = measure_track(track).start
    assert track_length_m(track) == LAP_M
    assert HALL.buffer(-0.8).contains(shapely.Point(start.x_m + zero[0], start.y_m + zero[1]))
    assert "cannot start at (0, 0)" in finding.notes[0]


@pytest.mark.parametrize("start", [(3, 1.25), (0, -4), (3, 2.5), (1e6, 0)])
def test_a_chosen_start_off_the_road_is_refused_with_one_that_works(tmp_path, start):
    path = save(tmp_path, drawn())
    cause = refusal(path, start=start).cause
    assert "is not on the road" in cause
    offered = tuple(map(float, cause.rpartition(" ")[2].split(",")))
    assert track_length_m(load_track(path, MapOptions(start=offered))) == LAP_M


def test_specks_stay_unless_cleared_and_real_obstacles_always(tmp_path):
    specks = [(3.025, 0.225), (7.025, -0.025), (9.025, -3.525), (-3.225, -4.025), (8.025, -6.025)]
    pillar, island = shapely.Point(-3.2, -7.6).buffer(0.15), shapely.box(6, -3.7, 8, -3.55)
    picture = paint(drawn(), pillar | island, OCCUPIED)
    paint(picture, shapely.MultiPoint(specks[:3]).buffer(0.06), OCCUPIED)
    paint(picture, shapely.MultiPoint(specks[3:]).buffer(0.01), UNKNOWN)
    path = save(tmp_path, picture)
    track = load_track(path)
    assert_sound(track)
    assert_covers_no_blocked_pixel(track, picture)
    assert (measure_track(track).obstacles, track_length_m(track)) == (7, LAP_M)
    track, finding = survey_track(path, MapOptions(despeckle=True, close_gaps_m=0.3))
    assert (measure_track(track).obstacles, len(finding.specks), finding.seals) == (2, 5, ())
    assert shapely.contains_xy(road_of(track), specks).all()


def test_side_rooms_and_stray_rays_do_not_lengthen_the_lap(tmp_path):
    room = shapely.box(3, 1.5, 9, 2.8) | shapely.box(5, 1, 5.6, 1.6)
    rays = shapely.MultiLineString([[(-4, -3), (-5.9, y)] for y in (-5, -3, -1)]).buffer(0.04)
    track, finding = survey_track(save(tmp_path, paint(scanned(HALL | room), rays, FREE)))
    assert_sound(track)
    assert track_length_m(track) == LAP_M
    assert road_of(track).contains(shapely.Point(8, 2.2))
    assert any("can leave the road" in note and "(5." in note for note in finding.notes)


@pytest.mark.parametrize(
    ("leaks", "hall_wall"),
    [
        ([OUTER_LEAK], False),
        ([OUTER_LEAK], True),
        ([INNER_LEAK], False),
        ([BARRIER_LEAK], False),
        ([INNER_LEAK, shapely.box(1.7, -5, 2.1, -4.6)], False),
        ([OUTER_LEAK, INNER_LEAK, BARRIER_LEAK], True),
    ],
)
def test_a_leak_is_found_and_sealed(tmp_path, leaks, hall_wall):
    holes = shapely.union_all(leaks)
    picture = paint(drawn(), holes, FREE)
    if hall_wall:
        picture[[0, -1]] = picture[:, [0, -1]] = OCCUPIED
    path = save(tmp_path, picture)
    error = refusal(path)
    assert "a wall leaks" in error.cause
    assert "`close_gaps=0." in error.cause
    assert error.finding.leaks
    assert shapely.dwithin(holes, shapely.points(error.finding.leaks), 0.1).all()
    track, finding = survey_track(path, MapOptions(close_gaps_m=0.4))
    assert_sound(track)
    assert track_length_m(track) == LAP_M
    assert HALL.buffer(0.25).contains(road_of(track))
    assert len(leaks) <= len(finding.seals) <= 2 * len(leaks)
    seals = shapely.linestrings(np.reshape(finding.seals, (-1, 2, 2)))
    assert shapely.dwithin(holes, seals, 0.05).all()


def test_a_row_of_cones_becomes_a_wall(tmp_path):
    cones = shapely.MultiPoint([(x, -4.95) for x in np.arange(4.7, 15.5, 0.6)]).buffer(0.11)
    path = save(tmp_path, paint(drawn(halls.ROOM - halls.INFIELD), cones, OCCUPIED))
    assert "a wall leaks" in refusal(path).cause
    assert track_length_m(load_track(path, MapOptions(close_gaps_m=0.5))) == LAP_M


@pytest.mark.parametrize("gap_m", [1.8, 2.3])
def test_at_a_fork_the_lap_takes_the_short_way(tmp_path, gap_m):
    road = HALL | shapely.box(15.5 - gap_m, -6, 15.5, -4)
    track, finding = survey_track(save(tmp_path, drawn(road)))
    assert_sound(track)
    assert 45 < track_length_m(track) < 56
    assert any("The lap leaves out" in note for note in finding.notes)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: paint(drawn(), shapely.box(5, -1.5, 5.2, 1.3), OCCUPIED), "no closed loop"),
        (lambda: paint(scanned(), shapely.box(5, -1.5, 5.2, 1.5), UNKNOWN), "no closed loop"),
        (lambda: scanned(halls.ROOM - shapely.Point(5, -4).buffer(0.4)), "no closed loop"),
        (
            lambda: np.where(halls.inside(halls.INFIELD), OCCUPIED, FREE).astype(np.uint8),
            "out to the picture's edge",
        ),
        (lambda: np.full((1, 1), FREE, np.uint8), "no closed loop"),
        (lambda: np.full((9, 9), UNKNOWN, np.uint8), "no free pixel"),
        (lambda: np.tile(np.array([[0, 255], [255, 255]], np.uint8), (99, 99)), "limit is 5,000"),
    ],
)
def test_a_map_without_a_loop_is_refused(tmp_path, make, message):
    assert message in refusal(save(tmp_path, make())).cause


def random_map(seed):
    """A ring, worn by noise of any grain until it may be no ring at all."""
    dice = np.random.default_rng(seed)
    y, x = np.indices((120, 140))
    depth = dice.uniform(4, 22) - abs(np.hypot(x - 70, y - 60) - dice.uniform(15, 45))
    for grain in (0.5, 2, 6):
        noise = ndimage.gaussian_filter(dice.normal(size=x.shape), grain)
        depth += noise / noise.std() * dice.uniform(0, 5)
    options = MapOptions(
        despeckle=seed % 2 == 0, close_gaps_m=(0, 0, 0.2)[seed % 3], reverse=seed % 5 == 0
    )
    origin = [*dice.uniform(-6, 0, 2).tolist(), float(dice.uniform(-3, 3))]
    return np.where(depth > 0, FREE, OCCUPIED).astype(np.uint8), origin, options


def test_any_picture_gives_a_sound_track_or_a_message(tmp_path):
    tracks = 0
    for seed in range(30):
        picture, origin, options = random_map(seed)
        try:
            track = load_track(save(tmp_path, picture, origin=origin), options)
        except MapError:
            continue
        assert_sound(track)
        tracks += 1
    assert tracks >= 12


@pytest.mark.parametrize("name", ["Monza", "Oschersleben", "Spielberg"])
def test_published_maps_match_their_centre_lines(test_data, name):
    track = load_track(test_data / f"maps/{name}_map.yaml")
    assert_sound(track)
    rows = np.loadtxt(test_data / f"maps/{name}_centerline.csv", delimiter=",")[:, :2]
    published = shapely.LinearRing(rows)
    assert track_length_m(track) == pytest.approx(published.length, rel=0.01)
    stations = [(s.x_m, s.y_m) for piece in track.pieces for s in piece.stations]
    assert shapely.distance(published, shapely.points(np.add(stations, track.origin))).max() < 0.3
    assert track.start.heading_rad == pytest.approx(math.atan2(*rows[1, ::-1]), abs=0.02)


@pytest.mark.parametrize("size", range(1, 8))
def test_cracks_are_closed_as_by_an_opening(size):
    region = np.pad(np.random.default_rng(size).random((60, 90)) > 1 / (1 + size**2), 1)
    opened = ndimage.grey_opening(region, size=(size, size))
    assert opened.any()
    assert (covered_by_squares(region, size) == opened).all()

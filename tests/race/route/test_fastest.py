"""The fastest line, against closed forms, other lines and a separate speed model."""

import math
from functools import cache

import msgspec
import numpy as np
import pytest
from PIL import Image

from benchmarks.ideal_lap import flying_lap_s, resampled
from pilotlab import race
from pilotlab.race.route.drafting import Room
from pilotlab.race.route.lap_time import _Lap
from pilotlab.race.route.leeway import Leeway
from pilotlab.race.route.ring import ring_of
from pilotlab.race.track.model import SURFACE_GRIP
from tests.race.route.body_oracle import (
    as_complex,
    assert_fits,
    body_room_on_the_files_road,
    windings,
)
from tests.race.route.examples import STRAIGHT, blocked, oval
from tests.race.route.halls import write_hall
from tests.race.track.test_circuit import UTM, build, ellipse, figure_of_eight

GT, F1TENTH = race.load_car("gt"), race.load_car("f1tenth")


@cache
def fastest(track, car=None, **options):
    return race.plan(track, line="fastest", car=car, **options)


@pytest.fixture(scope="module")
def wide_hall(tmp_path_factory):
    """18 x 11 m, with a wall of 6 m in its middle."""
    folder, grey = tmp_path_factory.mktemp("wide"), np.zeros((240, 380), np.uint8)
    grey[10:-10, 10:-10] = 254
    grey[118:122, 130:250] = 0
    Image.fromarray(grey).save(folder / "hall.png")
    (folder / "hall.yaml").write_text("image: hall.png\nresolution: 0.05\norigin: [-9.5, -6, 0]\n")
    return race.load_track(folder / "hall.yaml", start=(0, -3, 0))


def test_a_round_track_is_driven_on_its_inner_edge():
    """At the limit of grip, a lap takes 2 pi sqrt(r / grip)."""
    car = msgspec.structs.replace(GT, drag_kg_per_m=0.0)
    line = fastest(build(ellipse(360, a=50, b=50)), car, margin=1)
    assert abs(as_complex(line.points)) == pytest.approx(45.05, abs=0.06)
    assert line.flying_lap_s == pytest.approx(math.tau * math.sqrt(45 / 12), rel=2e-3)


def test_a_slow_car_takes_the_shortest_way(wide_hall):
    nimble = msgspec.structs.replace(F1TENTH, top_speed_mps=0.5, steering_rad=1.0)
    line = fastest(wide_hall, nimble, margin=0.5)
    assert line.length_m == pytest.approx(2 * 6.2 + math.tau * 0.5, rel=0.01)


def test_in_a_wide_hall_it_beats_every_ellipse(wide_hall):
    """Flatter ones bend more than the car can steer."""
    line = fastest(wide_hall)
    assert_fits(wide_hall, line, F1TENTH)
    angles = np.linspace(0, math.tau, 200, endpoint=False)
    circle = np.column_stack((np.cos(angles), np.sin(angles)))
    laps_s = [flying_lap_s(circle * (3.32, b), F1TENTH) for b in np.arange(1.75, 3.5, 0.25)]
    assert flying_lap_s(resampled(line.points, 0.1), F1TENTH) < min(laps_s)


@pytest.mark.parametrize(
    "change",
    [{"brake_mps2": 1.0}, {"power_w": 6.0}, {"drag_kg_per_m": 0.8}, {"top_speed_mps": 3.5}],
    ids=str,
)
def test_each_limit_of_the_car_shapes_its_line(wide_hall, change):
    car = msgspec.structs.replace(F1TENTH, **change)
    own, usual = fastest(wide_hall, car), fastest(wide_hall)
    assert own.flying_lap_s < 0.995 * race.speed_profile(usual.points, car).flying_s[-1]
    assert usual.flying_lap_s < race.speed_profile(own.points, F1TENTH).flying_s[-1]


def test_it_keeps_to_the_steering_lock(wide_hall):
    stiff = msgspec.structs.replace(F1TENTH, steering_rad=0.15)
    line = fastest(wide_hall, stiff)
    assert_fits(wide_hall, line, stiff)
    assert max(np.abs(line.curvature_per_m)) == pytest.approx(math.tan(0.15) / 0.3302, rel=0.02)


def test_it_knows_the_surfaces():
    track = race.load_track("glacier")
    paved = tuple(msgspec.structs.replace(piece, surface="asphalt") for piece in track.pieces)
    line, blind = fastest(track), fastest(msgspec.structs.replace(track, pieces=paved))
    assert_fits(track, line, GT)
    grips = [SURFACE_GRIP[track.pieces[index].surface] for index in blind.pieces]
    assert line.flying_lap_s < 0.995 * race.speed_profile(blind.points, GT, grips).flying_s[-1]


def test_it_takes_the_narrow_side_of_an_island_if_that_is_quicker():
    """Both bends turn left, and the wide lane is on the inside of the straight between them."""
    track = oval(STRAIGHT, blocked((-12, -3, 12, -1)), STRAIGHT)
    line, racing = fastest(track), race.plan(track, line="racing")
    assert_fits(track, line, GT)
    assert windings(track, line) != windings(track, racing)


def test_a_ragged_hall_with_cones(tmp_path):
    track = race.load_track(write_hall(tmp_path, seed=2, cones=12)[0])
    line, racing = fastest(track), race.plan(track, line="racing")
    assert_fits(track, line, F1TENTH)
    assert line.lap_s < 0.95 * racing.lap_s


def test_a_bridge_at_utm_coordinates():
    track = build(figure_of_eight() + UTM)
    line = fastest(track)
    assert_fits(track, line, GT)
    assert line.points == race.plan(track, line="fastest").points


def test_on_a_real_circuit_the_gain_survives_resampling(test_data):
    path = test_data / "circuits/tracks/Norisring.csv"
    line, racing = fastest(path), race.plan(path, line="racing")
    assert body_room_on_the_files_road(np.loadtxt(path, delimiter=","), line, GT) >= 0.1
    assert line.lap_s < 0.99 * racing.lap_s
    ours_s, theirs_s = (flying_lap_s(resampled(each.points, 5), GT) for each in (line, racing))
    assert ours_s < 0.99 * theirs_s


@pytest.mark.parametrize("closed", [True, False])
def test_the_gradients_agree_with_finite_differences(closed):
    random, count = np.random.default_rng(0), 12
    places = 20 * np.exp(1j * np.linspace(0, 5.7, count)) + random.normal(size=count)
    ring, trust_m = ring_of(places, closed), np.ones(count)
    room = Room(1j * ring.tangents, trust_m, Leeway(-trust_m, trust_m), [])
    lap = _Lap(ring, room, GT, np.ones(count), random.uniform(10, 20, count), 0.1)
    forces, step = np.zeros((len(lap.prices), count)), 1e-7 * random.normal(size=2 * count)
    before = lap.local_at(lap.first, forces)
    after = lap.local_at(lap.take_step(lap.first, step.copy()), forces)
    expected = np.einsum("rsp,sp->rp", before.gradients, step[lap.stencil])
    assert after.limits - before.limits == pytest.approx(expected, rel=1e-3, abs=1e-12)

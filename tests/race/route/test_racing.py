"""Racing lines on real, drawn, bundled and generated tracks, each confirmed from outside."""

import math

import msgspec
import numpy as np
import pytest
import shapely

from benchmarks.ideal_lap import ideal_lap_s
from pilotlab.race.route.plan import plan_route
from pilotlab.race.route.planner import least_radius_m
from pilotlab.race.route.racing import plan_racing_line
from pilotlab.race.sim.car import load_car
from pilotlab.race.track.generate import random_track
from pilotlab.race.track.layout import Tile
from pilotlab.race.track.load import bundled_tracks, load_track
from tests.race.route.body_oracle import (
    as_complex,
    assert_fits,
    bodies,
    body_room_on_the_files_road,
    body_room_on_the_pieces,
    curvature_sum,
    five_metres_apart,
    windings,
)
from tests.race.route.examples import STRAIGHT, blocked, box, oval
from tests.race.route.halls import write_hall
from tests.race.route.oracle import room_on_the_files_road
from tests.race.track.test_circuit import CIRCUITS, UTM, build, ellipse, figure_of_eight

GT, F1TENTH = load_car("gt"), load_car("f1tenth")
GENERATED = 2  # benchmarks/bench_racing_line.py confirms more, and every circuit with a margin


@pytest.mark.parametrize("name", CIRCUITS.split())
def test_the_body_stays_on_a_real_circuit(test_data, name):
    path = test_data / "circuits/tracks" / f"{name}.csv"
    line = plan_racing_line(load_track(path))
    assert body_room_on_the_files_road(np.loadtxt(path, delimiter=","), line, GT) >= 0.1
    published = test_data / "circuits/racelines" / f"{name}.csv"
    assert line.lap_s == pytest.approx(ideal_lap_s(published, GT), rel=0.025)


@pytest.mark.parametrize("name", ["Monza", "Norisring"])
def test_the_curvature_is_near_the_published_lines(test_data, name):
    path = test_data / "circuits/tracks" / f"{name}.csv"
    line = plan_racing_line(load_track(path), margin_m=1)
    assert (line.spare_m, line.body_clearance_m) == (None, None)
    assert 1 <= room_on_the_files_road(np.loadtxt(path, delimiter=","), line) < 1.08
    published = np.loadtxt(test_data / "circuits/racelines" / f"{name}.csv", delimiter=",")
    assert curvature_sum(five_metres_apart(line.points)) <= 1.1 * curvature_sum(published)


@pytest.mark.parametrize("name", [*bundled_tracks(), *range(GENERATED)])
def test_tile_tracks_keep_the_suggested_lanes(name):
    track = load_track(name) if isinstance(name, str) else random_track(name)
    line, route = plan_racing_line(track), plan_route(track)
    assert_fits(track, line, GT)
    assert windings(track, line) == windings(track, route)
    assert curvature_sum(line.points) < 0.7 * curvature_sum(five_metres_apart(route.points))


@pytest.mark.parametrize("name", ["Monza", "Oschersleben", "Spielberg"])
def test_real_maps_get_both_lines(test_data, name):
    track = load_track(test_data / "maps" / f"{name}_map.yaml")
    line = plan_racing_line(track)
    assert_fits(track, line, F1TENTH)
    assert line.spare_m == 0.15
    centre = np.loadtxt(test_data / "maps" / f"{name}_centerline.csv", delimiter=",")[:, :2]
    for found in (line, plan_route(track)):
        assert found.length_m == pytest.approx(shapely.LinearRing(centre).length, rel=0.03)


@pytest.mark.parametrize(("seed", "cones", "lane_m"), [(4, 0, 1.3), (6, 20, 1.6)])
def test_the_body_clears_every_pixel_of_a_ragged_hall(tmp_path, seed, cones, lane_m):
    path, pixels = write_hall(tmp_path, seed, cones, lane_m)
    track = load_track(path)
    line = plan_racing_line(track)
    assert_fits(track, line, F1TENTH)
    assert windings(track, line) == windings(track, plan_route(track))
    assert (
        not shapely.STRtree(pixels)
        .query(bodies(line.points, F1TENTH).ravel(), "dwithin", 0.15)
        .size
    )


def test_a_lane_too_narrow_for_the_body_gives_way_to_a_wider_one():
    """A slit straight ahead, and a wider way round that is longer."""
    walls = box(-0.2, -16, 0.2, -1.5), box(-0.2, 1.5, 0.2, 5)
    yard = Tile("custom", obstacles=(*walls, box(-0.2, 9, 0.2, 16)))
    track = oval(STRAIGHT, yard, STRAIGHT)
    route, line = plan_route(track), plan_racing_line(track, spare_m=0.6)
    assert route.clearance_m < 1.6 < line.clearance_m
    assert line.margin_m == 1.6
    assert_fits(track, line, GT)


def test_a_round_track_is_driven_on_its_outer_edge():
    line = plan_racing_line(build(ellipse(360, a=50, b=50)), margin_m=1)
    assert abs(as_complex(line.points)) == pytest.approx(55, abs=0.1)
    assert line.curvature_sum_per_m == pytest.approx(2 * math.pi / 55, rel=0.002)
    assert line.points[0][1] == pytest.approx(0, abs=0.01)


def test_the_corners_of_a_long_body_set_the_radius():
    bus = msgspec.structs.replace(GT, length_m=12.0)
    track = build(ellipse(360, a=50, b=50))
    line = plan_racing_line(track, bus, spare_m=0.3)
    assert_fits(track, line, bus)
    reach_m = bus.length_m / 2 + line.along_m[1] / 2  # from the middle of a chord
    assert abs(as_complex(line.points)) == pytest.approx(
        math.sqrt(55.7**2 - reach_m**2) - 1, abs=0.1
    )


def test_a_bridge_at_utm_coordinates():
    track = build(figure_of_eight() + UTM)
    line = plan_racing_line(track)
    assert_fits(track, line, GT)
    assert line == msgspec.structs.replace(plan_racing_line(track), plan_cpu_s=line.plan_cpu_s)


def test_the_certified_clearance_is_that_of_the_finely_placed_body():
    track = oval(STRAIGHT, blocked((-1, -7, 1, 1)), blocked((-6, -1, -4, 7)))
    line = plan_racing_line(track)
    placed_m = body_room_on_the_pieces(track, line, GT, np.linspace(0, 1, 21))
    assert placed_m - 0.01 < line.body_clearance_m <= placed_m + 1e-9


def test_a_thin_post_is_never_jumped():
    """The line would be straighter beyond the post, which is far thinner than its spacing."""
    track = oval(blocked((2, -3.01, 2.02, -2.99)), STRAIGHT)
    line = plan_racing_line(track, margin_m=0.25, cell_m=0.25)
    assert windings(track, line) == windings(track, plan_route(track))
    post = shapely.box(18, 12.99, 18.02, 13.01)
    assert 0.249 <= post.distance(shapely.LinearRing(line.points)) < 0.35


def test_the_steering_limit_widens_the_tightest_bend():
    track = load_track("quarry")
    free_m = 1 / np.abs(plan_racing_line(track).curvature_per_m).max()
    stiff = msgspec.structs.replace(GT, steering_rad=math.atan(3 / (1.08 * free_m)))
    line = plan_racing_line(track, stiff)
    assert_fits(track, line, stiff)
    assert 1 / np.abs(line.curvature_per_m).max() == pytest.approx(least_radius_m(stiff), rel=0.02)


def test_a_bend_that_the_car_cannot_steer_is_named():
    line = plan_racing_line(load_track("quarry"), msgspec.structs.replace(GT, steering_rad=0.1))
    assert (line.available, line.points, line.lap_s) == (False, (), None)
    assert "cannot steer" in line.reason
    assert "curve" in line.place


def test_a_gap_that_the_centre_passes_and_the_body_does_not():
    track = oval(STRAIGHT, blocked((-2, -7, 2, -1.6), (-2, 1.6, 2, 7)))
    assert plan_racing_line(track, spare_m=0.5).available
    line = plan_racing_line(track, spare_m=0.7)
    assert "no room for the body" in line.reason
    assert math.dist(line.place_xy, (48, 16)) < 6


def test_without_a_suggested_route_its_reason_is_given():
    track = oval(STRAIGHT, blocked((-2, -7, 2, -0.5), (-2, 0.5, 2, 7)))
    line = plan_racing_line(track)
    assert (line.available, line.reason) == (False, plan_route(track).reason)


def test_ice_slows_the_line():
    track = load_track("glacier")
    line = plan_racing_line(track)
    used = np.hypot(np.square(line.speed_mps) * line.curvature_per_m, line.acceleration_mps2)
    on_ice = np.array([track.pieces[piece].surface == "ice" for piece in line.pieces])
    drag = GT.drag_kg_per_m * max(line.speed_mps) ** 2 / GT.mass_kg
    assert 0.29 * GT.grip_mps2 < used[on_ice].max() < 0.3 * GT.grip_mps2 + drag
    assert used[~on_ice].max() > 0.99 * GT.grip_mps2

import numpy as np
import pytest
import shapely

from pilotlab.race.sim.cells import LISTS_PER_CELL, NEAR_LIST
from pilotlab.race.sim.drive import Drive
from pilotlab.race.sim.starts import station_starts
from pilotlab.race.sim.state import START
from pilotlab.race.sim.wall_packs import pack_lists
from pilotlab.race.track.geometry import free_space
from pilotlab.race.track.load import load_track
from tests.race.drivers import car_with, constant
from tests.race.sim.grounds import (
    bodies,
    box,
    endless_model,
    free_drive,
    speed_of,
    start_at,
    trace,
    yard,
)

POSE = ("x", "y", "cos", "sin")
FAST_CARS = {
    "gt": car_with(drag_kg_per_m=0.0),
    # Several of its own lengths in each tick.
    "bullet": car_with("f1tenth", top_speed_mps=100.0),
}


@pytest.mark.parametrize("name", FAST_CARS)
def test_nothing_tunnels_through_a_post_at_top_speed(name):
    """Whenever the body's straight sweep would cover the post, there is a contact."""
    car, post = FAST_CARS[name], box(0, 0, 1 / 128, 1 / 128)
    policy, rng = constant(car), np.random.default_rng(1)
    model = endless_model(yard(obstacles=(post,), half=100.0), policy)
    step = car.top_speed_mps / 60
    hits = 0
    for _ in range(300):
        course = rng.uniform(-np.pi, np.pi)
        along, across = np.array([np.cos(course), np.sin(course)]), rng.uniform(-1, 1) * car.width_m
        x, y = -along * (car.length_m + step * rng.uniform(1, 2)) + along[::-1] * [-across, across]
        drive = Drive(model, policy.genome(), start_at(x, y, course, car.top_speed_mps))
        drive.advance(12)
        ends = np.array([x, y]) + np.outer([0, 12 * step], along)
        sweep = shapely.union_all(bodies(car, *ends.T, *along)).convex_hull
        gap = sweep.distance(shapely.Polygon(post))
        if gap == 0 or gap > 0.005:
            assert (drive["contacts"] > 0) == (gap == 0)
        hits += gap == 0
    assert 100 < hits < 200


@pytest.mark.parametrize("name", FAST_CARS)
def test_nothing_gets_through_a_thin_wall_however_it_spins(name):
    car = FAST_CARS[name]
    policy, rng = constant(car, throttle=1), np.random.default_rng(2)
    model = endless_model(yard(obstacles=(box(0, 0, 1 / 256, 90),), half=100.0), policy)
    for _ in range(100):
        start = start_at(
            x=-car.length_m - rng.uniform(0, 2),
            heading=rng.uniform(-np.pi, np.pi),
            speed=car.top_speed_mps,
            course=rng.uniform(-1.2, 1.2),
            yaw_rate=rng.uniform(-10, 10),
        )
        drive = Drive(model, policy.genome(), start)
        assert shapely.bounds(bodies(car, *trace(drive, 30, *POSE)))[:, 2].max() < 0
        assert drive["contacts"]


@pytest.mark.parametrize("name", ["quarry", "pretzel"])
def test_the_body_never_leaves_its_own_piece_of_road(name):
    """Cars thrown about at random, checked by Shapely against the pieces' polygons."""
    track, rng = load_track(name), np.random.default_rng(3)
    spaces = [free_space(piece) for piece in track.pieces]
    model = endless_model(track, constant())
    starts = station_starts(track, constant().car, model.road)
    contacts = 0
    for start in rng.choice(starts, 40):
        speed = rng.uniform(-30, 70)
        start["vx"], start["vy"] = speed * start["cos"], speed * start["sin"]
        policy = constant(steering=rng.uniform(-0.5, 0.5), throttle=rng.uniform(-1, 1))
        drive = Drive(model, policy.genome(), start)
        *pose, pieces = trace(drive, 150, *POSE, "piece")
        for index in np.unique(pieces).astype(int):
            here = np.array(pose)[:, pieces == index]
            road = shapely.union_all([spaces[(index + k) % len(spaces)] for k in (-1, 0, 1)])
            assert shapely.contains(road, bodies(policy.car, *here)).all()
            assert shapely.dwithin(spaces[index], shapely.points(*here[:2]), 1e-3).all()
        contacts += drive["contacts"]
    assert contacts > 200


def test_a_square_hit_bounces_back_without_gaining_energy():
    drive = free_drive(constant(), yard(half=50.0), x=45, speed=20)
    vx, vy, yaw_rate, contacts = trace(drive, 30, "vx", "vy", "yaw_rate", "contacts")
    assert vx[-1] < 0
    assert (vx**2 + vy**2 + yaw_rate**2).max() <= 20**2
    braking_lengths = (vx**2 + vy**2)[:-1][np.diff(contacts) > 0] / (2 * 12) / 4.7
    assert drive["impact_reward"] == pytest.approx(-2 * braking_lengths.sum(), rel=1e-5)
    assert drive.active


def test_a_glancing_hit_slides_along_a_wall_of_many_segments():
    edge = tuple((float(x), 5.0) for x in range(-50, 200))
    track = yard(obstacles=((*edge, (199.0, 9.0), (-50.0, 9.0)),), half=300.0)
    drive = free_drive(constant(throttle=0.5, steering=0.02), track, heading=0.1, speed=30)
    drive.advance(240)
    assert drive["contacts"] > 10
    assert speed_of(drive) > 28


def test_a_wedged_car_stops_and_can_reverse_out():
    jaws = (((0.0, 3.0), (40.0, 0.5), (40.0, 3.0)), ((0.0, -3.0), (40.0, -3.0), (40.0, -0.5)))
    track = yard(obstacles=jaws, half=100.0)
    drive = free_drive(constant(throttle=1), track, speed=20)
    drive.advance(300)
    assert drive["x"] == pytest.approx(32 - 2.35, abs=0.2)
    back = constant(throttle=-1)
    wedged = start_at(**{name: drive[name] for name in START.names})
    out = Drive(endless_model(track, back), back.genome(), wedged)
    out.advance(120)
    assert out["x"] < 25


@pytest.mark.parametrize("name", ["quarry", "pretzel"])
def test_the_index_changes_no_collision(name):
    """Against lists that hold every wall of the level in every cell."""
    track, rng = load_track(name), np.random.default_rng(4)
    model = endless_model(track, constant())
    road, cells = model.road, np.diff(model.road.pieces["first_cell"])
    levels = [np.flatnonzero(~np.isin(road.walls["piece"], p.hidden)) for p in track.pieces]
    lengths = np.zeros((cells.sum(), LISTS_PER_CELL), int)
    lengths[:, NEAR_LIST] = np.repeat([len(level) for level in levels], cells)
    starts = np.cumsum([0, *lengths.ravel()]).astype("u4")
    listed = np.concatenate(list(map(np.tile, levels, cells))).astype("u2")
    lists, packs = pack_lists(road.walls, starts, listed)
    everything = road._replace(lists=lists, packs=packs)
    contacts = 0
    for start in rng.choice(station_starts(track, constant().car, road), 60):
        start["vx"], start["vy"] = rng.uniform(-49, 49, 2)
        genome = constant(steering=rng.uniform(-1, 1), throttle=1).genome()
        drives = [Drive(m, genome, start) for m in (model, model._replace(road=everything))]
        for drive in drives:
            drive.advance(300)
        assert drives[0].state_hash() == drives[1].state_hash()
        contacts += drives[0]["contacts"]
    assert contacts > 1000

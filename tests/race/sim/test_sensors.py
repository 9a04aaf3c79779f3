import numpy as np
import pytest
import shapely

from pilotlab.kernel.float32 import f32
from pilotlab.race.sim.cells import TURN, bearing
from pilotlab.race.sim.drive import Drive, start_drive
from pilotlab.race.sim.layout import Sensor
from pilotlab.race.track.generate import random_track
from pilotlab.race.track.geometry import free_space
from pilotlab.race.track.load import load_track
from tests.naive.rays import ray_distance, ray_distance_f32
from tests.race.drivers import car_with, constant
from tests.race.sim.grounds import endless_model, free_drive, start_at, yard

RAYS = tuple(Sensor("ray", angle, 300.0) for angle in np.linspace(-180, 168, 30).tolist())


def check_rays(track, car, poses, seed, pieces=None):
    """From random points of the free space, walls of every level considered."""
    policy, rng = constant(car, RAYS), np.random.default_rng(seed)
    model = endless_model(track, policy)
    spaces = [free_space(piece) for piece in track.pieces]
    reach = np.hypot(car.sensor_forward_m, car.sensor_left_m) + 0.01
    checked = near_misses = 0
    while checked < poses:
        piece = rng.choice(pieces or len(spaces))
        x, y = rng.uniform(*np.reshape(spaces[piece].bounds, (2, 2)))
        if not shapely.contains_xy(spaces[piece], x, y):
            continue
        walls = np.array(track.level_walls(piece))
        if shapely.dwithin(
            shapely.multilinestrings(walls.reshape(-1, 2, 2)), shapely.Point(x, y), reach
        ):
            continue
        # Every third heading lies along an axis, as tiles' walls and the bins' edges do.
        heading = rng.uniform(-4, 4) if checked % 3 else rng.integers(4) * np.pi / 2
        station = model.road.pieces["first_station"][piece]
        drive = Drive(model, policy.genome(), start_at(x, y, heading, piece=piece, station=station))
        drive.advance(1)
        seen = drive.decision()
        cos, sin, origin = f32(seen.sensor_cos), f32(seen.sensor_sin), seen[1:3]
        for ray, (distance, *hit) in zip(model.brain.sensors, seen.ray_hits, strict=True):
            dx, dy = ray["cos"] * cos - ray["sin"] * sin, ray["cos"] * sin + ray["sin"] * cos
            assert distance == ray_distance_f32(walls, *origin, dx, dy, 300)
            exact = ray_distance(walls, *origin, float(dx), float(dy), 300)
            near_misses += abs(distance - exact) > 0.02
            assert hit == pytest.approx(origin + distance * np.array([dx, dy]), abs=1e-3)
        checked += 1
    # float32 may graze a corner that float64 misses, and the far side of a bridge has no back.
    assert near_misses <= poses * len(RAYS) / 500


@pytest.mark.parametrize("name", ["meadow", "pretzel", "quarry", "glacier", 0, 1, 2])
@pytest.mark.parametrize("offset", [0.0, 2.0])
def test_rays_equal_a_test_of_every_wall_on_tile_tracks(name, offset):
    track = load_track(name) if isinstance(name, str) else random_track(name)
    check_rays(track, car_with(sensor_forward_m=offset, sensor_left_m=offset / 4), 60, seed=1)


@pytest.mark.parametrize("name", ["Shanghai", "Suzuka", "Norisring"])
def test_rays_equal_a_test_of_every_wall_on_circuits(name, test_data):
    track = load_track(test_data / "circuits" / "tracks" / f"{name}.csv")
    check_rays(track, car_with(sensor_forward_m=1.0), 80, seed=2)


def test_rays_on_a_bridge_see_only_their_own_level(test_data):
    track = load_track(test_data / "circuits" / "tracks" / "Suzuka.csv")
    bridge = sorted({index for piece in track.pieces for index in piece.hidden})
    check_rays(track, car_with(), 40, seed=3, pieces=bridge)


def test_a_bearing_is_far_more_exact_than_the_index_needs():
    turns = np.linspace(0, 1, 1601)
    arrows = (np.exp(2j * np.pi * turns) * np.geomspace(1e-3, 1e4, len(turns))).astype("c8")
    with np.errstate(over="ignore"):
        found = np.array([bearing.py_func(z.real, z.imag) for z in arrows]) / TURN
    assert abs((found - turns + 0.5) % 1 - 0.5).max() < 3e-6


def test_each_kind_of_sensor_reads_its_quantity():
    kinds = ["forward_speed", "lateral_speed", "yaw_rate", "steering_angle", "boost_energy", "grip"]
    sensors = (
        *(Sensor(kind, scale=2.0, offset=0.1) for kind in kinds),
        Sensor("ray", 0.0, 80.0),
        Sensor("ray", 90.0, 80.0),
        Sensor("ray", 0.0, 10.0),
    )
    policy = constant(car_with(sensor_forward_m=2.0, sensor_left_m=0.5), sensors)
    motion = {"vx": -3, "vy": 4, "yaw_rate": 0.5, "steering_angle": -0.2, "boost_energy": 0.7}
    drive = free_drive(policy, yard("dirt", half=50.0), heading=np.pi / 2, **motion)
    drive.advance(1)
    readings = [(value - 0.1) / 2 for value in (4, 3, 0.5, -0.2, 0.7, 0.65)]
    assert drive.decision().inputs == pytest.approx([*readings, 48 / 80, 49.5 / 80, 1], abs=1e-6)


def test_sensor_noise_has_its_size_and_follows_its_seed():
    def readings(seed):
        car = car_with(sensor_noise=0.1, noise_seed=seed)
        drive = start_drive(load_track("meadow"), constant(car, (Sensor("yaw_rate"),) * 20))
        return np.array([drive.advance(1) or drive.decision().inputs for _ in range(250)])

    noise = readings(1)
    assert noise.std() == pytest.approx(0.1, rel=0.03)
    assert abs(noise.mean()) < 0.005
    assert abs(np.corrcoef(noise[1:].ravel(), noise[:-1].ravel())[0, 1]) < 0.05
    assert (readings(1) == noise).all()
    assert (readings(2) != noise).mean() > 0.99

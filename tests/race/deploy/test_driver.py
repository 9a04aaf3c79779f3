"""Each test drives both a deployed driver.py and the ONNX example."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from pilotlab import race
from pilotlab.race.deploy.driver import STOPS
from pilotlab.race.sim.equipment import Lidar
from pilotlab.race.sim.layout import Layout, Sensor
from pilotlab.race.sim.policy import make_policy
from tests.race.deploy.world import (
    HOKUYO,
    ask,
    corridor,
    deployed,
    drive_among,
    outline,
    reckless,
    scan,
)
from tests.race.drivers import car_with, constant, wall_follower

BAD_INPUT, BLIND, AHEAD, TRAPPED, NO_WALL = STOPS
DEGREES = np.degrees(HOKUYO).round(6)
ROAD = scan(corridor())
LIDARS = {
    "270 degrees": HOKUYO,
    "clockwise": HOKUYO[::-1],
    "from 0 to 360": np.radians(np.arange(360)),
    "from 180 down": np.radians(180 - np.arange(720) / 2),
    "coarse": np.radians(np.arange(-135, 136, 5)),
}


@pytest.fixture(params=["driver.py", "onnx"])
def make(request, tmp_path):
    numbers = itertools.count()

    def driver(policy):
        path = tmp_path / str(next(numbers))
        if request.param == "driver.py":
            return deployed(policy, path)
        pytest.importorskip("onnxruntime")
        from examples.race_laser_scan import Driver

        return Driver(race.export_policy(policy, path.with_suffix(".onnx")).out)

    return driver


def changed(where, value, ranges=ROAD):
    return np.where(where, value, ranges)


def gauge(sensor):
    """Steers by a hundredth of its one reading, times the steering lock."""
    layout = Layout((sensor,), (), ("steering", "throttle"), 1)
    return make_policy(car_with("f1tenth", steering_rad=1.0), layout, np.float32([0, 0.01, 1, 0]))


MUST_STOP = {
    "-inf in one beam ahead": (changed(DEGREES == 0, -np.inf), {}, AHEAD),
    "-inf at a front corner": (changed(abs(DEGREES - 40) < 3, -np.inf), {}, AHEAD),
    "-inf everywhere": (changed(True, -np.inf), {}, AHEAD),
    "one valid beam": (changed(DEGREES != 0, np.nan), {}, BLIND),
    "one beam among zeros": (changed(DEGREES != 0, 0), {}, BLIND),
    "a scan of one beam": ([5.0], {"angle_min": 0, "angle_increment": 1}, BLIND),
    "an empty scan": ([], {}, BLIND),
    "no valid beam": (changed(True, np.nan), {}, BLIND),
    "a blind patch ahead": (changed(abs(DEGREES) < 7, np.nan), {}, BLIND),
    "a blind side": (changed(DEGREES > 80, np.nan), {}, BLIND),
    "most beams lost": (changed(np.arange(1081) % 3 > 0, np.nan), {}, BLIND),
    "a narrow lidar": (ROAD[300:-300], {"angle_min": HOKUYO[300]}, BLIND),
    "all below range_min": (changed(True, 0.8), {"range_min": 0.9}, BLIND),
    "a wall at 0.5 m": (scan(corridor(0.5)), {}, AHEAD),
    "a wall 0.5 m from the nose": (scan(corridor(0.79, 9, 9)), {}, TRAPPED),
    "a post at 0.5 m": (changed(abs(DEGREES) < 2, 0.5), {}, AHEAD),
    "too fast for a wall": (scan(corridor(3)), {"speed": 8}, TRAPPED),
    "too fast for the lidar": (ROAD, {"speed": 8, "range_max": 3}, TRAPPED),
    "nothing in range": (changed(True, np.inf), {}, NO_WALL),
    "range_max in every beam": (changed(True, 10), {"range_max": 10}, NO_WALL),
    "only its own aerial": (np.where(DEGREES > 125, 0.3, np.inf), {}, NO_WALL),
    "angles in degrees": (ROAD, {"angle_min": -135, "angle_increment": 0.25}, BAD_INPUT),
    "time runs back": (ROAD, {"dt": -0.01}, BAD_INPUT),
    "an absurd speed": (ROAD, {"speed": 1e30}, BAD_INPUT),
} | {
    f"{name} is {value}": (ROAD, {name: value}, BAD_INPUT)
    for name in (
        "angle_min",
        "angle_increment",
        "speed",
        "yaw_rate",
        "dt",
        "range_min",
        "range_max",
    )
    for value in ((np.nan,) if name.startswith("range") else (np.nan, np.inf, -np.inf))
}
MUST_DRIVE = {
    "one wall, far to the side": (scan(corridor(left=25, right=99)), {}),
    "nothing within range_max": (changed(ROAD > 10, 11), {"range_max": 10}),
    "dropouts": (changed(np.arange(1081) % 10 == 0, np.nan), {}),
    "zeros": (changed(abs(DEGREES) < 2, 0), {}),
    "echoes below range_min": (changed(abs(DEGREES) < 2, 0.01), {"range_min": 0.06}),
    "its own aerial": (changed(DEGREES > 125, -np.inf), {}),
    "a wall 3 cm from its side": (scan(corridor(right=0.185)), {"speed": 8}),
    "a gap 5 cm wider than itself": (scan(corridor(left=0.18, right=0.18)), {"speed": 8}),
    "room to stop": (scan(corridor(4.6)), {"speed": 8}),
    "the first call": (ROAD, {"dt": 0}),
}


@pytest.mark.parametrize("lidar_m", [0.0, 0.2])
@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")
def test_it_fails_safe_and_then_drives_on(make, lidar_m):
    driver = make(reckless(sensor_forward_m=lidar_m))
    for name, (ranges, changes, reason) in MUST_STOP.items():
        for speed in (0.0, 2.0) if not (lidar_m and reason == TRAPPED) else ():
            steering, target = ask(driver, ranges, **{"speed": speed} | changes)
            assert (target, driver.stopped_because) == (0, reason), name
            assert abs(steering) < 0.42, name
            assert ask(driver, ROAD)[1] > 2, name


def test_what_is_harmless_does_not_slow_it(make):
    driver = make(reckless())
    for name, (ranges, changes) in MUST_DRIVE.items():
        full_throttle = min(changes.get("speed", 2) + 9.51 / 4.755, 8)
        assert ask(driver, ranges, **changes)[1] == pytest.approx(full_throttle), name
        assert driver.stopped_because is None, name


def test_a_fast_bend_is_no_wall(make):
    """The outer wall is 1.6 m ahead and braking takes 2.4 m, but the car's arc is clear."""
    driver, circle = make(reckless()), np.exp(2j * np.pi * np.arange(400) / 400)
    walls = np.vstack([outline(5j + radius * circle) for radius in (4, 5.25)])
    assert ask(driver, scan(walls), speed=7, yaw_rate=7 / 5)[1] == 8
    assert ask(driver, scan(walls, heading=-0.4), speed=7)[1] == 0


@pytest.mark.parametrize("rate_hz", [25, 100])
def test_full_throttle_into_a_dead_end_stops_short(make, rate_hz):
    places = list(drive_among(corridor(12), make(reckless()), 4, rate_hz))
    assert max(speed for *_, speed in places) > 7.5
    place, _, speed = places[-1]
    assert speed < 0.01
    assert 0 < 12 - place.real - 0.29 < 0.65


def test_the_cars_own_grip_delay_and_lidar_set_how_fast_it_may_go(make):
    wall = scan(corridor(4))
    assert ask(make(reckless()), wall, speed=6)[1] == ask(make(reckless()), ROAD, speed=6)[1] == 8
    for car, ranges in (
        ({"grip_mps2": 4.0}, wall),
        ({"command_delay_ticks": 20}, wall),
        ({"lidar": Lidar(range_m=2.0)}, ROAD),
    ):
        assert ask(make(reckless(**car)), ranges, speed=6)[1] == 0, car


def test_a_target_speed_is_sent_as_it_is(make):
    layout = Layout((Sensor("yaw_rate"),), (), ("speed", "steering"), 1)
    driver = make(make_policy(car_with("f1tenth"), layout, np.float32([3, 4, 2, 0])))
    commands = [ask(driver, ROAD, yaw_rate=yaw_rate) for yaw_rate in (-1, 0.5, 2)]
    assert commands == [(0.4189, 0), (0.4189, 5), (0.4189, 8)]


def test_a_blind_car_keeps_turning_until_it_is_reset(make):
    driver, blind = make(reckless()), changed(True, np.nan)
    steering, _ = ask(driver, scan(corridor(left=3)))
    assert steering > 0
    assert ask(driver, blind) == ask(driver, ROAD, speed=np.nan) == (steering, 0)
    assert ask(driver, changed(True, np.inf)) == (steering, 0)
    driver.reset()
    assert ask(driver, blind) == (0, 0)


@pytest.mark.parametrize("lidar", LIDARS)
def test_any_lidar_gives_the_distance_along_a_ray(make, lidar):
    angles = LIDARS[lidar]
    for degrees, metres in ((30, 2 / 0.5), (-30, 1 / 0.5), (270, 1), (0, 10)):
        driver = make(gauge(Sensor("ray", degrees, 10.0, scale=1.0)))
        steering, _ = ask(driver, scan(corridor(left=2), angles), angles)
        assert 100 * steering == pytest.approx(metres, abs=1e-3)


def test_a_ray_reads_its_beams_as_rep_117_asks(make):
    driver = make(gauge(Sensor("ray", 90.0, 10.0, scale=1.0)))
    one, many = DEGREES == 90, abs(DEGREES - 90) < 3
    for where, value, limits, metres in (
        (one, np.nan, {}, 1),
        (one, 0, {}, 1),
        (one, 0.05, {"range_min": 0.1}, 1),
        (one, np.inf, {}, 1),
        (many, np.inf, {}, 10),
        (many, np.inf, {"range_max": 6}, 6),
        (many, 65.5, {"range_max": 6}, 6),
        (many, -np.inf, {"range_min": 0.1}, 0.1),
    ):
        assert 100 * ask(driver, changed(where, value), **limits)[0] == pytest.approx(
            metres, abs=1e-3
        )


def test_the_wheels_angle_is_followed_at_any_rate(make):
    layout = Layout((Sensor("steering_angle"),), (), ("steering", "throttle"), 1)
    policy = make_policy(car_with("f1tenth"), layout, np.float32([1, 0, 0, 1]))
    for rate_hz in (30, 100):
        driver = make(policy)
        for _ in range(rate_hz // 10 + 1):
            _, speed = ask(driver, ROAD, dt=1 / rate_hz)
        assert speed == pytest.approx(2 + 3.2 * 0.1 * 9.51 / 4.755)


def test_no_input_gives_a_command_out_of_range(make):
    driver, rng = make("f1tenth"), np.random.default_rng(0)
    odd = [np.nan, np.inf, -np.inf, 0, -1, 3e38, -3e38, 1e-40]
    usual = {"angle_min": HOKUYO[0], "angle_increment": np.radians(0.25), "speed": 3}
    usual |= {"yaw_rate": 1, "dt": 0.02, "range_min": 0.05, "range_max": 30}
    for _ in range(300):
        ranges = changed(rng.random(1081) < rng.random() ** 4, rng.choice(odd))
        given = {key: rng.choice(odd) if rng.random() < 0.15 else usual[key] for key in usual}
        steering, speed = driver.drive(ranges, **given)
        assert abs(steering) < 0.42, given
        assert 0 <= speed <= 8, given


@pytest.mark.parametrize("name", ["f1tenth", "f1tenth-traffic", "pedals"])
def test_it_gives_the_simulators_own_commands(make, name):
    policy = wall_follower() if name == "pedals" else race.load_policy(name)
    track = "meadow" if name == "pedals" else race.generate(seed=2000, scale="small")[0]
    car, sensors, driver = policy.car, policy.layout.sensors, make(policy)
    drive, angles, compared = race.start_drive(track, policy), np.radians(np.arange(1440) / 4), 0
    for _ in range(200):
        drive.advance(policy.layout.decision_interval)
        decision = drive.decision()
        ranges, read = np.full(1440, np.inf), {"yaw_rate": 0.0}
        for sensor, scaled in zip(sensors, decision.inputs, strict=True):
            read[sensor.kind] = scaled * sensor.divisor + (sensor.offset or 0)
            if sensor.kind == "ray":
                squared = read["ray"] ** 2 / sensor.range_m
                ranges[round(sensor.angle_deg * 4)] = squared if sensor.root else read["ray"]
        speed = read["forward_speed"]
        steering, target = ask(driver, ranges, angles, speed=speed, yaw_rate=read["yaw_rate"])
        output = dict(zip(policy.layout.outputs, decision.outputs, strict=True))
        assert steering == pytest.approx(
            np.clip(output["steering"], -1, 1) * car.steering_rad, abs=1e-5
        )
        if "speed" in output:
            wanted = output["speed"]
        else:
            motor = min(car.drive_mps2, car.power_w / car.mass_kg / max(speed, 1e-3))
            push = np.clip(output["throttle"], -1, 1) * motor
            push -= np.clip(output.get("brake", 0), 0, 1) * car.grip_mps2
            wanted = speed + max(push, -car.grip_mps2) * driver.period_s
        assert target == pytest.approx(np.clip(wanted, 0, car.top_speed_mps), abs=1e-4)
        compared += target > 1
    assert compared > 100


@pytest.mark.parametrize("rate_hz", [30, 60])
def test_smoothed_steering_follows_the_simulators_wheels(make, rate_hz):
    plain = constant(steering=0.2)
    layout = replace(plain.layout, steering_smoothing_s=0.25)
    policy = make_policy(plain.car, layout, plain.genome())
    driver, drive = make(policy), race.start_drive("meadow", policy)
    for _ in range(rate_hz // 4):
        drive.advance(60 // rate_hz)
        steering, _ = driver.drive(np.full(360, 50.0), 0, np.radians(1), 0, 0, 1 / rate_hz)
        assert steering == pytest.approx(drive["steering_angle"], rel=0.04)
    assert steering / (0.2 * policy.car.steering_rad) == pytest.approx(1 - 1 / np.e, abs=0.05)


@pytest.mark.parametrize(("rate_hz", "lidar"), [(25, "from 0 to 360"), (100, "coarse")])
def test_the_bundled_driver_laps_unhindered(make, rate_hz, lidar):
    driver, circle = make("f1tenth"), np.exp(2j * np.pi * np.arange(60) / 60)
    walls = np.vstack([outline(radius * circle) for radius in (5, 7)])
    for place, heading, _ in drive_among(walls, driver, 10, rate_hz, LIDARS[lidar], place=-6j):
        assert 5.155 < abs(place) < 6.845
        assert driver.stopped_because is None
        turned = heading
    assert turned > 2 * np.pi


def test_a_policy_stored_by_0_2_0_drives(make):
    driver = make(Path(__file__).parents[2] / "formats/v1/training/policy.json")
    steering, speed = ask(driver, scan(corridor(left=6, right=6)), speed=0)
    assert (abs(steering) < 0.35, speed > 0, driver.stopped_because) == (True, True, None)

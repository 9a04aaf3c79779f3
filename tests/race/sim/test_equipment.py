"""A real car's speed loop, brakes, servo, tyres and lidar, against closed forms."""

import msgspec
import numpy as np
import pytest

from pilotlab.core.errors import InputError
from pilotlab.race.route.speed import speed_profile
from pilotlab.race.sim.car import load_car
from pilotlab.race.sim.equipment import Lidar, SpeedLoop, Variation
from pilotlab.race.sim.layout import Layout, Sensor
from pilotlab.race.sim.policy import load_policy, save_policy
from pilotlab.race.sim.rules import TICK_HZ
from tests.race.drivers import car_with, constant
from tests.race.sim.grounds import free_drive, trace, yard

TICKS = np.arange(1, 41)
AHEAD = (Sensor("ray", 0.0, 20.0, scale=1.0),)


def small(**changes):
    return car_with("f1tenth", **changes)


@pytest.mark.parametrize(("begin", "target", "gain"), [(3, 4, 3.0), (4, 3.5, 11.0)])
def test_a_small_speed_error_decays_at_the_gain_of_its_side(begin, target, gain):
    car = small(speed_loop=SpeedLoop(3.0, 11.0))
    (speeds,) = trace(free_drive(constant(car, speed=target), speed=begin), 40, "vx")
    expected = target + (begin - target) * (1 - gain / TICK_HZ) ** TICKS
    np.testing.assert_allclose(speeds, expected, atol=1e-4)


@pytest.mark.parametrize(
    ("begin", "commands", "slope"),
    [(1, {"speed": 8}, 4), (7, {"speed": 0}, -3), (7, {"brake": 1}, -3), (7, {"speed": -5}, -3)],
)
def test_drive_and_brakes_have_their_own_limits(begin, commands, slope):
    car = small(drive_mps2=4.0, brake_mps2=3.0)
    (speeds,) = trace(free_drive(constant(car, **commands), speed=begin), 40, "vx")
    np.testing.assert_allclose(speeds, begin + slope * TICKS / TICK_HZ, atol=1e-4)


def test_the_ideal_lap_keeps_to_the_brake_limit():
    turn = np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, 30, endpoint=False))
    half = np.r_[np.linspace(-15, 15, 200, endpoint=False) - 1j, 15 + turn]
    points = np.r_[half, -half].view(float).reshape(-1, 2)
    hardest = speed_profile(points, small(brake_mps2=3.0)).acceleration_mps2.min()
    assert hardest == pytest.approx(-3)
    assert speed_profile(points, small()).acceleration_mps2.min() < -10


@pytest.mark.parametrize(("target", "reached"), [(3.4, 3.0), (2.6, 3.0), (5.0, 4.5)])
def test_the_car_coasts_within_the_dead_band(target, reached):
    drive = free_drive(
        constant(small(speed_loop=SpeedLoop(dead_band_mps=0.5)), speed=target), speed=3
    )
    drive.advance(120)
    assert drive["vx"] == pytest.approx(reached, abs=0.04)


def test_a_car_that_starts_in_motion_holds_its_speed_until_a_command_arrives():
    drive = free_drive(constant(small(command_delay_ticks=5), speed=0), speed=6)
    (speeds,) = trace(drive, 6, "vx")
    assert speeds[4] == 6 > speeds[5]


def test_the_steering_follows_with_its_time_constant():
    drive = free_drive(constant(small(steering_lag_s=0.158), steering=0.5), speed=1)
    (angles,) = trace(drive, 40, "steering_angle")
    expected = 1 - np.exp(-TICKS / TICK_HZ / 0.158)
    np.testing.assert_allclose(angles / (0.5 * 0.4189), expected, atol=0.02)


@pytest.mark.parametrize("fade", [0.0, 0.1, 0.4])
def test_a_sliding_tyre_keeps_its_grip_less_the_fade(fade):
    car = car_with(tyre_fade=fade, drag_kg_per_m=0.0)
    drive = free_drive(constant(car), speed=30, course=np.pi / 2)
    drive.advance(1)
    assert (30 - drive["vy"]) * TICK_HZ == pytest.approx(12 * (1 - fade), rel=0.01)


def test_fade_leaves_the_linear_range_alone():
    drives = [free_drive(constant(small(tyre_fade=f), steering=0.2), speed=3) for f in (0.0, 0.5)]
    for drive in drives:
        drive.advance(60)
    assert drives[0].state_hash() == drives[1].state_hash()


def scans(lidar, wall_m, ticks):
    """The decisions of a car that stands before a wall."""
    drive = free_drive(constant(small(lidar=lidar), AHEAD), yard(half=100.0), x=100 - wall_m)
    return [drive.advance(1) or drive.decision() for _ in range(ticks)]


@pytest.mark.parametrize("rate_hz", [10, 25, 40, 60, 100])
def test_a_driver_decides_once_a_scan(rate_hz):
    decided = sorted({scan.tick for scan in scans(Lidar(rate_hz=rate_hz), 5, 120)})
    rate_hz = min(rate_hz, TICK_HZ)
    assert decided == [-(-scan * TICK_HZ // rate_hz) for scan in range(2 * rate_hz)]


@pytest.mark.parametrize(("wall_m", "reading"), [(9.5, 9.5), (10.5, 20)])
def test_beyond_the_lidars_range_a_ray_finds_nothing(wall_m, reading):
    (scan,) = scans(Lidar(range_m=10), wall_m, 1)
    assert (scan.inputs, scan.ray_hits[0][0]) == ([reading], wall_m)


def test_a_root_ray_reads_the_root_of_distance_times_range():
    rays = (Sensor("ray", 0.0, 20.0, scale=2.0, offset=1.0, root=True),)
    drive = free_drive(constant(small(), rays), yard(half=100.0), x=95)
    drive.advance(1)
    assert (drive.decision().inputs, drive.decision().ray_hits[0][0]) == ([4.5], 5)


def test_noise_and_dropouts_have_their_stated_sizes():
    read = np.array([scan.inputs[0] for scan in scans(Lidar(noise_m=0.03, dropout=0.2), 5, 3000)])
    echoes = read[read < 20]
    assert (read == 20).mean() == pytest.approx(0.2, abs=0.025)
    assert (echoes.mean(), echoes.std()) == pytest.approx((5, 0.03), abs=0.002)


def test_a_ray_outside_the_field_of_view_is_refused():
    car = small(lidar=Lidar(field_of_view_deg=180))
    free_drive(constant(car, (Sensor("ray", 270.0, 5.0),)))
    with pytest.raises(InputError, match=r"ray at -100 degrees.*field_of_view_deg is 180"):
        free_drive(constant(car, (Sensor("ray", -100.0, 5.0),)))


def test_a_driver_has_a_target_speed_or_pedals():
    with pytest.raises(ValueError, match="not both"):
        Layout(AHEAD, (), ("speed", "brake"), 1)


def test_a_car_file_holds_it_all_and_a_policy_keeps_it(tmp_path):
    (tmp_path / "ours.toml").write_text(
        'base = "f1tenth"\nbrake_mps2 = 3\n[lidar]\nrate_hz = 40\n[variation]\ngrip = [0.8, 1]\n'
    )
    car = load_car(tmp_path / "ours.toml")
    assert (car.braking_mps2, car.lidar, car.loop) == (3, Lidar(rate_hz=40), SpeedLoop())
    assert car.variation == Variation(grip=(0.8, 1))
    save_policy(constant(car), tmp_path / "policy.json")
    saved = load_policy(tmp_path / "policy.json")
    assert (saved.car, saved.version, constant(small()).version) == (car, 2, 1)
    assert saved.hash != constant(msgspec.structs.replace(car, lidar=Lidar())).hash


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[variation]\ngrip = [1.2, 0.8]", r"variation.*grip must be \[low, high\]"),
        ("[variation]\ngrip = 0.8", "variation.grip"),
        ("[speed_loop]\ngain_per_s = 0", "speed_loop.gain_per_s"),
        ("[lidar]\nfov = 270", "fov"),
    ],
)
def test_a_bad_table_is_named(text, message, tmp_path):
    (tmp_path / "ours.toml").write_text(f'base = "f1tenth"\n{text}\n')
    with pytest.raises(InputError, match=message):
        load_car(tmp_path / "ours.toml")

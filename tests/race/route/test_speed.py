"""The speed profile, against closed forms and a separate calculation."""

import math

import msgspec
import numpy as np
import pytest
from scipy.signal import resample

from benchmarks.ideal_lap import ideal_lap_s
from pilotlab.race.route.ring import as_places, ring_of
from pilotlab.race.route.speed import speed_profile
from pilotlab.race.sim.car import load_car

GT = load_car("gt")
NO_DRAG = msgspec.structs.replace(GT, drag_kg_per_m=0.0, power_w=1e8)


def arc(radius_m, begin, end, count):
    angles = np.linspace(begin, end, count, endpoint=False)
    return radius_m * np.column_stack((np.cos(angles), np.sin(angles)))


@pytest.mark.parametrize("surface", [1, 0.3])
def test_a_circle_is_driven_at_the_limit_of_grip(surface):
    profile = speed_profile(arc(50, 0, math.tau, 500), NO_DRAG, surface)
    speed_mps = math.sqrt(surface * 12 * 50)
    assert profile.speed_mps == pytest.approx(speed_mps, rel=1e-4)
    assert profile.flying_s[-1] == pytest.approx(math.tau * 50 / speed_mps, rel=1e-4)


def test_flat_out_the_drag_takes_all_the_power():
    car = msgspec.structs.replace(GT, power_w=50e3)
    profile = speed_profile(arc(300, 0, math.tau, 500), car)
    assert profile.speed_mps == pytest.approx((50e3 / 0.75) ** (1 / 3), rel=1e-6)


def test_a_standing_start_costs_half_the_time_to_top_speed():
    profile = speed_profile(arc(3000, 0, math.tau, 4000), NO_DRAG)
    assert profile.standing_s[-1] - profile.flying_s[-1] == pytest.approx(70 / 5.3 / 2, rel=1e-3)


def test_a_straight_between_two_bends_is_full_drive_and_then_full_brakes():
    straight = np.column_stack((np.full(800, 20.0), np.arange(-400, 400) / 4))
    half = np.vstack((straight, arc(20, 0, math.pi, 250) + np.array([0, 100])))
    profile = speed_profile(np.vstack((half, -half)), NO_DRAG)
    slowest = math.sqrt(12 * 20)
    fastest = math.sqrt(slowest**2 + 2 * 200 / (1 / 5.3 + 1 / 12))
    assert profile.speed_mps.max() == pytest.approx(fastest, rel=2e-3)
    assert profile.acceleration_mps2[[100, 700]] == pytest.approx([5.3, -12])
    lap_s = 2 * (math.pi * 20 / slowest + 2 * 200 / (slowest + fastest))
    assert profile.flying_s[-1] == pytest.approx(lap_s, rel=2e-3)


@pytest.mark.parametrize("seed", range(5))
def test_neither_end_of_a_step_asks_for_more_than_the_grip(seed):
    points = arc(1, 0, math.tau, 120) * (150, 40) + np.random.default_rng(seed).normal(
        0, 0.1, (120, 2)
    )
    profile = speed_profile(points, NO_DRAG)
    lateral_mps2 = profile.speed_mps**2 * ring_of(as_places(points)).curvature_per_m
    for at_end in (lateral_mps2, np.roll(lateral_mps2, -1)):
        assert np.hypot(at_end, profile.acceleration_mps2).max() == pytest.approx(12)


@pytest.mark.parametrize("name", ["Spielberg", "Monza"])
def test_published_lines_agree_with_plain_euler_steps_as_those_shrink(test_data, tmp_path, name):
    points = np.loadtxt(test_data / "circuits/racelines" / f"{name}.csv", delimiter=",")
    for finer in (1, 8):
        line = resample(points, finer * len(points))
        np.savetxt(tmp_path / "line.csv", line, delimiter=",")
        euler_s = ideal_lap_s(tmp_path / "line.csv", GT)
        assert speed_profile(line, GT).standing_s[-1] == pytest.approx(euler_s, rel=4e-3 / finer)


def test_a_weak_motor_limits_even_the_first_step():
    car = msgspec.structs.replace(NO_DRAG, power_w=120.0)
    profile = speed_profile(arc(300, 0, math.tau, 1000), car)
    lap_m, power = math.tau * 300, 0.1
    assert profile.standing_s[-1] == pytest.approx(
        (3 * lap_m) ** (2 / 3) / 2 / power ** (1 / 3), rel=0.01
    )


def test_the_heaviest_drag_never_stops_the_car():
    car = msgspec.structs.replace(GT, mass_kg=0.01, drag_kg_per_m=1e3)
    profile = speed_profile(arc(50, 0, math.tau, 100), car)
    assert profile.speed_mps == pytest.approx(math.sqrt(5.3 * 0.01 / 1e3))

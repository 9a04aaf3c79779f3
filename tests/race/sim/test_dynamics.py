import itertools

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from vehiclemodels.parameters_vehicle2 import parameters_vehicle2
from vehiclemodels.vehicle_dynamics_st import vehicle_dynamics_st

from pilotlab.race.sim.car import load_car
from pilotlab.race.sim.rules import GRAVITY_MPS2, TICK_HZ
from pilotlab.race.track.model import SURFACE_GRIP
from tests.race.drivers import car_with, constant
from tests.race.sim.grounds import free_drive, speed_of, trace, yard

CARS = ["gt", "f1tenth"]


def commonroad_twin():
    """Its BMW 320i, and the same as one of our cars."""
    p = parameters_vehicle2()
    stiffness = -p.tire.p_ky1 / p.tire.p_dy1
    return p, car_with(
        mass_kg=p.m,
        yaw_inertia_kgm2=p.I_z,
        front_axle_m=p.a,
        rear_axle_m=p.b,
        gravity_height_m=p.h_s,
        grip_mps2=p.tire.p_dy1 * GRAVITY_MPS2,
        front_stiffness_per_rad=stiffness,
        rear_stiffness_per_rad=stiffness,
        drag_kg_per_m=0.0,
        steering_rate_radps=100.0,
    )


@pytest.mark.parametrize(
    ("speed", "angle", "acceleration"),
    [(3, 0.05, 0), (10, 0.03, 0), (25, 0.006, 0), (40, -0.003, 0), (12, 0.015, 2), (22, 0.005, -1)],
)
def test_the_linear_range_follows_commonroad(speed, angle, acceleration):
    p, car = commonroad_twin()
    policy = constant(
        car, steering=angle / car.steering_rad, throttle=acceleration / car.drive_mps2
    )
    x, y, yaw_rate = trace(free_drive(policy, speed=speed), 180, "x", "y", "yaw_rate")
    theirs = solve_ivp(
        lambda _, state: vehicle_dynamics_st(state, [0, acceleration], p),
        (0, 3),
        [0, 0, angle, speed, 0, 0, 0],
        t_eval=np.arange(1, 181) / TICK_HZ,
        rtol=1e-8,
    ).y
    peak = np.abs(theirs[5]).max()
    # At 3 m/s the step response is over within one tick, which a 60 Hz model cannot follow.
    assert np.abs(yaw_rate - theirs[5])[3:].max() < 0.06 * peak
    assert np.abs(yaw_rate - theirs[5])[60:].max() < 0.01 * peak
    assert np.hypot(x - theirs[0], y - theirs[1]).max() < 0.004 * speed * 3


@pytest.mark.parametrize("name", CARS)
def test_steady_cornering_matches_the_understeer_formula(name):
    car = car_with(name, drag_kg_per_m=0.0)
    drive = free_drive(constant(car, steering=0.03), speed=car.top_speed_mps / 2)
    drive.advance(120)
    speed, wheelbase = speed_of(drive), car.front_axle_m + car.rear_axle_m
    gradient = (1 / car.front_stiffness_per_rad - 1 / car.rear_stiffness_per_rad) / car.grip_mps2
    expected = speed * 0.03 * car.steering_rad / (wheelbase + gradient * speed**2)
    assert drive["yaw_rate"] == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(("name", "surface"), list(itertools.product(CARS, SURFACE_GRIP)))
def test_no_command_beats_the_friction_circle(name, surface):
    car = car_with(name, drag_kg_per_m=0.0)
    most = 0
    for pedals in (
        {},
        {"throttle": 1, "boost": 1},
        {"brake": 1},
        {"handbrake": 1},
        {"brake": 1, "throttle": -1},
    ):
        policy = constant(car, steering=1, **pedals)
        drive = free_drive(policy, yard(surface), speed=0.8 * car.top_speed_mps)
        velocity = trace(drive, 120, "vx", "vy")
        most = max(most, np.hypot(*np.diff(velocity)).max() * TICK_HZ)
    assert most == pytest.approx(car.grip_mps2 * SURFACE_GRIP[surface], rel=0.01)


@pytest.mark.parametrize(("name", "steering"), list(itertools.product(CARS, [0.05, 0.3, 1])))
def test_coasting_round_a_bend_never_gains_energy(name, steering):
    car = car_with(name, drag_kg_per_m=0.0)
    for share in (0.02, 0.2, 0.9):
        drive = free_drive(constant(car, steering=steering), speed=share * car.top_speed_mps)
        vx, vy, yaw_rate = trace(drive, 240, "vx", "vy", "yaw_rate")
        energy = vx**2 + vy**2 + yaw_rate**2 * car.yaw_inertia_kgm2 / car.mass_kg
        assert energy.max() <= (share * car.top_speed_mps) ** 2 * 1.001


@pytest.mark.parametrize("name", CARS)
def test_a_car_at_rest_stays_exactly_there(name):
    drive = free_drive(constant(load_car(name), steering=1, brake=1, throttle=0.3))
    assert not trace(drive, 120, "x", "y", "vx", "vy", "yaw_rate", "sin").any()


@pytest.mark.parametrize(
    ("name", "speed"), list(itertools.product(CARS, [0.02, 0.3, 1, -0.02, -1]))
)
def test_crawling_and_reversing_follow_the_steering_geometry(name, speed):
    car = load_car(name)
    drive = free_drive(constant(car, steering=0.5), speed=speed)
    vx, vy, cos, sin, yaw_rate = trace(drive, 180, "vx", "vy", "cos", "sin", "yaw_rate")[:, 60:]
    curvature = np.tan(0.5 * car.steering_rad) / (car.front_axle_m + car.rear_axle_m)
    np.testing.assert_allclose(yaw_rate, (vx * cos + vy * sin) * curvature, rtol=0.03)


@pytest.mark.parametrize("name", CARS)
def test_reverse_is_stable_at_its_top_speed(name):
    car = load_car(name)
    drive = free_drive(constant(car, throttle=-1), speed=-car.reverse_speed_mps, yaw_rate=0.5)
    drive.advance(300)
    assert speed_of(drive) == pytest.approx(car.reverse_speed_mps, rel=0.01)
    assert abs(drive["yaw_rate"]) < 1e-3


@pytest.mark.parametrize("name", CARS)
def test_braking_takes_the_closed_form_distance_and_ends_at_rest(name):
    car = car_with(name, drag_kg_per_m=0.0)
    speed = car.top_speed_mps
    drive = free_drive(constant(car, brake=1), speed=speed)
    drive.advance(600)
    assert drive["x"] == pytest.approx(speed**2 / (2 * car.grip_mps2), abs=speed / TICK_HZ)
    assert drive["vx"] == 0


def test_drive_power_drag_and_top_speed():
    gt = load_car("gt")
    (speed,) = trace(free_drive(constant(gt, throttle=1), x=-3900), 60, "vx")
    assert speed[-1] == pytest.approx(gt.drive_mps2, rel=0.002)
    drive = free_drive(constant(gt, throttle=1), x=-3900)
    drive.advance(100 * TICK_HZ)
    assert drive["vx"] == pytest.approx((gt.power_w / gt.drag_kg_per_m) ** (1 / 3), rel=0.002)
    (speed,) = trace(free_drive(constant(load_car("f1tenth"), throttle=1)), 120, "vx")
    assert speed.max() == speed[-1] == pytest.approx(8, rel=1e-6)


def test_boost_adds_drive_until_its_store_is_empty_and_recharges_when_released():
    car = car_with(drag_kg_per_m=0.0)
    speed, energy = trace(free_drive(constant(car, boost=1)), 300, "vx", "boost_energy")
    assert speed[-1] == pytest.approx(car.boost_mps2 * car.boost_duration_s, rel=1e-3)
    assert energy[89] == pytest.approx(0.5, abs=1e-4)
    assert energy[-1] == 0
    (energy,) = trace(free_drive(constant(car), boost_energy=0), 800, "boost_energy")
    assert energy[359] == pytest.approx(0.5, abs=1e-4)
    assert energy[-1] == 1


def test_the_handbrake_swings_the_tail_out():
    def slip(**commands):
        drive = free_drive(constant(steering=0.3, **commands), speed=20)
        vx, vy, cos, sin = trace(drive, 60, "vx", "vy", "cos", "sin")
        return np.abs(vy * cos - vx * sin).max()

    assert slip(handbrake=1) > 5 * slip()


def test_f1tenth_has_neither_boost_nor_handbrake():
    car = load_car("f1tenth")
    plain = free_drive(constant(car, steering=0.3), speed=4)
    pressed = free_drive(constant(car, steering=0.3, boost=1, handbrake=1), speed=4)
    for drive in (plain, pressed):
        drive.advance(60)
    assert pressed.state_hash() == plain.state_hash()
    assert pressed.commands() == (
        [pytest.approx(0.3), 0, 0, 1, 1],
        [pytest.approx(0.3), 0, 0, 0, 0],
    )


def test_steering_moves_at_its_rate():
    car = load_car("f1tenth")
    (angle,) = trace(free_drive(constant(car, steering=-7)), 20, "steering_angle")
    expected = np.minimum(np.arange(1, 21) * car.steering_rate_radps / TICK_HZ, car.steering_rad)
    np.testing.assert_allclose(angle, -expected, rtol=1e-5)

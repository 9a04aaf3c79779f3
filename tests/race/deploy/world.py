"""Walls, lidars and a plain car, which share no code with the simulator or the driver."""

import runpy

import numpy as np

from pilotlab import race
from pilotlab.race.sim.layout import Layout, Sensor
from pilotlab.race.sim.policy import make_policy
from tests.race.drivers import car_with

HOKUYO = np.radians(np.linspace(-135, 135, 1081))


def deployed(policy, folder):
    race.deploy_policy(policy, folder)
    return runpy.run_path(str(folder / "driver.py"))["Driver"]()


def reckless(**car):
    """Always at full throttle, so that any stop is a fail-safe's. It steers to the roomier side."""
    rays = tuple(Sensor("ray", angle, 10.0) for angle in (0.0, 100.0, -100.0))
    layout = Layout((*rays, Sensor("forward_speed")), (), ("steering", "throttle"), 1)
    genome = np.float32([0, 0, 0.1, -0.1, 0, 1, 0, 0, 0, 0])
    return make_policy(car_with("f1tenth", **car), layout, genome)


def outline(corners):
    """Walls as (start, end), each a complex number."""
    return np.column_stack([corners, np.roll(corners, -1)])


def corridor(ahead=500.0, left=1.0, right=1.0):
    return outline([-500 - right * 1j, ahead - right * 1j, ahead + left * 1j, -500 + left * 1j])


def scan(walls, angles=HOKUYO, place=0j, heading=0.0):
    """With +inf beyond 30 m."""
    start, end = ((walls - place) / np.exp(1j * (heading + angles))[:, None, None]).T
    with np.errstate(all="ignore"):
        hits = start.real + (end - start).real * start.imag / (start - end).imag
    hits = np.where((start.imag * end.imag <= 0) & (hits > 0), hits, np.inf).min(axis=0)
    return np.where(hits > 30, np.inf, hits)


def ask(driver, ranges, angles=HOKUYO, **changes):
    given = {"angle_min": angles[0], "angle_increment": angles[1] - angles[0]}
    given |= {"speed": 2.0, "yaw_rate": 0.0, "dt": 0.025}
    return driver.drive(ranges, **given | changes)


def drive_among(walls, driver, seconds, rate_hz=40, angles=HOKUYO, place=0j, speed=0.0):
    """A RoboRacer car whose tyres never slip. Yields its place, heading and speed at each scan."""
    heading = wheels = yaw_rate = 0.0
    dt = 1 / rate_hz
    for _ in range(round(seconds * rate_hz)):
        ranges = scan(walls, angles, place, heading)
        steering, target = ask(driver, ranges, angles, speed=speed, yaw_rate=yaw_rate, dt=dt)
        for step in [dt / 4] * 4:
            wheels += np.clip(steering - wheels, -3.2 * step, 3.2 * step)
            gain = 4.755 if target > speed else 19.02
            speed += np.clip(gain * (target - speed), -9.51, 9.51) * step
            yaw_rate = speed * np.tan(wheels) / 0.33
            heading += yaw_rate * step
            place += speed * np.exp(1j * heading) * step
        yield place, heading, speed

"""Drivers written by hand, so that tests need no training."""

import msgspec
import numpy as np

from pilotlab.race.sim.car import load_car
from pilotlab.race.sim.layout import Layout, Sensor
from pilotlab.race.sim.policy import make_policy

PEDALS = ("steering", "throttle", "brake", "handbrake", "boost")


def car_with(base="gt", **changes):
    return msgspec.structs.replace(load_car(base), **changes)


def constant(car=None, sensors=None, **commands):
    """Holds the given commands for ever."""
    outputs = ("steering", "speed") if "speed" in commands else PEDALS
    layout = Layout(sensors or (Sensor("forward_speed"),), (), outputs, 1)
    genome = np.zeros((len(outputs), len(layout.sensors) + 1), np.float32)
    genome[:, 0] = [commands.get(control, 0) for control in outputs]
    return make_policy(car or load_car("gt"), layout, genome.ravel())


def wall_follower(car=None, speed_mps=13, decision_interval=1):
    """Keeps to the middle of a plain full-size road at a steady speed."""
    rays = tuple(Sensor("ray", angle, 30) for angle in (45, 0, -45))
    layout = Layout(
        (*rays, Sensor("forward_speed", scale=10)),
        (2,),
        ("steering", "throttle"),
        decision_interval,
    )
    hidden = [0, 1.5, 0, -1.5, 0, speed_mps / 10, 0, 0, 0, -1]
    outputs = [0, 2, 0, 0, 0, 8]
    return make_policy(car or load_car("gt"), layout, np.array(hidden + outputs, np.float32))

"""Small recordings, made once, and ways to change them."""

import json
from functools import cache

import numpy as np

from pilotlab.race.record.exchange import encode_log
from pilotlab.race.record.recorder import record_bytes
from pilotlab.race.record.recording import open_race
from pilotlab.race.sim.layout import Layout, Sensor
from pilotlab.race.sim.policy import Training, make_policy
from pilotlab.race.track.load import load_track
from tests.race.drivers import car_with


@cache
def meadow():
    return load_track("meadow")


def wanderer(decision_interval=1, **car):
    """A random network with two hidden layers and every kind of sensor; it soon hits a wall."""
    sensors = (
        Sensor("ray", 60.0, 40.0),
        Sensor("forward_speed", scale=10.0),
        Sensor("ray", -20.0, 25.0, scale=5.0),
        *map(Sensor, ("lateral_speed", "yaw_rate", "steering_angle", "boost_energy", "grip")),
    )
    layout = Layout(sensors, (5, 3), ("boost", "steering", "throttle"), decision_interval)
    genome = np.random.default_rng(7).normal(0, 0.4, layout.weight_count).astype(np.float32)
    genome[-12::4] = 1.0, 0.7, 2.0  # the outputs' biases
    return make_policy(car_with(**car), layout, genome, Training("cuda", ("meadow",), 1, 2, 3))


@cache
def mcap_bytes():
    """Five seconds of the wanderer: ticks 1, 6, 12 ... 300."""
    return record_bytes(meadow(), wanderer(), seconds=5)


def drive_document():
    """The same as plain version 2 data, free to be changed."""
    return json.loads(_exchange_bytes())


def pose_document():
    times = (1_700_000_000.0, 1_700_000_000.013, 1_700_000_002.5)
    frames = [
        {"time_s": time_s, "x_m": 500_000.25 + i, "y_m": 5_600_000, "heading_rad": 0.1 * i}
        for i, time_s in enumerate(times)
    ]
    return {"format": "pilotlab-race", "version": 1, "source": "test car", "frames": frames}


def open_document(document, **selection):
    return open_race(json.dumps(document).encode(), name="run.json", **selection)


def edited(document, path, value):
    """`path` is like `frames.3.state.x_m`; a value of `...` removes the entry."""
    *parents, last = [int(key) if key.lstrip("-").isdigit() else key for key in path.split(".")]
    node = document
    for key in parents:
        node = node[key]
    if value is ...:
        del node[last]
    else:
        node[last] = value
    return document


@cache
def _exchange_bytes():
    return b"".join(encode_log(open_race(mcap_bytes()).log))

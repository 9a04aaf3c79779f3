"""Recordings and folders for the inspector's tests, made once."""

import cmath
import json
import math
import struct
from functools import cache
from http.client import HTTPConnection
from urllib.parse import urlsplit

from pilotlab.race.record.exchange import encode_log
from pilotlab.race.record.recorder import record_bytes
from pilotlab.race.record.recording import open_race
from pilotlab.race.sim.policy import save_policy
from pilotlab.race.track.load import load_track
from pilotlab.race.train.history import Generation, write_history
from tests.race.drivers import car_with, constant, wall_follower
from tests.race.record.examples import meadow, wanderer

RING_RADIUS_M = 30
MARKUP = "<img src=x onerror=alert(1)>"


@cache
def lap(speed_mps=13):
    return record_bytes(meadow(), wall_follower(speed_mps=speed_mps))


@cache
def crash():
    """Straight on into a wall, until it stalls there."""
    return record_bytes(meadow(), constant(throttle=1.7), seconds=60)


@cache
def delayed():
    """A held decision, late commands and noisy inputs, so that no two fields agree by chance."""
    policy = wanderer(4, command_delay_ticks=2, sensor_noise=0.01, sensor_forward_m=2.0)
    return record_bytes(meadow(), policy, seconds=3)


@cache
def over_bridges():
    return record_bytes(load_track("pretzel"), wall_follower(speed_mps=11), seconds=75)


@cache
def columns(recording):
    return open_race(recording).values


@cache
def as_json(recording):
    return b"".join(encode_log(open_race(recording).log))


def document(recording):
    return json.loads(as_json(recording))


def poses(rows, **keys):
    """A version 1 file of rows of time, x, y and heading."""
    frames = [dict(zip(("time_s", "x_m", "y_m", "heading_rad"), row, strict=True)) for row in rows]
    return {"format": "pilotlab-race", "version": 1, "frames": frames, **keys}


def poses_of(recording, first=0, origin_s=1.7e9):
    table = columns(recording)
    times = [origin_s + time_s for time_s in table["time_s"]]
    rows = zip(times, table["x_m"], table["y_m"], table["heading_rad"], strict=True)
    return poses(list(rows)[first:])


def write_ring(path, x_m=0.0, y_m=0.0):
    """A round circuit about that centre, with a road 10 m wide."""
    points = (cmath.rect(RING_RADIUS_M, math.tau * step / 48) for step in range(48))
    rows = [f"{point.real + x_m},{point.imag + y_m},5,5" for point in points]
    path.write_text("\n".join(["# x_m,y_m,w_tr_right_m,w_tr_left_m", *rows]))


def write_training(folder):
    (folder / "champions").mkdir(parents=True)
    save_policy(wall_follower(), folder / "policy.json")
    save_policy(wall_follower(speed_mps=5), folder / "champions" / "0001.json")
    (folder / "best.mcap").write_bytes(lap())
    history = [
        Generation(1, 1000, -5.0, 20.0, None, None, None),
        Generation(2, 2000, 40.0, 90.0, 1.0, 71.5, 71.5),
        Generation(3, 3000, 85.0, 120.0, 1.0, 73.25, 71.5),
    ]
    write_history(folder, history)


def write_library(folder):
    write_training(folder / "run")
    write_training(folder / "damaged")
    (folder / "damaged" / "history.csv").write_text("generation\nnot a number\n")
    write_ring(folder / "ring.csv")
    write_ring(folder / "utm.csv", 500_000.25, 5_600_000.5)
    save_policy(constant(), folder / "parked.json")
    save_policy(constant(car_with(top_speed_mps=0.4), throttle=1), folder / "crawler.json")
    (folder / "crash.mcap").write_bytes(crash())


def without_secret(address):
    return address.partition("?")[0]


def request(address, method, path, body=None, headers=None):
    """The status, headers and body of one answer from a server of these tests."""
    secret = address.partition("?token=")[2]
    headers = ({"Authorization": f"Bearer {secret}"} if secret else {}) | (headers or {})
    connection = HTTPConnection(urlsplit(address).netloc, timeout=120)
    try:
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        return response.status, response.headers, response.read()
    finally:
        connection.close()


def call(address, name, header=None, file=b""):
    """The header and block of the answer, or else the message that refuses the call."""
    text = json.dumps(header or {}).encode()
    packet = struct.pack("<I", len(text)) + text + file
    status, _, body = request(address, "POST", f"/api/{name}", packet)
    if status != 200:
        assert status == 422, body
        return body.decode()
    end = 4 + struct.unpack_from("<I", body)[0]
    return json.loads(body[4:end]), body[end:]

"""Logs of a car whose distance along a ring is a formula, so that its laps are known exactly."""

import math
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.optimize import brentq

from pilotlab.race.track.load import load_track

RADIUS_M = 10
LAP_M = math.tau * RADIUS_M


def write_ring(path):
    """Anticlockwise from (10, 0), and 2.2 m wide, as a 1:10 circuit is."""
    turns = np.linspace(0, math.tau, 180, endpoint=False)
    rows = [f"{RADIUS_M * math.cos(a)},{RADIUS_M * math.sin(a)},1.1,1.1" for a in turns]
    path.write_text("\n".join(["# x_m,y_m,w_tr_right_m,w_tr_left_m", *rows]))
    return path


@cache
def ring():
    with TemporaryDirectory() as folder:
        return load_track(write_ring(Path(folder, "small.csv")))


def distance_m(driven_s):
    """From rest towards 7 m/s, and then between 6 and 8 m/s, so that no two laps are alike."""
    t = np.maximum(driven_s, 0)
    return 7 * (t - 1 + np.exp(-t)) + 4 * (1 - np.cos(t / 4))


def reaches_s(metres):
    return brentq(lambda t: distance_m(t) - metres, 0, 1e5) if metres else 0.0


def true_laps(count, first_m=0.0):
    """Of laps that begin that far after the car set off."""
    return np.diff([reaches_s(first_m + lap * LAP_M) for lap in range(count + 1)])


def on_ring(along_m, noise_m=0.0, seed=0):
    turn = np.asarray(along_m) / RADIUS_M
    points = RADIUS_M * np.column_stack([np.cos(turn), np.sin(turn)])
    return points + np.random.default_rng(seed).normal(0, noise_m, points.shape)


def drive(laps, *, parked_s=8.0, from_m=0.0, way=1, noise_m=0.02, rate_hz=100, seed=0):
    """Times, points and headings. A `parked_s` below zero begins on the move."""
    times_s = np.arange(0, parked_s + reaches_s(laps * LAP_M), 1 / rate_hz)
    along_m = way * (from_m + distance_m(times_s - parked_s))
    return times_s, on_ring(along_m, noise_m, seed), along_m / RADIUS_M + way * math.pi / 2

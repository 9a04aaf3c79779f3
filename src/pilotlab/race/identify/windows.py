"""Logs cut into seconds of driving: how each began, what was commanded, and where the car went."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import BSpline, make_lsq_spline

from pilotlab.core.errors import InputError
from pilotlab.race.logs.motion import find_motion
from pilotlab.race.record.car_log import Floats, fields_of, sent_commands
from pilotlab.race.record.logs import DriveLog
from pilotlab.race.record.recording import RaceRecording
from pilotlab.race.sim.rules import TICK_HZ

HORIZON = TICK_HZ  # ticks that are predicted
WARM_UP = 24  # ticks before those, in which the wheels find their angle
LONGEST_DELAY = 24
MARK_TICKS = 6  # between the places that are compared
MARKS = HORIZON // MARK_TICKS
MAX_WINDOWS = 2048
MIN_POSE_HZ = 5

_BLOCK_S = 4  # of driving, which is fitted or held out as a whole
_HELD_OUT_EVERY = 4  # blocks
_FEWEST_BLOCKS = 4
_START_TICKS = 6  # between the starts of windows
_SETTLE_S = 0.15  # at the ends of a stretch, where its curve is poorly held
_KNOT_SAMPLES = (2, 3, 4, 6, 8, 11, 16, 22, 32, 45, 64)
_JUDGED_SAMPLES = 20_000  # that choose the smoothing
_HISTORY = WARM_UP + LONGEST_DELAY + 1

Complex = NDArray[np.complex128]


class Windows(NamedTuple):
    """A row for each. Positions and velocities are complex, in the car's frame at the start."""

    velocity: Complex
    yaw_rate: Floats
    commands: Floats  # (steering angle, speed) in each tick, from well before the start
    points: Complex  # at each mark
    turns: Floats  # the heading, likewise
    place: Complex  # the start on the track
    facing: Complex
    pull_mps2: Floats  # the acceleration at the start
    block: NDArray[np.intp]

    def only(self, rows: NDArray[np.intp] | NDArray[np.bool_]) -> "Windows":
        return Windows._make(values[rows] for values in self)

    @property
    def seconds(self) -> float:
        """Of driving that they cover."""
        starts = np.unique(self.block, return_counts=True)[1]
        return float(np.minimum(starts * _START_TICKS / TICK_HZ + 1, _BLOCK_S).sum())


def split_windows(logs: Sequence[RaceRecording], car_length_m: float) -> tuple[Windows, Windows]:
    """Those to fit, and those held out. No moment of driving is predicted in both."""
    parts = []
    for log in logs:
        found = list(_log_windows(log, car_length_m))
        parts += found
        if not found:
            cause = f"has no second of unbroken forward driving, with {MIN_POSE_HZ} poses or more"
            raise InputError(f"{cause} and with commands", log.name)
    whole = Windows._make(map(np.concatenate, zip(*parts, strict=True)))
    begins = np.concatenate([np.diff(part.block, prepend=-1) > 0 for part in parts])
    block = np.cumsum(begins) - 1
    if block[-1] + 1 < _FEWEST_BLOCKS:
        cause = f"hold too little driving to fit a car; log at least {_FEWEST_BLOCKS * _BLOCK_S} s"
        raise InputError(f"{cause}, and better two minutes", place="recordings")
    whole = whole._replace(block=block)
    held_out = block % _HELD_OUT_EVERY == _HELD_OUT_EVERY // 2
    return whole.only(~held_out), whole.only(held_out)


def thinned(windows: Windows) -> Windows:
    count = len(windows.block)
    return windows.only(np.linspace(0, count - 1, min(count, MAX_WINDOWS)).astype(np.intp))


def _log_windows(recording: RaceRecording, car_length_m: float) -> Iterator[Windows]:
    commands = sent_commands(recording.log)
    if not commands:
        cause = "holds no commands of a steering angle and a speed, so a car cannot be fitted to it"
        raise InputError(cause, recording.name)
    if isinstance(log := recording.log, DriveLog) and (log.every or 1) > 1:
        cause = "lacks the commands between its samples; record it with `every=1`"
        raise InputError(cause, recording.name)
    sent = fields_of(commands, "time_s", "steering_rad", "speed_mps")
    columns = recording.values
    times_s, xs, ys, headings = np.array(
        [columns[name] for name in ("time_s", "x_m", "y_m", "heading_rad")], float
    )
    if len(times_s) < 2:
        return
    points, headings = np.column_stack([xs, ys]), np.unwrap(headings)
    motion = find_motion(times_s, points)
    if motion.step_s > 1.01 / MIN_POSE_HZ:
        return
    ends = [0, *(np.flatnonzero(motion.gaps | motion.jumps) + 1).tolist(), len(times_s)]
    for first, end in pairwise(ends):
        clock = times_s[first:end]
        begin_s = max(clock[0] + _SETTLE_S, sent[0, 0] + _HISTORY / TICK_HZ)
        ticks = int((min(clock[-1] - _SETTLE_S, sent[0, -1] + 1) - begin_s) * TICK_HZ)
        if ticks > HORIZON and len(clock) >= 8:
            path, turning = _curve(clock, points[first:end]), _curve(clock, headings[first:end])
            origin_s = math.ceil(begin_s * TICK_HZ) / TICK_HZ
            windows = _stretch_windows(path, turning, sent, origin_s, ticks)
            is_forward = (windows.velocity.real > -0.1) & (windows.commands[..., 1].min(1) >= 0)
            has_moved = abs(windows.points[:, -1]) > car_length_m / 2
            if (usable := is_forward & has_moved).any():
                yield windows.only(usable)


def _stretch_windows(
    path: BSpline, turning: BSpline, sent: Floats, origin_s: float, ticks: int
) -> Windows:
    starts = np.arange(0, ticks - HORIZON, _START_TICKS)
    block, within = np.divmod(starts, _BLOCK_S * TICK_HZ)
    inside = within + HORIZON <= _BLOCK_S * TICK_HZ
    starts, block = starts[inside], block[inside]
    start_s = origin_s + starts / TICK_HZ
    marks_s = start_s[:, None] + np.arange(1, MARKS + 1) * MARK_TICKS / TICK_HZ
    place, heading = _complex(path(start_s)), turning(start_s)
    facing = np.exp(1j * heading)
    # The simulator's velocity is that of the tick just gone.
    lately_s = start_s - 0.5 / TICK_HZ
    edges_s = origin_s + np.arange(-_HISTORY, ticks + 1) / TICK_HZ
    commands = np.column_stack([_tick_means(sent[0], values, edges_s) for values in sent[1:]])
    return Windows(
        velocity=_complex(path(lately_s, 1)) / facing,
        yaw_rate=turning(lately_s, 1),
        commands=commands[starts[:, None] + np.arange(_HISTORY + HORIZON)],
        points=(_complex(path(marks_s)) - place[:, None]) / facing[:, None],
        turns=turning(marks_s) - heading[:, None],
        place=place,
        facing=facing,
        pull_mps2=np.hypot(*(path(start_s + 0.1, 1) - path(start_s - 0.1, 1)).T) / 0.2,
        block=block,
    )


def _complex(points: Floats) -> Complex:
    return np.asarray(points @ [1, 1j], complex)


def _tick_means(times_s: Floats, values: Floats, edges_s: Floats) -> Floats:
    """Of a command that holds until the next."""
    times_s = np.append(times_s, max(times_s[-1], edges_s[-1]) + 1)
    areas = np.append(0, np.cumsum(values * np.diff(times_s)))
    means: Floats = (np.diff(np.interp(edges_s, times_s, areas)) * TICK_HZ).round(7)
    return means


def _curve(times_s: Floats, values: Floats) -> BSpline:
    """A cubic spline, as smooth as generalised cross-validation finds that the noise needs."""

    def spline(every: int, rows: slice) -> BSpline:
        clock = times_s[rows]
        knots = np.r_[[clock[0]] * 4, clock[every + 1 : -every - 1 : every], [clock[-1]] * 4]
        return make_lsq_spline(clock, values[rows], knots)

    middle = len(times_s) // 2
    judged = slice(max(middle - _JUDGED_SAMPLES // 2, 0), middle + _JUDGED_SAMPLES // 2)

    def score(every: int) -> float:
        curve = spline(every, judged)
        misfit = np.mean((curve(times_s[judged]) - values[judged]) ** 2)
        return float(misfit / max(1 - 1.4 * len(curve.c) / len(times_s[judged]), 1e-3) ** 2)

    return spline(min(_KNOT_SAMPLES, key=score), slice(None))

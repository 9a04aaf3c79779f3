"""Analysis: how a car moved, from positions that are noisy, have gaps and sometimes jump."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter

from pilotlab.race.logs.locate import Floats

Flags = NDArray[np.bool_]

_SPEED_NOISE_MPS = 0.04  # that the window of a speed aims for
_LONGEST_WINDOW_S = 1.0
_LEAST_GAP_S = 0.25
_GAP_STEPS = 5
_LEAST_JUMP_M = 0.1
_SWERVE_MPS2 = 20  # between sparse poses, a hairpin departs this much from the usual velocity
_LONGEST_EXCURSION_S = 5.0
_LEAST_REST_S = 0.5
_WANDER_M = 0.15  # of a localiser while the car stands; being smooth, it does not show as noise
_WANDER_S = 8.0  # of standing, in which that is measured
_FIX_S = 0.2  # for which such an error usually lasts
_FIT_S = 1.5  # on either side of a departure
_LAUNCH_NOISES = 100  # a launch is followed until it is this many times as long as the noise
# The powers of time in a launch's distance, and how much better each must fit to be believed.
_LAUNCHES = {(1,): 0, (2,): 0, (2, 3): 5, (3,): 10, (1, 2): 25}


class Motion(NamedTuple):
    """`gaps` and `jumps` are of the steps between samples, so they are one shorter."""

    times_s: Floats
    points: Floats  # less the jumps that the localisation took back
    unbroken: Floats  # less every jump, so only its differences mean anything
    speeds_mps: Floats  # NaN for a sample that is alone between gaps
    gaps: Flags
    jumps: Flags
    noise_m: float  # the standard deviation of a coordinate
    step_s: float  # the usual one
    reach: int  # a speed is taken over this many samples on either side


def find_motion(times_s: Floats, points: Floats) -> Motion:
    """`times_s` rise strictly."""
    times_s = times_s - times_s[0]
    steps_s = np.maximum(np.diff(times_s), 1e-9)
    step_s = float(np.median(steps_s)) if len(steps_s) else 1.0
    gaps = steps_s > max(_LEAST_GAP_S, _GAP_STEPS * step_s)
    fresh = _fresh(times_s, points)
    fresh_steps_s = np.maximum(np.diff(times_s[fresh]), 1e-9)
    noise_m = _noise(fresh_steps_s, points[fresh])
    points = np.column_stack([np.interp(times_s, times_s[fresh], v[fresh]) for v in points.T])
    moves = np.diff(points, axis=0)
    usual = np.column_stack([median_filter(v / steps_s, 9, mode="mirror") for v in moves.T])
    expected = usual * steps_s[:, None]
    excess = moves - expected
    slack_m = _LEAST_JUMP_M + 8 * noise_m + _SWERVE_MPS2 * steps_s**2
    jumps = ~gaps & (np.hypot(*excess.T) > slack_m + np.hypot(*expected.T))
    unbroken = points - np.cumsum(np.vstack([(0, 0), excess * jumps[:, None]]), axis=0)
    # The error of a slope through noise falls with the window's length to the power of 3/2.
    update_s = step_s * len(fresh) / np.count_nonzero(fresh)
    window_s = (16 * update_s * (noise_m / _SPEED_NOISE_MPS) ** 2) ** (1 / 3)
    reach = max(1, round(min(window_s, _LONGEST_WINDOW_S) / 2 / max(step_s, 1e-6)))
    speeds = _speeds(times_s, unbroken, gaps, reach)
    mended = _without_excursions(times_s, points, excess, np.flatnonzero(jumps))
    return Motion(times_s, mended, unbroken, speeds, gaps, jumps, noise_m, step_s, reach)


def find_rests(motion: Motion) -> list[tuple[int, int]]:
    """The first and the last sample of each time that the car stood, however briefly at an end."""
    times_s, speeds = motion.times_s, np.nan_to_num(motion.speeds_mps)
    window_s = motion.reach * motion.step_s
    error_mps = motion.noise_m * (2 / motion.reach) ** 0.5 / window_s
    still_mps = 0.1 + 4 * min(error_mps, 3 * _SPEED_NOISE_MPS)
    slow = speeds < still_mps
    # The window at an end looks one way only, into the launch, so its trend is carried on.
    inward = min(2 * motion.reach, len(speeds) - 1)
    slow[[0, -1]] |= 2 * speeds[[0, -1]] - speeds[[inward, -1 - inward]] < 0.05 * speeds.max()
    edges = np.flatnonzero(np.diff(slow, prepend=False, append=False)).reshape(-1, 2)
    rests: list[tuple[int, int]] = []

    def stays(rest: tuple[int, int], rows: slice) -> bool:
        place = np.median(motion.unbroken[rest[0] : rest[1] + 1][:25], axis=0)
        return bool(np.hypot(*(motion.unbroken[rows] - place).T).max() < _WANDER_M)

    for first, last in (edges - (0, 1)).tolist():
        if not rests:
            first = 0 if stays((first, last), slice(first + 1)) else first
        elif times_s[first] - times_s[rests[-1][1]] < window_s or stays(
            rests[-1], slice(rests[-1][1], first + 1)
        ):  # a flicker of noise
            first = rests.pop()[0]
        rests.append((first, last))
    return [
        (first, last)
        for first, last in rests
        if times_s[last] - times_s[first] >= _LEAST_REST_S or first == 0 or last == len(slow) - 1
    ]


def set_off_s(motion: Motion, rest: tuple[int, int]) -> float:
    """When the car left a rest."""
    return _departure(motion, motion.times_s, motion.unbroken, *rest)


def stopped_s(motion: Motion, rest: tuple[int, int]) -> float:
    """When the car came to a rest: a departure, with time running backwards."""
    last = len(motion.times_s) - 1
    backwards = -motion.times_s[::-1], motion.unbroken[::-1]
    return -_departure(motion, *backwards, last - rest[1], last - rest[0])


def _departure(motion: Motion, times_s: Floats, points: Floats, first: int, last: int) -> float:
    """The first tenths of a second are lost in the noise, so the launch is traced back."""
    noise_m, independent = motion.noise_m, 1.0
    stood = points[max(first, np.searchsorted(times_s, times_s[last] - _WANDER_S)) : last + 1]
    place = np.median(stood, axis=0)
    wander_m = float(np.median(abs(stood - place))) / 0.6745
    if wander_m > 2 * noise_m and times_s[last] - times_s[first] > _FIT_S:
        # Wandering looks like driving, so the rest seemed to end too soon.
        noise_m, independent = wander_m, min(motion.step_s / _FIX_S, 1)
        off_m = np.hypot(*(points[last:] - place).T)
        still = np.flatnonzero(off_m[: np.argmax(off_m > _WANDER_M)] < 2 * noise_m)
        last += int(still.max(initial=0))
    begin, limit = np.searchsorted(times_s, [times_s[last] - _FIT_S, times_s[last] + _FIT_S])
    begin = max(first, begin)
    away = points[begin:limit] - np.median(points[begin : last + 1], axis=0)
    near = np.count_nonzero(np.hypot(*away.T) < _LAUNCH_NOISES * noise_m)
    away = away[: max(near, last - begin + 6)]
    clock = times_s[begin : begin + len(away)] - times_s[last]
    if len(away) < last - begin + 4 or not away[-1].any():
        return float(times_s[last])
    gone = away @ away[-1] / np.hypot(*away[-1])
    moments = np.linspace(clock[0] - (0 if begin else motion.step_s), clock[-3], 250)
    since = np.maximum(clock - moments[:, None], 0)
    scores = []
    for powers, doubt in _LAUNCHES.items():
        terms = np.stack([since**power for power in (0, *powers)], axis=2)
        weights = np.linalg.pinv(terms) @ gone
        misfit = np.sum((np.einsum("mnk,mk->mn", terms, weights) - gone) ** 2, axis=1)
        score = independent * len(gone) * np.log(misfit + 1e-12) + doubt
        scores.append(np.where(weights[:, 1] > 0, score, 1e9))  # it must leave forwards
    likelihood = np.exp((np.min(scores) - np.array(scores)) / 2).sum(axis=0)
    return float(times_s[last] + np.average(moments, weights=likelihood))


def _fresh(times_s: Floats, points: Floats) -> Flags:
    """All but the brief repeats of a pose that is published more often than it is found."""
    is_new = np.append(True, np.diff(points, axis=0).any(axis=1))
    held_s = np.diff(times_s[is_new], append=np.inf)
    fresh: Flags = is_new | (held_s[np.cumsum(is_new) - 1] > _LEAST_GAP_S)
    return fresh


def _noise(steps_s: Floats, points: Floats) -> float:
    """From third differences, in which a car's own acceleration leaves next to nothing."""
    share = (steps_s[:-1] / (steps_s[:-1] + steps_s[1:]))[:, None]
    off_chord = points[1:-1] - points[:-2] - share * (points[2:] - points[:-2])
    changes = np.abs(np.diff(off_chord, axis=0)).ravel()
    changes = changes[changes > 1e-9]  # many localisers repeat their pose while the car stands
    return float(np.median(changes)) / (0.6745 * 5**0.5) if len(changes) > 20 else 0.0


def _speeds(times_s: Floats, points: Floats, gaps: Flags, reach: int) -> Floats:
    """From the mean of the samples before each to that of those after it, never across a gap."""
    rows = np.arange(len(times_s))
    bounds = np.concatenate([[0], np.flatnonzero(gaps) + 1, [len(rows)]])
    run = np.searchsorted(bounds, rows, "right")
    low = np.maximum(np.minimum(rows - reach, bounds[run] - 2 * reach - 1), bounds[run - 1])
    high = np.minimum(low + 2 * reach + 1, bounds[run])
    rows = (low + high) // 2  # near an end the window keeps its length, and so its accuracy
    sums = np.cumsum(np.vstack([(0, 0, 0), np.column_stack([times_s, points - points[0]])]), axis=0)
    before = (sums[rows + 1] - sums[low]) / (rows + 1 - low)[:, None]
    after = (sums[high] - sums[rows]) / (high - rows)[:, None]
    took_s, east, north = (after - before).T
    speeds: Floats = np.hypot(east, north) / np.where(took_s > 1e-7, took_s, np.nan)
    return speeds


def _without_excursions(
    times_s: Floats, points: Floats, excess: Floats, jumps: NDArray[np.intp]
) -> Floats:
    """A jump that the next one undoes was a mistake. One that stays was a correction."""
    mended, done = points.copy(), -1
    for out, back in pairwise(jumps.tolist()):
        is_undone = np.hypot(*(excess[out] + excess[back])) < np.hypot(*excess[out]) / 2
        if out > done and is_undone and times_s[back] - times_s[out] < _LONGEST_EXCURSION_S:
            mended[out + 1 : back + 1] -= np.linspace(excess[out], -excess[back], back - out)
            done = back
    return mended

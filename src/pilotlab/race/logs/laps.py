"""Analysis: the laps in a log of positions, wherever it begins and whichever way it runs.

A lap ends when the car first reaches the line again, so jitter on the line and reversing over it
add none. A car that stands with its body over the line is timed from the moment it sets off.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np
import shapely

from pilotlab.race.logs.locate import Floats, Places, locate
from pilotlab.race.logs.motion import Motion, find_motion, find_rests, set_off_s, stopped_s
from pilotlab.race.sim.car import Car, choose_car
from pilotlab.race.track.geometry import track_length_m
from pilotlab.race.track.model import MAX_EXTENT_M, Track

LONGEST_GAP_S = 2.0  # in which a crossing of the line is still timed
_RUN_OUT_LAPS = 0.25
_RUN_UP_LAPS = 0.1  # a log that begins this near before the line begins below zero
_LEAP_LAPS = 0.1  # a lap of which more was leapt, as when a simulator is reset, was not driven
_FASTEST_MPS = 150
_LANDING_S = 0.5  # after a lap's end; a leap onto the line may be placed a little early


class Lap(msgspec.Struct, frozen=True):
    """One whole lap. Its times are counted from the log's first sample."""

    start_s: float
    end_s: float
    start_m: float  # along the track, over all laps, the way that this lap runs
    reverse: bool  # against the track's direction
    standing: bool  # it began at rest
    stood_s: float  # on the way

    @property
    def time_s(self) -> float:
        return self.end_s - self.start_s


class Timing(NamedTuple):
    """A log's laps, and its drive as a whole. Times are counted from its first sample."""

    laps: list[Lap]
    places: Places  # whose progress rises the way that the log mostly runs
    reverse: bool  # that way is against the track's direction
    standing: bool  # the log begins at rest
    start_s: float  # when the car set off
    start_m: float  # and where; a car that stands over the line is on it
    end_s: float  # when it last stopped, or else the log's end
    motion: Motion
    leapt: int  # laps that were left out for a leap

    @property
    def lap_times_s(self) -> list[float]:
        return [lap.time_s for lap in self.laps]


def likely_car(track: Track, length_m: float | None = None) -> Car:
    """The bundled car that is nearest to that length, or else the one that suits the road."""
    names = "f1tenth", "gt" if track.car == "f1tenth" else track.car
    small, large = (choose_car(msgspec.structs.replace(track, car=name)) for name in names)
    if length_m:
        return small if length_m**2 < small.length_m * large.length_m else large
    gates = shapely.linestrings(np.reshape([piece.gate for piece in track.pieces], (-1, 2, 2)))
    is_narrow = np.median(shapely.length(gates)) < large.length_m
    return small if is_narrow or track.car == small.name else large


def split_laps(
    track: Track,
    times_s: Floats,
    points: Floats,
    car_length_m: float | None = None,
    *,
    fixed_line: bool = False,
) -> Timing:
    """`points` are in the track file's own coordinates, and `times_s` rise strictly.

    With `fixed_line`, laps are timed at the track's start wherever the car began. A log that is
    mostly off the road has no laps.
    """
    motion = find_motion(times_s, np.clip(points - track.origin, -MAX_EXTENT_M, MAX_EXTENT_M))
    lap_m = track_length_m(track)
    places = locate(track, motion.points)
    progress = places.progress_m if track.is_open else _over_gaps(motion, places.progress_m, lap_m)
    stints = list(_stints(progress, lap_m))
    reverse = max(stints, key=lambda stint: np.ptp(progress[stint[0]]))[1]
    reverse = stints[0][1] if track.is_open else reverse
    way = -1 if reverse else 1
    if track.is_open:
        progress, fixed_line = progress - lap_m * reverse, True
    else:
        progress = progress - way * lap_m * math.floor(way * progress[0] / lap_m + _RUN_UP_LAPS)
    overhang_m = (car_length_m or likely_car(track).length_m) / 2
    rests = find_rests(motion)

    def stint(rows: slice, reverse: bool) -> _Stint:
        return _Stint(motion, rests, rows, progress, reverse, lap_m, overhang_m)

    is_here = places.on_road.mean() >= 0.5
    laps = [lap for one in stints if is_here for lap in stint(*one).laps(fixed_line)]
    if track.is_open:  # a run is from the start to the finish, and the way back is none
        laps = [lap for lap in laps if lap.reverse == reverse and abs(lap.start_m) < lap_m / 2]
    driven = _without_leaps(laps, motion, progress, lap_m)
    whole = stint(slice(0, len(progress)), reverse)
    has_moved = rests != [(0, len(progress) - 1)]
    standing = bool(rests) and rests[0][0] == 0
    parks = has_moved and bool(rests) and rests[-1][1] == len(progress) - 1
    return Timing(
        driven,
        places._replace(progress_m=way * progress),
        reverse,
        standing,
        set_off_s(motion, rests[0]) if standing and has_moved else 0.0,
        whole.start_m,
        stopped_s(motion, rests[-1]) if parks else float(motion.times_s[-1]),
        motion,
        len(laps) - len(driven),
    )


def _without_leaps(laps: list[Lap], motion: Motion, progress: Floats, lap_m: float) -> list[Lap]:
    times_s, steps_m = motion.times_s, np.diff(progress)
    is_leap = motion.jumps | (abs(steps_m) > _FASTEST_MPS * np.diff(times_s).clip(motion.step_s))
    leapt_m = np.append(0, np.cumsum(steps_m * is_leap))

    def is_driven(lap: Lap) -> bool:
        moments = lap.start_s, lap.end_s, lap.end_s + _LANDING_S
        start_m, *ends_m = np.interp(moments, times_s, leapt_m)
        is_whole = all(abs(end_m - start_m) <= _LEAP_LAPS * lap_m for end_m in ends_m)
        return is_whole and lap.time_s * _FASTEST_MPS > lap_m

    return [*filter(is_driven, laps)]


def _over_gaps(motion: Motion, progress: Floats, lap_m: float) -> Floats:
    """In a long gap a car may go more than half way round, which looks like going back."""
    times_s, turns = motion.times_s, np.zeros(len(progress))
    steps_m, steps_s = np.diff(progress), np.diff(times_s)
    driving = ~motion.gaps & (motion.speeds_mps[1:] > np.nan_to_num(motion.speeds_mps).max() / 10)
    if driving.any():
        pace_mps = steps_m[driving].sum() / steps_s[driving].sum()
        around = np.pad(driving, 1)
        at = np.flatnonzero(motion.gaps & around[:-2] & around[2:])
        turns[at + 1] = np.round(np.clip((pace_mps * steps_s[at] - steps_m[at]) / lap_m, -2, 2))
    return progress + lap_m * np.cumsum(turns)


def _stints(progress: Floats, lap_m: float) -> Iterator[tuple[slice, bool]]:
    """The samples of each run in one direction, and whether that is the reverse one."""
    first = 0
    while True:
        gone = progress[first:] - progress[first]
        far = np.abs(gone) > lap_m / 2
        reverse = bool(gone[far.argmax() if far.any() else -1] < -lap_m / 100)
        ahead = -gone if reverse else gone
        turned = np.maximum.accumulate(ahead) - ahead > lap_m / 2
        last = first + int(ahead[: turned.argmax()].argmax()) if turned.any() else first
        if last == first:
            yield slice(first, len(progress)), reverse
            return
        yield slice(first, last + 1), reverse
        first = last


class _Stint:
    def __init__(
        self,
        motion: Motion,
        rests: list[tuple[int, int]],
        rows: slice,
        progress: Floats,
        reverse: bool,
        lap_m: float,
        overhang_m: float,
    ) -> None:
        self._motion, self._reverse = motion, reverse
        self._lap_m, self._overhang_m = lap_m, overhang_m
        along = -progress if reverse else progress
        self._times_s, self._along = motion.times_s[rows], along[rows]
        self._reached = np.maximum.accumulate(self._along)
        self._rests = [rest for rest in rests if rest[1] >= rows.start and rest[0] < rows.stop]
        # Where each rest began and ended: a localiser often finds itself while the car stands.
        second = math.ceil(1 / motion.step_s)
        stands = [along[first : last + 1] for first, last in self._rests]
        self._came_m = np.array([np.median(stand[:second]) for stand in stands])
        self._left_m = np.array([np.median(stand[-second:]) for stand in stands])
        self.start_m = float(self._along[0])
        if self._rests and self._rests[0][0] <= rows.start:
            place, stood = float(self._left_m[0]), self._rests[0][1] + 1 - rows.start
            has_left = np.arange(len(self._along)) >= stood
            self._reached = np.maximum.accumulate(np.where(has_left, self._along, place))
            line = round(place / lap_m) * lap_m
            self.start_m = line if abs(place - line) <= overhang_m else place

    def laps(self, fixed_line: bool) -> list[Lap]:
        """Timed at the track's start, unless the car plainly drove its laps from elsewhere."""
        at_line = self._laps_from(math.floor(self.start_m / self._lap_m) * self._lap_m)
        gone = (self._reached[-1] - self.start_m + self._overhang_m) / self._lap_m
        if fixed_line:
            return at_line
        if gone >= len(at_line) + 1 and (gone % 1 < _RUN_OUT_LAPS or not at_line):
            return max(at_line, self._laps_from(self.start_m), key=len)
        return at_line

    def _laps_from(self, first_m: float) -> list[Lap]:
        count = int((self._reached[-1] - first_m) / self._lap_m) + 2
        lines = (first_m + self._lap_m * np.arange(count)).tolist()
        stands = self._motion.times_s[np.array(self._rests, np.intp).reshape(-1, 2)]
        laps = []
        for line, following in pairwise(lines):
            rests = np.flatnonzero(np.abs(self._left_m - line) <= self._overhang_m)
            leaves = len(rests) > 0
            start_s = set_off_s(self._motion, self._rests[rests[-1]]) if leaves else self._at(line)
            end_s = self._arrival(following)
            if start_s is not None and end_s is not None and end_s > start_s:
                within = stands[(stands[:, 0] > start_s) & (stands[:, 1] < end_s)]
                stood_s = float(np.diff(within).sum())
                laps.append(Lap(start_s, end_s, line, self._reverse, leaves, stood_s))
        return laps

    def _arrival(self, line: float) -> float | None:
        """A car that stops with its body over the line, and its centre not past it, has arrived."""
        rests = np.flatnonzero(np.abs(self._came_m - line) <= self._overhang_m)
        if len(rests) and self._came_m[rests[0]] < line + 2 * self._motion.noise_m:
            rest = self._rests[rests[0]]
            if self._motion.times_s[rest[0]] - (self._at(line) or math.inf) < 1:
                return stopped_s(self._motion, rest)
        return self._at(line)

    def _at(self, line: float) -> float | None:
        """When the car first reached it, from a curve through the samples round that moment."""
        times_s, along, motion = self._times_s, self._along, self._motion
        after = int(np.searchsorted(self._reached, line))
        inside = 0 < after < len(along)
        gap_s = times_s[after] - times_s[after - 1] if inside else 0.0
        if gap_s > max(LONGEST_GAP_S, 2 * motion.step_s) or len(along) < 4:
            return None
        reach = 1 + max(motion.reach, round(gap_s / motion.step_s / 2))
        rows = slice(max(0, after - reach), after + reach)
        # A log that is cut at the line may stop a sample short of it.
        early, late = times_s[rows][[0, -1]] + np.array([-2, 2]) * motion.step_s * (not inside)
        degree = min(3 if inside else 2, len(along[rows]) - 1)
        curve = np.polynomial.Polynomial.fit(times_s[rows], along[rows], degree)
        moments = np.linspace(early, late, 200)
        places = np.maximum.accumulate(curve(moments))
        if places[0] <= line <= places[-1]:
            return float(np.interp(line, places, moments))
        if inside:
            return float(times_s[after])
        end = -1 if after else 0
        return float(times_s[end]) if abs(along[end] - line) <= 3 * motion.noise_m else None

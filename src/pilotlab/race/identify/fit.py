"""The most probable values, given the base car and the log, and how well the log holds each.

It is least squares on the predicted second, with each unknown measured in its own spreads from
its usual value. Limits have no slope until they bind, so scans along each unknown come between.
"""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from pilotlab.race.identify.predict import Calibration, Predictor
from pilotlab.race.identify.unknowns import (
    Unknown,
    calibration,
    car_unknowns,
    fitted_car,
    setup_unknowns,
)
from pilotlab.race.identify.windows import Windows, thinned
from pilotlab.race.record.car_log import Floats
from pilotlab.race.sim.car import Car
from pilotlab.race.sim.rules import TICK_HZ

_FACTS_PER_S = 2  # independent ones in a second of driving, whatever the rate of its poses
_LEAST_MISS = 0.005  # in car lengths; no model of a car is better
_COMPARED = slice(1, None, 2)  # of the marks
_STEP = 0.02  # in spreads, for slopes; well above the rounding of float32
_FARTHEST = 6.0  # in spreads
_SCAN = (-3, -2, -1.4, -0.9, -0.5, -0.2, 0.2, 0.5, 0.9, 1.4, 2, 3)
_ROUNDS = 3
_STEPS = 25  # of least squares in a round
_EVIDENT = 16.0  # a rise in chi squared that counts
_NEEDED = 1.25  # a set-up is taken to be wrong only if the misfit is this much larger otherwise
_VAGUE = 0.5  # of its spread: an unknown that is held no better is not determined


class Estimate(NamedTuple):
    value: float
    low: float  # two standard deviations below
    high: float
    determined: bool


class Fit:
    def __init__(self, base: Car, windows: Windows) -> None:
        self._base, self._facts = base, _FACTS_PER_S * windows.seconds
        self._predictor = Predictor(thinned(windows))
        self._facing = np.exp(1j * self._predictor.windows.turns[:, _COMPARED])
        self.unknowns = [*car_unknowns(base), *setup_unknowns(base)]
        self._index = {each.name: number for number, each in enumerate(self.unknowns)}
        ends = [[_steps(each, end) for end in (each.low, each.high)] for each in self.unknowns]
        self._low, self._high = np.clip(ends, -_FARTHEST, _FARTHEST).T
        self._at = np.zeros(len(self.unknowns))
        self._free = set(self._index)
        self._miss_m = self._weight = 1.0
        self._costs: dict[tuple[bytes, float, float], float] = {}  # a scan repeats many trials

    def solve(self) -> dict[str, Estimate]:
        for _ in range(_ROUNDS):
            self._scan()
            self._descend()
        for name in Calibration._fields:
            self._drop_unless_needed(name)
        self._scan()
        self._descend()
        deviations, is_idle = self._deviations(), self._idle()
        # Or a limit would end just where the log's own driving did, and hold a faster driver back.
        for number in np.flatnonzero(is_idle).tolist():
            if self._cost(trial := self._with(number, 0)) < self._cost(self._at) + _EVIDENT:
                self._at = trial
                self._free.discard(self.unknowns[number].name)
        self._settle_delay()
        estimates = {}
        for number, each in enumerate(self.unknowns):
            at, deviation = self._at[number], deviations[number]
            low, high = np.clip(
                at + np.array([-2, 2]) * deviation, self._low[number], self._high[number]
            )
            is_held = bool(deviation < _VAGUE and not is_idle[number])
            value, low, high = (_value(each, steps) for steps in (at, low, high))
            estimates[each.name] = Estimate(value, low, high, is_held)
        return estimates

    def _values(self, at: Floats) -> dict[str, float]:
        return {each.name: _value(each, x) for each, x in zip(self.unknowns, at, strict=True)}

    def _misses(self, at: Floats) -> Floats:
        """A row for each window, in metres; a wrong heading counts as the nose's miss."""
        values = self._values(at)
        car, delay = fitted_car(self._base, values), values["delay_s"] * TICK_HZ
        points, facing = self._predictor.predict(car, delay, calibration(values))
        moved = points[:, _COMPARED] - self._predictor.windows.points[:, _COMPARED]
        turned = (facing[:, _COMPARED] - self._facing) * self._base.length_m / 2
        return np.hstack([moved.real, moved.imag, turned.real, turned.imag])

    def _data(self, at: Floats) -> Floats:
        """Their squares add up to chi squared. A crash or a kick counts for little."""
        misses = self._misses(at)
        size = np.mean(misses**2, axis=1, keepdims=True) / self._miss_m**2
        softened: Floats = self._weight * (misses * (1 + size / 4) ** -0.3).ravel()
        return softened

    def _cost(self, at: Floats) -> float:
        if (key := (at.tobytes(), self._miss_m, self._weight)) not in self._costs:
            self._costs[key] = float(np.sum(self._data(at) ** 2))
        return self._costs[key]

    def _rescale(self) -> None:
        """The present misses tell how noisy the log is, and how good the model."""
        misses = self._misses(self._at)
        usual_m = float(np.sqrt(np.median(np.mean(misses**2, axis=1))))
        self._miss_m = max(usual_m, _LEAST_MISS * self._base.length_m)
        self._weight = math.sqrt(self._facts / misses.size) / self._miss_m

    def _with(self, number: int, steps: float) -> Floats:
        at = self._at.copy()
        at[number] = np.clip(steps, self._low[number], self._high[number])
        return at

    def _numbers(self, names: Collection[str]) -> list[int]:
        return sorted(self._index[name] for name in names)

    def _scan(self) -> None:
        self._rescale()
        for number in self._numbers(self._free):
            trials = [self._at, *(self._with(number, steps) for steps in (0, *_SCAN))]
            self._at = min(trials, key=lambda at: self._cost(at) + float(at @ at))

    def _slopes(self, at: Floats, numbers: Sequence[int]) -> Floats:
        here, columns = self._data(at), []
        for number in numbers:
            moved = at.copy()
            moved[number] += _STEP if at[number] + _STEP <= self._high[number] else -_STEP
            columns.append((self._data(moved) - here) / (moved[number] - at[number]))
        return np.column_stack(columns)

    def _descend(self) -> None:
        self._rescale()
        numbers = self._numbers(self._free)

        def whole(part: Floats) -> Floats:
            at = self._at.copy()
            at[numbers] = part - _FARTHEST
            return at

        def residuals(part: Floats) -> Floats:
            return np.append(self._data(whole(part)), part - _FARTHEST)

        def slopes(part: Floats) -> Floats:
            return np.vstack([self._slopes(whole(part), numbers), np.eye(len(numbers))])

        # Shifted, since the first step is as long as the start is far from zero.
        found = least_squares(
            residuals,
            self._at[numbers] + _FARTHEST,
            slopes,
            bounds=(self._low[numbers] + _FARTHEST, self._high[numbers] + _FARTHEST),
            ftol=1e-3,
            max_nfev=_STEPS,
        )
        self._at = whole(found.x)

    def _drop_unless_needed(self, name: str) -> None:
        """A fault of the set-up must not stand in for what the car's file can say itself."""
        self._rescale()
        kept, scale = self._at, (self._miss_m, self._weight)
        before = self._cost(kept)
        self._at = self._with(self._index[name], 0)
        self._free.remove(name)
        if self._cost(self._at) > max(_NEEDED * before, before + _EVIDENT):
            self._descend()
            self._descend()
            self._miss_m, self._weight = scale
            if self._cost(self._at) > max(_NEEDED * before, before + _EVIDENT):
                self._at = kept
                self._free.add(name)

    def _settle_delay(self) -> None:
        """The simulator delays by whole ticks. The lags take up the rest."""
        number, start = self._index["delay_s"], self._at
        ticks = self._values(start)["delay_s"] * TICK_HZ
        self._free.discard("delay_s")
        outcomes = []
        for whole in {math.floor(ticks), math.ceil(ticks)}:
            self._at = start
            self._at = self._with(number, _steps(self.unknowns[number], whole / TICK_HZ))
            self._descend()
            outcomes.append(self._at)
        self._at = min(outcomes, key=lambda at: self._cost(at) + float(at @ at))

    def _deviations(self) -> Floats:
        """In spreads, from the curvature of the cost, with what the unknowns share taken in."""
        numbers = self._numbers(self._free)
        slopes, deviations = self._slopes(self._at, numbers), np.zeros(len(self._at))
        covariance = np.linalg.inv(slopes.T @ slopes + np.eye(len(numbers)))
        deviations[numbers] = np.sqrt(np.diag(covariance))
        return deviations

    def _idle(self) -> list[bool]:
        """Whether each could as well be much larger, as a limit that was never reached."""
        bar = self._cost(self._at) + _EVIDENT
        return [self._cost(self._with(n, at + 2)) < bar for n, at in enumerate(self._at)]


def _value(unknown: Unknown, steps: float) -> float:
    usual, change = unknown.usual, float(steps) * unknown.spread
    value = usual * math.exp(change) if unknown.relative else usual + change
    return min(max(value, unknown.low), unknown.high)


def _steps(unknown: Unknown, value: float) -> float:
    change = math.log(value / unknown.usual) if unknown.relative else value - unknown.usual
    return change / unknown.spread

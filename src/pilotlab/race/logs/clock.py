"""One time axis for all of a bag's messages: that of the poses' stamps, where those are sound."""

import numpy as np
from scipy.ndimage import median_filter

from pilotlab.race.logs.contents import ARRIVAL, STAMP
from pilotlab.race.record.car_log import Floats

_OTHER_CLOCK_S = 2.0  # AMCL dates its transforms up to a second ahead
_LATENCY_S = 0.5  # up to this, stamps and arrivals are by the same clock
_SET_BACK_S, _SET_AHEAD_S = 5.0, 600.0  # a larger step means that the clock was set


class Clock:
    def __init__(self, poses: Floats) -> None:
        stamps = _sound_stamps(poses)
        self.is_stamped = stamps is not None
        order = np.argsort(poses[:, ARRIVAL])
        self._arrivals = poses[order, ARRIVAL]
        # How far the poses' clock is ahead of the recorder's. A simulator's may run at any pace.
        self._leads = np.zeros(len(poses)) if stamps is None else stamps[order] - self._arrivals

    def in_order(self, rows: Floats, keep_last: bool = False) -> tuple[Floats, Floats]:
        """Rising times, and their rows. Of those with the same time, the first is kept."""
        step = -1 if keep_last else 1
        times_s, index = np.unique(self.times_s(rows).round(6)[::step], return_index=True)
        return times_s, rows[::step][index]

    def times_s(self, rows: Floats) -> Floats:
        arrivals, stamps = rows[:, ARRIVAL], _sound_stamps(rows)
        leads = np.interp(arrivals, self._arrivals, self._leads)
        if self.is_stamped and stamps is not None:
            is_timed = np.ptp(arrivals) > 0.01 * np.ptp(stamps)
            if not is_timed or abs(np.median(stamps - arrivals - leads)) < _OTHER_CLOCK_S:
                return stamps
        return arrivals if np.median(abs(leads)) < _LATENCY_S else arrivals + leads


def _sound_stamps(rows: Floats) -> Floats | None:
    """None if most are missing, all are the same, or the clock was set meanwhile."""
    arrivals, stamps = rows[:, ARRIVAL], rows[:, STAMP]
    given = stamps > 0
    if given.mean() < 0.5 or (len(rows) > 1 and np.ptp(stamps[given]) == 0):
        return None
    usual = median_filter((stamps - arrivals)[given], 9, mode="mirror")
    expected = arrivals + np.interp(np.arange(len(rows)), np.flatnonzero(given), usual)
    stamps = np.where(given & (abs(stamps - expected) < _SET_BACK_S), stamps, expected)
    steps, waits = np.diff(stamps), np.diff(arrivals)
    was_set = (steps - np.minimum(waits, 0) < -_SET_BACK_S) | (steps - waits > _SET_AHEAD_S)
    return None if was_set.any() else stamps

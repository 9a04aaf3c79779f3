"""A rough driver that knows where the middle of the road goes, which practice can be drawn to.

Shaken commands never happen to turn round a barrier's tip while the room beyond it looks open, so
a driver that has learnt to head for open space would stay with that. The coach shows it the turn.
It knows only the centre line, by which progress is measured, and no driver senses what it says.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.float32 import f32
from pilotlab.race.sim.car import Car
from pilotlab.race.sim.state import Road
from pilotlab.race.train.learner import Array

COACHED = ("steering", "speed")
_AIM_LENGTHS = 2.0  # of the car: how far along the road it aims, at least
_AIM_S = 0.4  # at speed
_FAR_AIMS = 2.5
_HARDEST = 1.2  # full locks
_BEND_LENGTHS = (1.5, 3.0, 6.0)  # of the car, to either side of a place, over which it may bend
_CUT = 0.1  # of that span, by which a car flattens the bend
_GRIP_SHARE, _BRAKING_SHARE = 0.75, 0.4
_LEAD_S = 0.15  # from a target speed to the speed
_FASTEST = 1.03  # of the top speed, which a speed loop only nears


class Advice(NamedTuple):
    commands: dict[str, Array]  # for the `COACHED` controls
    view: list[Array]  # of the road's middle, in numbers near 1: ahead and left, near and far


class Coach:
    def __init__(self, roads: Sequence[Road], car: Car) -> None:
        self._car, self.middles = car, [Middle(road, car) for road in roads]

    def advise(self, tracks: NDArray[np.intp], distances: Array, motion: Array) -> Advice:
        """The second axis of `distances`, and of each row of `motion`, is that of `tracks`."""
        x, y, vx, vy, cos, sin = motion
        middles, speed = [self.middles[track] for track in tracks], vx * cos + vy * sin
        aim = np.maximum(_AIM_S * speed, _AIM_LENGTHS * self._car.length_m)

        def seen(along: Array) -> tuple[Array, Array]:
            points = np.stack([middle.at(along[:, n]) for n, middle in enumerate(middles)], axis=2)
            dx, dy = points[0] - x, points[1] - y
            return dx * cos + dy * sin, dy * cos - dx * sin

        near, far = seen(distances + aim), seen(distances + _FAR_AIMS * aim)
        soon = distances + _LEAD_S * speed
        target = np.stack([middle.speed_at(soon[:, n]) for n, middle in enumerate(middles)], axis=1)
        return Advice(
            {"steering": _pursuit(self._car, *near, aim), "speed": target},
            [2 * near[0] / aim - 1, 2 * near[1] / aim, far[0] / aim - 1, far[1] / aim],
        )


def _pursuit(car: Car, ahead: Array, left: Array, aim: Array) -> Array:
    """The steering command towards a point. It stays hard for one that is far off or behind."""
    sine = np.where(ahead > 0, left / np.sqrt(ahead * ahead + left * left + 1e-9), np.sign(left))
    wheelbase_m = car.front_axle_m + car.rear_axle_m
    return np.asarray((2 * wheelbase_m / car.steering_rad * sine / aim).clip(-_HARDEST, _HARDEST))


class Middle:
    """The middle of one road. Distances along it are from the first gate, over any laps."""

    def __init__(self, road: Road, car: Car) -> None:
        self._road, self._along = road, road.stations["distance"].copy()
        self.speeds = np.sqrt(self._braking_for(self._bend_limits(car), car)).astype(f32)

    def at(self, distances: Array) -> Array:
        """The x and the y."""
        rows, past = self._stations(distances)
        stations = self._road.stations
        return np.array([stations[xy][rows] + past * stations[f"along_{xy}"][rows] for xy in "xy"])

    def speed_at(self, distances: Array) -> Array:
        return self.speeds[self._stations(distances)[0]]

    def _stations(self, distances: Array) -> tuple[NDArray[np.intp], Array]:
        """The last before each distance, and how far before. An open road goes straight on."""
        within = distances if self._road.is_open else distances % self._along[-1]
        rows = np.maximum(np.searchsorted(self._along, within, "right") - 1, 0)
        return rows, within - self._along[rows]

    def _bend_limits(self, car: Car) -> Array:
        """The square of the speed that each station's bend allows."""
        top = _FASTEST * car.top_speed_mps
        here, limits = self.at(self._along), np.full(len(self._along), top * top)
        for lengths in _BEND_LENGTHS:
            span = lengths * car.length_m
            back, on = (self.at(self._along + way) - here for way in (-span, span))
            (x, y), (xx, yy) = (back + on) / 2, (back * back + on * on) / 2
            bulge = np.maximum(np.sqrt(x * x + y * y) - _CUT * span, 1e-6)
            limits = np.minimum(limits, _GRIP_SHARE * car.grip_mps2 * (xx + yy) / (2 * bulge))
        return limits

    def _braking_for(self, limits: Array, car: Car) -> Array:
        along = self._along.astype(float)
        if not self._road.is_open:  # the next lap's first bend counts too
            along, limits = np.append(along, along + along[-1]), np.tile(limits, 2)
        shed = 2 * _BRAKING_SHARE * car.braking_mps2 * along
        allowed = np.minimum.accumulate((limits + shed)[::-1])[::-1] - shed
        return np.asarray(allowed[: len(self._along)])

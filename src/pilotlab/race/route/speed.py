"""The ideal lap on any line: a point mass within a car's grip, drive, power and drag.

A forward pass finds what the car can reach, and a backward pass what it can brake from. Cornering
takes its share of the friction circle first, at both ends of each step. There is no boost.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pilotlab.files import StrPath
from pilotlab.race.route.ring import Floats, Ring, as_places, following, preceding, ring_of
from pilotlab.race.sim.car import Car, load_car

_MAX_LAPS = 200  # on a line that is all flat out, the speed only approaches its limit
_SETTLED = 1e-9


class SpeedProfile(NamedTuple):
    """One value for each point. Accelerations hold from the point to the next.

    An open line has only the run from rest, which both kinds of lap then give.
    """

    speed_mps: Floats  # on a flying lap, which ends as fast as it began
    acceleration_mps2: Floats
    # When each point is reached, and then on a closed line the first again.
    flying_s: Floats
    standing_s: Floats  # from rest at the first point


def speed_profile(
    points: ArrayLike, car: Car | StrPath, surface_grip: ArrayLike = 1.0, *, closed: bool = True
) -> SpeedProfile:
    """`points` are rows of (x, y), the first not repeated; `surface_grip` is 1 on asphalt.

    A line that is not `closed` is driven from rest, and left at any speed.
    """
    return ring_profile(ring_of(as_places(points), closed), load_car(car), surface_grip)


def step_grips_mps2(ring: Ring, car: Car, surface_grip: ArrayLike) -> Floats:
    """At each point, the least that the car meets on its two steps."""
    grips = np.broadcast_to(car.grip_mps2 * np.asarray(surface_grip, np.float64), len(ring.places))
    neighbours = np.minimum(preceding(grips, ring.closed), following(grips, ring.closed))
    return np.asarray(np.minimum(grips, neighbours))


def ring_profile(ring: Ring, car: Car, surface_grip: ArrayLike) -> SpeedProfile:
    count = len(ring.places)
    bends = np.abs(ring.curvature_per_m)
    grips = step_grips_mps2(ring, car, surface_grip)
    bend, grip, step_m = bends.tolist(), grips.tolist(), ring.lengths_m.tolist()
    drag, power = car.drag_kg_per_m / car.mass_kg, car.power_w / car.mass_kg

    # The passes work on squared speeds.
    def spare(i: int, square: float) -> float:
        return math.sqrt(max(grip[i] ** 2 - (square * bend[i]) ** 2, 0))

    def arriving(i: int, coasted: float, twice_m: float) -> float:
        """The larger root of: square = coasted + twice_m * spare(i, square)"""
        share = 1 + (twice_m * bend[i]) ** 2
        left = max(share * grip[i] ** 2 - (coasted * bend[i]) ** 2, 0)
        return max((coasted + twice_m * math.sqrt(left)) / share, coasted)

    # Power and drag are integrated exactly: over a whole step, their first values can be far off.
    def driven(i: int, square: float) -> float:
        powered = (square**1.5 + 3 * power * step_m[i]) ** (2 / 3)
        push = min(car.drive_mps2, spare(i, square), (powered - square) / (2 * step_m[i]))
        twice_m = -math.expm1(-2 * drag * step_m[i]) / drag if drag else 2 * step_m[i]
        coasted = square * (1 - drag * twice_m)
        dragged = min(coasted + twice_m * push, arriving((i + 1) % count, coasted, twice_m))
        if not drag:
            return float(dragged)
        held = min(
            car.drive_mps2 / drag, (power / drag) ** (2 / 3), grip[i] / math.hypot(drag, bend[i])
        )
        return float(max(dragged, min(square, held)))

    def braked(i: int, square: float) -> float:
        """On the step that leads to `i`."""
        twice_m = 2 * step_m[i - 1]
        coasted = square * (1 + drag * twice_m)
        braking = min(spare(i, square), car.brake_mps2 or math.inf)
        return float(min(coasted + twice_m * braking, arriving(i - 1, coasted, twice_m)))

    squares = (1 / np.maximum(bends / grips, car.top_speed_mps**-2)).tolist()
    _limit(squares, range(count), driven, ring.closed)
    _limit(squares, range(count)[::-1], braked, ring.closed)
    standing = [0.0]
    for i in range(ring.steps):
        standing.append(min(driven(i, standing[i]), squares[(i + 1) % count]))

    flying = np.array([*squares, squares[0]] if ring.closed else standing)
    steps_m = ring.lengths_m[: ring.steps]
    return SpeedProfile(
        speed_mps=np.sqrt(flying[:count]),
        acceleration_mps2=np.r_[np.diff(flying) / (2 * steps_m), 0.0][:count],
        flying_s=_times_s(np.sqrt(flying), steps_m),
        standing_s=_times_s(np.sqrt(standing), steps_m),
    )


def _limit(
    squares: list[float], order: Sequence[int], reached: Callable[[int, float], float], closed: bool
) -> None:
    """Lower each point to what the one before it allows, lap after lap until that closes."""
    pairs = list(zip(order, [*order[1:], *order[:closed]], strict=False))
    for _ in range(_MAX_LAPS):
        began = squares[order[0]]
        for i, onward in pairs:
            squares[onward] = min(squares[onward], reached(i, squares[i]))
        if squares[order[0]] >= began * (1 - _SETTLED):
            return


def _times_s(speeds_mps: Floats, steps_m: Floats) -> Floats:
    return np.concatenate(([0.0], np.cumsum(2 * steps_m / (speeds_mps[:-1] + speeds_mps[1:]))))

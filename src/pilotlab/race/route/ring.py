"""A polyline, as complex numbers x + iy: its chords, its turns, and even spacing."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Places = NDArray[np.complex128]

_EVENING_PASSES = 3


class Ring(NamedTuple):
    """Chord i leaves point i. The first point is not repeated.

    A ring that is not closed is straight at both ends, and its last chord only repeats the one
    before, so that every array still has a value for each point.
    """

    places: Places
    chords: Places
    lengths_m: Floats  # of the chords
    spans_m: Floats  # at each point, the mean length of its two chords
    turns_rad: Floats  # at each point, anticlockwise
    tangents: Places  # at each point, the unit vector halfway through its turn
    closed: bool

    @property
    def steps(self) -> int:
        """How many of the chords are driven."""
        return len(self.places) - (not self.closed)

    @property
    def along_m(self) -> Floats:
        """From the first point to the start of each step, and to the end of the last."""
        return np.concatenate(([0.0], np.cumsum(self.lengths_m[: self.steps])))

    @property
    def curvature_per_m(self) -> Floats:
        return self.turns_rad / self.spans_m

    @property
    def curvature_sum(self) -> float:
        """The integral of curvature squared along the line, in 1/m."""
        return float((self.turns_rad**2 / self.spans_m).sum())


def ring_of(places: Places, closed: bool = True) -> Ring:
    chords = np.roll(places, -1) - places
    if not closed:
        chords[-1] = chords[-2]
    lengths_m = np.abs(chords)
    turns_rad = np.angle(chords / preceding(chords, closed))
    tangents = chords / lengths_m * np.exp(-0.5j * turns_rad)
    spans_m = (lengths_m + preceding(lengths_m, closed)) / 2
    return Ring(places, chords, lengths_m, spans_m, turns_rad, tangents, closed)


def following(values: NDArray[Any], closed: bool) -> NDArray[Any]:
    """Each point's next value. At an open end, its own."""
    return np.concatenate((values[1:], values[:1] if closed else values[-1:]))


def preceding(values: NDArray[Any], closed: bool) -> NDArray[Any]:
    return np.concatenate((values[-1:] if closed else values[:1], values[:-1]))


def as_places(points: ArrayLike) -> Places:
    return np.asarray(np.asarray(points, np.float64) @ np.array([1, 1j]))


def as_points(places: Places) -> Floats:
    return np.stack((places.real, places.imag), axis=-1)


def even_marks(ring: Ring, steps: int, first: float = 0.0) -> Floats:
    """Fractional indices, from `first`, at which `curve_at` gives points equally far apart."""
    marks = first + np.linspace(0, ring.steps, max(steps, ring.steps) + 1)
    for _ in range(_EVENING_PASSES):
        along_m = np.r_[0.0, np.cumsum(np.abs(np.diff(curve_at(ring, marks))))]
        marks = np.interp(np.linspace(0, along_m[-1], steps + 1), along_m, marks)
    return marks[:-1] if ring.closed else marks


def curve_at(ring: Ring, marks: Floats) -> Places:
    """On the cubic arcs that join the points along their tangents (Hermite's)."""
    whole, share = np.divmod(marks, 1)
    i = whole.astype(np.intp) % len(ring.places)
    chords, lengths_m = ring.chords[i], ring.lengths_m[i]
    leaving = ring.tangents[i] * lengths_m - chords
    arriving = following(ring.tangents, ring.closed)[i] * lengths_m - chords
    bulge = share * (1 - share) * ((1 - share) * leaving - share * arriving)
    return np.asarray(ring.places[i] + share * chords + bulge)

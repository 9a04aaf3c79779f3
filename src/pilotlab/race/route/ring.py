"""A closed polyline, as complex numbers x + iy: its chords, its turns, and even spacing."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Places = NDArray[np.complex128]

_EVENING_PASSES = 3


class Ring(NamedTuple):
    """Chord i leaves point i. The first point is not repeated."""

    places: Places
    chords: Places
    lengths_m: Floats  # of the chords
    spans_m: Floats  # at each point, the mean length of its two chords
    turns_rad: Floats  # at each point, anticlockwise
    tangents: Places  # at each point, the unit vector halfway through its turn

    @property
    def curvature_per_m(self) -> Floats:
        return self.turns_rad / self.spans_m

    @property
    def curvature_sum(self) -> float:
        """The integral of curvature squared along the line, in 1/m."""
        return float((self.turns_rad**2 / self.spans_m).sum())


def ring_of(places: Places) -> Ring:
    chords = np.roll(places, -1) - places
    lengths_m = np.abs(chords)
    turns_rad = np.angle(chords / np.roll(chords, 1))
    tangents = chords / lengths_m * np.exp(-0.5j * turns_rad)
    spans_m = (lengths_m + np.roll(lengths_m, 1)) / 2
    return Ring(places, chords, lengths_m, spans_m, turns_rad, tangents)


def as_places(points: ArrayLike) -> Places:
    return np.asarray(np.asarray(points, np.float64) @ np.array([1, 1j]))


def as_points(places: Places) -> Floats:
    return np.stack((places.real, places.imag), axis=-1)


def even_marks(ring: Ring, count: int, first: float = 0.0) -> Floats:
    """Fractional indices, from `first`, at which `curve_at` gives points equally far apart."""
    size = len(ring.places)
    marks = first + np.linspace(0, size, max(count, size) + 1)
    for _ in range(_EVENING_PASSES):
        along_m = np.r_[0.0, np.cumsum(np.abs(np.diff(curve_at(ring, marks))))]
        marks = np.interp(np.linspace(0, along_m[-1], count + 1), along_m, marks)
    return marks[:-1]


def curve_at(ring: Ring, marks: Floats) -> Places:
    """On the cubic arcs that join the points along their tangents (Hermite's)."""
    whole, share = np.divmod(marks, 1)
    i = whole.astype(np.intp) % len(ring.places)
    chords, lengths_m = ring.chords[i], ring.lengths_m[i]
    leaving = ring.tangents[i] * lengths_m - chords
    arriving = np.roll(ring.tangents, -1)[i] * lengths_m - chords
    bulge = share * (1 - share) * ((1 - share) * leaving - share * arriving)
    return np.asarray(ring.places[i] + share * chords + bulge)

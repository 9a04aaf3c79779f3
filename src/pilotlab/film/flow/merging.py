"""Merge planes, for rays that hardly move from one to the next.

Each plane is shared between the two stops round it, by how near it is to them. That keeps the sum
of the planes and their centre, so a straight ray's deflection, shift and optical path stay exact,
and even a feature of one cell counts in full.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.film.flow.sampling import BORDER, Singles
from pilotlab.kernel.jit import kernel
from pilotlab.kernel.simd import fma, load_at, store_at


class Stops(NamedTuple):
    of_plane: NDArray[np.int64]  # the last stop at or before each plane
    weights: Singles  # of each plane, in that stop and in the next
    legs: Singles  # of each stop, in cells: the depth that it stands for, and the way to the next


def stops_along(planes: int, stride: int, overhang: float) -> Stops:
    places, plane = np.append(np.arange(0, planes - 1, stride), planes - 1), np.arange(planes)
    of_plane = np.searchsorted(places, plane, "right") - 1
    flights, depths = np.append(np.diff(places), overhang), np.ones(planes)
    depths[[0, -1]] = 0.5 + overhang
    onward = (plane - places[of_plane]) / np.maximum(flights[of_plane], 1)
    shares = depths[:, None] * np.column_stack([1 - onward, onward])
    stops = np.minimum(of_plane[:, None] + np.arange(2), len(places) - 1)
    totals = np.bincount(stops.ravel(), shares.ravel())
    legs = np.column_stack([totals, flights])
    return Stops(of_plane, (shares / totals[stops]).astype(np.float32), legs.astype(np.float32))


@kernel
def merge_planes(
    planes: Singles, carried: Singles, stops: Stops, first: int, rows: tuple[int, int]
) -> None:
    """The stops take the places of the first planes. `carried` waits for the next stop."""
    pitch = planes.shape[2]
    for k in range(len(planes)):
        plane, stop = planes[k], planes[stops.of_plane[first + k] - stops.of_plane[first]]
        own, onward = stops.weights[first + k, 0], stops.weights[first + k, 1]
        for row in range(rows[0] + BORDER, rows[1] + BORDER):
            for at in range(row * pitch + BORDER, (row + 1) * pitch - BORDER, 4):
                here, waiting = load_at(plane, at, 4), load_at(carried, at, 4)
                if onward:
                    store_at(stop, at, fma(own, here, load_at(stop, at, 4)))
                    store_at(carried, at, fma(onward, here, waiting))
                else:
                    store_at(stop, at, fma(own, here, waiting))
                    store_at(carried, at, onward * here)

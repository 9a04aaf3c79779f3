"""Merge planes, for rays that hardly move from one to the next.

Each plane is shared between the two stops round it, by how near it is to them. That keeps the sum
of the planes and their centre, so a straight ray's deflection, shift and optical path stay exact,
and even a feature of one cell counts in full. What is merged is the spline's coefficients, not the
samples: fitting is limited at a shock, so the fit of a sum is not the sum of the fits.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.film.flow.sampling import Singles
from pilotlab.kernel.jit import kernel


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
    band: Singles,
    merged: Singles,
    carried: Singles,
    stops: Stops,
    first: int,
    rows: tuple[int, int, int],
) -> None:
    """Add some rows of the planes from `first` on to their stops. `carried` waits for the next.

    `rows` are the first in the band, the first in the stops, and their number.
    """
    pitch = band.shape[2]
    source, target, count = rows[0] * pitch, rows[1] * pitch, rows[2] * pitch
    waiting = carried.reshape(-1)[target : target + count]
    for k in range(len(band)):
        number = stops.of_plane[first + k] - stops.of_plane[first]
        plane = band[k].reshape(-1)[source : source + count]
        stop = merged[number].reshape(-1)[target : target + count]
        own, onward = stops.weights[first + k, 0], stops.weights[first + k, 1]
        if onward:
            for at in range(len(plane)):
                stop[at] += own * plane[at]
                waiting[at] += onward * plane[at]
        else:
            for at in range(len(plane)):
                stop[at] = own * plane[at] + waiting[at]
                waiting[at] = 0

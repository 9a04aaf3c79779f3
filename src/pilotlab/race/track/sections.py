"""From a centre line with widths to the cross-sections of a road, closed or open."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.kernel.exact import hypot
from pilotlab.race.track.centre_line import CentreLine
from pilotlab.race.track.geometry import MAX_PIECES
from pilotlab.race.track.model import MAX_EXTENT_M, Point

Floats = NDArray[np.float64]

_SAME_POINT_WIDTHS = 0.01  # rows nearer than this share of the road's width count as one
_OPEN_GAP_STEPS = 2.5  # a closing step this many times the longest other one is no road
_SHARPEST_COS = -0.75  # a turn of about 140 degrees at one row


class Sections(NamedTuple):
    """One entry per cross-section, in driving order, in metres from the origin."""

    centre: Floats
    along: Floats
    right: Floats
    left: Floats
    lines: NDArray[np.int64]
    width_m: float  # the road's median width, which sets the scale of every tolerance
    is_open: bool  # the last cross-section does not lead to the first


def norms(vectors: Floats) -> Floats:
    return np.sqrt(vectors[:, 0] * vectors[:, 0] + vectors[:, 1] * vectors[:, 1])


def steps(points: Floats) -> Floats:
    """From each point of a ring to the next."""
    return np.roll(points, -1, axis=0) - points


def cross_sections(line: CentreLine, origin: Point, file: StrPath | None) -> Sections:
    centre = line.points - np.array(origin)
    reach = np.abs(centre).max(axis=1) + line.widths.max(axis=1)
    if reach.max() >= MAX_EXTENT_M:
        # The row to blame is the one farthest from most of the others.
        stray = norms(centre - np.median(centre, axis=0)).argmax()
        cause = f"the circuit is over {2 * MAX_EXTENT_M:g} m across; coordinates must be in metres"
        raise InputError(cause, file, f"line {line.lines[stray]}")
    width_m = float(np.median(line.widths[:, 0] + line.widths[:, 1]))
    _check_length(centre, width_m, file)
    ends_apart = norms(steps(centre))[-1] > width_m
    kept = _distinct(centre, _SAME_POINT_WIDTHS * width_m)
    centre, widths, lines = centre[kept], line.widths[kept], line.lines[kept]
    lengths, sharp = norms(steps(centre)), _doubles_back(centre)
    is_open = bool(
        ends_apart
        and (lengths[-1] > _OPEN_GAP_STEPS * lengths[:-1].max() or (sharp[0] and sharp[-1]))
    )
    along = np.roll(centre, -1, axis=0) - np.roll(centre, 1, axis=0)
    if is_open:
        along[[0, -1]], sharp[[0, -1]] = steps(centre)[[0, -2]], False
    if sharp.any():
        cause = "the line doubles back here; the rows must be in driving order, each place once"
        raise InputError(cause, file, f"line {lines[sharp.argmax()]}")
    along /= norms(along)[:, None]
    leftward = np.column_stack((-along[:, 1], along[:, 0]))
    right, left = centre - leftward * widths[:, :1], centre + leftward * widths[:, 1:]
    return _filled(Sections(centre, along, right, left, lines, width_m, is_open))


def _check_length(centre: Floats, width_m: float, file: StrPath | None) -> None:
    if (length_m := math.fsum(norms(steps(centre)))) < 3 * width_m:
        cause = (
            f"the line is {length_m:.3g} m long, too short for a loop of road {width_m:.3g} m "
            "wide; coordinates must be in metres, not degrees"
        )
        raise InputError(cause, file)


def _distinct(centre: Floats, apart_m: float) -> list[int]:
    points = centre.tolist()

    def apart(a: int, b: int) -> bool:
        return hypot(points[a][0] - points[b][0], points[a][1] - points[b][1]) >= apart_m

    kept = [0]
    for index in range(1, len(points)):
        if apart(index, kept[-1]):
            kept.append(index)
    while len(kept) > 1 and not apart(kept[-1], 0):
        kept.pop()
    return kept


def _doubles_back(centre: Floats) -> NDArray[np.bool_]:
    leaving = steps(centre)
    arriving = np.roll(leaving, 1, axis=0)
    dot = leaving[:, 0] * arriving[:, 0] + leaving[:, 1] * arriving[:, 1]
    return np.asarray(dot <= _SHARPEST_COS * norms(leaving) * norms(arriving))


def _filled(road: Sections) -> Sections:
    """Add cross-sections where rows are far apart. They end on the edges, which stay put."""
    lengths = norms(steps(road.centre))
    lengths[-1] *= not road.is_open
    spacing_m = max(road.width_m, math.fsum(lengths) / (8 * MAX_PIECES))
    counts = np.maximum(lengths // spacing_m, 1).astype(np.int64)
    row = np.repeat(np.arange(len(counts)), counts)
    share = np.concatenate([np.arange(count) / count for count in counts])[:, None]
    centre, right, left = (
        points[row] + share * steps(points)[row] for points in (road.centre, road.right, road.left)
    )
    across = left - right
    normal = np.column_stack((across[:, 1], -across[:, 0])) / norms(across)[:, None]
    along = np.where(share == 0, road.along[row], normal)
    # With unequal widths, the line between two rows strays from the added cross-section.
    stray = (centre - right) * normal
    centre = np.where(share == 0, centre, centre - normal * (stray[:, :1] + stray[:, 1:]))
    return Sections(centre, along, right, left, road.lines[row], road.width_m, road.is_open)

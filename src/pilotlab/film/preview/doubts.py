"""How wrong each pixel is likely to be, and so what more rays there are worth.

A doubt is an expected squared error, in levels of 255 and summed over the three colours. A grade
is the logarithm of the error that would be removed for each unit of work.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.film.preview.lattice import (
    Four,
    Level,
    around,
    color_at,
    columns_of,
    rows_of,
    unsigned,
)
from pilotlab.film.trace.fields import Floats
from pilotlab.film.trace.shading import Pixels
from pilotlab.film.trace.vectors import Vec, along, clamp, dot, scale, sub
from pilotlab.kernel.jit import kernel, step

Singles = NDArray[np.float32]
Bytes = NDArray[np.uint8]

GRADES, GRADES_PER_OCTAVE = 1024, 32
_LEAST_WORTH, _MOST_WORTH = 2.0**-10, 2.0**22 - 1
_LEAST_BITS = int(np.float32(_LEAST_WORTH).view(np.int32))
_FLAT = 12.0  # a spread of two levels in each colour
_LEAST_HIDDEN = 0.5
# A guess's doubt is these shares of its parents' variance and of their own doubts.
_DISAGREED, _INHERITED = 0.35, 0.15
_SLOPED = 0.2  # the share of its neighbours' variance that counts against a pixel that fits them


class Draft(NamedTuple):
    picture: Pixels
    efforts: Bytes  # how far each pixel has been traced
    work: Singles  # of one ray there, measured or guessed
    doubts: Singles
    hidden: Singles  # the part of the doubt that no neighbour shows
    grades: NDArray[np.uint16]  # 0 where no more is on offer
    offered: Floats  # the work on offer, by grade


@step
def _spread(picture: Pixels, places: Four) -> tuple[Vec, float]:
    """The mean of four colours, and their variance."""
    a, b = color_at(picture, places[0]), color_at(picture, places[1])
    c, d = color_at(picture, places[2]), color_at(picture, places[3])
    mean = scale(0.25, along(along(a, 1.0, b), 1.0, along(c, 1.0, d)))
    return mean, 0.25 * (dot(a, a) + dot(b, b) + dot(c, c) + dot(d, d)) - dot(mean, mean)


@step
def _mean(values: Singles, places: Four) -> float:
    first = values[unsigned(places[0])] + values[unsigned(places[1])]
    return float(0.25 * (first + values[unsigned(places[2])] + values[unsigned(places[3])]))


@step
def _offer(draft: Draft, row: int, column: int, gain: float, work: float) -> None:
    # Scattered a little, so that a budget can end in the middle of an even area.
    worth = gain * (1.0 + ((5 * row + 7 * column) & 15) / 64) / work
    # The bits of a float rise nearly as its logarithm does.
    bits = np.float32(clamp(worth, _LEAST_WORTH, _MOST_WORTH)).view(np.int32)
    grade = max((int(bits) - _LEAST_BITS) // (2**23 // GRADES_PER_OCTAVE), 1)
    draft.grades[unsigned((row, column))] = grade
    draft.offered[np.uint64(grade)] += work


@kernel
def doubt_coarse(draft: Draft, spacing: int, status: Bytes, sums: Floats) -> None:
    """Also measures, for each status of ray, what hides among flat neighbours, as stars do."""
    rows, columns = status.shape
    sideways = Level(spacing, False)
    for row in range(0, rows, spacing):
        for column in range(0, columns, spacing):
            mean, variance = _spread(
                draft.picture, around(draft.picture, sideways, row, column, spacing)
            )
            surprise = sub(color_at(draft.picture, (row, column)), mean)
            draft.doubts[row, column] = dot(surprise, surprise)
            if variance <= _FLAT:
                sums[status[row, column], 0] += dot(surprise, surprise)
                sums[status[row, column], 1] += 1.0
    for row in range(0, rows, spacing):
        for column in range(0, columns, spacing):
            alike = sums[status[row, column]]
            draft.hidden[row, column] = alike[0] / (alike[1] + 1.0) + _LEAST_HIDDEN


@kernel
def offer_level(draft: Draft, level: Level) -> None:
    """Guess each pixel of a level as its parents' mean, and grade a ray through it."""
    rows, columns = draft.efforts.shape
    area = level.reach * level.reach * (1 + level.diagonal)
    for row in rows_of(level, rows):
        for column in columns_of(level, row, columns):
            parents, here = (
                around(draft.picture, level, row, column, level.reach),
                unsigned((row, column)),
            )
            mean, variance = _spread(draft.picture, parents)
            pixel = draft.picture[here]
            pixel[0], pixel[1], pixel[2] = mean[0] + 0.5, mean[1] + 0.5, mean[2] + 0.5
            doubt = _DISAGREED * variance + _INHERITED * _mean(draft.doubts, parents)
            work, hidden = _mean(draft.work, parents), _mean(draft.hidden, parents)
            draft.doubts[here], draft.work[here], draft.hidden[here] = doubt, work, hidden
            _offer(draft, row, column, doubt * area + hidden, work)


@kernel
def offer_more(draft: Draft, gains: Floats, rays: Floats) -> None:
    """Grade every pixel's next effort, which takes `rays` and `gains` a share of its doubt."""
    rows, columns = draft.efforts.shape
    beside = Level(1, False)
    for row in range(rows):
        for column in range(columns):
            here = unsigned((row, column))
            effort = draft.efforts[here]
            if gains[effort]:
                mean, variance = _spread(
                    draft.picture, around(draft.picture, beside, row, column, 1)
                )
                surprise = sub(color_at(draft.picture, (row, column)), mean)
                doubt = _SLOPED * variance + dot(surprise, surprise)
                gain = gains[effort] * doubt + (effort == 0) * draft.hidden[here]
                _offer(draft, row, column, gain, rays[effort] * draft.work[here])

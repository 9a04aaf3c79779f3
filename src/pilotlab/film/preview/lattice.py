"""The order in which a preview's pixels are guessed or traced, each from four that came before.

A square lattice is made twice as dense by the middles of its squares, whose parents lie on the
diagonals, and then by the middles of their sides. Two such levels halve its spacing.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pilotlab.film.trace.shading import Pixels
from pilotlab.film.trace.vectors import Vec
from pilotlab.kernel.jit import step

Place = tuple[int, int]  # a row and a column
Four = tuple[Place, Place, Place, Place]  # two pairs of opposites


class Level(NamedTuple):
    reach: int  # how many rows or columns away a pixel's parents are
    diagonal: bool


def levels_below(spacing: int) -> Iterator[Level]:
    while spacing := spacing // 2:
        yield from (Level(spacing, True), Level(spacing, False))


@step
def rows_of(level: Level, rows: int) -> range:
    return range(level.reach * level.diagonal, rows, level.reach * (1 + level.diagonal))


@step
def columns_of(level: Level, row: int, columns: int) -> range:
    return range(level.reach * (level.diagonal or not row & level.reach), columns, 2 * level.reach)


@step
def _either_side(at: int, reach: int, far: int, count: int) -> tuple[int, int]:
    """At the film's edge a nearer pixel stands in, and failing that the one opposite."""
    before = at - far if at >= far else at - reach if at >= reach else at + reach
    room = count - 1 - at
    return before, at + far if room >= far else at + reach if room >= reach else at - reach


@step
def around(picture: Pixels, level: Level, row: int, column: int, far: int) -> Four:
    """The pixels that lie `far` away in the directions of a pixel's parents."""
    top, bottom = _either_side(row, level.reach, far, picture.shape[0])
    left, right = _either_side(column, level.reach, far, picture.shape[1])
    if level.diagonal:
        return (top, left), (bottom, right), (top, right), (bottom, left)
    return (row, left), (row, right), (top, column), (bottom, column)


@step
def unsigned(place: Place) -> tuple[np.uint64, np.uint64]:
    """Numba tests a signed index for counting from the end."""
    return np.uint64(place[0]), np.uint64(place[1])


@step
def color_at(picture: Pixels, place: Place) -> Vec:
    pixel = picture[unsigned(place)]
    return float(pixel[0]), float(pixel[1]), float(pixel[2])

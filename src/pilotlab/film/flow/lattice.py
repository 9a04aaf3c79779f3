"""A volume as planes across the light. Its axes are the picture's right and up, and the light.

Planes are made only as they are asked for, so a turned or revolved volume is never held whole.
"""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.film.flow.sampling import (
    BORDER,
    GAS,
    Singles,
    Strided,
    Triple,
    Turn,
    copy_samples,
    interpolate_samples,
    strided,
    take_roots,
)
from pilotlab.film.flow.substance import Substance
from pilotlab.film.readers.volume import Floats, axis_order
from pilotlab.film.scene import MAX_PIXELS

MAX_LATTICE_SAMPLES = 2**32

SPARE_ROWS = 2  # into which vectors may read and write past a plane's end
_MAX_PLANE = 2**24  # up to which a float32 counts exactly


class Slab(NamedTuple):
    """Some planes, as [plane, row, column]. Where all is gas, there are no planes of marks."""

    departures: Singles
    marks: Singles


@dataclass(frozen=True)
class Lattice:
    shape: Triple
    spacing_m: Floats
    corner_m: Floats  # of the first sample, along the lattice's own axes
    overhang: float  # in cells: how far the gas reaches before the first plane and after the last
    substance: Substance
    values: Strided
    marks: Strided | None
    turn: Turn | None

    def __post_init__(self) -> None:
        columns, rows, planes = self.shape
        plane = (columns + 2 * BORDER) * (rows + 2 * BORDER + SPARE_ROWS)
        if columns * rows > MAX_PIXELS or plane > _MAX_PLANE:
            cause = f"{columns} x {rows} samples across the light"
            raise InputError(f"{cause} are more than the limit of {MAX_PIXELS:,}; give `region=`")
        if columns * rows * planes > MAX_LATTICE_SAMPLES:
            cause = f"this view has {columns} x {rows} x {planes} samples"
            raise InputError(f"{cause}, past the limit of {MAX_LATTICE_SAMPLES:,}; give `region=`")

    @property
    def box_m(self) -> tuple[Floats, Floats]:
        """The gas's two corners, from the first sample."""
        reach = np.array([0, 0, self.overhang])
        return -reach * self.spacing_m, (np.array(self.shape) - 1 + reach) * self.spacing_m

    def new_slab(self, columns: int, rows: int, planes: int) -> Slab:
        plane = rows + 2 * BORDER + SPARE_ROWS, columns + 2 * BORDER
        marked = 0 if self.marks is None else planes
        return Slab(np.zeros((planes, *plane), np.float32), np.zeros((marked, *plane), np.float32))

    def fill(self, slab: Slab, corner: Triple, first_row: int, end_row: int) -> None:
        """Some rows of each plane of a slab, whose first sample is the lattice's at `corner`."""
        gas, rows = self.substance, (first_row, end_row)
        if self.turn:
            assert self.marks
            interpolate_samples(
                self.values, self.marks, self.turn, slab[:2], corner, rows, gas.offset, gas.scale
            )
        else:
            _copy(self.values, slab.departures, corner, rows, gas.offset, gas.scale)
            if self.marks:
                _copy(self.marks, slab.marks, corner, rows, 0.0, 1.0)
        if gas.is_plasma:
            take_roots(slab.departures, rows, gas.ambient_index)


def _copy(
    source: Strided, planes: Singles, corner: Triple, rows: tuple[int, int], *change: float
) -> None:
    (count, height, pitch), (across, up, along) = planes.shape, source.strides
    column, row, plane = corner
    first = source.first + column * across + (row + rows[0]) * up + plane * along
    columns, to = pitch - 2 * BORDER, (rows[0] + BORDER) * pitch + BORDER
    fours = (columns // 4, 4 * across, 4), across, 0
    # Each of the last few is written four times over, which reaches no further than the border.
    rest = (columns % 4, across, 1), 0, columns - columns % 4
    for run, apart, skipped in (fours, rest):
        a, b, c = (rows[1] - rows[0], up, pitch), (count, along, height * pitch), run
        # The innermost loop goes the way in which the source lies.
        least = min(abs(stride) or np.inf for stride in source.strides)
        loops = (
            (a, b, c) if abs(across) == least else (a, c, b) if abs(along) == least else (b, c, a)
        )
        starts = first + skipped * across, to + skipped
        copy_samples(source.flat, planes.reshape(-1), starts, loops, apart, *change)


class Block(NamedTuple):
    """Samples in a box, in the file's axes and in metres."""

    substance: Substance
    steps_m: Floats  # a column for each axis of the samples
    origin_m: Floats
    shape: Triple
    overhang: float
    revolved_from: float | None = None  # if the samples are a plane: its first row's radius


def lattice_of(block: Block, view: Floats) -> Lattice:
    """`view` has the columns right, up and along the light."""
    substance, steps, origin = block.substance, view.T @ block.steps_m, view.T @ block.origin_m
    values, marks, last = substance.values, substance.marks, np.array(block.shape) - 1
    corners = np.array(list(product((0, 1), repeat=3))) * last @ steps.T
    low, high = corners.min(axis=0), corners.max(axis=0)
    per_m = np.linalg.inv(steps)
    spacing = 1 / np.linalg.norm(per_m, axis=0)
    if block.revolved_from is None and (order := axis_order(steps)):

        def lined_up(array: NDArray[np.generic]) -> Strided:
            return strided(np.flip(array.transpose(order[0]), order[1]))

        samples, found = lined_up(values), None if marks is None else lined_up(marks)
        parts = block.overhang, substance, samples, found
        return Lattice(samples.shape, spacing, origin + low, *parts, None)
    columns, rows, planes = (np.ceil((high - low) / spacing - 1e-6).astype(int) + 1).tolist()
    places = np.vstack([per_m @ low, (per_m * spacing).T])
    turn = Turn(places, block.overhang, np.nan, np.nan)
    if block.revolved_from is not None:
        turn = Turn(places, 0.0, last[1] / 2, block.revolved_from)
    marks = np.broadcast_to(np.int8(GAS), values.shape) if marks is None else marks
    parts = 0.0, substance, strided(values), strided(marks)
    return Lattice((columns, rows, planes), spacing, origin + low, *parts, turn)

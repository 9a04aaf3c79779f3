"""Parallel light through a lattice, with one ray for each square pixel."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.film.flow.instruments import both_png, contrast, grey, schlieren, strengths_of
from pilotlab.film.flow.placing import Placed
from pilotlab.film.flow.rays import trace
from pilotlab.film.flow.shadow import shadowgraph
from pilotlab.film.readers.volume import Floats
from pilotlab.film.scene import MAX_PIXELS


class Deflections(NamedTuple):
    """A view through a volume, which a notebook shows as a schlieren picture and a shadowgraph.

    `deflection_x` and `deflection_y` are radians to the right and upwards, and `opd` is metres of
    optical path more than through the ambient medium. `shift_x` and `shift_y` are the metres by
    which a ray moved inside the volume. All have the top row first, and NaN for a ray that did not
    get through; `blocked` marks those that met a solid. `x_m` and `y_m` place each column and row,
    from the first sample. `assumed` says in words how the samples were understood.
    """

    deflection_x: Floats
    deflection_y: Floats
    opd: Floats
    x_m: Floats
    y_m: Floats
    ambient_index: float
    trace_cpu_s: float
    shift_x: Floats
    shift_y: Floats
    blocked: NDArray[np.bool_]
    bent_rays: int
    assumed: tuple[str, ...]

    def shadowgraph(self, screen_distance: float) -> Floats:
        """The light on a screen this many metres behind the volume, over undisturbed light."""
        return shadowgraph(arrays_of(self), screen_distance)

    def __repr__(self) -> str:
        (rows, columns), peak_rad = self.opd.shape, strengths_of(arrays_of(self)).peak_rad
        return f"<Deflections: {columns} x {rows} rays, up to {peak_rad:.3g} rad>"

    def _repr_png_(self) -> bytes:
        scales = contrast(strengths_of(arrays := arrays_of(self)))
        pictures = schlieren(arrays, scales[0]), 0.5 * self.shadowgraph(scales[1])
        return both_png(grey(pictures[0]), grey(pictures[1]), *scales)


def arrays_of(seen: Deflections) -> dict[str, Any]:
    return {name: each for name, each in seen._asdict().items() if isinstance(each, np.ndarray)}


def look_through(placed: Placed, refine: int, threads: int) -> Deflections:
    lattice = placed.lattice
    (low, high), ambient = lattice.box_m, lattice.substance.ambient_index
    # As fine as the finer spacing, unless the cells are so long that this makes too many rays.
    pixel_m = lattice.spacing_m[:2].min()
    while (high[:2] // pixel_m + 1).prod() > MAX_PIXELS:
        pixel_m *= 1.1
    pixel_m = min(pixel_m, *high[:2]) / refine
    columns, rows = (int(side / pixel_m + 1e-6) + 1 for side in high[:2])
    if columns * rows > MAX_PIXELS:
        raise InputError(f"{columns} x {rows} rays are more than the limit of {MAX_PIXELS:,}")
    x_m, y_m = pixel_m * np.arange(columns), pixel_m * np.arange(rows)
    x_m, y_m = x_m + _margin(high[0], x_m), y_m[::-1] + _margin(high[1], y_m)
    origins = np.empty((3, rows, columns))
    origins[0], origins[1], origins[2] = x_m, y_m[:, None], low[2]
    starts = origins.reshape(3, -1)
    along = np.broadcast_to([[0.0], [0.0], [1.0]], starts.shape)
    ends = trace(lattice, starts, along, open_sides=True, threads=threads)

    is_through = ~ends.blocked & ~ends.lost & (ends.direction[2] > 0)
    onward = np.where(is_through, ends.direction[2], np.nan)
    slopes, rest_m = ends.direction[:2] / onward, high[2] - ends.position[2]  # if it left by a side
    right, up = np.arctan(slopes).reshape(2, rows, columns)
    shift_x, shift_y = (ends.position[:2] + rest_m * slopes - starts[:2]).reshape(2, rows, columns)
    opd = (ends.opd + ambient * rest_m * (1 / onward - 1)).reshape(rows, columns)
    more = shift_x, shift_y, ends.blocked.reshape(rows, columns), ends.bent_rays, placed.said
    return Deflections(right, up, opd, x_m, y_m, ambient, ends.cpu_s, *more)


def _margin(side_m: float, places_m: Floats) -> float:
    """What centres the pixels."""
    spare_m = side_m - float(places_m[-1])
    return spare_m / 2 if spare_m > 1e-9 * side_m else 0.0

"""Fill in the pixels that a preview did not trace."""

from pilotlab.film.preview.doubts import Bytes
from pilotlab.film.preview.lattice import (
    Level,
    Place,
    around,
    color_at,
    columns_of,
    rows_of,
    unsigned,
)
from pilotlab.film.trace.shading import Pixels
from pilotlab.film.trace.subtiles import UNTRACED, Arrays
from pilotlab.film.trace.vectors import Vec, along, clamp, dot, sub
from pilotlab.kernel.jit import kernel, step

_FAINT = 50.0  # a squared difference of colours that tells no direction


@step
def _cubic(picture: Pixels, before: Place, a: Place, b: Place, after: Place) -> tuple[Vec, float]:
    """The colour midway along four pixels in a line, and how much they differ."""
    first, second = color_at(picture, before), color_at(picture, a)
    third, fourth = color_at(picture, b), color_at(picture, after)
    early, middle, late = sub(second, first), sub(third, second), sub(fourth, third)
    color = along(along(second, 0.5, middle), 1 / 16, sub(early, late))
    return color, _FAINT + dot(middle, middle) + 0.5 * (dot(early, early) + dot(late, late))


@kernel
def fill_level(out: Arrays, efforts: Bytes, level: Level) -> None:
    """Colours are blended, more along edges than across. The other arrays are a parent's."""
    rows, columns = efforts.shape
    for row in rows_of(level, rows):
        for column in columns_of(level, row, columns):
            here = unsigned((row, column))
            if efforts[here] != UNTRACED:
                continue
            near = around(out.picture, level, row, column, level.reach)
            far = around(out.picture, level, row, column, 3 * level.reach)
            one, one_change = _cubic(out.picture, far[0], near[0], near[1], far[1])
            other, other_change = _cubic(out.picture, far[2], near[2], near[3], far[3])
            color = along(one, one_change / (one_change + other_change), sub(other, one))
            parent = unsigned(near[0])
            out.hit[here], out.status[here] = out.hit[parent], out.status[parent]
            out.depth[here], out.optical_path[here] = out.depth[parent], out.optical_path[parent]
            for axis in range(3):
                out.picture[here][axis] = clamp(color[axis], 0.0, 255.0) + 0.5
                out.normal[here][axis] = out.normal[parent][axis]
                out.position[here][axis] = out.position[parent][axis]
                out.direction[here][axis] = out.direction[parent][axis]

"""The camera, as the tracer reads it."""

import numpy as np

from pilotlab.film.trace.vectors import Record, Vec, along, scale, unit, vec
from pilotlab.kernel.jit import step

PERSPECTIVE, PARALLEL, GIVEN_RAYS = range(3)

VIEW = np.dtype(
    [
        ("projection", "i8"),
        ("position", "f8", 3),
        ("forward", "f8", 3),  # these three are unit, and at right angles
        ("right", "f8", 3),
        ("up", "f8", 3),
        ("pixel", "f8"),  # a pixel's size: at distance 1, or anywhere for parallel rays
        ("middle", "f8", 2),  # of the film, in pixels
        ("stride", "i8"),
        ("antialias", "i8"),
        ("max_steps", "i8"),
    ]
)


@step
def place_of(view: Record, row: int, column: int, sample: int, across: int) -> tuple[float, float]:
    """Where a traced pixel's ray crosses the film, to the right of its middle and above it.

    Sample -1 is the pixel's centre, and the others form a square with `across` on each side.
    """
    x, y = column * view.stride + 0.5, row * view.stride + 0.5
    if sample >= 0:
        x += ((sample % across + 0.5) / across - 0.5) * view.stride
        y += ((sample // across + 0.5) / across - 0.5) * view.stride
    return (x - view.middle[0]) * view.pixel, (view.middle[1] - y) * view.pixel


@step
def launch(view: Record, right: float, up: float) -> tuple[Vec, Vec]:
    """The start and the direction of the ray through a place."""
    aside = along(scale(right, vec(view.right)), up, vec(view.up))
    if view.projection == PARALLEL:
        return along(vec(view.position), 1.0, aside), vec(view.forward)
    return vec(view.position), unit(along(vec(view.forward), 1.0, aside))

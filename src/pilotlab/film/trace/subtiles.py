"""The tracer's entry: trace subtiles of the film, one after another in the order given."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.film.trace.fields import Floats, Medium
from pilotlab.film.trace.geometry import NOTHING, Geometry, first_hit
from pilotlab.film.trace.primitives import normal_at
from pilotlab.film.trace.ray import BAD_INDEX, CAPTURED, ESCAPED, HIT, OUT_OF_STEPS, Ray, follow
from pilotlab.film.trace.shading import (
    CAPTURED_COLOR,
    OUT_OF_STEPS_COLOR,
    Pixels,
    fogged,
    plain_color,
    sky_color,
    surface_color,
    texel,
)
from pilotlab.film.trace.textures import Paints, painted_color
from pilotlab.film.trace.vectors import (
    ZERO,
    Record,
    Table,
    Vec,
    along,
    clamp,
    dot,
    most,
    scale,
    sub,
    unit,
    vec,
)
from pilotlab.kernel.jit import kernel, step

Ints = NDArray[np.int64]

PERSPECTIVE, PARALLEL, GIVEN_RAYS = range(3)
# Efforts for a pixel: one ray; two more, blended into that one's colour; or all of the film's.
UNTRACED, CENTRE, PAIR, WHOLE = range(4)
# A ray's work is 1, and about this much more for shading a hit, and for each step after its first.
_HIT_WORK, _STEP_WORK = 2, 3

VIEW = np.dtype(
    [
        ("projection", "i8"),
        ("position", "f8", 3),
        ("forward", "f8", 3),
        ("right", "f8", 3),
        ("up", "f8", 3),
        ("pixel", "f8"),  # a pixel's size: at distance 1, or anywhere for parallel rays
        ("middle", "f8", 2),  # of the film, in pixels
        ("stride", "i8"),
        ("antialias", "i8"),
        ("max_steps", "i8"),
    ]
)

# Rows and columns count traced pixels.
SUBTILE = np.dtype([(name, "i8") for name in ("row", "end_row", "column", "end_column")])
TALLY = np.dtype(
    [
        (name, "i8")
        for name in ("rays", "hits", "no_candidate", "out_of_steps", "bad_index", "steps", "work")
    ]
)


class World(NamedTuple):
    medium: Medium
    geometry: Geometry
    materials: Table
    paints: Paints
    look: Table  # one row
    environment: Pixels
    camera: Table  # one row of VIEW
    given: Floats  # with GIVEN_RAYS: an origin and a direction for each pixel
    wanted: NDArray[np.uint8]  # the effort for each pixel; if empty, all are traced whole
    work: NDArray[np.float32]  # gets that of each pixel's central ray, unless it is empty


class Arrays(NamedTuple):
    """One entry for each traced pixel, top row first."""

    picture: Pixels
    hit: NDArray[np.int32]
    status: NDArray[np.uint8]
    depth: Floats
    normal: Floats
    position: Floats
    direction: Floats
    optical_path: Floats


@step
def _given(rays: Floats, row: int, column: int) -> tuple[Vec, Vec]:
    origin = (rays[row, column, 0], rays[row, column, 1], rays[row, column, 2])
    return origin, unit((rays[row, column, 3], rays[row, column, 4], rays[row, column, 5]))


@step
def _launch(view: Record, x: float, y: float) -> tuple[Vec, Vec]:
    """The ray through a place on the film, in pixels from its top left corner."""
    right, up = (x - view.middle[0]) * view.pixel, (view.middle[1] - y) * view.pixel
    aside = along(scale(right, vec(view.right)), up, vec(view.up))
    if view.projection == PARALLEL:
        return along(vec(view.position), 1.0, aside), vec(view.forward)
    return vec(view.position), unit(along(vec(view.forward), 1.0, aside))


@step
def _color(world: World, ray: Ray, direction: Vec, normal: Vec, antialias: int) -> Vec:
    look, view = world.look[0], world.camera[0]
    if ray.status == ESCAPED:
        return sky_color(look, world.environment, direction)
    if ray.status != HIT:
        return CAPTURED_COLOR if ray.status == CAPTURED else OUT_OF_STEPS_COLOR
    shape = world.geometry.shapes[ray.met]
    material = world.materials[shape.object]
    footprint = view.pixel * view.stride / antialias
    if view.projection == PERSPECTIVE:
        footprint *= ray.length
    footprint /= math.sqrt(most(-dot(normal, direction), 1e-9))
    if material.painted:
        color = painted_color(world.paints, shape, ray.position, footprint)
    else:
        color = plain_color(shape)
    color = surface_color(shape, material, color, ray.position, footprint)
    if not material.glows:
        sun = vec(look.sun)
        light = most(dot(normal, sun), 0.0)
        if look.shadows and light > 0.0:
            lifted = along(ray.position, 1e-7 * ray.length, normal)
            reach = world.medium.fields[len(world.medium.fields) - 1].radius
            if first_hit(world.geometry, lifted, sun, reach)[1] != NOTHING:
                light = 0.0
        from_sky = 0.75 + 0.25 * dot(normal, vec(look.axes[1]))
        color = scale(look.ambient * from_sky + (1.0 - look.ambient) * light, color)
    return fogged(look, color, ray.length)


@step
def _put(array: Floats, row: int, column: int, value: Vec) -> None:
    array[row, column, 0], array[row, column, 1], array[row, column, 2] = value


@step
def _trace_pixel(
    world: World, row: int, column: int, effort: int, out: Arrays, tally: Record
) -> None:
    """The ray through the pixel's centre fills the arrays. Any others only smooth the picture."""
    view, look = world.camera[0], world.look[0]
    x, y = column * view.stride + 0.5, row * view.stride + 0.5
    antialias = view.antialias if effort == WHOLE else 2 if effort == PAIR else 1
    extra = antialias * antialias if antialias > 1 else 0
    total = ZERO
    for index in range(0, 4, 3) if effort == PAIR else range(-1, extra):
        dx = dy = 0.0
        if index >= 0:
            dx = ((index % antialias + 0.5) / antialias - 0.5) * view.stride
            dy = ((index // antialias + 0.5) / antialias - 0.5) * view.stride
        if view.projection == GIVEN_RAYS:
            start, way = _given(world.given, row, column)
        else:
            start, way = _launch(view, x + dx, y + dy)
        ray = follow(world.medium, world.geometry, start, way, view.max_steps)
        direction, normal, hit = unit(ray.velocity), ZERO, NOTHING
        if ray.status == HIT:
            shape = world.geometry.shapes[ray.met]
            normal, hit = normal_at(shape, ray.position), shape.object
            normal = scale(-1.0 if dot(normal, direction) > 0.0 else 1.0, normal)
        color = _color(world, ray, direction, normal, antialias)
        if look.knife_open < 1.0 and ray.status != OUT_OF_STEPS:
            turn = sub(direction, way)
            gain = look.knife[0] * dot(turn, vec(view.right))
            gain += look.knife[1] * dot(turn, vec(view.up))
            passed = clamp(look.knife_open + gain, 0.0, 1.0)
            color = scale(passed * passed, color)
        total = along(total, 1.0, color)
        work = 1 + _HIT_WORK * (ray.status == HIT) + _STEP_WORK * max(ray.steps - 1, 0)
        tally.work += work
        if index < 0:
            out.hit[row, column], out.status[row, column] = hit, ray.status
            out.depth[row, column], out.optical_path[row, column] = ray.length, ray.optical_path
            _put(out.normal, row, column, normal)
            _put(out.position, row, column, ray.position)
            _put(out.direction, row, column, direction)
            if len(world.work):
                world.work[row, column] = work
        if index < 0 and (effort == CENTRE or not len(world.wanted)):  # each pixel counts once
            tally.rays += 1
            tally.hits += ray.status == HIT
            tally.no_candidate += not ray.has_candidate
            tally.out_of_steps += ray.status == OUT_OF_STEPS
            tally.bad_index += ray.status == BAD_INDEX
            tally.steps += ray.steps
    if effort == PAIR:  # each of the two stands for two of the four
        total = along(texel(out.picture, row, column), 2.0, total)
    total = scale(1.0 / (extra + 1), total)
    for channel in range(3):
        out.picture[row, column, channel] = 255.0 * math.sqrt(clamp(total[channel], 0.0, 1.0)) + 0.5


@kernel
def trace_subtiles(world: World, subtiles: Table, order: Ints, out: Arrays, tallies: Table) -> None:
    for index in order:
        subtile = subtiles[index]
        for row in range(subtile.row, subtile.end_row):
            for column in range(subtile.column, subtile.end_column):
                effort = world.wanted[row, column] if len(world.wanted) else WHOLE
                if effort != UNTRACED:
                    _trace_pixel(world, row, column, effort, out, tallies[index])

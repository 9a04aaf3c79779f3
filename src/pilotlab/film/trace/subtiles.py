"""The tracer's entry: trace subtiles of the film, one after another in the order given."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.film.trace.beam import SIDE, Block, look_through
from pilotlab.film.trace.fields import Floats, Medium
from pilotlab.film.trace.geometry import NOTHING, UNKNOWN, Geometry, first_hit
from pilotlab.film.trace.primitives import normal_at
from pilotlab.film.trace.ray import BAD_INDEX, CAPTURED, ESCAPED, HIT, OUT_OF_STEPS, Ray, follow
from pilotlab.film.trace.regions import containing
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
from pilotlab.film.trace.view import GIVEN_RAYS, PERSPECTIVE, launch, place_of
from pilotlab.kernel.jit import kernel, step

Ints = NDArray[np.int64]

# Efforts for a pixel: one ray; two more, blended into that one's colour; or all of the film's.
UNTRACED, CENTRE, PAIR, WHOLE = range(4)
# A ray's work is 1, and about this much more for shading a hit, and for each step after its first.
_HIT_WORK, _STEP_WORK = 2, 3
_LEAST_BEAM = 16  # rays
_PAUSE = 15  # blocks that go without a beam after one was given up, since theirs would be too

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
    sights: Table  # SIGHTS for each sample of a pixel, or empty for no beams; a thread's own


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
def _color(world: World, ray: Ray, direction: Vec, normal: Vec, antialias: int) -> Vec:
    look, view = world.look[0], world.camera[0]
    if ray.status == ESCAPED:
        return sky_color(look, world.environment, direction)
    if ray.status != HIT:
        return CAPTURED_COLOR if ray.status == CAPTURED else OUT_OF_STEPS_COLOR
    shape = world.geometry.shapes[ray.met]
    material = world.materials[shape.object]
    color = plain_color(shape)
    if material.painted or material.checks or material.fades:
        footprint = view.pixel * view.stride / antialias
        if view.projection == PERSPECTIVE:
            footprint *= ray.length
        footprint /= math.sqrt(most(-dot(normal, direction), 1e-9))
        if material.painted:
            color = painted_color(world.paints, shape, ray.position, footprint)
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
    world: World, row: int, column: int, effort: int, sight: int, out: Arrays, tally: Record
) -> None:
    """The ray through the pixel's centre fills the arrays. Any others only smooth the picture."""
    view, look = world.camera[0], world.look[0]
    antialias = view.antialias if effort == WHOLE else 2 if effort == PAIR else 1
    extra = antialias * antialias if antialias > 1 else 0
    total = ZERO
    for index in range(0, 4, 3) if effort == PAIR else range(-1, extra):
        seen = (0.0, UNKNOWN)
        if sight != UNKNOWN:
            sights, at = world.sights[index + 1], np.uint64(sight)
            start, way = vec(sights.start[at]), vec(sights.way[at])
            seen = (sights.distance[at], sights.shape[at])
        elif view.projection == GIVEN_RAYS:
            start, way = _given(world.given, row, column)
        else:
            right, up = place_of(view, row, column, index, antialias)
            start, way = launch(view, right, up)
        ray = follow(world.medium, world.geometry, start, way, view.max_steps, seen)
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


@step
def _look_ahead(world: World, block: Block) -> bool:
    """Fill in the sights of each sample of a block's pixels, unless that is given up."""
    view, ambient = world.camera[0], world.medium.ambient
    for sample in range(-1, view.antialias**2 if view.antialias > 1 else 0):
        if not look_through(world.geometry, view, ambient, block, sample, world.sights[sample + 1]):
            return False
    return True


@step
def _trace_block(world: World, block: Block, is_seen: bool, out: Arrays, tally: Record) -> None:
    for down in range(block.rows):
        for across in range(block.columns):
            row, column = block.row + down, block.column + across
            effort = world.wanted[row, column] if len(world.wanted) else WHOLE
            if effort != UNTRACED:
                sight = SIDE * down + across if is_seen else UNKNOWN
                _trace_pixel(world, row, column, effort, sight, out, tally)


@kernel
def trace_subtiles(world: World, subtiles: Table, order: Ints, out: Arrays, tallies: Table) -> None:
    view = world.camera[0]
    has_beams = (
        len(world.sights) > 0
        and len(world.wanted) == 0
        and view.projection != GIVEN_RAYS
        and containing(world.medium.fields, vec(view.position)) == 0
    )
    pause = 0
    for index in order:
        subtile = subtiles[index]
        for row in range(subtile.row, subtile.end_row, SIDE):
            for column in range(subtile.column, subtile.end_column, SIDE):
                rows, columns = subtile.end_row - row, subtile.end_column - column
                block = Block(row, column, min(rows, SIDE), min(columns, SIDE))
                is_seen, pause = False, pause - 1
                if has_beams and pause < 0 and block.rows * block.columns >= _LEAST_BEAM:
                    is_seen = _look_ahead(world, block)
                    pause = 0 if is_seen else _PAUSE
                _trace_block(world, block, is_seen, out, tallies[index])

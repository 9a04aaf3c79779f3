"""The colour at a point of a mesh that has textures or vertex colours.

As in glTF, colours are blended and multiplied as linear light, and shown as sRGB.
"""

import math
from typing import NamedTuple

import numpy as np

from pilotlab.film.trace.fields import Floats
from pilotlab.film.trace.shading import Pixels, mix
from pilotlab.film.trace.vectors import (
    Record,
    Table,
    Vec,
    along,
    clamp,
    cross,
    dot,
    scale,
    sub,
    vec,
)
from pilotlab.kernel.jit import routine, step

REPEAT, CLAMP, MIRROR = range(3)

# A face has a linear colour and a place in its texture for each corner.
FACE = np.dtype([("colors", "f4", (3, 3)), ("uv", "f4", (3, 2)), ("level", "i4")])
# A texture is a run of levels, each half the size of the one before.
LEVEL = np.dtype(
    [
        ("first", "i8"),  # of its texels, row by row from the top
        ("rows", "i8"),
        ("columns", "i8"),
        ("wrap", "i8", 2),
        ("smooth", "i8"),
        ("coarser", "i8"),  # how many levels follow
    ]
)
_SHARPER = 0.5  # levels; blending between texels blurs too


class Paints(NamedTuple):
    faces: Table
    levels: Table
    texels: Pixels
    linear: Floats  # the light of each byte


@step
def _wrapped(at: int, count: int, wrap: int) -> int:
    if wrap == CLAMP:
        return min(max(at, 0), count - 1)
    at %= count if wrap == REPEAT else 2 * count
    return min(at, 2 * count - 1 - at)


@step
def _texel(paints: Paints, level: Record, row: int, column: int) -> Vec:
    row = _wrapped(row, level.rows, level.wrap[1])
    column = _wrapped(column, level.columns, level.wrap[0])
    red, green, blue = vec(paints.texels[level.first + row * level.columns + column])
    return paints.linear[int(red)], paints.linear[int(green)], paints.linear[int(blue)]


@routine
def _look_up(paints: Paints, number: int, u: float, v: float) -> Vec:
    level = paints.levels[number]
    x = clamp(u * level.columns, -1e15, 1e15) - 0.5
    y = clamp((1.0 - v) * level.rows, -1e15, 1e15) - 0.5
    if not level.smooth:
        return _texel(paints, level, math.floor(y + 0.5), math.floor(x + 0.5))
    left, top = math.floor(x), math.floor(y)
    upper = mix(_texel(paints, level, top, left), x - left, _texel(paints, level, top, left + 1))
    lower = mix(
        _texel(paints, level, top + 1, left), x - left, _texel(paints, level, top + 1, left + 1)
    )
    return mix(upper, y - top, lower)


@step
def _color(face: Record, corner: int) -> Vec:
    red, green, blue = vec(face.colors[corner])
    return np.float64(red), np.float64(green), np.float64(blue)


@step
def _place(face: Record, corner: int) -> Vec:
    return np.float64(face.uv[corner, 0]), np.float64(face.uv[corner, 1]), 0.0


@step
def _squared_srgb(linear: float) -> float:
    shown = 12.92 * linear if linear <= 0.0031308 else 1.055 * math.pow(linear, 1 / 2.4) - 0.055
    return shown * shown


@routine
def painted_color(paints: Paints, shape: Record, point: Vec, footprint: float) -> Vec:
    """As the square of the displayed colour. `footprint` is as in `surface_color`."""
    number = 0
    for byte in range(4):  # such a triangle holds its face's number in place of a colour
        number |= int(shape.color[byte]) << 8 * byte
    face, offset = paints.faces[number], sub(point, vec(shape.a))
    normal = cross(vec(shape.b), vec(shape.c))
    square = dot(normal, normal)
    second = dot(cross(offset, vec(shape.c)), normal) / square
    third = dot(cross(vec(shape.b), offset), normal) / square
    color = scale(1.0 - second - third, _color(face, 0))
    color = along(along(color, second, _color(face, 1)), third, _color(face, 2))
    if face.level >= 0:
        origin, finest = _place(face, 0), paints.levels[face.level]
        b, c = sub(_place(face, 1), origin), sub(_place(face, 2), origin)
        u, v, _ = along(along(origin, second, b), third, c)
        per_area = abs(b[0] * c[1] - b[1] * c[0]) * finest.rows * finest.columns / math.sqrt(square)
        halvings = 0.5 * math.log2(per_area * footprint * footprint) - _SHARPER
        halvings = clamp(halvings, 0.0, finest.coarser)
        finer, share = face.level + int(halvings), halvings - int(halvings)
        texel = _look_up(paints, finer, u, v)
        if share:
            texel = mix(texel, share, _look_up(paints, finer + 1, u, v))
        color = (color[0] * texel[0], color[1] * texel[1], color[2] * texel[2])
    return _squared_srgb(color[0]), _squared_srgb(color[1]), _squared_srgb(color[2])

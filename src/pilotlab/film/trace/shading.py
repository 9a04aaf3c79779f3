"""The colour that a ray brings back. Colours mix as the squares of their displayed values."""

import math

import numpy as np
from numpy.typing import NDArray

from pilotlab.film.trace.primitives import DISC, SPHERE
from pilotlab.film.trace.vectors import (
    FAR,
    ZERO,
    Record,
    Vec,
    along,
    clamp,
    dot,
    most,
    scale,
    sub,
    vec,
)
from pilotlab.kernel.jit import routine, step

Pixels = NDArray[np.uint8]

MATERIAL = np.dtype(
    [
        ("other_color", "f8", 3),  # of every second check, or of a disc's rim
        ("checks", "f8"),  # per unit length; 0 for none
        ("axes", "f8", (2, 3)),  # along which a flat object's checks run
        ("fades", "i8"),
        ("glows", "i8"),
        ("painted", "i8"),  # a mesh with textures or vertex colours
    ]
)

LOOK = np.dtype(
    [
        ("axes", "f8", (3, 3)),  # the sky's east, up and south
        ("zenith", "f8", 3),
        ("horizon", "f8", 3),
        ("nadir", "f8", 3),
        ("stars", "i8"),
        ("fog", "f8"),  # per unit length
        ("sun", "f8", 3),  # towards it
        ("ambient", "f8"),
        ("shadows", "i8"),
        ("knife", "f8", 2),  # brightness gained per radian to the right and upwards
        ("knife_open", "f8"),  # the brightness without deflection
    ]
)

_STAR_CELLS = 45.0


@step
def mix(a: Vec, share: float, b: Vec) -> Vec:
    return along(a, share, sub(b, a))


@step
def _linear(red: float, green: float, blue: float) -> Vec:
    return scale(1.0 / 255**2, (red * red, green * green, blue * blue))


@step
def texel(picture: Pixels, row: int, column: int) -> Vec:
    red, green, blue = picture[row, column, 0], picture[row, column, 1], picture[row, column, 2]
    return _linear(float(red), float(green), float(blue))


@step
def _environment(picture: Pixels, way: Vec) -> Vec:
    """An equirectangular picture, blended between its pixels."""
    rows, columns = picture.shape[0], picture.shape[1]
    x = (math.atan2(way[0], -way[2]) / math.tau + 1.5) * columns - 0.5
    y = math.acos(clamp(way[1], -1.0, 1.0)) / math.pi * rows - 0.5
    x, y = clamp(x, 0.0, 2.0 * columns), clamp(y, 0.0, rows - 1.0)
    left, top = int(x) % columns, int(y)
    right, bottom = (left + 1) % columns, top + (top + 1 < rows)
    upper = mix(texel(picture, top, left), x - int(x), texel(picture, top, right))
    lower = mix(texel(picture, bottom, left), x - int(x), texel(picture, bottom, right))
    return mix(upper, y - top, lower)


@step
def _stars(way: Vec) -> Vec:
    """One star in each cell of a lattice, placed by a hash; those on the sky's sphere show."""
    x, y, z = along((1e3, 1e3, 1e3), _STAR_CELLS, way)
    i, j, k = int(x), int(y), int(z)
    bits = (i * 73856093 ^ j * 19349663 ^ k * 83492791) & 0x7FFFFFFF
    bits = (bits ^ bits >> 15) * 0x2C1B3C6D & 0x7FFFFFFF
    bits = (bits ^ bits >> 13) * 0x297A2D39 & 0x7FFFFFFF
    place = (float(bits >> 4 & 31), float(bits >> 9 & 31), float(bits >> 14 & 31))
    offset = along((x - i - 0.2, y - j - 0.2, z - k - 0.2), -0.6 / 31, place)
    size, warmth = (bits >> 19 & 63) / 63, (bits >> 25 & 63) / 63
    light = (0.05 + 1.5 * size * size * size * size) * math.exp(-200.0 * dot(offset, offset))
    return scale(light, mix((0.6, 0.75, 1.0), warmth, (1.0, 0.85, 0.6)))


@routine
def sky_color(look: Record, picture: Pixels, direction: Vec) -> Vec:
    up = dot(direction, vec(look.axes[1]))
    if picture.shape[0]:
        east, south = dot(direction, vec(look.axes[0])), dot(direction, vec(look.axes[2]))
        return _environment(picture, (east, up, south))
    low = 1.0 - abs(up)
    pole = vec(look.zenith) if up > 0.0 else vec(look.nadir)
    color = mix(pole, (low * low) * (low * low) * (low * low), vec(look.horizon))
    return along(color, 1.0, _stars(direction)) if look.stars else color


@step
def _checks(place: float, blur: float) -> float:
    """A square wave of ±1, averaged over `blur` checks."""
    before, after = 0.5 * (place - 0.5 * blur), 0.5 * (place + 0.5 * blur)
    rise = abs(before - np.floor(before) - 0.5) - abs(after - np.floor(after) - 0.5)
    return float(2.0 * rise / blur)


@step
def plain_color(shape: Record) -> Vec:
    return _linear(float(shape.color[0]), float(shape.color[1]), float(shape.color[2]))


@routine
def surface_color(shape: Record, material: Record, color: Vec, point: Vec, footprint: float) -> Vec:
    """`footprint` is about how much of the surface one pixel covers."""
    offset = sub(point, vec(shape.a))
    if material.fades:
        share = (math.sqrt(dot(offset, offset)) - shape.c[0]) / (shape.c[1] - shape.c[0])
        rest = 1.0 - clamp(share, 0.0, 1.0)
        rings = 0.9 + 0.05 * (math.sin(47.0 * share) + math.sin(113.0 * share))
        color = mix(vec(material.other_color), rest * rest * rest, color)
        return scale(rings * clamp(2.5 * rest, 0.0, 1.0), color)
    if not material.checks:
        return color
    blur = clamp(footprint * material.checks, 1e-6, FAR)
    if shape.kind == SPHERE:
        around = 2.0 * most(np.floor(math.pi * shape.b[0] * material.checks), 1.0) / math.tau
        latitude = math.acos(clamp(offset[1] / shape.b[0], -1.0, 1.0))
        wave = _checks(around * math.atan2(offset[0], offset[2]), blur)
        wave *= _checks(around * latitude, blur)
    elif shape.kind == DISC:
        wave = _checks(material.checks * dot(offset, vec(material.axes[0])), blur)
        wave *= _checks(material.checks * dot(offset, vec(material.axes[1])), blur)
    else:
        # Shifted, so that a face at a round coordinate does not lie between two checks.
        x, y, z = along((1e-3, 1e-3, 1e-3), material.checks, point)
        wave = _checks(x, 1e-6) * _checks(y, 1e-6) * _checks(z, 1e-6) / most(blur, 1.0)
    return mix(color, 0.5 - 0.5 * wave, vec(material.other_color))


@step
def fogged(look: Record, color: Vec, length: float) -> Vec:
    return mix(vec(look.horizon), math.exp(-look.fog * length), color) if look.fog else color


CAPTURED_COLOR = ZERO
OUT_OF_STEPS_COLOR = (1.0, 0.0, 1.0)

"""What makes a scene impossible, beyond its types. Nothing here needs compiled code."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.film.camera import CameraPath
from pilotlab.film.scene import (
    MAX_PIXELS,
    MAX_SKY_PIXELS,
    AnyField,
    AnyObject,
    Blob,
    Color,
    Disc,
    Film,
    Grid,
    Haze,
    Keyframe,
    Mesh,
    Mirage,
    Placement,
    Quantity,
    Radial,
    Rod,
    Scene,
)

MAX_SUBTILES = 2**19
MAX_INDEX = 1e3

Fault = tuple[str, str]  # a key, and what is wrong with it

_DIRECTIONS = ("axis", "up", "normal", "towards")
_COLORS = ("color", "checker_color", "rim_color", "zenith", "horizon", "nadir")


def check_scene(scene: Scene) -> None:
    for place, cause in _scene_faults(scene):
        raise InputError(cause, place=place)
    CameraPath(scene.camera).check()


def check_film(film: Film, file: StrPath) -> None:
    for _, cause in _film_faults(film):
        raise InputError(cause, file, "film")


@contextmanager
def as_keywords(**keywords: str) -> Iterator[None]:
    """Let an error in a struct's key name the keyword that the key was filled from."""
    try:
        yield
    except InputError as error:
        if error.file is not None or not error.place:
            raise
        key = error.place.partition("[")[0]
        raise InputError(error.cause, place=keywords.get(key, key)) from None


def plain(value: object) -> Any:
    """As plain data, for `convert` to check. NumPy's numbers become Python's."""
    return msgspec.to_builtins(
        value, enc_hook=lambda odd: odd.tolist() if hasattr(odd, "tolist") else str(odd)
    )


def as_array(values: Any) -> NDArray[Any]:
    try:
        return np.asarray(values)
    except ValueError:
        raise InputError("an array's rows must all have the same length") from None


def as_rays(origins: Any, directions: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    starts, ways = np.broadcast_arrays(np.asarray(origins, float), np.asarray(directions, float))
    if starts.shape[-1:] != (3,):
        raise InputError("origins and directions must be rows of x, y and z")
    if not (np.isfinite(starts).all() and np.isfinite(ways).all() and ways.any(axis=-1).all()):
        raise InputError("origins and directions must be finite, and no direction zero")
    return starts, ways


def rgb(color: Color) -> tuple[int, ...]:
    """Red, green and blue from 0 to 255."""
    if isinstance(color, str):
        return ImageColor.getrgb(color)[:3]
    return tuple(round(255 * share) for share in color)


def volume_fault(values: NDArray[Any], quantity: Quantity) -> str | None:
    if values.dtype.kind not in "fiu":
        return f"must hold real numbers, not {values.dtype}"
    if values.ndim != 3 or min(values.shape) < 2:
        return f"must have three axes of at least 2 samples, not the shape {values.shape}"
    if quantity == "index":
        good, rule = (values > 0) & (values <= MAX_INDEX), f"positive and at most {MAX_INDEX:g}"
    else:
        good, rule = (values >= 0) & np.isfinite(values), "finite and not negative"
    if good.all():
        return None
    at = [int(i) for i in np.unravel_index(good.argmin(), good.shape)]
    value = float(values[tuple(at)])
    return f"the {quantity} at {at} is {'NaN' if math.isnan(value) else value}; it must be {rule}"


def _scene_faults(scene: Scene) -> Iterator[Fault]:
    parts: list[tuple[str, Any, Iterator[Fault]]] = [
        ("camera", scene.camera, _keyframe_faults(scene.camera.keyframes)),
        ("film", scene.film, _film_faults(scene.film)),
        ("sky", scene.sky, _picture_faults(scene.sky.pixels)),
        ("light", scene.light, iter(())),
        *((f"field[{i}]", part, _field_faults(part)) for i, part in enumerate(scene.fields)),
        *((f"object[{i}]", part, _object_faults(part)) for i, part in enumerate(scene.objects)),
    ]
    for place, part, faults in parts:
        for key, cause in (*_common_faults(part), *faults):
            yield f"{place}.{key}".rstrip("."), cause


def _common_faults(part: Any) -> Iterator[Fault]:
    for key in _DIRECTIONS:
        if math.hypot(*getattr(part, key, [1])) < 1e-12:
            yield key, "a direction cannot be zero"
    for key in _COLORS:
        if (color := getattr(part, key, None)) is not None:
            try:
                known = max(rgb(color)) <= 255
            except ValueError:
                known = False
            if not known:
                yield key, f"unknown colour '{color[:40]}'; give \"#rrggbb\" or a CSS name"


def _keyframe_faults(keyframes: Sequence[Keyframe | Placement]) -> Iterator[Fault]:
    for index, (before, after) in enumerate(pairwise(keyframes), 1):
        if after.frame <= before.frame:
            yield f"keyframe[{index}].frame", f"must come after frame {before.frame}"


def _film_faults(film: Film) -> Iterator[Fault]:
    if film.width * film.height > MAX_PIXELS:
        yield "", f"{film.width} x {film.height} is more than the limit of {MAX_PIXELS:,} pixels"
    subtiles = -(-film.width // film.subtile_width) * -(-film.height // film.band_height)
    if subtiles > MAX_SUBTILES:
        yield "", f"{subtiles:,} subtiles are more than the limit of {MAX_SUBTILES:,}"


def _picture_faults(pixels: NDArray[Any] | None) -> Iterator[Fault]:
    if pixels is not None and not (
        pixels.ndim == 3 and _is_rgb(pixels) and pixels.size <= 3 * MAX_SKY_PIXELS
    ):
        yield "pixels", "must be rows of columns of red, green and blue, from 0 to 255"


def _field_faults(field: AnyField) -> Iterator[Fault]:
    match field:
        case Rod() if abs(field.gradient) * field.radius >= 1:
            yield "gradient", "the index is not positive at the rim; keep gradient x radius below 1"
        case Blob() if field.amplitude <= -1:
            yield "amplitude", "the index is not positive at the centre"
        case Radial():
            yield from _radial_faults(field)
        case Mirage() if field.top <= field.bottom:
            yield "top", "must be above bottom"
        case Mirage():
            level = field.top if field.level is None else field.level
            for key, height in (("bottom", field.bottom), ("top", field.top)):
                if 1 + field.gradient * (height - level) <= 0:
                    yield "gradient", f"the index is not positive at the layer's {key}"
        case Haze() if not -1 < field.strength * math.e * (1 + field.shimmer) < 1:
            yield "strength", "is too great; the index is not positive just under the ground"
        case Grid() if any(high - low < 1e-12 for low, high in zip(*field.bounds, strict=True)):
            yield "bounds", "the second corner must be above the first on every axis"
        case Grid() if cause := volume_fault(field.values, field.quantity):
            yield "", f"{field.file}: {cause}" if field.file else cause


def _radial_faults(field: Radial) -> Iterator[Fault]:
    if bool(field.index) == (field.amplitude is not None):
        yield "", "a radial field needs either index, a list from the centre outwards, or amplitude"
    elif len(field.index) == 1:
        yield "index", "needs at least two values, for the centre and the rim"
    elif field.radii and len(field.radii) != len(field.index):
        yield "radii", f"holds {len(field.radii)} values, but index holds {len(field.index)}"
    elif field.radii and not (
        field.radii[0] == 0
        and field.radii[-1] == field.radius
        and np.diff(field.radii).min() > 1e-12 * field.radius
    ):
        yield "radii", "must rise from 0 to the radius"


def _object_faults(solid: AnyObject) -> Iterator[Fault]:
    if isinstance(solid, Disc) and solid.inner_radius >= solid.radius:
        yield "inner_radius", "must be less than the radius"
    if not isinstance(solid, Mesh):
        return
    yield from _keyframe_faults(solid.keyframes)
    vertices, faces, colors = solid.vertices, solid.faces, solid.face_colors
    if vertices.shape[1:] != (3,) or vertices.dtype.kind not in "fiu":
        yield "vertices", "must be rows of x, y and z"
    elif not (np.abs(vertices, dtype=float) * solid.scale <= 1e12).all():
        yield "vertices", "must be finite, and within 1e12 of the origin"
    elif faces.shape[1:] != (3,) or faces.dtype.kind not in "iu" or not faces.size:
        yield "faces", "must be rows of three vertex numbers"
    elif faces.min() < 0 or faces.max() >= len(vertices):
        yield "faces", f"must number the vertices from 0 to {len(vertices) - 1}"
    elif colors is not None and not (colors.shape == faces.shape and _is_rgb(colors)):
        yield "face_colors", "must be red, green and blue for each face, as integers from 0 to 255"
    else:
        yield from _paint_faults(solid)


def _paint_faults(mesh: Mesh) -> Iterator[Fault]:
    colors, uv, chosen = mesh.vertex_colors, mesh.uv, mesh.face_textures
    if colors is not None and not (colors.shape == mesh.vertices.shape and _is_rgb(colors)):
        yield "vertex_colors", "must be red, green and blue for each vertex, from 0 to 255"
    for index, texture in enumerate(mesh.textures):
        for key, cause in _picture_faults(texture.pixels):
            yield f"texture[{index}].{key}", cause
    if uv is None and mesh.textures:
        yield "uv", "a texture needs each vertex's place in it, and this mesh has none"
    if uv is not None and not (
        uv.shape == (len(mesh.vertices), 2) and uv.dtype.kind in "fiu" and np.isfinite(uv).all()
    ):
        yield "uv", "must be two finite numbers for each vertex"
    if chosen is not None and not (
        chosen.shape == mesh.faces.shape[:1]
        and chosen.dtype.kind in "iu"
        and -1 <= int(chosen.min()) <= chosen.max() < len(mesh.textures)
    ):
        yield "face_textures", f"must be a number from -1 to {len(mesh.textures) - 1} for each face"


def _is_rgb(colors: NDArray[Any]) -> bool:
    if colors.shape[-1] != 3 or colors.dtype.kind not in "iu" or not colors.size:
        return False
    return bool(colors.min() >= 0 and colors.max() <= 255)

"""Reading a map's YAML file and picture, by the rules of the ROS map server."""

import io
import os
import unicodedata
import warnings
from difflib import get_close_matches
from itertools import accumulate
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
import numpy as np
import yaml
from msgspec import Meta
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from pilotlab.core.errors import InputError
from pilotlab.files.documents import MAX_DEPTH, TOO_DEEP, convert
from pilotlab.files.reading import read_bytes, read_text
from pilotlab.kernel.exact import cos_sin
from pilotlab.race.track.model import MAX_EXTENT_M
from pilotlab.race.track.sections import Floats

MAX_YAML_BYTES = 2**16
MAX_PICTURE_BYTES = 128 * 2**20
MAX_PIXELS = 6000 * 6000

Mask = NDArray[np.bool_]

_FORMATS = ("PNG", "PPM", "BMP", "JPEG")  # Pillow's PPM includes PGM
_SUFFIXES = (".pgm", ".png", ".bmp", ".jpg", ".jpeg", ".ppm", ".pnm")
_NEAR_MISS = 0.8
_UNKNOWN_GREY = 205
_TRUTH = {"true": 1, "yes": 1, "on": 1, "false": 0, "no": 0, "off": 0}

_Share = Annotated[float, Meta(ge=0, le=1)]
_Coordinate = Annotated[float, Meta(ge=-1e8, le=1e8)]


class _Settings(msgspec.Struct, frozen=True):
    image: Annotated[str, Meta(min_length=1, max_length=1000)]
    resolution: Annotated[float, Meta(ge=0.004, le=5)]
    origin: tuple[_Coordinate, _Coordinate, Annotated[float, Meta(ge=-7, le=7)]]
    negate: Annotated[float, Meta(ge=0, le=1)] = 0
    occupied_thresh: _Share = 0.65
    free_thresh: _Share = 0.196
    mode: Literal["trinary", "scale", "raw"] = "trinary"


class Grid(NamedTuple):
    """Masks are indexed [y, x] with y upwards, and have a frame of one unknown pixel.

    A point in pixels is (x, y), with the centres of pixels at whole numbers.
    """

    free: Mask
    occupied: Mask
    pixel_m: float
    origin: tuple[float, float, float]  # the picture's bottom-left corner, and its yaw
    notes: tuple[str, ...] = ()  # on how the file was read

    def metres(self, pixels: ArrayLike) -> Floats:
        x, y = np.moveaxis((np.asarray(pixels) - 0.5) * self.pixel_m, -1, 0)
        cos, sin = cos_sin(self.origin[2])
        return np.asarray(np.stack((x * cos - y * sin, x * sin + y * cos), -1) + self.origin[:2])

    def pixels(self, metres: ArrayLike) -> Floats:
        x, y = np.moveaxis((np.asarray(metres) - self.origin[:2]) / self.pixel_m, -1, 0)
        cos, sin = cos_sin(self.origin[2])
        return np.asarray(np.stack((x * cos + y * sin, y * cos - x * sin), -1) + 0.5)

    def place(self, pixel: ArrayLike) -> str:
        x_m, y_m = self.metres(pixel).round(2) + 0.0
        return f"({x_m:.2f}, {y_m:.2f})"


def read_grid(path: Path) -> Grid:
    settings = _read_settings(path)
    picture, named = _picture_path(settings.image, path), PureWindowsPath(settings.image).name
    is_renamed = picture.name != named
    notes = (f"Uses the picture {picture.name}, since there is no {named}.",) * is_renamed
    sums, opaque = _read_picture(picture)
    if max(sums.shape) * settings.resolution > MAX_EXTENT_M:
        raise InputError(f"makes the map over {MAX_EXTENT_M:g} m across", path, "resolution")
    free, occupied = (np.pad((table[sums] & opaque)[::-1], 1) for table in _meanings(settings))
    return Grid(free, occupied, settings.resolution, settings.origin, notes)


def picture_of(path: Path) -> Path:
    return _picture_path(_read_settings(path).image, path)


def _meanings(settings: _Settings) -> tuple[Mask, Mask]:
    """Whether a pixel is free, and whether it is occupied, by the sum of its three colours."""
    shade = np.arange(3 * 255 + 1) / 3
    if settings.mode == "raw":
        occupancy, known = np.rint(shade) / 100, np.rint(shade) <= 100
    else:
        shade = 255 - shade if settings.negate else shade
        # Many maps are saved with a `free_thresh` under which their own unknown grey is free.
        occupancy, known = (255 - shade) / 255, np.abs(shade - _UNKNOWN_GREY) > 1
    occupied = occupancy > settings.occupied_thresh
    free = ((occupancy < settings.free_thresh) | (occupancy == 0)) & ~occupied
    return free & known, occupied & known


def _read_settings(path: Path) -> _Settings:
    text = read_text(path, MAX_YAML_BYTES)
    try:
        too_deep = _is_too_deep(text)
        # Every value stays text, since PyYAML's own numbers would not include 5e-2.
        table = None if too_deep else yaml.load(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        place = f"line {error.problem_mark.line + 1}" if error.problem_mark else None
        raise InputError(f"is not valid YAML: {error.problem}", path, place) from None
    except (yaml.YAMLError, ValueError, OverflowError):
        raise InputError("is not valid YAML: it holds a forbidden character", path) from None
    if too_deep:
        raise InputError(TOO_DEEP, path)
    fields = {key.lower(): value for key, value in table.items()} if isinstance(table, dict) else {}
    # Map savers add keys of their own, so only a near miss of an absent key is an error.
    absent = [key for key in _Settings.__struct_fields__ if key not in fields]
    for key in fields:
        if key not in _Settings.__struct_fields__ and (
            meant := get_close_matches(key, absent, n=1, cutoff=_NEAR_MISS)
        ):
            raise InputError(f"unknown key '{key}'; did you mean '{meant[0]}'?", path)
    if missing := [key for key in ("image", "resolution", "origin") if key not in fields]:
        raise InputError(f"has no {' or '.join(missing)}, so it is not a ROS map file", path)
    known = [key for key in _Settings.__struct_fields__ if key in fields]
    return convert({key: _typed(key, fields[key], path) for key in known}, _Settings, path)


def _is_too_deep(text: str) -> bool:
    """Judged before loading, where the depth that fails would be the interpreter's own."""
    steps = (
        isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        for event in yaml.parse(text, yaml.BaseLoader)
    )
    return any(depth > MAX_DEPTH for depth in accumulate(steps))


def _typed(key: str, value: Any, path: Path) -> object:
    if key == "origin":
        if not isinstance(value, list) or len(value) != 3:
            raise InputError("must be [x, y, yaw], with decimal points", path, key)
        return [_typed(f"origin[{index}]", item, path) for index, item in enumerate(value)]
    if not isinstance(value, str):
        raise InputError("must be a single value", path, key)
    if key in ("image", "mode"):
        return value if key == "image" else value.lower()
    try:
        return float(_TRUTH.get(value.lower(), value) if key == "negate" else value)
    except ValueError:
        raise InputError(f"is {value[:40]!r}, which is not a number", path, key) from None


def _picture_path(image: str, path: Path) -> Path:
    """The map saver often writes a full path, which is wrong once the two files are copied.

    People also rename both files, or convert the picture, and leave the name inside as it was.
    """
    named = PureWindowsPath(image)
    for picture in (path.parent / image, path.parent / named.name):
        if os.path.isfile(picture):  # noqa: PTH113, since Path's raises if a name is too long
            return picture
    pictures = sorted(p for p in path.parent.iterdir() if p.suffix.lower() in _SUFFIXES)
    for stem in (path.stem, named.stem):
        alike = [picture for picture in pictures if _plain(picture.stem) == _plain(stem)]
        alike = [p for p in alike if p.suffix.lower() == named.suffix.lower()] or alike
        if len(alike) > 1:
            names = " and ".join(picture.name for picture in alike)
            raise InputError(f"no such picture: {named.name}; name one of {names}", path, "image")
        if alike:
            return alike[0]
    raise InputError(f"no such picture: {path.parent / image}", path, "image")


def _plain(name: str) -> str:
    """macOS stores accents apart from their letters, and it and Windows ignore case."""
    return unicodedata.normalize("NFC", name).casefold()


def _read_picture(path: Path) -> tuple[NDArray[np.uint16], Mask | bool]:
    """The sum of each pixel's red, green and blue, and whether it is opaque."""
    data = read_bytes(path, MAX_PICTURE_BYTES)
    too_large = f"has more than {MAX_PIXELS:,} pixels; crop it, or lower its resolution"
    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow's own size limit is above ours
            picture = Image.open(io.BytesIO(data), formats=_FORMATS)
            if picture.width * picture.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            ImageOps.exif_transpose(picture, in_place=True)
        if picture.mode.startswith("I"):  # 16 bits of grey
            return 3 * (np.asarray(picture).astype(np.uint16) >> 8), True
        if picture.mode == "L" and not picture.has_transparency_data:
            return 3 * np.asarray(picture, np.uint16), True
        red, green, blue, alpha = np.moveaxis(np.asarray(picture.convert("RGBA")), -1, 0)
    except Image.DecompressionBombError:
        raise InputError(too_large, path) from None
    except UnidentifiedImageError:
        raise InputError("is not a PGM, PNG, BMP or JPEG picture", path) from None
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"is a damaged picture ({error})", path) from None
    return red.astype(np.uint16) + green + blue, alpha == 255

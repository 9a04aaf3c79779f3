"""Background-oriented schlieren: a pattern behind the volume, seen along the rays."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.film.flow.instruments import Named
from pilotlab.film.flow.shadow import Floats, landing, pixel_of
from pilotlab.film.readers.pictures import read_picture

DEFAULT_SHIFT_PX = 3  # at the full scale; cross-correlation likes a few pixels


def read_pattern(picture: StrPath | NDArray[Any]) -> Floats:
    """As channels of brightness from 0 to 1, of which a grey picture has one."""
    if not isinstance(picture, np.ndarray):
        picture = read_picture(Path(picture))
    is_picture = picture.ndim == 2 or (picture.ndim == 3 and picture.shape[2] == 3)
    if not is_picture or picture.dtype != np.uint8 or min(picture.shape[:2]) < 2:
        raise InputError("must be a picture's file, or rows of bytes", place="background")
    channels = np.moveaxis(np.atleast_3d(picture), 2, 0)
    return np.asarray((channels[:1] if (channels == channels[0]).all() else channels) / 255)


def pattern_pixel_m(pattern: Floats, arrays: Named) -> float:
    """The pattern is as small as it can be while it fills the view."""
    return float(pixel_of(arrays) * np.divide(arrays["opd"].shape, pattern.shape[1:]).max())


def seen_pattern(pattern: Floats, arrays: Named, distance_m: float) -> tuple[Floats, Floats, Named]:
    """The undisturbed and the distorted picture, and how far the pattern seems to have moved."""
    from scipy.ndimage import map_coordinates

    rays, pixel_m = np.array(arrays["opd"].shape), pattern_pixel_m(pattern, arrays)
    zoom = pixel_of(arrays) / pixel_m
    size = np.maximum(np.rint(rays * zoom).astype(int), 1)
    first = (pattern.shape[1:] - size) // 2
    pixels = np.indices(size.tolist())
    among_rays = (pixels - (size[:, None, None] - 1) / 2) / zoom + (rays[:, None, None] - 1) / 2
    right, up = (
        map_coordinates(moved / pixel_m, among_rays, order=1, mode="nearest")
        for moved in landing(arrays, distance_m)
    )
    sources = np.nan_to_num(pixels + first[:, None, None] + np.array([-up, right]))
    seen = [map_coordinates(channel, sources, mode="reflect") for channel in pattern]
    plain = pattern[:, first[0] : first[0] + size[0], first[1] : first[1] + size[1]]
    pictures = [np.dstack(list(each)) for each in (plain, np.isfinite(right) * np.array(seen))]
    if len(pattern) == 1:
        pictures = [picture[..., 0] for picture in pictures]
    return pictures[0], pictures[1], {"displacement_x": -right, "displacement_y": -up}

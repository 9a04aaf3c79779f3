"""What stops and an interferometer make of the rays, as brightness from 0 to 1."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.film.flow.shadow import Floats, pixel_of
from pilotlab.film.sheet import sheet_png

Picture = NDArray[Any]  # of 8 or 16 bits
Named = dict[str, Any]  # a frame's arrays
Stop = Literal["knife", "circular", "dark_field", "magnitude"]

_SHADOW_CONTRAST = 0.7  # the most by which the default screen distance squeezes or spreads rays
_SHADOW_SHIFT = 0.1  # of the picture's longer side: the most by which it moves them
# The extreme rays are the lesser of these shares of all rays and of those that feel anything.
_OF_ALL, _OF_DISTURBED = 0.02, 0.05
_FEW, _GREATEST_CLIP = 40, 50  # no more than so few rays pass the scale so many times


class Strengths(NamedTuple):
    peak_rad: float
    peak_opd_m: float
    strong_rad: float  # without the few extreme rays
    squeeze_per_m: float  # how fast the screen's contrast grows with its distance, likewise


def strengths_of(arrays: Named) -> Strengths:
    right, up, pixel_m = arrays["deflection_x"], arrays["deflection_y"], pixel_of(arrays)
    deflection = np.nan_to_num(np.hypot(right, up), copy=False)
    squeeze = np.abs(np.gradient(right, axis=1) - np.gradient(up, axis=0)) / pixel_m
    # The headrooms leave a smooth blob its own peaks.
    strong_rad, squeeze_per_m = _robust(deflection, 1.5), _robust(np.nan_to_num(squeeze), 6)
    shift_per_m = _SHADOW_CONTRAST * strong_rad / (_SHADOW_SHIFT * max(right.shape) * pixel_m)
    peak_opd_m = float(np.abs(np.nan_to_num(arrays["opd"])).max())
    return Strengths(
        float(deflection.max()), peak_opd_m, strong_rad, max(squeeze_per_m, shift_per_m)
    )


def _robust(sizes: Floats, headroom: float) -> float:
    """The peak, unless it belongs to a few rays that far outdo the rest."""
    peak, ordered = sizes.max(), np.sort(sizes, axis=None)[::-1]
    extreme = min(_OF_ALL * sizes.size, _OF_DISTURBED * np.count_nonzero(sizes > 1e-6 * peak))
    floor = ordered[min(_FEW, sizes.size - 1)] / _GREATEST_CLIP
    return float(min(peak, max(headroom * ordered[int(extreme)], floor)))


def contrast(strengths: Strengths) -> tuple[float, float]:
    """The full scale and the screen's distance that suit these rays."""
    # The floors keep rounding in a uniform volume from being blown up into a picture.
    return max(strengths.strong_rad, 1e-12), _SHADOW_CONTRAST / max(strengths.squeeze_per_m, 1e-9)


def schlieren(
    arrays: Named,
    full_scale_rad: float,
    stop: Stop = "knife",
    angle_deg: float = 0.0,
    cutoff: float = 0.5,
    stop_radius_rad: float | None = None,
) -> Floats:
    """The share of the source's image that passes the stop."""
    right, up = arrays["deflection_x"] / full_scale_rad, arrays["deflection_y"] / full_scale_rad
    if stop == "knife":
        angle = math.radians(angle_deg)
        passed = 1 - cutoff + 0.5 * (math.cos(angle) * right + math.sin(angle) * up)
    elif stop == "magnitude":
        passed = 1 - np.hypot(right, up)
    else:  # in radii of a round source, which is the full scale across
        radius = 1.0 if stop_radius_rad is None else 2 * stop_radius_rad / full_scale_rad
        within = _overlap(2 * np.hypot(right, up), radius)
        passed = within if stop == "circular" else 1 - within
    return np.asarray(np.nan_to_num(passed))


def _overlap(apart: Floats, radius: float) -> Floats:
    """The share of a unit disc that lies within a circle."""
    apart = np.maximum(apart, 1e-9)
    area = np.zeros(apart.shape)
    for own, other in ((1.0, radius), (radius, 1.0)):  # a segment of each, up to their chord
        cosine = (apart * apart + (own - other) * (own + other)) / (2 * apart * own)
        angle = np.arccos(np.clip(cosine, -1, 1))
        area += own * own * (angle - 0.5 * np.sin(2 * angle))
    return area / np.pi


def interferogram(arrays: Named, wavelength_m: float, fringes: float) -> Floats:
    """Against a reference beam that is tilted to give this many upright fringes."""
    columns = len(arrays["x_m"])
    waves = arrays["opd"] / wavelength_m + fringes * np.arange(columns) / columns
    return np.asarray(np.nan_to_num(0.5 + 0.5 * np.cos(2 * np.pi * waves)))


def grey(brightness: Floats, bits: int = 8) -> Picture:
    return np.asarray(np.rint((2**bits - 1) * np.clip(brightness, 0, 1)), f"u{bits // 8}")


def in_bytes(picture: Picture) -> NDArray[np.uint8]:
    return picture if picture.itemsize == 1 else (picture >> 8).astype(np.uint8)


def both_png(stopped: Picture, shadow: Picture, full_scale_rad: float, distance_m: float) -> bytes:
    captions = f"schlieren, {full_scale_rad:.3g} rad", f"shadowgraph, {distance_m:.3g} m"
    return sheet_png(dict(zip(captions, map(in_bytes, (stopped, shadow)), strict=True)), 2)

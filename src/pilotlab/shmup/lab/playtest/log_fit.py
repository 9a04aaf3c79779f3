"""Bring a log's coordinates into the field, and refuse a log that does not belong there.

Bullets that miss the field hit nothing, so such a log would pass without having been tested.
"""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pilotlab.core.errors import InputError
from pilotlab.shmup.play.arena_info import MAX_SIDE_PX

STRAY_SHARE = 0.1  # of a log's bullets may stay outside the field
NEAR_PX = 32  # a bullet that comes this near to the field is not stray

_EDGE = 0.05  # shares of the field's side, like the rest
_CORNER = 0.25
_MOST = 0.85
_SMALLER = 0.4, 0.98  # bullets that span a share in this range may be those of a smaller field


class LogAxes(NamedTuple):
    """A log's (x, y) is at `origin_px + scale * (x, y)` in the field, or (x, -y) with `y_up`."""

    field_px: tuple[float, float]
    origin_px: tuple[float, float] = (0, 0)
    scale: float = 1
    y_up: bool = False
    is_field_stated: bool = False  # by the user, who so vouches for a log that fills little of it
    is_scale_stated: bool = False

    def to_field(self, x: Any, y: Any, radii: Any) -> tuple[Any, Any, Any]:
        (left, top), scale = self.origin_px, self.scale
        return left + scale * x, top + (-scale if self.y_up else scale) * y, scale * radii


def check_fit(path: Path, axes: LogAxes, bullets: Any, x: Any, y: Any) -> None:
    """Rows of harmful bullets in the field's pixels, by bullet and then by frame."""
    field, places = np.array(axes.field_px), np.column_stack([x, y])
    low, high = places.min(axis=0), places.max(axis=0)
    births = np.flatnonzero(np.diff(bullets, prepend=-1))
    is_near = (abs(places - field / 2) <= field / 2 + NEAR_PX).all(axis=1)
    strays = 1 - np.logical_or.reduceat(is_near, births).mean()
    # Fired from the field's very edge, and most of the way out of it: the origin is elsewhere.
    from_edge = (abs(np.median(places[births], axis=0)) <= _EDGE * field) & (low < -_CORNER * field)
    is_tiny = (
        np.maximum(abs(low - axes.origin_px), abs(high - axes.origin_px)) < _CORNER * field
    ).all()

    if is_tiny and not axes.is_scale_stated:
        fault = "fill only a speck of"
        cure = _scaled(axes, np.minimum(low, axes.origin_px), np.maximum(high, axes.origin_px))
    elif strays > STRAY_SHARE or from_edge[0] or (from_edge[1] and high[1] <= _EDGE * field[1]):
        fault, cure = "do not fit", _moved(axes, low, high)
    elif low[0] <= _EDGE * field[0] and (high < _MOST * field).all() and not axes.is_field_stated:
        fault = "fill only one corner of"
        cure = f"{_field(np.maximum(high, 32))}, or {_field(field)} if that is right"
    else:
        return
    raise InputError(
        f"its bullets, at x {low[0]:g} to {high[0]:g} and y {low[1]:g} to {high[1]:g}, {fault} the"
        f" field of {field[0]:g} x {field[1]:g}; going by them, pass {cure}. A log is placed in"
        " the field by `field=`, `log_origin=`, `log_scale=` and `y_up=True`",
        path,
    )


def smaller_field(axes: LogAxes, low: Any, high: Any) -> LogAxes | None:
    """The field shrunk towards the log's origin to the box round its bullets, if smaller."""
    field = np.array(axes.field_px)
    anchor = np.clip(axes.origin_px, 0, field)
    sides = ((anchor - low, anchor), (high - anchor, field - anchor))
    shares = np.maximum(*((room >= 1) * used / np.maximum(room, 1) for used, room in sides))
    size = np.where((_SMALLER[0] < shares) & (shares < _SMALLER[1]), np.ceil(shares * field), field)
    if (size == field).all():
        return None
    origin = axes.origin_px - anchor * (1 - size / field)
    return axes._replace(
        field_px=tuple(size.tolist()), origin_px=tuple(origin.tolist()), is_field_stated=True
    )


def _moved(axes: LogAxes, low: Any, high: Any) -> str:
    """The options with which the field is the box round all bullets."""
    field, size = np.array(axes.field_px), high - low
    if (size > MAX_SIDE_PX).any():
        return _scaled(axes, low, high)
    options = [_field(np.maximum(size, field))] if (size > field + 2 * NEAR_PX).any() else []
    if not options or (low < -NEAR_PX).any():
        centred = low - (np.maximum(field, size) - size) / 2
        is_out = (low < -NEAR_PX) | (high > np.maximum(field, size) + NEAR_PX)
        options.append(_origin(axes.origin_px - np.where(is_out, centred, 0)))
    return " and ".join(options)


def _scaled(axes: LogAxes, low: Any, high: Any) -> str:
    factor = (np.array(axes.field_px) / np.maximum(high - low, 1e-3)).min()
    options = f"`log_scale={axes.scale * factor:.4g}`"
    if (origin := (axes.origin_px - low) * factor).round().any() or any(axes.origin_px):
        options += f" and {_origin(origin)}"
    return options


def _field(size: Any) -> str:
    return f"`field='{math.ceil(size[0])}x{math.ceil(size[1])}'`"


def _origin(place: Any) -> str:
    return f"`log_origin='{round(place[0])},{round(place[1])}'`"

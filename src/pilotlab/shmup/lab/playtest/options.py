"""An arena's rules from keyword options, each as a value or as it is typed in a command."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

import msgspec

from pilotlab.core.errors import InputError, suggest
from pilotlab.files.documents import convert
from pilotlab.shmup.lab.playtest.log_fit import LogAxes
from pilotlab.shmup.lab.playtest.presets import preset_rules
from pilotlab.shmup.play.arena_info import ArenaRules

BULLET_MARGIN_PX = 128.0

_ORIGINS = {"top-left": (0, 0), "bottom-left": (0, 1), "center": (0.5, 0.5), "centre": (0.5, 0.5)}


class ArenaOptions(TypedDict, total=False):
    field: Sequence[float] | str | None
    start: Sequence[float] | str | None
    emitter: Sequence[float] | str | None
    emitter_direction: float | None
    emitter_speed: float | None
    margin: float | None
    bullet_margin: float | None
    ship_speed: float | None
    focus_speed: float | None
    fast_diagonals: bool | None
    ship_shape: str | None
    ship_radius: float | None
    bullet_shape: str | None
    bullet_radius: float | Mapping[str, float] | Sequence[str | float] | None
    speed_scale: float | None
    repeat_frames: int | None


def arena_rules(rules: ArenaRules | None, preset: str | None, options: ArenaOptions) -> ArenaRules:
    """`rules` or a preset, with the options that are not None, checked."""
    if preset is not None:
        if rules:
            raise InputError("cannot be given together with `rules=`", place="preset")
        rules = preset_rules(preset)
    settings: dict[str, Any] = msgspec.to_builtins(rules) if rules else {}
    for name, value in options.items():
        if name not in (known := ArenaOptions.__annotations__):
            raise InputError(f"is no option; {suggest(name, [*known, 'ranks'])}", place=name)
        if value is None:
            continue
        if name == "bullet_radius":
            radii = _radii(value)
            if "" in radii:
                settings["bullet_radius_px"] = radii.pop("")
            settings["label_radii_px"] = settings.get("label_radii_px", {}) | radii
        elif name in ("field", "start", "emitter"):
            settings[f"{name}_px"] = _pair(value, name)
        else:
            keys = (name + unit for unit in ("", "_px", "_deg"))
            key = next(key for key in keys if key in ArenaRules.__struct_fields__)
            settings[key] = value.lower() if isinstance(value, str) else value
    if settings.get("bullet_margin_px") is None:
        settings["bullet_margin_px"] = BULLET_MARGIN_PX
    try:
        rules = convert(settings, ArenaRules)
    except InputError as error:
        name = re.sub(r"(_px|_deg)?([.\[].*)?$", "", error.place or "")
        name = name.replace("label_radii", "bullet_radius")
        raise InputError(error.cause, place=name if name in options else error.place) from None
    places = zip(rules.emitter, rules.field_px, strict=True)
    if max(abs(at - side / 2) - side / 2 for at, side in places) > settings["bullet_margin_px"]:
        cause = "is so far outside the field that its bullets go at once; raise `bullet_margin=`"
        raise InputError(cause, place="emitter")
    return rules


def log_axes(
    rules: ArenaRules,
    origin: Sequence[float] | str | None,
    scale: float | None,
    y_up: bool,
    is_field_stated: bool,
) -> LogAxes:
    if scale is not None and not 0 < scale < math.inf:
        raise InputError("must be a number above 0", place="log_scale")
    if origin is None:
        origin = "bottom-left" if y_up else "top-left"
    if isinstance(origin, str) and (shares := _ORIGINS.get(origin.lower())):
        origin = [share * side for share, side in zip(shares, rules.field_px, strict=True)]
    if not all(map(math.isfinite, place := _pair(origin, "log_origin"))):
        raise InputError("must be two finite numbers", place="log_origin")
    return LogAxes(rules.field_px, place, scale or 1, y_up, is_field_stated, scale is not None)


def _pair(value: Any, name: str) -> tuple[float, float]:
    try:
        first, second = map(float, re.split("[xX,]", value) if isinstance(value, str) else value)
    except (TypeError, ValueError):
        raise InputError(f"{value!r} is not two numbers, as in 320,480", place=name) from None
    return first, second


def _radii(value: Any) -> dict[str, float]:
    """By label; that of all other bullets is under ""."""
    if isinstance(value, Mapping):
        return dict(value)
    radii = {}
    for text in map(str, value if isinstance(value, list | tuple) else [value]):
        label, _, radius = text.rpartition("=")
        try:
            radii[label] = float(radius)
        except ValueError:
            raise InputError(f"'{text}' is not PX or LABEL=PX", place="bullet_radius") from None
    return radii

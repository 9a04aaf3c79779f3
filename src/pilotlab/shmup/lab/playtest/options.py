"""An arena's rules from keyword options, each as a value or as it is typed in a command."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

import msgspec

from pilotlab.core.errors import InputError, suggest
from pilotlab.files.documents import convert
from pilotlab.shmup.play.arena_info import ArenaRules


class ArenaOptions(TypedDict, total=False):
    field: Sequence[float] | str | None
    start: Sequence[float] | str | None
    emitter: Sequence[float] | str | None
    margin: float | None
    ship_speed: float | None
    focus_speed: float | None
    fast_diagonals: bool | None
    ship_shape: str | None
    ship_radius: float | None
    bullet_shape: str | None
    bullet_radius: float | Mapping[str, float] | Sequence[str | float] | None
    speed_scale: float | None


def arena_rules(rules: ArenaRules | None, options: ArenaOptions) -> ArenaRules:
    """`rules` with the options that are not None, checked."""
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
            key = name if name in ArenaRules.__struct_fields__ else f"{name}_px"
            settings[key] = value.lower() if isinstance(value, str) else value
    try:
        return convert(settings, ArenaRules)
    except InputError as error:
        name = re.sub(r"(_px)?([.\[].*)?$", "", error.place or "")
        name = name.replace("label_radii", "bullet_radius")
        raise InputError(error.cause, place=name if name in options else error.place) from None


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

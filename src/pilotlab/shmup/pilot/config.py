"""The planner's settings. A recording holds the ones that were in effect."""

from typing import Literal, get_args

import msgspec

from pilotlab.core.errors import InputError, suggest

# Raise it when any bundled pilot would decide differently, or its snapshot changes shape.
PILOT_VERSION = 3
FEATURELESS_VERSION = 2  # it decides, and is saved, just as this one with no architecture feature

Feature = Literal["motion", "attack", "terrain", "shapes", "history"]
FEATURES: tuple[Feature, ...] = get_args(Feature)

ReusePart = Literal["formations", "bounds", "tapes", "increments", "clearance"]
REUSE_PARTS: tuple[ReusePart, ...] = get_args(ReusePart)

_RANGES = {
    "horizon": (8, 80),
    "patience": (1, 1000),
    "min_maneuvers": (1, 100_000),
    "budget": (1, 10_000_000),
    "hold_frames": (1, 32),
    "comfort_px": (1, 64),
}


class PlannerConfig(msgspec.Struct, frozen=True, kw_only=True):
    """The autopilot's settings. Those that only another version has are ignored in a recording."""

    architecture: tuple[Feature, ...] = FEATURES
    prediction_reuse: bool = True
    without: tuple[ReusePart, ...] = ()  # parts of the reuse to turn off
    horizon: int = 48  # frames in a maneuver, the pending input's frame included
    patience: int = 24  # frames that a verified plan is kept before a better one is sought
    min_maneuvers: int = 6  # a search ends after these variations, once one is safe
    budget: int = 12_000  # simulated frames, after which a search ends regardless
    hold_frames: int = 1  # the move may change only on every so-many-th frame
    comfort_px: int = 28  # more clearance than this is worth nothing

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            if not low <= getattr(self, name) <= high:
                raise InputError(f"must be between {low} and {high:,}", place=name)
        for name in self.architecture:
            if name not in FEATURES:
                cause = f"'{name}' is no feature; {suggest(name, FEATURES)}"
                alone = f"'{name}' cannot be listed with other features"
                raise InputError(alone if name in ("none", "all") else cause, place="architecture")
        for part in self.without:
            if part not in REUSE_PARTS:
                cause = f"'{part}' is no part of the reuse; {suggest(part, REUSE_PARTS)}"
                raise InputError(cause, place="without")

    @property
    def reused_parts(self) -> tuple[ReusePart, ...]:
        parts = REUSE_PARTS if self.prediction_reuse else ()
        return tuple(part for part in parts if part not in self.without)

"""How the scheduler is to work."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from pilotlab.core.errors import InputError
from pilotlab.files.documents import convert
from pilotlab.film.checks import as_keywords, plain

Mode = Literal["off", "observe", "reorder", "priors"]

PRIOR_DECAY = 0.85
MAX_PRIOR_WEIGHT = 0.25


class Schedule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The scheduler's `mode` (off, observe, reorder or priors), and a preview's `budget`."""

    mode: Mode = "off"
    budget: Annotated[float, Meta(gt=0, le=1)] | None = None  # of a whole frame's work
    prior_weight: Annotated[float, Meta(gt=0, le=MAX_PRIOR_WEIGHT)] = MAX_PRIOR_WEIGHT

    def __post_init__(self) -> None:
        if self.budget is not None and not self.reorders:
            raise ValueError(f"a budget needs the scheduler reorder or priors, not {self.mode}")

    @property
    def reorders(self) -> bool:
        return self.mode in ("reorder", "priors")


def make_schedule(
    mode: str | None = None,
    budget: float | None = None,
    prior_weight: float = MAX_PRIOR_WEIGHT,
    has_priors: bool = False,
) -> Schedule:
    """Checked settings. Without a mode, the least one that a budget or priors need."""
    mode = mode or ("priors" if has_priors else "off" if budget is None else "reorder")
    with as_keywords(mode="scheduler"):
        settings = plain({"mode": mode, "budget": budget, "prior_weight": prior_weight})
        schedule = convert(settings, Schedule)
    if has_priors and mode != "priors":
        raise InputError(f"needs the scheduler priors, not {mode}", place="priors")
    return schedule

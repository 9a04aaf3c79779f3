"""What the loop asks of a pilot, and the pilots that a recording's header can name."""

from collections.abc import Sequence
from typing import Protocol

import msgspec

from pilotlab.core.errors import InputError, suggest
from pilotlab.shmup.pilot.baselines import Idle, Reflex
from pilotlab.shmup.pilot.config import FEATURES, PlannerConfig
from pilotlab.shmup.pilot.planner import Planner
from pilotlab.shmup.pilot.players import SKILLS, Player
from pilotlab.shmup.play.messages import MANEUVER, PilotInfo
from pilotlab.shmup.rules.observation import Observation

_BASELINES = {"reflex": Reflex, "idle": Idle}
PILOT_NAMES = (MANEUVER, *_BASELINES, *SKILLS)


class Pilot(Protocol):
    """One that plans also has a `decision` and its `work`, which are recorded."""

    def decide(self, observation: Observation) -> int: ...

    def snapshot(self) -> bytes: ...

    def restore(self, snapshot: bytes) -> None: ...


def describe_pilot(name: str, config: PlannerConfig | None = None) -> PilotInfo:
    name = name.lower()
    if name not in PILOT_NAMES:
        raise InputError(f"'{name}' is no pilot; {suggest(name, PILOT_NAMES)}", place="pilot")
    if name == MANEUVER:
        return PilotInfo(name, config or PlannerConfig())
    if config is not None:
        raise InputError(f"the {name} pilot has no planner, so it takes no planner settings")
    return PilotInfo(name)


def open_pilot(info: PilotInfo) -> Pilot | None:
    """None for a pilot that only its recorded inputs can stand for."""
    if info.name == MANEUVER:
        return Planner(info.planner)
    if info.name in SKILLS:
        return Player(info.name)
    return _BASELINES[info.name]() if info.name in _BASELINES else None


def in_mode(
    config: PlannerConfig | None,
    prediction_reuse: bool | None,
    without: str | Sequence[str] | None,
    architecture: str | Sequence[str] | None = None,
) -> PlannerConfig:
    """The same settings in another prediction mode or architecture, where one is given."""
    settings = msgspec.structs.asdict(config or PlannerConfig())
    if prediction_reuse is not None or without is not None:
        settings.update(prediction_reuse=prediction_reuse is not False, without=_names(without))
    if architecture is not None:
        names = _names(architecture)
        settings["architecture"] = {"none": (), "all": FEATURES}.get(" ".join(names), names)
    return PlannerConfig(**settings)


def _names(given: str | Sequence[str] | None) -> tuple[str, ...]:
    text = given if isinstance(given, str) else ",".join(given or ())
    return tuple(text.lower().replace(",", " ").split())


def warm_up(pilot: Pilot, observation: Observation) -> None:
    """Compile or load the pilot's code, and leave it remembering what it did before."""
    before = pilot.snapshot()
    pilot.decide(observation)
    pilot.restore(before)

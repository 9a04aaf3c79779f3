"""How the runs in checkpoints of version 1 were trained, so that they resume to the same end."""

from typing import Any

import msgspec

from pilotlab.race.sim.equipment import Variation
from pilotlab.race.train.config import TrainConfig

Table = dict[str, Any]

# Every setting that such a checkpoint lacks, or whose default has changed since.
_SETTINGS: Table = {
    "population": 256,
    "episode_s": 10.0,
    "scouting": 0.0,
    "capped": 0.0,
    "end_on_exits": False,
    "mutation": {
        "start": 0.25,
        "end": 0.04,
        "until_lap": 1.0,
        "caution": 0.0,
        "slowdown": 1.0,
        "whiten": False,
        "guided": False,
    },
    "shaping": {"steering": 0.0, "pedals": 0.0, "end_speed_s": 0.0},
    "trials": {"run_on_s": 0.0, "laps": 3, "stress_drives": 0, "crash_cost": 0.02, "after": 0.0},
    "variation": msgspec.to_builtins(Variation()),
}


def completed(saved: Table, settings: Table = _SETTINGS) -> Table:
    """The config of such a checkpoint, with all that it leaves unsaid."""
    tables = {
        key: completed(saved[key], value)
        for key, value in settings.items()
        if isinstance(value, dict) and isinstance(saved.get(key), dict)
    }
    return settings | saved | tables


def began_with(saved: TrainConfig, given: TrainConfig) -> bool:
    """Whether `given`, read with the defaults of that time, is the config that was saved."""
    was, now, defaults = map(msgspec.to_builtins, (saved, given, TrainConfig()))
    return _agrees(was, now, defaults, _SETTINGS)


def _agrees(saved: Table, given: Table, defaults: Table, then: Table) -> bool:
    return all(
        _agrees(saved[key], value, defaults[key], then.get(key, {}))
        if isinstance(defaults[key], dict)
        else saved[key] == value or (value == defaults[key] and saved[key] == then.get(key, value))
        for key, value in given.items()
    )

"""The settings of a training run, and their TOML file."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from pilotlab.files import StrPath
from pilotlab.files.documents import convert, read_typed_table
from pilotlab.files.reading import locate
from pilotlab.race.sim.handicap import Handicap
from pilotlab.race.sim.layout import DecisionInterval, HiddenLayers, Outputs, Sensors
from pilotlab.race.sim.rules import Rewards

HEAT_SIZE = 32  # drivers that are compared with each other: one block of cars
MAX_HEATS = 2**15
MAX_TICKS = 10**15

_BUNDLED = Path(__file__).with_name("configs")
_MAX_FILE_BYTES = 2**20

Spread = Annotated[float, Meta(ge=1e-6, le=10)]


class Mutation(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    # The standard deviation of a weight's change; it shrinks geometrically over the run.
    start: Spread = 0.25
    end: Spread = 0.04
    # Changes are mirrored, so that what is learnt in a left bend holds in a right one. This much
    # of the deviation is added to each weight alone.
    asymmetry: Annotated[float, Meta(ge=0, le=10)] = 0.35
    learning_rate: Annotated[float, Meta(gt=0, le=10)] = 0.6
    # "heat" lets every heat count alike, which finds the fastest lap. "generation" weighs rewards
    # as they are, so that one rare crash can outweigh many small gains.
    compare: Literal["heat", "generation"] = "heat"


class TrainConfig(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The settings of a training run, with the keys of a config file."""

    ticks: Annotated[int, Meta(ge=1, le=MAX_TICKS)] = 150_000_000
    population: Annotated[int, Meta(ge=HEAT_SIZE, multiple_of=HEAT_SIZE)] = 256
    episodes: Annotated[int, Meta(ge=1)] = 1  # starts that each driver gets in a generation
    episode_s: Annotated[float, Meta(ge=1, le=600)] = 10.0
    mutation: Mutation = Mutation()
    rewards: Rewards = Rewards()
    handicap: Handicap = Handicap()  # in the heats; trials drive the car itself
    # None takes what suits the car, or what the policy to continue from has.
    sensors: Sensors | None = None
    hidden_layers: HiddenLayers | None = None
    outputs: Outputs | None = None
    decision_interval: DecisionInterval | None = None

    def __post_init__(self) -> None:
        if self.population * self.episodes > MAX_HEATS * HEAT_SIZE:
            raise ValueError(f"population times episodes may be at most {MAX_HEATS * HEAT_SIZE:,}")

    @property
    def groups(self) -> int:
        return self.population // HEAT_SIZE


def load_config(name: TrainConfig | StrPath) -> TrainConfig:
    """Read the settings of a training run: a TOML file, or a bundled name such as `"gpu"`."""
    if isinstance(name, TrainConfig):
        return name
    path = locate(name, _BUNDLED, "config")
    table = read_typed_table(path, _MAX_FILE_BYTES, "config")
    if isinstance(ticks := table.get("ticks"), float) and ticks.is_integer():  # such as 2e9
        table["ticks"] = int(ticks)
    return convert(table, TrainConfig, path)

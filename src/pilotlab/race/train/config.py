"""The settings of a training run, and their TOML file."""

from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from pilotlab.files import StrPath
from pilotlab.files.documents import convert, read_typed_table
from pilotlab.files.reading import locate
from pilotlab.race.sim.car import Car
from pilotlab.race.sim.equipment import Seconds, Share, Variation
from pilotlab.race.sim.handicap import Handicap
from pilotlab.race.sim.layout import DecisionInterval, HiddenLayers, Outputs, Sensors
from pilotlab.race.sim.rules import Rewards, Weight
from pilotlab.race.sim.traffic import Traffic

HEAT_SIZE = 32  # drivers that are compared with each other: one block of cars
MAX_HEATS = 2**15
MAX_TICKS = 10**15
MOST_GUIDED_HEATS = 64  # by default

_BUNDLED = Path(__file__).with_name("configs")
_PRACTICE_TICKS = 30_000_000
_FULL_SIZE_TIME = 3.0  # such a car takes about this much longer to drive its own length
_MOST_PRACTICE_TICKS = 100_000_000
_MAX_FILE_BYTES = 2**20

Settings = TypeVar("Settings", bound=msgspec.Struct)
Spread = Annotated[float, Meta(ge=1e-6, le=10)]
Strength = Annotated[float, Meta(ge=0, le=100)]
Laps = Annotated[int, Meta(ge=1, le=100)]

# For a car whose file gives no ranges. A model car's driver is meant for a real car, of which the
# file is only an estimate. The grip reaches far up, so that no driver leans on sliding tyres.
MODEL_CAR_VARIATION = Variation(
    grip=(0.85, 2.5),
    stiffness=(0.88, 1.15),
    balance=(0.95, 1.05),
    load_transfer=(0.9, 1.3),
    drive=(0.9, 1.1),
    brake=(0.8, 1.05),
    speed_gain=(0.7, 1.6),
    speed_scale=(0.97, 1.1),
    delay_s=(0.0, 0.05),
    steering_lag_s=(0.0, 0.03),
    sensor_noise=(0.0, 0.03),
    margin_m=(0.04, 0.12),
    control_hz=(20.0, 60.0),
)
# Only enough to tell a lucky lap from a sure one; more costs lap time.
FULL_SIZE_VARIATION = Variation(grip=(0.997, 1.003), stiffness=(0.995, 1.005))


class _Usual(NamedTuple):
    """The defaults that depend on the car, by the names of their settings."""

    ticks: int
    scouting: float
    capped: float
    end_on_exits: bool
    end: float
    slowdown: float
    caution: float
    run_on_s: float
    after: float
    pedals: float
    variation: Variation


_MODEL_CAR = _Usual(
    ticks=60_000_000,
    scouting=0.2,
    capped=0.12,
    end_on_exits=False,  # its bends follow each other within seconds
    end=0.007,
    slowdown=0.4,
    caution=1.0,
    run_on_s=10.0,
    after=0.5,
    pedals=-0.2,
    variation=MODEL_CAR_VARIATION,
)
_FULL_SIZE = _Usual(
    ticks=150_000_000,
    scouting=0.0,
    capped=0.0,
    end_on_exits=True,
    end=0.012,
    slowdown=0.8,
    caution=0.0,
    run_on_s=20.0,
    after=0.5,
    pedals=-0.02,
    variation=FULL_SIZE_VARIATION,
)


class Mutation(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    # The standard deviation of a weight's change; it shrinks geometrically over the run.
    start: Spread = 0.1
    end: Spread | None = None  # here and below, None takes what suits the car
    until_lap: Annotated[float, Meta(ge=1, le=10)] = 2.0  # a factor on it, until the first lap
    # Changes are mirrored, so that what is learnt in a left bend holds in a right one. This much
    # of the deviation is added to each weight alone.
    asymmetry: Annotated[float, Meta(ge=0, le=10)] = 0.35
    learning_rate: Annotated[float, Meta(gt=0, le=10)] = 0.6
    slowdown: Annotated[float, Meta(gt=0, le=1)] | None = None  # the share of it left at the end
    whiten: bool = True  # shape the changes to the inputs that champions have seen
    # Once there has been a lap, step by the network's derivatives; see `guide`. That takes the
    # coordinating machine's time for each heat, so None leaves large generations without.
    guided: bool | None = None
    # "heat" lets every heat count alike, which finds the fastest lap. "generation" weighs rewards
    # as they are, so that one rare crash can outweigh many small gains.
    compare: Literal["heat", "generation"] = "heat"
    # How much of the "generation" way is added to the "heat" way, once there has been a lap.
    caution: Annotated[float, Meta(ge=0, le=100)] | None = None


class Shaping(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What heats add to the rewards, in car lengths. Recordings and trials leave it out."""

    steering: Weight = -2.0  # per radian that the steering command moves
    pedals: Weight | None = None  # per full travel of motor or brakes; None takes the car's
    # An episode's last speed counts as if it were held this long, or nothing would be given up in
    # a bend for the straight that follows the episode's end.
    end_speed_s: Annotated[float, Meta(ge=0, le=60)] = 2.0


class Trials(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How champions are tried, and the winner chosen."""

    run_on_s: Annotated[float, Meta(ge=0, le=600)] | None = None  # past the line
    laps: Laps = 10  # in a row, in the car itself
    stress_drives: Annotated[int, Meta(ge=0, le=10_000)] = 16  # in the heats' cars, over all tracks
    stress_laps: Laps = 2
    encounters: Annotated[int, Meta(ge=0, le=100_000)] = 200  # short drives, if there is traffic
    crash_cost: Annotated[float, Meta(ge=0, le=10)] = 0.01  # of the lap time, for each that fails
    after: Share | None = None  # of the budget; until then single laps decide


class PracticeSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Learning by gradients, before any evolution; see `practice`."""

    share: Share | None = None  # of the budget; by default none, unless traffic or a key asks
    cars: Annotated[int, Meta(ge=HEAT_SIZE, le=4096, multiple_of=HEAT_SIZE)] = 512
    episode_s: Annotated[float, Meta(ge=1, le=30)] | None = None
    learning_rate: Annotated[float, Meta(gt=0, le=0.1)] = 0.001
    shake: Annotated[float, Meta(ge=0.01, le=2)] = 0.22  # of the commands, in half full locks
    contact: Weight = -40.0  # for a contact or a stop, which ends the episode
    horizon_s: Annotated[float, Meta(ge=0.1, le=60)] | None = None  # over which rewards fade
    smoothing: Annotated[float, Meta(ge=0, le=100)] = 0.15  # draws a command to its neighbours
    coaching: Strength = 0.0  # draws steering and target speed to those of the `coach`
    leeway: tuple[Strength, Strength] = (0.0, 0.0)  # left by that, at the start and at the end
    passes: Annotated[int, Meta(ge=1, le=16)] = 2  # over each generation's moments
    mirrored: bool = False  # change each weight and its mirror image together
    focus: Annotated[float, Meta(ge=0, le=100)] = 0.0  # turns that a track gains for each failure


class TrainConfig(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The settings of a training run, with the keys of a config file."""

    ticks: Annotated[int, Meta(ge=1, le=MAX_TICKS)] | None = None  # by default, what suits the car
    population: Annotated[int, Meta(ge=HEAT_SIZE, multiple_of=HEAT_SIZE)] = 256
    episodes: Annotated[int, Meta(ge=1)] = 1  # starts that each driver gets in a generation
    episode_s: Annotated[float, Meta(ge=1, le=600)] = 10.0
    focus: Annotated[int, Meta(ge=0, le=100)] = 1  # turns that a track gains for a recent failure
    mutation: Mutation = Mutation()
    rewards: Rewards = Rewards()
    shaping: Shaping = Shaping()
    trials: Trials = Trials()
    handicap: Handicap = Handicap()  # in heats and stress drives, beneath the variation
    practice: PracticeSettings = PracticeSettings()
    traffic: Traffic | None = None  # each heat and each test draws its own
    # None takes what suits the car, or what the policy to continue from has.
    variation: Variation | None = None
    scouting: Share | None = None  # of the episodes, which start slowly anywhere mid-road
    capped: Share | None = None  # of the heats and stress drives, whose car has a speed cap
    end_on_exits: bool | None = None  # start episodes so that they end while gaining speed
    sensors: Sensors | None = None
    hidden_layers: HiddenLayers | None = None
    outputs: Outputs | None = None
    decision_interval: DecisionInterval | None = None
    steering_smoothing_s: Seconds | None = None

    def __post_init__(self) -> None:
        if self.population * self.episodes > MAX_HEATS * HEAT_SIZE:
            raise ValueError(f"population times episodes may be at most {MAX_HEATS * HEAT_SIZE:,}")

    @property
    def groups(self) -> int:
        return self.population // HEAT_SIZE

    def for_car(self, car: Car) -> "TrainConfig":
        """With what suits the car, wherever it leaves a setting open."""
        usual, share = _MODEL_CAR if car.is_model else _FULL_SIZE, 0.0
        if self.traffic or self.practice != PracticeSettings(share=self.practice.share):
            # The rest of a budget for a GPU or a cluster goes to evolution there.
            share = min(_MOST_PRACTICE_TICKS / (self.ticks or 1), 1.0)
        if self.traffic:
            # The widest bodies would hardly fit past a box, and a capped car catches no opponent.
            margin_m = (usual.variation.margin_m[0] / 2, usual.variation.margin_m[1] * 2 / 3)
            usual = usual._replace(
                variation=replace(usual.variation, margin_m=margin_m), capped=0.0
            )
        slower = 1.0 if car.is_model else _FULL_SIZE_TIME
        times = {"episode_s": 5 * slower, "horizon_s": 3 * slower}
        is_wanted = share or self.practice.share
        practice = _filled(self.practice, {"share": share, **times} if is_wanted else {})
        if practice.share == 1:  # its rare failures fall most at the very end
            usual = usual._replace(ticks=round(_PRACTICE_TICKS * slower), after=0.8)
        guided = self.groups * self.episodes <= MOST_GUIDED_HEATS
        return replace(
            _filled(self, usual._asdict()),
            practice=practice,
            mutation=_filled(self.mutation, usual._asdict() | {"guided": guided}),
            shaping=_filled(self.shaping, usual._asdict()),
            trials=_filled(self.trials, usual._asdict()),
            variation=self.variation or car.variation or usual.variation,
        )


def _filled(table: Settings, values: dict[str, Any]) -> Settings:
    return replace(table, **{k: v for k, v in values.items() if getattr(table, k, 0) is None})


def load_config(name: TrainConfig | StrPath) -> TrainConfig:
    """Read the settings of a training run: a TOML file, or a bundled name such as `"gpu"`."""
    if isinstance(name, TrainConfig):
        return name
    path = locate(name, _BUNDLED, "config")
    table = read_typed_table(path, _MAX_FILE_BYTES, "config")
    if isinstance(ticks := table.get("ticks"), float) and ticks.is_integer():  # such as 2e9
        table["ticks"] = int(ticks)
    return convert(table, TrainConfig, path)

"""From what the user asked for, or what a checkpoint holds, to the job that decides a run."""

import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.documents import convert
from pilotlab.kernel.float32 import f32
from pilotlab.race.sim.car import Car, choose_car, load_car
from pilotlab.race.sim.equipment import Variation
from pilotlab.race.sim.layout import Layout
from pilotlab.race.sim.model import build_model, scoring
from pilotlab.race.sim.placing import TrafficPlan
from pilotlab.race.sim.policy import BUNDLED_POLICIES, Policy, load_policy, make_policy
from pilotlab.race.sim.rules import TICK_HZ, Limits
from pilotlab.race.sim.state import Model, Table
from pilotlab.race.sim.traffic import Replay, Traffic
from pilotlab.race.sim.variants import draw_variants, largest
from pilotlab.race.track.model import Track
from pilotlab.race.track.options import MapOptions
from pilotlab.race.train.config import TrainConfig, load_config
from pilotlab.race.train.first_recipe import began_with
from pilotlab.race.train.founder import default_car, default_layout, founder_genome
from pilotlab.race.train.growing import for_traffic, grown
from pilotlab.race.train.imitation import has_side_ways, imitating, laps
from pilotlab.race.train.mirror import mirror_images

MAX_TRACKS = 1000
MAX_SEED = 2**63 - 1
_MIN_ROAD_WIDTHS = 1.25  # of the car
_ALIKE = 1.25  # the most by which a car may be larger or smaller than a driver's own
_LONG_RUN_TICKS = 30_000_000
_MAX_POPULATION_WEIGHTS = 2**29


class Job(NamedTuple):
    """All that decides a run's result."""

    tracks: tuple[Track, ...]
    founder: Policy
    config: TrainConfig
    seed: int

    @property
    def budget(self) -> int:
        """In ticks. A job's config is the one `for_car`, and so has it."""
        assert self.config.ticks
        return self.config.ticks

    def models(self) -> list[Model]:
        """The heats', one for each track: with room for any variant, and ending at a contact."""
        return [model for model, _ in self.models_with_traffic()]

    def models_with_traffic(self) -> Iterator[tuple[Model, TrafficPlan]]:
        config, layout, limits = self.config, self.founder.layout, Limits(contacts=1)
        car = config.handicap.apply(self.founder.car)
        roomy = largest(car, config.variation or Variation())
        rules = scoring(car, config.rewards, limits)._replace(
            per_steering_travel=f32(config.shaping.steering),
            per_pedal_travel=f32(config.shaping.pedals or 0),
            per_end_speed=f32(config.shaping.end_speed_s * config.rewards.progress / car.length_m),
            heat_ticks=f32(round(config.episode_s * TICK_HZ)),
        )
        for track in self.tracks:
            model = build_model(track, roomy, layout, config.rewards, limits)
            plan = TrafficPlan(track, self.founder.car, config.traffic or Traffic(), model.road)
            yield model._replace(scoring=rules, paths=plan.paths), plan

    def variants(self, dice: NDArray[np.float64]) -> Table:
        """Cars for heats and stress drives: the handicapped one, varied."""
        car = self.config.handicap.apply(self.founder.car)
        variation, capped = self.config.variation or Variation(), self.config.capped or 0
        return draw_variants(car, self.founder.layout, variation, dice, capped)


@dataclass(frozen=True, kw_only=True)
class Request:
    """None leaves a choice to the default, or to the run that is being resumed."""

    car: Car | StrPath | None = None
    boost: bool = True  # False takes it from the car
    max_speed_mps: float | None = None  # this and the grip replace the car's
    grip_mps2: float | None = None
    ticks: int | None = None  # replaces the config's
    seed: int | None = None
    config: TrainConfig | StrPath | None = None
    start_from: Policy | StrPath | None = None
    obstacles: int | None = None  # these three replace the config's
    opponents: int | None = None
    replays: tuple[Replay, ...] = ()
    # How named tracks are read, or loaded ones were. The folder notes it, for `saved_options`.
    track_options: MapOptions | None = None

    @cached_property
    def parent(self) -> Policy | None:
        return load_policy(self.start_from) if self.start_from else None


def check_track_count(count: int) -> None:
    if not 1 <= count <= MAX_TRACKS:
        raise InputError(f"training takes from 1 to {MAX_TRACKS:,} tracks, not {count:,}")


def new_job(tracks: Sequence[Track], request: Request) -> Job:
    check_track_count(len(tracks))
    if not 0 <= (request.seed or 0) <= MAX_SEED:
        raise InputError(f"must be from 0 to {MAX_SEED:,}", place="seed")
    config, seed, parent = _config(request, TrainConfig()), int(request.seed or 0), request.parent
    car = _car(request, tracks[0], parent.car if parent else default_car(tracks))
    for track in tracks:
        _check_room(track, car)
    parent = parent or _traffic_driver(config, car)
    layout = _layout(config, parent.layout if parent else default_layout(car))
    if parent and layout != parent.layout:
        raise InputError(
            "the config's sensors, layers or outputs are not the policy's", None, "start_from"
        )
    if config.population * layout.weight_count > _MAX_POPULATION_WEIGHTS:
        raise InputError(f"population times weights may be at most {_MAX_POPULATION_WEIGHTS:,}")
    if config.practice.mirrored and not mirror_images(layout):
        raise InputError("practice.mirrored needs a twin on the other side for every ray")
    config = config.for_car(car)
    # Steering to the open side gives a first lap soon, but keeps a long run off the racing line.
    steers = car.is_model or (config.ticks or 0) < _LONG_RUN_TICKS
    genome = parent.genome() if parent else founder_genome(car, layout, seed, steers)
    junctions = [t for t in tracks if not request.parent and car.is_model and has_side_ways(t)]
    # The bundled traffic driver has met no junction, and practice never finds the way past one.
    if any(not parent or not laps(make_policy(car, layout, genome), t) for t in junctions):
        genome = imitating(genome, tracks, car, layout, seed)
    return Job(
        tuple(tracks), make_policy(car, *_fitted(config, layout, genome, seed)), config, seed
    )


def _traffic_driver(config: TrainConfig, car: Car) -> Policy | None:
    """A bundled one that suits the car, so that the whole budget goes to the traffic."""
    if not config.traffic or any(getattr(config, name) for name in Layout.__struct_fields__):
        return None
    for name in ("f1tenth-traffic", "gt") if car.name != "rally" else ("rally",):
        driver = load_policy(BUNDLED_POLICIES / f"{name}.json")
        sizes = car.length_m / driver.car.length_m, car.width_m / driver.car.width_m
        sees = all(car.scanner.sees(sensor.angle_deg or 0) for sensor in driver.layout.sensors)
        is_alike = all(1 / _ALIKE <= size <= _ALIKE for size in sizes)
        if sees and is_alike and car.is_model == driver.car.is_model:
            return driver
    return None


def _fitted(
    config: TrainConfig, layout: Layout, genome: NDArray[f32], seed: int
) -> tuple[Layout, NDArray[f32]]:
    """With what traffic needs, as far as the config leaves the layout open."""
    wanted = _layout(config, for_traffic(layout)) if config.traffic else layout
    return wanted, genome if wanted == layout else grown(genome, layout, wanted, seed)


def _check_room(track: Track, car: Car) -> None:
    width_m = statistics.median(math.dist(p.gate[:2], p.gate[2:]) for p in track.pieces)
    if width_m < _MIN_ROAD_WIDTHS * car.width_m:
        raise InputError(
            f"its road is {width_m:.2g} m wide, too narrow for the car '{car.name}'"
            f" ({car.width_m:g} m); choose a smaller one, such as `car='f1tenth'`",
            track.name,
        )


def changed_option(job: Job, request: Request) -> str | None:
    """An option of the request that contradicts the job, if any."""
    parent, founder = request.parent, job.founder
    config = _config(request, job.config, job.config.ticks)
    agreement = {
        "`seed=`": request.seed in (None, job.seed),
        "`ticks=`": request.ticks in (None, job.config.ticks),
        "`obstacles=`, `opponents=` or `replay=`": config.traffic == job.config.traffic,
        "`config=`": config.for_car(founder.car) == job.config or began_with(job.config, config),
        "`boost=False`": request.boost or not founder.car.boost_mps2,
        "`max_speed=`": request.max_speed_mps in (None, founder.car.top_speed_mps),
        "`grip=`": request.grip_mps2 in (None, founder.car.grip_mps2),
        "`car=`": _car(request, job.tracks[0], founder.car) == founder.car,
        "`start_from=`": not parent or _is_founder(parent, job),
    }
    return next((option for option, agrees in agreement.items() if not agrees), None)


def _is_founder(parent: Policy, job: Job) -> bool:
    if parent.layout != _layout(job.config, parent.layout):
        return False
    _, genome = _fitted(job.config, parent.layout, parent.genome(), job.seed)
    return genome.tobytes() == job.founder.genome().tobytes()


def _config(request: Request, default: TrainConfig, ticks: int | None = None) -> TrainConfig:
    fields = msgspec.to_builtins(load_config(request.config or default))
    if (ticks := request.ticks if ticks is None else ticks) is not None:
        fields["ticks"] = ticks
    traffic = msgspec.to_builtins(Traffic()) | (fields["traffic"] or {})
    given = {"obstacles": request.obstacles, "opponents": request.opponents}
    traffic |= {key: count for key, count in given.items() if count is not None}
    traffic["replays"] = msgspec.to_builtins(request.replays) or traffic["replays"]
    traffic["opponents"] = max(traffic["opponents"], len(traffic["replays"]))
    fields["traffic"] = traffic if traffic["obstacles"] or traffic["opponents"] else None
    return convert(fields, TrainConfig)


def _car(request: Request, track: Track, default: Car) -> Car:
    car = convert(msgspec.to_builtins(load_car(request.car or default)), Car)
    car = choose_car(track, car, max_speed_mps=request.max_speed_mps, grip_mps2=request.grip_mps2)
    return car if request.boost else car.without_boost()


def _layout(config: TrainConfig, default: Layout) -> Layout:
    fields = {name: getattr(config, name) for name in Layout.__struct_fields__}
    chosen = {name: value for name, value in fields.items() if value is not None}
    return convert(msgspec.to_builtins(default) | msgspec.to_builtins(chosen), Layout, "`config=`")

"""A policy on trial: laps, contacts and the ratio to the ideal lap, also under stress."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain

import msgspec
import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.kernel.jit import thread_count
from pilotlab.race.lab.driving import entrants
from pilotlab.race.record.logs import MAX_TICKS
from pilotlab.race.record.recorder import MAX_LAPS
from pilotlab.race.record.replays import ReplayOption, choose_traffic
from pilotlab.race.route.racing import plan_racing_line
from pilotlab.race.sim.car import Car
from pilotlab.race.sim.drive import Drive, drive_noise_key
from pilotlab.race.sim.handicap import Handicap
from pilotlab.race.sim.model import build_model, with_car
from pilotlab.race.sim.placing import TrafficPlan
from pilotlab.race.sim.policy import Policy
from pilotlab.race.sim.rules import MEETINGS, TICK_HZ, Limits, Rewards, Status
from pilotlab.race.sim.starts import standing_start
from pilotlab.race.sim.state import (
    Model,
    StartRow,
    Table,
)
from pilotlab.race.sim.traffic import Traffic
from pilotlab.race.track.load import listed
from pilotlab.race.track.model import Track
from pilotlab.race.track.options import PlacesOption, PointOption, StartOption, map_options

MAX_PLACEMENTS = 10_000
STRESSES = {
    "grip 90%": Handicap(grip=0.9),
    "grip 80%": Handicap(grip=0.8),
    "delay 33 ms": Handicap(delay_ticks=2),
    "delay 67 ms": Handicap(delay_ticks=4),
    "noise 0.05": Handicap(sensor_noise=0.05),
    "noise 0.15": Handicap(sensor_noise=0.15),
    "all, mildly": Handicap(grip=0.9, delay_ticks=2, sensor_noise=0.05),
}


class Outcome(msgspec.Struct, frozen=True, kw_only=True):
    """One drive from the standing start. It is the drive that `race record` would record."""

    clean: bool  # every lap was driven, without contact
    laps: int
    lap_s: float | None  # the first
    lap_times_s: tuple[float, ...]
    contacts: int  # ticks in which it touched anything
    wall_contacts: int
    obstacle_contacts: int
    opponent_contacts: int
    rear_contacts: int  # those with an opponent that was behind
    overtakes: int
    overtaken: int
    first_contact_m: float | None  # along the track from the start
    progress_m: float
    status: Status


class TrackOutcome(Outcome, frozen=True, kw_only=True):
    track: str
    traffic_seed: int | None  # None without traffic
    ideal_lap_s: float | None
    ratio: float | None  # `lap_s` over `ideal_lap_s`
    no_ideal_reason: str | None
    stress: dict[str, Outcome]


class Evaluation(msgspec.Struct, frozen=True):
    """How a policy did: `tracks` has each drive's outcome, and `clean` counts the clean ones."""

    policy_hash: str  # with the car that drove
    car: str
    clean: int
    stress_clean: dict[str, int]
    tracks: list[TrackOutcome]

    def __repr__(self) -> str:
        return f"<Evaluation: clean on {self.clean} of {len(self.tracks)}, with {self.car!r}>"


def evaluate(
    policy: Policy | StrPath,
    tracks: Track | StrPath | Sequence[Track | StrPath],
    *,
    laps: int = 1,
    stress: bool | Mapping[str, Handicap] = False,
    ideal: bool = True,
    obstacles: int = 0,
    opponents: int = 0,
    replay: ReplayOption = None,
    traffic_seed: int = 0,
    placements: int = 1,
    car: Car | StrPath | None = None,
    max_speed: float | None = None,
    grip: float | None = None,
    start: StartOption = None,
    reverse: bool = False,
    despeckle: bool = False,
    close_gaps: float | None = None,
    finish: PointOption = None,
    via: PlacesOption = None,
    wall: PlacesOption = None,
    threads: int | None = None,
    on_track: Callable[[TrackOutcome], None] | None = None,
) -> Evaluation:
    """Drive a policy on each track, and list its laps, contacts and ratio to the ideal lap.

    `stress=True` drives each again with less grip, more delay and more sensor noise; it may also be
    your own `{"name": Handicap(...)}`. `ideal=False` plans no ideal laps.
    The traffic, the car and the track options are as in `drive`. `placements` drives each track
    that many times, with the traffic of `traffic_seed` and of the seeds after it.
    """
    if not 1 <= laps <= MAX_LAPS:
        raise InputError(f"must be from 1 to {MAX_LAPS:,}", place="laps")
    traffic = choose_traffic(obstacles, opponents, replay, traffic_seed)
    if not 1 <= placements <= MAX_PLACEMENTS:
        raise InputError(f"must be from 1 to {MAX_PLACEMENTS:,}", place="placements")
    if placements > 1 and not traffic:
        raise InputError("needs `obstacles=`, `opponents=` or `replay=`", place="placements")
    options = map_options(start, reverse, despeckle, close_gaps, finish, via, wall)
    roads, policy = entrants(listed(tracks), policy, options, car, max_speed, grip)
    handicaps = STRESSES if stress is True else stress or {}
    cars = {name: handicap.apply(policy.car) for name, handicap in handicaps.items()}
    outcomes = []
    pool = ThreadPoolExecutor(thread_count(threads))
    try:
        trial = partial(_try_track, policy, cars, laps, ideal, traffic, placements)
        for outcome in chain.from_iterable(pool.map(trial, roads)):
            outcomes.append(outcome)
            if on_track:
                on_track(outcome)
    finally:
        pool.shutdown(cancel_futures=True)
    return Evaluation(
        policy_hash=policy.content_hash(),
        car=policy.car.name,
        clean=sum(outcome.clean for outcome in outcomes),
        stress_clean={name: sum(row.stress[name].clean for row in outcomes) for name in cars},
        tracks=outcomes,
    )


def _try_track(
    policy: Policy,
    stressed: Mapping[str, Car],
    laps: int,
    ideal: bool,
    traffic: Traffic,
    placements: int,
    track: Track,
) -> list[TrackOutcome]:
    largest = max([policy.car, *stressed.values()], key=lambda car: car.length_m)
    model = build_model(track, largest, policy.layout, Rewards(), Limits(laps=laps))
    plan, genome = TrafficPlan(track, policy.car, traffic, model.road), policy.genome()
    model = model._replace(paths=plan.paths)
    seeds = range(traffic.seed, traffic.seed + placements)

    def drives(car: Car) -> list[Outcome]:
        own, start = with_car(model, car, policy.layout), standing_start(track, car, model.road)
        noise_key = drive_noise_key(car.noise_seed)
        placed = plan.draw(start.repeat(placements), seeds)
        return [_outcome(own, genome, start[0], noise_key, bodies) for bodies in placed]

    plain, stress = drives(policy.car), {name: drives(car) for name, car in stressed.items()}
    line = plan_racing_line(track, policy.car, fastest=True) if ideal else None
    ideal_lap_s = line.lap_s if line else None
    return [
        TrackOutcome(
            **msgspec.structs.asdict(outcome),
            track=track.name,
            traffic_seed=seeds[number] if traffic else None,
            ideal_lap_s=ideal_lap_s,
            ratio=outcome.lap_s / ideal_lap_s if outcome.lap_s and ideal_lap_s else None,
            no_ideal_reason=line.reason if line else None,
            stress={name: outcomes[number] for name, outcomes in stress.items()},
        )
        for number, outcome in enumerate(plain)
    ]


def _outcome(
    model: Model, genome: NDArray[np.float32], start: StartRow, noise_key: int, bodies: Table
) -> Outcome:
    drive, first_contact_m = Drive(model, genome, start, noise_key, bodies), None
    drive.advance(MAX_TICKS)
    if drive["contacts"]:  # the same drive again, under the rule that a contact ends it
        scoring = model.scoring._replace(max_contacts=np.int32(1))
        again = Drive(model._replace(scoring=scoring), genome, start, noise_key, bodies)
        again.advance(MAX_TICKS)
        first_contact_m = again["progress"]
    lap_times_s = tuple(ticks / TICK_HZ for ticks in drive.lap_ticks)
    return Outcome(
        clean=drive.status == "finished" and not drive["contacts"],
        laps=drive["laps"],
        lap_s=lap_times_s[0] if lap_times_s else None,
        lap_times_s=lap_times_s,
        contacts=drive["contacts"],
        **{name: drive[name] for name in MEETINGS},
        first_contact_m=first_contact_m,
        progress_m=drive["progress"],
        status=drive.status,
    )

"""A champion's endurance test: many laps in its own car, and shorter drives in varied ones.

With traffic, many encounters follow: drives that are just long enough to meet and pass it.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.float32 import f32
from pilotlab.kernel.streams import stream_key, uniforms
from pilotlab.race.sim.drive import drive_noise_key
from pilotlab.race.sim.rules import TICK_HZ
from pilotlab.race.sim.state import Model, StartRow, Table
from pilotlab.race.sim.variants import CAP_DIE, DICE, with_variant
from pilotlab.race.train.config import Trials
from pilotlab.race.train.curriculum import TrackStarts
from pilotlab.race.train.job import Job
from pilotlab.race.train.trial import Stint, drive_stint

_ENCOUNTER_S = {True: 8, False: 24}  # for a model car or not
_BUDGET_SHARE = 0.05  # that one champion's tests may take
_USUAL_PACE = 0.4  # of the top speed, to guess a lap's ticks
_FEWEST_LAPS = 3
_ENDLESS_LAPS = 1000


class Test(NamedTuple):
    """One drive, without its driver."""

    track: int
    varied: bool
    model: Model
    start: StartRow
    noise_key: int
    laps: int
    bodies: Table  # BODY
    ticks: int | None = None  # of an encounter

    def drive(self, genome: NDArray[f32]) -> Stint:
        return drive_stint(
            self.model, genome, self.start, self.noise_key, self.laps, self.bodies, self.ticks
        )


def plan_tests(
    job: Job,
    rules: Trials,
    own_models: Sequence[Model],
    heat_models: Sequence[Model],
    track_starts: Sequence[TrackStarts],
    purpose: str,
) -> Iterator[Test]:
    """The same `purpose` gives the same cars and starts, so that champions compare fairly."""
    noise_key = drive_noise_key(job.founder.car.noise_seed)
    for track, (model, starts) in enumerate(zip(own_models, track_starts, strict=True)):
        laps = _laps(model, rules.laps)
        yield Test(track, False, model, starts.standing[0], noise_key, laps, starts.own_traffic())
    drives, encounters = (
        -(-wanted // len(heat_models)) * len(heat_models)  # as many on each
        for wanted in (rules.stress_drives, rules.encounters * bool(job.config.traffic))
    )
    count, seconds = drives + encounters, _ENCOUNTER_S[job.founder.car.is_model]
    dice = uniforms(stream_key(job.seed, "stress", purpose), count * (DICE + 2))
    dice = dice.reshape(count, DICE + 2)
    if 0 < (job.config.capped or 0) < 1:  # or chance might leave none of so few drives capped
        dice[:drives, CAP_DIE] = _evenly(dice[:drives, CAP_DIE])
    for number, variant in enumerate(job.variants(dice[:, :DICE])):
        track, (place, noise) = number % len(heat_models), dice[number, DICE:]
        standing, stations, *_ = starts = track_starts[track]
        places = stations if len(stations) else standing
        model, start = with_variant(heat_models[track], variant), places[int(place * len(places))]
        key, ahead = int(noise * 2**53), np.array([start])
        if number < drives:
            (bodies,) = starts.traffic.draw(ahead, [key])
            yield Test(track, True, model, start, key, _laps(model, rules.stress_laps), bodies)
        else:
            (bodies,) = starts.traffic_ahead(ahead, key, seconds)
            laps = _laps(model, _ENDLESS_LAPS)
            yield Test(track, True, model, start, key, laps, bodies, seconds * TICK_HZ)


def _evenly(dice: NDArray[np.float64]) -> NDArray[np.float64]:
    """Evenly spaced from 0 to 1, in the order of the dice."""
    return (dice.argsort(kind="stable").argsort() + 0.25) / max(len(dice), 1)


def _laps(model: Model, wanted: int) -> int:
    return 1 if model.road.is_open else wanted


def affordable(job: Job, models: Sequence[Model]) -> Trials:
    """The config's tests, cut down where they would crowd the heats out of a small budget."""
    rules, speed_mps = job.config.trials, _USUAL_PACE * job.founder.car.top_speed_mps
    lap_ticks = math.fsum(float(model.road.length) for model in models) / speed_mps * TICK_HZ
    laps = rules.laps + rules.stress_laps * rules.stress_drives / len(models)
    ticks = laps * lap_ticks + encounter_ticks(job, rules)
    share = min(_BUDGET_SHARE * job.budget / ticks, 1)
    return msgspec.structs.replace(
        rules,
        laps=max(int(share * rules.laps), min(rules.laps, _FEWEST_LAPS)),
        stress_drives=int(share * rules.stress_drives),
        encounters=int(share * rules.encounters),
    )


def encounter_ticks(job: Job, rules: Trials) -> int:
    seconds = _ENCOUNTER_S[job.founder.car.is_model]
    return rules.encounters * seconds * TICK_HZ if job.config.traffic else 0

"""One generation after another, as a pure function from state to state."""

import math
import time
from collections.abc import Sequence
from fractions import Fraction
from itertools import compress
from typing import NamedTuple

import msgspec
import numpy as np

from pilotlab.kernel.streams import stream_key
from pilotlab.race.sim.drive import drive_noise_key
from pilotlab.race.sim.model import with_car
from pilotlab.race.sim.policy import Policy, Training, make_policy
from pilotlab.race.sim.rules import TICK_HZ
from pilotlab.race.sim.starts import standing_start, station_starts
from pilotlab.race.sim.state import Model
from pilotlab.race.train.curriculum import Lessons, TrackStarts, first_lessons, learn, plan_heats
from pilotlab.race.train.history import Generation
from pilotlab.race.train.job import Job
from pilotlab.race.train.population import Distribution
from pilotlab.race.train.rollout import Heats, Rollouts
from pilotlab.race.train.strategy import Strategy, StrategyState
from pilotlab.race.train.trial import Stint, Trial, drive_stint, drive_trial

_HEAT_TICKS_PER_TRIAL_TICK = 20  # so single laps take at most a twentieth of the budget
# The fastest single lap is often a lucky one, by a driver that crashes on the next.
_STINT_LAPS = 3
_FRAGILE_HANDICAP = Fraction(102, 100)


class Contender(msgspec.Struct, frozen=True):
    """A champion, and how its trials went."""

    policy: Policy
    lap_ticks: tuple[int | None, ...]  # of its clean lap on each track
    progress: float
    fragile: int = 0  # tracks on which it laps cleanly, but not `_STINT_LAPS` times in a row

    def merit(self) -> tuple[int, float, Fraction]:
        """Tracks lapped first, then progress on the others, then speed, each track alike."""
        laps = [ticks for ticks in self.lap_ticks if ticks]
        return len(laps), self.progress, -math.prod(laps) * _FRAGILE_HANDICAP**self.fragile

    def beats(self, other: "Contender | None") -> bool:
        return other is None or self.merit() > other.merit()

    @property
    def lap_s(self) -> float | None:
        return self.lap_ticks[0] / TICK_HZ if self.lap_ticks[0] else None


class Tally(msgspec.Struct, frozen=True):
    generation: int = 0
    ticks: int = 0
    trial_ticks: int = 0  # that the latest trial's single laps took
    next_trial_at: int = 0
    first_lap_ticks: int | None = None
    rollout_cpu_s: float = 0.0
    best: Contender | None = None
    done: bool = False


class State(NamedTuple):
    search: StrategyState
    lessons: tuple[Lessons, ...]
    tally: Tally


def heat_models(job: Job) -> list[Model]:
    """One for each track, with the config's handicap."""
    car = job.config.handicap.apply(job.founder.car)
    return job._replace(founder=msgspec.structs.replace(job.founder, car=car, hash=None)).models()


class Evolution:
    def __init__(self, job: Job) -> None:
        self.job, self.models = job, heat_models(job)
        car = job.founder.car
        # The heats' wall index covers a body at least as large, so it serves the trials too.
        self._trial_models = [with_car(model, car, job.founder.layout) for model in self.models]
        self._strategy = Strategy(job.founder.layout, job.config.mutation)
        self._track_starts = [
            TrackStarts(
                standing_start(track, car, model.road),
                station_starts(track, car, model.road),
                car.top_speed_mps,
            )
            for track, model in zip(job.tracks, self.models, strict=True)
        ]

    def first_state(self) -> State:
        genome = self.job.founder.genome()
        lessons = tuple(first_lessons(track_starts) for track_starts in self._track_starts)
        return State(StrategyState(genome, np.zeros_like(genome), genome), lessons, Tally())

    def warm_up(self, rollouts: Rollouts) -> None:
        """Compile everything with a tick's work, so that no timing includes it."""
        state = self.first_state()
        distribution, heats = self.plan(state)
        scores = rollouts.start(distribution, heats._replace(ticks=1))()
        self._strategy.tell(state.search, distribution, scores.rewards)
        drive_trial(
            self._trial_models[0], state.search.champion, self._track_starts[0].standing[0], 0
        )

    def _is_last(self, tally: Tally) -> bool:
        """Another generation, with its trial and the final one, might not fit in the budget."""
        config = self.job.config
        most = config.population * config.episodes * round(config.episode_s * TICK_HZ)
        return tally.ticks + most + 2 * (1 + _STINT_LAPS) * tally.trial_ticks > config.ticks

    def champion(self, state: State, device: str) -> Policy:
        job, tally = self.job, state.tally
        names = tuple(track.name for track in job.tracks)
        training = Training(device, names, job.seed, tally.generation, tally.ticks)
        return make_policy(job.founder.car, job.founder.layout, state.search.champion, training)

    def plan(self, state: State) -> tuple[Distribution, Heats]:
        job, number = self.job, state.tally.generation
        spread = self._strategy.spread(state.tally.ticks / job.config.ticks)
        distribution = self._strategy.ask(state.search, spread, stream_key(job.seed, number))
        return distribution, plan_heats(
            job.config, self._track_starts, state.lessons, job.seed, number
        )

    def advance(self, state: State, rollouts: Rollouts) -> tuple[State, Generation]:
        """The previous champion has its trial while the heats run."""
        distribution, heats = self.plan(state)
        finish = rollouts.start(distribution, heats)
        tried = None
        if state.tally.ticks >= state.tally.next_trial_at:
            state, tried = self.try_champion(state, rollouts.device)
        scores = finish()
        tally = msgspec.structs.replace(
            state.tally,
            generation=state.tally.generation + 1,
            ticks=state.tally.ticks + scores.ticks,
            rollout_cpu_s=state.tally.rollout_cpu_s + scores.cpu_s,
        )
        search = self._strategy.tell(state.search, distribution, scores.rewards)
        state = State(search, state.lessons, tally)
        if self._is_last(tally):
            state, tried = self.try_champion(state, rollouts.device)
            state = state._replace(tally=msgspec.structs.replace(state.tally, done=True))
        return state, Generation(
            generation=state.tally.generation,
            ticks=state.tally.ticks,
            mean_reward=round(float(scores.rewards.mean(dtype=float)), 3),
            best_reward=round(float(scores.rewards.max()), 3),
            progress=round(tried.progress, 4) if tried else None,
            lap_s=_rounded_lap(tried),
            best_lap_s=_rounded_lap(state.tally.best),
        )

    def try_champion(self, state: State, device: str) -> tuple[State, Contender]:
        policy, began = self.champion(state, device), time.thread_time()
        genome, noise_key = policy.genome(), drive_noise_key(policy.car.noise_seed)
        drives = [
            (model, genome, track_starts.standing[0], noise_key)
            for model, track_starts in zip(self._trial_models, self._track_starts, strict=True)
        ]
        trials = [drive_trial(*drive) for drive in drives]
        progress = math.fsum(trial.progress for trial in trials) / len(trials)
        tried, stints = Contender(policy, tuple(trial.lap_ticks for trial in trials), progress), []
        if tried.beats(state.tally.best):
            stints = [
                drive_stint(*drive, _STINT_LAPS) for drive in compress(drives, tried.lap_ticks)
            ]
            tried = msgspec.structs.replace(tried, fragile=sum(not stint.clean for stint in stints))
        lessons = tuple(
            learn(old, trial, self.job.config.episode_s)
            for old, trial in zip(state.lessons, trials, strict=True)
        )
        tally = _count_trials(state.tally, trials, stints, tried, time.thread_time() - began)
        return State(state.search, lessons, tally), tried


def _count_trials(
    tally: Tally, trials: Sequence[Trial], stints: Sequence[Stint], tried: Contender, cpu_s: float
) -> Tally:
    spent = sum(trial.ticks for trial in trials)
    ticks = tally.ticks + spent
    return msgspec.structs.replace(
        tally,
        ticks=ticks + sum(stint.ticks for stint in stints),
        trial_ticks=spent,
        next_trial_at=ticks + _HEAT_TICKS_PER_TRIAL_TICK * spent,
        first_lap_ticks=tally.first_lap_ticks or (ticks if tried.lap_s else None),
        rollout_cpu_s=tally.rollout_cpu_s + cpu_s,
        best=tried if tried.beats(tally.best) else tally.best,
    )


def _rounded_lap(driver: Contender | None) -> float | None:
    return round(driver.lap_s, 3) if driver and driver.lap_s else None

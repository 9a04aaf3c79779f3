"""One generation after another, as a pure function from state to state."""

import math
import time
from fractions import Fraction
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.streams import stream_key
from pilotlab.race.sim.model import with_car
from pilotlab.race.sim.policy import Policy, Training, make_policy
from pilotlab.race.sim.rules import TICK_HZ
from pilotlab.race.sim.starts import standing_start, station_starts
from pilotlab.race.train.config import Trials
from pilotlab.race.train.curriculum import Lessons, TrackStarts, first_lessons, learn, plan_heats
from pilotlab.race.train.guide import GLIMPSES, group_gradient
from pilotlab.race.train.history import Generation
from pilotlab.race.train.job import Job
from pilotlab.race.train.population import Distribution
from pilotlab.race.train.rollout import Heats, Rollouts, Scores
from pilotlab.race.train.sharing import Mapper
from pilotlab.race.train.strategy import Strategy, StrategyState
from pilotlab.race.train.stress import Test, affordable, encounter_ticks, plan_tests
from pilotlab.race.train.trial import drive_trial

_HEAT_TICKS_PER_TRIAL_TICK = 20  # so single laps take at most a twentieth of the budget
_HEAT_TICKS_PER_STRESS_TICK = 10
_WORTH_WATCHING = 0.8  # of a lap; until then coarse changes do more than whitened ones


class Contender(msgspec.Struct, frozen=True):
    """A champion, and how its trials went."""

    policy: Policy
    lap_ticks: tuple[int | None, ...]  # of its clean lap on each track
    progress: float
    # Endurance tests that it failed. Failing in its own car counts as failing all of that track's.
    fragile: int = 0

    def merit(self, crash_cost: float) -> tuple[int, float, Fraction]:
        """Tracks lapped first, then progress on the others, then speed, each track alike."""
        laps = [ticks for ticks in self.lap_ticks if ticks]
        slower = (1 + Fraction(str(crash_cost))) ** self.fragile
        return len(laps), self.progress, -math.prod(laps) * slower

    def beats(self, other: "Contender | None", crash_cost: float) -> bool:
        return other is None or self.merit(crash_cost) > other.merit(crash_cost)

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


class Evolution:
    def __init__(self, job: Job) -> None:
        built = list(job.models_with_traffic())
        self.job, self.models = job, [model for model, _ in built]
        car = job.founder.car
        # The heats' wall index covers a body at least as large, so it serves the trials too.
        self._trial_models = [with_car(model, car, job.founder.layout) for model in self.models]
        self._strategy = Strategy(job.founder.layout, job.config.mutation)
        self._track_starts = [
            TrackStarts(
                standing_start(track, car, model.road),
                station_starts(track, car, model.road),
                car.top_speed_mps,
                plan,
            )
            for track, (model, plan) in zip(job.tracks, built, strict=True)
        ]
        self._rules = affordable(job, self.models)
        self._tests = self.tests(self._rules, "choosing")
        varied = [test for test in self._tests if test.varied]
        self._stress_drives = len(varied) // len(job.tracks)
        self._lapped_drives = sum(not test.ticks for test in varied) // len(job.tracks)

    def tests(self, rules: Trials, purpose: str) -> list[Test]:
        models = self._trial_models, self.models
        return list(plan_tests(self.job, rules, *models, self._track_starts, purpose))

    def first_state(self) -> State:
        lessons = tuple(first_lessons(track_starts) for track_starts in self._track_starts)
        return State(self._strategy.first_state(self.job.founder.genome()), lessons, Tally())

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
        laps = 1 + self._rules.laps + self._lapped_drives * self._rules.stress_laps
        most += 2 * encounter_ticks(self.job, self._rules)
        return tally.ticks + most + 2 * laps * tally.trial_ticks > self.job.budget

    def champion(self, state: State, device: str) -> Policy:
        job, tally = self.job, state.tally
        names = tuple(track.name for track in job.tracks)
        training = Training(device, names, job.seed, tally.generation, tally.ticks)
        return make_policy(job.founder.car, job.founder.layout, state.search.champion, training)

    def plan(self, state: State) -> tuple[Distribution, Heats]:
        job, number = self.job, state.tally.generation
        spread = self._strategy.spread(state.tally.ticks / job.budget)
        spread *= 1 if state.tally.first_lap_ticks else job.config.mutation.until_lap
        distribution = self._strategy.ask(state.search, spread, stream_key(job.seed, number))
        heats = plan_heats(job, self._track_starts, state.lessons, number)
        is_guided = job.config.mutation.guided and state.tally.first_lap_ticks
        return distribution, heats._replace(glimpses=GLIMPSES if is_guided else 0)

    def advance(
        self, state: State, rollouts: Rollouts, each: Mapper = map
    ) -> tuple[State, Generation]:
        """The previous champion has its trial while the heats run. `each` runs the guide."""
        distribution, heats = self.plan(state)
        finish = rollouts.start(distribution, heats)
        tried = None
        if state.tally.ticks >= state.tally.next_trial_at:
            state, tried = self.try_champion(state, rollouts.device)
        scores, gradient = finish(), None
        if heats.glimpses:
            gradient = self._guide(distribution, scores, each)
        lapped = state.tally.first_lap_ticks is not None
        share_done = min((state.tally.ticks + scores.ticks) / self.job.budget, 1.0)
        search = self._strategy.tell(
            state.search, distribution, scores.rewards, share_done, lapped, gradient
        )
        return self._end_generation(state._replace(search=search), scores, tried, rollouts.device)

    def _end_generation(
        self, state: State, scores: Scores, tried: Contender | None, device: str
    ) -> tuple[State, Generation]:
        tally = msgspec.structs.replace(
            state.tally,
            generation=state.tally.generation + 1,
            ticks=state.tally.ticks + scores.ticks,
            rollout_cpu_s=state.tally.rollout_cpu_s + scores.cpu_s,
        )
        state = state._replace(tally=tally)
        if self._is_last(tally):
            state, tried = self.try_champion(state, device, last=True)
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

    def _guide(
        self, distribution: Distribution, scores: Scores, each: Mapper
    ) -> NDArray[np.float64]:
        """The heats' gradients, added in order."""
        groups, episodes, lanes = scores.rewards.shape
        leads = self._strategy.leads(scores.rewards.reshape(-1, 1, lanes), lapped=True)
        leads = leads.reshape(groups, episodes, -1)
        setting = self.job.founder.layout, self.models[0].brain.channels, distribution

        def of_group(group: int) -> NDArray[np.float64]:
            return group_gradient(*setting, group, scores.glimpses[group], leads[group])

        return sum(each(of_group, range(groups)), np.zeros(len(distribution.centre)))

    def try_champion(
        self, state: State, device: str, last: bool = False
    ) -> tuple[State, Contender]:
        policy, began = self.champion(state, device), time.thread_time()
        genome, config, tally = policy.genome(), self.job.config, state.tally
        trials = [
            drive_trial(t.model, genome, t.start, t.noise_key, config.trials.run_on_s or 0)
            for t in self._tests
            if not t.varied
        ]
        progress = math.fsum(trial.progress for trial in trials) / len(trials)
        tried = Contender(policy, tuple(trial.lap_ticks for trial in trials), progress)
        # The founder is tested too, so that a run which goes on from a policy never ranks lower.
        is_late = tally.ticks >= (config.trials.after or 0) * self.job.budget
        if last or not tally.generation or is_late:
            tried, own_ticks, stress_ticks = self._test(tried, tally.best)
        else:
            untested = (1 + self._stress_drives) * sum(map(bool, tried.lap_ticks))
            tried, own_ticks, stress_ticks = msgspec.structs.replace(tried, fragile=untested), 0, 0
        spent = sum(trial.ticks for trial in trials)
        ticks = tally.ticks + spent
        wait = _HEAT_TICKS_PER_TRIAL_TICK * spent + _HEAT_TICKS_PER_STRESS_TICK * stress_ticks
        tally = msgspec.structs.replace(
            tally,
            ticks=ticks + own_ticks + stress_ticks,
            trial_ticks=spent,
            next_trial_at=ticks + wait,
            first_lap_ticks=tally.first_lap_ticks or (ticks if tried.lap_s else None),
            rollout_cpu_s=tally.rollout_cpu_s + time.thread_time() - began,
            best=tried if tried.beats(tally.best, config.trials.crash_cost) else tally.best,
        )
        lessons = tuple(
            learn(old, trial, config.episode_s, bool(config.end_on_exits))
            for old, trial in zip(state.lessons, trials, strict=True)
        )
        search = state.search
        if progress > _WORTH_WATCHING:
            search = self._strategy.watch(search, np.vstack([trial.units for trial in trials]))
        return State(search, lessons, tally), tried

    def _test(self, tried: Contender, best: Contender | None) -> tuple[Contender, int, int]:
        """With its failures counted, and the ticks spent in its own car and in varied ones.

        The fastest single lap is often a lucky one, by a driver that crashes on the next.
        """
        cost, genome = self.job.config.trials.crash_cost, tried.policy.genome()
        open_tracks = {track for track, ticks in enumerate(tried.lap_ticks) if ticks}
        own_ticks = stress_ticks = 0
        if not tried.beats(best, cost):
            return tried, 0, 0
        for test in self._tests:
            if test.varied and not tried.beats(best, cost):
                break
            if test.track not in open_tracks:
                continue
            stint = test.drive(genome)
            stress_ticks += stint.ticks * test.varied
            own_ticks += stint.ticks * (not test.varied)
            if not stint.clean:
                failures = 1 if test.varied else 1 + self._stress_drives
                tried = msgspec.structs.replace(tried, fragile=tried.fragile + failures)
                if not test.varied:
                    open_tracks.remove(test.track)
        return tried, own_ticks, stress_ticks


def _rounded_lap(driver: Contender | None) -> float | None:
    return round(driver.lap_s, 3) if driver and driver.lap_s else None

"""A run that begins with practice, and evolves for what is left of its budget."""

import msgspec

from pilotlab.race.sim.rules import TICK_HZ
from pilotlab.race.train.evolution import Evolution, State, Tally
from pilotlab.race.train.history import Generation
from pilotlab.race.train.job import Job
from pilotlab.race.train.practice import Practice
from pilotlab.race.train.rollout import Rollouts
from pilotlab.race.train.sharing import Mapper

_AVERAGING = 0.7  # of the champion, which is steadier than the latest weights


class Practising(Evolution):
    """Practice is on this machine's CPU, as trials are, so the device still changes no result."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._practice = Practice(job, self.models, self._track_starts)
        self._until = (job.config.practice.share or 0) * job.budget

    def warm_up(self, rollouts: Rollouts) -> None:
        if self._until < self.job.budget:
            super().warm_up(rollouts)

    def advance(
        self, state: State, rollouts: Rollouts, each: Mapper = map
    ) -> tuple[State, Generation]:
        if state.tally.ticks >= self._until and self._until < self.job.budget:
            return super().advance(state, rollouts, each)
        tried = None
        if state.tally.ticks >= state.tally.next_trial_at:
            state, tried = self.try_champion(state, rollouts.device)
        search, tally = state.search, state.tally
        centre, memory, scores = self._practice.lesson(
            search.centre, search.practice, tally.generation, min(tally.ticks / self._until, 1.0)
        )
        champion = _AVERAGING * search.champion + (1 - _AVERAGING) * centre
        search = search._replace(centre=centre, champion=champion, practice=memory)
        return self._end_generation(state._replace(search=search), scores, tried, rollouts.device)

    def _is_last(self, tally: Tally) -> bool:
        config, settings = self.job.config, self.job.config.practice
        more = settings.cars * (settings.episode_s or 0) - config.population * config.episode_s
        more = max(round(more * TICK_HZ), 0) * (tally.ticks < self._until)
        return super()._is_last(msgspec.structs.replace(tally, ticks=tally.ticks + more))


def new_evolution(job: Job) -> Evolution:
    return Practising(job) if job.config.practice.share else Evolution(job)

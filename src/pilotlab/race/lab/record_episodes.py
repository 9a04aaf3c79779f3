"""A Gymnasium wrapper that writes the black box of any agent's episodes."""

import warnings
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import gymnasium
import msgspec
import numpy as np
from gymnasium.spaces import flatdim, flatten

from pilotlab.blackbox.episode_wrapper import EpisodeWrapper
from pilotlab.blackbox.writer import write_recording
from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.race.lab.course import Cars, Episode
from pilotlab.race.lab.env import RaceEnv
from pilotlab.race.record import logs
from pilotlab.race.record.sampler import Sampler, as_agent_sample, summarise
from pilotlab.race.record.samples import MAX_OBSERVATION
from pilotlab.race.sim.drive import Gauges
from pilotlab.race.sim.rules import RULES_VERSION, TICK_HZ

Observation = tuple[float, ...]

_BATCH = 64  # samples that are written together
_MAX_NAME = 1000
_MAX_VALUE = 1e30


class RecordEpisodes(EpisodeWrapper):
    """Write `folder/episode-000000.mcap`, and so on, with a sample for each step.

    Put it outside all other wrappers: it then records the observations that the agent gets and
    the actions that the car gets. `when` picks episodes by number. `force` replaces earlier ones,
    once the first new one is whole.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        folder: StrPath,
        when: Callable[[int], bool] = lambda episode: True,
        *,
        agent: str = "an outside agent",
        force: bool = False,
    ) -> None:
        race = env.unwrapped
        if not isinstance(race, RaceEnv):
            raise InputError("RecordEpisodes wraps one race environment, not a vector of them")
        super().__init__(env, folder, when, force, MAX_OBSERVATION)
        self._agent = agent[:_MAX_NAME]
        self._chosen: tuple[Path, Cars, Episode] | None = None
        self._file: _EpisodeFile | None = None
        self._given: Observation | None = None
        race.witnesses.append(self)

    def began(self, cars: Cars, episode: Episode) -> None:
        if path := self._next_path():
            self._chosen = path, cars, episode
        self._given = None

    def acted(self) -> None:
        if self._chosen is None:
            return
        if self._file is None:  # not at the reset, or an episode without a step would leave one
            width = flatdim(self.observation_space)
            self._file = _EpisodeFile(*self._chosen, self._agent, width)
        self._file.add(self._given)
        if self._file.is_full:
            warnings.warn(f"{self._file.path} ends at a recording's length limit", stacklevel=2)
            self._finish()

    def _note(self, observation: Any) -> None:
        if self._chosen is not None:
            values = np.asarray(flatten(self.observation_space, observation), float)
            if not (abs(values) <= _MAX_VALUE).all():
                raise InputError(f"a recorded observation must be finite and within {_MAX_VALUE:g}")
            self._given = tuple(values.tolist())

    def _finish(self) -> None:
        file, self._file, self._chosen = self._file, None, None
        if file is not None:
            file.close()
            self._folder.completed(file.path)


class _EpisodeFile:
    def __init__(self, path: Path, cars: Cars, episode: Episode, agent: str, width: int) -> None:
        course = cars.course
        track, layout = logs.as_saved(course.track), course.layout
        car = msgspec.structs.replace(course.car, noise_seed=episode.seed)
        traffic = msgspec.structs.replace(course.traffic, seed=episode.seed)
        station = int(course.starts["station"][episode.start]) if course.random_start else None
        header = logs.Header(
            format=logs.FORMAT,
            source=agent,
            track_hash=track.content_hash(),
            track=track,
            phases=logs.Phases(),
            rewards=course.rewards,
            limits=course.limits,
            car=car,
            start_station=station,
            traffic=traffic or None,
            **logs.car_fields(car, layout),
        )
        self._room = min(
            logs.most_samples(layout, traffic.bodies, width),
            logs.MAX_TICKS // layout.decision_interval,
        )
        self.path, self._samples, self._gauges = path, 0, Gauges(course.model, cars.fleet)
        self._sampler = Sampler(self._gauges, track.origin, layout)
        self._given: list[Observation | None] = []  # for each sample that is not yet written
        self._stack = ExitStack()
        self._writer = self._stack.enter_context(
            write_recording(
                path,
                world=logs.WORLD,
                rules_version=RULES_VERSION,
                header=header,
                channels=[logs.SAMPLES, logs.SUMMARY],
                limits=logs.MCAP_LIMITS,
            )
        )

    @property
    def is_full(self) -> bool:
        return self._samples >= self._room

    def add(self, given: Observation | None) -> None:
        self._gauges.note_lap()
        self._sampler.mark()
        self._given.append(given)
        self._samples += 1
        if self._samples % _BATCH == 1:
            self._write()

    def _write(self) -> None:
        observations, self._given = self._given, []
        for sample, given in zip(self._sampler.take(), observations, strict=True):
            sample = as_agent_sample(sample, None if given == sample.decision.inputs else given)
            self._writer.write(logs.SAMPLES, sample.tick / TICK_HZ, sample)

    def close(self) -> None:
        """While the fleet still holds this episode's last tick."""
        with self._stack:
            self._write()
            summary = summarise(self._gauges, self._samples)
            self._writer.write(logs.SUMMARY, summary.ticks / TICK_HZ, summary)

"""A Gymnasium wrapper that writes the black box of any agent's episodes in the shooter."""

import warnings
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import flatten

from pilotlab.blackbox.episode_wrapper import EpisodeWrapper
from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.shmup.lab.env import Episode, ShmupEnv
from pilotlab.shmup.pilot.baselines import Idle
from pilotlab.shmup.play.loop import summarise
from pilotlab.shmup.play.messages import (
    AGENT,
    GIVEN,
    MAX_FRAMES,
    MAX_GIVEN_VALUES,
    Given,
    Header,
    PilotInfo,
)
from pilotlab.shmup.play.recorder import Recorder, open_black_box
from pilotlab.shmup.play.recording import open_shmup
from pilotlab.shmup.rules.observation import Observation

MAX_FILE_VALUES = 40_000_000

_NO_MEMORY = Idle()  # the agent is not in the file
_NOT_TIMED: Any = None


def agent_observations(path: StrPath) -> list[Given]:
    """What a Gymnasium agent was given at each step of a recorded episode."""
    return list(open_shmup(path).given())


class RecordEpisodes(EpisodeWrapper):
    """Write `folder/episode-000000.mcap`, and so on, with every frame.

    Put it outside all other wrappers: it then records the observations that the agent gets and
    the inputs that the ship gets. `when` picks episodes by number. `force` replaces earlier ones,
    once the first new one is whole.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        folder: StrPath,
        when: Callable[[int], bool] = lambda episode: True,
        *,
        force: bool = False,
    ) -> None:
        shooter = env.unwrapped
        if not isinstance(shooter, ShmupEnv):
            raise InputError("RecordEpisodes wraps one shmup environment, not a vector of them")
        super().__init__(env, folder, when, force, MAX_GIVEN_VALUES)
        self._file: _EpisodeFile | None = None
        shooter.witnesses.append(self)

    def began(self, episode: Episode) -> None:
        if path := self._next_path():
            self._file = _EpisodeFile(path, episode)

    def observed(self, observation: Observation) -> None:
        if self._file and self._file.is_full:
            warnings.warn(f"{self._file.path} ends at a recording's length limit", stacklevel=2)
            self._finish()
        if self._file:
            self._file.before(observation)

    def played(self, observation: Observation, command: int, events: Any) -> None:
        if self._file:
            self._file.after(observation, command, events)

    def _note(self, observation: Any) -> None:
        if self._file:
            values = np.asarray(flatten(self.observation_space, observation), float)
            if not np.isfinite(values).all():
                raise InputError("a recorded observation must be finite")
            self._file.given = tuple(values.tolist())

    def _finish(self) -> None:
        file, self._file = self._file, None
        if file and file.frames:
            file.close()
            self._folder.completed(file.path)


class _EpisodeFile:
    """Opened at the first frame, or an episode without a step would leave one."""

    def __init__(self, path: Path, episode: Episode) -> None:
        self.path, self.frames = path, 0
        self.given: tuple[float, ...] | None = None  # until the next frame
        self._episode, self._values, self._stack = episode, 0, ExitStack()
        fps = episode.campaign.levels[0].fps
        self._header = Header(game=episode.campaign, pilot=PilotInfo(AGENT), fps=fps)

    @property
    def is_full(self) -> bool:
        return self.frames >= MAX_FRAMES or self._values >= MAX_FILE_VALUES

    def before(self, observation: Observation) -> None:
        if self.frames == 0:
            box = open_black_box(self._header, self.path, more=[GIVEN])
            self._writer = self._stack.enter_context(box)
            self._recorder = Recorder(self._writer, self._header)
        self._recorder.before_decision(self._episode, _NO_MEMORY, observation)
        if self.given is not None:
            self._writer.write(
                GIVEN, self.frames / self._header.fps, Given(self.frames, self.given)
            )
            self._values, self.given = self._values + len(self.given), None

    def after(self, observation: Observation, command: int, events: Any) -> None:
        self._recorder.after_step(observation, _NO_MEMORY, command, _NOT_TIMED, events)
        self.frames += 1

    def close(self) -> None:
        with self._stack:
            self._recorder.finish(summarise(self._episode, self.frames))

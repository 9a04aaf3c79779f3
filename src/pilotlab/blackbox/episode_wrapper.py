"""The Gymnasium wrapper that fills a folder of episodes. It needs the extra `gym`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium
from gymnasium.spaces import flatdim

from pilotlab.blackbox.episodes import EpisodeFolder
from pilotlab.core.errors import InputError
from pilotlab.files import StrPath


class EpisodeWrapper(gymnasium.Wrapper[Any, Any, Any, Any], ABC):
    """What each world's `RecordEpisodes` does alike. Its environment tells it of each episode."""

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        folder: StrPath,
        when: Callable[[int], bool],
        force: bool,
        most_values: int,
    ) -> None:
        super().__init__(env)
        if flatdim(env.observation_space) > most_values:
            raise InputError(f"a recorded observation has at most {most_values:,} values")
        self._folder = EpisodeFolder(folder, force)
        self.recordings = self._folder.recordings  # those that are complete
        self._when, self._episodes = when, 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._note(observation)
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        episodes = self._episodes  # a wrapper within may begin the next one in this step
        observation, reward, terminated, truncated, info = self.env.step(action)
        if (terminated or truncated) and episodes == self._episodes:
            self._finish()
        self._note(observation)
        return observation, reward, terminated, truncated, info

    def close(self) -> None:
        self._finish()
        self._folder.close()
        super().close()

    def _next_path(self) -> Path | None:
        """End one episode, and say where the next one goes, if it is to be recorded."""
        self._finish()
        path = self._folder.path(self._episodes) if self._when(self._episodes) else None
        self._episodes += 1
        return path

    @abstractmethod
    def _note(self, observation: Any) -> None:
        """Keep what the agent is given, for the step that answers it."""

    @abstractmethod
    def _finish(self) -> None:
        """Complete the episode's file, if it has one."""

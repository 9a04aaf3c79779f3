"""The shooter as a Gymnasium environment."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Protocol

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from msgspec import Meta, Struct
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.core.plain import as_plain, plain_seed
from pilotlab.files import StrPath
from pilotlab.files.documents import convert
from pilotlab.shmup.lab.env_senses import Senses
from pilotlab.shmup.play.games import CampaignGame
from pilotlab.shmup.play.messages import Campaign
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import BUY, FIRE, STEERINGS, Observation, Ware
from pilotlab.shmup.world.compile import compile_level
from pilotlab.shmup.world.game import Game
from pilotlab.shmup.world.level import Level
from pilotlab.shmup.world.load import load_level
from pilotlab.shmup.world.state import CompiledLevel, Outcome

Vector = NDArray[np.float32]


class Rewards(Struct, frozen=True, forbid_unknown_fields=True):
    progress: float = 1.0  # for each screen of new ground
    score: float = 0.001  # for each point
    damage: float = -2.0  # for a whole shield
    life: float = -2.0
    cleared: float = 10.0


class _Settings(Struct, frozen=True):
    nearest: Annotated[int, Meta(ge=1, le=256)]
    frames_per_step: Annotated[int, Meta(ge=1, le=60)]
    rewards: Rewards


class Episode(CampaignGame):
    """One level, which was compiled beforehand."""

    def __init__(self, level: Level, stage: CompiledLevel, seed: int) -> None:
        self.campaign, self._game = Campaign((level,), seed), Game([stage], seed)


class Witness(Protocol):
    """Sees every episode and frame, whatever wrappers lie between it and the environment."""

    def began(self, episode: Episode) -> None: ...

    def observed(self, observation: Observation) -> None: ...

    def played(self, observation: Observation, command: int, events: Any) -> None: ...


class ShmupEnv(gymnasium.Env[Vector, np.int64]):
    """An episode is one level. With several, each reset draws one."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 25}  # noqa: RUF012

    def __init__(
        self,
        level: Level | StrPath | Sequence[Level | StrPath] = "shallows",
        *,
        nearest: int = 16,
        frames_per_step: int = 1,
        shop: bool = False,
        rewards: Mapping[str, float] | None = None,
        render_mode: str | None = None,
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise InputError("must be 'rgb_array' or None", place="render_mode")
        given = {"nearest": nearest, "frames_per_step": frames_per_step, "rewards": rewards or {}}
        self._settings = convert(as_plain(given), _Settings)
        named = [level] if isinstance(level, str) or not isinstance(level, Sequence) else level
        if not named:
            raise InputError("give at least one", place="level")
        levels = [each if isinstance(each, Level) else load_level(each) for each in named]
        self._levels = [(each, compile_level(each)) for each in levels]
        self._senses = Senses(self._settings.nearest)
        self.observation_names = self._senses.names
        wares = range(len(Ware) if shop else 1)
        self.commands = tuple(
            move | fire | ware * BUY for ware in wares for fire in (0, FIRE) for move in STEERINGS
        )
        self.observation_space = gymnasium.spaces.Box(-1, 1, (len(self.observation_names),))
        self.action_space = gymnasium.spaces.Discrete(len(self.commands))
        self.render_mode = render_mode
        self.metadata = self.metadata | {"render_fps": levels[0].fps / frames_per_step}
        self.witnesses: list[Witness] = []
        self._episode: Episode | None = None

    @property
    def observation(self) -> Observation:
        """All that the autopilot would be given."""
        return self._playing().observe()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        super().reset(seed=plain_seed(seed))
        level, stage = self._levels[self.np_random.integers(len(self._levels))]
        episode = self._episode = Episode(level, stage, int(self.np_random.integers(2**63)))
        for witness in self.witnesses:
            witness.began(episode)
        self._seen = episode.observe()
        self._start_y = self._best_y = self._camera_y()
        self._earned = 0.0
        return self._senses.read(self._seen), self._info(episode)

    def step(self, action: np.int64) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        episode = self._playing()
        if not self.action_space.contains(action):
            cause = f"must be a whole number from 0 to {len(self.commands) - 1}"
            raise InputError(cause, place="action")
        for _ in range(self._settings.frames_per_step):
            if episode.outcome == Outcome.PLAYING:
                self._play(episode, self.commands[action])
        info, before = self._info(episode), self._earned
        self._earned = self._worth(info, episode.campaign.levels[0])
        ended = episode.outcome in (Outcome.CLEARED, Outcome.GAME_OVER)
        timed_out = episode.outcome == Outcome.TIME_UP
        return self._senses.read(self._seen), self._earned - before, ended, timed_out, info

    def render(self) -> Any:
        from pilotlab.shmup.lab.draw import draw_observation

        return draw_observation(self.observation) if self.render_mode else None

    def _playing(self) -> Episode:
        if self._episode is None:
            raise ResetNeeded("call reset() first")
        return self._episode

    def _play(self, episode: Episode, command: int) -> None:
        for witness in self.witnesses:
            witness.observed(self._seen)
        events = episode.step(command)
        for witness in self.witnesses:
            witness.played(self._seen, command, events)
        self._seen = episode.observe()
        self._best_y = min(self._best_y, self._camera_y())

    def _camera_y(self) -> int:
        return int(self._seen.status[0].camera.y)

    def _info(self, episode: Episode) -> dict[str, Any]:
        totals = episode.totals()
        return {
            "frame": int(self._seen.status[0].frame),
            "progress_px": (self._start_y - self._best_y) / ONE,
            "score": totals.score,
            "damage": totals.damage,
            "lives_lost": totals.lives_lost,
            "pickups": totals.pickups,
            "outcome": episode.outcome.name.lower(),
        }

    def _worth(self, info: dict[str, Any], level: Level) -> float:
        weights = self._settings.rewards
        return float(
            weights.progress * info["progress_px"] / level.field.height
            + weights.score * info["score"]
            + weights.damage * info["damage"] / level.ship.shield
            + weights.life * info["lives_lost"]
            + weights.cleared * (info["outcome"] == "cleared")
        )

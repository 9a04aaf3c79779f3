"""Many race cars as one Gymnasium vector environment, stepped in compiled code."""

from collections.abc import Sequence
from itertools import pairwise
from operator import index
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.core.plain import plain_seed
from pilotlab.kernel.float32 import f32
from pilotlab.race.lab.course import REWARD, STATUS, Cars, Settings, infos, open_courses
from pilotlab.race.lab.env_render import RENDER_MODES, EnvRenderer, checked_render_mode
from pilotlab.race.lab.env_spaces import action_space, checked_actions, observation_space
from pilotlab.race.sim.remote import new_report
from pilotlab.race.sim.rules import ACTIVE, TICK_HZ

MAX_CARS = 2**20
MAX_READINGS = 2**28  # of all the cars' sensors in one step
_NO_LIMIT = 2**62  # steps

Batch = NDArray[f32]
Mask = NDArray[np.bool_]


class RaceVectorEnv(VectorEnv[Batch, Batch, NDArray[Any]]):
    """Gives what a `SyncVectorEnv` of `RaceEnv`s would, bit for bit. Cars never meet.

    With several tracks, each gets an equal run of the cars, for good.
    """

    def __init__(
        self,
        num_envs: int = 1,
        *,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        self.render_mode = checked_render_mode(render_mode)
        courses = open_courses(Settings(**settings))
        most = min(MAX_CARS, MAX_READINGS // len(courses[0].layout.sensors))
        if not len(courses) <= (num_envs := index(num_envs)) <= most:
            cause = f"must be from {len(courses)}, a car for each track, to {most:,}"
            raise InputError(cause, place="num_envs")
        self.num_envs, self.autoreset_mode = num_envs, AutoresetMode(autoreset_mode)
        self.car, self.layout = courses[0].car, courses[0].layout
        self.metadata = {
            "autoreset_mode": self.autoreset_mode,
            "render_modes": RENDER_MODES,
            "render_fps": TICK_HZ / self.layout.decision_interval,
        }
        self.single_observation_space = observation_space(self.car, self.layout)
        self.single_action_space = action_space(self.car, self.layout)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        # As in `gymnasium.make`, -1 takes the limit away.
        steps = _NO_LIMIT if max_episode_steps in (None, -1) else max_episode_steps or 0
        if steps < 1:
            raise InputError("must be at least 1, or -1 for no limit", place="max_episode_steps")
        self._max_steps, self._steps = steps, np.zeros(num_envs, int)
        self._report = new_report(num_envs, len(self.layout.sensors), bool(courses[0].traffic))
        edges = [num_envs * n // len(courses) for n in range(len(courses) + 1)]
        self._groups = [
            Cars(course, self._report, range(*ends))
            for course, ends in zip(courses, pairwise(edges), strict=True)
        ]
        self._mask_keys = [f"_{key}" for key in infos(self._report)]
        self._all_masks = np.ones((len(self._mask_keys), num_envs), bool)
        self._bits: dict[int, np.random.PCG64] = {}
        self._ended: Mask = np.zeros(num_envs, bool)
        self._renderer = EnvRenderer()

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | NDArray[Any] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Batch, dict[str, Any]]:
        """One seed gives car `n` the seed plus `n`. The option `reset_mask` picks the cars."""
        count = self.num_envs
        seeds: Sequence[int | None]
        if isinstance(seed, Sequence) or (isinstance(seed, np.ndarray) and seed.ndim):
            seeds = [plain_seed(each) for each in seed]
        else:
            super().reset(seed=(first := plain_seed(seed)))
            seeds = [None] * count if first is None else range(first, first + count)
        if len(seeds) != count:
            raise InputError(f"must be a whole number, or a list of {count}", place="seed")
        mask = np.asarray((options or {}).get("reset_mask", np.ones(count, bool)))
        if mask.shape != (count,) or mask.dtype != bool:
            raise InputError(f"must be an array of {count} booleans", place="reset_mask")
        if not mask.all():
            self._require_reset()
        for number in np.flatnonzero(mask).tolist():
            if seeds[number] is not None or number not in self._bits:
                self._bits[number] = np.random.PCG64(seeds[number])  # as Gymnasium seeds one
        self._restart(mask)
        self._ended[mask] = False
        return self._report.inputs.copy(), self._infos(mask)

    def step(self, actions: Batch) -> tuple[Batch, NDArray[np.float64], Mask, Mask, dict[str, Any]]:
        self._require_reset()
        mode, waiting, (inputs, measures, counts) = self.autoreset_mode, self._ended, self._report
        some_wait = np.count_nonzero(waiting)
        if mode is AutoresetMode.DISABLED and some_wait:
            raise ResetNeeded("reset the cars that have ended, with the option reset_mask")
        actions = checked_actions(actions, (self.num_envs, len(self.layout.outputs)))
        earned = measures[REWARD].copy()
        for cars in self._groups:
            cars.act(actions[cars.rows.start : cars.rows.stop])
            cars.observe()
        self._steps += 1
        rewards = measures[REWARD] - earned
        terminated, truncated = counts[STATUS] != ACTIVE, self._steps >= self._max_steps
        if some_wait:
            self._restart(waiting)
            rewards[waiting] = terminated[waiting] = truncated[waiting] = False
        ended, final = terminated | truncated, {}
        if mode is AutoresetMode.SAME_STEP and ended.any():
            final = self._final_infos(ended)
            self._restart(ended)
        else:
            self._ended = ended
        return inputs.copy(), rewards, terminated, truncated, self._infos() | final

    def render(self) -> tuple[Any, ...] | None:
        if not self.render_mode:
            return None
        self._require_reset()
        every = ((cars, n) for cars in self._groups for n in range(len(cars.rows)))
        return tuple(self._renderer.frame(cars, number) for cars, number in every)

    def _require_reset(self) -> None:
        if not self._bits:
            raise ResetNeeded("call reset() for all the cars first")

    def _restart(self, mask: Mask) -> None:
        self._steps[mask] = 0
        for cars in self._groups:
            first, draw = cars.rows.start, cars.course.draw_episode
            if len(numbers := np.flatnonzero(mask[first : cars.rows.stop])):
                cars.restart(numbers, [draw(self._bits[first + n]) for n in numbers.tolist()])

    def _infos(self, mask: Mask | None = None) -> dict[str, Any]:
        info = infos(self._report)
        masks = self._all_masks.copy() if mask is None else self._all_masks & mask
        info.update(zip(self._mask_keys, masks, strict=True))
        return info

    def _final_infos(self, ended: Mask) -> dict[str, Any]:
        last = np.full(self.num_envs, None, object)
        for number in np.flatnonzero(ended):
            last[number] = self._report.inputs[number].copy()
        final = {"final_obs": last, "final_info": self._infos(ended)}
        return final | {f"_{key}": ended.copy() for key in final}

"""The native vector environment as a `VecEnv` of Stable-Baselines3, which is no dependency."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv  # type: ignore[import-not-found,unused-ignore]

from pilotlab.core.errors import InputError
from pilotlab.core.plain import plain_seed
from pilotlab.race.lab.vector_env import Batch, Mask, RaceVectorEnv

Indices = int | Iterable[int] | None
Info = dict[str, Any]


class RaceVecEnv(VecEnv):  # type: ignore[misc,unused-ignore]
    """Gives what a `DummyVecEnv` of `RaceEnv`s would, bit for bit.

    `cars` must reset in the same step.
    """

    def __init__(self, cars: RaceVectorEnv) -> None:
        self.cars, self.spec = cars, cars.spec
        super().__init__(cars.num_envs, cars.single_observation_space, cars.single_action_space)
        self.metadata = cars.metadata

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        seeds: Sequence[int | None] = super().seed(plain_seed(seed))
        return seeds

    def reset(self) -> Batch:
        observations, info = self.cars.reset(seed=self._seeds)
        self.reset_infos = _by_car(info)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Batch) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Batch, NDArray[np.float32], Mask, list[Info]]:
        observations, rewards, terminated, truncated, info = self.cars.step(self._actions)
        last_observations, last_info = info.pop("final_obs", ()), info.pop("final_info", {})
        infos, ended = _by_car(info), terminated | truncated
        numbers = np.flatnonzero(ended)
        for number, last in zip(numbers.tolist(), _by_car(last_info, numbers), strict=True):
            self.reset_infos[number] = infos[number]
            infos[number] = last | {"terminal_observation": last_observations[number]}
        for each, timed_out in zip(infos, (truncated & ~terminated).tolist(), strict=True):
            each["TimeLimit.truncated"] = timed_out
        return observations, rewards.astype(np.float32), ended, infos

    def close(self) -> None:
        self.cars.close()

    def get_images(self) -> Sequence[Any]:
        return self.cars.render() or [None] * self.num_envs

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        """The cars share their attributes."""
        is_space = attr_name in ("observation_space", "action_space")
        value = getattr(self.cars, f"single_{attr_name}" if is_space else attr_name)
        return [value] * len(self._numbers(indices))

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        if len(set(self._numbers(indices))) < self.num_envs:
            raise InputError("the cars share their attributes, so name all", place="indices")
        setattr(self.cars, attr_name, value)

    def env_method(
        self, method_name: str, *method_args: Any, indices: Indices = None, **method_kwargs: Any
    ) -> list[Any]:
        """A single car can `render` and `reset`."""
        methods: dict[str, Any] = {"render": self._render_cars, "reset": self._reset_cars}
        if method_name not in methods:
            raise AttributeError(f"a car has the methods render and reset, not {method_name}")
        return list(methods[method_name](self._numbers(indices), *method_args, **method_kwargs))

    def env_is_wrapped(self, wrapper_class: type, indices: Indices = None) -> list[bool]:
        return [False] * len(self._numbers(indices))

    def _numbers(self, indices: Indices) -> list[int]:
        every = range(self.num_envs)
        chosen = [indices] if isinstance(indices, int | np.integer) else indices
        return [every[index] for index in (every if chosen is None else chosen)]

    def _render_cars(self, numbers: list[int]) -> Iterable[Any]:
        images = self.get_images()
        return (images[number] for number in numbers)

    def _reset_cars(
        self, numbers: list[int], *, seed: int | None = None, options: Info | None = None
    ) -> Iterable[tuple[Batch, Info]]:
        mask = np.isin(np.arange(self.num_envs), numbers)
        seen, info = self.cars.reset(seed=[seed] * self.num_envs, options={"reset_mask": mask})
        return zip(seen[numbers], _by_car(info, numbers), strict=True)


def _by_car(info: Info, numbers: Any = slice(None)) -> list[Info]:
    keys = [key for key in info if not key.startswith("_")]
    rows = zip(*(info[key][numbers].tolist() for key in keys), strict=True)
    return [dict(zip(keys, row, strict=True)) for row in rows]

"""One race car as a Gymnasium environment."""

from typing import Any, Protocol

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from pilotlab.core.plain import plain_seed
from pilotlab.kernel.float32 import f32
from pilotlab.race.lab.course import REWARD, STATUS, Cars, Episode, Settings, infos, open_courses
from pilotlab.race.lab.env_render import RENDER_MODES, EnvRenderer, checked_render_mode
from pilotlab.race.lab.env_spaces import action_space, checked_actions, observation_space
from pilotlab.race.sim.remote import new_report
from pilotlab.race.sim.rules import ACTIVE, TICK_HZ

Vector = NDArray[f32]


class Witness(Protocol):
    """Sees every episode and step, whatever wrappers lie between it and the environment."""

    def began(self, cars: Cars, episode: Episode) -> None: ...

    def acted(self) -> None:
        """The car has moved, and its sensors still hold what the action answered."""


class RaceEnv(gymnasium.Env[Vector, Vector]):
    """Takes the fields of `Settings`. With several tracks, each reset draws one."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": TICK_HZ}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        self.render_mode = checked_render_mode(render_mode)
        courses = open_courses(Settings(**settings))
        self.car, self.layout = courses[0].car, courses[0].layout
        self.observation_space = observation_space(self.car, self.layout)
        self.action_space = action_space(self.car, self.layout)
        self.metadata = self.metadata | {"render_fps": TICK_HZ / self.layout.decision_interval}
        self.witnesses: list[Witness] = []
        self._report = new_report(1, len(self.layout.sensors), bool(courses[0].traffic))
        self._choices = [Cars(course, self._report, range(1)) for course in courses]
        self._cars: Cars | None = None
        self._renderer = EnvRenderer()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        super().reset(seed=plain_seed(seed))
        choices, rng = self._choices, self.np_random
        cars = self._cars = choices[rng.integers(len(choices)) if len(choices) > 1 else 0]
        episode = cars.course.draw_episode(rng.bit_generator)
        for witness in self.witnesses:
            witness.began(cars, episode)
        cars.restart(np.zeros(1, np.int64), [episode])
        return self._look()

    def step(self, action: Vector) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        cars, (_, measures, counts) = self._driving(), self._report
        actions = checked_actions(action, (len(self.layout.outputs),))[None]
        earned = measures.item(REWARD, 0)
        if counts.item(STATUS, 0) == ACTIVE:
            cars.act(actions)
            for witness in self.witnesses:
                witness.acted()
        cars.observe()
        (observation, info), retired = self._look(), counts.item(STATUS, 0) != ACTIVE
        return observation, measures.item(REWARD, 0) - earned, retired, False, info

    def render(self) -> Any:
        return self._renderer.frame(self._driving(), 0) if self.render_mode else None

    def _driving(self) -> Cars:
        if self._cars is None:
            raise ResetNeeded("call reset() first")
        return self._cars

    def _look(self) -> tuple[Vector, dict[str, Any]]:
        info = {key: values.item() for key, values in infos(self._report).items()}
        return self._report.inputs[0].copy(), info

"""The way in for Stable-Baselines3, which is imported only once it is asked for."""

from typing import Any, cast

import gymnasium
from gymnasium.vector import AutoresetMode

from pilotlab.race.lab.vector_env import RaceVectorEnv


def sb3_vec_env(num_envs: int, *, seed: int | None = None, **settings: Any) -> Any:
    """The native vector environment as a `VecEnv` of Stable-Baselines3, which you install.

    It takes the keywords of `pilotlab/Race-v0`. `seed` applies to the first reset.
    """
    from pilotlab.race.lab.sb3_env import RaceVecEnv

    name, mode = "pilotlab.gym:pilotlab/Race-v0", AutoresetMode.SAME_STEP
    cars = gymnasium.make_vec(name, num_envs, autoreset_mode=mode, **settings)
    envs = RaceVecEnv(cast(RaceVectorEnv, cars))
    if seed is not None:
        envs.seed(seed)
    return envs

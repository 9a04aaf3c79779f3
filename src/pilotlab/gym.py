"""Importing this registers pilotlab's Gymnasium environments. It loads no simulator."""

from pilotlab.core.errors import needs_extra

try:
    from gymnasium import register
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(needs_extra("Gymnasium", "gym"), name=error.name) from error

register(
    "pilotlab/Race-v0",
    entry_point="pilotlab.race.lab.env:RaceEnv",
    vector_entry_point="pilotlab.race.lab.vector_env:RaceVectorEnv",
    max_episode_steps=20_000,
)
register("pilotlab/Shmup-v0", entry_point="pilotlab.shmup.lab.env:ShmupEnv")

"""Train Stable-Baselines3's PPO to drive, and record its lap in a black box.

pip install stable-baselines3
python examples/race_ppo.py --out runs/ppo
pilotlab view runs/ppo/episode-000000.mcap
"""

import argparse

import gymnasium
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

from pilotlab.race import RecordEpisodes, sb3_vec_env

RACE = "pilotlab.gym:pilotlab/Race-v0"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("track", nargs="?", default="meadow")
    parser.add_argument("--out", required=True, help="a folder for the recording")
    parser.add_argument("--steps", type=int, default=100_000)
    arguments = parser.parse_args()
    settings = {"track": arguments.track, "controls": ["steering", "throttle"], "ticks_per_step": 6}
    lap = RecordEpisodes(gymnasium.make(RACE, **settings), arguments.out, agent="PPO")

    # Practice starts anywhere, and ends at the first contact.
    practice = settings | {"random_start": True, "contacts": 1, "laps": None}
    envs = VecMonitor(sb3_vec_env(16, seed=0, **practice))
    model = PPO(
        "MlpPolicy",
        VecNormalize(envs, norm_obs=False),
        n_steps=128,
        batch_size=256,
        learning_rate=1e-3,
        gamma=0.98,
        policy_kwargs={"log_std_init": -1},
        seed=0,
        device="cpu",
    )
    model.learn(arguments.steps)

    observation, info = lap.reset(seed=0)
    ended = False
    while not ended:
        action, _ = model.predict(observation, deterministic=True)
        observation, _, terminated, truncated, info = lap.step(action)
        ended = terminated or truncated
    lap.close()
    print(
        f"{info['status']} after {info['progress_m']:.0f} m and {info['tick'] / 60:.2f} s,"
        f" with {info['contacts']} ticks of contact: {lap.recordings[0]}"
    )


if __name__ == "__main__":
    main()

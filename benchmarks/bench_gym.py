"""Car-steps per CPU-second of the Gymnasium environments, beside f1tenth_gym.

Like the peer, each step is one physics tick of a 1:10 car with 16 beams on the Spielberg map, and
the timed runs replay actions that were worked out beforehand. The cars start all round the track,
and their resets, observations, rewards and infos are in the time.
"""

import gymnasium
import numpy as np

from benchmarks.peers import F1TENTH_BEAMS, f1tenth_gym_rate, rate_per_cpu_s
from benchmarks.rows import Row, print_rows
from benchmarks.workload import peers_map

RACE = "pilotlab.gym:pilotlab/Race-v0"
STEPS = 600
ANGLES_DEG = np.linspace(-135, 135, F1TENTH_BEAMS)  # the peer's fan and range
BEAMS = [{"kind": "ray", "angle_deg": a, "range_m": 30, "scale": 1} for a in ANGLES_DEG.tolist()]
SPEED_MPS = 3.0


def steer(seen):
    """Towards the open side, at the peer's speed."""
    pull = np.sin(np.radians(ANGLES_DEG)) * (abs(ANGLES_DEG) < 70)
    steering = 0.5 * np.minimum(seen[..., :-1], 3) @ pull
    return np.stack([steering, SPEED_MPS - seen[..., -1]], axis=-1, dtype=np.float32)


def car_steps_per_cpu_s(env, cars):
    actions, (seen, _) = [], env.reset(seed=0)
    for _ in range(STEPS):
        actions.append(steer(seen))
        seen, *_, info = env.step(actions[-1])
    if np.mean(info["speed_mps"]) < 0.8 * SPEED_MPS:
        raise RuntimeError("the cars have stopped driving")

    def drive():
        env.reset(seed=0)
        for action in actions:
            env.step(action)
        return STEPS * cars

    return rate_per_cpu_s(drive, cpu_s=2)


def rows(vectors=(1024,)):
    settings = {
        "track": peers_map(),
        "car": "f1tenth",
        "sensors": [*BEAMS, {"kind": "forward_speed"}],
        "controls": ["steering", "throttle"],
        "ticks_per_step": 1,
        "random_start": True,
        "contacts": 1,
    }
    peer = f1tenth_gym_rate()
    for cars in vectors:
        one = cars == 1
        env = (
            gymnasium.make(RACE, **settings) if one else gymnasium.make_vec(RACE, cars, **settings)
        )
        work = "Gymnasium: " + ("one environment" if one else f"a vector of {cars:,}")
        yield Row(
            work, "car-steps", car_steps_per_cpu_s(env, cars), peer.name, peer.ticks_per_cpu_s
        )


if __name__ == "__main__":
    print_rows(rows((1, 64, 256, 1024, 4096)))

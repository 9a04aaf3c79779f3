"""Other racing simulators' speed, for benchmarks to print beside ours.

Neither peer is a dependency. `python -m benchmarks.peers` measures those that can be imported.
"""

import os
import time
from collections.abc import Callable
from functools import partialmethod
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np

F1TENTH_BEAMS = 16
F1TENTH_MAP = "Spielberg"
F1TENTH_SPEED_MPS = 3.0


class PeerRate(NamedTuple):
    name: str
    ticks_per_cpu_s: float | None
    note: str  # what was measured, or why nothing was


def f1tenth_gym_rate() -> PeerRate:
    """Steps of f1tenth_gym 1.0: one car with 16 beams, following the Spielberg centre line."""
    name = f"f1tenth_gym, {F1TENTH_BEAMS} beams"
    try:
        from f1tenth_gym.envs import F110Env
        from f1tenth_gym.envs.base_classes import RaceCar
    except ImportError as error:
        return PeerRate(name, None, f"cannot be imported ({error})")
    maps = Path(os.environ.get("PILOTLAB_TEST_DATA", "")) / "maps"
    if not (maps / f"{F1TENTH_MAP}_map.yaml").is_file():
        return PeerRate(name, None, f"needs maps/{F1TENTH_MAP}_map.yaml under PILOTLAB_TEST_DATA")

    track = _f1tenth_track(maps)
    # The beam count is not a setting of the environment, only an argument of its car.
    build_car = partialmethod(RaceCar.__init__, num_beams=F1TENTH_BEAMS)
    with mock.patch.object(RaceCar, "__init__", build_car):
        env = F110Env(config={"map": track, "num_agents": 1})
    line = np.column_stack([track.centerline.xs, track.centerline.ys])
    start = np.array([[*line[0], np.arctan2(*(line[1] - line[0])[::-1])]])

    # The warm-up works out the steering and the timed runs replay it, so that the peer is
    # not charged for a driver.
    actions = []
    seen, _ = env.reset(options={"poses": start})
    for _ in range(3000):
        actions.append(np.array([[_pursue(line, seen), F1TENTH_SPEED_MPS]]))
        seen, *_ = env.step(actions[-1])

    def drive() -> int:
        env.reset(options={"poses": start})
        for action in actions:
            seen, _, crashed, *_ = env.step(action)
        if crashed or seen["linear_vels_x"][0] < 0.9 * F1TENTH_SPEED_MPS:
            raise RuntimeError("the f1tenth_gym car has stopped driving")
        if seen["scans"].shape != (1, F1TENTH_BEAMS):
            raise RuntimeError(f"f1tenth_gym gave scans of shape {seen['scans'].shape}")
        return len(actions) + 1  # a reset takes one step too

    rate = rate_per_cpu_s(drive, cpu_s=3)
    return PeerRate(name, rate, f"one car on {F1TENTH_MAP} at {F1TENTH_SPEED_MPS:g} m/s, no policy")


def highway_env_rate() -> PeerRate:
    """Physics ticks of highway-env's racetrack-v0 with its defaults, steered along its lane."""
    name = "highway-env racetrack-v0"
    try:
        import gymnasium
        import highway_env  # noqa: F401  (registers the environment)
    except ImportError as error:
        return PeerRate(name, None, f"cannot be imported ({error})")

    env = gymnasium.make("racetrack-v0").unwrapped
    ticks_per_step = env.config["simulation_frequency"] // env.config["policy_frequency"]
    env.reset(seed=0)

    def drive() -> int:
        steps = 25
        for _ in range(steps):
            _, offset_m, angle_rad = env.vehicle.lane_offset
            steering = np.clip(-0.2 * offset_m - angle_rad, -1, 1)
            _, _, terminated, truncated, _ = env.step(np.array([steering]))
            if terminated or truncated:
                env.reset()
        return steps * ticks_per_step

    drive()
    rate = rate_per_cpu_s(drive, cpu_s=3)
    env.close()
    return PeerRate(name, rate, f"default settings, {ticks_per_step} ticks a step")


def rate_per_cpu_s(drive: Callable[[], int], cpu_s: float) -> float:
    ticks = 0
    start = time.process_time()
    while (spent := time.process_time() - start) < cpu_s:
        ticks += drive()
    return ticks / spent


def _f1tenth_track(maps: Path):
    """The map as a track object: given a name, the gym would download it."""
    from f1tenth_gym.envs.track import Raceline, Track
    from PIL import Image

    spec = Track.load_spec(F1TENTH_MAP, str(maps / f"{F1TENTH_MAP}_map.yaml"))
    grey = np.flipud(np.asarray(Image.open(maps / spec.image)))
    line = Raceline.from_centerline_file(maps / f"{F1TENTH_MAP}_centerline.csv")
    free = np.where(grey > 128, 255, 0).astype(np.float32)
    return Track(spec, free, centerline=line, raceline=line)


def _pursue(line: np.ndarray, seen: dict) -> float:
    """The steering angle of pure pursuit, aimed about a metre along the line."""
    position = np.array([seen["poses_x"][0], seen["poses_y"][0]])
    nearest = np.linalg.norm(line - position, axis=1).argmin()
    spacing_m = np.linalg.norm(line[1] - line[0])
    ahead = line[(nearest + round(1 / spacing_m)) % len(line)] - position
    bearing = np.arctan2(ahead[1], ahead[0]) - seen["poses_theta"][0]
    wheelbase_m = 0.33
    return float(np.arctan(2 * wheelbase_m * np.sin(bearing) / np.linalg.norm(ahead)))


if __name__ == "__main__":
    for peer in (f1tenth_gym_rate(), highway_env_rate()):
        rate = f"{peer.ticks_per_cpu_s:,.0f} ticks a CPU-second" if peer.ticks_per_cpu_s else "none"
        print(f"{peer.name}: {rate}; {peer.note}")

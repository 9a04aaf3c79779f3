"""Whole race ticks per CPU-second beside the peers, the gain from a second thread, and memory.

Ticks are those of live cars in real training generations, so the time includes retired lanes,
trials and the optimiser.
"""

import resource
import statistics
import sys

from benchmarks.peers import f1tenth_gym_rate, highway_env_rate
from benchmarks.workload import circuit, in_mid_training, time_generations
from pilotlab.race.sim.car import load_car
from pilotlab.race.train.config import TrainConfig
from pilotlab.race.train.founder import default_layout
from pilotlab.race.train.rollout import CpuRollouts

GENERATIONS = 40
ROUNDS = 5
NINE_RAYS = tuple(
    sensor
    for sensor in default_layout(load_car("gt")).sensors
    if sensor.kind in ("forward_speed", "lateral_speed", "yaw_rate")
    or (sensor.kind == "ray" and abs(sensor.angle_deg) in (0, 5, 18, 55, 90))
)
CONFIGS = {
    "pilotlab, 9 rays, 12-16-3, deciding every tick": TrainConfig(
        sensors=NINE_RAYS, outputs=("steering", "throttle", "brake"), decision_interval=1
    ),
    "pilotlab, default: 15 rays, every third tick": TrainConfig(),
}


def measure(track, config):
    """Medians of: ticks per CPU-second on one thread, and the speed of two threads over one."""
    evolution, state = in_mid_training(track, config)
    one, two = (CpuRollouts(evolution.models, threads) for threads in (1, 2))
    rates, gains = [], []
    for _ in range(ROUNDS):
        ticks, wall_s, cpu_s = time_generations(evolution, state, one, GENERATIONS)
        rates.append(ticks / cpu_s)
        gains.append(wall_s / time_generations(evolution, state, two, GENERATIONS)[1])
    return statistics.median(rates), statistics.median(gains)


def main() -> None:
    track = circuit("Spielberg")
    ours = {name: measure(track, config) for name, config in CONFIGS.items()}
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )
    peers = [f1tenth_gym_rate(), highway_env_rate()]
    print(f"Ticks per CPU-second on {track.name}")
    for name, (rate, gain) in ours.items():
        print(f"{name:48} {rate:12,.0f}   {gain:.2f} times as fast on two threads")
        for peer in peers:
            if peer.ticks_per_cpu_s:
                print(f"    {rate / peer.ticks_per_cpu_s:,.0f} times {peer.name}")
    for peer in peers:
        print(f"{peer.name:48} {peer.ticks_per_cpu_s or float('nan'):12,.0f}   {peer.note}")
    print(f"Peak memory of pilotlab: {peak_mb:,.0f} MB")


if __name__ == "__main__":
    main()

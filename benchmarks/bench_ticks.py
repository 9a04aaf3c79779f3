"""Whole race ticks per CPU-second beside the peers, and the gain from a second thread.

Ticks are those of live cars in real training generations, so the time includes retired lanes,
trials and the optimiser.
"""

import statistics

from benchmarks.peers import f1tenth_gym_rate, highway_env_rate
from benchmarks.rows import Row, print_rows
from benchmarks.workload import circuit, in_mid_training, time_generations
from pilotlab.race import TrainConfig, load_car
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
    "Race: 9 rays, 12-16-3, deciding every tick": TrainConfig(
        sensors=NINE_RAYS, outputs=("steering", "throttle", "brake"), decision_interval=1
    ),
    "Race, default: 15 rays, every third tick": TrainConfig(),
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


def rows():
    track = circuit("Spielberg")
    ours = {name: measure(track, config) for name, config in CONFIGS.items()}
    f1tenth, highway = f1tenth_gym_rate(), highway_env_rate()
    for name, (rate, gain) in ours.items():
        note = f"{gain:.2f} times as fast on two threads"
        yield Row(name, "ticks", rate, f1tenth.name, f1tenth.ticks_per_cpu_s, note)
    yield Row(name, "ticks", rate, highway.name, highway.ticks_per_cpu_s)


if __name__ == "__main__":
    print_rows(rows())

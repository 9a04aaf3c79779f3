"""Training's ticks per CPU-second beside the peers, and the gain from a second thread.

Ticks are those of live cars. The time is all that the process spends meanwhile, so it includes
retired lanes, the optimiser, trials and stress drives.
"""

import statistics
import time
from contextlib import closing

from msgspec.structs import replace

from benchmarks.peers import F1TENTH_BEAMS, f1tenth_gym_rate, highway_env_rate
from benchmarks.rows import Row, print_rows
from benchmarks.workload import circuit, in_mid_training, peers_map, time_generations
from pilotlab.race import TrainConfig, load_car
from pilotlab.race.sim.rules import TICK_HZ
from pilotlab.race.train.evolution import Evolution
from pilotlab.race.train.founder import default_layout
from pilotlab.race.train.job import Request, new_job
from pilotlab.race.train.rollout import CpuRollouts

GENERATIONS = 20
ROUNDS = 3
LEFT_OUT_DEG = (0, 71)  # of the default rays, which leaves as many as the peer has beams


def whole_run(track, config):
    """Ticks per CPU-second on one thread, from the first generation to the last."""
    evolution = Evolution(new_job([track], Request(car="f1tenth", config=config)))
    with closing(CpuRollouts(evolution.models, 1)) as rollouts:
        evolution.warm_up(rollouts)
        state, began = evolution.first_state(), time.process_time()
        while not state.tally.done:
            state, _ = evolution.advance(state, rollouts)
        spent_s = time.process_time() - began
    if state.tally.best.lap_s is None:
        raise RuntimeError("the driver has not learnt a lap")
    return state.tally.ticks / spent_s


def model_car_configs():
    """The defaults with the peer's number of rays, and the same with no tick that skips them."""
    car = load_car("f1tenth")
    sensors = tuple(
        sensor
        for sensor in default_layout(car).sensors
        if sensor.kind != "ray" or abs(sensor.angle_deg) not in LEFT_OUT_DEG
    )
    assert sum(sensor.kind == "ray" for sensor in sensors) == F1TENTH_BEAMS
    usual = TrainConfig(sensors=sensors).for_car(car)
    yield usual
    yield replace(usual, variation=replace(usual.variation, control_hz=(TICK_HZ, TICK_HZ)))


def on_two_threads(track):
    """Medians of: ticks per CPU-second on one thread, and the speed of two threads over one."""
    evolution, state = in_mid_training(track, TrainConfig())
    one, two = (CpuRollouts(evolution.models, threads) for threads in (1, 2))
    rates, gains = [], []
    for _ in range(ROUNDS):
        ticks, wall_s, cpu_s = time_generations(evolution, state, one, GENERATIONS, 1)
        rates.append(ticks / cpu_s)
        gains.append(wall_s / time_generations(evolution, state, two, GENERATIONS, 2)[1])
    return statistics.median(rates), statistics.median(gains)


def rows():
    track, f1tenth, highway = peers_map(), f1tenth_gym_rate(), highway_env_rate()
    for config in model_car_configs():
        share = statistics.mean(config.variation.control_hz) / TICK_HZ
        work = f"Race training: f1tenth, {F1TENTH_BEAMS} rays in {share:.0%} of the ticks"
        yield Row(work, "ticks", whole_run(track, config), f1tenth.name, f1tenth.ticks_per_cpu_s)
    rate, gain = on_two_threads(circuit("Spielberg"))
    work, note = "Race training: gt, 15 rays in 33%", f"{gain:.2f} times as fast on two threads"
    yield Row(work, "ticks", rate, f1tenth.name, f1tenth.ticks_per_cpu_s, note)
    yield Row(work, "ticks", rate, highway.name, highway.ticks_per_cpu_s)


if __name__ == "__main__":
    print_rows(rows())

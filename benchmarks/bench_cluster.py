"""Training on a local Ray cluster against plain threads on the same cores."""

import statistics
import timeit
from contextlib import closing
from importlib.util import find_spec

import msgspec

from benchmarks.workload import circuit, in_mid_training, time_generations
from pilotlab.kernel.jit import thread_count
from pilotlab.race import TrainConfig
from pilotlab.race.train.cluster import RayRollouts
from pilotlab.race.train.evolution import Evolution
from pilotlab.race.train.rollout import CpuRollouts

ROUNDS = 5
GENERATIONS = {256: 30, 2048: 4, 16384: 1}  # in a round, by population


def main() -> None:
    if not find_spec("ray"):
        print("The extra 'cluster' is not installed.")
        return
    cores = thread_count(None)
    trained, state = in_mid_training(circuit("Spielberg"), TrainConfig())
    local = CpuRollouts(trained.models, cores)
    print(f"{cores} cores; million ticks a second, and milliseconds a generation")
    print("population   local  cluster  ratio   local ms  overhead ms")
    with closing(RayRollouts(trained.job, "local", cores, "cpu")) as cluster:
        for population, count in GENERATIONS.items():
            config = msgspec.structs.replace(trained.job.config, population=population)
            evolution = Evolution(trained.job._replace(config=config))
            time_generations(evolution, state, cluster, count, cores)  # the workers load the job
            rounds = [
                [time_generations(evolution, state, way, count, cores) for way in (local, cluster)]
                for _ in range(ROUNDS)
            ]
            millions = rounds[0][0][0] / 1e6
            here, there = (statistics.median(pair[i][1] for pair in rounds) for i in (0, 1))
            rates = f"{millions / here:7.2f} {millions / there:8.2f} {here / there:6.2f}"
            times = f"{1e3 * here / count:10.1f} {1e3 * (there - here) / count:12.1f}"
            print(f"{population:10,} {rates} {times}")
        distribution, heats = evolution.plan(state)
        idle = heats.part(0, cores)._replace(ticks=0)
        print(
            "Round trip of a generation with no driving:"
            f" {median_ms(lambda: cluster.start(distribution, idle)()):.1f} ms"
        )
        scores = local.start(distribution, heats._replace(ticks=1))()

        def serial_part():
            evolution.plan(state)
            evolution._strategy.tell(state.search, distribution, scores.rewards)

        print(f"Planning and update for {population:,} drivers: {median_ms(serial_part):.1f} ms")


def median_ms(call) -> float:
    return 1e3 * statistics.median(timeit.repeat(call, number=1, repeat=51))


if __name__ == "__main__":
    main()

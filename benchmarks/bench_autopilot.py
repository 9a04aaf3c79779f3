"""How the autopilot and its baselines fare on the bundled levels and on generated ones.

An argument gives the first seed of the hundred.
"""

import sys
import time

import numpy as np

from pilotlab.shmup import Game, Planner, compile_level, generate_level, level_names, load_level
from pilotlab.shmup.pilot.baselines import Idle, Reflex
from pilotlab.shmup.world.state import Outcome

GENERATED = 100


def fly(stages, pilot, times_ms):
    game = Game(stages)
    while not game.outcome:
        observation = game.observe()
        start = time.thread_time()
        command = pilot.decide(observation)
        times_ms.append((time.thread_time() - start) * 1e3)
        game.step(command)
    return game


def report(title, campaigns):
    print(title)
    for name, make in (("autopilot", Planner), ("reflex", Reflex), ("idle", Idle)):
        make().decide(Game(campaigns[0]).observe())  # compile
        times_ms = []
        games = [fly(stages, make(), times_ms) for stages in campaigns]
        cleared = np.array([game.outcome == Outcome.CLEARED for game in games])
        lost = np.array([game.progress.lives_lost > 0 for game in games])
        damage = np.mean([game.progress.damage for game in games])
        print(
            f"  {name:10} cleared {cleared.sum():3}, with no life lost {(cleared & ~lost).sum():3},"
            f" lost a life {lost.sum():3}, mean damage {damage:5.1f};"
            f" {len(times_ms):,} decisions, mean {np.mean(times_ms):.3f} ms,"
            f" p99 {np.percentile(times_ms, 99):.2f} ms"
        )


def main() -> None:
    first = int(sys.argv[1]) if len(sys.argv) > 1 else 0
    bundled = [compile_level(load_level(name)) for name in level_names()]
    report("The five bundled levels in a row", [bundled])
    seeds = range(first, first + GENERATED)
    generated = [[compile_level(generate_level(seed))] for seed in seeds]
    report(f"{GENERATED} generated levels, from seed {first}", generated)


if __name__ == "__main__":
    main()

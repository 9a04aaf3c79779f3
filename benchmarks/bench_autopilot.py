"""How the autopilot and its baselines fare on the bundled levels and on generated ones.

The last rows hide each body's script, link, homing rule and gun from the pilot. An argument gives
the first seed of the hundred.
"""

import sys
import time

import numpy as np

from pilotlab.kernel.structs import table
from pilotlab.shmup import (
    Game,
    Planner,
    PlannerConfig,
    compile_level,
    generate_level,
    level_names,
    load_level,
)
from pilotlab.shmup.pilot.baselines import Idle, Reflex
from pilotlab.shmup.rules.observation import Body
from pilotlab.shmup.world.state import Outcome

GENERATED = 100
HIDDEN = (
    "motion",
    "link",
    "offset_x",
    "offset_y",
    "heading",
    "speed",
    "path",
    "script",
    "joint",
    "weapon",
)
PILOTS = {"autopilot": Planner, "reflex": Reflex, "idle": Idle}
ARCHITECTURES = {"autopilot": Planner, "none": lambda: Planner(PlannerConfig(architecture=()))}


def shown_words():
    """A mask over the words of a body."""
    blank, mask = table(Body), table(Body)
    mask.view("<i4")[:] = -1
    for name in HIDDEN:
        mask[name] = blank[name]
    return mask.view("<i4")


def fly(stages, pilot, times_ms, mask):
    game = Game(stages)
    while not game.outcome:
        observation = game.observe()
        if mask is not None:
            observation.bodies.view("<i4").reshape(-1, len(mask))[:] &= mask
        start = time.thread_time()
        command = pilot.decide(observation)
        times_ms.append((time.thread_time() - start) * 1e3)
        game.step(command)
    return game


def report(title, campaigns, pilots=PILOTS, mask=None):
    print(title)
    for name, make in pilots.items():
        make().decide(Game(campaigns[0]).observe())  # compile
        times_ms = []
        games = [fly(stages, make(), times_ms, mask) for stages in campaigns]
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
    report("The same, with scripts, links and guns hidden", generated, ARCHITECTURES, shown_words())
    report("The first 20 of those", generated[:20], ARCHITECTURES, shown_words())


if __name__ == "__main__":
    main()

"""Prediction reuse beside the reference planner, on the same observations, with each part's share.

Each mode has a planner of its own, so they share no cache. A decision's time is the least CPU time
of several rounds, in which the modes take turns.
"""

import time

import numpy as np

from benchmarks.rows import Row
from pilotlab.shmup import Game, Planner, PlannerConfig, compile_level, level_names, load_level
from pilotlab.shmup.pilot.config import REUSE_PARTS
from pilotlab.shmup.pilot.decision import Mission
from pilotlab.shmup.rules.observation import Motion

ROUNDS = 5
DENSE = 60  # scripted bodies and followers at once
MODES = {
    "reference": PlannerConfig(prediction_reuse=False),
    "reuse": PlannerConfig(),
    **{part: PlannerConfig(without=(part,)) for part in REUSE_PARTS},
}


def observe_level(name):
    """The autopilot's observations, and which of them are dense, and which a boss fight."""
    game, planner = Game([compile_level(load_level(name))]), Planner()
    observations, dense, boss = [], [], []
    while not game.outcome:
        observations.append(game.observe())
        game.step(planner.decide(observations[-1]))
        in_formation = np.isin(observations[-1].bodies["motion"], (Motion.SCRIPT, Motion.FOLLOW))
        dense.append(in_formation.sum() >= DENSE)
        boss.append(planner.decision.mission == Mission.BOSS)
    return observations, np.array(dense), np.array(boss)


def time_decisions(observations, config):
    decide, times_ns = Planner(config).decide, []
    for observation in observations:
        start = time.thread_time_ns()
        decide(observation)
        times_ns.append(time.thread_time_ns() - start)
    return np.array(times_ns) / 1e3


def stretches(modes):
    """Each stretch's name, and the times of its decisions in each mode."""
    levels, masks = [], []
    for name in level_names():
        observations, *mask = observe_level(name)
        rounds = [
            {mode: time_decisions(observations, MODES[mode]) for mode in modes}
            for _ in range(ROUNDS)
        ]
        levels.append({mode: np.min([one[mode] for one in rounds], axis=0) for mode in modes})
        masks.append(mask)
        yield name, levels[-1]
    whole = {mode: np.concatenate([level[mode] for level in levels]) for mode in modes}
    yield "all five levels", whole
    for name, mask in zip(("dense formations", "boss fights"), np.hstack(masks), strict=True):
        yield name, {mode: times[mask] for mode, times in whole.items()}


def rows():
    for name, times_us in stretches(("reuse", "reference")):
        if name in ("gauntlet", "all five levels", "dense formations"):
            ours, theirs = (1e6 / times.mean() for times in times_us.values())
            yield Row(f"Prediction reuse: {name}", "decisions", ours, "our reference", theirs)


def main() -> None:
    print("Microseconds a decision; under each part, what turning it alone off adds")
    parts = "".join(f"{part:>12}" for part in REUSE_PARTS)
    print(f"{'':20}{'decisions':>10}{'reference':>11}{'reuse':>8}{'ratio':>8}{parts}")
    for name, times_us in stretches(MODES):
        mean = {mode: times.mean() for mode, times in times_us.items()}
        shares = "".join(f"{mean[part] - mean['reuse']:+12.1f}" for part in REUSE_PARTS)
        print(
            f"{name:20}{len(times_us['reuse']):10,}{mean['reference']:11.1f}"
            f"{mean['reuse']:8.1f}{mean['reference'] / mean['reuse']:8.2f}{shares}"
        )


if __name__ == "__main__":
    main()

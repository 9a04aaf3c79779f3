"""Two unmodified Pyxel games over 10 seeds, through `shmup attach`.

Mega Wing is judged by the frames survived, and 09_shooter by the score. Each has one life and no
end, so a run stops at a limit of frames.
"""

import argparse
import importlib.util
import statistics
import sys
from pathlib import Path

from pilotlab.shmup import attach_game

EXAMPLES = Path(__file__).parents[1] / "examples"
GAMES = {"mega_wing": ("frames", 10_000), "pyxel_shooter": ("score", 3_000)}
SEEDS = range(10)


def report(game, pilots):
    (figure, frames), adapter, medians = GAMES[game], EXAMPLES / f"attach_{game}.py", {}
    print(f"{game}, for at most {frames:,} frames")
    for pilot in pilots:
        commands = ([sys.executable, adapter, "--seed", str(seed)] for seed in SEEDS)
        runs = [attach_game(command, pilot=pilot, frames=frames) for command in commands]
        figures = [getattr(run, figure) for run in runs]
        medians[pilot] = statistics.median(figures)
        alive = sum(run.outcome == "playing" for run in runs)
        decision_ms = statistics.mean(run.decision_ms.mean for run in runs)
        print(
            f"  {pilot:9} median {figure} {medians[pilot]:8,.0f}, {alive:2} alive at the end,"
            f" {decision_ms:.3f} CPU ms a decision:",
            *figures,
            flush=True,
        )
    if {"maneuver", "reflex"} <= medians.keys():
        print(f"  maneuver / reflex: {medians['maneuver'] / medians['reflex']:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--games", nargs="+", choices=GAMES, default=GAMES)
    parser.add_argument("--pilots", nargs="+", default=["idle", "reflex", "maneuver"])
    options = parser.parse_args()
    if not importlib.util.find_spec("pyxel"):
        print("Pyxel is not installed")
        return
    for game in options.games:
        report(game, options.pilots)


if __name__ == "__main__":
    main()

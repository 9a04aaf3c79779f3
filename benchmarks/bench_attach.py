"""Frames survived in Pyxel's unmodified Mega Wing over 10 seeds, through `shmup attach`.

The game has one life and no end, so a run stops at `--frames`.
"""

import argparse
import importlib.util
import statistics
import sys
from pathlib import Path

from pilotlab.shmup import attach_game

ADAPTER = Path(__file__).parents[1] / "examples" / "attach_mega_wing.py"
SEEDS = range(10)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--frames", type=int, default=10_000)
    parser.add_argument("--pilots", nargs="+", default=["idle", "reflex", "maneuver"])
    options = parser.parse_args()
    if not importlib.util.find_spec("pyxel"):
        print("Pyxel is not installed")
        return
    medians = {}
    for pilot in options.pilots:
        runs = [
            attach_game(
                [sys.executable, ADAPTER, "--seed", str(seed)], pilot=pilot, frames=options.frames
            )
            for seed in SEEDS
        ]
        medians[pilot] = statistics.median(run.frames for run in runs)
        alive = sum(run.outcome == "playing" for run in runs)
        decision_ms = statistics.mean(run.decision_ms.mean for run in runs)
        print(
            f"{pilot:9} median {medians[pilot]:8,.0f} frames, {alive:2} alive at"
            f" {options.frames:,}, {decision_ms:.3f} CPU ms a decision:",
            *(run.frames for run in runs),
            flush=True,
        )
    if {"maneuver", "reflex"} <= medians.keys():
        print(f"maneuver / reflex: {medians['maneuver'] / medians['reflex']:.2f}")


if __name__ == "__main__":
    main()

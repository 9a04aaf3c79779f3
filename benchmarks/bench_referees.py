"""Deployed drivers in f1tenth_benchmarks and f1tenth_gym, beside the published lap times.

Each map gets `pilotlab race train MAP --out RUN`, with only the start given, and then
`pilotlab race deploy`. A referee is used if it can be imported: put the root folder of
f1tenth_benchmarks, and the folder `gym` of f1tenth_gym, on PYTHONPATH.
"""

import argparse
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks import referees
from pilotlab import race

# Mean laps of the best method in "Unifying F1TENTH Autonomous Racing" (Evans and others, 2024):
# an optimised line, tracked with the true pose.
PUBLISHED_S = {"aut": 16.79, "esp": 35.92, "gbr": 31.24, "mco": 28.08}


class Drivers:
    """Deploys the one given policy, or else a run for each map, which it trains if need be."""

    def __init__(self, policy: str | None, runs: Path, scratch: Path):
        self.policy, self.runs, self.scratch = policy, runs, scratch

    def for_map(self, name: str, map_file: Path, start: str | None):
        """The driver, and a note on its training."""
        policy, note = self.policy or self.runs / name, ""
        if not self.policy and not (policy / "policy.json").exists():
            began = time.perf_counter()
            pilotlab("train", map_file, "--out", policy, *([f"--start={start}"] if start else []))
            note = f"trained in {time.perf_counter() - began:.0f} s"
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        pilotlab("deploy", policy, "--out", folder)
        return runpy.run_path(str(folder / "driver.py"))["Driver"](), note


def pilotlab(*arguments) -> None:
    command = [sys.executable, "-m", "pilotlab", "race", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)


def in_benchmarks(drivers: Drivers, names: list[str]) -> None:
    try:
        maps = referees.benchmarks_root() / "maps"
    except ImportError as error:
        print(f"f1tenth_benchmarks cannot be imported ({error}).")
        return
    print(f"f1tenth_benchmarks, {drivers.policy or 'trained on each map'}")
    print("map   laps    mean, s   published, s   ratio   guarded")
    for name in names:
        driver, note = drivers.for_map(name, maps / f"{name}.yaml", "0,0,0")
        times, failures, stopped = referees.benchmarks_trial(driver, name)
        mean_s, best_s = statistics.fmean(times or [np.nan]), PUBLISHED_S[name]
        row = f"{name:4} {len(times):2}/{referees.TRIAL_LAPS} {mean_s:10.2f} {best_s:14.2f}"
        row += f" {mean_s / best_s:7.3f} {stopped:9.2%}"
        print(row, "; ".join(filter(None, [note, *failures])), sep="   ", flush=True)


def in_gym(drivers: Drivers, maps: list[str], seeds: int, rate_hz: int) -> None:
    try:
        referees.gym_simulator()
    except ImportError as error:
        print(f"f1tenth_gym cannot be imported ({error}).")
        return
    print(f"f1tenth_gym at {rate_hz} Hz, {drivers.policy or 'trained on each map'}")
    print("map                   clean runs   mean lap, s   guarded")
    total = 0
    for argument in maps:
        path, _, start = argument.partition("@")
        map_file = Path(path)
        name = map_file.resolve().parent.name if map_file.stem == "map" else map_file.stem
        driver, note = drivers.for_map(name, map_file, start)
        track = race.load_track(map_file, start=start or None)
        line = np.add([(s.x_m, s.y_m) for p in track.pieces for s in p.stations], track.origin)
        pose = *np.add((track.start.x_m, track.start.y_m), track.origin), track.start.heading_rad
        runs = []
        for seed in range(seeds):
            driver.reset()
            runs.append(referees.gym_run(driver, map_file, pose, line, seed, rate_hz))
        failures = [failure for run in runs for failure in run.failures]
        total += seeds - len(failures)
        lap_s = statistics.fmean([lap for run in runs for lap in run.lap_times_s] or [np.nan])
        stopped = statistics.fmean(run.stopped_share for run in runs)
        row = f"{name:24} {seeds - len(failures):5}/{seeds} {lap_s:13.2f} {stopped:9.2%}"
        print(row, "; ".join(filter(None, [note, *failures])), sep="   ", flush=True)
    print(f"{total} of {seeds * len(maps)} runs drove {referees.GYM_LAPS} clean laps.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--benchmarks", nargs="*", choices=PUBLISHED_S, help="its maps; all four if none is named")
    add("--gym", nargs="+", metavar="MAP.yaml[@X,Y,HEADING]", help="maps, each with its start")
    add("--policy", help="drive this policy, run or bundled name everywhere, and train nothing")
    add("--runs", type=Path, help="keep the runs here, by the maps' names; reuse those that exist")
    add("--seeds", type=int, default=3, help="of the lidar's noise in f1tenth_gym")
    add("--rate", type=int, default=40, help="commands a second in f1tenth_gym, up to 100")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        drivers = Drivers(options.policy, options.runs or Path(scratch), Path(scratch))
        if options.benchmarks is not None or not options.gym:
            in_benchmarks(drivers, options.benchmarks or list(PUBLISHED_S))
        if options.gym:
            in_gym(drivers, options.gym, options.seeds, options.rate)


if __name__ == "__main__":
    main()

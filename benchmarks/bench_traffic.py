"""Overtaking in f1tenth_gym, laps among unseen boxes, and what an opponent costs a tick.

Each map gets `pilotlab race train MAP --opponents 1` and `race deploy` for the first, and
`race train MAP --obstacles 4` for the second. The maps are those of PILOTLAB_TEST_DATA unless
others are named. For the referee, put the folder `gym` of f1tenth_gym on PYTHONPATH.
"""

import argparse
import os
import runpy
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks import referees
from benchmarks.bench_referees import pilotlab
from benchmarks.workload import circuit
from pilotlab import race
from pilotlab.race.track.measure import road_profile
from pilotlab.race.train.config import Mutation, TrainConfig
from pilotlab.race.train.evolution import Evolution
from pilotlab.race.train.job import Request, new_job
from pilotlab.race.train.rollout import CpuRollouts

PARTS = ("overtaking", "boxes", "ticks")
RATE_HZ = 40
SIDE_SHARE = 0.45  # of the way to the wall; 0.5 m on a road of 2.2 m
UNSEEN_SEED = 1_000_000
ROUNDS = 7


def trained(options, map_file: Path, flag: str, count: int):
    """The one given policy, or else the map's own run."""
    run = options.runs / f"{map_file.stem}-{flag}"
    if not options.policy and not (run / "policy.json").exists():
        pilotlab("train", map_file, f"--{flag}", count, "--out", run)
    return options.policy or run


def lines_of(track) -> list[np.ndarray]:
    """The middle of the road, and a line to each side, as complex points."""
    points, widths_m = road_profile(track)
    middle = points @ [1, 1j]
    along = np.roll(middle, -1) - np.roll(middle, 1)
    leftward = 1j * along / abs(along)
    # A door or a bay does not move a line.
    right_m, left_m = SIDE_SHARE * np.minimum(widths_m, np.median(widths_m)).T
    return [middle, middle + leftward * left_m, middle - leftward * right_m]


def pose_on(line, middle, metres: float):
    """Abreast of the place that is so far along the middle."""
    along = np.r_[0, np.cumsum(abs(np.diff(middle, append=middle[0])))]
    behind, here, ahead = np.interp(
        metres + np.r_[-0.2, 0, 0.2], along[:-1], line, period=along[-1]
    )
    return here.real, here.imag, np.angle(ahead - behind)


def duels(options, map_file: Path, numbers: range, scratch: Path):
    folder = tempfile.mkdtemp(dir=scratch)
    pilotlab("deploy", trained(options, map_file, "opponents", 1), "--out", folder)
    driver = runpy.run_path(f"{folder}/driver.py")["Driver"]()
    lines, sim = (
        lines_of(race.load_track(map_file)),
        referees.gym_at(map_file, (0, 0, 0), 0, cars=2),
    )
    middle = lines[0]
    for number in numbers:
        rng = np.random.default_rng([options.seed, number])
        line, at_m = lines[rng.integers(3)], rng.uniform(0, abs(np.diff(middle)).sum())
        starts = pose_on(middle, middle, at_m), pose_on(line, middle, at_m + rng.uniform(3, 5))
        ways = (np.column_stack([way.real, way.imag]) for way in (middle, line))
        driver.reset()
        yield referees.gym_duel(driver, sim, *starts, *ways, rng.uniform(2, 4), RATE_HZ)


def overtaking(options, scratch: Path) -> None:
    try:
        referees.gym_simulator()
    except ImportError as error:
        print(f"f1tenth_gym cannot be imported ({error}).")
        return
    print(f"{'f1tenth_gym':20} scenarios   no collision   overtakes   guarded")

    def show(name, results):
        collided, passed, stopped = np.sum(results, axis=0)
        row = f"{name:20} {len(results):9} {len(results) - collided:14.0f} {passed:11.0f}"
        print(f"{row} {stopped / len(results):9.2%}", flush=True)

    total = []
    for index, map_file in enumerate(options.maps):
        numbers = range(index, options.scenarios, len(options.maps))
        results = list(duels(options, map_file, numbers, scratch))
        show(map_file.stem, results)
        total += results
    show("all", total)


def boxes(options, scratch: Path) -> None:
    print(f"{'4 boxes':20} clean laps of {options.placements}   mean lap, s")
    for map_file in options.maps:
        policy = trained(options, map_file, "obstacles", 4)
        placing = {"traffic_seed": UNSEEN_SEED + options.seed, "placements": options.placements}
        result = race.evaluate(policy, map_file, ideal=False, obstacles=4, **placing)
        lap_s = statistics.fmean([each.lap_s for each in result.tracks if each.lap_s] or [np.nan])
        print(f"{map_file.stem:20} {result.clean:17} {lap_s:13.2f}", flush=True)


def ticks(options, scratch: Path) -> None:
    """The same drivers and starts with and without an opponent, in turns, on one thread."""
    print(f"{'Live ticks a CPU-second':36}     alone   opponent   cost")
    on_map = [(name, race.load_track(options.maps[0])) for name in ("f1tenth", "f1tenth-traffic")]
    for name, track in [("gt", circuit("Spielberg")), *on_map]:
        policy, runs = race.load_policy(name), []
        layout = {key: getattr(policy.layout, key) for key in ("sensors", "hidden_layers")}
        config = TrainConfig(population=1024, mutation=Mutation(start=0.002), **layout)
        for opponents in (0, 1):
            run = Evolution(
                new_job([track], Request(start_from=policy, config=config, opponents=opponents))
            )
            state, _ = run.try_champion(run.first_state(), "cpu")
            runs.append((CpuRollouts(run.models, 1), *run.plan(state)))
        rates = []
        for _ in range(ROUNDS):
            for rollouts, distribution, heats in runs:
                began = time.process_time()
                driven = rollouts.start(distribution, heats)().ticks
                rates.append(driven / (time.process_time() - began))
        alone, met = np.median(np.reshape(rates, (-1, 2)), axis=0)
        print(f"{name + ' on ' + track.name:36} {alone:9,.0f} {met:10,.0f} {1 - met / alone:6.0%}")


def main() -> None:
    shared = sorted(Path(os.environ.get("PILOTLAB_TEST_DATA", ".")).glob("maps/*_map.yaml"))
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("maps", nargs="*", type=Path, default=shared, metavar="MAP.yaml")
    add("--only", nargs="+", choices=PARTS, default=PARTS)
    add("--policy", help="drive this policy, run or bundled name everywhere, and train nothing")
    add("--runs", type=Path, help="keep the runs here, and reuse those that exist")
    add("--scenarios", type=int, default=200, help="over all the maps")
    add("--placements", type=int, default=100, help="on each map")
    add("--seed", type=int, default=0, help="of the scenarios and the placements")
    options = parser.parse_args()
    if not options.maps:
        parser.error("name a map, or set PILOTLAB_TEST_DATA")
    with tempfile.TemporaryDirectory() as scratch:
        options.runs = options.runs or Path(scratch)
        for part in (overtaking, boxes, ticks):
            if part.__name__ in options.only:
                part(options, Path(scratch))


if __name__ == "__main__":
    main()

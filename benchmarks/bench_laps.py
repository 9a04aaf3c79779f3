"""How soon and how well the defaults learn each real circuit, against its ideal lap.

Each run is `pilotlab race train CIRCUIT --no-boost --ticks 150000000`. Its lap is verified, and
`race evaluate` then drives ten laps in a row.
"""

import argparse
import statistics
import time

import numpy as np

import pilotlab
from benchmarks.ideal_lap import ideal_lap_s
from benchmarks.workload import circuits_folder
from pilotlab import race

NEVER = float("inf")
LAPS = 10


def steering_per_s(track, policy) -> tuple[float, float]:
    """How often the front wheels change their direction, however slightly, and their degrees."""
    columns = race.drive(track, policy, every=1).columns
    moves, seconds = np.diff(columns["steering_angle_rad"]), columns["time_s"][-1]
    reversals = np.count_nonzero(np.diff(np.sign(moves[moves != 0])))
    return reversals / seconds, np.degrees(abs(moves).sum()) / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("circuits", nargs="*", help="by name; all if none is given")
    parser.add_argument("--seed", type=int, default=0)
    options, folder = parser.parse_args(), circuits_folder()
    if not folder:
        print("PILOTLAB_TEST_DATA does not name a folder of outside circuits.")
        return
    print(
        "circuit  first lap, M ticks  lap, s  ideal, s  ratio  ten laps  reversals/s  deg/s  CPU s"
    )
    ratios = []
    for name in options.circuits or sorted(path.stem for path in folder.glob("tracks/*.csv")):
        track, began = race.load_track(folder / "tracks" / f"{name}.csv"), time.process_time()
        run = race.evolve(track, boost=False, ticks=150e6, seed=options.seed)
        cpu_s, checked = time.process_time() - began, pilotlab.verify(run.recording)
        lap_s = run.lap_s if checked.identical and checked.laps and not checked.contacts else NEVER
        ideal_s = ideal_lap_s(folder / "racelines" / f"{name}.csv", race.load_car("gt"))
        lasts = race.evaluate(run.policy, track, laps=LAPS, ideal=False).clean
        ratios.append(lap_s / ideal_s)
        row = f"{name:15} {(run.first_lap_ticks or NEVER) / 1e6:11.1f} {lap_s:7.2f} {ideal_s:9.2f}"
        row += f" {ratios[-1]:6.3f} {'clean' if lasts else 'CONTACT':>9}"
        reversals, degrees = steering_per_s(track, run.policy)
        print(f"{row} {reversals:12.1f} {degrees:6.1f} {cpu_s:6.0f}", flush=True)
    print(f"The median ratio is {statistics.median(ratios):.3f}, and the worst {max(ratios):.3f}.")


if __name__ == "__main__":
    main()

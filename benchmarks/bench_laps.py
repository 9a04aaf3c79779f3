"""How soon and how well the defaults learn each real circuit, against its ideal lap.

Each run is `pilotlab race train CIRCUIT --no-boost --ticks 150000000`, and its lap is verified.
"""

import argparse
import statistics
import tempfile

from benchmarks.ideal_lap import ideal_lap_s
from benchmarks.workload import circuits_folder
from pilotlab.race import load_car, load_track
from pilotlab.race.train.job import Request
from pilotlab.race.train.run import train
from pilotlab.runs.recordings import verify_recording

NEVER = float("inf")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    request = Request(boost=False, ticks=150_000_000, seed=parser.parse_args().seed)
    folder = circuits_folder()
    if not folder:
        print("PILOTLAB_TEST_DATA does not name a folder of outside circuits.")
        return
    print("circuit         first lap, M ticks   lap, s   ideal, s   ratio")
    firsts, ratios = [], []
    for path in sorted((folder / "tracks").glob("*.csv")):
        with tempfile.TemporaryDirectory() as out:
            result = train([load_track(path)], out, request)
            checked = verify_recording(result.recording)
        lap_s = (
            result.lap_s if checked.identical and checked.laps and not checked.contacts else NEVER
        )
        ideal_s = ideal_lap_s(folder / "racelines" / path.name, load_car("gt"))
        firsts.append((result.first_lap_ticks or NEVER) / 1e6)
        ratios.append(lap_s / ideal_s)
        row = f"{path.stem:15} {firsts[-1]:18.1f} {lap_s:8.2f} {ideal_s:10.2f} {ratios[-1]:7.3f}"
        print(row, flush=True)
    for name, pick in (("median", statistics.median), ("worst", max)):
        print(f"{name:15} {pick(firsts):18.1f} {pick(ratios):27.3f}")


if __name__ == "__main__":
    main()

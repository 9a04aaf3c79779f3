"""Racing lines on every track that is at hand, confirmed from outside, and timed beside a peer.

`python -m benchmarks.bench_racing_line [--peer-circuits N]`. Real circuits are found through
PILOTLAB_TEST_DATA. The peer is trajectory-planning-helpers 0.79 with quadprog, if it can be
imported. Its time is that of its splines and one minimum-curvature solve on the file's own rows;
ours includes the suggested route, every round, the certificate and the speeds.
"""

import argparse
import os
import statistics
import time
from pathlib import Path

import numpy as np

from benchmarks.ideal_lap import ideal_lap_s
from benchmarks.rows import Row
from benchmarks.workload import circuits_folder
from pilotlab.race import load_car, load_track
from pilotlab.race.route.plan import plan_route
from pilotlab.race.route.planner import least_radius_m
from pilotlab.race.route.racing import plan_racing_line
from pilotlab.race.track.generate import random_track
from tests.race.route.body_oracle import (
    assert_fits,
    body_room_on_the_files_road,
    curvature_sum,
    five_metres_apart,
    windings,
)
from tests.race.route.oracle import room_on_the_files_road

GENERATED = 40
MARGIN_M = 1.0
GT = load_car("gt")


def peer_line(rows: np.ndarray) -> tuple[np.ndarray, float] | None:
    """Its points, and its CPU seconds."""
    try:
        import trajectory_planning_helpers as peer
    except ImportError:
        return None
    began_s = time.thread_time()  # what BLAS does on other threads is not held against it
    *_, matrix, normals = peer.calc_splines.calc_splines(np.vstack((rows[:, :2], rows[:1, :2])))
    moves, _ = peer.opt_min_curv.opt_min_curv(
        rows, normals, matrix, kappa_bound=1 / least_radius_m(GT), w_veh=2 * MARGIN_M
    )
    return rows[:, :2] + normals * moves[:, None], time.thread_time() - began_s


def circuits(data: Path, peer_circuits: int) -> None:
    print("Curvature sums and laps are multiples of the published line's. Times are CPU seconds.")
    print(f"{'':<15}{'default line':<29}{'--margin 1':<26}peer")
    print(
        f"{'circuit':<15}{'body room m':>11}{'lap':>7}{'time':>6}"
        f"{'room m':>11}{'sum':>7}{'time':>6}{'sum':>10}{'time':>7}{'ratio':>7}"
    )
    paths = sorted((data / "circuits/tracks").glob("*.csv"), key=lambda path: path.stat().st_size)
    ratios = []
    for index, path in enumerate(paths):
        track, rows = load_track(path), np.loadtxt(path, delimiter=",")
        published = data / "circuits/racelines" / path.name
        published_sum = curvature_sum(np.loadtxt(published, delimiter=","))
        line = plan_racing_line(track)
        began_s = time.process_time()
        centre = plan_racing_line(track, margin_m=MARGIN_M)
        our_s = time.process_time() - began_s
        row = (
            f"{path.stem:<15}{body_room_on_the_files_road(rows, line, GT):>11.3f}"
            f"{line.lap_s / ideal_lap_s(published, GT):>7.3f}{line.plan_cpu_s:>6.2f}"
            f"{room_on_the_files_road(rows, centre):>11.3f}"
            f"{curvature_sum(five_metres_apart(centre.points)) / published_sum:>7.3f}{our_s:>6.2f}"
        )
        if peer := index < peer_circuits and peer_line(rows):
            points, peer_s = peer
            ratios.append(peer_s / our_s)
            peer_sum = curvature_sum(five_metres_apart(points)) / published_sum
            row += f"{peer_sum:>10.3f}{peer_s:>7.1f}{ratios[-1]:>7.0f}"
        print(row, flush=True)
    if ratios:
        median = statistics.median(ratios)
        print(f"On {len(ratios)} circuits, the peer takes {median:.0f}x as long at the median.")
    else:
        print("No peer: trajectory_planning_helpers or quadprog cannot be imported.")


def rows():
    """On Oschersleben, where the peer takes seconds and not minutes."""
    if folder := circuits_folder():
        path = folder / "tracks" / "Oschersleben.csv"
        track = load_track(path)
        plan_racing_line(load_track("meadow"))  # loads the kernels
        peer = peer_line(np.loadtxt(path, delimiter=","))
        for kind, fastest in (("Fastest", True), ("Racing", False)):
            began_s = time.process_time()
            plan_racing_line(track, margin_m=MARGIN_M, fastest=fastest)
            ours, name = 1 / (time.process_time() - began_s), "trajectory-planning-helpers"
            yield Row(f"{kind} line: {path.stem}", "lines", ours, name, peer and 1 / peer[1])


def maps(data: Path) -> None:
    car = load_car("f1tenth")
    for path in sorted((data / "maps").glob("*_map.yaml")):
        track = load_track(path)
        line = plan_racing_line(track)
        assert_fits(track, line, car)
        published = np.loadtxt(str(path).replace("_map.yaml", "_raceline.csv"), delimiter=";")
        print(
            f"{path.stem}: {line.length_m:.1f} m, {line.length_m / published[-1, 0]:.3f} of the "
            f"published line's; body room {line.body_clearance_m:.3f} m; {line.plan_cpu_s:.2f} s"
        )


def generated() -> None:
    times_s = []
    for seed in range(GENERATED):
        track = random_track(seed)
        line = plan_racing_line(track)
        assert_fits(track, line, GT)
        assert windings(track, line) == windings(track, plan_route(track))
        times_s.append(line.plan_cpu_s)
    print(
        f"{GENERATED} generated tracks, all confirmed and in the suggested lanes: median "
        f"{statistics.median(times_s):.2f} CPU s, most {max(times_s):.2f}"
    )


def add_peer_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--peer-circuits",
        type=int,
        default=3,
        metavar="N",
        help="run the peer on the N shortest circuits, where it does best; all 15 take minutes",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_peer_option(parser)
    peer_circuits = parser.parse_args().peer_circuits
    plan_racing_line(load_track("meadow"))  # loads the kernels
    if data := os.environ.get("PILOTLAB_TEST_DATA"):
        circuits(Path(data), peer_circuits)
        maps(Path(data))
    else:
        print("No real circuits: PILOTLAB_TEST_DATA is not set.")
    generated()


if __name__ == "__main__":
    main()

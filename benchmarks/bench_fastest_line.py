"""The fastest line against the racing line, against other people's lines, and beside a peer.

`python -m benchmarks.bench_fastest_line [--peer-circuits N] [--raced FOLDER]`. Real circuits are
found through PILOTLAB_TEST_DATA. All lines are timed by the plain point mass of `ideal_lap.py`,
which shares no code with the planner, both on their own points and resampled along a spline.
"""

import argparse
import json
import os
import statistics
import time
from pathlib import Path

import numpy as np
import shapely

from benchmarks.bench_racing_line import GT, add_peer_option, peer_line
from benchmarks.ideal_lap import flying_lap_s, resampled
from pilotlab import race
from pilotlab.core.errors import InputError
from tests.race.route.body_oracle import body_room_on_the_files_road

CIRCUIT_SPACING_M = 5.0  # as the published lines have
HALL_SPACING_M = 0.1  # as the raced lines have
LEAST_MARGIN_M = 0.1


def circuits(data: Path, peer_circuits: int) -> None:
    print("The fastest line's lap as a multiple of another line's. Times are CPU seconds.")
    names = "racing", "flying", "plain", "at 5 m", "publ.", "room m", "time", "peer", "ratio"
    print(f"{'circuit':<15}" + "".join(f"{name:>8}" for name in names))
    paths = sorted((data / "circuits/tracks").glob("*.csv"), key=lambda path: path.stat().st_size)
    table = []
    for index, path in enumerate(paths):
        track, rows = race.load_track(path), np.loadtxt(path, delimiter=",")
        racing, began_s = race.plan(track, line="racing"), time.process_time()
        line = race.plan(track, line="fastest")
        our_s = time.process_time() - began_s
        published = np.loadtxt(data / "circuits/racelines" / path.name, delimiter=",")
        spaced_s = [
            flying_lap_s(resampled(points, CIRCUIT_SPACING_M), GT)
            for points in (line.points, racing.points, published)
        ]
        peer = index < peer_circuits and peer_line(rows)
        peer_s = peer[1] if peer else np.nan
        table.append(
            [
                line.lap_s / racing.lap_s,
                line.flying_lap_s / racing.flying_lap_s,
                flying_lap_s(line.points, GT) / flying_lap_s(racing.points, GT),
                spaced_s[0] / spaced_s[1],
                spaced_s[0] / spaced_s[2],
                body_room_on_the_files_road(rows, line, GT),
                our_s,
                peer_s,
                peer_s / our_s,
            ]
        )
        print_row(path.stem, table[-1])
    for name, summary in (("least", min), ("median", statistics.median), ("most", max)):
        known = (column[np.isfinite(column)].tolist() for column in np.transpose(table))
        print_row(name, [summary(column or [np.nan]) for column in known])


def print_row(name: str, figures: list[float]) -> None:
    print(f"{name:<15}" + "".join(f"{figure:>8.3f}" for figure in figures), flush=True)


def against(name: str, map_file: Path, theirs: np.ndarray) -> None:
    """Ours runs the same way round, first with their line's least clearance and then by default."""
    track = race.load_track(map_file)
    ring = shapely.LinearRing(theirs)
    if shapely.LinearRing(race.plan(track).points).is_ccw != ring.is_ccw:
        track = race.load_track(map_file, reverse=True)
    walls = np.reshape(track.level_walls(0), (-1, 2, 2)) + track.origin
    margin_m = shapely.multilinestrings(walls).distance(ring)
    like = race.plan(track, line="fastest", margin=max(margin_m, LEAST_MARGIN_M))
    default = race.plan(track, line="fastest")
    their_s, like_s, default_s = (
        flying_lap_s(resampled(points, HALL_SPACING_M), like.car)
        for points in (theirs, like.points, default.points)
    )
    print_row(name[:14], [margin_m, their_s, like_s / their_s, default_s / their_s])


def maps(data: Path) -> None:
    for path in sorted((data / "maps").glob("*_map.yaml")):
        rows = np.loadtxt(str(path).replace("_map.yaml", "_raceline.csv"), delimiter=";")
        against(path.stem, path, rows[:, 1:3])


def raced(folder: Path) -> None:
    """Each hall has a line of least curvature (iqp) and a shortest one (sp)."""
    for path in sorted(folder.rglob("global_waypoints.json")):
        lines, hall = json.loads(path.read_bytes()), path.parent.name
        try:
            for kind in ("iqp", "sp"):
                points = [(p["x_m"], p["y_m"]) for p in lines[f"global_traj_wpnts_{kind}"]["wpnts"]]
                against(f"{kind} {hall[-10:]}", path.with_name(f"{hall}.yaml"), np.array(points))
        except InputError as error:
            print(error)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_peer_option(parser)
    parser.add_argument(
        "--raced", type=Path, metavar="FOLDER", help="a copy of ForzaETH's race_stack"
    )
    options, data = parser.parse_args(), os.environ.get("PILOTLAB_TEST_DATA")
    race.plan("meadow", line="fastest")  # loads the kernels
    if data:
        circuits(Path(data), options.peer_circuits)
    else:
        print("No real circuits: PILOTLAB_TEST_DATA is not set.")
    print(f"{'their line':<15}{'room m':>8}{'lap s':>8}{'like':>8}{'default':>8}")
    if data:
        maps(Path(data))
    if options.raced:
        raced(options.raced)


if __name__ == "__main__":
    main()

"""Plans a route on every track that is at hand, confirms each from outside, and prints the times.

`python -m benchmarks.bench_route`. Real circuits are found through PILOTLAB_TEST_DATA. The peer is
the way to get such a line from stock parts: Shapely's distances on the same cells, then SciPy's
Dijkstra. It does no smoothing and certifies nothing.
"""

import os
import statistics
import time
from pathlib import Path

import numpy as np
import shapely
from scipy.sparse.csgraph import dijkstra

from pilotlab.race import Route, Track, bundled_tracks, load_car, load_track
from pilotlab.race.route.plan import plan_route
from pilotlab.race.route.raster import needed_clearance_m, rasterise
from pilotlab.race.route.regions import point_clearances_m, track_regions
from pilotlab.race.track.generate import random_track
from tests.race.route.oracle import assert_confirmed, assert_on_the_files_road
from tests.race.route.test_search import graph

GENERATED = 200


def confirmed(track: Track, car: str = "gt") -> Route:
    route = plan_route(track, car=load_car(car))
    assert_confirmed(track, route)
    return route


def peer_cpu_s(track: Track, route: Route) -> float:
    total_s = 0.0
    for region in track_regions(track):
        raster = rasterise(region, route.margin_m, route.cell_m)  # only for the cells' places
        began_s = time.process_time()
        centres = raster.centres(np.arange(raster.clearance_m.size))
        inside = shapely.contains_xy(region.space, centres)
        room_m = np.zeros(len(centres))
        room_m[inside] = point_clearances_m(region, centres[inside])
        room_m[room_m <= needed_clearance_m(route.margin_m, route.cell_m)] = 0
        raster.clearance_m.flat = room_m
        dijkstra(graph(raster), indices=np.flatnonzero(room_m)[0], return_predecessors=True)
        total_s += time.process_time() - began_s
    return total_s


def report(name: str, route: Route, note: str = "") -> None:
    print(
        f"{name:<26}{route.length_m:>9.0f}{len(route.points):>8}{route.clearance_m:>13.2f}"
        f"{route.expanded_nodes:>10,}{route.plan_cpu_s:>8.3f}  {note}".rstrip()
    )


def main() -> None:
    print(f"{'track':<26}{'length m':>9}{'points':>8}{'clearance m':>13}{'nodes':>10}{'CPU s':>8}")
    for name in bundled_tracks():
        track = load_track(name)
        route = confirmed(track)
        report(name, route, f"the peer takes {peer_cpu_s(track, route) / route.plan_cpu_s:.0f}x")
    if data := os.environ.get("PILOTLAB_TEST_DATA"):
        for pattern, car in (("circuits/tracks/*.csv", "gt"), ("maps/*_centerline.csv", "f1tenth")):
            for path in sorted(Path(data).glob(pattern)):
                route = confirmed(load_track(path), car)
                assert_on_the_files_road(np.loadtxt(path, delimiter=","), route)
                report(path.stem, route)
    else:
        print("No real circuits: PILOTLAB_TEST_DATA is not set.")
    routes = [confirmed(random_track(seed)) for seed in range(GENERATED)]
    times_s = [route.plan_cpu_s for route in routes]
    print(
        f"{GENERATED} generated tracks, all confirmed: median {statistics.median(times_s):.3f} "
        f"CPU s, most {max(times_s):.3f}; least clearance "
        f"{min(route.clearance_m for route in routes):.2f} m"
    )


if __name__ == "__main__":
    main()

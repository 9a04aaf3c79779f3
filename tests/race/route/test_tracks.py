"""Routes on real, bundled and generated tracks, each confirmed from outside."""

import numpy as np
import pytest

from pilotlab.race.route.plan import plan_route
from pilotlab.race.sim.car import load_car
from pilotlab.race.track.generate import random_track
from pilotlab.race.track.load import bundled_tracks, load_track
from tests.race.route.oracle import assert_confirmed, assert_on_the_files_road, sharpest_turn_deg
from tests.race.track.test_circuit import CIRCUITS, UTM, ellipse, figure_of_eight

GENERATED = 50  # benchmarks/bench_route.py confirms 200


def confirmed_circuit(path, **options):
    track, rows = load_track(path), np.loadtxt(path, delimiter=",")
    route = plan_route(track, **options)
    assert_confirmed(track, route)
    assert_on_the_files_road(rows, route)
    narrowest_m = (rows[:, 2] + rows[:, 3]).min()
    assert route.clearance_m > 0.8 * narrowest_m / 2
    assert sharpest_turn_deg(route) < 15
    return route


@pytest.mark.parametrize("name", CIRCUITS.split())
def test_real_circuits(test_data, name):
    route = confirmed_circuit(test_data / "circuits/tracks" / f"{name}.csv")
    assert (route.margin_m, route.cell_m) == (1, 0.25)


@pytest.mark.parametrize("name", ["Monza", "Oschersleben", "Spielberg"])
def test_small_scale_circuits(test_data, name):
    path = test_data / "maps" / f"{name}_centerline.csv"
    route = confirmed_circuit(path, car=load_car("f1tenth"))
    assert (route.margin_m, route.cell_m) == (0.155, 0.03875)


@pytest.mark.parametrize(
    "rows",
    [figure_of_eight() + UTM, ellipse(3000, a=6000, b=3000), ellipse(100) + np.r_[0, 0, 3, -3]],
    ids=["a bridge at UTM coordinates", "29 km", "a start off the middle"],
)
def test_drawn_circuits(tmp_path, rows):
    np.savetxt(tmp_path / "road.csv", rows, delimiter=",", fmt="%.6f")
    track, rows = (
        load_track(tmp_path / "road.csv"),
        np.loadtxt(tmp_path / "road.csv", delimiter=","),
    )
    route = plan_route(track)
    assert_confirmed(track, route)
    assert_on_the_files_road(rows, route)
    assert sharpest_turn_deg(route) < 25


@pytest.mark.parametrize("name", [*bundled_tracks(), *range(GENERATED)])
def test_tile_tracks(name):
    track = load_track(name) if isinstance(name, str) else random_track(name)
    route = plan_route(track)
    assert_confirmed(track, route)
    assert route.clearance_m > 2  # the tightest gap is 5 m wide
    assert sharpest_turn_deg(route) < 20

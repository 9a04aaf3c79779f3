"""All three kinds of line, from the start of an open road to its finish."""

import math

import msgspec
import numpy as np
import pytest
import shapely

from pilotlab import race
from tests.race.route.body_oracle import as_complex, bodies
from tests.race.track import halls

CAR = msgspec.structs.replace(race.load_car("f1tenth"), power_w=1e6)
KINDS = "suggested", "racing", "fastest"


def write_road(path, centre):
    rows = np.column_stack((centre.real, centre.imag, np.full((len(centre), 2), 0.9)))
    np.savetxt(path, rows, delimiter=",")
    return path


def test_a_straight_road_is_driven_flat_out(tmp_path):
    road = write_road(tmp_path / "road.csv", np.linspace(0, 12 + 16j, 41))
    for kind in KINDS[1:]:
        line = race.plan(road, line=kind, car=CAR)
        assert line.length_m == pytest.approx(20, abs=0.01)
        assert line.lap_s == line.flying_lap_s == pytest.approx(20 / 8 + 8 / 9.51 / 2, rel=1e-3)
        assert (line.speed_mps[0], line.speed_mps[-1]) == (0, 8)


@pytest.mark.parametrize("kind", KINDS[1:])
def test_a_start_at_the_side_of_a_wide_road_goes_straight_to_the_finish(tmp_path, kind):
    path = halls.save(tmp_path, halls.drawn(shapely.box(-1, -8, 12, 1)))
    line = race.plan(path, line=kind, start=(0, 0, 0), finish=(10, -6))
    assert line.curvature_sum_per_m < 0.01
    assert line.length_m == pytest.approx(10, abs=0.3)


def test_a_road_that_ends_in_a_bend_leaves_room_for_the_nose():
    line = race.plan("glacier", line="fastest", finish=(91.86, 207.45))
    walls = np.reshape(line.track.pieces[-1].walls, (-1, 2, 2)) + line.track.origin
    assert line.available
    swept = shapely.union_all(bodies(line.points, line.car)[-10:-1])
    assert shapely.multilinestrings(walls).distance(swept) >= 0.1


@pytest.mark.parametrize("kind", KINDS)
def test_no_line_follows_a_finish_down_a_side_corridor(tmp_path, kind):
    junction = shapely.box(-5, -1, 12, 1) | shapely.box(5, -9, 7, 1)
    path = halls.save(tmp_path, halls.drawn(junction))
    line = race.plan(path, line=kind, start=(0, 0, 0), finish=(6, 0))
    assert line.length_m == pytest.approx(6, abs=0.5)


def test_a_winding_road_is_covered_from_end_to_end(tmp_path):
    steps = 0.25 * np.exp(1.4j * np.sin(np.linspace(0.5, 11, 140)))
    centre = 100 + 50j + np.r_[0, np.cumsum(steps)]
    road = write_road(tmp_path / "road.csv", centre)
    aprons = centre[0] - 8 * steps[0], centre[-1] + 8 * steps[-1]
    middle = np.r_[aprons[0], centre, aprons[1]]
    tarmac = shapely.linestrings(middle.real, middle.imag).buffer(0.9)
    lines = [race.plan(road, line=kind, car=CAR, out=tmp_path / f"{kind}.csv") for kind in KINDS]
    for line in lines:
        places = as_complex(line.points)
        assert not line.closed
        assert places[0] == pytest.approx(centre[0], abs=1e-3)
        assert ((places[-1] - centre[-1]) / steps[-1]).real * 0.25 == pytest.approx(0, abs=0.02)
        assert line.length_m == pytest.approx(abs(np.diff(places)).sum())
        assert tarmac.buffer(-0.15).covers(shapely.LineString(line.points))
    for line in lines[1:]:
        assert tarmac.buffer(-0.14).covers(shapely.union_all(bodies(line.points, CAR)[1:-1]))
        assert line.heading_rad[0] == pytest.approx(np.angle(steps[0]), abs=math.radians(2))
        assert line.lap_s == race.speed_profile(line.points, CAR, closed=False).standing_s[-1]
        rows = np.loadtxt(line.files[1], delimiter=";", skiprows=3)
        assert rows[:, 1:3].tolist() == [list(point) for point in line.points]
    assert lines[2].lap_s < 0.99 * lines[1].lap_s


@pytest.mark.parametrize("kind", KINDS)
def test_a_lack_of_room_names_the_car(tmp_path, kind):
    road = write_road(tmp_path / "road.csv", np.linspace(0, 20 + 0j, 41))
    assert "'gt' (4.7 x 2 m)" in race.plan(road, line=kind, car="gt").reason
    assert "the car" not in race.plan(road, line=kind, margin=1).reason

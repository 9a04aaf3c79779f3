"""Open roads from centre lines and from stretches of circuits, and driving to their finish."""

import math

import gymnasium
import msgspec
import numpy as np
import pytest
import shapely

import pilotlab
from pilotlab import race
from pilotlab.core.errors import InputError
from pilotlab.race.logs.laps import split_laps
from pilotlab.race.sim.drive import start_drive
from pilotlab.race.sim.rules import Limits
from pilotlab.race.track.geometry import check_track, course, free_space, track_length_m


def line_file(folder, points, width_m=2.0):
    path = folder / "road.csv"
    rows = "".join(f"{x:.4f},{y:.4f},{width_m / 2},{width_m / 2}\n" for x, y in points)
    path.write_text(rows, encoding="utf-8")
    return path


def arc(radius_m, degrees, rows=60):
    angles = np.radians(np.linspace(0, degrees, rows))
    return radius_m * np.column_stack((np.cos(angles), np.sin(angles)))


def ends(track):
    stations = course(track)
    return np.add([(s.x_m, s.y_m) for s in (stations[0], stations[-1])], track.origin)


@pytest.mark.parametrize(("heading", "x_m"), [(0, 10), (math.pi, 90)])
def test_a_finish_behind_the_car_is_refused(tmp_path, heading, x_m):
    path = line_file(tmp_path, [(0, 0), (100, 0)])
    with pytest.raises(InputError, match="lies behind the start"):
        race.load_track(path, start=(50, 0, heading), finish=(x_m, 0))


def test_a_line_whose_ends_are_apart_runs_from_its_first_row_to_its_last(tmp_path):
    found = race.survey(line_file(tmp_path, arc(12, 180)), out=tmp_path / "again.csv")
    assert found.direction == "open road"
    assert found.finish == pytest.approx((-12, 0), abs=2e-3)
    assert found.length_m == pytest.approx(12 * math.pi, rel=1e-3)
    assert (found.min_width_m, found.max_width_m) == pytest.approx((2, 2), abs=0.02)
    assert "open road" in found.finding.notes[-1]
    # The road goes on for 2.5 widths behind the start, and 5 beyond the finish.
    area = shapely.union_all([free_space(piece) for piece in found.track.pieces]).area
    assert area == pytest.approx(2 * (12 * math.pi + 5 + 10), rel=5e-3)
    again = race.survey(tmp_path / "again.csv")
    assert again.length_m == pytest.approx(found.length_m, rel=1e-3)


@pytest.mark.parametrize("rows", [2, 3, 40])
def test_a_straight_of_any_number_of_rows_is_an_open_road(tmp_path, rows):
    track = race.load_track(line_file(tmp_path, [(x, 0) for x in np.linspace(0, 30, rows)]))
    assert track_length_m(track) == pytest.approx(30, abs=2e-3)


@pytest.mark.parametrize(
    ("options", "first", "last"),
    [
        ({"reverse": True}, 30, 0),
        ({"start": (7, 0)}, 7, 30),
        ({"start": (7, 0, math.pi)}, 7, 0),
        ({"finish": "21.3,0.4"}, 0, 21.3),
        ({"start": (20, 0), "finish": (4, 0)}, 20, 4),
        ({"start": (11, 0), "finish": (12, 0)}, 11, 12),
        ({"start": (5, 0), "finish": (25, 0), "reverse": True}, 25, 5),
    ],
)
def test_the_options_choose_a_stretch_of_an_open_road(tmp_path, options, first, last):
    track = race.load_track(line_file(tmp_path, [(x, 0) for x in range(31)]), **options)
    assert ends(track) == pytest.approx(np.array([[first, 0], [last, 0]]), abs=2e-3)
    assert track_length_m(track) == pytest.approx(abs(last - first), abs=4e-3)
    assert math.cos(track.start.heading_rad) == pytest.approx(math.copysign(1, last - first))


@pytest.mark.parametrize("degrees", [5, 90, 270, 350])
def test_a_finish_on_a_circuit_takes_the_stretch_up_to_it(tmp_path, degrees):
    path, finish = line_file(tmp_path, arc(12, 360, 200)), arc(12, degrees)[-1]
    lengths = [
        track_length_m(race.load_track(path, start=(12, 0, way * math.pi / 2), finish=finish))
        for way in (1, -1)
    ]
    assert lengths == pytest.approx(12 * np.radians([degrees, 360 - degrees]), abs=0.02)


def test_a_stretch_of_tiles_keeps_its_bridges_and_is_driven_to_its_finish():
    whole = race.load_track("pretzel")
    station = whole.pieces[-3].stations[1]
    finish = station.x_m + whole.origin[0], station.y_m + whole.origin[1]
    track = race.load_track(whole, finish=finish)
    assert any(piece.hidden for piece in track.pieces)
    drive = start_drive(track, "gt", Limits(laps=3))
    drive.advance(10_000)
    assert (drive.status, drive["laps"], drive["contacts"]) == ("finished", 1, 0)
    assert drive["progress"] == pytest.approx(track_length_m(track), abs=0.01)


def test_a_recording_ends_in_the_tick_that_crosses_the_finish_and_verifies(tmp_path):
    path, out = line_file(tmp_path, arc(12, 180)), tmp_path / "run.mcap"
    run = race.drive(path, "f1tenth", seconds=60, every=1, out=out)
    assert not run.columns["contacts"].any()
    track = race.load_track(path)
    gate = shapely.LineString(np.reshape(track.finish, (2, 2)) + track.origin)
    assert gate.crosses(shapely.LineString(np.c_[run.columns["x_m"], run.columns["y_m"]][-2:]))
    assert run.lap_s == pytest.approx(run.columns["tick"][-1] / 60)
    assert pilotlab.verify(out).identical


def test_training_on_an_open_road_makes_the_driver_faster(tmp_path):
    run = race.evolve(line_file(tmp_path, arc(8, 200)), ticks=1_500_000, seed=1, threads=1)
    first = next(row.lap_s for row in run.history if row.lap_s)
    assert run.policy.car.name == "f1tenth"
    assert run.contacts == 0
    assert run.lap_s < 0.9 * first
    assert (run.tracks[0].clean_laps, run.tracks[0].laps) == (1, 1)


def test_a_finish_that_is_off_the_road_or_damaged_is_refused(tmp_path):
    path = line_file(tmp_path, arc(12, 180))
    with pytest.raises(InputError, match=r"`finish=`: \(0, 3\) is not on the road"):
        race.load_track(path, finish=(0, 3))
    with pytest.raises(InputError, match="too near the start"):
        race.load_track(path, start=(0, 12), finish=(0, 12))
    with pytest.raises(InputError, match=r"track\.finish"):
        check_track(msgspec.structs.replace(race.load_track(path), finish=(0, 0, 1, 1)), None)


@pytest.mark.parametrize(
    ("radius_m", "width_m", "car"),
    [(200, 2.2, "f1tenth"), (30, 4, "f1tenth"), (6, 5, "f1tenth"), (200, 4, "gt"), (30, 9, "gt")],
)
def test_a_centre_line_gets_the_car_of_its_scale(tmp_path, radius_m, width_m, car):
    assert race.load_track(line_file(tmp_path, arc(radius_m, 360), width_m)).car == car


def test_a_log_is_timed_from_the_start_line_to_the_finish_each_time(tmp_path):
    track = race.load_track(line_file(tmp_path, [(x, 0) for x in range(31)]))
    # Flying at 5 m/s, back at 2 m/s, and again at 3 m/s.
    times_s = np.arange(0, 37, 0.02)
    x_m = np.interp(times_s, [0, 7.2, 25.2, 37.2], [-3, 33, -3, 33])
    timing = split_laps(track, times_s, np.c_[x_m, 0 * x_m])
    assert timing.lap_times_s == pytest.approx([6, 10], abs=0.01)
    assert timing.places.progress_m == pytest.approx(x_m, abs=0.01)


def test_an_episode_ends_at_the_finish(tmp_path):
    path = line_file(tmp_path, [(x, 0) for x in range(11)])
    env = gymnasium.make("pilotlab.gym:pilotlab/Race-v0", track=path, laps=None)
    env.reset(seed=0)
    for _ in range(200):
        _, _, ended, _, info = env.step(np.array([0, 1, -1], np.float32))
        if ended:
            break
    assert (info["status"], info["laps"]) == ("finished", 1)
    assert 10 < info["x_m"] < 10.3

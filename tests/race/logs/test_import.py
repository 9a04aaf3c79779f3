"""Bags that `rosbags` wrote, of drives whose truth is a formula."""

import json
import math
import shutil
import sqlite3
import subprocess
import sys
import tracemalloc
from contextlib import closing

import numpy as np
import pytest
from typer.testing import CliRunner

import pilotlab
from pilotlab import InputError, UnavailableError, race
from pilotlab.cli.main import app
from pilotlab.inspector.bags import imported_bytes, with_bags_imported
from pilotlab.race.logs import assemble
from pilotlab.race.record.car_log import scan_points
from pilotlab.race.track.options import MapOptions
from tests.race.logs.bags import FORMATS, REAR_AXLE_M, Bag, rear_axle
from tests.race.logs.driving import drive, on_ring, ring, true_laps, write_ring


def straight(bag, times_s, topic="/odom", **options):
    """East at 2 m/s."""
    for time_s in times_s:
        bag.odometry(topic, time_s, rear_axle(2 * time_s, 1, 0), (2, 0, 0), **options)


def written(folder, kind="mcap", packing=None, seconds=4):
    with Bag(folder, kind, packing) as bag:
        straight(bag, np.arange(50 * seconds) / 50)
    return bag.path


def only_file(path):
    return path if path.is_file() else next(path.glob("run*"))


def assert_straight(found):
    columns = found.recording.columns
    assert found.samples > 10
    assert columns["x_m"] == pytest.approx(2 * columns["time_s"], abs=1e-4)
    assert columns["y_m"] == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("kind", FORMATS)
def test_five_noisy_laps_from_a_parked_start(kind, tmp_path):
    times_s, points, headings = drive(5.05, rate_hz=50)
    with Bag(tmp_path, kind) as bag:
        for time_s, point, heading in zip(times_s, points, headings, strict=True):
            bag.odometry("/car/where", time_s, rear_axle(*point, heading))
    track, out = write_ring(tmp_path / "ring.csv"), tmp_path / "log.mcap"
    arguments = ["race", "import", bag.path, "--track", track, "--out", out, "--json"]
    printed = json.loads(CliRunner().invoke(app, map(str, arguments)).stdout)
    assert (printed["samples"], printed["laps"]) == (len(times_s), 5)
    assert printed["lap_times_s"] == pytest.approx(true_laps(5), abs=0.05)
    assert (printed["gaps"], printed["jumps"], printed["cut"]) == (0, 0, False)
    assert [note.split()[1] for note in printed["notes"]] == ["speeds", "commands", "scans"]
    columns = pilotlab.open(out).columns
    assert np.column_stack([columns["x_m"], columns["y_m"]]) == pytest.approx(points, abs=1e-5)
    assert {path.name for path in tmp_path.iterdir()} == {bag.path.name, "ring.csv", "log.mcap"}


@pytest.mark.parametrize(
    ("kind", "packing"),
    [
        ("ros1", "BZ2"),
        ("ros1", "LZ4"),
        ("mcap", "STORAGE"),
        ("mcap", "FILE"),
        ("sqlite3", "FILE"),
        ("sqlite3", "MESSAGE"),
    ],
)
def test_packed_bags_as_folders_and_as_files(kind, packing, tmp_path):
    path = written(tmp_path, kind, packing)
    for source in {path, only_file(path)}:
        found = race.import_bag(source)
        assert_straight(found)
        assert (found.samples, found.cut) == (200, False)


@pytest.mark.parametrize(
    ("kind", "packing"), [*((kind, None) for kind in FORMATS), ("mcap", "STORAGE")]
)
def test_a_bag_cut_short_gives_what_it_has(kind, packing, tmp_path):
    file = only_file(written(tmp_path, kind, packing, seconds=20))
    file.with_name("metadata.yaml").unlink(missing_ok=True)
    data = file.read_bytes()
    file.write_bytes(data[: len(data) * (3 if packing else 6) // 10])
    found = race.import_bag(file.parent)
    assert_straight(found)
    assert found.cut
    assert found.recording.cut
    assert 150 < found.samples < 1000


def test_a_killed_recorder_leaves_its_last_messages_in_the_journal(tmp_path):
    file = only_file(written(tmp_path, "sqlite3"))
    (killed := tmp_path / "killed").mkdir()
    with closing(sqlite3.connect(file, isolation_level=None)) as base:
        rows = base.execute("SELECT * FROM messages WHERE id > 50").fetchall()
        base.execute("DELETE FROM messages WHERE id > 50")
        base.execute("DROP TABLE message_definitions")  # as in Foxy and Humble
        base.execute("PRAGMA journal_mode=WAL")
        base.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        for name in (file.name, f"{file.name}-wal"):
            shutil.copy(file.with_name(name), killed)
    before = {path: path.read_bytes() for path in killed.iterdir()}
    assert race.import_bag(killed).samples == 200
    assert {path: path.read_bytes() for path in killed.iterdir()} == before


def test_the_parts_of_a_split_bag_are_one_log_and_other_bags_are_not(tmp_path):
    (parts := tmp_path / "parts").mkdir()
    for part in (9, 10):
        with Bag(tmp_path, "ros1") as bag:
            straight(bag, part - 9 + np.arange(50) / 50)
        bag.path.rename(parts / f"run_2024-05-03-14-00-{part:02}_{part}.bag")
    assert race.import_bag(parts).samples == 100
    written(parts, "ros1").rename(parts / "other.bag")
    with pytest.raises(InputError, match=r"holds several bags; name one of them: other\.bag"):
        race.import_bag(parts)


def test_repeated_and_unordered_stamps_gaps_and_jumps(tmp_path):
    times_s = np.delete(np.arange(500) / 50, np.s_[100:150])
    sent = np.repeat(times_s, 2).reshape(-1, 6)[:, ::-1].ravel()
    with Bag(tmp_path) as bag:
        for number, time_s in enumerate(sent):
            bag.arrival_s = sent[number // 6 * 6] + number * 1e-6
            bag.pose("/pose", time_s, rear_axle(2 * time_s, 1.5 * (time_s >= 6), 0))
        bag.pose("/pose", 10, (math.nan, 0, 0))
    found = race.import_bag(bag.path)
    assert found.recording.columns["time_s"] == pytest.approx(times_s, abs=1e-6)
    breaks = [(each.kind, each.frame, each.size) for each in found.recording.log.breaks]
    assert breaks == [("gap", 100, 1.02), ("jump", 250, 1.5)]
    assert "repeat a time were left out: 450" in found.notes[0]
    assert "not finite were left out: 1" in " ".join(found.notes)


def test_drifting_odometry_reaches_the_map_by_tf(tmp_path):
    with Bag(tmp_path) as bag:
        for time_s in np.arange(201) / 50:
            origin, turn = complex(3, 0.1 * time_s), 3 + 0.05 * time_s  # through a half turn
            own = (complex(*rear_axle(2 * time_s, 1, 0)[:2]) - origin) * np.exp(-1j * turn)
            pose = own.real, own.imag, -turn
            bag.odometry("/odom", time_s, pose, frames=("odom", "base_link"))
            bag.transform("/tf", time_s, "odom", "base_link", pose)
            if round(time_s * 50) % 10 == 0:
                angle = math.remainder(turn, math.tau)
                bag.transform("/tf", time_s, "/map", "odom", (origin.real, origin.imag, angle))
    assert_straight(found := race.import_bag(bag.path))
    assert found.choices["pose"] == ["/odom", "/tf:base_link"]
    assert_straight(race.import_bag(bag.path, pose="tf"))


def test_of_several_topics_the_likeliest_is_taken_and_the_others_are_listed(tmp_path):
    times_s = np.arange(200) / 50
    with Bag(tmp_path) as bag:
        straight(bag, times_s[::2], "/located")
        bag.pose("/goal", 0, (9, 9, 0))
        for time_s in times_s:
            bag.odometry("/wheels", time_s, (time_s, 0, 0), (2, 0, 0), ("odom", "base_link"))
            bag.odometry("/opp_racecar/odom", time_s, (time_s, 5, 0))
            bag.drive("/teleop", time_s, 0, 0)
        for time_s in times_s[::5]:
            bag.drive("/planner", time_s, 0.25, 2, stamped=False)
    assert_straight(found := race.import_bag(bag.path))
    assert found.topics == {"pose": "/located", "speed": "/located", "command": "/planner"}
    assert "the bag also has /wheels, /opp_racecar/odom, /goal." in found.notes[0]
    assert found.notes[-1] == "Choose another topic with `pose=` or `speed=` or `command=`."
    assert [each.time_s for each in found.recording.log.commands] == pytest.approx(times_s[::5])
    other = race.import_bag(bag.path, pose="wheels", command="none", pose_offset=0)
    assert (other.commands, other.recording.columns["x_m"][-1]) == (0, pytest.approx(3.98))
    assert "no transform leads from there to 'map'" in other.notes[0]
    with pytest.raises(
        InputError, match="pose: the bag has no poses on '/x'; choose from /located"
    ):
        race.import_bag(bag.path, pose="/x")


def circling(time_s):
    """The rear axle of a car that goes round the origin, by a formula of its own."""
    angle = time_s / 2
    return rear_axle(8 * math.cos(angle), 8 * math.sin(angle), angle + math.pi / 2)


@pytest.mark.parametrize(
    ("decoy", "pose_at", "until_s"),
    [
        ("/pursuit/lookahead", lambda time_s: circling(time_s + 0.3), 12),
        ("/gps", lambda time_s: (*circling(time_s)[:2], 0), 12),
        ("/filter_that_died", circling, 7),
    ],
)
def test_a_busier_topic_that_is_not_the_whole_drive_is_passed_over(
    decoy, pose_at, until_s, tmp_path
):
    with Bag(tmp_path) as bag:
        for step, time_s in enumerate(np.arange(240) / 20):
            if step % 2:
                bag.pose("/located", time_s, circling(time_s))
            if time_s < until_s:
                bag.pose(decoy, time_s, pose_at(time_s))
    assert race.import_bag(bag.path).topics["pose"] == "/located"
    notes = " ".join(race.import_bag(bag.path, pose=decoy).notes)
    assert ("do not face the way" in notes) == (decoy == "/gps")


def test_poses_on_the_road_beat_busier_ones_that_miss_it(tmp_path):
    with Bag(tmp_path) as bag:
        for step, (x, y) in enumerate(on_ring(np.arange(600) / 20)):
            bag.odometry("/wheels", step / 50, (x + 500, y, 0))
            if not step % 10:
                bag.pose("/amcl", step / 50, (x, y, 0))
    assert race.import_bag(bag.path, ring()).topics["pose"] == "/amcl"


def test_a_localiser_that_stops_is_reported_and_is_no_car(tmp_path):
    with Bag(tmp_path) as bag:
        straight(bag, np.arange(121) / 10, frames=("odom", "base_link"))
        for time_s in range(4):
            bag.transform("/tf", time_s, "map", "odom", (0.01 * time_s, 0, 0))
    found = race.import_bag(bag.path)
    assert found.choices["pose"] == ["/odom"]
    assert "from 'map' to 'odom' was logged from 3.0 s to 12.0 s" in found.notes[0]


def test_without_the_extra_every_module_imports():
    program = """
import importlib, pkgutil, sys
sys.modules["rosbags"] = sys.modules["lz4"] = None
from pilotlab.race import logs
for module in pkgutil.iter_modules(logs.__path__, "pilotlab.race.logs."):
    importlib.import_module(module.name)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_one_part_of_a_split_bag_says_that_there_are_more(tmp_path):
    first = written(tmp_path, "ros1").rename(tmp_path / "run_0.bag")
    assert "split" not in " ".join(race.import_bag(first).notes)
    shutil.copy(first, tmp_path / "run_1.bag")
    assert "one part of 2 of a split bag" in race.import_bag(first).notes[-1]


def test_unstamped_commands_follow_a_simulators_clock(tmp_path):
    with Bag(tmp_path) as bag:
        for time_s in np.arange(100) / 50:
            bag.arrival_s = 5000 + 3 * time_s
            straight(bag, [time_s])
            bag.drive("/drive", time_s, time_s / 10, 2, stamped=False)
    columns = race.import_bag(bag.path).recording.columns
    assert columns["command_steering_rad"] == pytest.approx(columns["time_s"] / 10, abs=1e-6)


def with_scans(folder, kind="mcap"):
    """A lidar that hangs upside down and faces left, 0.27 m ahead of the axle."""
    with Bag(folder, kind) as bag:
        turn = math.sqrt(0.5), math.sqrt(0.5), 0, 0
        bag.transform("/tf_static", 0, "base_link", "laser", (0.27, 0, 0), turn)
        for time_s in np.arange(20) / 10:
            straight(bag, [time_s])
            bag.drive("/drive", time_s + 0.05, 0.125, 2)
            ranges = [3.0004, math.nan, -math.inf, math.inf, 31, 0, 1.5]
            bag.scan("/scan", time_s, ranges, 0, math.pi / 2)
    return bag.path


def test_scans_keep_their_meaning_and_lie_where_the_lidar_saw_them(tmp_path):
    recording = race.import_bag(with_scans(tmp_path)).recording
    expected = [3, math.nan, -math.inf, math.inf, math.inf, math.nan, 1.5]
    np.testing.assert_array_equal(recording.log.scans[10].ranges_m(), expected)
    origin, echoes = scan_points(recording.log, 10)
    x = 2 - REAR_AXLE_M + 0.27
    assert origin == pytest.approx([x, 1], abs=1e-5)
    assert echoes == pytest.approx(np.array([[x, 4], [x + 1.5, 1]]), abs=1e-5)
    assert recording.values["command_speed_mps"][:2] == [None, 2]
    assert set(recording.values["scan_nearest_m"]) == {1.5}


def test_a_log_is_exported_whole_and_cannot_be_verified(tmp_path):
    log = race.import_bag(with_scans(tmp_path), ring(), out=tmp_path / "log.mcap").recording.log
    for name in ("a.json", "a.csv", "a.mcap"):
        pilotlab.export(tmp_path / "log.mcap", tmp_path / name)
    pilotlab.export(tmp_path / "log.mcap", tmp_path / "a.gif", size=(160, 120), speed=10)
    assert pilotlab.open(tmp_path / "a.json").log == log
    assert "command_steering_rad" in (tmp_path / "a.csv").read_text().splitlines()[0]
    again = race.import_bag(tmp_path / "a.mcap").recording.log
    assert (again.frames, again.commands, again.lidar) == (log.frames, log.commands, log.lidar)
    assert scan_points(again, 3)[1] == pytest.approx(scan_points(log, 3)[1], abs=1e-5)
    with pytest.raises(UnavailableError, match="cannot be re-run"):
        pilotlab.verify(tmp_path / "log.mcap")


def test_scans_do_not_pile_up_in_memory(tmp_path):
    with Bag(tmp_path) as bag:
        straight(bag, np.arange(50))
        for step in range(1000):
            bag.scan("/scan", step / 40, np.full(10_000, 5.0))
    race.import_bag(bag.path, scan="none")  # so that the modules are loaded
    tracemalloc.start()
    found = race.import_bag(bag.path, out=tmp_path / "log.mcap")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.scans == 1000
    assert peak < 10e6  # they are 40 MB in the bag, and 20 MB packed


def test_past_a_limit_a_log_is_thinned_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(assemble, "MAX_READINGS", 90)
    assert_straight(found := race.import_bag(written(tmp_path)))
    assert (found.samples, found.duration_s) == (67, pytest.approx(3.96))
    assert "one pose in 3 was kept" in found.notes[0]


def test_bad_input_says_why_and_writes_nothing(tmp_path):
    with Bag(tmp_path) as bag:
        bag.scan("/front", 0, [1, 2])
        bag.write("/chat", 0, bag.new("std_msgs/String", "hello"))
    (tmp_path / "text.bag").write_text("no bag")
    (tmp_path / "empty").mkdir()
    listing = (
        r"no poses(.|\n)*/chat \(std_msgs/msg/String\): 1\n  /front \(sensor_msgs/msg/LaserScan"
    )
    for name, said in [
        ("run", listing),
        ("text.bag", "is not a ROS bag"),
        ("empty", "holds no ROS bag"),
        ("gone", "no such bag"),
    ]:
        with pytest.raises(InputError, match=said):
            race.import_bag(tmp_path / name, out=tmp_path / "out/log.mcap")
    assert not (tmp_path / "out").exists()
    with pytest.raises(InputError, match="is an input"):
        race.import_bag(bag.path, out=only_file(bag.path), force=True)
    with pytest.raises(InputError, match="is a ROS bag; make a recording of it"):
        pilotlab.open(bag.path)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_damaged_bag_opens_or_is_refused(kind, tmp_path):
    file, random = only_file(with_scans(tmp_path, kind)), np.random.default_rng(0)
    whole, opened = np.fromfile(file, np.uint8), 0
    for _ in range(12):
        data = whole.copy()
        data[random.choice(np.flatnonzero(whole), 4)] = random.integers(0, 256, 4)
        data.tofile(file)
        try:
            opened += race.import_bag(file).recording.log.frames[0].time_s == 0
        except InputError as error:
            assert error.file == file  # noqa: PT017
    assert opened


@pytest.mark.parametrize("kind", FORMATS)
def test_the_inspector_is_given_a_bag_as_a_recording_on_its_track(kind, tmp_path):
    bag, track = written(tmp_path, kind), write_ring(tmp_path / "ring.csv")
    with with_bags_imported([bag, track, tmp_path], MapOptions(), None) as (shown, *others):
        log = pilotlab.open(shown).log
    assert (len(log.frames), log.track.name, others) == (200, "ring", [track, tmp_path])
    assert not shown.exists()
    assert pilotlab.open(imported_bytes(only_file(bag).read_bytes(), "a")).log.frames == log.frames

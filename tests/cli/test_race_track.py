import math
import re
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
import shapely
from PIL import Image

from pilotlab.race.record.recording import open_race
from pilotlab.race.sim.policy import load_policy
from pilotlab.race.track.load import load_track
from pilotlab.race.track.options import MapOptions
from tests.race.track.halls import FREE, HALL, HALL_LAP_M, drawn, paint, save, scanned

SEAL, LEAK = (0xE0, 0x7B, 0x00), (0xD1, 0x16, 0x2C)


@pytest.fixture(autouse=True)
def _pictures_stay_in_the_test(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


@pytest.fixture
def leaky(tmp_path):
    return save(tmp_path, paint(drawn(), shapely.box(5, 1.1, 5.4, 1.5), FREE), "hall.png")


def shows(picture, colour):
    with Image.open(picture) as opened:
        return (np.asarray(opened.convert("RGB")) == colour).all(axis=2).any()


def test_it_measures_draws_and_exports(run_cli, leaky, tmp_path):
    picture, table = tmp_path / "a.png", tmp_path / "a.csv"
    command = "race", "track", leaky, "--close-gaps", 0.5, "--out", picture, "--out", table
    result = run_cli(*command, "--start", "8,-8.1,10deg", "--json").json
    assert result["length_m"] == HALL_LAP_M
    assert result["start"] == {"x_m": 8, "y_m": -8.1, "heading_rad": pytest.approx(math.pi / 18)}
    assert (result["direction"], len(result["seals"])) == ("anticlockwise", 1)
    assert shows(picture, SEAL)
    rows = np.loadtxt(table, delimiter=",")
    assert rows[0] == pytest.approx([8, -8.15, 0.65, 0.65], abs=0.12)
    assert HALL.contains(shapely.LinearRing(rows[:, :2]))
    assert len(load_track(table).pieces) > 6
    assert "--force" in run_cli(*command).stderr


def test_a_bundled_track_is_described(run_cli):
    lines = run_cli("race", "track", "glacier").stdout.splitlines()
    assert "median 14.00 m" in lines[0]
    assert lines[1].endswith("figure of eight.")
    assert Path(lines[2].removeprefix("Picture:").strip()).is_file()


def test_a_leak_gets_a_message_and_a_picture(run_cli, leaky, tmp_path):
    result = run_cli("race", "train", leaky, "--out", tmp_path / "run")
    assert result.exit_code == 2
    assert "a gap of 0.40 m at (5.20, 1." in result.stderr
    assert shows(result.stderr.partition("is drawn in ")[2].strip(), LEAK)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--start", "1"], "write X,Y,HEADING"),
        (["--start", "1,5,2,5"], "write X,Y,HEADING"),
        (["--start", "0,0,90"], "write 90deg"),
        (["--start", "nan,0,0"], "all finite"),
        (["--close-gaps", "-1"], "--close-gaps: must be from 0"),
        (["--out", "a.gif"], "must end in .png"),
        (["--out", "a.png", "--out", "b.png"], "at most one picture"),
        (["--out", "hall.png", "--force"], "is an input"),
    ],
)
def test_bad_options(run_cli, leaky, monkeypatch, options, message):
    monkeypatch.chdir(leaky.parent)
    result = run_cli("race", "track", leaky, *options)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_scanned_hall_trains_and_its_options_are_kept(run_cli, tmp_path):
    hall, run = save(tmp_path, scanned()), tmp_path / "run"
    train = "race", "train", hall, "--out", run, "--threads", 1, "--json"
    options = "--reverse", "--despeckle", "--max-speed", 4, "--grip", 7
    trained = run_cli(*train, *options, "--ticks", "4e6")
    assert "hall: Starts at 0,0," in trained.stderr
    assert trained.json["contacts"] == 0
    assert 50 / 4 < trained.json["lap_s"] < 40
    car = load_policy(run).car
    assert (car.name, car.top_speed_mps, car.grip_mps2) == ("f1tenth", 4, 7)
    track = load_track(hall, MapOptions(reverse=True, despeckle=True))
    assert open_race(run / "best.mcap").log.track == track

    assert run_cli(*train, "--resume").json["policy_hash"] == trained.json["policy_hash"]
    assert "another --grip" in run_cli(*train, "--resume", "--grip", 8).stderr
    assert "--start" in run_cli(*train, "--resume", "--start", "1,0").stderr

    record = "race", "record", hall, run, "--json", "--out"
    again = run_cli(*record, tmp_path / "a.mcap")
    assert again.json["lap_s"] == trained.json["lap_s"]
    assert "hall: Using --reverse --despeckle, which" in again.stderr
    run_cli(*record, tmp_path / "b.mcap", "--max-speed", 2, "--seconds", 1)
    slower = open_race(tmp_path / "b.mcap").log.policy.car
    assert (slower.top_speed_mps, slower.grip_mps2) == (2, 7)
    assert "--grip: expected" in run_cli(*record, tmp_path / "c.mcap", "--grip", 0).stderr

    other = shutil.copy(hall, tmp_path / "other.yaml")
    both = run_cli("race", "evaluate", run, hall, other, "--no-ideal", "--json")
    assert both.json["tracks"][0]["lap_s"] == trained.json["lap_s"]
    assert re.search(r"other: Starts at .*, clockwise", both.stderr)
    plain = run_cli("race", "evaluate", run / "policy.json", hall, "--despeckle", "--no-ideal")
    assert "hall: Not using --reverse, which" in plain.stderr
    assert ", clockwise" in plain.stderr
    run_cli("race", "train", hall, "--from", run, "--ticks", 1, "--out", tmp_path / "more")
    assert open_race(tmp_path / "more" / "best.mcap").log.track == track

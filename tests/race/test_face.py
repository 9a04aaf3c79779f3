import io
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec
import numpy as np
import pytest
from PIL import Image

import pilotlab
from pilotlab import InputError, race
from pilotlab.race.sim.layout import Sensor
from pilotlab.race.sim.model import build_model
from pilotlab.race.sim.rules import Limits, Rewards
from pilotlab.race.train.job import Request
from pilotlab.race.train.run import train
from tests.files.kills import visible
from tests.race.route.halls import write_hall

SOURCES = Path(race.__file__).parent


@pytest.fixture(scope="module")
def run():
    return race.evolve("meadow", ticks=3_000_000, seed=1)


def test_nothing_is_written_without_out(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    lap = race.drive("meadow", run.policy, laps=1)
    assert (lap.lap_s, lap.columns["time_s"][-1]) == (run.lap_s, run.lap_s)
    assert lap.columns["x_m"].dtype == float
    assert pilotlab.verify(lap).identical
    race.evolve(["meadow", "quarry"], ticks=1)
    race.survey("meadow")
    race.plan("meadow")
    race.generate(scale="small")
    assert list(tmp_path.iterdir()) == []


def test_out_changes_no_result_and_the_older_call_takes_names(run, tmp_path):
    saved = train("meadow", tmp_path / "run", Request(ticks=3_000_000, seed=1, car="gt"))
    assert race.load_policy(saved.policy) == run.policy
    assert race.open_race(saved.recording).log == run.recording.log
    written = race.drive("meadow", tmp_path / "run", out=tmp_path / "lap.mcap")
    race.drive("quarry", "gt", seconds=1, out=tmp_path / "lap.mcap", force=True)
    assert written.log == run.recording.log
    assert race.generate(seed=3, count=2) == race.generate(seed=3, count=2, out=tmp_path / "t.toml")


def test_a_loaded_track_takes_options_as_its_name_does():
    turned = race.load_track("meadow", reverse=True)
    assert race.survey(race.load_track("meadow"), reverse=True).track == turned
    assert race.survey(turned).direction != race.survey("meadow").direction
    with pytest.raises(InputError, match="despeckle: needs the map's file"):
        race.drive(turned, "gt", despeckle=True)


def test_results_are_short_and_draw_themselves(run):
    lines = race.plan("meadow"), race.plan("meadow", line="racing"), race.plan("meadow", margin=30)
    drawn = [race.load_track("meadow"), race.survey("quarry"), run, run.recording, *lines]
    others = [run.policy, run.policy.car, race.start_drive("meadow", "gt")]
    for result in (*drawn, *others, race.evaluate("gt", "meadow", ideal=False)):
        assert len(repr(result)) < 160
    for result in drawn:
        assert np.ptp(Image.open(io.BytesIO(result._repr_png_())).convert("L")) > 200


def test_the_face_and_a_training_folders_kind_load_nothing_heavy():
    script = (
        "import sys, pilotlab.race.run_files; from pilotlab.race import open_race, load_policy;"
        "assert not {'numba', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    assert not set(race.__all__) & {path.stem for path in SOURCES.iterdir()}


def test_an_equal_track_reuses_its_wall_index_and_nothing_else_does():
    policy = race.load_policy("gt")

    def road(track="meadow", layout=policy.layout, **changes):
        car = msgspec.structs.replace(policy.car, **changes)
        return build_model(race.load_track(track), car, layout, Rewards(), Limits()).road

    first = road()
    assert road() is road(grip_mps2=5.0) is first
    for other in (
        {"track": race.load_track("meadow", reverse=True)},
        {"layout": msgspec.structs.replace(policy.layout, sensors=(Sensor("ray", 0.0, 7.0),))},
        {"width_m": 2.5},
        {"top_speed_mps": 90.0},
        {"sensor_forward_m": 1.0},
    ):
        assert road() is not road(**other)


def test_no_picture_replaces_the_map_that_it_shows(run_cli, tmp_path):
    write_hall(tmp_path, seed=0, cones=0)
    hall = tmp_path / "hall.yaml"
    (picture,) = set(tmp_path.iterdir()) - {hall}
    os.link(picture, tmp_path / "same.png")
    race.generate(scale="full", out=tmp_path / "a_f1tenth.csv")
    earlier = visible(tmp_path)
    for command in (
        ["track", hall, "--out", tmp_path / "same.png"],
        ["track", tmp_path / "a_f1tenth.csv", "--out", tmp_path / "a_f1tenth.csv"],
        ["route", tmp_path / "a_f1tenth.csv", "--line", "racing", "--out", tmp_path / "a.csv"],
    ):
        result = run_cli("race", *command, "--force")
        assert (result.exit_code, "is an input" in result.stderr) == (2, True)
    assert visible(tmp_path) == earlier


@pytest.mark.parametrize(
    ("options", "in_python", "on_the_command_line"),
    [
        ({"max_speed": 900}, "max_speed: ", "--max-speed: "),
        ({"close_gaps": -1}, "close_gaps: ", "--close-gaps: "),
        ({"start": "here"}, "start: ", "--start: "),
        ({"start": "9999,0"}, "`start=`: ", "--start: "),
        ({"seconds": 1, "laps": 1}, "`seconds=` or `laps=`", "--seconds or --laps"),
    ],
)
def test_an_error_names_the_parameter_or_the_flag(
    run_cli, tmp_path, options, in_python, on_the_command_line
):
    with pytest.raises(InputError, match=in_python):
        race.drive("meadow", "gt", **options)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    result = run_cli("race", "record", "meadow", "gt", "--out", tmp_path / "a.mcap", *flags)
    assert on_the_command_line in result.stderr


def test_the_library_spells_no_flag():
    assert [p for p in SOURCES.rglob("*.py") if re.search("--[a-z]", p.read_text("utf-8"))] == []

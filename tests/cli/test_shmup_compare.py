import csv
import json
import os
import statistics
import sys

import pytest
from PIL import Image

from pilotlab.shmup.play.messages import COUNTERS
from pilotlab.shmup.play.recording import open_shmup
from tests.shmup.play.examples import at_frame, recorded, rewritten, saved

# Python runs this as each of the two processes starts.
PLANT = """
from pilotlab.shmup.pilot.planner import Planner

decide = Planner.decide

def spoiled(self, observation):
    if self.config.prediction_reuse and observation.status[0].frame == 70:
        {}
    return decide(self, observation)

Planner.decide = spoiled
"""


def compare_with_fault(run_cli, folder, monkeypatch, fault):
    (folder / "sitecustomize.py").write_text(PLANT.format(fault))
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    return run_cli("shmup", "compare", saved(recorded(), folder), "--out", folder / "out", "--json")


def test_compare_finds_no_change_and_saves_what_it_measured(run_cli, tmp_path):
    path, out = saved(recorded(), tmp_path), tmp_path / "out"
    command = "shmup", "compare", path, "--out", out, "--from-frame", 100, "--to-frame", 299
    ran = run_cli(*command, "--json")
    result = ran.json
    assert (ran.exit_code, result["decisions"], result["warm_up_frames"]) == (0, 200, 100)
    assert (result["changed_actions"], result["changed_validation"], result["notes"]) == (0, 0, [])
    assert json.loads((out / "report.json").read_text()) == result
    assert Image.open(out / "timings.png").width > 500
    for side, reuse in (("reference", False), ("optimized", True)):
        with (out / f"{side}.csv").open() as file:
            rows = [{key: int(cell) for key, cell in row.items()} for row in csv.DictReader(file)]
        times = [row["decide_ns"] / 1e6 for row in rows]
        assert result[f"{side}_ms"] == pytest.approx(statistics.mean(times))
        assert result[side]["decision_ms"]["median"] == pytest.approx(statistics.median(times))
        slowest = max(row["decide_ns"] + row["decode_ns"] for row in rows) / 1e6
        assert result[side]["with_decoding_ms"]["max"] == pytest.approx(slowest)
        # After the warm-up, each side does just the work that a closed loop in its mode did.
        flown = open_shmup(recorded(prediction_reuse=reuse)).messages[100:300]
        for row, message in zip(rows, flown, strict=True):
            assert all(row[name] == getattr(message.work, name) for name in COUNTERS)
    assert result["optimized"]["work"]["script_reused_frames"] > 0
    assert "already holds results; pass --force" in run_cli(*command).stderr


def test_compare_catches_a_wrong_cache(run_cli, tmp_path, monkeypatch):
    fault = "self.forecast.interpreter.tapes.slots['x'] = observation.status[0].ship.x"
    fault += "; self.forecast.interpreter.tapes.slots['y'] = observation.status[0].ship.y"
    ran = compare_with_fault(run_cli, tmp_path, monkeypatch, fault)
    assert (ran.exit_code, ran.json["first_change"]["frame"]) == (1, 70)
    assert ran.json["changed_actions"] > 0
    assert ran.json["changed_validation"] > 0
    assert "frame 70" in ran.stderr
    assert "First at frame 70" in (tmp_path / "out" / "report.txt").read_text()


def test_compare_catches_navigation_work_that_differs(run_cli, tmp_path, monkeypatch):
    fault = "self.states[0].trial.chart.rows = 0"
    ran = compare_with_fault(run_cli, tmp_path, monkeypatch, fault)
    changes = [ran.json[f"changed_{what}"] for what in ("actions", "validation", "navigation")]
    assert (ran.exit_code, changes, ran.json["first_change"]["frame"]) == (1, [0, 0, 1], 70)


def test_compare_reports_bad_input_from_either_process(run_cli, tmp_path):
    path = saved(rewritten(recorded(), frames=at_frame(100, tables=b"nonsense")), tmp_path)
    command = "shmup", "compare", path, "--out", tmp_path / "out"
    for options, cause in [
        ((), "run.mcap: frame 100: it cannot be unpacked"),
        (("--from-frame", 9, "--to-frame", 8), "comes after the last"),
    ]:
        ran = run_cli(*command, *options)
        assert (ran.exit_code, cause in ran.stderr) == (2, True)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("reuse", [True, False])
def test_profile_does_the_recorded_work_stage_by_stage(reuse, run_cli, tmp_path):
    mode = "--prediction-reuse" if reuse else "--no-prediction-reuse"
    command = "shmup", "profile", saved(recorded(), tmp_path), mode, "--to-frame", 149
    result = run_cli(*command, "--json").json
    flown = open_shmup(recorded(prediction_reuse=reuse)).messages[:150]
    assert (result["prediction_reuse"], result["decisions"]) == (reuse, 150)
    for name, count in result["work"].items():
        assert count == sum(getattr(message.work, name) for message in flown)
    assert len(result["stages"]) > 3
    assert sum(stage["share"] for stage in result["stages"]) == pytest.approx(1)
    assert all(stage["functions"][0]["calls"] >= 1 for stage in result["stages"])
    assert "no speed figures" in run_cli(*command).stdout


STILL_ENEMY = """
import json, sys
def send(kind, **fields):
    print(json.dumps({"pilotlab": kind, **fields}), flush=True)
field = {"left": 0, "top": 0, "right": 160, "bottom": 200}
send("hello", version=2, field=field, ship={"r": 3, "speed": [2, 0]})
x = 80
for frame in range(60):
    enemy = {"id": 1, "x": 130, "y": 30, "r": 6, "health": 1}
    send("frame", ship={"x": x, "y": 180}, bodies=[enemy])
    keys = json.loads(sys.stdin.readline())
    x += 2 * (keys["right"] - keys["left"])
    if keys["stop"] or (keys["fire"] and abs(x - 130) < 6):
        sys.exit(send("end", outcome="cleared", score=50))
send("end", outcome="time_up")
"""


def test_architectures_are_compared_on_observations_and_by_gates(run_cli, tmp_path):
    path, game = tmp_path / "run.mcap", ("--", sys.executable, "-c", STILL_ENEMY)
    run_cli("shmup", "attach", "--out", path, "--architecture", "attack,motion", *game)
    assert open_shmup(path).header.pilot.planner.architecture == ("attack", "motion")
    ran = run_cli(
        "shmup", "compare", path, "--out", tmp_path / "a", "--architecture", "none", "--json", *game
    )
    contest = ran.json["architectures"]
    assert (ran.exit_code, ran.json["changed_actions"]) == (1, 0)
    assert contest["baseline"]["architecture"] == ["attack", "motion"]
    assert contest["changed_actions"] > 10
    assert [tuple(gate.values()) for gate in contest["gates"]] == [
        ("lives_lost", 0, 0, True),
        ("damage", 0, 0, True),
        ("score", 50, 0, False),
    ]


def test_the_gates_are_not_flown_in_another_game(run_cli, tmp_path):
    path, out, python = tmp_path / "run.mcap", tmp_path / "out", ("--", sys.executable, "-c")
    run_cli("shmup", "attach", "--out", path, *python, STILL_ENEMY)
    wider = STILL_ENEMY.replace('"right": 160', '"right": 180')
    ran = run_cli("shmup", "compare", path, "--out", out, "--architecture", "all", *python, wider)
    assert (ran.exit_code, out.exists()) == (2, False)
    assert "starts another game: its field is" in " ".join(ran.stderr.split())


def test_our_own_game_needs_no_command_for_the_gates(run_cli, tmp_path):
    command = "shmup", "compare", saved(recorded(), tmp_path), "--out", tmp_path / "out"
    ran = run_cli(*command, "--architecture", "history", "--to-frame", 200)
    assert (ran.exit_code, ran.stdout.count("passed")) == (0, 3)
    refused = run_cli(*command, "--baseline", "histroy", "--force")
    assert refused.exit_code == 2
    assert "--baseline" in refused.stderr

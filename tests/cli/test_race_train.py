import subprocess
import sys

import pytest

from pilotlab.race.sim.policy import load_policy
from pilotlab.race.track.load import load_track


def test_the_demo_laps_in_a_folder_of_its_own(run_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("pilotlab.runs.demo._TICKS", 4_000_000)
    first, second = run_cli("demo"), run_cli("demo", "--json")
    assert "meadow: clean lap in" in first.stdout
    assert "view runs/demo-1" in first.stderr
    assert second.json["recording"] == "runs/demo-2/best.mcap"
    assert second.json["contacts"] == 0
    assert run_cli("verify", second.json["recording"], "--json").json["identical"]
    flight = run_cli("verify", "runs/demo-1/autopilot.mcap", "--json").json
    assert (flight["identical"], flight["result"]["cleared"]) == (True, True)


def test_train_prints_the_public_keys_and_takes_its_options(run_cli, tmp_path):
    (tmp_path / "c.toml").write_text("population = 64\nhidden_layers = [4]\n[rewards]\nlap = 2\n")
    options = ["--config", tmp_path / "c.toml", "--ticks", "1e5", "--seed", 5, "--no-boost"]
    command = ["race", "train", "meadow", "--out", tmp_path / "run", *options]
    result = run_cli(*command, "--json").json
    assert (result["first_lap_ticks"], result["lap_s"]) == (None, None)
    assert 0 < result["ticks"] <= 100_000
    assert result["rollout_cpu_s"] > 0
    policy = load_policy(tmp_path / "run")
    assert (policy.hash, policy.training.seed) == (result["policy_hash"], 5)
    assert (policy.layout.hidden_layers, policy.car.boost_mps2) == ((4,), 0)
    assert "boost" not in policy.layout.outputs
    assert run_cli(*command).exit_code == 2
    assert "no lap without contact yet" in run_cli(*command, "--resume").stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("populaton = 64", "did you mean 'population'"),
        ("population = 100", "population: expected `int` that's a multiple of 32"),
        ("population = 1048576\nepisodes = 2", "at most 1,048,576"),
        ("[mutation]\nstart = -1", "mutation.start"),
        ('outputs = ["steer"]', "did you mean 'steering'"),
        ('sensors = [{kind = "ray"}]', "sensors[0]: a ray needs"),
    ],
)
def test_a_bad_config_is_named_and_nothing_is_written(run_cli, tmp_path, text, message):
    (tmp_path / "c.toml").write_text(text)
    result = run_cli(
        "race", "train", "meadow", "--out", tmp_path / "r", "--config", tmp_path / "c.toml"
    )
    assert result.exit_code == 2
    assert "c.toml" in result.stderr
    assert message in result.stderr
    assert not (tmp_path / "r").exists()


def test_training_needs_neither_extra(tmp_path):
    script = f"""
import sys
sys.modules["ray"] = sys.modules["numba_cuda"] = sys.modules["numba.cuda"] = None
from pilotlab.cli.main import main
main(["race", "train", "meadow", "--ticks", "1", "--out", {str(tmp_path)!r}])
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert (tmp_path / "best.mcap").exists()


def test_generate_writes_a_track_once(run_cli, tmp_path):
    command = ["race", "generate", "--seed", 4, "--out", tmp_path / "t.toml", "--json"]
    assert run_cli(*command).json["hash"] == load_track(tmp_path / "t.toml").content_hash()
    assert run_cli(*command).exit_code == 2

"""The race commands that write, killed and on a full disk."""

import pytest

from tests.cli.faults import MARKS, arguments, assert_survives_faults, run_limited

pytestmark = MARKS

COMMANDS = {
    "record": "race record meadow gt --seconds 12 --every 1 --out >lap.mcap",
    "route": "race route @track.toml --out >route.csv",
    "track": "race track @track.toml --out >centre.csv --out >track.png",
    "generate": "race generate --out >new.toml",
    "onnx": "race export-policy @policy.json --out >driver.onnx",
    "csv": "export @race.mcap --out >lap.csv",
    "json": "export @race.mcap --out >lap.json",
}
TRAIN = "race train @track.toml --config @config.toml --car @car.toml --seed 1 --out >run --json"


@pytest.mark.parametrize("name", COMMANDS)
def test_earlier_results_stay_whole(run_cli, tmp_path, name):
    if name == "onnx":
        pytest.importorskip("onnx", reason="the extra onnx is not installed")
    assert_survives_faults(run_cli, COMMANDS[name], tmp_path)


@pytest.mark.parametrize("kill", [True, False])
def test_training_resumes_after_a_fault_in_its_checkpoint(run_cli, tmp_path, kill):
    whole = run_cli(*arguments(TRAIN, tmp_path / "whole")).json
    last_bytes = (tmp_path / "whole/run/checkpoint.json").stat().st_size
    args = arguments(TRAIN, tmp_path)
    (tmp_path / "run").mkdir()
    run_limited(run_cli, args, last_bytes - 1, kill=kill)
    assert run_cli(*args, "--resume").json["policy_hash"] == whole["policy_hash"]
    assert {path.name for path in tmp_path.rglob(".*")} == {".pilotlab-race-train.files"}

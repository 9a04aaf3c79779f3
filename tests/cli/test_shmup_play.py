import pytest

from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.play.recording import open_shmup
from pilotlab.shmup.world.load import save_level
from tests.shmup.play.examples import at_frame, recorded, rewritten, saved, skirmish


def test_play_verify_export_and_play_on(run_cli, tmp_path):
    level, out, rest = tmp_path / "level.toml", tmp_path / "run.mcap", tmp_path / "rest.mcap"
    save_level(skirmish(), level)
    options = "--without", "Tapes, bounds", "--seed", 3, "--json"
    result = run_cli("shmup", "play", level, "--out", out, *options).json
    assert {"frames", "lives_lost", "damage", "pickups", "score"} <= set(result)
    assert result["cleared"]
    assert 0 < result["decision_ms"]["mean"] <= result["decision_ms"]["max"]
    assert open_shmup(out).header.pilot.planner == PlannerConfig(without=("tapes", "bounds"))
    assert open_shmup(out).header.game.seed == 3

    level.unlink()
    assert run_cli("verify", out).stdout.startswith("Identical")
    exported = run_cli("export", out, "--out", tmp_path / "run.csv", "--json").json
    assert exported["samples"] == result["frames"]
    options = "--from", out, "--from-frame", 77, "--no-prediction-reuse", "--json"
    played_on = run_cli("shmup", "play", "--out", rest, *options).json
    assert played_on["state_hash"] == result["state_hash"]
    assert open_shmup(rest).prediction_reuse is False


def test_a_generated_level_plays_and_is_not_overwritten(run_cli, tmp_path):
    level = tmp_path / "level.toml"
    assert run_cli("shmup", "generate", "--seed", 1, "--out", level).exit_code == 0
    play = "shmup", "play", level, "--pilot", "idle", "--frames", 20, "--out"
    assert run_cli(*play, tmp_path / "a.mcap").stdout.startswith("Still playing after 20 frames")
    assert "already exists" in run_cli(*play, tmp_path / "a.mcap").stderr
    assert run_cli(*play, tmp_path / "a.mcap", "--force").exit_code == 0
    assert "is an input" in run_cli(*play, level, "--force").stderr


def test_verify_fails_and_names_the_frame(run_cli, tmp_path):
    path = saved(rewritten(recorded("idle"), frames=at_frame(12, command=1)), tmp_path)
    result = run_cli("verify", path)
    assert result.exit_code == 1
    assert result.stdout.startswith("Different at frame 12: command was recorded as 1")
    assert run_cli("verify", path, "--json").json["first_difference"]["frame"] == 12


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "give level files, or any of shallows"),
        (("shalows",), "did you mean 'shallows'"),
        (("shallows", "--pilot", "reflx"), "did you mean 'reflex'"),
        (("shallows", "--without", "tape"), "did you mean 'tapes'"),
        (("shallows", "--pilot", "idle", "--without", "tapes"), "has no planner"),
        (("shallows", "--frames", 0), "frames: must be between"),
        (("shallows", "--from-frame", 3), "needs --from"),
        (("shallows", "--from", "run.mcap"), "takes the levels"),
        (("--from", "run.mcap", "--from-frame", 99999), "has no frame 99999"),
        (("--from", "none.mcap"), "none.mcap: cannot be read"),
    ],
)
def test_bad_options_write_nothing(options, cause, run_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(recorded("idle"), tmp_path)
    result = run_cli("shmup", "play", "--out", "new.mcap", *options)
    assert result.exit_code == 2
    assert cause in result.stderr
    assert not (tmp_path / "new.mcap").exists()

import subprocess
import sys
import time

import pytest

from pilotlab.race.record import sampler
from pilotlab.race.record.recording import open_race
from pilotlab.race.sim.drive import Drive
from pilotlab.race.sim.policy import save_policy
from tests.race.drivers import wall_follower


@pytest.fixture
def command(tmp_path):
    save_policy(wall_follower(speed_mps=10), tmp_path / "policy.json")
    return "race", "record", "meadow", tmp_path / "policy.json", "--out", tmp_path / "run.mcap"


def test_one_lap_by_default_which_verify_confirms(run_cli, command):
    result = run_cli(*command, "--json").json
    assert {"ticks", "samples", "laps", "lap_s", "contacts", "state_hash"} <= set(result)
    assert (result["laps"], result["status"]) == (1, "finished")
    assert result["lap_s"] == result["ticks"] / 60
    checked = run_cli("verify", command[-1], "--json").json
    assert checked["identical"]
    assert result.items() <= checked.items()


def test_seconds_every_and_another_car(run_cli, command):
    result = run_cli(*command, "--seconds", 2, "--every", 50, "--car", "f1tenth")
    assert "no complete lap, no wall contact; the car was still driving at 2.00 s" in result.stdout
    log = open_race(command[-1]).log
    assert [sample.tick for sample in log.frames] == [1, 50, 100, 120]
    assert log.policy.car.name == "f1tenth"


def test_earlier_files_are_safe(run_cli, command):
    policy, out = command[3], command[-1]
    out.write_text("earlier")
    assert "already exists" in run_cli(*command).stderr
    assert out.read_text() == "earlier"
    result = run_cli(*command[:-1], policy, "--force")
    assert (result.exit_code, policy.read_text()[0]) == (2, "{")
    assert "must end in .mcap" in result.stderr
    assert run_cli(*command, "--seconds", 1, "--force").exit_code == 0
    assert len(open_race(out).log.frames) == 11


@pytest.mark.parametrize("earlier", [False, True])
def test_ctrl_c_keeps_every_sample_that_was_written(run_cli, command, monkeypatch, earlier):
    def interrupted(drive, ticks, *copies):
        stop_at(drive, ticks, *copies)
        if drive.tick > 60:
            raise KeyboardInterrupt

    stop_at, out = Drive.stop_at, command[-1]
    monkeypatch.setattr(Drive, "stop_at", interrupted)
    monkeypatch.setattr(sampler, "BATCH", 5)
    if earlier:
        out.write_text("earlier")
    result = run_cli(*command, "--force")
    kept = out.with_name("run.partial.mcap") if earlier else out
    assert result.exit_code == 130
    assert f"{kept} holds the drive so far" in result.stderr
    opened = open_race(kept)
    assert (opened.cut, opened.log.frames[-1].tick) == (True, 60)
    assert not earlier or out.read_text() == "earlier"


def test_a_killed_recording_opens_and_says_so(run_cli, command, tmp_path):
    out = command[-1]
    arguments = [
        sys.executable,
        "-m",
        "pilotlab",
        *map(str, command),
        "--seconds=3000",
        "--every=1",
    ]
    with subprocess.Popen(arguments) as process:
        try:
            while process.poll() is None and not (out.exists() and out.stat().st_size > 150_000):
                time.sleep(0.01)
        finally:
            process.kill()
    checked = run_cli("verify", out, "--json").json
    assert (checked["identical"], checked["cut"]) == (True, True)
    assert 256 < checked["samples"] == checked["ticks"] < 180_000
    assert "cut short" in run_cli("verify", out).stdout
    assert "cut short" in run_cli("export", out, "--out", tmp_path / "run.json").stdout
    assert open_race(tmp_path / "run.json").cut

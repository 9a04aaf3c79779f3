from contextlib import nullcontext

import pytest

import pilotlab
from tests.files.kills import MARKS, assert_old_or_new_after_kills, visible

pytestmark = MARKS


@pytest.fixture
def short_demo(monkeypatch, tmp_path):
    """With stand-ins: a flight's process and a curve are slow, and no encoder survives a fork."""
    flight = tmp_path / "flight.mcap"
    pilotlab.shmup.fly("shallows", frames=20, out=flight)
    monkeypatch.setattr("pilotlab.runs.demo._flight", lambda at_once: nullcontext(lambda: flight))
    monkeypatch.setattr(pilotlab.race.TrainingRun, "curve_png", lambda run: bytes(run.generations))

    def run(ticks, frames):
        monkeypatch.setattr("pilotlab.runs.demo._TICKS", ticks)
        monkeypatch.setattr(
            "pilotlab.runs.demo._film_lap",
            lambda lap, folder, threads: folder.write("lap-film.mp4", bytes(frames)),
        )
        pilotlab.demo(tmp_path / "demo", threads=1, force=True)

    return run


def test_a_killed_demo_leaves_the_old_result_or_the_new(short_demo, tmp_path):
    assert_old_or_new_after_kills(
        lambda: short_demo(150_000, 3),
        lambda: short_demo(50_000, 2),
        tmp_path / "demo",
        timed=["checkpoint.json"],
    )


def test_training_in_a_demos_folder_keeps_its_flight_and_film(short_demo, tmp_path):
    short_demo(50_000, 2)
    before = visible(tmp_path / "demo")
    pilotlab.race.evolve("meadow", ticks=50_000, seed=4, out=tmp_path / "demo", force=True)
    after = visible(tmp_path / "demo")
    assert after["policy.json"] != before["policy.json"]
    assert all(after[name] == before[name] for name in ("autopilot.mcap", "lap-film.mp4"))
    short_demo(50_000, 3)
    assert visible(tmp_path / "demo")["lap-film.mp4"] != before["lap-film.mp4"]

import dataclasses
import json
import signal
import subprocess
import sys
import time

import pytest

from pilotlab.core.errors import InputError
from pilotlab.files.documents import content_hash
from pilotlab.race.lab.evaluate import evaluate
from pilotlab.race.sim.car import load_car
from pilotlab.race.sim.layout import Sensor
from pilotlab.race.sim.policy import load_policy
from pilotlab.race.track.load import load_track
from pilotlab.race.train.config import TrainConfig
from pilotlab.race.train.evolution import Contender
from pilotlab.race.train.history import read_history
from pilotlab.race.train.job import Request
from pilotlab.race.train.run import train
from pilotlab.runs.recordings import verify_recording
from tests.race.train.small import TRACKS, request, results_in


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    return train(TRACKS, folder, request(), threads=1), folder


@pytest.mark.golden
def test_the_golden_run_gives_the_same_policy_on_every_processor(unbroken):
    assert unbroken[0].policy_hash[:16] == "12f7228924bbf20e"
    assert load_policy(unbroken[1]).training.generation > 3


def test_threads_change_nothing_and_the_seed_does(unbroken, tmp_path):
    result, folder = unbroken
    threaded = train(TRACKS, tmp_path / "a", request(), threads=5)
    assert (threaded.policy_hash, threaded.ticks) == (result.policy_hash, result.ticks)
    assert results_in(tmp_path / "a") == results_in(folder)
    assert train(TRACKS, tmp_path / "b", request(seed=4)).policy_hash != result.policy_hash


def test_the_folder_holds_history_champions_and_a_curve(unbroken):
    result, folder = unbroken
    history = read_history(folder)
    assert [row.generation for row in history] == list(range(1, result.generations + 1))
    assert 450_000 < history[-1].ticks == result.ticks <= 600_000
    champions = [load_policy(path) for path in sorted((folder / "champions").iterdir())]
    assert [policy.training.generation for policy in champions] == [r.generation for r in history]
    assert load_policy(folder).hash == result.policy_hash
    assert (folder / "learning-curve.png").read_bytes().startswith(b"\x89PNG")


def test_an_interrupted_run_keeps_its_best_and_resumes_to_the_same_end(unbroken, tmp_path):
    def interrupt(tally, _):
        if tally.generation == 4:
            raise KeyboardInterrupt

    stopped = train(TRACKS, tmp_path, request(), on_progress=interrupt)
    assert (stopped.interrupted, stopped.generations) == (True, 4)
    assert load_policy(tmp_path).hash == stopped.policy_hash
    assert verify_recording(stopped.recording).identical
    (tmp_path / "history.csv").write_text("sorted;in a spreadsheet")
    for _ in range(2):  # a finished run stays as it is
        assert train(TRACKS, tmp_path, resume=True).ticks == unbroken[0].ticks
        assert results_in(tmp_path) == results_in(unbroken[1])


def test_a_checkpoint_may_leave_settings_to_their_defaults(unbroken, tmp_path):
    saved = json.loads((unbroken[1] / "checkpoint.json").read_text())
    del saved["config"]["handicap"], saved["config"]["mutation"]["compare"]
    saved["hash"] = content_hash(saved | {"hash": ""})
    (tmp_path / "checkpoint.json").write_text(json.dumps(saved))
    assert train(TRACKS, tmp_path, request(), resume=True).policy_hash == unbroken[0].policy_hash


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_process_resumes_to_the_same_end(how, unbroken, tmp_path):
    script = f"""
import signal, time
from pilotlab.race.train import run
from tests.race.train.small import TRACKS, request
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts deaf to it
run._CHECKPOINT_EVERY_S = 0.25
def dawdle(tally, _):  # and do not end before the signal, however late that is
    time.sleep(60 if tally.generation == {unbroken[0].generations - 1} else 0.1)
run.train(TRACKS, {str(tmp_path)!r}, request(), on_progress=dawdle)
"""
    with subprocess.Popen([sys.executable, "-c", script]) as process:
        while not (tmp_path / "champions" / "generation-000005.json").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(how)
    assert 0 < len(read_history(tmp_path)) < unbroken[0].generations
    load_policy(tmp_path)
    train(TRACKS, tmp_path, request(), resume=True)
    assert results_in(tmp_path) == results_in(unbroken[1])


@pytest.mark.parametrize(
    ("change", "option"),
    [
        ({"seed": 9}, "`seed=`"),
        ({"ticks": 700_000}, "`ticks=`"),
        ({"config": TrainConfig()}, "`config=`"),
        ({"car": load_car("f1tenth")}, "`car=`"),
        ({"boost": False}, "`boost=False`"),
        ({"start_from": load_policy("gt")}, "`start_from=`"),
    ],
)
def test_resuming_with_other_settings_is_refused(unbroken, change, option):
    with pytest.raises(InputError, match=f"began with another {option};"):
        train(TRACKS, unbroken[1], dataclasses.replace(request(), **change), resume=True)


def test_earlier_results_survive_every_refusal(unbroken, tmp_path):
    folder, before = unbroken[1], results_in(unbroken[1])
    with pytest.raises(InputError, match="another `tracks=`"):
        train(TRACKS[:1], folder, resume=True)
    with pytest.raises(InputError, match="holds an earlier run"):
        train(TRACKS, folder, request())
    bad = Request(start_from=load_policy("gt"), config=TrainConfig(hidden_layers=(3,)))
    with pytest.raises(InputError, match="not the policy's"):
        train(TRACKS, folder, bad, force=True)
    assert results_in(folder) == before

    text = (folder / "checkpoint.json").read_text()
    (tmp_path / "checkpoint.json").write_text(text.replace('"seed":3', '"seed":4'))
    with pytest.raises(InputError, match="edited or damaged"):
        train(TRACKS, tmp_path, resume=True)


def test_force_replaces_a_run_and_nothing_else(tmp_path):
    train(TRACKS, tmp_path, request(ticks=200_000))
    (tmp_path / "champions" / "notes.txt").write_text("mine")
    assert train(TRACKS, tmp_path, request(ticks=1), force=True).generations == 1
    names = sorted(path.name for path in (tmp_path / "champions").iterdir())
    assert names == ["generation-000001.json", "notes.txt"]


def test_continuing_from_a_policy_never_ends_worse(tmp_path):
    parent = load_policy("gt")
    config = TrainConfig(population=32)
    first = train(TRACKS[:1], tmp_path, Request(start_from=parent, ticks=200_000, config=config))
    parents_lap_s = evaluate(parent, TRACKS[:1], ideal=False).tracks[0].lap_s
    assert first.lap_s <= parents_lap_s
    assert read_history(tmp_path)[0].lap_s == round(parents_lap_s, 3)
    assert read_history(tmp_path)[-1].best_lap_s == round(first.lap_s, 3)
    assert first.first_lap_ticks < 4000


def test_a_folder_takes_one_run_at_a_time(tmp_path):
    def intrude(*_):
        with pytest.raises(InputError, match="in use by another run"):
            train(TRACKS, tmp_path / "run", request(), force=True)

    assert train(TRACKS, tmp_path / "run", request(ticks=1), on_progress=intrude).generations == 1


def test_a_car_that_barely_fits_the_road_is_refused(test_data, tmp_path):
    with pytest.raises(InputError, match=r"2\.2 m wide.*`car='f1tenth'`"):
        train(test_data / "maps" / "Monza_centerline.csv", tmp_path / "run", Request(car="gt"))
    assert not list(tmp_path.iterdir())


def test_a_config_sets_the_whole_layout(tmp_path):
    layout = {
        "sensors": (Sensor("ray", 20.0, 40.0), Sensor("steering_angle")),
        "hidden_layers": (3, 2),
        "outputs": ("handbrake", "throttle"),
        "decision_interval": 7,
    }
    train(TRACKS[:1], tmp_path, request(ticks=1, **layout))
    trained = load_policy(tmp_path).layout
    assert {name: getattr(trained, name) for name in layout} == layout


@pytest.mark.parametrize(
    ("file", "car"),
    [
        ("circuits/tracks/Suzuka.csv", "gt"),
        ("circuits/tracks/Spa.csv", "gt"),
        ("maps/Oschersleben_centerline.csv", "f1tenth"),
    ],
)
def test_a_real_circuit_is_learnt(file, car, test_data, tmp_path):
    asked = Request(car=load_car(car), ticks=15_000_000)
    result = train([load_track(test_data / file)], tmp_path, asked)
    checked = verify_recording(result.recording)
    assert (checked.identical, checked.laps, checked.contacts) == (True, 1, 0)
    assert result.lap_s == result.tracks[0].clean_lap_s == checked.lap_times_s[0]


def test_a_driver_that_lasts_beats_a_slightly_faster_one_that_does_not():
    def contender(lap_ticks, fragile):
        return Contender(load_policy("gt"), (lap_ticks,), 1.0, fragile)

    assert contender(1010, fragile=0).beats(contender(1000, fragile=1), 0.02)
    assert contender(1000, fragile=1).beats(contender(1030, fragile=0), 0.02)

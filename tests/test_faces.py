"""What a Python user meets first."""

import pickle
import pkgutil
import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest

import pilotlab
from docs.generate import FACES


def test_the_four_calls_run_and_write_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    array = 1.2 - 0.1 * np.exp(-((np.indices((9, 9, 9)) - 4) ** 2).sum(0) / 4)
    run = pilotlab.race.evolve("meadow", ticks=3_000_000, seed=1)
    lap = pilotlab.race.drive("meadow", run.policy, laps=1)
    flight = pilotlab.shmup.fly("shallows")
    view = pilotlab.film.trace_volume(array, spacing=1e-3, quantity="density")
    assert lap.lap_s == run.lap_s is not None
    assert np.ptp(lap.columns["x_m"]) > 50
    assert flight.cleared
    assert view.deflection_x.max() == pytest.approx(-view.deflection_x.min())
    assert list(tmp_path.iterdir()) == []
    for result in (run, lap, flight, view):
        assert len(repr(result)) < 200
        assert result._repr_png_().startswith(b"\x89PNG")


def test_importing_the_faces_loads_nothing_heavy():
    code = f"import sys, {', '.join(FACES)}; print(*{{'numba', 'numpy'}} & {{*sys.modules}})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


@pytest.mark.parametrize("name", FACES)
def test_no_submodule_hides_a_name_of_a_face(name):
    face = import_module(name)
    submodules = {module.name for module in pkgutil.iter_modules(face.__path__)}
    assert set(face.__all__) & submodules <= {"race", "shmup", "film"}
    assert set(face.__all__) <= set(dir(face))


def test_a_result_stands_for_its_part_and_numpy_numbers_for_pythons(tmp_path):
    run = pilotlab.race.evolve("meadow", ticks=np.float32(5e4), seed=np.int64(1))
    assert run.policy_hash == pilotlab.race.evolve("meadow", ticks=50_000, seed=1).policy_hash
    assert pilotlab.race.drive("meadow", run).summary == run.recording.summary
    flight = pilotlab.shmup.fly("shallows", frames=np.int32(20), out=tmp_path / "f.mcap")
    assert pilotlab.verify(run).identical
    assert pilotlab.export(flight, tmp_path / "f.csv").samples == 20
    assert pilotlab.shmup.replan(tmp_path / "f.mcap", 3).decision == flight.recording.frame(3)[2][0]
    pilotlab.race.save_policy("gt", tmp_path / "gt.json")
    assert pilotlab.race.load_policy(tmp_path / "gt.json") == pilotlab.race.load_policy("gt")
    assert pickle.loads(pickle.dumps(pilotlab.race.evolve)) is pilotlab.race.evolve


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"laps": "2"}, "laps: must be a whole number or None, not '2'"),
        ({"laps": 1.5}, "laps: must be a whole number or None, not 1.5"),
        ({"policy": None}, "policy: must be a Policy, a string or a path, not None"),
        ({"car": {}}, "car: must be a Car, a string, a path or None, not a dict"),
    ],
)
def test_a_wrong_type_names_its_parameter(keywords, message):
    with pytest.raises(pilotlab.InputError) as refusal:
        pilotlab.race.drive(**{"track": "meadow", "policy": "gt"} | keywords)
    assert str(refusal.value) == message


def test_a_name_that_needs_gymnasium_says_how_to_get_it():
    code = "import sys, pilotlab; sys.modules['gymnasium'] = None; pilotlab.race.sb3_vec_env"
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "sb3_vec_env needs the extra 'gym'" in said


def test_a_video_replaces_no_file_without_force(tmp_path):
    (tmp_path / "a.gif").write_bytes(b"mine")
    frames = [np.zeros((4, 4, 3), np.uint8)]
    with pytest.raises(pilotlab.InputError, match="force=True"):
        pilotlab.save_video(frames, tmp_path / "a.gif", fps=10)
    assert pilotlab.save_video(frames, tmp_path / "a.gif", fps=10, force=True) == 1

"""What a Python user meets first."""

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

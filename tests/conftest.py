import gc
import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from pilotlab.cli.main import main

settings.register_profile(
    "quick",
    max_examples=50,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")
# Hypothesis also draws constants from our modules, of which each worker has imported others.
providers._get_local_constants = lambda: providers._local_constants

# The first of these words in a test's path is its group.
GROUPS = ("browser", "shmup", "film")
# Groups with these words go first. The files' tests fork, which is cheap while a worker is small,
# and the others are slow, so that a worker would be left alone with one at the end.
FIRST = ("tests/files", "shmup", "browser", "faults", "train", "doc_", "identify", "film", "sim")

# Each full collection walks all of Numba's objects.
gc.set_threshold(50_000, 20, 20)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker runs a whole group, so that big kernels are compiled, and Chromium started, once.

    Any other file is a group by itself, for the sake of its module's fixtures.
    """
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
    items.sort(key=lambda item: [word not in group_of(item) for word in FIRST])


def group_of(item):
    path = item.nodeid.partition("::")[0]
    return next((word for word in GROUPS if word in path), path)


@pytest.fixture(autouse=True)
def unchanged_process():
    """Chance decides which tests share a worker, so the test that changes it is the one to fail."""

    def state():
        return sys.getrecursionlimit(), gc.isenabled(), gc.get_threshold(), np.geterr()

    before = state()
    yield
    assert state() == before


@pytest.fixture(scope="session")
def test_data():
    """The folder of outside circuits and maps."""
    folder = os.environ.get("PILOTLAB_TEST_DATA")
    if not folder:
        pytest.skip("PILOTLAB_TEST_DATA does not name a folder of outside circuits and maps")
    return Path(folder).resolve()


@dataclass(frozen=True)
class CliResult:
    exit_code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        """Standard output, which must be exactly one JSON object."""
        assert self.stdout, f"exit status {self.exit_code}, no result: {self.stderr}"
        result = json.loads(self.stdout)
        assert isinstance(result, dict)
        return result


@pytest.fixture
def run_cli(capsys):
    """Run the real `pilotlab` command in this process; arguments may be paths or numbers."""

    def run(*args):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(arg) for arg in args])
        return CliResult(stop.value.code, *capsys.readouterr())

    return run

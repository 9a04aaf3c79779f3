"""On a real local cluster of two workers."""

import ipaddress
import json
import socket
import subprocess
import sys
import tomllib
from contextlib import closing, suppress
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import Mock

import psutil
import pytest

from pilotlab.core.errors import InputError
from pilotlab.race.train import cluster
from pilotlab.race.train.cluster import RayRollouts
from pilotlab.race.train.history import read_history
from pilotlab.race.train.job import Request
from pilotlab.race.train.run import train
from tests.race.train.small import TRACKS, evolution, request

pytestmark = pytest.mark.skipif(not find_spec("ray"), reason="the extra 'cluster' is not installed")

LARGE = {"ticks": 4_000_000, "population": 1024}


@pytest.fixture(scope="module")
def rollouts():
    """While it is open, other runs in this process use its cluster."""
    with closing(RayRollouts(evolution().job, "local", threads=2, device=None)) as opened:
        yield opened


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    return train(TRACKS, tmp_path_factory.mktemp("alone"), request(**LARGE), threads=1)


def our_processes(title=""):
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            found += [process] * (title in " ".join(process.cmdline()))
    return found


def train_elsewhere(out, *options):
    command = ["race", "train", "meadow", "--ticks", "300000", "--out", out, *options, "--json"]
    return subprocess.run(
        [sys.executable, "-m", "pilotlab", *command], capture_output=True, text=True
    )


def test_two_workers_give_the_policy_of_one_process(rollouts, alone, tmp_path):
    result = train(TRACKS, tmp_path, request(**LARGE), ray="local")
    assert (result.policy_hash, result.ticks) == (alone.policy_hash, alone.ticks)
    assert read_history(tmp_path) == read_history(alone.policy.parent)
    assert result.device == "ray cpu"
    assert len([p for p in our_processes("ray::") if "numba" in str(p.memory_maps())]) == 2


def test_a_worker_killed_in_mid_generation_changes_nothing(rollouts, alone, tmp_path, monkeypatch):
    due, killed, out = (tmp_path / name for name in ("due", "killed", "run"))

    def drive_or_die(*work):
        from pilotlab.race.train.cluster import _drive_part  # in a worker, the real one

        scores = _drive_part(*work)
        with suppress(FileNotFoundError):
            due.rename(killed)
            psutil.Process().kill()
        return scores

    def on_progress(tally, _):
        if tally.generation == 2:
            due.touch()

    monkeypatch.setattr(cluster, "_drive_part", drive_or_die)
    result = train(TRACKS, out, request(**LARGE), ray="local", on_progress=on_progress)
    assert killed.exists()
    assert (result.policy_hash, result.ticks) == (alone.policy_hash, alone.ticks)
    assert read_history(out) == read_history(alone.policy.parent)


def test_a_local_cluster_keeps_to_loopback_and_reports_nothing(rollouts):
    run = evolution()
    rollouts.start(*run.plan(run.first_state()))()
    links = []
    for process in (psutil.Process(), *our_processes()):
        with suppress(psutil.NoSuchProcess):  # Ray ends idle workers
            links += process.net_connections()
    assert sum(link.status == psutil.CONN_LISTEN for link in links) >= 4
    for link in links:
        address = ipaddress.ip_address(link.laddr.ip)
        assert (getattr(address, "ipv4_mapped", None) or address).is_loopback, link
    assert not our_processes("dashboard.py")
    assert our_processes("raylet")[0].environ()["RAY_USAGE_STATS_ENABLED"] == "0"


def test_tracks_do_not_travel_with_a_generation(rollouts, monkeypatch):
    from ray import cloudpickle

    task, sizes = rollouts._tasks["cpu"], []
    send = task.remote
    monkeypatch.setattr(
        task, "remote", lambda *args: sizes.append(len(cloudpickle.dumps(args))) or send(*args)
    )
    run = evolution()
    distribution, heats = run.plan(run.first_state())
    rollouts.start(distribution, heats)()
    assert len(sizes) == 2
    rest = max(sizes) - 16 * run.job.founder.layout.weight_count - distribution.mixing.nbytes
    assert rest < 3500 < len(cloudpickle.dumps(run.job.tracks))


def test_asking_a_cluster_without_gpus_for_cuda_is_an_error(rollouts, tmp_path):
    with pytest.raises(InputError, match="the cluster has no GPU"):
        train(TRACKS, tmp_path, request(), ray="local", device="cuda")


def test_asking_for_ray_without_the_extra_is_an_error(monkeypatch, tmp_path):
    monkeypatch.setattr(cluster, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="extra 'cluster'"):
        train(TRACKS, tmp_path, request(), ray="local")


@pytest.mark.parametrize("name", [cluster._API_SERVER, cluster._OPEN_TO_NETWORK])
def test_a_ray_that_lacks_a_patched_name_is_not_started(name, monkeypatch):
    cluster._import_ray(local=True)
    stand_in = Mock(__version__="9.0")
    monkeypatch.delattr(name)
    with pytest.raises(InputError, match=f"Ray 9.0 lacks {name}"):
        cluster._connect(stand_in, "local", threads=1)
    assert not stand_in.init.called


def test_the_cap_on_ray_is_the_version_that_these_tests_check():
    major, minor, _ = version("ray").split(".")
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())["project"]
    assert f",<{major}.{int(minor) + 1};" in project["optional-dependencies"]["cluster"][0]


def test_another_process_joins_by_address(rollouts, tmp_path):
    import ray

    address = ray.get_runtime_context().gcs_address
    assert address.startswith("127.0.0.1:")
    joined = json.loads(train_elsewhere(tmp_path / "joined", "--ray", address).stdout)
    here = train(TRACKS[:1], tmp_path / "here", Request(ticks=300_000))
    assert (joined["policy_hash"], joined["device"]) == (here.policy_hash, "ray cpu")


def test_an_address_where_nothing_listens_is_an_error(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = train_elsewhere(tmp_path, "--ray", f"127.0.0.1:{closed.getsockname()[1]}")
    assert (result.returncode, "no Ray cluster answers" in result.stderr) == (2, True)

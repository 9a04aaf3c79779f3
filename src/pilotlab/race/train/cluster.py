"""Heats on a Ray cluster: each generation is cut into one task for each core or GPU.

The job, with its tracks, is put in Ray's object store once. A task is a pure function, so Ray
may run it again wherever it likes when a worker dies.
"""

import logging
import os
import socket
import time
from collections.abc import Callable
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

import numpy as np

from pilotlab.core.errors import InputError, UnavailableError, needs_extra
from pilotlab.kernel.internals import is_missing
from pilotlab.kernel.sources import source_hash
from pilotlab.race.train.devices import Device, local_rollouts
from pilotlab.race.train.job import Job
from pilotlab.race.train.population import Distribution
from pilotlab.race.train.rollout import Heats, Rollouts, Scores

_RETRIES = 10
_CONNECT_TIMEOUT_S = 10
_LOCAL_STORE_BYTES = 2**28
_RESOURCES: dict[Device, str] = {"cpu": "CPU", "cuda": "GPU"}
# Private to Ray, which is why its version is capped.
# Even without a dashboard or usage reports, this server asks cloud metadata addresses which
# provider it runs on. Nothing here needs it.
_API_SERVER = "ray._private.node.Node.start_api_server"
# For a program that imported Ray before `_import_ray` could ask for loopback only.
_OPEN_TO_NETWORK = "ray._private.ray_constants.ENABLE_RAY_CLUSTER"

_loaded: dict[tuple[str, Device], Rollouts] = {}  # in a worker: the job that it has unpacked


class RayRollouts:
    def __init__(self, job: Job, address: str, threads: int, device: Device | None) -> None:
        """`device` keeps the work to the cluster's cores or to its GPUs; None uses both."""
        self._ray = _import_ray(local=address == "local")
        self._connected_here = not self._ray.is_initialized()
        if self._connected_here:
            _connect(self._ray, address, threads)
        self._devices = [device] if device else list(_RESOURCES)
        if not self._slots():
            self.close()
            lacking = " or ".join(_RESOURCES[kind] for kind in self._devices)
            raise InputError(f"the cluster has no {lacking}", place="ray")
        self.device = "ray " + "+".join(sorted(set(self._slots())))
        self._job = self._ray.put(job)
        # max_calls=0 keeps a GPU's worker, and the tracks on its card, from one task to the next.
        task = self._ray.remote(max_retries=_RETRIES, max_calls=0)(_drive_part)
        self._tasks = {"cpu": task, "cuda": task.options(num_cpus=0, num_gpus=1)}
        self._rates: dict[Device, float] = {"cpu": 1.0, "cuda": 100.0}  # relative, until measured

    def start(self, distribution: Distribution, heats: Heats) -> Callable[[], Scores]:
        slots = self._slots() or self._devices[:1]  # if all are gone, wait for one
        rates = np.cumsum([0, *(self._rates[device] for device in slots)])
        cuts = np.round(rates / rates[-1] * len(heats.tracks)).astype(int).tolist()
        # In a list, the reference is passed as it is, and only fetched by a worker that lacks it.
        shared = [self._job], _code(), distribution
        parts = [
            (device, self._tasks[device].remote(*shared, heats.part(first, end), device))
            for device, first, end in zip(slots, cuts, cuts[1:], strict=False)
            if end > first
        ]

        def finish() -> Scores:
            try:
                results = self._ray.get([part for _, part in parts])
            except self._ray.exceptions.RayError as error:
                cause = str(getattr(error, "cause", error)).strip()
                hint = "`resume=True` continues from the last checkpoint"
                raise UnavailableError(f"a cluster worker failed: {cause}; {hint}") from None
            self._measure([device for device, _ in parts], results)
            scores = [part for part, _ in results]
            return Scores(
                np.concatenate([part.rewards for part in scores]),
                sum(part.ticks for part in scores),
                sum(part.cpu_s for part in scores),
                np.concatenate([part.glimpses for part in scores]),
            )

        return finish

    def close(self) -> None:
        if self._connected_here:
            self._ray.shutdown()

    def _slots(self) -> list[Device]:
        """Asked anew for each generation, since nodes come and go."""
        resources = self._ray.cluster_resources()
        return [d for d in self._devices for _ in range(int(resources.get(_RESOURCES[d], 0)))]

    def _measure(self, devices: list[Device], results: list[tuple[Scores, float]]) -> None:
        """How the work is cut changes no score, so it may follow the clock."""
        totals = {device: np.zeros(2) for device in devices}
        for device, (scores, seconds) in zip(devices, results, strict=True):
            totals[device] += scores.ticks, seconds
        if len(totals) == len(self._rates):
            self._rates = {device: ticks / seconds for device, (ticks, seconds) in totals.items()}


def _code() -> str:
    return f"{source_hash(__name__)} {version('numba')}"


def _drive_part(
    job: list[Any], code: str, distribution: Distribution, heats: Heats, device: Device
) -> tuple[Scores, float]:
    import ray

    key = (job[0].hex(), device)
    if key not in _loaded:
        if code != _code():
            raise RuntimeError("its pilotlab or Numba is not the same as this machine's")
        _loaded.clear()
        _loaded[key] = local_rollouts(ray.get(job[0]).models(), device, threads=1)
        _loaded[key].start(distribution, heats._replace(ticks=1))()  # compile, untimed
    began = time.perf_counter()
    return _loaded[key].start(distribution, heats)(), time.perf_counter() - began


def _import_ray(local: bool) -> Any:
    if not find_spec("ray"):
        raise InputError(needs_extra("Ray", "cluster"))
    # Ray reads these as it is imported, and the processes that it starts inherit them.
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"  # or it uploads the working folder
    if local:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # loopback only, on any system
    import ray

    return ray


def _connect(ray: Any, address: str, threads: int) -> None:
    quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
    if address != "local":
        try:
            _knock(address)
            ray.init(address, **quiet)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"no Ray cluster answers at {address}: {error}", place="ray") from None
        return
    if missing := next(filter(is_missing, (_API_SERVER, _OPEN_TO_NETWORK)), None):
        cause = f"Ray {ray.__version__} lacks {missing}, so it cannot be kept to this machine"
        raise InputError(f"{cause}. {needs_extra('A local cluster', 'cluster')}", place="ray")
    with patch(_API_SERVER), patch(_OPEN_TO_NETWORK, False):
        ray.init(
            "local",
            num_cpus=threads,
            include_dashboard=False,
            object_store_memory=_LOCAL_STORE_BYTES,
            **quiet,
        )


def _knock(address: str) -> None:
    """Ray would retry a wrong address for many minutes."""
    url = urlsplit(address if "//" in address else f"//{address}")
    if url.port:
        socket.create_connection((url.hostname, url.port), _CONNECT_TIMEOUT_S).close()

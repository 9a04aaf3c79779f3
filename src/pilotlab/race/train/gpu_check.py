"""The release gate for GPUs: every car's final state must equal the CPU's, bit for bit."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import msgspec
import numpy as np

from pilotlab.core.cuda import require_gpu
from pilotlab.core.threads import thread_count
from pilotlab.race.sim.model import scoring
from pilotlab.race.sim.policy import load_policy
from pilotlab.race.sim.rules import Limits
from pilotlab.race.sim.state import CARS, LANES, STATE, Model, Table
from pilotlab.race.track.model import Track
from pilotlab.race.train.config import TrainConfig
from pilotlab.race.train.evolution import Evolution
from pilotlab.race.train.job import Job
from pilotlab.race.train.population import Distribution
from pilotlab.race.train.rollout import Heats, drive_heats


class TrackCheck(msgspec.Struct, frozen=True):
    track: str
    case: str
    cars: int
    ticks: int
    contacts: int
    differing_cars: int
    first_difference: str | None
    cpu_ticks_per_s: float  # of wall time, on all of `threads`
    gpu_ticks_per_s: float  # with the launch and the copies


class GpuCheck(msgspec.Struct, frozen=True):
    gpu: str
    threads: int
    identical: bool
    checks: list[TrackCheck]


def check_gpu(
    tracks: list[Track],
    config: TrainConfig,
    threads: int | None = None,
    on_track: Callable[[str], None] | None = None,
) -> GpuCheck:
    """Drive one generation of mutants of the bundled `gt` driver on each track, in two ways.

    "training" is a generation as training runs it. "rough" adds sensor noise, an offset sensor and
    a command delay, and drives on after contacts, to reach the rest of the tick.
    """
    name, threads = require_gpu(), thread_count(threads)
    policy = load_policy("gt")
    rough_car = msgspec.structs.replace(
        policy.car, sensor_noise=0.05, sensor_forward_m=1.5, command_delay_ticks=4
    )
    checks = []
    for track in tracks:
        if on_track:
            on_track(track.name)
        for case, car, contacts in (("training", policy.car, 1), ("rough", rough_car, None)):
            founder = msgspec.structs.replace(policy, car=car, hash=None)
            evolution = Evolution(Job((track,), founder, config, seed=0))
            rules = scoring(car, config.rewards, Limits(contacts=contacts))
            model = evolution.models[0]._replace(scoring=rules)
            work = evolution.plan(evolution.first_state())
            checks.append(_compare(track.name, case, model, *work, threads))
    return GpuCheck(name, threads, not any(check.differing_cars for check in checks), checks)


def _compare(
    track: str, case: str, model: Model, distribution: Distribution, heats: Heats, threads: int
) -> TrackCheck:
    from pilotlab.race.train.gpu import GpuRollouts

    gpu, warm_up = GpuRollouts([model]), heats._replace(ticks=1)
    gpu.start(distribution, warm_up)()
    began = time.perf_counter()
    scores = gpu.start(distribution, heats)()
    gpu_s = time.perf_counter() - began

    _final_cars(model, distribution, warm_up.part(0, 1), 1)
    began = time.perf_counter()
    expected = _final_cars(model, distribution, heats, threads)
    cpu_s = time.perf_counter() - began

    differing, first = differences(expected, gpu.final_cars())
    ticks, contacts = (int(expected[key].sum(dtype=np.int64)) for key in ("ticks", "contacts"))
    cars = len(expected) * LANES
    return TrackCheck(
        track, case, cars, ticks, contacts, differing, first, ticks / cpu_s, scores.ticks / gpu_s
    )


def differences(on_cpu: Table, on_gpu: Table) -> tuple[int, str | None]:
    """How many cars differ in any bit of their state, and a field in which one does."""
    differing, first = np.zeros((len(on_cpu), LANES), bool), None
    for field in STATE.names or ():
        cpu, gpu = on_cpu[field], on_gpu[field]
        unequal = cpu.view(np.uint32) != gpu.view(np.uint32)
        differing |= unequal
        if first is None and unequal.any():
            car = np.flatnonzero(unequal)[0]
            first = f"car {car}, {field}: {cpu.flat[car]} on the CPU, {gpu.flat[car]} on the GPU"
    return int(differing.sum()), first


def _final_cars(model: Model, distribution: Distribution, heats: Heats, threads: int) -> Table:
    cars = np.zeros(heats.starts.size, CARS)
    queue = iter(range(len(cars)))

    def work(_: int) -> None:
        for number, fleet in drive_heats([model], distribution, heats, queue):
            cars[number] = fleet.cars[0]

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, range(threads)))
    return cars

"""The release gate for GPUs: every car's final state must equal the CPU's, bit for bit."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import msgspec
import numpy as np
from numpy.typing import NDArray

from pilotlab.files import StrPath
from pilotlab.kernel.cuda import require_gpu
from pilotlab.kernel.float32 import f32
from pilotlab.kernel.jit import thread_count
from pilotlab.race.sim.car import Car
from pilotlab.race.sim.equipment import Lidar, SpeedLoop
from pilotlab.race.sim.policy import load_policy
from pilotlab.race.sim.state import CARS, LANES, TRAFFIC_STATE, Model, Table
from pilotlab.race.track.load import bundled_tracks, listed, open_track
from pilotlab.race.track.model import Track
from pilotlab.race.track.options import PlacesOption, PointOption, StartOption, map_options
from pilotlab.race.train.config import TrainConfig, load_config
from pilotlab.race.train.evolution import Evolution
from pilotlab.race.train.founder import default_car
from pilotlab.race.train.job import Request, new_job
from pilotlab.race.train.population import Distribution
from pilotlab.race.train.rollout import Heats, collect, drive_heats


class CaseCheck(msgspec.Struct, frozen=True):
    case: str
    cars: int
    ticks: int
    contacts: int
    differing_cars: int
    first_difference: str | None
    cpu_ticks_per_s: float  # of wall time, on all of `threads`
    gpu_ticks_per_s: float  # with the launch and the copies


class GpuCheck(msgspec.Struct, frozen=True):
    """Whether the GPU's results are `identical` to the CPU's, with the figures of each case."""

    gpu: str
    threads: int
    identical: bool
    checks: list[CaseCheck]


def check_gpu(
    tracks: Track | StrPath | Sequence[Track | StrPath] | None = None,
    config: TrainConfig | StrPath = "gpu",
    threads: int | None = None,
    on_case: Callable[[str], None] | None = None,
    *,
    start: StartOption = None,
    reverse: bool = False,
    despeckle: bool = False,
    close_gaps: float | None = None,
    finish: PointOption = None,
    via: PlacesOption = None,
    wall: PlacesOption = None,
) -> GpuCheck:
    """Check that the GPU gives the CPU's results bit for bit, and time both.

    A generation of the bundled driver's mutants drives each track, and then all at once.
    The last three cases reach the rest of the code. "Rough" has sensor noise, an offset sensor and
    a command delay, drives on after contacts, and leaves out the first group as a cluster's part.
    "Real car" adds a speed loop, a lidar, steering lag and fading tyres, with a new driver.
    "Traffic" is the rough case among boxes and opponents.
    """
    name, threads = require_gpu(), thread_count(threads)
    config, options = (
        load_config(config),
        map_options(start, reverse, despeckle, close_gaps, finish, via, wall),
    )
    loaded = [open_track(track, options) for track in listed(tracks or bundled_tracks())]
    policy = load_policy(default_car(loaded).name)
    rough_car = msgspec.structs.replace(
        policy.car,
        sensor_noise=0.05,
        sensor_forward_m=policy.car.length_m / 3,
        command_delay_ticks=4,
    )
    cases = [(track.name, [track], Request(start_from=policy, config=config)) for track in loaded]
    cases += [
        ("all, rough", loaded, Request(start_from=policy, config=config, car=rough_car)),
        ("all, real car", loaded, Request(config=config, car=as_real_car(rough_car))),
        (
            "all, traffic",
            loaded,
            Request(start_from=policy, config=config, car=rough_car, obstacles=2, opponents=2),
        ),
    ]
    checks = []
    for case, roads, request in cases:
        if on_case:
            on_case(case)
        evolution = Evolution(new_job(roads, request))
        state, _ = evolution.try_champion(evolution.first_state(), "cpu")  # to whiten the mutants
        models, (distribution, heats) = evolution.models, evolution.plan(state)
        if request.car:
            rules = models[0].scoring._replace(max_contacts=np.int32(heats.ticks + 1))
            models = [model._replace(scoring=rules) for model in models]
            heats = heats.part(min(1, config.groups - 1), config.groups)
        checks.append(_compare(case, models, distribution, heats, threads))
    return GpuCheck(name, threads, not any(check.differing_cars for check in checks), checks)


def as_real_car(car: Car) -> Car:
    """With every part of a real car's model in play."""
    return msgspec.structs.replace(
        car,
        brake_mps2=car.grip_mps2 / 2,
        steering_lag_s=0.1,
        tyre_fade=0.2,
        speed_loop=SpeedLoop(dead_band_mps=0.3),
        lidar=Lidar(270.0, 10 * car.length_m, 40.0, noise_m=0.02, dropout=0.02),
    )


def _compare(
    case: str, models: list[Model], distribution: Distribution, heats: Heats, threads: int
) -> CaseCheck:
    from pilotlab.race.train.gpu import GpuRollouts

    gpu, warm_up = GpuRollouts(models), heats._replace(ticks=1)
    gpu.start(distribution, warm_up)()
    began = time.perf_counter()
    scores = gpu.start(distribution, heats)()
    gpu_s = time.perf_counter() - began

    drive_on_cpu(models, distribution, warm_up.part(0, 1), 1)
    began = time.perf_counter()
    cars, rewards = drive_on_cpu(models, distribution, heats, threads)
    cpu_s = time.perf_counter() - began

    differing, first = differences(
        outcome(cars, rewards), outcome(gpu.final_cars(), scores.rewards)
    )
    ticks, contacts = (int(cars[key].sum(dtype=np.int64)) for key in ("ticks", "contacts"))
    return CaseCheck(
        case, rewards.size, ticks, contacts, differing, first, ticks / cpu_s, scores.ticks / gpu_s
    )


def outcome(cars: Table, rewards: NDArray[f32]) -> dict[str, Table]:
    """Each field of the state, and the reward that training is given, car by car."""
    return {field: cars[field].ravel() for field in TRAFFIC_STATE.names or ()} | {
        "reward": rewards.ravel()
    }


def differences(on_cpu: dict[str, Table], on_gpu: dict[str, Table]) -> tuple[int, str | None]:
    """How many cars differ in any bit, and a field in which one does."""
    differing, first = np.zeros(len(on_cpu["reward"]), bool), None
    for field, cpu in on_cpu.items():
        gpu = on_gpu[field]
        unequal = cpu.view(np.uint32) != gpu.view(np.uint32)
        differing |= unequal
        if first is None and unequal.any():
            car = np.flatnonzero(unequal)[0]
            first = f"car {car}, {field}: {cpu[car]} on the CPU, {gpu[car]} on the GPU"
    return int(differing.sum()), first


def drive_on_cpu(
    models: list[Model], distribution: Distribution, heats: Heats, threads: int
) -> tuple[Table, NDArray[f32]]:
    """The final cars of each heat, and their rewards."""
    cars, rewards = np.zeros(heats.starts.size, CARS), np.zeros((heats.starts.size, LANES), f32)
    queue = iter(range(len(cars)))

    def work(_: int) -> None:
        for number, fleet in drive_heats(models, distribution, heats, queue):
            cars[number] = fleet.cars[0]
            collect(models[0].scoring, fleet, rewards[number])

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, range(threads)))
    return cars, rewards

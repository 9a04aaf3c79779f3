"""Heats on a GPU: the CPU's tick, under a loop that gives each car a thread.

Tracks stay on the device and drivers are drawn there; only rewards and glimpses come back.
"""

import time
import warnings
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numba import cuda
from numpy.typing import NDArray

from pilotlab.kernel.cuda import exact_compilation, gpu_kernel, to_device
from pilotlab.kernel.float32 import f32
from pilotlab.kernel.streams import u64
from pilotlab.race.sim.glimpses import glimpse, glimpsed_lane, span_ticks
from pilotlab.race.sim.model import new_fleet, shared_bodies
from pilotlab.race.sim.progress import heat_score
from pilotlab.race.sim.state import LANES, ROW, START, VARIANT, Brain, Fleet, Model, Table
from pilotlab.race.sim.tick import place, run_ticks
from pilotlab.race.train import population
from pilotlab.race.train.population import MAX_MIXED, Distribution
from pilotlab.race.train.rollout import Heats, Scores

_THREADS = 128
_STREAMS = 16


class Board(NamedTuple):
    """A row for each heat."""

    starts: Table
    noise_keys: NDArray[u64]
    variants: Table
    rewards: NDArray[f32]  # (heats, lanes)
    ticks: NDArray[np.int32]  # (heats, lanes)
    glimpses: NDArray[f32]  # (heats, glimpses, inputs)


def draw_drivers(
    distribution: Distribution, first_group: int, weights: Table, scratch: Table
) -> None:
    thread = cuda.grid(1)
    group, lane = thread // LANES, thread % LANES
    if group < len(weights):
        lanes = range(u64(lane), u64(lane + 1))
        population.draw_drivers(
            distribution, first_group + group, lanes, weights[group], scratch[group]
        )


def drive_cars(
    nominal: Model, fleet: Fleet, board: Board, first_heat: int, end_heat: int, ticks: int
) -> None:
    thread = cuda.grid(1)
    heat, lane = first_heat + thread // LANES, thread % LANES
    if heat < end_heat:
        # A variant's row has a chassis's fields, so it can stand in for one.
        car, own = board.variants[heat], nominal.brain
        brain = Brain(
            own.sensors, own.widths, own.channels, own.decision_interval, car.period, car.delay
        )
        model = Model(nominal.road, car, brain, nominal.scoring, nominal.paths)
        place(model, fleet, heat, lane, board.starts[heat], board.noise_keys[heat])
        wanted = board.glimpses.shape[1]
        for span in range(wanted or 1):
            first, end = span_ticks(span, wanted or 1, ticks)
            run_ticks(model, fleet, heat, range(u64(lane), u64(lane + 1)), first, end, None)
            if wanted and lane == glimpsed_lane(span):
                glimpse(fleet, heat, lane, board.glimpses[heat, span])
        board.rewards[heat, lane] = heat_score(model.scoring, fleet.cars[heat], lane)
        board.ticks[heat, lane] = fleet.cars[heat].ticks[lane]


_draw_drivers = gpu_kernel(draw_drivers)
_drive_cars = gpu_kernel(drive_cars)


class GpuRollouts:
    device = "cuda"

    def __init__(self, models: Sequence[Model]) -> None:
        self._brain = models[0].brain
        # Each heat brings its own chassis, whose every field would be one more kernel parameter.
        no_chassis: Any = ()
        self._models = [to_device(model._replace(chassis=no_chassis)) for model in models]
        self._streams = [cuda.stream() for _ in range(min(len(models), _STREAMS))]
        self._shape: tuple[int, ...] = ()

    def start(self, distribution: Distribution, heats: Heats) -> Callable[[], Scores]:
        began = time.thread_time()
        groups, episodes = heats.starts.shape
        if self._shape != (groups, episodes, heats.glimpses):
            self._allocate(
                groups, episodes, heats.glimpses, len(distribution.centre), heats.bodies.shape[-1]
            )
        fleet, board = self._fleet, self._board
        board.starts.copy_to_device(heats.starts.ravel())
        board.noise_keys.copy_to_device(heats.noise_keys.ravel())
        board.variants.copy_to_device(heats.variants.ravel())
        if heats.bodies.size:
            fleet.bodies.copy_to_device(shared_bodies(heats.bodies.reshape(groups * episodes, -1)))
        with exact_compilation(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*under-utilization")
            arguments = to_device(distribution), heats.first_group, fleet.weights, self._scratch
            _draw_drivers[_blocks(groups), _THREADS](*arguments)
            first = 0
            # Streams let the tracks run side by side; each waits for the default one above.
            for track, run in groupby(heats.tracks):
                end = first + len(list(run)) * episodes
                stream = self._streams[track % len(self._streams)]
                launch = _drive_cars[_blocks(end - first), _THREADS, stream]
                launch(self._models[track], fleet, board, first, end, heats.ticks)
                first = end
        launch_s = time.thread_time() - began

        def finish() -> Scores:
            resumed = time.thread_time()
            cuda.synchronize()
            rewards = board.rewards.copy_to_host().reshape(groups, episodes, LANES)
            ticks = int(board.ticks.copy_to_host().sum(dtype=np.int64))
            glimpses = heats.empty_glimpses(distribution)
            if heats.glimpses:
                glimpses = board.glimpses.copy_to_host().reshape(glimpses.shape)
            return Scores(rewards, ticks, launch_s + time.thread_time() - resumed, glimpses)

        return finish

    def final_cars(self) -> Table:
        """CARS (heats) as the latest heats left them. Training never asks."""
        return np.asarray(self._fleet.cars.copy_to_host())

    def close(self) -> None:
        cuda.synchronize()

    def _allocate(
        self, groups: int, episodes: int, glimpses: int, weights: int, bodies: int
    ) -> None:
        count = groups * episodes
        drivers = np.zeros((groups, weights), ROW)
        self._fleet = to_device(new_fleet(self._brain, count, drivers, bodies))
        self._scratch = to_device(np.zeros((groups, MAX_MIXED), ROW))
        self._board = to_device(
            Board(
                np.zeros(count, START),
                np.zeros(count, u64),
                np.zeros(count, VARIANT),
                np.zeros((count, LANES), f32),
                np.zeros((count, LANES), np.int32),
                np.zeros((count, glimpses, self._brain.widths[0]), f32),
            )
        )
        self._shape = (groups, episodes, glimpses)


def _blocks(heats: int) -> int:
    return -(-heats * LANES // _THREADS)

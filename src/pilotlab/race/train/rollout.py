"""Driving a generation's heats: what goes in, what comes back, and the CPU's way of doing it."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.float32 import f32
from pilotlab.kernel.jit import kernel
from pilotlab.kernel.streams import u64
from pilotlab.kernel.structs import aligned_zeros
from pilotlab.race.sim import cpu
from pilotlab.race.sim.model import new_fleet, shared_bodies
from pilotlab.race.sim.progress import heat_score
from pilotlab.race.sim.state import LANES, ROW, CarLanes, Fleet, Model, Scoring, Table
from pilotlab.race.sim.variants import with_variant
from pilotlab.race.train.population import MAX_MIXED, Distribution, draw_drivers


class Heats(NamedTuple):
    """Work for consecutive groups of `LANES` drivers. A heat is one group in one episode."""

    first_group: int
    tracks: NDArray[np.int64]  # (groups): all of a group's episodes are on one track
    starts: Table  # START (groups, episodes)
    noise_keys: NDArray[u64]  # (groups, episodes)
    variants: Table  # VARIANT (groups, episodes): each heat's car
    bodies: Table  # BODY (groups, episodes, bodies): each heat's traffic
    ticks: int  # that an episode lasts
    glimpses: int = 0  # wanted of each heat; at most its ticks

    def part(self, first: int, end: int) -> "Heats":
        rows = slice(first, end)
        tables = self.tracks[rows], self.starts[rows], self.noise_keys[rows], self.variants[rows]
        return Heats(
            self.first_group + first, *tables, self.bodies[rows], self.ticks, self.glimpses
        )

    def empty_glimpses(self, distribution: Distribution) -> NDArray[f32]:
        return np.zeros((*self.starts.shape, self.glimpses, distribution.widths[0]), f32)


class Scores(NamedTuple):
    rewards: NDArray[f32]  # (groups, episodes, lanes)
    ticks: int  # of live cars
    cpu_s: float
    glimpses: NDArray[f32]  # (groups, episodes, glimpses, inputs)


class Rollouts(Protocol):
    """Something that drives heats. Whichever it is, the scores have the same bits."""

    device: str

    def start(self, distribution: Distribution, heats: Heats) -> Callable[[], Scores]:
        """Set the work going, and return the call that waits for it."""

    def close(self) -> None: ...


class CpuRollouts:
    device = "cpu"

    def __init__(self, models: Sequence[Model], threads: int) -> None:
        self._models, self._threads = models, threads
        self._pool = ThreadPoolExecutor(threads)
        self._queue: Iterator[int] = iter(())

    def start(self, distribution: Distribution, heats: Heats) -> Callable[[], Scores]:
        rewards = np.empty((*heats.starts.shape, LANES), f32)
        glimpses = heats.empty_glimpses(distribution)
        queue = self._queue = iter(range(heats.starts.size))

        def work() -> tuple[int, float]:
            began, ticks = time.thread_time(), 0
            scoring = self._models[0].scoring
            for heat, fleet in drive_heats(self._models, distribution, heats, queue, glimpses):
                ticks += collect(scoring, fleet, rewards.reshape(-1, LANES)[heat])
            return ticks, time.thread_time() - began

        # The caller is the last of the threads, once it has done whatever else it has to do.
        others = [self._pool.submit(work) for _ in range(min(self._threads, heats.starts.size) - 1)]

        def finish() -> Scores:
            done = [work(), *(other.result() for other in others)]
            return Scores(
                rewards, sum(ticks for ticks, _ in done), sum(s for _, s in done), glimpses
            )

        return finish

    def close(self) -> None:
        for _ in self._queue:  # after an interrupt, leave the threads nothing to begin
            pass
        self._pool.shutdown()


def drive_heats(
    models: Sequence[Model],
    distribution: Distribution,
    heats: Heats,
    numbers: Iterator[int],
    glimpses: NDArray[f32] | None = None,
) -> Iterator[tuple[int, Fleet]]:
    """Drive the numbered heats one by one, and yield the one-block fleet as each leaves it."""
    weights = aligned_zeros((1, len(distribution.centre)), ROW)
    fleet = new_fleet(models[0].brain, 1, weights, heats.bodies.shape[-1])
    scratch = np.zeros(MAX_MIXED, ROW)
    glimpses = heats.empty_glimpses(distribution) if glimpses is None else glimpses
    for number in numbers:
        group, episode = divmod(number, heats.starts.shape[1])
        model = with_variant(models[heats.tracks[group]], heats.variants[group, episode])
        draw_group(distribution, heats.first_group + group, fleet.weights[0], scratch)
        start, noise_key = heats.starts[group, episode], heats.noise_keys[group, episode]
        cpu.reset(model, fleet, 0, start, noise_key)
        if fleet.bodies.size:
            fleet.bodies[0] = shared_bodies(heats.bodies[group, episode])
        cpu.advance_block(model, fleet, 0, 0, heats.ticks, glimpses[group, episode])
        yield number, fleet


@kernel
def draw_group(distribution: Distribution, group: int, weights: Table, scratch: Table) -> None:
    # Were the lanes a constant, LLVM would unroll their loops instead of vectorising them.
    lanes = range(u64(0), u64(min(len(scratch), LANES)))
    draw_drivers(distribution, group, lanes, weights, scratch)


@kernel
def collect(scoring: Scoring, fleet: Fleet, rewards: NDArray[f32]) -> int:
    """Copy the first block's rewards out, and count its ticks."""
    cars: CarLanes = fleet.cars[0]
    ticks = 0
    for lane in range(u64(LANES)):
        rewards[lane] = heat_score(scoring, cars, lane)
        ticks += cars.ticks[lane]
    return ticks

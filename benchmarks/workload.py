"""Generations of real training to time: a driver that has learnt its track, and its mutants."""

import os
import time
from pathlib import Path

from benchmarks.peers import F1TENTH_MAP
from pilotlab.race import Track, TrainConfig, load_track
from pilotlab.race.track.generate import random_circuit
from pilotlab.race.train.evolution import Evolution, State
from pilotlab.race.train.job import Request, new_job
from pilotlab.race.train.rollout import CpuRollouts, Rollouts
from pilotlab.race.train.sharing import shared_map


def circuits_folder() -> Path | None:
    data = os.environ.get("PILOTLAB_TEST_DATA")
    return Path(data) / "circuits" if data else None


def circuit(name: str) -> Track:
    """A bundled track stands in where there is no outside data."""
    folder = circuits_folder()
    return load_track(folder / "tracks" / f"{name}.csv" if folder else "pretzel")


def peers_map() -> Track:
    """The map that f1tenth_gym is timed on. A generated circuit stands in without outside data."""
    path = Path(os.environ.get("PILOTLAB_TEST_DATA", "")) / "maps" / f"{F1TENTH_MAP}_map.yaml"
    return load_track(path) if path.is_file() else random_circuit(0, "small")


def in_mid_training(track: Track, config: TrainConfig) -> tuple[Evolution, State]:
    evolution = Evolution(new_job([track], Request(config=config)))
    rollouts, state = CpuRollouts(evolution.models, os.cpu_count() or 1), evolution.first_state()
    evolution.warm_up(rollouts)
    while state.tally.ticks < 10_000_000:
        state, _ = evolution.advance(state, rollouts)
    return evolution, state


def time_generations(
    evolution: Evolution, state: State, rollouts: Rollouts, count: int, threads: int
) -> tuple[int, float, float]:
    """Live ticks, wall seconds and this process's CPU seconds, with all that a generation takes."""
    first, wall, cpu = state.tally.ticks, time.perf_counter(), time.process_time()
    with shared_map(threads) as each:
        for _ in range(count):
            state, _ = evolution.advance(state, rollouts, each)
    return state.tally.ticks - first, time.perf_counter() - wall, time.process_time() - cpu

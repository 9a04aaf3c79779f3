"""A whole training run: evolve, checkpoint, and leave the best policy with its recording."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import get_args

import msgspec

from pilotlab.core.errors import InputError, suggest
from pilotlab.files import StrPath
from pilotlab.kernel.cuda import require_gpu
from pilotlab.kernel.jit import thread_count
from pilotlab.race.record.recorder import record_drive
from pilotlab.race.sim.rules import TICK_HZ
from pilotlab.race.track.model import Track
from pilotlab.race.track.options import MapOptions
from pilotlab.race.train.cluster import RayRollouts
from pilotlab.race.train.curve import draw_learning_curve
from pilotlab.race.train.devices import Device, local_rollouts
from pilotlab.race.train.evolution import Evolution, Tally
from pilotlab.race.train.folder import (
    CURVE_FILE,
    POLICY_FILE,
    RECORDING_FILE,
    Checkpoint,
    RunFolder,
    claim_folder,
)
from pilotlab.race.train.job import Job, Request, changed_option, new_job
from pilotlab.race.train.rollout import Rollouts
from pilotlab.race.train.track_options import save_options

_CHECKPOINT_EVERY_S = 2.0
_TRACK_OPTIONS = "TRACK, --start, --reverse, --despeckle or --close-gaps"


class TrackResult(msgspec.Struct, frozen=True):
    track: str
    clean_lap_s: float | None


class TrainResult(msgspec.Struct, frozen=True):
    ticks: int  # of live cars, trials included
    first_lap_ticks: int | None
    lap_s: float | None  # this and `contacts` are of the recording, on the first track
    contacts: int
    rollout_cpu_s: float
    policy_hash: str
    generations: int
    tracks: list[TrackResult]
    device: str
    interrupted: bool
    policy: Path
    recording: Path


def train(
    tracks: Sequence[Track],
    out: StrPath,
    request: Request | None = None,
    *,
    device: Device | None = None,
    ray: str | None = None,
    threads: int | None = None,
    resume: bool = False,
    force: bool = False,
    on_progress: Callable[[Tally, int], None] | None = None,
) -> TrainResult:
    """Evolve a driver. The keyword options change speed and files, never the policy.

    `on_progress` gets the tally and the budget of ticks, at the start and after each generation.
    Ctrl-C ends the run early with all its files, and `resume` then continues it.
    """
    if device not in (None, *get_args(Device)):
        raise InputError(suggest(str(device), get_args(Device)), place="device")
    if device == "cuda" and not ray:
        require_gpu()
    threads = thread_count(threads)
    with claim_folder(Path(out)) as folder:
        run = _Run(folder, tracks, request or Request(), resume, force)
        rollouts: Rollouts = (
            RayRollouts(run.evolution.job, ray, threads, device)
            if ray
            else local_rollouts(run.evolution.models, device or "cpu", threads)
        )
        with closing(rollouts):
            run.begin(rollouts)
            with suppress(KeyboardInterrupt):
                run.evolve(rollouts, on_progress or (lambda tally, budget: None))
        return run.conclude(rollouts.device)


class _Run:
    def __init__(
        self,
        folder: RunFolder,
        tracks: Sequence[Track],
        request: Request,
        resume: bool,
        force: bool,
    ) -> None:
        self._folder, self._track_hashes = folder, tuple(track.content_hash() for track in tracks)
        self._track_options = request.track_options or MapOptions()
        self._resumed = folder.load_checkpoint() if resume else None
        if self._resumed:
            job = self._resumed_job(self._resumed, tracks, request)
        elif force or not folder.earlier_results():
            job = new_job(tracks, request)
        elif resume:
            raise InputError("has no checkpoint to resume; --force replaces its run", folder.path)
        else:
            raise InputError(
                "holds an earlier run; --resume continues it, and --force replaces it", folder.path
            )
        self.evolution = Evolution(job)
        self._state = self._resumed.state() if self._resumed else self.evolution.first_state()
        self._history = list(self._resumed.progress.history) if self._resumed else []

    def _resumed_job(self, saved: Checkpoint, tracks: Sequence[Track], request: Request) -> Job:
        job = Job(tuple(tracks), saved.founder, saved.config, saved.seed)
        same_tracks = self._track_hashes == saved.track_hashes
        if changed := changed_option(job, request) if same_tracks else _TRACK_OPTIONS:
            raise InputError(
                f"its run began with another {changed}; --resume continues a run as it was,"
                " and --from starts a new one from its policy",
                self._folder.path,
            )
        return job

    def begin(self, rollouts: Rollouts) -> None:
        """An earlier run goes only once this one is known to work."""
        self.evolution.warm_up(rollouts)
        if not self._resumed:
            self._folder.clear()
            save_options(self._folder.path, self._track_options)
        self._save()

    def evolve(self, rollouts: Rollouts, on_progress: Callable[[Tally, int], None]) -> None:
        evolution, saved_at = self.evolution, time.monotonic()
        on_progress(self._state.tally, evolution.job.config.ticks)
        while not self._state.tally.done:
            state, row = evolution.advance(self._state, rollouts)
            self._folder.keep_champion(row.generation, evolution.champion(state, rollouts.device))
            self._history.append(row)
            self._state = state  # last, so that an interrupt finds a whole generation or none
            on_progress(state.tally, evolution.job.config.ticks)
            if time.monotonic() >= saved_at + _CHECKPOINT_EVERY_S:
                self._save()
                saved_at = time.monotonic()

    def conclude(self, device: str) -> TrainResult:
        self._save()
        job, path, tally = self.evolution.job, self._folder.path, self._state.tally
        # Interrupted in the first generation, a run has only its founder.
        best = tally.best or self.evolution.try_champion(self._state, device)[1]
        recording, rewards = path / RECORDING_FILE, job.config.rewards
        drive = record_drive(job.tracks[0], best.policy, recording, rewards=rewards, force=True)
        title = ", ".join(track.name for track in job.tracks)
        draw_learning_curve(self._history[: tally.generation], title, path / CURVE_FILE)
        return TrainResult(
            ticks=tally.ticks,
            first_lap_ticks=tally.first_lap_ticks,
            lap_s=drive.lap_s,
            contacts=drive.contacts,
            rollout_cpu_s=tally.rollout_cpu_s,
            policy_hash=best.policy.content_hash(),
            generations=tally.generation,
            tracks=[
                TrackResult(track.name, ticks / TICK_HZ if ticks else None)
                for track, ticks in zip(job.tracks, best.lap_ticks, strict=True)
            ],
            device=device,
            interrupted=not tally.done,
            policy=path / POLICY_FILE,
            recording=recording,
        )

    def _save(self) -> None:
        history = self._history[: self._state.tally.generation]
        self._folder.save(self.evolution.job, self._track_hashes, self._state, history)

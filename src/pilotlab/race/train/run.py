"""A whole training run: evolve, checkpoint, and leave the best policy with its recording."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import msgspec

from pilotlab.core.cuda import require_gpu
from pilotlab.core.errors import InputError
from pilotlab.core.files import StrPath
from pilotlab.core.threads import thread_count
from pilotlab.race.record.recorder import record_drive
from pilotlab.race.sim.policy import save_policy
from pilotlab.race.sim.rules import TICK_HZ
from pilotlab.race.track.model import Track
from pilotlab.race.train.cluster import RayRollouts
from pilotlab.race.train.curve import draw_learning_curve
from pilotlab.race.train.devices import Device, local_rollouts
from pilotlab.race.train.evolution import Evolution, State, Tally
from pilotlab.race.train.folder import CURVE_FILE, POLICY_FILE, RECORDING_FILE, RunFolder
from pilotlab.race.train.history import Generation, read_history
from pilotlab.race.train.job import Job, Request, changed_option, new_job
from pilotlab.race.train.rollout import Rollouts

_CHECKPOINT_EVERY_S = 2.0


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
    folder, hashes = RunFolder(Path(out)), tuple(track.content_hash() for track in tracks)
    request = request or Request()
    if resume and (checkpoint := folder.load_checkpoint()):
        job = Job(tuple(tracks), checkpoint.founder, checkpoint.config, checkpoint.seed)
        changed = "TRACK" if hashes != checkpoint.track_hashes else changed_option(job, request)
        if changed:
            raise InputError(
                f"its run began with another {changed}; --resume continues a run as it was,"
                " and --from starts a new one from its policy",
                folder.path,
            )
        history = read_history(folder.path)[: checkpoint.progress.tally.generation]
    else:
        checkpoint, job, history = None, new_job(tracks, request), []
        if folder.earlier_results() and not force:
            cause = (
                "has no checkpoint to resume"
                if resume
                else "holds an earlier run; pass --resume to continue it"
            )
            raise InputError(f"{cause}, or --force to replace it", folder.path)
    if device == "cuda" and not ray:
        require_gpu()
    evolution, threads = Evolution(job), thread_count(threads)
    rollouts: Rollouts = (
        RayRollouts(job, ray, threads, device)
        if ray
        else local_rollouts(evolution.models, device or "cpu", threads)
    )
    with closing(rollouts):
        evolution.warm_up(rollouts)
        if not checkpoint:
            folder.clear()
        run = _Run(evolution, folder, hashes, checkpoint.state() if checkpoint else None, history)
        try:
            run.evolve(rollouts, on_progress or (lambda tally, budget: None))
        except KeyboardInterrupt:
            return run.conclude(rollouts.device, interrupted=True)
    return run.conclude(rollouts.device, interrupted=False)


class _Run:
    def __init__(
        self,
        evolution: Evolution,
        folder: RunFolder,
        track_hashes: tuple[str, ...],
        state: State | None,
        history: list[Generation],
    ) -> None:
        self._evolution, self._folder, self._track_hashes = evolution, folder, track_hashes
        self._state, self._history = state or evolution.first_state(), history

    def evolve(self, rollouts: Rollouts, on_progress: Callable[[Tally, int], None]) -> None:
        evolution, save_at = self._evolution, 0.0
        while True:
            on_progress(self._state.tally, evolution.job.config.ticks)
            if time.monotonic() >= save_at:
                self._save()
                save_at = time.monotonic() + _CHECKPOINT_EVERY_S
            if evolution.is_done(self._state.tally):
                return
            state, row = evolution.advance(self._state, rollouts)
            self._folder.keep_champion(row.generation, evolution.champion(state, rollouts.device))
            self._history.append(row)
            self._state = state  # last, so that an interrupt finds a whole generation or none

    def conclude(self, device: str, interrupted: bool) -> TrainResult:
        """Try the last champion too. The checkpoint leaves that out, as an unbroken run would."""
        self._save()
        job, path = self._evolution.job, self._folder.path
        state, _ = self._evolution.try_champion(self._state, device)
        tally, best = state.tally, state.tally.best
        assert best
        save_policy(best.policy, path / POLICY_FILE)
        drive = record_drive(
            job.tracks[0],
            best.policy,
            path / RECORDING_FILE,
            rewards=job.config.rewards,
            force=True,
        )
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
            interrupted=interrupted,
            policy=path / POLICY_FILE,
            recording=path / RECORDING_FILE,
        )

    def _save(self) -> None:
        self._folder.save(self._evolution.job, self._track_hashes, self._state, self._history)

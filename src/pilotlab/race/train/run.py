"""A whole training run: evolve, checkpoint, and leave the best policy with its recording."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import get_args

from pilotlab.core.errors import InputError, suggest
from pilotlab.files import StrPath
from pilotlab.files.folder import OutputFolder, output_folder
from pilotlab.files.writing import outlasting_readers, replacing
from pilotlab.kernel.jit import thread_count
from pilotlab.race.record.recorder import Recorder
from pilotlab.race.record.replays import ReplayOption, choose_traffic
from pilotlab.race.run_files import (
    CHECKPOINT_FILE,
    CURVE_FILE,
    RECORDING_FILE,
    RUN_FILES,
    TRAINING,
)
from pilotlab.race.sim.car import Car
from pilotlab.race.sim.policy import Policy
from pilotlab.race.sim.rules import TICK_HZ
from pilotlab.race.track.load import listed
from pilotlab.race.track.model import Track
from pilotlab.race.track.options import (
    MapOptions,
    PlacesOption,
    PointOption,
    StartOption,
    map_options,
)
from pilotlab.race.train.cluster import RayRollouts
from pilotlab.race.train.config import MAX_TICKS, TrainConfig
from pilotlab.race.train.devices import Device, local_rollouts
from pilotlab.race.train.evolution import Contender, Tally
from pilotlab.race.train.folder import (
    Checkpoint,
    RunWriter,
    load_checkpoint,
)
from pilotlab.race.train.job import Job, Request, changed_option, check_track_count, new_job
from pilotlab.race.train.practising import new_evolution
from pilotlab.race.train.results import TrackResult, TrainingRun, TrainResult
from pilotlab.race.train.rollout import Rollouts
from pilotlab.race.train.sharing import Mapper, shared_map
from pilotlab.race.train.track_options import as_trained, open_tracks, saved_options
from pilotlab.race.train.trial import Stint

_CHECKPOINT_EVERY_S = 2.0
_TRACK_OPTIONS = (
    "`tracks=`, `start=`, `finish=`, `reverse=`, `via=`, `wall=`, `despeckle=` or `close_gaps=`"
)
_NO_CHECKPOINT = "has no checkpoint to resume; `force=True` replaces its run"
_ONLY_PRACTICE = (
    "The whole budget goes to practice, which runs on this machine's CPU. A config's"
    " practice.share below 1 leaves the rest to evolution on the GPU or the cluster."
)

_log = logging.getLogger(__name__)

OnProgress = Callable[[Tally, int], None]


def evolve(
    tracks: Track | StrPath | Sequence[Track | StrPath],
    *,
    ticks: float | None = None,
    seed: int | None = None,
    config: TrainConfig | StrPath | None = None,
    start_from: Policy | StrPath | None = None,
    boost: bool = True,
    car: Car | StrPath | None = None,
    max_speed: float | None = None,
    grip: float | None = None,
    start: StartOption = None,
    reverse: bool = False,
    despeckle: bool = False,
    close_gaps: float | None = None,
    finish: PointOption = None,
    via: PlacesOption = None,
    wall: PlacesOption = None,
    obstacles: int | None = None,
    opponents: int | None = None,
    replay: ReplayOption = None,
    device: Device | None = None,
    ray: str | None = None,
    threads: int | None = None,
    out: StrPath | OutputFolder | None = None,
    resume: bool = False,
    force: bool = False,
    on_start: Callable[[Path], None] | None = None,
    on_progress: OnProgress | None = None,
) -> TrainingRun:
    """Evolve a driver on one track or several, and record its best lap of the first.

    `ticks` is the budget of car-ticks, by default 150 million, or 60 for a model car. `start_from`
    is a policy to go on from.
    `car` is a bundled name or a file; `max_speed` (m/s), `grip` (m/s²) and `boost=False`
    change it. `device`, `ray` and `threads` change the speed, never the policy.

    `obstacles` and `opponents` put that much traffic on the road, and `replay` names recordings for
    opponents to repeat. The driver then learns by practice, on a smaller default budget.

    `out` saves the run in a folder, and `resume` continues the run there. With `force`, an earlier
    run stays whole until the new one, which grows in the subfolder `unfinished`, is done. Ctrl-C
    ends a run early, with all its files. `on_start` gets the folder in which the run grows, and
    `on_progress` the tally and the budget, at the start and after each generation.
    """
    if ticks is not None and not (1 <= ticks <= MAX_TICKS and ticks == int(ticks)):
        raise InputError(f"must be a whole number from 1 to {MAX_TICKS:,}", place="ticks")
    if resume and out is None:
        raise InputError("needs `out=`, the folder of the run to continue", place="resume")
    request = Request(
        car=car,
        boost=boost,
        max_speed_mps=max_speed,
        grip_mps2=grip,
        ticks=None if ticks is None else int(ticks),
        seed=seed,
        config=config,
        start_from=start_from,
    )
    given, sources = (
        map_options(start, reverse, despeckle, close_gaps, finish, via, wall),
        _counted(tracks),
    )
    with _opened(out, resume, force) as folder:
        replays = choose_traffic(obstacles or 0, opponents or 0, replay).replays
        request = replace(request, obstacles=obstacles, opponents=opponents, replays=replays)
        inherited = _resumed_options(folder)
        if start_from and request.parent:
            parents = as_trained(given.over(inherited), sources, start_from, request.parent)
            inherited = inherited.over(parents)
        run = _Run(open_tracks(sources, given, inherited), request, given.over(inherited), folder)
        return run.complete(device, ray, threads, on_start, on_progress)


def train(
    tracks: Track | StrPath | Sequence[Track | StrPath],
    out: StrPath,
    request: Request | None = None,
    *,
    device: Device | None = None,
    ray: str | None = None,
    threads: int | None = None,
    resume: bool = False,
    force: bool = False,
    on_progress: OnProgress | None = None,
) -> TrainResult:
    """`evolve` into a folder, with all that decides the policy gathered in a `Request`."""
    request = request or Request()
    with _opened(out, resume, force) as folder:
        options = (request.track_options or MapOptions()).over(_resumed_options(folder))
        run = _Run(open_tracks(_counted(tracks), MapOptions(), options), request, options, folder)
        return run.complete(device, ray, threads, None, on_progress).saved()


def _counted(tracks: Track | StrPath | Sequence[Track | StrPath]) -> Sequence[Track | StrPath]:
    """Too many are refused before any is read."""
    check_track_count(len(sources := listed(tracks)))
    return sources


def _opened(
    out: StrPath | OutputFolder | None, resume: bool, force: bool
) -> AbstractContextManager[OutputFolder | None]:
    """A caller that has files of its own to add opens the folder itself, as a `TRAINING`."""
    if out is None or isinstance(out, OutputFolder):
        return nullcontext(out)
    kind = TRAINING._replace(refusal=_NO_CHECKPOINT) if resume else TRAINING
    return output_folder(out, kind, force=force, resume=CHECKPOINT_FILE if resume else None)


def _resumed_options(folder: OutputFolder | None) -> MapOptions:
    return saved_options(folder.stage) if folder and folder.resumed else MapOptions()


class _Run:
    def __init__(
        self,
        tracks: Sequence[Track],
        request: Request,
        options: MapOptions,
        folder: OutputFolder | None,
    ) -> None:
        saved = None
        if folder:
            folder.check(*RUN_FILES)
        if folder and folder.resumed:
            saved = load_checkpoint(folder.stage)
            job = _resumed_job(saved, tracks, request, folder.stage)
        else:
            job = new_job(tracks, request)
        self._folder, self._writer = folder, RunWriter(folder, job, options) if folder else None
        self._evolution = new_evolution(job)
        self._state = saved.state() if saved else self._evolution.first_state()
        self._history = list(saved.progress.history) if saved else []

    def complete(
        self,
        device: Device | None,
        ray: str | None,
        threads: int | None,
        on_start: Callable[[Path], None] | None,
        on_progress: OnProgress | None,
    ) -> TrainingRun:
        if device not in (None, *get_args(Device)):
            raise InputError(suggest(str(device), get_args(Device)), place="device")
        only_practice = self._evolution.job.config.practice.share == 1
        if only_practice and (ray or device == "cuda"):
            _log.warning(_ONLY_PRACTICE)
        rollouts: Rollouts = (
            RayRollouts(self._evolution.job, ray, thread_count(threads), device)
            if ray
            else local_rollouts(self._evolution.models, device or "cpu", thread_count(threads))
        )
        if only_practice:  # the result and the policy say where cars really drove
            rollouts.device = "cpu"
        with outlasting_readers():
            with closing(rollouts), shared_map(thread_count(threads)) as each:
                self._evolution.warm_up(rollouts)  # nothing is written until it is known to work
                if self._writer:
                    self._writer.begin(self._state, self._history)
                with suppress(KeyboardInterrupt):
                    if self._folder and on_start:
                        on_start(self._folder.stage)
                    self._evolve(rollouts, each, on_progress or (lambda tally, budget: None))
            return self._conclude(rollouts.device)

    def _evolve(self, rollouts: Rollouts, each: Mapper, on_progress: OnProgress) -> None:
        evolution, writer, saved_at = self._evolution, self._writer, time.monotonic()
        on_progress(self._state.tally, evolution.job.budget)
        while not self._state.tally.done:
            state, row = evolution.advance(self._state, rollouts, each)
            if writer:
                writer.keep_champion(row.generation, evolution.champion(state, rollouts.device))
            self._history.append(row)
            self._state = state  # last, so that an interrupt finds a whole generation or none
            on_progress(state.tally, evolution.job.budget)
            if writer and time.monotonic() >= saved_at + _CHECKPOINT_EVERY_S:
                writer.save(state, self._history)
                saved_at = time.monotonic()

    def _conclude(self, device: str) -> TrainingRun:
        job, folder, tally = self._evolution.job, self._folder, self._state.tally
        history = self._history[: tally.generation]
        if self._writer:
            self._writer.save(self._state, history)
        # Interrupted in the first generation, a run has only its founder.
        best = tally.best or self._evolution.try_champion(self._state, device, last=True)[1]
        rewards, traffic, place = job.config.rewards, job.config.traffic, None
        recorder = Recorder(job.tracks[0], best.policy, rewards=rewards, traffic=traffic)
        if folder:
            folder.finished, place = tally.done, folder.path if tally.done else folder.stage
            with replacing(folder.file(RECORDING_FILE)) as scratch:
                recording = recorder.record(scratch)
            recording.name = str(place / RECORDING_FILE)
        else:
            recording = recorder.record()
        assert recording.summary
        run = TrainingRun(
            ticks=tally.ticks,
            first_lap_ticks=tally.first_lap_ticks,
            lap_s=recording.lap_s,
            contacts=recording.summary.contacts,
            rollout_cpu_s=tally.rollout_cpu_s,
            policy_hash=best.policy.content_hash(),
            generations=tally.generation,
            tracks=self._report(best),
            improved=best.policy.content_hash() != job.founder.content_hash(),
            device=device,
            interrupted=not tally.done,
            policy=best.policy,
            recording=recording,
            history=history,
            folder=place,
        )
        if folder:
            folder.write(CURVE_FILE, run.curve_png(), durable=True)
        return run

    def _report(self, best: Contender) -> list[TrackResult]:
        """With fresh cars: the winner was picked for passing the others, and so flatters them."""
        job, genome = self._evolution.job, best.policy.genome()
        drives: list[list[tuple[int, int]]] = [[] for _ in job.tracks]  # laps driven, and asked for
        met: list[list[Stint]] = [[] for _ in job.tracks]
        for test in self._evolution.tests(job.config.trials, "reporting"):
            if not test.ticks:
                drives[test.track].append((test.drive(genome).laps, test.laps))
            elif test.bodies["present"].any():  # an open road has none beyond its finish
                met[test.track].append(test.drive(genome))
        return [
            TrackResult(
                track=track.name,
                clean_lap_s=ticks / TICK_HZ if ticks else None,
                clean_laps=own[0],
                laps=own[1],
                stress_clean=sum(driven == asked for driven, asked in varied),
                stress_drives=len(varied),
                encounters=len(stints),
                encounters_clean=sum(stint.clean for stint in stints),
                encounters_passed=sum(stint.clean and stint.overtakes > 0 for stint in stints),
            )
            for track, ticks, (own, *varied), stints in zip(
                job.tracks, best.lap_ticks, drives, met, strict=True
            )
        ]


def _resumed_job(saved: Checkpoint, tracks: Sequence[Track], request: Request, place: Path) -> Job:
    job = Job(tuple(tracks), saved.founder, saved.config, saved.seed)
    same_tracks = tuple(track.content_hash() for track in tracks) == saved.track_hashes
    if changed := changed_option(job, request) if same_tracks else _TRACK_OPTIONS:
        raise InputError(
            f"its run began with another {changed}; `resume=True` continues a run as it was,"
            " and `start_from=` starts a new one from its policy, in another folder",
            place,
        )
    return job

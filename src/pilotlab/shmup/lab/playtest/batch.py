"""Playtest patterns and logs, each in a thread of its own, and write the report."""

import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Unpack

import msgspec
import numpy as np
from msgspec.structs import replace

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.folder import OutputFolder, output_folder
from pilotlab.files.sharing import remove
from pilotlab.files.writing import remove_if_empty
from pilotlab.kernel.jit import thread_count
from pilotlab.shmup.bulletml.arena import arena_conditions
from pilotlab.shmup.lab.playtest.examine import decide, examine
from pilotlab.shmup.lab.playtest.figures import draw_figures
from pilotlab.shmup.lab.playtest.inputs import as_text, find_files, is_log, short_names
from pilotlab.shmup.lab.playtest.log_fit import LogAxes
from pilotlab.shmup.lab.playtest.options import ArenaOptions, arena_rules, log_axes
from pilotlab.shmup.lab.playtest.report import report_html
from pilotlab.shmup.lab.playtest.results import (
    HARDEST_FIRST,
    PLAYTEST,
    RECORDINGS,
    REPORT,
    SUMMARY,
    PatternResult,
    Playtest,
)
from pilotlab.shmup.lab.playtest.runner import ArenaRunner
from pilotlab.shmup.lab.playtest.sources import Subject, log_subject, pattern_subject
from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.pilot.planner import Planner
from pilotlab.shmup.play.arena import ArenaGame
from pilotlab.shmup.play.arena_info import MAX_ARENA_FRAMES, Arena, ArenaRules

MAX_TRIES = 1000


class _Job(NamedTuple):
    file: str
    name: str
    rank: float | None
    recordings: tuple[Path | None, Path | None] = (None, None)  # the verdict's, and the widest
    final_paths: tuple[str | None, str | None] = (None, None)  # of those


class _Settings(NamedTuple):
    frames: int | None
    seed: int
    tries: int
    rules: ArenaRules
    is_margin_stated: bool
    axes: LogAxes
    upwards: LogAxes | None  # the same with y up, if its direction was not stated
    config: PlannerConfig


class _Done(NamedTuple):
    result: PatternResult
    figures: str = ""  # HTML
    labels: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def playtest_patterns(
    patterns: StrPath | Sequence[StrPath],
    out: StrPath | None = None,
    *,
    ranks: float | Sequence[float] = (0.5,),
    frames: int | None = None,
    seed: int = 0,
    tries: int = 10,
    rules: ArenaRules | None = None,
    preset: str | None = None,
    log_origin: Sequence[float] | str | None = None,
    log_scale: float | None = None,
    y_up: bool | None = None,
    config: PlannerConfig | None = None,
    threads: int | None = None,
    force: bool = False,
    on_progress: Callable[[int, int], None] | None = None,
    **arena: Unpack[ArenaOptions],
) -> Playtest:
    """Find out whether bullet patterns can be survived, by whom, and how narrowly.

    Patterns are BulletML files, CSV logs, folders of them or bundled names. A bad file gets the
    verdict `error`. `out` names a folder for the report and the recordings. Without `frames`, each
    is judged until it has ended and its bullets have gone, or if it never ends, for one turn of its
    loops and 1,200 frames more. `on_progress` gets how many are done, of how many.

    The arena is `rules` or a `preset` such as "noiz2sa", changed by any of `field`, `start` and
    `emitter` (pairs of pixels), `emitter_direction`, `emitter_speed`, `margin`, `bullet_margin`,
    `ship_speed`, `focus_speed`, `fast_diagonals`, `ship_shape`, `ship_radius`, `bullet_shape`,
    `bullet_radius` (a number, or a dictionary by label), `speed_scale` and `repeat_frames`.

    A log's (0, 0) lies at `log_origin`, which is a pair of pixels, "center" or "bottom-left". One
    of its units is `log_scale` pixels, and with `y_up` its y points up.

    A pass never rests on a guess. Where the bullet margin, the emitter's speed, or a log's field or
    direction of y was left out and matters, the verdict is `unknown` and asks for it.
    """
    is_field_stated = any(each is not None for each in (rules, preset, arena.get("field")))
    margins = rules and rules.bullet_margin_px, preset, arena.get("bullet_margin")
    is_margin_stated = any(each is not None for each in margins)
    rules = arena_rules(rules, preset, arena)
    down, up = (log_axes(rules, log_origin, log_scale, y, is_field_stated) for y in (False, True))
    axes = up if y_up else down, up if y_up is None else None
    config = config or PlannerConfig()
    settings = _Settings(frames, int(seed), tries, rules, is_margin_stated, *axes, config)
    ranks = list(dict.fromkeys(np.atleast_1d(np.asarray(ranks, float)).tolist()))
    _check(ranks, settings)
    threads = thread_count(threads)
    with nullcontext() if out is None else output_folder(out, PLAYTEST, force=force) as folder:
        files = find_files([patterns] if isinstance(patterns, str | PathLike) else patterns, out)
        jobs = _jobs(files, ranks, folder)
        warm_up()
        began_s = time.process_time()
        done = _playtest_all(jobs, settings, threads, on_progress)
        report = as_text(folder.path / REPORT) if folder else None
        playtest = _summarise(done, settings, report, time.process_time() - began_s)
        playtest.pages["html"] = report_html(playtest, [each.figures for each in done])
        if folder:
            remove_if_empty(folder.stage / RECORDINGS)
            folder.write(REPORT, playtest.pages["html"].encode())
            folder.write(SUMMARY, msgspec.json.format(msgspec.json.encode(playtest)))
    return playtest


def _playtest_all(
    jobs: list[_Job],
    settings: _Settings,
    threads: int,
    on_progress: Callable[[int, int], None] | None,
) -> list[_Done]:
    workers = ThreadPoolExecutor(threads)
    try:
        futures = [workers.submit(_playtest_one, job, settings) for job in jobs]
        if on_progress:
            on_progress(0, len(jobs))
        for number, future in enumerate(as_completed(futures), 1):
            future.result()
            if on_progress:
                on_progress(number, len(jobs))
    finally:
        workers.shutdown(cancel_futures=True)
    return [future.result() for future in futures]


def _summarise(
    done: list[_Done], settings: _Settings, report: str | None, cpu_s: float
) -> Playtest:
    unused = set(settings.rules.label_radii_px).difference(*(each.labels for each in done))
    notes = [note for each in done for note in each.notes]
    notes += (f"No pattern fires a bullet labelled '{label}'." for label in sorted(unused))
    if culled := sum(each.result.culled_with_script > 0 for each in done):
        notes.append(
            f"In {culled:,} of {len(done):,} runs, bullets were removed beyond the margin with"
            " script left; each verdict counts them. A wider bullet margin gives them more room."
        )
    counts = Counter(each.result.verdict for each in done)
    return Playtest(
        patterns=tuple(each.result for each in done),
        counts={verdict: counts[verdict] for verdict in HARDEST_FIRST},
        rules=settings.rules,
        seed=settings.seed,
        report=report,
        notes=tuple(notes),
        cpu_s=cpu_s,
    )


def warm_up() -> None:
    """Compile or load every kernel that a playtest uses."""
    arena = Arena(name="", pattern="<bulletml/>", frames=1)
    runner, inputs = ArenaRunner(arena), np.zeros(1, np.uint8)
    Planner().decide(ArenaGame(arena).observe())
    runner.search(inputs, 1, 1)
    runner.prove(64, 1, 1)
    runner.fly_player("novice", 0)
    runner.follow(inputs)
    runner.difficulty()
    runner.touches(inputs, 64)
    runner.stand_everywhere(512)


def _check(ranks: Sequence[float], settings: _Settings) -> None:
    if not ranks:
        raise InputError("give at least one", place="ranks")
    for rank in ranks:
        if not 0 <= rank <= 1:
            raise InputError(f"must be from 0 to 1, not {rank}", place="ranks")
    arena_conditions(seed=settings.seed)
    if settings.frames is not None and not 1 <= settings.frames <= MAX_ARENA_FRAMES:
        raise InputError(f"must be from 1 to {MAX_ARENA_FRAMES:,}", place="frames")
    if not 1 <= settings.tries <= MAX_TRIES:
        raise InputError(f"must be from 1 to {MAX_TRIES:,}", place="tries")


def _jobs(files: list[str], ranks: Sequence[float], folder: OutputFolder | None) -> list[_Job]:
    jobs: list[_Job] = []
    taken, stems = set(), []
    for file, name in zip(files, short_names(files), strict=True):
        for rank in [None] if is_log(file) else ranks:
            words = re.findall(r"\w+", name.removesuffix(Path(name).suffix))
            stem = "-".join(words)[-60:] or "pattern"
            stem += "" if rank is None else f"-rank{rank:g}"
            if stem.casefold() in taken:
                stem += f"~{len(jobs) + 1}"
            taken.add(stem.casefold())
            jobs.append(_Job(file, name, rank))
            stems.append(f"{RECORDINGS}/{stem}")
    if folder is None:
        return jobs
    pairs = [(f"{stem}.mcap", f"{stem}.widest.mcap") for stem in stems]
    folder.check(REPORT, SUMMARY, *(name for pair in pairs for name in pair))
    return [
        job._replace(
            recordings=(folder.file(one), folder.file(other)),
            final_paths=(as_text(folder.path / one), as_text(folder.path / other)),
        )
        for job, (one, other) in zip(jobs, pairs, strict=True)
    ]


def _playtest_one(job: _Job, settings: _Settings) -> _Done:
    result = PatternResult(
        file=as_text(job.file), name=job.name, rank=job.rank, verdict="error", detail=""
    )
    (out, widest_out), (path, widest_path) = job.recordings, job.final_paths
    try:
        subject = _read(job, settings)
        runner, judged = decide(subject, result, settings.frames, out, settings.config)
        if not runner.peak_bullets:
            return _Done(judged.result, "", runner.labels)
        findings = examine(runner, judged, widest_out, settings.tries)
        found = findings.result
        tightness = found.tightness and replace(found.tightness, recording=widest_path)
        named = replace(found, recording=path, tightness=tightness)
        return _Done(named, draw_figures(runner, findings), runner.labels, subject.notes)
    except InputError as error:
        for written in filter(None, job.recordings):
            remove(written)
        return _Done(replace(result, detail=as_text(str(error))))


def _read(job: _Job, settings: _Settings) -> Subject:
    rules, seed, frames = settings.rules, settings.seed, settings.frames
    if job.rank is None:
        return log_subject(job.file, rules, settings.axes, settings.upwards, seed, frames)
    return pattern_subject(job.file, rules, job.rank, seed, frames, settings.is_margin_stated)

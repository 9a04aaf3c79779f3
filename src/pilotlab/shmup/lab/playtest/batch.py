"""Playtest patterns and logs, each in a thread of its own, and write the report."""

import re
import shutil
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.documents import convert
from pilotlab.files.writing import claiming_folder, refuse_overwrite, write_bytes
from pilotlab.kernel.jit import thread_count
from pilotlab.shmup.bulletml.arena import arena_conditions
from pilotlab.shmup.bulletml.parser import load_pattern
from pilotlab.shmup.lab.playtest.bench import Bench
from pilotlab.shmup.lab.playtest.examine import examine
from pilotlab.shmup.lab.playtest.figures import draw_figures
from pilotlab.shmup.lab.playtest.inputs import as_text, find_files, is_log, short_names
from pilotlab.shmup.lab.playtest.log_file import read_log
from pilotlab.shmup.lab.playtest.report import report_html
from pilotlab.shmup.lab.playtest.results import HARDEST_FIRST, PatternResult, Playtest
from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.pilot.planner import Planner
from pilotlab.shmup.play.arena import ArenaGame
from pilotlab.shmup.play.arena_info import MAX_ARENA_FRAMES, Arena, ArenaRules

DEFAULT_FRAMES = 1200
MAX_TRIES = 1000
REPORT, SUMMARY, RECORDINGS = "report.html", "playtest.json", "recordings"
UNFINISHED = "unfinished"  # a folder within RECORDINGS


class _Job(NamedTuple):
    file: str
    name: str
    rank: float | None
    recordings: tuple[Path, Path]


class _Settings(NamedTuple):
    frames: int | None
    seed: int
    tries: int
    rules: ArenaRules
    config: PlannerConfig


class _Done(NamedTuple):
    result: PatternResult
    figures: str = ""  # HTML
    labels: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def playtest_patterns(
    patterns: StrPath | Sequence[StrPath],
    out: StrPath,
    *,
    ranks: Sequence[float] = (0.5,),
    frames: int | None = None,
    seed: int = 0,
    tries: int = 10,
    rules: ArenaRules | None = None,
    config: PlannerConfig | None = None,
    threads: int | None = None,
    force: bool = False,
    on_progress: Callable[[int, int], None] | None = None,
) -> Playtest:
    """Patterns are files, folders or bundled names. A bad file gets the verdict `error`.

    Without `frames`, a pattern runs for 1,200 and a log to its end. `on_progress` gets how many
    are done, and of how many.
    """
    began_s, out = time.process_time(), Path(out)
    rules = convert(msgspec.to_builtins(rules or ArenaRules()), ArenaRules)
    settings = _Settings(frames, seed, tries, rules, config or PlannerConfig())
    _check(ranks, settings)
    files = find_files([patterns] if isinstance(patterns, str | PathLike) else patterns, out)
    unfinished = out / RECORDINGS / UNFINISHED
    jobs = _jobs(files, list(dict.fromkeys(map(float, ranks))), unfinished)
    threads = thread_count(threads)
    if out.is_file():
        raise InputError("is a file; give the name of a folder", out)
    recordings = [path for job in jobs for path in job.recordings]
    with claiming_folder(out):
        for path in (out / REPORT, out / SUMMARY, *map(_finished, recordings)):
            refuse_overwrite(path, force)
        shutil.rmtree(unfinished, ignore_errors=True)  # of an interrupted run
        unfinished.mkdir(parents=True, exist_ok=True)
        done = _playtest_all(jobs, settings, threads, on_progress)
        playtest = _summarise(done, settings, out, time.process_time() - began_s)
        html = report_html(playtest, [each.figures for each in done])
        write_bytes(unfinished / REPORT, html.encode())
        write_bytes(unfinished / SUMMARY, msgspec.json.format(msgspec.json.encode(playtest)))
        # Earlier results go only now that all the new ones are on the disk.
        for path in recordings:
            if path.exists():
                path.replace(_finished(path))
            else:
                _finished(path).unlink(missing_ok=True)
        for name in (REPORT, SUMMARY):
            (unfinished / name).replace(out / name)
        shutil.rmtree(unfinished)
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
        for number, future in enumerate(as_completed(futures), 1):
            future.result()
            if on_progress:
                on_progress(number, len(jobs))
    finally:
        workers.shutdown(cancel_futures=True)
    return [future.result() for future in futures]


def _summarise(done: list[_Done], settings: _Settings, out: Path, cpu_s: float) -> Playtest:
    unused = set(settings.rules.label_radii_px).difference(*(each.labels for each in done))
    notes = [note for each in done for note in each.notes]
    notes += (f"No pattern fires a bullet labelled '{label}'." for label in sorted(unused))
    counts = Counter(each.result.verdict for each in done)
    return Playtest(
        patterns=tuple(each.result for each in done),
        counts={verdict: counts[verdict] for verdict in HARDEST_FIRST},
        rules=settings.rules,
        seed=settings.seed,
        report=as_text(out / REPORT),
        notes=tuple(notes),
        cpu_s=cpu_s,
    )


def warm_up() -> None:
    """Compile or load every kernel that a playtest uses."""
    arena = Arena(name="", pattern="<bulletml/>", frames=1)
    bench, inputs = Bench(arena), np.zeros(1, np.uint8)
    Planner().decide(ArenaGame(arena).observe())
    bench.search(inputs, 1, 1)
    bench.prove(64, 1, 1)
    bench.fly_player("novice", 0)
    bench.touches(inputs, 64)
    bench.stand_everywhere(512)


def _check(ranks: Sequence[float], settings: _Settings) -> None:
    if not ranks:
        raise InputError("give at least one", place="rank")
    for rank in ranks:
        arena_conditions(rank=rank, seed=settings.seed)
    if settings.frames is not None and not 1 <= settings.frames <= MAX_ARENA_FRAMES:
        raise InputError(f"must be from 1 to {MAX_ARENA_FRAMES:,}", place="frames")
    if not 1 <= settings.tries <= MAX_TRIES:
        raise InputError(f"must be from 1 to {MAX_TRIES:,}", place="tries")


def _jobs(files: list[str], ranks: list[float], folder: Path) -> list[_Job]:
    jobs: list[_Job] = []
    taken = set()
    for file, name in zip(files, short_names(files), strict=True):
        for rank in [None] if is_log(file) else ranks:
            words = re.findall(r"\w+", name.removesuffix(Path(name).suffix))
            stem = "-".join(words)[-60:] or "pattern"
            stem += "" if rank is None else f"-rank{rank:g}"
            if stem.casefold() in taken:
                stem += f"~{len(jobs) + 1}"
            taken.add(stem.casefold())
            recordings = folder / f"{stem}.mcap", folder / f"{stem}.widest.mcap"
            jobs.append(_Job(file, name, rank, recordings))
    return jobs


def _finished(recording: Path) -> Path:
    return recording.parents[1] / recording.name


def _playtest_one(job: _Job, settings: _Settings) -> _Done:
    result = PatternResult(
        file=as_text(job.file), name=job.name, rank=job.rank, verdict="error", detail=""
    )
    try:
        arena, notes = _read_arena(job, settings)
        bench = Bench(arena)
        facts = replace(
            result, frames=arena.frames, peak_bullets=bench.peak_bullets, aim_frame=bench.aim_frame
        )
        if bench.peak_bullets == 0:
            detail = f"It fires nothing in {arena.frames:,} frames."
            return _Done(replace(facts, verdict="no_threat", detail=detail), "", bench.labels)
        findings = examine(bench, facts, job.recordings, settings.tries, settings.config)
        found, (verdict, widest) = findings.result, map(_finished, job.recordings)
        tightness = found.tightness and replace(found.tightness, recording=as_text(widest))
        named = replace(found, recording=as_text(verdict), tightness=tightness)
        return _Done(named, draw_figures(bench, findings), bench.labels, notes)
    except InputError as error:
        for path in job.recordings:
            path.unlink(missing_ok=True)
        return _Done(replace(result, detail=as_text(str(error))))


def _read_arena(job: _Job, settings: _Settings) -> tuple[Arena, tuple[str, ...]]:
    name, rules, seed = as_text(job.file), settings.rules, settings.seed
    if job.rank is not None:
        text, frames = load_pattern(job.file).text, settings.frames or DEFAULT_FRAMES
        return Arena(
            name=name, pattern=text, rules=rules, rank=job.rank, seed=seed, frames=frames
        ), ()
    log = read_log(Path(job.file))
    frames = settings.frames or log.frames
    if frames > MAX_ARENA_FRAMES:
        cause = f"spans more than the limit of {MAX_ARENA_FRAMES:,} frames; pass --frames"
        raise InputError(cause, job.file)
    notes = (f"{name}: its frame {log.first_frame:,} is frame 0 here.",) if log.first_frame else ()
    return Arena(name=name, log=log.packed, rules=rules, seed=seed, frames=frames), notes

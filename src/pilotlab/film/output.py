"""Render a scene into a folder: pictures, arrays, a video, the logs and a recording."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path

import msgspec

from pilotlab.core import video
from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.writing import replacing
from pilotlab.film.folder import Folder, encode_png, open_folder
from pilotlab.film.record.messages import RECORDING_FILE
from pilotlab.film.record.recorder import film_recorder
from pilotlab.film.render import FinishedSubtile, Frame, frame_count, render_frames
from pilotlab.film.scene import Scene
from pilotlab.film.schedule.logs import (
    SEED_ONLY_NOTE,
    ExecOrder,
    ExecSummary,
    left_seed_phase,
    log_json,
    log_line,
)
from pilotlab.film.schedule.priors import Priors, load_priors, save_priors
from pilotlab.film.schedule.settings import MAX_PRIOR_WEIGHT, Schedule, make_schedule
from pilotlab.film.stage import Stage


class FilmResult(msgspec.Struct, frozen=True, kw_only=True):
    out: str
    video: str | None
    recording: str | None
    rays: int  # one for each traced pixel of each frame
    out_of_steps: int
    trace_cpu_s: float
    rank_cpu_s: float
    bound: float
    ambient_index: float
    scheduler_result: bool  # whether any frame was ranked
    notes: tuple[str, ...]
    frames: list[ExecSummary]


def render_film(
    scene: Scene | StrPath,
    out: StrPath,
    *,
    frames: int | None = None,
    scheduler: str | None = None,
    priors: StrPath | None = None,
    budget: float | None = None,
    prior_weight: float = MAX_PRIOR_WEIGHT,
    arrays: bool = True,
    record: bool = True,
    threads: int | None = None,
    force: bool = False,
    on_frame: Callable[[Frame, int], None] | None = None,
    on_subtile: Callable[[FinishedSubtile], None] | None = None,
) -> FilmResult:
    """`priors` is read if it exists, and written at the end. `on_frame` also gets the total."""
    schedule = make_schedule(scheduler, budget, prior_weight, priors is not None)
    if priors is not None and schedule.mode != "priors":
        raise InputError(f"needs the scheduler priors, not {schedule.mode}", place="priors")
    memory = None
    if priors is not None:
        memory = load_priors(priors) if Path(priors).exists() else Priors()
    summaries: list[ExecSummary] = []
    times_s: list[tuple[float, float]] = []
    with ExitStack() as stack:
        folder = stack.enter_context(open_folder(out, force))
        stage = Stage(scene)
        count = frame_count(stage, frames)
        video_path = folder.claim("film.mp4") if count > 1 else None
        recording_path = folder.claim(RECORDING_FILE) if record else None
        seeds = tuple(memory.slices.values()) if memory else ()
        made = render_frames(
            stage, count, schedule=schedule, priors=memory, threads=threads, on_subtile=on_subtile
        )
        # The first frame comes before any file, so that a scene which fails leaves nothing behind.
        made = chain([next(made)], made)
        log = stack.enter_context(_logger(folder)) if schedule.mode != "off" else None
        keep = recording_path and stack.enter_context(
            film_recorder(recording_path, stage.scene, schedule, seeds, force)
        )

        def written(frame: Frame) -> video.Frame:
            png = encode_png(frame.picture)
            folder.write_png("frame", frame.number, png)
            if arrays:
                named = frame.arrays._asdict() | {"stale": frame.stale}
                del named["picture"]
                folder.write_arrays(frame.number, named)
            if log:
                log(frame)
            if keep:
                keep(frame, png)
            summaries.append(frame.summary)
            times_s.append((frame.trace_cpu_s, frame.rank_cpu_s))
            if on_frame:
                on_frame(frame, count)
            return frame.picture

        if video_path:
            video.write_video(video_path, map(written, made), stage.scene.film.fps)
        else:
            written(next(made))
    if priors is not None and memory is not None:
        save_priors(memory, priors)
    out_of_steps = sum(summary.out_of_steps for summary in summaries)
    ranked = left_seed_phase(summaries)
    return FilmResult(
        out=str(folder.path),
        video=str(video_path) if video_path else None,
        recording=str(recording_path) if recording_path else None,
        rays=sum(summary.rays for summary in summaries),
        out_of_steps=out_of_steps,
        trace_cpu_s=sum(trace_s for trace_s, _ in times_s),
        rank_cpu_s=sum(rank_s for _, rank_s in times_s),
        bound=stage.bound,
        ambient_index=stage.medium.ambient,
        scheduler_result=ranked,
        notes=tuple(_notes(schedule, ranked, out_of_steps)),
        frames=summaries,
    )


def _notes(schedule: Schedule, ranked: bool, out_of_steps: int) -> Iterator[str]:
    if schedule.mode != "off" and not ranked:
        yield SEED_ONLY_NOTE
    if out_of_steps:
        yield (
            f"{out_of_steps:,} rays ran out of steps. They are magenta in the pictures and have"
            " status 3 in the arrays; unless they circle for ever, raise trace.max_steps."
        )


@contextmanager
def _logger(folder: Folder) -> Iterator[Callable[[Frame], None]]:
    ranked = False
    with (
        replacing(folder.claim("scheduler.log")) as text_path,
        replacing(folder.claim("scheduler.jsonl")) as json_path,
        text_path.open("w", encoding="utf-8") as text,
        json_path.open("wb") as json,
    ):

        def log(frame: Frame) -> None:
            nonlocal ranked
            ranked |= left_seed_phase([frame.summary])
            records: list[ExecOrder | ExecSummary] = [*frame.bands, frame.summary]
            for record in records:
                text.write(log_line(record) + "\n")
                json.write(log_json(record) + b"\n")

        yield log
        if not ranked:
            text.write(f"[TileMetrics][Note] schedulerResult=0 {SEED_ONLY_NOTE}\n")

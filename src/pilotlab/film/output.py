"""Render a whole film: pictures and arrays, and in a folder also a video, logs and a recording."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
from msgspec.structs import asdict, replace
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.core.video import write_video
from pilotlab.core.wording import counted
from pilotlab.files import StrPath
from pilotlab.files.documents import convert
from pilotlab.files.folder import OutputFolder, output_folder
from pilotlab.files.inputs import unguarded
from pilotlab.files.writing import output_files, replacing
from pilotlab.film.checks import as_keywords, plain
from pilotlab.film.folder import (
    ARRAYS_FILE,
    FILM_RESULT,
    LOG_FILES,
    PICTURE_FILE,
    VIDEO_FILE,
    PerFrame,
    check_room,
)
from pilotlab.film.record.messages import RECORDING_FILE
from pilotlab.film.record.recorder import film_recorder
from pilotlab.film.render import FinishedSubtile, Frame, frame_count, render_frames
from pilotlab.film.scene import Film, Scene
from pilotlab.film.scene_file import load_scene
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
from pilotlab.film.sheet import film_png
from pilotlab.film.stage import BYTES_PER_RAY, Stage

Picture = NDArray[np.uint8]
Source = TypeVar("Source", bound=Scene | StrPath)


class FilmResult(msgspec.Struct, frozen=True, kw_only=True):
    """A rendered film, which a notebook shows as some of its frames.

    `pictures[n]` is frame n as rows of red, green and blue bytes, `arrays[n]` has its arrays by
    name, and `frames[n]` is its summary. A film that was written to a folder reads them from there.
    `out`, `video` and `recording` are paths, or None for what was not written.
    """

    out: str | None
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
    pictures: Sequence[Picture]
    arrays: Sequence[dict[str, NDArray[Any]]]

    def __repr__(self) -> str:
        place = f"in {self.out}" if self.out else "in memory"
        return f"<FilmResult: {counted(len(self.frames), 'frame')}, {self.rays:,} rays, {place}>"

    def _repr_png_(self) -> bytes:
        return film_png(self.pictures.__getitem__, len(self.pictures))


def render_film(
    scene: Scene | StrPath,
    out: StrPath | None = None,
    *,
    frames: int | None = None,
    size: tuple[int, int] | None = None,
    antialias: int | None = None,
    fps: float | None = None,
    scheduler: str | None = None,
    priors: StrPath | None = None,
    budget: float | None = None,
    subtile_width: int | None = None,
    prior_weight: float = MAX_PRIOR_WEIGHT,
    arrays: bool = True,
    record: bool = True,
    threads: int | None = None,
    force: bool = False,
    on_frame: Callable[[Frame, int], None] | None = None,
    on_subtile: Callable[[FinishedSubtile], None] | None = None,
) -> FilmResult:
    """Trace a scene, given by its name, its file or a `Scene`, into pictures and arrays.

    With `out`, they are written to that folder, with a video and a recording. `frames`, `size`
    (width and height), `antialias`, `fps` and `subtile_width` replace the scene's own settings.
    A `budget` below 1 makes a preview, for that share of the work.
    The file `priors` is read if it exists, and with `out` it is saved at the end. `on_frame` is
    called with each `Frame` and the number of frames.
    """
    schedule = make_schedule(scheduler, budget, prior_weight, priors is not None)
    summaries: list[ExecSummary] = []
    times_s: list[tuple[float, float]] = []
    with ExitStack() as stack:
        folder = None
        if out is not None:
            folder = stack.enter_context(output_folder(out, FILM_RESULT, force=force))
        memory = None if priors is None else stack.enter_context(_memory(Path(priors), folder))
        stage = Stage(
            with_film(scene, size, antialias=antialias, fps=fps, subtile_width=subtile_width)
        )
        film, count = stage.scene.film, frame_count(stage, frames)
        has_video, has_log = folder and count > 1, folder and schedule.mode != "off"
        wanted = {PICTURE_FILE: True, ARRAYS_FILE: arrays, RECORDING_FILE: record}
        wanted |= {VIDEO_FILE: bool(has_video)} | dict.fromkeys(LOG_FILES, bool(has_log))
        frame_bytes = film.width * film.height * (3 + BYTES_PER_RAY // film.stride**2 * arrays)
        check_room(folder, [name for name in wanted if wanted[name]], count, frame_bytes)
        seeds = tuple(memory.slices.values()) if memory else ()
        made = render_frames(
            stage, count, schedule=schedule, priors=memory, threads=threads, on_subtile=on_subtile
        )
        # The first frame comes before any file, so that a scene which fails leaves nothing behind.
        made = chain([next(made)], made)
        log = stack.enter_context(_logger(folder)) if folder and has_log else None
        keep = None
        if folder and record:
            recorder = film_recorder(folder.file(RECORDING_FILE), stage.scene, schedule, seeds)
            keep = stack.enter_context(recorder)
        pictures = PerFrame[Picture](folder, PICTURE_FILE)
        named_arrays = PerFrame[dict[str, NDArray[Any]]](folder, ARRAYS_FILE)

        def kept(frame: Frame) -> Picture:
            png = pictures.append(frame.picture.copy())  # a view would hold on to all the arrays
            if arrays:
                named = frame.arrays._asdict() | {"stale": frame.stale}
                del named["picture"]
                if frame.samples is not None:
                    named["samples"] = frame.samples
                named_arrays.append(named)
            if log:
                log(frame)
            if keep:
                keep(frame, png)
            summaries.append(frame.summary)
            times_s.append((frame.trace_cpu_s, frame.rank_cpu_s))
            if on_frame:
                on_frame(frame, count)
            return frame.picture

        if folder and has_video:
            write_video(folder.file(VIDEO_FILE), map(kept, made), film.fps)
        else:
            for frame in made:
                kept(frame)
    out_of_steps = sum(summary.out_of_steps for summary in summaries)
    ranked, unsaved = left_seed_phase(summaries), priors is not None and not folder
    return FilmResult(
        out=str(folder.path) if folder else None,
        video=str(folder.path / VIDEO_FILE) if folder and has_video else None,
        recording=str(folder.path / RECORDING_FILE) if folder and record else None,
        rays=sum(summary.rays for summary in summaries),
        out_of_steps=out_of_steps,
        trace_cpu_s=sum(trace_s for trace_s, _ in times_s),
        rank_cpu_s=sum(rank_s for _, rank_s in times_s),
        bound=stage.bound,
        ambient_index=stage.medium.ambient,
        scheduler_result=ranked,
        notes=(*stage.scene.notes, *_notes(schedule, ranked, out_of_steps, unsaved)),
        frames=summaries,
        pictures=pictures,
        arrays=named_arrays,
    )


def with_film(scene: Source, size: Any, **settings: Any) -> Source | Scene:
    """The scene with those settings of its film that are not None."""
    if size is not None:
        if not isinstance(sides := plain(size), list | tuple) or len(sides) != 2:
            raise InputError("must be a width and a height, such as (640, 360)", place="size")
        settings["width"], settings["height"] = sides
    if not (given := {key: value for key, value in settings.items() if value is not None}):
        return scene
    whole = scene if isinstance(scene, Scene) else load_scene(scene)
    with as_keywords(width="size", height="size"):
        return replace(whole, film=convert(plain(asdict(whole.film) | given), Film))


@contextmanager
def _memory(path: Path, folder: OutputFolder | None) -> Iterator[Priors]:
    """The file is held from its reading to its saving, or another run's work might be lost."""
    like_ours = path.name in LOG_FILES or path.suffix.lower() in (".png", ".npz", ".mp4", ".mcap")
    if folder and like_ours and path.parent.resolve() == folder.path.resolve():
        raise InputError("is named like the film's own files; give another name", path)
    with output_files(path if folder else None, force=True):
        with unguarded():
            memory = load_priors(path) if path.exists() else Priors()
        yield memory
        if folder:
            save_priors(memory, path)


def _notes(schedule: Schedule, ranked: bool, out_of_steps: int, unsaved: bool) -> Iterator[str]:
    if schedule.mode != "off" and schedule.budget is None and not ranked:
        yield SEED_ONLY_NOTE
    if unsaved:
        yield "The priors were not saved, since nothing is written without `out=`."
    if out_of_steps:
        yield (
            f"{out_of_steps:,} rays ran out of steps. They are magenta in the pictures and have"
            " status 3 in the arrays; unless they circle for ever, raise trace.max_steps."
        )


@contextmanager
def _logger(folder: OutputFolder) -> Iterator[Callable[[Frame], None]]:
    ranked = False
    with (
        replacing(folder.file(LOG_FILES[0])) as text_path,
        replacing(folder.file(LOG_FILES[1])) as json_path,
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

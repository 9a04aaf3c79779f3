"""Render a scene's frames, in memory."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.core.video import encode_png
from pilotlab.files import StrPath
from pilotlab.film.bands import subtile_table, trace_bands, world_of_edges
from pilotlab.film.preview.passes import LEAST_SIDE, trace_preview
from pilotlab.film.scene import MAX_FRAMES, Scene
from pilotlab.film.schedule.logs import Counts, ExecOrder, ExecSummary, frame_logs
from pilotlab.film.schedule.priors import Priors
from pilotlab.film.schedule.scheduler import Scheduler
from pilotlab.film.schedule.settings import Schedule, make_schedule
from pilotlab.film.stage import Stage, new_arrays
from pilotlab.film.tiling import Tiling
from pilotlab.film.trace.subtiles import Arrays
from pilotlab.kernel.jit import thread_count


class Frame(NamedTuple):
    """One traced frame, which a notebook shows as its `picture`.

    `arrays` has what each traced pixel's ray met, as in `frame.arrays.depth`. `bands` and `summary`
    are the scheduler's logs. In a preview, `samples` has the number of rays in each pixel's
    colour, and `stale` marks the pixels that have none and were filled in.
    """

    number: int
    picture: NDArray[np.uint8]  # at the film's size
    arrays: Arrays  # one entry for each traced pixel
    stale: NDArray[np.bool_]  # for each traced pixel: a preview filled it in, and traced no ray
    counts: Counts
    bands: list[ExecOrder]
    summary: ExecSummary
    trace_cpu_s: float
    rank_cpu_s: float
    samples: NDArray[np.uint8] | None  # in a preview: how many rays each pixel's colour is from

    def __repr__(self) -> str:
        height, width = self.picture.shape[:2]
        hits = f"{self.summary.total_hits:,} of {self.summary.rays:,} rays hit"
        return f"<Frame {self.number}: {width} x {height}, {hits}>"

    def _repr_png_(self) -> bytes:
        return encode_png(self.picture)


class FinishedSubtile(NamedTuple):
    frame: int
    band: int
    subtile: int
    pixels: tuple[slice, slice]  # its place in the arrays
    arrays: Arrays  # of the whole frame, which is still filling in


def render_frames(
    scene: Stage | Scene | StrPath,
    frames: int | None = None,
    *,
    schedule: Schedule | None = None,
    priors: Priors | None = None,
    threads: int | None = None,
    on_subtile: Callable[[FinishedSubtile], None] | None = None,
) -> Iterator[Frame]:
    """Trace a scene's frames one by one, each when it is asked for, and keep none of them.

    `on_subtile` is called from the tracing threads, one call at a time, as each subtile is
    finished. Its argument has the `frame`, `band` and `subtile`, the frame's `arrays` so far, and
    the subtile's `pixels` in them. `priors` is brought up to date after the last frame.
    """
    stage = scene if isinstance(scene, Stage) else Stage(scene)
    count, threads = frame_count(stage, frames), thread_count(threads)
    schedule = schedule or Schedule("off" if priors is None else "priors")
    schedule = make_schedule(schedule.mode, schedule.budget, schedule.prior_weight)
    film = stage.scene.film
    tiling = Tiling(film)
    subtiles, scheduler = subtile_table(tiling), Scheduler(tiling, schedule, priors)

    def report(number: int, arrays: Arrays, band: int, subtile: int) -> None:
        assert on_subtile
        on_subtile(FinishedSubtile(number, band, subtile, tiling.pixels_of(band, subtile), arrays))

    budget = (schedule.budget or 1) if min(tiling.traced_shape) >= LEAST_SIDE else 1
    for number in range(count):
        cut, start = number in stage.path.cuts, time.thread_time()
        plan = scheduler.plan(cut)
        rank_cpu_s = time.thread_time() - start
        arrays, world = new_arrays(*tiling.traced_shape), stage.world(number)
        on_finished = partial(report, number, arrays) if on_subtile else None
        trace = partial(
            trace_bands, subtiles=subtiles, order=plan.order, out=arrays, threads=threads
        )
        if budget < 1:
            tallies, cpu_s, samples = trace_preview(world, budget, arrays, trace)
            for band, order in enumerate(plan.order.tolist() if on_subtile else ()):
                for subtile in order:
                    report(number, arrays, band, subtile)
        else:
            (tallies, cpu_s), samples = trace(world, on_finished=on_finished), None
            if film.edge_contrast and film.antialias > 1:
                cpu_s += trace(world_of_edges(world, film, arrays.picture))[1]
        stale = np.zeros(tiling.traced_shape, bool) if samples is None else samples == 0
        measured = (tallies[name].copy() for name in Counts._fields[:3])
        counts = Counts._make([*measured, np.zeros(tiling.shape, bool)])
        start = time.thread_time()
        scheduler.learn(counts)
        rank_cpu_s += time.thread_time() - start
        lost = int(tallies["out_of_steps"].sum())
        logs = frame_logs(number, cut, lost, tiling, schedule, plan, counts)
        if priors is not None and number == count - 1:
            priors.update(tiling, scheduler.priors)
        picture = tiling.full_size(arrays.picture)
        yield Frame(number, picture, arrays, stale, counts, *logs, cpu_s, rank_cpu_s, samples)


def frame_count(stage: Stage, frames: int | None) -> int:
    if frames is not None and not 1 <= frames <= MAX_FRAMES:
        raise InputError(f"must be from 1 to {MAX_FRAMES:,}", place="frames")
    return frames or stage.frames

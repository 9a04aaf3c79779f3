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
    are the scheduler's logs.
    """

    number: int
    picture: NDArray[np.uint8]  # at the film's size
    arrays: Arrays  # one entry for each traced pixel
    stale: NDArray[np.bool_]  # for each traced pixel: kept from an earlier frame
    counts: Counts
    bands: list[ExecOrder]
    summary: ExecSummary
    trace_cpu_s: float
    rank_cpu_s: float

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

    arrays = None
    for number in range(count):
        cut, start = number in stage.path.cuts, time.thread_time()
        plan = scheduler.plan(number, cut)
        rank_cpu_s = time.thread_time() - start
        stale = np.ones(tiling.shape, bool)
        np.put_along_axis(stale, plan.order, False, axis=1)
        if arrays is not None and stale.any():
            arrays = Arrays._make(array.copy() for array in arrays)
        else:
            arrays = new_arrays(*tiling.traced_shape)
        on_finished = partial(report, number, arrays) if on_subtile else None
        world = stage.world(number)
        tallies, cpu_s = trace_bands(world, subtiles, plan.order, arrays, threads, on_finished)
        if film.edge_contrast and film.antialias > 1:
            edges = world_of_edges(world, film, arrays.picture)
            cpu_s += trace_bands(edges, subtiles, plan.order, arrays, threads)[1]
        counts = Counts._make([*(tallies[name].copy() for name in Counts._fields[:3]), stale])
        start = time.thread_time()
        scheduler.learn(counts)
        rank_cpu_s += time.thread_time() - start
        lost = int(tallies["out_of_steps"].sum())
        logs = frame_logs(number, cut, lost, tiling, schedule, plan, counts)
        if priors is not None and number == count - 1:
            priors.update(tiling, scheduler.priors)
        picture, stale_pixels = tiling.full_size(arrays.picture), tiling.per_pixel(stale)
        yield Frame(number, picture, arrays, stale_pixels, counts, *logs, cpu_s, rank_cpu_s)


def frame_count(stage: Stage, frames: int | None) -> int:
    if frames is not None and not 1 <= frames <= MAX_FRAMES:
        raise InputError(f"must be from 1 to {MAX_FRAMES:,}", place="frames")
    return frames or stage.frames

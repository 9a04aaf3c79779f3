"""Trace one frame: threads take whole bands, from the top, and run each in its given order."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from pilotlab.film.scene import Film
from pilotlab.film.stage import check_indices, for_another_thread
from pilotlab.film.tiling import Tiling
from pilotlab.film.trace.shading import Pixels
from pilotlab.film.trace.subtiles import SUBTILE, TALLY, WHOLE, Arrays, Ints, World, trace_subtiles
from pilotlab.film.trace.vectors import Table


def subtile_table(tiling: Tiling) -> Table:
    table = np.zeros(tiling.shape, SUBTILE)
    table["row"], table["end_row"] = tiling.row_edges[:-1, None], tiling.row_edges[1:, None]
    table["column"], table["end_column"] = tiling.column_edges[:-1], tiling.column_edges[1:]
    return table


def trace_bands(
    world: World,
    subtiles: Table,
    order: Ints,
    out: Arrays,
    threads: int,
    on_finished: Callable[[int, int], None] | None = None,
) -> tuple[Table, float]:
    """Each subtile's tally, and the CPU seconds of tracing.

    `on_finished` gets each band and subtile before that band goes on, one call at a time.
    """
    tallies = np.zeros(subtiles.shape, TALLY)
    (bands, across), table, sums = subtiles.shape, subtiles.ravel(), tallies.ravel()
    places: Ints = order + across * np.arange(bands)[:, None]
    trace_subtiles(world, table, places[0, :0], out, sums)  # compiles, untimed
    taken, lock, stop = 0, threading.Lock(), threading.Event()

    def take_bands() -> Ints:
        """A pass over few pixels takes several at once, or calling would cost more than tracing."""
        nonlocal taken
        with lock:
            count = max((bands - taken) // (2 * threads - 1), 1) if len(world.wanted) else 1
            first, taken = taken, taken + (0 if stop.is_set() else count)
            return places[first:taken].ravel()

    def work() -> float:
        own, cpu_s = for_another_thread(world), 0.0
        try:
            while len(run := take_bands()):
                for batch in run[:, None] if on_finished else [run]:
                    start = time.thread_time()
                    trace_subtiles(own, table, batch, out, sums)
                    cpu_s += time.thread_time() - start
                    if on_finished:
                        with lock:
                            on_finished(*divmod(int(batch[0]), across))
        except BaseException:
            stop.set()
            raise
        return cpu_s

    helpers = min(threads, len(order)) - 1
    with ThreadPoolExecutor(max(helpers, 1)) as pool:
        others = [pool.submit(work) for _ in range(helpers)]
        cpu_s = work() + sum(other.result() for other in others)
    check_indices(out, tallies)
    return tallies, cpu_s


def world_of_edges(world: World, film: Film, picture: Pixels) -> World:
    """What to trace, in a second pass, so that a picture's edges get their further rays."""
    camera = world.camera.copy()
    camera["antialias"] = film.antialias
    wanted = edge_pixels(picture, film.edge_contrast) * np.uint8(WHOLE)
    return world._replace(camera=camera, wanted=wanted)


def edge_pixels(picture: Pixels, contrast: int) -> NDArray[np.bool_]:
    """Those that differ by `contrast` or more, in any channel, from a pixel beside them."""
    edges, channels = np.zeros(picture.shape[:2], bool), picture.transpose(2, 0, 1)
    channels = channels.astype(np.int16, order="C")
    down, across = (np.abs(np.diff(channels, axis=axis)).max(0) >= contrast for axis in (1, 2))
    edges[:-1] |= down
    edges[1:] |= down
    edges[:, :-1] |= across
    edges[:, 1:] |= across
    return edges

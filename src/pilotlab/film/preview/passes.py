"""Spend a share of a frame's work where it mends the picture most.

Work is counted in the rays' steps, never in seconds, so a preview repeats exactly.
"""

import time
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from pilotlab.film.preview.doubts import (
    GRADES,
    GRADES_PER_OCTAVE,
    Bytes,
    Draft,
    doubt_coarse,
    offer_level,
    offer_more,
)
from pilotlab.film.preview.filling import fill_level
from pilotlab.film.preview.lattice import Level, levels_below
from pilotlab.film.stage import new_arrays
from pilotlab.film.trace.ray import AT_EDGE
from pilotlab.film.trace.subtiles import CENTRE, TALLY, Arrays, World
from pilotlab.film.trace.vectors import Table

Trace = Callable[[World], tuple[Table, float]]  # gives the subtiles' tallies, and CPU seconds
Forecast = Sequence[tuple[float, float]]  # so many times the work on offer, so many octaves lower

LEAST_SIDE = 4  # a frame of fewer traced pixels has no room for a lattice

_COARSE_SHARE = 1 / 3  # of the budget, at most
_OWN_WORK = 1.5  # of choosing and filling, for each pixel
_OWN_SHARE = 1 / 3  # of the budget: no more is set aside for that, however cheap the rays are
_LEVEL_SHARE = 0.95  # the rest is kept for what the levels bring to light
_LEVEL_OCTAVES = 1.5  # by which a ray is worth less on the next level
_PAIR_OCTAVES = 2.0  # and by which a pair is worth less than a ray on the last level
_GAINS = (1.0, 0.3, 0.04)  # the share of a pixel's doubt that each effort removes
_ROUND_SHARES = (0.85, 1.0)  # of what is left, for the rounds over all pixels


def rays_by_effort(antialias: int) -> Bytes:
    """How many rays a pixel's colour is made of."""
    return np.array([0, 1, 3, antialias**2 + 1] if antialias > 1 else [0, 1], np.uint8)


def trace_preview(
    world: World, share: float, out: Arrays, trace: Trace
) -> tuple[Table, float, Bytes]:
    """Fill `out`. Returns the tallies, all the CPU seconds, and the rays in each pixel's colour."""
    _load_kernels()
    start = time.thread_time()
    rays = rays_by_effort(world.camera["antialias"][0])
    whole, shape = int(rays[-1]), out.hit.shape
    spacing = 1
    while spacing**2 * share * whole * _COARSE_SHARE < 1 and LEAST_SIDE * spacing <= min(shape):
        spacing *= 2
    draft = _new_draft(out)
    passes = _Passes(world, draft, trace)
    passes.trace_coarse(spacing, share * whole)
    doubt_coarse(draft, spacing, out.status, np.zeros((AT_EDGE, 2)))
    levels = list(levels_below(spacing))
    for index, level in enumerate(levels):
        offer_level(draft, level)
        passes.trace_best(_LEVEL_SHARE, _forecast(len(levels) - 1 - index, whole > 1))
    gains = np.array([*_GAINS[: len(rays) - 1], 0.0])
    for part in _ROUND_SHARES:
        offer_more(draft, gains, np.array([1.0, 2.0, whole]))
        passes.trace_best(part)
    for level in levels:
        fill_level(out, draft.efforts, level)
    return passes.tallies, time.thread_time() - start + passes.elsewhere_s, rays[draft.efforts]


def _forecast(levels: int, has_pairs: bool) -> Forecast:
    """What the passes after a level will offer. Each level has twice the pixels of the last."""
    later = [(2.0**down, _LEVEL_OCTAVES * down) for down in range(1, levels + 1)]
    return later + [(4 * 2.0**levels, _LEVEL_OCTAVES * levels + _PAIR_OCTAVES)] * has_pairs


class _Passes:
    def __init__(self, world: World, draft: Draft, trace: Trace) -> None:
        self._world, self._draft, self._trace = world._replace(work=draft.work), draft, trace
        self._budget = 0.0
        self.tallies: Table = None
        self.elsewhere_s = 0.0  # CPU time on other threads

    def trace_coarse(self, spacing: int, rays_per_pixel: float) -> None:
        """Its rays also tell what a whole frame would cost."""
        efforts = self._draft.efforts
        efforts[::spacing, ::spacing] = CENTRE
        self.tallies = self._run(efforts)
        allowed = rays_per_pixel * self.tallies["work"].sum() / self.tallies["rays"].sum()
        self._budget = (allowed - min(_OWN_WORK, _OWN_SHARE * allowed)) * efforts.size

    def trace_best(self, part: float, later: Forecast = ()) -> None:
        """Take the offers from the best grade down, while later ones as good could be paid too."""
        draft = self._draft
        from_grade = draft.offered[::-1].cumsum()[::-1]
        needed = from_grade.copy()
        for times, octaves in later:
            better = from_grade[round(octaves * GRADES_PER_OCTAVE) :]
            needed[: len(better)] += times * better
        left = self._budget - self.tallies["work"].sum()
        chosen = draft.grades >= max(int(np.count_nonzero(needed > part * left)), 1)
        draft.efforts[:] += chosen
        more = self._run(draft.efforts * chosen)
        for name in TALLY.names or ():
            self.tallies[name] += more[name]
        draft.grades[:], draft.offered[:] = 0, 0

    def _run(self, wanted: Bytes) -> Table:
        start = time.thread_time()
        tallies, cpu_s = self._trace(self._world._replace(wanted=wanted))
        self.elsewhere_s += cpu_s - (time.thread_time() - start)
        return tallies


def _new_draft(out: Arrays) -> Draft:
    shape = out.hit.shape
    work, doubts, hidden = np.zeros((3, *shape), np.float32)
    efforts, grades = np.zeros(shape, np.uint8), np.zeros(shape, np.uint16)
    return Draft(out.picture, efforts, work, doubts, hidden, grades, np.zeros(GRADES))


@cache
def _load_kernels() -> None:
    """So that no frame's time includes compiling them."""
    out, level = new_arrays(0, 0), Level(1, False)
    draft = _new_draft(out)
    doubt_coarse(draft, 1, out.status, np.zeros((0, 2)))
    offer_level(draft, level)
    offer_more(draft, np.zeros(0), np.zeros(0))
    fill_level(out, draft.efforts, level)

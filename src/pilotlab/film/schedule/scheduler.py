"""The order of each frame's subtiles, from the passes before it."""

import numpy as np
from numpy.typing import NDArray

from pilotlab.film.schedule.logs import Counts, Plan
from pilotlab.film.schedule.priors import Priors
from pilotlab.film.schedule.ranking import PASSES, rank, remember
from pilotlab.film.schedule.settings import PRIOR_DECAY, Schedule
from pilotlab.film.tiling import Tiling


class Scheduler:
    def __init__(self, tiling: Tiling, schedule: Schedule, priors: Priors | None = None) -> None:
        self._schedule = schedule
        self._history = np.zeros((*tiling.shape, 4))
        self._has_history = False
        self.priors = np.zeros_like(self._history)
        if priors is not None and schedule.mode == "priors":
            self.priors = priors.table(tiling)
        self._has_prior = self.priors[..., PASSES].max(axis=1) > 0
        self._keys = np.empty((tiling.shape[1], 3))
        self._baseline = np.tile(np.arange(tiling.shape[1]), (tiling.shape[0], 1))
        if schedule.mode != "off":
            self._load_kernels()

    def plan(self, cut: bool) -> Plan:
        if cut:
            self._history[:], self._has_history = 0, False
        ranked, schedule = self._rank(), self._schedule
        order = ranked if schedule.reorders else self._baseline
        return Plan(order, ranked, self._has_history, self._has_prior)

    def learn(self, counts: Counts) -> None:
        """Take in a completed pass."""
        if self._schedule.mode == "off":
            return
        remember(self._history, 0.0, *counts)
        self._has_history = True
        if self._schedule.mode == "priors":
            remember(self.priors, PRIOR_DECAY, *counts)
            self._has_prior = np.ones_like(self._has_prior)

    def _load_kernels(self) -> None:
        """So that no frame's time includes compiling them."""
        ranked = self._rank()
        remember(self._history, 0.0, ranked, ranked, ranked, np.ones(ranked.shape, bool))

    def _rank(self) -> NDArray[np.int64]:
        if self._schedule.mode == "off":
            return self._baseline
        ranked = np.empty_like(self._baseline)
        rank(self._history, self.priors, self._schedule.prior_weight, self._keys, ranked)
        return ranked

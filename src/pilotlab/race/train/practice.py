"""Learning from single moments: proximal policy optimisation (Schulman and others, 2017).

A pass is decided in a fraction of a second, which a whole episode's reward hardly shows, so
evolution learns traffic very slowly. Here a second network, the critic, learns what each moment
is worth, and the driver moves towards the shaken commands that turned out better than that. The
critic knows more than the driver can sense, and is dropped after the run.
"""

import math
import time
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.float32 import f32
from pilotlab.kernel.streams import stream_key, uniforms
from pilotlab.race.sim.layout import Layout, Sensor
from pilotlab.race.sim.policy import MAX_WEIGHT
from pilotlab.race.sim.rules import CONTROLS, TICK_HZ
from pilotlab.race.sim.state import Model
from pilotlab.race.train.coach import COACHED
from pilotlab.race.train.curriculum import TrackStarts
from pilotlab.race.train.job import Job
from pilotlab.race.train.learner import Array, Learner
from pilotlab.race.train.mirror import mirror_of
from pilotlab.race.train.outings import HINTS, SIDED_HINTS, Outing, Outings
from pilotlab.race.train.rollout import Scores

_CRITIC_LAYERS = (48, 24)
_CRITIC_RATE = 2.0  # times the driver's
_VALUE_UNIT = 20.0  # of reward, for the critic's output
_TRACE = 0.92  # how much of a later surprise is put down to the step before; GAE's lambda
_TRUST = 0.2  # by which a command may become more or less likely in one generation
_BATCH = 1024
_WARM_UP = 10  # generations, over which the driver begins to trust a new critic
_LAST_RATE, _LAST_SHAKE = 0.1, 0.5  # shares of the first
_SPEED_UNIT = 0.3  # of the top speed; every other control's unit is half of its travel from zero
_SLACK = 0.2  # units, by which an output may pass its range for free


class Practice:
    def __init__(self, job: Job, models: Sequence[Model], starts: Sequence[TrackStarts]) -> None:
        self._job, self._outings = job, Outings(job, models, starts)
        car, layout = job.founder.car, job.founder.layout
        # Sensors and a control stand in for the hints and the value, with the same symmetry.
        hints = (Sensor("yaw_rate" if sided else "grip") for sided in SIDED_HINTS)
        judge = Layout((*layout.sensors, *hints), _CRITIC_LAYERS, ("speed",), 1)
        self._critic_widths = judge.widths
        self._critic_mirror, self._mirror = (
            mirror_of(each) if job.config.practice.mirrored else None for each in (judge, layout)
        )
        units = [_SPEED_UNIT * car.top_speed_mps if c == "speed" else 0.5 for c in layout.outputs]
        self._units = np.array(units, f32)[:, None]
        coached = np.isin(layout.outputs, COACHED)[:, None]
        self._pull = f32(job.config.practice.coaching) * coached / (self._units * self._units)
        low, high = np.array([car.control_ranges()[CONTROLS.index(c)] for c in layout.outputs]).T
        self._low = low[:, None].astype(f32) - _SLACK * self._units
        self._high = high[:, None].astype(f32) + _SLACK * self._units
        critic = judge.weight_count
        self._sizes: tuple[int, ...] = (
            critic,
            *map(Learner.moment_count, (critic, layout.weight_count)),
        )
        self._sizes += (math.prod(self._outings.retry_shape),)

    def first_memory(self) -> Array:
        """The critic's weights, its moments and the driver's, and the episodes to try again."""
        spreads = np.concatenate(
            [
                np.full((n + 1) * units, 1.5 / math.sqrt(n))
                for n, units in pairwise(self._critic_widths)
            ]
        )
        critic = spreads * (2 * uniforms(stream_key(self._job.seed, "critic"), len(spreads)) - 1)
        if self._critic_mirror:
            critic = critic[self._critic_mirror.source] * self._critic_mirror.sign
        return np.append(critic, np.zeros(sum(self._sizes[1:]))).astype(f32)

    def lesson(
        self, genome: Array, memory: Array, generation: int, share_done: float
    ) -> tuple[Array, Array, Scores]:
        """One generation: the new weights and memory, and how the cars did."""
        began, settings = time.thread_time(), self._job.config.practice
        genome, memory = genome.copy(), memory.copy() if len(memory) else self.first_memory()
        weights, own_moments, moments, retries = np.split(memory, np.cumsum(self._sizes[:-1]))
        critic = Learner(self._critic_widths, weights, own_moments, self._critic_mirror)
        driver = Learner(self._job.founder.layout.widths, genome, moments, self._mirror)
        driver.scale_outputs(self._units)
        spread = self._units * (settings.shake * (1 + (_LAST_SHAKE - 1) * share_done))
        rate = settings.learning_rate * (1 + (_LAST_RATE - 1) * share_done)
        first, last = settings.leeway
        leeway = self._units * (first + (last - first) * share_done)

        retries = retries.reshape(self._outings.retry_shape)
        outing = self._outings.drive(driver.outputs, spread, generation, retries)
        seen, steps = outing.seen.reshape(len(outing.seen), -1), np.flatnonzero(outing.going[:-1])
        surprises, worths, totals = self._judge(outing, critic)
        surprises = _standardised(surprises, steps)
        padded = np.pad(outing.means, ((0, 0), (1, 1), (0, 0)), "edge")
        calm = (padded[:, :-2] + padded[:, 2:]) / 2
        # A row for each step, so that a batch is gathered from few places in memory.
        noted = seen[:, : len(worths)], outing.means, outing.shakes, calm, surprises
        parts = [part.reshape(-1, len(worths)) for part in (*noted, outing.advice, worths)]
        table, cuts = np.vstack(parts).T.copy(), np.cumsum([len(part) for part in parts[:-1]])
        for number in range(settings.passes):
            dice = uniforms(stream_key(self._job.seed, "batches", generation, number), len(steps))
            order = steps[dice.argsort(kind="stable")]
            for rows in np.array_split(order, max(len(order) // _BATCH, 1)):
                given, *taken, advice, worth = np.split(table[rows].T.copy(), cuts)
                now = driver.outputs(given[:-HINTS])
                slopes = self._slopes(now, spread, *taken)
                if settings.coaching:
                    off = now - advice
                    slopes += self._pull * (off - off.clip(-leeway, leeway))
                driver.descend(slopes, rate * min(generation / _WARM_UP, 1))
                if number == 0 or generation < _WARM_UP:
                    critic.descend(critic.outputs(given) - worth, _CRITIC_RATE * rate)
        scores = Scores(totals, outing.ticks, time.thread_time() - began, np.zeros(0, f32))
        return np.clip(genome, -MAX_WEIGHT, MAX_WEIGHT), memory, scores

    def _judge(self, outing: Outing, critic: Learner) -> tuple[Array, Array, Array]:
        """By how much each step beat the critic's guess, what it was worth, and each car's sum."""
        settings, going = self._job.config.practice, outing.going
        guesses = np.vstack([critic.outputs(seen) for seen in outing.seen.swapaxes(0, 1)])
        guesses *= _VALUE_UNIT
        # Beyond an open road's finish, a car is taken to go on as the critic expects.
        alive = going | outing.finished
        rewards = np.diff(outing.rewards, axis=0) + f32(settings.contact) * ~alive[1:]
        rewards *= going[:-1]
        kept = (1 - outing.holds / ((settings.horizon_s or 1) * TICK_HZ)).clip(0).astype(f32)
        surprises = (rewards + kept * guesses[1:] * alive[1:] - guesses[:-1]) * going[:-1]
        for step in reversed(range(len(surprises) - 1)):
            surprises[step] += _TRACE * kept * surprises[step + 1]
        worths = (surprises + guesses[:-1]) / _VALUE_UNIT
        return (
            surprises.ravel().astype(f32),
            worths.ravel().astype(f32),
            np.cumsum(rewards, axis=0)[-1],
        )

    def _slopes(
        self, now: Array, spread: Array, means: Array, shakes: Array, calm: Array, surprise: Array
    ) -> Array:
        """Of the loss, by the outputs as they are `now`."""
        offsets = shakes + (means - now) / spread
        likelier = np.cumsum(shakes * shakes - offsets * offsets, axis=0)[-1:] / 2
        ratio = 1 + likelier.clip(-4, 2) / 8
        for _ in range(3):  # near enough to an exponential
            ratio = ratio * ratio
        trusted = np.where(surprise > 0, ratio < 1 + _TRUST, ratio > 1 - _TRUST)
        jerks = self._job.config.practice.smoothing * (now - calm) / spread
        beyond = (now - np.clip(now, self._low, self._high)) / (self._units * self._units)
        return np.asarray((jerks - surprise * ratio * trusted * offsets) / spread + beyond, f32)


def _standardised(values: Array, counted: NDArray[np.intp]) -> Array:
    values = values - math.fsum(values[counted].tolist()) / len(counted)
    squares = math.fsum((values[counted] * values[counted]).tolist())
    return values / (math.sqrt(squares / len(counted)) + 1e-6)

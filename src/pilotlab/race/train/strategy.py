"""The evolution strategy: `ask` for a distribution, `tell` how its drivers scored.

It is the antithetic gradient estimate of Salimans et al. (2017), "Evolution Strategies as a
Scalable Alternative to Reinforcement Learning", with momentum. A driver's score blends its rank in
its heat, which finds the last tenths among those that get through, with its standardised reward,
which knows how much worse a crash is than a slow corner.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel import exact
from pilotlab.kernel.float32 import f32
from pilotlab.kernel.jit import kernel, step
from pilotlab.kernel.streams import u64
from pilotlab.race.sim.layout import Layout
from pilotlab.race.sim.policy import MAX_WEIGHT
from pilotlab.race.sim.rules import Control
from pilotlab.race.sim.state import LANES
from pilotlab.race.train.config import Mutation
from pilotlab.race.train.mirror import mirror_of, weight_tables
from pilotlab.race.train.population import MAX_MIXED, Distribution, change
from pilotlab.race.train.whitening import first_moments, matrices, mixing_of, product, with_samples

_MOMENTUM = 0.8
_AVERAGING = 0.9
_MAX_GAIN = 16.0
_GUIDED_GAIN = 5.0  # the guide's estimate is shorter than the plain one, and far surer
_RANKED = 0.6
_RANK_DEVIATION = math.sqrt((LANES * LANES - 1) / 12)
_LEVEL_HEAT = 1e-6  # a spread of rewards that says nothing
# Steering needs a light hand at speed; a pedal must swing from end to end.
_OUTPUT_SCALES: dict[Control, float] = {"steering": 0.5, "speed": 3.0}
_PEDAL_SCALE = 2.0


class StrategyState(NamedTuple):
    centre: NDArray[f32]
    velocity: NDArray[f32]
    # The running average of the centre, which itself jitters nearly as much as its samples.
    champion: NDArray[f32]
    moments: NDArray[f32]  # of the layers' inputs in champions' trials; see `whitening`
    practice: NDArray[f32] = np.zeros(0, f32)  # its critic and Adam's moments, while it lasts


class Strategy:
    def __init__(self, layout: Layout, mutation: Mutation) -> None:
        self._mutation, self._mirror = mutation, mirror_of(layout)
        self._layout, self._moments, self._mixing = (
            layout,
            first_moments(layout),
            first_moments(layout),
        )
        self._scales = np.ones(layout.weight_count)
        outputs = weight_tables(layout, self._scales)[-1]
        for row, control in zip(outputs, layout.outputs, strict=True):
            row[:] = _OUTPUT_SCALES.get(control, _PEDAL_SCALE)

    def first_state(self, genome: NDArray[f32]) -> StrategyState:
        return StrategyState(genome, np.zeros_like(genome), genome, first_moments(self._layout))

    def watch(self, search: StrategyState, units: NDArray[f32]) -> StrategyState:
        """Take in samples of a champion's units, a row for each."""
        if not self._mutation.whiten:
            return search
        return search._replace(moments=with_samples(self._layout, search.moments, units))

    def spread(self, share_done: float) -> float:
        start = self._mutation.start
        end = self._mutation.end or start
        return start * exact.exp(exact.log(end / start) * share_done)

    def ask(self, search: StrategyState, spread: float, key: int) -> Distribution:
        scales = spread * self._scales
        shared, own = scales * self._mirror.sign, scales * self._mutation.asymmetry
        if search.moments is not self._moments:  # they change only with a trial
            self._moments, self._mixing = search.moments, mixing_of(self._layout, search.moments)
        return Distribution(
            u64(key),
            search.centre,
            self._mirror.source,
            shared.astype(f32),
            own.astype(f32),
            np.array(self._layout.widths, np.uint32),
            self._mixing,
        )

    def tell(
        self,
        search: StrategyState,
        distribution: Distribution,
        rewards: NDArray[f32],
        share_done: float = 0.0,
        lapped: bool = False,
        gradient: NDArray[np.float64] | None = None,
    ) -> StrategyState:
        """`rewards` is (groups, episodes, lanes). `gradient` is the sum of the guide's."""
        if gradient is None:
            ascent = np.zeros(len(search.centre))
            _sum_changes(distribution, self.leads(rewards, lapped), ascent)
        else:
            # The covariance of the changes, times the gradient, is what their sum estimates.
            mixed, shared = self._mixed(distribution, gradient), distribution.shared.astype(float)
            draws = np.bincount(distribution.source, shared * mixed, len(mixed))
            own = distribution.own.astype(float)
            ascent = _GUIDED_GAIN * (shared * draws[distribution.source] + own * own * mixed)
        ascent = self._mixed(distribution, ascent)
        # More drivers give a surer estimate, which can be followed farther.
        gain = self._mutation.learning_rate * min(math.sqrt(len(rewards) * LANES // 2), _MAX_GAIN)
        gain *= exact.exp(exact.log(self._mutation.slowdown or 1) * share_done)
        velocity = _MOMENTUM * search.velocity + (1 - _MOMENTUM) * gain * ascent / rewards.size
        centre = np.clip(search.centre + velocity, -MAX_WEIGHT, MAX_WEIGHT)
        champion = _AVERAGING * search.champion + (1 - _AVERAGING) * centre
        return StrategyState(
            centre.astype(f32), velocity.astype(f32), champion.astype(f32), search.moments
        )

    def leads(self, rewards: NDArray[f32], lapped: bool) -> NDArray[np.float64]:
        """By how much each pair's plus side beat its minus side."""
        pairs = np.zeros(len(rewards) * LANES // 2)
        weigh = _weigh_pairs if self._mutation.compare == "heat" else _weigh_pairs_together
        weigh(rewards, pairs)
        if lapped and (caution := self._mutation.caution):
            together = np.zeros(len(pairs))
            _weigh_pairs_together(rewards, together)
            pairs = (pairs + caution * together) / (1 + caution)
        return pairs

    def _mixed(
        self, distribution: Distribution, genome: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        genome = genome.copy()
        mixed = [t for t in weight_tables(self._layout, genome) if t.shape[1] <= MAX_MIXED]
        for table, square in zip(mixed, matrices(self._layout, distribution.mixing), strict=True):
            table[:] = product(table, square)
        return genome


@kernel
def _weigh_pairs(rewards: NDArray[f32], pairs: NDArray[np.float64]) -> None:
    """By how much each pair's plus side beat its minus side, summed over its heats."""
    for group in range(len(rewards)):
        for episode in range(rewards.shape[1]):
            heat = rewards[group, episode]
            mean = variance = 0.0
            for lane in range(LANES):
                mean += np.float64(heat[lane]) / LANES
            for lane in range(LANES):
                variance += (heat[lane] - mean) * (heat[lane] - mean) / LANES
            for lane in range(0, LANES, 2):
                plus, minus = heat[lane], heat[lane + 1]
                lead = (np.float64(plus) - np.float64(minus)) / (math.sqrt(variance) + _LEVEL_HEAT)
                places = (_rank(heat, plus) - _rank(heat, minus)) / _RANK_DEVIATION
                pairs[(group * LANES + lane) // 2] += (1 - _RANKED) * lead + _RANKED * places


@kernel
def _weigh_pairs_together(rewards: NDArray[f32], pairs: NDArray[np.float64]) -> None:
    """Likewise, but in rewards, on one scale for the whole generation."""
    squares = 0.0
    for group in range(len(rewards)):
        for episode in range(rewards.shape[1]):
            heat = rewards[group, episode]
            for lane in range(0, LANES, 2):
                lead = np.float64(heat[lane]) - np.float64(heat[lane + 1])
                pairs[(group * LANES + lane) // 2] += lead
                squares += lead * lead
    deviation = math.sqrt(squares / rewards.size) + _LEVEL_HEAT
    for pair in range(len(pairs)):
        pairs[pair] /= deviation


@step
def _rank(heat: NDArray[f32], reward: f32) -> float:
    """Equal rewards share their places."""
    halves = 0
    for lane in range(LANES):
        halves += int(heat[lane] < reward) + int(heat[lane] <= reward)
    return halves / 2


@kernel
def _sum_changes(
    distribution: Distribution, pairs: NDArray[np.float64], ascent: NDArray[np.float64]
) -> None:
    for pair in range(len(pairs)):
        for weight in range(len(ascent)):
            ascent[weight] += pairs[pair] * change(distribution, pair, weight)

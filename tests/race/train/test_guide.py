"""The guided step: its derivatives, its glimpses, and that it beats the plain estimate."""

import numpy as np
import pytest

from pilotlab import race
from pilotlab.race.sim.drive import Drive
from pilotlab.race.sim.state import LANES, START
from pilotlab.race.sim.variants import with_variant
from pilotlab.race.train.config import Mutation, TrainConfig
from pilotlab.race.train.curriculum import _before_exits
from pilotlab.race.train.founder import founder_genome
from pilotlab.race.train.guide import effect_slopes, explain
from pilotlab.race.train.rollout import CpuRollouts
from pilotlab.race.train.strategy import Strategy
from tests.race.drivers import wall_follower
from tests.race.train.small import evolution
from tests.race.train.test_strategy import GT, LAYOUT, correlated_units, drivers, outputs, search_at

GENOME = founder_genome(GT, LAYOUT, 0)
UNBOUNDED = np.array([(-1e9, 1e9)] * 6, [("low", "f4"), ("high", "f4")])


def places(count):
    return correlated_units(LAYOUT, count)[:, : len(LAYOUT.sensors)]


def test_the_slopes_equal_finite_differences():
    inputs, change = places(3), np.random.default_rng(0).normal(0, 1e-7, len(GENOME))
    moved = [outputs(LAYOUT, GENOME + change, x) - outputs(LAYOUT, GENOME, x) for x in inputs]
    expected = np.array([[1, 0, 0, 0], [0, 0.4, -1, 0.25]]) @ np.transpose(moved)
    slopes = effect_slopes(LAYOUT, UNBOUNDED, GENOME, inputs)
    np.testing.assert_allclose(slopes @ change, expected, rtol=1e-4)


def test_it_points_nearer_to_the_true_gradient_than_the_plain_sum_does():
    rng, slopes = np.random.default_rng(0), effect_slopes(LAYOUT, UNBOUNDED, GENOME, places(20))
    units = slopes / np.linalg.norm(slopes, axis=(1, 2), keepdims=True)
    cosines = []
    for _ in range(20):
        true = rng.normal(size=40) @ units.reshape(40, -1)
        changes = rng.normal(size=(len(GENOME), LANES // 2))
        found = explain(slopes, changes, true @ changes), changes @ (true @ changes)
        cosines.append(
            [each @ true / np.linalg.norm(each) / np.linalg.norm(true) for each in found]
        )
    guided, plain = np.mean(cosines, axis=0)
    assert guided > 0.7 > 0.2 > plain


def test_a_guided_step_is_the_changes_covariance_times_the_gradient():
    strategy = Strategy(LAYOUT, Mutation())
    search = strategy.watch(search_at(strategy, 0 * GENOME), correlated_units(LAYOUT, 5000))
    distribution = strategy.ask(search, 0.1, key=1)
    gradient = np.random.default_rng(0).normal(size=len(GENOME))
    step = strategy.tell(search, distribution, np.zeros((1, 1, LANES), "f4"), gradient=gradient)
    changes = drivers(distribution, 500)[::2]
    assert np.corrcoef(step.centre, changes @ gradient @ changes)[0, 1] > 0.97


def test_glimpses_are_what_single_cars_see_and_change_no_reward():
    run = evolution(population=32, episodes=1, episode_s=10.0)
    distribution, heats = run.plan(run.first_state())
    rollouts = CpuRollouts(run.models, 1)
    plain, scores = (rollouts.start(distribution, heats._replace(glimpses=n))() for n in (0, 40))
    assert (scores.rewards == plain.rewards).all()
    model, genomes = with_variant(run.models[0], heats.variants[0, 0]), drivers(distribution, 1)
    for span, seen in enumerate(scores.glimpses[0, 0]):
        drive = Drive(model, genomes[7 * span % LANES], heats.starts[0, 0], heats.noise_keys[0, 0])
        drive.advance(15 * (span + 1))
        np.testing.assert_array_equal(seen, drive.decision().inputs if drive.active else np.nan)
    assert 0 < np.isnan(scores.glimpses[0, 0, :, 0]).sum() < 40


def test_threads_change_nothing_of_a_guided_run():
    runs = [race.evolve("meadow", ticks=8e5, start_from=wall_follower(), threads=n) for n in (1, 3)]
    assert runs[0].first_lap_ticks < 1e5
    assert len(runs[0].history) > 2
    assert runs[0].history == runs[1].history


@pytest.mark.parametrize(("episodes", "guided"), [(8, True), (9, False)])
def test_a_large_generation_is_not_guided_unless_asked(episodes, guided):
    assert TrainConfig(episodes=episodes).for_car(GT).mutation.guided is guided


def test_no_episode_ends_on_the_way_into_a_bend():
    path = np.zeros(16, START)
    path["x"], path["vx"] = range(16), [0, 1, 2, 3, 4, 5, 6, 4, 3, 4, 5, 6, 6, 6, 3, 2]
    ends = _before_exits(path, lap_ticks=600, episode_s=2)["x"] + 2
    assert ends.tolist() == [2, 3, 4, 9, 10, 11]

import numpy as np
import pytest
from scipy.stats import rankdata, zscore

from pilotlab.race.sim.car import load_car
from pilotlab.race.sim.layout import Layout, Sensor
from pilotlab.race.sim.state import LANES, ROW
from pilotlab.race.train.config import Mutation
from pilotlab.race.train.founder import default_layout, founder_genome
from pilotlab.race.train.mirror import mirror_of, weight_tables
from pilotlab.race.train.population import MAX_MIXED
from pilotlab.race.train.rollout import draw_group
from pilotlab.race.train.strategy import Strategy
from pilotlab.race.train.whitening import matrices

GT = load_car("gt")
LAYOUT = default_layout(GT)


def drivers(distribution, groups):
    weights = np.zeros((groups, len(distribution.centre)), ROW)
    for group in range(groups):
        draw_group(distribution, group, weights[group], np.zeros(MAX_MIXED, ROW))
    return weights["value"].transpose(0, 2, 1).reshape(groups * LANES, -1)


def search_at(strategy, genome):
    return strategy.first_state(np.asarray(genome, np.float32))


def correlated_units(layout, count):
    rng, width = np.random.default_rng(3), sum(layout.widths)
    return (rng.normal(size=(count, 1)) + 0.3 * rng.normal(size=(count, width))).astype("f4")


def outputs(layout, genome, inputs):
    *hidden, last = weight_tables(layout, genome.astype(float))
    for table in hidden:
        inputs = table @ [1, *inputs]
        inputs /= 1 + abs(inputs)
    return last @ [1, *inputs]


@pytest.mark.parametrize("hidden", [(), (1,), (16,), (5, 4), (70, 4)])
def test_without_asymmetry_every_mutant_steers_a_mirrored_world_the_other_way(hidden):
    layout = Layout(LAYOUT.sensors, hidden, LAYOUT.outputs, 1)
    strategy = Strategy(layout, Mutation(asymmetry=0.0))
    search = search_at(strategy, founder_genome(GT, layout, 1))
    distribution = strategy.ask(strategy.watch(search, correlated_units(layout, 5000)), 0.5, key=2)
    names = [sensor.name for sensor in layout.sensors]
    seen = dict(zip(names, np.random.default_rng(0).normal(size=len(names)), strict=True))
    mirrored = {name.translate(str.maketrans("+-", "-+")): value for name, value in seen.items()}
    mirrored |= {"ray_+0": seen["ray_+0"]}
    mirrored |= {name: -seen[name] for name in ("lateral_speed", "yaw_rate")}
    for genome in drivers(distribution, 1):
        ours = outputs(layout, genome, [seen[name] for name in names])
        theirs = outputs(layout, genome, [mirrored[name] for name in names])
        np.testing.assert_allclose(theirs, ours * [-1, 1, 1, 1], atol=1e-4)
        assert ours[2] == pytest.approx(-ours[1], abs=1e-4), "the brake opposes the throttle"


def test_lopsided_sensors_are_not_mirrored():
    layout = Layout((Sensor("ray", 30.0, 9.0), Sensor("ray", -40.0, 9.0)), (4,), ("steering",), 1)
    mirror = mirror_of(layout)
    assert mirror.source.tolist() == list(range(layout.weight_count))
    assert (mirror.sign == 1).all()


def test_drivers_are_antithetic_pairs_with_the_stated_spread():
    strategy = Strategy(LAYOUT, Mutation(asymmetry=0.5))
    centre = founder_genome(GT, LAYOUT, 0)
    changes = drivers(strategy.ask(search_at(strategy, centre), 0.2, key=1), 64) - centre
    np.testing.assert_allclose(changes[::2], -changes[1::2], atol=1e-6)
    assert changes[:, :100].std() == pytest.approx(0.2 * np.hypot(1, 0.5), rel=0.02)


def test_the_update_equals_its_formula():
    strategy = Strategy(LAYOUT, Mutation())
    search = search_at(strategy, np.zeros(LAYOUT.weight_count))
    search = strategy.watch(search, correlated_units(LAYOUT, 5000))
    distribution = strategy.ask(search, 0.3, key=5)
    rewards = np.random.default_rng(0).normal(7, 3, (4, 3, LANES)).astype(np.float32)
    scores = 0.4 * zscore(rewards, axis=2) + 0.6 * zscore(rankdata(rewards, axis=2), axis=2)
    gradient = scores.mean(1).ravel() @ drivers(distribution, 4) / 128
    moved = strategy.tell(search, distribution, rewards)
    np.testing.assert_allclose(
        moved.centre, 0.2 * Mutation().learning_rate * 8 * gradient, atol=1e-6
    )


def test_the_mixing_is_the_inverse_root_of_the_damped_moments():
    strategy = Strategy(LAYOUT, Mutation())
    search = search_at(strategy, np.zeros(LAYOUT.weight_count))
    search = strategy.watch(search, correlated_units(LAYOUT, 200_000))
    mixings = matrices(LAYOUT, strategy.ask(search, 0.1, key=1).mixing)
    for moments, mixing in zip(matrices(LAYOUT, search.moments), mixings, strict=True):
        values, axes = np.linalg.eigh(moments)
        assert values.max() > 50 * values.min()
        gains = (values + 0.03 * values.mean()) ** -0.5
        gains *= np.sqrt(values.sum() / (values * gains**2).sum())
        np.testing.assert_allclose(mixing, axes * gains @ axes.T, atol=1e-5)


def test_a_level_heat_moves_nothing():
    strategy = Strategy(LAYOUT, Mutation())
    search = search_at(strategy, np.ones(LAYOUT.weight_count))
    moved = strategy.tell(search, strategy.ask(search, 0.3, 1), np.full((1, 1, LANES), 4, "f4"))
    assert (moved.centre == 1).all()


def test_it_finds_the_top_of_a_quadratic():
    layout = Layout((Sensor("ray", 10.0, 9.0),), (3,), ("boost",), 1)
    target = np.linspace(-2, 2, layout.weight_count)
    strategy = Strategy(layout, Mutation(start=0.3, end=0.01))
    search = search_at(strategy, 0 * target)
    for generation in range(200):
        distribution = strategy.ask(search, strategy.spread(generation / 200), generation)
        rewards = -((drivers(distribution, 2) - target) ** 2).sum(1)
        search = strategy.tell(search, distribution, rewards.reshape(2, 1, LANES).astype("f4"))
    np.testing.assert_allclose(search.champion, target, atol=0.02)

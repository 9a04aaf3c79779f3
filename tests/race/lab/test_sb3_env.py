"""Stable-Baselines3 needs PyTorch, so it is no dependency. Without it, a bare base stands in."""

import sys
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest

import pilotlab
from tests.race.record.examples import meadow, wanderer

gymnasium = pytest.importorskip("gymnasium")
RACE = "pilotlab.gym:pilotlab/Race-v0"


class BareVecEnv:
    def __init__(self, num_envs, observation_space, action_space):
        self.num_envs, self.observation_space = num_envs, observation_space
        self.action_space = action_space

    def seed(self, seed):
        self._seeds = [seed + number for number in range(self.num_envs)]

    def _reset_seeds(self):
        self._seeds = [None] * self.num_envs

    def _reset_options(self):
        pass


@pytest.fixture
def settings(monkeypatch):
    stands_in = find_spec("stable_baselines3") is None
    if stands_in:
        bare = SimpleNamespace(VecEnv=BareVecEnv)
        monkeypatch.setitem(sys.modules, "stable_baselines3.common.vec_env", bare)
    driver = wanderer(4, sensor_noise=0.02)
    rules = {"contacts": 1, "random_start": True, "max_episode_steps": 35}
    yield {"track": meadow(), "like": driver, **rules}
    if stands_in:
        del sys.modules["pilotlab.race.lab.sb3_env"]


def random_actions(steps):
    return np.random.default_rng(0).normal([0, 0.2, 1], 0.7, (steps, 3, 3)).astype(np.float32)


def test_each_car_steps_and_ends_as_a_single_environment_does(settings):
    envs = pilotlab.race.sb3_vec_env(3, seed=np.int64(5), **settings)
    singles = [gymnasium.make(RACE, **settings) for _ in range(3)]
    firsts, infos = zip(*(env.reset(seed=5 + n) for n, env in enumerate(singles)), strict=True)
    np.testing.assert_equal([envs.reset(), envs.reset_infos], [firsts, infos])
    timeouts = []
    for actions in random_actions(200):
        envs.step_async(actions)
        for n, (env, *found) in enumerate(zip(singles, *envs.step_wait(), strict=True)):
            seen, reward, terminated, truncated, info = env.step(actions[n])
            info["TimeLimit.truncated"] = truncated and not terminated
            if terminated or truncated:
                info["terminal_observation"] = seen
                seen, first_info = env.reset()
                assert envs.reset_infos[n] == first_info
                timeouts.append(info["TimeLimit.truncated"])
            np.testing.assert_equal(found, [seen, np.float32(reward), terminated | truncated, info])
    assert set(timeouts) == {False, True}


def test_attributes_and_methods_answer_for_each_car(settings):
    envs, single = (
        pilotlab.race.sb3_vec_env(3, seed=0, **settings),
        gymnasium.make(RACE, **settings),
    )
    envs.reset()
    assert envs.get_attr("observation_space", [0, 2]) == [single.observation_space] * 2
    assert envs.get_attr("car", np.int64(1)) == [single.unwrapped.car]
    assert envs.env_is_wrapped(gymnasium.Wrapper) == [False] * 3
    np.testing.assert_equal(envs.env_method("reset", seed=9, indices=-1), [single.reset(seed=9)])
    assert envs.env_method("render") == [None] * 3
    envs.set_attr("note", "mine")
    assert envs.get_attr("note") == ["mine"] * 3
    with pytest.raises(pilotlab.InputError, match="share their attributes"):
        envs.set_attr("note", "one car's", 0)
    for ask in (envs.get_attr, envs.env_method):
        with pytest.raises(AttributeError, match="action_masks"):
            ask("action_masks")


def test_ppo_learns_the_same_weights_as_from_the_librarys_own_vector():
    sb3 = pytest.importorskip("stable_baselines3")
    vec = sb3.common.vec_env
    settings = {"track": meadow(), "contacts": 1, "random_start": True, "max_episode_steps": 40}
    ours = pilotlab.race.sb3_vec_env(4, **settings)
    theirs = vec.DummyVecEnv([lambda: gymnasium.make(RACE, **settings)] * 4)
    weights = []
    for envs in (ours, theirs):
        wrapped = vec.VecNormalize(vec.VecMonitor(envs, info_keywords=("progress_m",)))
        model = sb3.PPO("MlpPolicy", wrapped, n_steps=64, n_epochs=2, seed=0).learn(768)
        assert len(model.ep_info_buffer) >= 16
        weights.append(model.policy.parameters_to_vector())
    np.testing.assert_array_equal(*weights)

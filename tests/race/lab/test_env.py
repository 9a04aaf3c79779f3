import copy
import subprocess
import sys
import warnings

import numpy as np
import pytest
import shapely

from pilotlab.core.errors import InputError
from pilotlab.race.sim.drive import start_drive
from pilotlab.race.sim.rules import Limits
from pilotlab.race.track.generate import random_circuit
from tests.race.drivers import car_with, wall_follower
from tests.race.record.examples import meadow, wanderer
from tests.race.track.halls import drawn, save

gymnasium = pytest.importorskip("gymnasium")
RACE = "pilotlab.gym:pilotlab/Race-v0"
NOISY = {"sensor_noise": 0.02, "command_delay_ticks": 3}


def test_it_passes_gymnasiums_checker_without_a_warning():
    from gymnasium.utils.env_checker import check_env

    env = gymnasium.make(RACE, render_mode="rgb_array", random_start=True, car=car_with(**NOISY))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env.unwrapped)


@pytest.mark.parametrize(
    "policy",
    [wall_follower(car_with(command_delay_ticks=2), decision_interval=4), wanderer(3)],
    ids=["a lap", "along the walls"],
)
def test_a_policys_commands_give_the_policys_own_drive(policy):
    drive = start_drive(meadow(), policy, Limits(laps=1))
    env = gymnasium.make(RACE, track=meadow(), like=policy)
    (observation, _), earned, ended = env.reset(seed=0), 0.0, False
    while not ended:
        assert observation in env.observation_space
        drive.advance(policy.layout.decision_interval)
        assert observation.tolist() == drive.decision().inputs
        observation, reward, ended, _, info = env.step(drive.decision().outputs)
        earned += reward
    assert not drive.active
    for key, value in {"tick": drive.tick, "status": drive.status, "laps": drive["laps"]}.items():
        assert info[key] == value
    assert (info["x_m"], info["contacts"]) == (meadow().origin[0] + drive["x"], drive["contacts"])
    parts = [drive[f"{part}_reward"] for part in ("progress", "contact", "impact")]
    assert earned == pytest.approx(sum(parts), rel=1e-6)
    assert env.step(drive.decision().outputs)[1:3] == (0, True)


def test_the_last_observation_is_of_where_the_car_ended():
    rays = [{"kind": "ray", "angle_deg": 0, "range_m": 500, "scale": 1}]
    env = gymnasium.make(RACE, sensors=rays, controls=["throttle"], contacts=1, ticks_per_step=30)
    seen, ended = [env.reset(seed=0)], False
    while not ended:
        observation, _, ended, _, info = env.step([1])
        seen.append((observation, info))
    (first, start), (last, end) = seen[0], seen[-1]
    assert end["status"] == "crashed"
    driven_m = np.hypot(end["x_m"] - start["x_m"], end["y_m"] - start["y_m"])
    assert first[0] - last[0] == pytest.approx(driven_m, abs=0.5)


def assert_same_infos(ours, theirs):
    assert ours.keys() == theirs.keys()
    for key in (key for key in theirs if not key.startswith("_")):
        mask = theirs[f"_{key}"]
        assert (ours[f"_{key}"] == mask).all()
        if key == "final_info":
            assert_same_infos(ours[key], theirs[key])
        else:
            np.testing.assert_array_equal(list(ours[key][mask]), list(theirs[key][mask]))


@pytest.mark.parametrize(
    ("mode", "bodies"), [("NextStep", 0), ("SameStep", 0), ("Disabled", 0), ("SameStep", 2)]
)
def test_the_vector_environment_equals_gymnasiums_own_vector_of_single_ones(mode, bodies):
    count = 35 if mode == "NextStep" else 3  # more than one block, once
    settings = {"track": meadow(), "like": wanderer(4, **NOISY), "contacts": 1}
    settings |= {"random_start": True, "max_episode_steps": 35}
    settings |= {"obstacles": bodies, "opponents": bodies}
    ours = gymnasium.make_vec(RACE, count, autoreset_mode=mode, **settings)
    theirs = gymnasium.make_vec(RACE, count, "sync", {"autoreset_mode": mode}, **settings)
    assert ours.metadata["autoreset_mode"] == theirs.metadata["autoreset_mode"]
    assert ours.observation_space == theirs.observation_space

    def both(call):
        (*found, info), (*expected, expected_info) = call(ours), call(theirs)
        for mine, other in zip(found, expected, strict=True):
            np.testing.assert_array_equal(mine, other, strict=True)
        assert_same_infos(info, expected_info)
        return found

    both(lambda env: env.reset(seed=5))
    rng, endings = np.random.default_rng(0), np.zeros(2, int)
    for _ in range(80 if count > 3 else 200):
        actions = rng.normal([0, 0.2, 1], 0.7, (count, 3)).astype(np.float32)
        _, _, terminated, truncated = both(lambda env, actions=actions: env.step(actions))
        endings += terminated.sum(), truncated.sum()
        if mode == "Disabled" and (mask := terminated | truncated).any():
            with pytest.raises(gymnasium.error.ResetNeeded):
                ours.step(actions)
            both(lambda env, mask=mask: env.reset(options={"reset_mask": mask}))
    assert endings.min() >= 2


def test_several_tracks_share_out_the_cars_or_the_episodes():
    tracks = [meadow(), random_circuit(7)]
    starts = [track.origin[0] + track.start.x_m for track in tracks]
    envs = gymnasium.make_vec(RACE, 5, track=tracks, render_mode="rgb_array")
    assert envs.reset(seed=0)[1]["x_m"] == pytest.approx(np.repeat(starts, [2, 3]), abs=1e-3)
    frames = envs.render()
    assert [frame.shape for frame in frames] == [(480, 640, 3)] * 5
    assert (frames[0] == frames[1]).all()
    assert (frames[0] != frames[2]).any()
    env = gymnasium.make(RACE, track=tracks)
    drawn = {round(env.reset(seed=seed)[1]["x_m"]) for seed in range(10)}
    assert drawn == set(map(round, starts))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"controls": ["stering"]}, "did you mean 'steering'"),
        ({"ticks_per_step": 0}, "ticks_per_step"),
        ({"sensors": [{"kind": "ray"}]}, "a ray needs"),
        ({"rewards": {"contacts": -1}}, "did you mean 'contact'"),
        ({"laps": 0}, "laps"),
        ({"beams": 5000}, "beams: must be a whole number from 2 to"),
        ({"opponents": -1}, "opponents"),
        ({"track": []}, "at least one track"),
        ({"track": ["meadow"] * 3}, "a car for each track"),
        ({"render_mode": "human"}, "rgb_array"),
        ({"max_episode_steps": 0}, "at least 1"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make_vec(RACE, 2, **{"track": meadow()} | settings)


def test_a_bad_action_is_refused_and_changes_nothing():
    envs = gymnasium.make_vec(RACE, 2, track=meadow(), controls=["throttle"], ticks_per_step=1)
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step([[1], [1]])
    envs.reset()
    for actions in ([[np.nan], [1]], [[1e300], [1]], [[1]], [[1, 1], [1, 1]]):
        with pytest.raises(InputError, match="action"):
            envs.step(actions)
    assert envs.step([[1], [1]])[-1]["tick"].tolist() == [1, 1]


def test_registering_loads_no_simulator():
    code = "import sys, pilotlab.gym; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_a_copy_of_a_vector_drives_on_like_the_original():
    envs = gymnasium.make_vec(RACE, 3, track=["meadow", "glacier"])
    envs.reset(seed=0)
    twin, actions = copy.deepcopy(envs), np.tile(np.float32([0, 1, 0, 0]), (3, 1))
    for _ in range(5):
        ours, theirs = envs.step(actions), twin.step(actions)
    assert (ours[1] > 0).all()
    np.testing.assert_equal(theirs, ours)


def test_the_default_car_fits_every_track(tmp_path):
    env = gymnasium.make(RACE, track=["meadow", save(tmp_path, drawn())])
    assert env.unwrapped.car.name == "f1tenth"


@pytest.mark.parametrize(("car", "bodies"), [("gt", 0), ("f1tenth", 0), ("gt", 8)])
def test_crashing_cars_stay_within_bounds_that_they_come_near(car, bodies):
    kinds = ["forward_speed", "lateral_speed", "yaw_rate", "steering_angle", "boost_energy", "grip"]
    rays = [{"kind": "ray", "angle_deg": 0, "range_m": 9, "root": root} for root in (False, True)]
    sensors = [*({"kind": kind, "offset": 0.3, "scale": 2} for kind in kinds), *rays]
    settings = {"sensors": sensors, "controls": ["steering", "throttle"], "ticks_per_step": 1}
    settings |= {"obstacles": bodies, "opponents": bodies}
    envs = gymnasium.make_vec(RACE, 256, track=meadow(), car=car, random_start=True, **settings)
    space, rng = envs.single_observation_space, np.random.default_rng(0)
    actions, seen = rng.normal([0, 9], 0.1, (256, 2)), [envs.reset(seed=0)[0]]
    seen = np.concatenate([*seen, *(envs.step(actions)[0] for _ in range(600))])
    assert ((space.low <= seen) & (seen <= space.high)).all()
    assert (np.ptp(seen, axis=0) > 0.1 * (space.high - space.low))[[0, 2, 3, 6, 7]].all()


def test_rescaling_keeps_the_yaw_rate():
    plain = gymnasium.make(RACE, track=meadow(), sensors=[{"kind": "yaw_rate"}])
    env = gymnasium.wrappers.RescaleObservation(plain, np.float32(-1), np.float32(1))
    env.reset(seed=0)
    (yaw_rate,) = [env.step([1, 1, 0, 0]) for _ in range(30)][-1][0]
    assert 0.005 < yaw_rate < 1


@pytest.mark.parametrize("seed", [np.int64(7), np.uint8(7), np.array(7)])
def test_numpy_numbers_stand_for_pythons(seed):
    settings = {"track": meadow(), "random_start": True, "rewards": {"lap": np.float32(1)}}
    settings |= {"laps": seed, "beams": seed[()], "ticks_per_step": seed}
    env, envs = gymnasium.make(RACE, **settings), gymnasium.make_vec(RACE, seed, **settings)
    np.testing.assert_equal(env.reset(seed=seed), env.reset(seed=7))
    for seeds in (seed, seed + np.arange(7), list(seed + np.arange(7))):
        np.testing.assert_equal(envs.reset(seed=seeds), envs.reset(seed=7))
    for wrong in (-1, 1.5, "7", [1, 2]):
        for each in (env, envs):
            with pytest.raises(InputError, match="seed"):
                each.reset(seed=wrong)


def test_a_full_scan_reads_the_metres_to_the_walls():
    track, env = meadow(), gymnasium.make(RACE, track=meadow(), beams=1081, random_start=True)
    seen, info = env.reset(seed=3)
    assert seen in env.observation_space
    assert [sensor.kind for sensor in env.unwrapped.layout.sensors[1080:1082]] == [
        "ray",
        "forward_speed",
    ]
    place = np.subtract((info["x_m"], info["y_m"]), track.origin)
    angles = info["heading_rad"] + np.radians(np.arange(1081) / 4 - 135)
    ends = place + env.unwrapped.layout.sensors[0].range_m * np.c_[np.cos(angles), np.sin(angles)]
    walls = shapely.multilinestrings([[w[:2], w[2:]] for p in track.pieces for w in p.walls])
    hits = shapely.linestrings([[place, end] for end in ends]) & walls
    assert seen[:1081] == pytest.approx(shapely.distance(shapely.Point(place), hits), abs=0.01)


def test_every_beam_of_a_full_scan_has_noise_of_its_own():
    scans = []
    for noise in (0, 1):
        env = gymnasium.make(
            RACE, track=meadow(), beams=1081, car=car_with(sensor_noise=noise), ticks_per_step=1
        )
        scans.append([env.reset(seed=0)[0], env.step([0, 0, 0, 0])[0]])
    first, second = np.subtract(*scans)[:, :1081]
    for other in (first[256:768], second[:512]):
        assert abs(np.corrcoef(first[:512], other)[0, 1]) < 0.15
    assert abs(np.corrcoef(first[256:768], second[:512])[0, 1]) < 0.15

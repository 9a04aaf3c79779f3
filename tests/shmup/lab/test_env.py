import csv
import json
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import FrameStackObservation, TransformAction

from pilotlab.core.errors import InputError
from pilotlab.runs.recordings import export_recording
from pilotlab.shmup.lab.env_record import RecordEpisodes, agent_observations
from pilotlab.shmup.pilot.planner import Planner
from pilotlab.shmup.play.recording import open_shmup
from pilotlab.shmup.play.verify import verify_shmup
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import FIRE, LEFT, Kind
from tests.shmup.play.examples import skirmish
from tests.shmup.world.scenes import level_with

SHMUP = "pilotlab.gym:pilotlab/Shmup-v0"


def named(env, values):
    return dict(zip(env.unwrapped.observation_names, values.tolist(), strict=True))


def test_it_passes_check_env():
    env = gymnasium.make(SHMUP, render_mode="rgb_array")
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        check_env(env.unwrapped)
    env.reset(seed=0)
    picture = env.render()
    assert (picture.shape, picture.dtype) == ((384, 640, 3), np.uint8)
    assert picture.std() > 5


def test_the_tiles_are_those_around_the_ship():
    env = gymnasium.make(SHMUP, level=level_with({(5, 8): "#.%", (1, 12): "#"}))
    seen = named(env, env.reset(seed=0)[0])
    tiles = {name: value for name, value in seen.items() if name.startswith("tile") and value}
    assert tiles == {"tile[-3,-2]": 1, "tile[-3,0]": -1, "tile[1,2]": 1}
    assert (seen["ship.x"], seen["ship.shield"]) == (pytest.approx(0.05), 1)


def test_the_bodies_are_the_nearest_on_the_screen():
    env, most = gymnasium.make(SHMUP, level=skirmish(), nearest=3), 0
    env.reset(seed=0)
    for _ in range(150):
        seen = named(env, env.step(9)[0])
        status, bodies, *_ = env.unwrapped.observation
        ship, ranked = status[0].ship, []
        for body in bodies:
            x, y, half = body.x / ONE, body.y / ONE, body.right / ONE
            on_screen = -half < x < 320 + half and -half < y < 192 + half
            if on_screen and body.kind not in (Kind.BOLT, Kind.LEADER):
                dx, dy = x - ship.x / ONE, y - ship.y / ONE
                ranked.append((max(abs(dx), abs(dy)) - half, body.id, (1, dx / 320, dy / 192)))
        most = max(most, len(ranked))
        expected = [*(each[2] for each in sorted(ranked)), *[(0, 0, 0)] * 3][:3]
        got = [[seen[f"body[{n}].{key}"] for key in ("present", "x", "y")] for n in range(3)]
        np.testing.assert_allclose(got, expected, atol=1e-6)
    assert most > 3


def test_the_autopilot_earns_the_stated_rewards():
    env = gymnasium.make(SHMUP, level=skirmish(), shop=True, rewards={"cleared": 5})
    env.reset(seed=0)
    planner, total, terminated = Planner(), 0, False
    while not terminated:
        action = env.unwrapped.commands.index(planner.decide(env.unwrapped.observation))
        _, reward, terminated, _, info = env.step(action)
        total += reward
    assert (info["outcome"], info["progress_px"]) == ("cleared", 16 * 16)
    assert total == pytest.approx(5 + 256 / 192 + info["score"] / 1000 - 2 * info["damage"] / 39)


def test_a_recording_holds_what_the_agent_was_given_and_verifies(tmp_path):
    env = gymnasium.make(SHMUP, level=skirmish(), frames_per_step=4)
    env = TransformAction(FrameStackObservation(env, 2), lambda action: action + 9, None)
    env = RecordEpisodes(env, tmp_path, when=lambda episode: episode != 1)
    for _ in range(3):
        given, over = [env.reset(seed=1)[0]], False
        while not over:
            observation, _, over, _, info = env.step(len(given) % 2)
            given.append(observation)
    env.reset()
    env.close()
    assert env.recordings == sorted(tmp_path.glob("[!.]*"))
    assert [path.name for path in env.recordings] == ["episode-000000.mcap", "episode-000002.mcap"]
    kept = agent_observations(env.recordings[1])
    assert [each.frame for each in kept] == list(range(0, info["frame"], 4))
    assert np.array_equal([each.observation for each in kept], [g.ravel() for g in given[:-1]])
    recording = open_shmup(env.recordings[1])
    assert [message.command for message in recording.messages[3:5]] == [LEFT | FIRE, FIRE]
    result = verify_shmup(recording)
    assert (result.identical, result.game_rerun, result.frames) == (True, True, info["frame"])
    with pytest.raises(InputError, match="holds earlier episodes"):
        RecordEpisodes(env, tmp_path)

    for name in ("out.csv", "out.json"):
        export_recording(recording, tmp_path / name)
    rows = list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))
    first, second = rows[0].index("observation_0"), given[1].ravel().tolist()
    assert [float(cell) for cell in rows[1 + 4][first:]] == second
    assert rows[1 + 3][first:] == [""] * len(second)
    frames = json.loads((tmp_path / "out.json").read_bytes())["frames"]
    assert [frame.get("agent_observation") for frame in frames[3:5]] == [None, second]


def test_bad_settings_and_actions_are_named():
    with pytest.raises(InputError, match="did you mean 'progress'"):
        gymnasium.make(SHMUP, rewards={"progres": 1})
    env = gymnasium.make(SHMUP, level=skirmish()).unwrapped
    env.reset()
    with pytest.raises(InputError, match="from 0 to 17"):
        env.step(18)


def test_numpy_numbers_stand_for_pythons():
    settings = {"nearest": np.int64(4), "frames_per_step": np.int32(60)}
    name, games = "pilotlab.gym:pilotlab/Shmup-v0", []
    env = gymnasium.make(name, rewards={"life": np.float32(-1)}, **settings)
    for seed in (np.int64(7), 7):
        games.append([env.reset(seed=seed), *(env.step(9) for _ in range(9))])
        assert env.np_random_seed == 7
    np.testing.assert_equal(*games)
    assert all(step[0] in env.observation_space for step in games[0])

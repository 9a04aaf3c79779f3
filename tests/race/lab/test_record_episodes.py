import json

import numpy as np
import pytest

from pilotlab.blackbox.episodes import EPISODES
from pilotlab.core.errors import InputError, UnavailableError
from pilotlab.files.folder import holding_folder
from pilotlab.inspector.race.replay import replay_packet
from pilotlab.race.record import logs
from pilotlab.race.record.exchange import encode_log
from pilotlab.race.record.recording import open_race
from pilotlab.race.record.verify import verify_race
from tests.files.kills import visible
from tests.race.drivers import car_with, wall_follower
from tests.race.record.examples import edited, meadow, open_document

gymnasium = pytest.importorskip("gymnasium")
from pilotlab.race.lab.record_episodes import RecordEpisodes  # noqa: E402


def race(**settings):
    car = car_with(sensor_noise=0.05, command_delay_ticks=4)
    settings = {"car": car, "random_start": True, "max_episode_steps": 30} | settings
    return gymnasium.make("pilotlab.gym:pilotlab/Race-v0", track=meadow(), **settings)


def play(env, seed=0, agent=None):
    """One episode: the observations that were answered, the answers, and the total reward."""
    env.action_space.seed(seed)
    (observation, _), given, actions, earned, ended = env.reset(seed=seed), [], [], 0.0, False
    while not ended:
        given.append(observation.ravel().tolist())
        actions.append(agent(observation) if agent else env.action_space.sample())
        observation, reward, terminated, truncated, _ = env.step(actions[-1])
        earned, ended = earned + reward, terminated or truncated
    return given, actions, earned


@pytest.fixture(scope="module")
def document(tmp_path_factory):
    env = RecordEpisodes(race(), tmp_path_factory.mktemp("episodes"))
    play(env)
    return b"".join(encode_log(open_race(env.recordings[0]).log))


def test_chosen_episodes_hold_what_was_given_and_done(tmp_path, run_cli):
    env = RecordEpisodes(race(), tmp_path, lambda episode: episode != 1, agent="dice")
    *_, (given, actions, earned) = [play(env, seed) for seed in range(3)]
    env.reset()
    env.close()
    assert [path.name for path in sorted(tmp_path.glob("[!.]*"))] == [
        "episode-000000.mcap",
        "episode-000002.mcap",
    ]
    recording = open_race(env.recordings[-1])
    decisions = [frame.decision for frame in recording.log.frames]
    assert [list(decision.inputs) for decision in decisions] == given
    assert [list(decision.outputs) for decision in decisions] == np.array(actions).tolist()
    assert {(decision.activations, decision.observation) for decision in decisions} == {(None,) * 2}
    assert recording.columns["reward_total"][-1] == pytest.approx(earned)
    assert (recording.log.source, recording.log.policy, recording.cut) == ("dice", None, False)
    assert replay_packet(recording, None, file=None)
    assert run_cli("export", env.recordings[-1], "--out", tmp_path / "a.json").exit_code == 0
    for path in (*env.recordings, tmp_path / "a.json"):
        assert run_cli("verify", path, "--json").json["identical"]


def test_a_full_scan_in_traffic_is_recorded_and_verifies(tmp_path):
    env = RecordEpisodes(race(beams=1081, obstacles=2, opponents=1), tmp_path)
    given = [play(env, seed)[0] for seed in (0, 1)][-1]
    first, second = map(open_race, env.recordings)
    assert [list(frame.decision.inputs) for frame in second.log.frames] == given
    assert first.columns["obstacle_0_x_m"][0] != second.columns["obstacle_0_x_m"][0]
    assert verify_race(second).identical


def test_a_lap_that_ends_within_a_step_verifies(tmp_path):
    policy = wall_follower(car_with(command_delay_ticks=2), decision_interval=7)
    settings = {"car": None, "like": policy, "random_start": False, "max_episode_steps": 9999}
    env = RecordEpisodes(race(**settings), tmp_path)
    play(env, agent=lambda seen: [1.5 * (seen[0] - seen[2]), 5 * (1.2 - seen[3])])
    check = verify_race(open_race(env.recordings[0]))
    assert (check.identical, check.status, len(check.lap_times_s)) == (True, "finished", 1)
    assert check.ticks % 7


def test_observations_that_wrappers_changed_are_recorded_as_given(tmp_path):
    wrappers = gymnasium.wrappers
    inner = wrappers.FrameStackObservation(wrappers.NormalizeObservation(race()), 2)
    env = RecordEpisodes(wrappers.RescaleAction(inner, np.float32(0), np.float32(5)), tmp_path)
    given, actions, _ = play(env)
    recording = open_race(env.recordings[0])
    assert [list(frame.decision.observation) for frame in recording.log.frames] == given
    assert list(recording.columns["observation_3"]) == [row[3] for row in given]
    steering = np.array(actions)[:, 0] / 2.5 - 1
    assert recording.columns["output_steering"] == pytest.approx(steering, abs=1e-6)
    check = verify_race(recording)
    assert check.identical
    assert "not the observations" in check.notes[0]


def test_steps_and_resets_that_wrappers_add_are_recorded(tmp_path):
    skipping = gymnasium.wrappers.MaxAndSkipObservation(race(), 3)
    env = RecordEpisodes(gymnasium.wrappers.Autoreset(skipping), tmp_path)
    env.reset(seed=0)
    for _ in range(13):
        env.step(np.float32([0, 1, 0, 0]))
    env.close()
    checks = [verify_race(open_race(path)) for path in env.recordings]
    assert [(check.identical, check.samples) for check in checks] == [(True, 30), (True, 6)]


def test_an_episode_past_the_limit_keeps_its_beginning(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "MAX_SAMPLES", 10)
    env = RecordEpisodes(race(), tmp_path)
    with pytest.warns(UserWarning, match="length limit"):
        play(env)
    check = verify_race(open_race(env.recordings[0]))
    assert (check.identical, check.samples) == (True, 10)


def begin_episodes(env, episodes):
    for _ in range(episodes):
        env.reset(seed=0)
        env.step(np.zeros(env.action_space.shape, np.float32))


@pytest.mark.parametrize("listed", [True, False])
def test_earlier_episodes_need_force_and_stay_until_a_new_one_is_whole(tmp_path, listed):
    with RecordEpisodes(race(), tmp_path, agent="first") as env:
        begin_episodes(env, 3)
    if not listed:  # as 0.2.0 left it
        next(tmp_path.glob(".*.files")).unlink()
    (tmp_path / "episode-000009.mcap").write_text("the user's own")
    earlier = visible(tmp_path)
    with pytest.raises(InputError, match="force=True"):
        RecordEpisodes(race(), tmp_path)
    with RecordEpisodes(race(), tmp_path, force=True) as env:
        env.reset()
    with RecordEpisodes(race(), tmp_path, agent="second", force=True) as env:
        begin_episodes(env, 1)
        assert visible(tmp_path) == earlier
        with pytest.raises(InputError, match="in use by another run"):
            holding_folder(tmp_path, EPISODES, force=True).__enter__()
        begin_episodes(env, 1)
        assert "episode-000002.mcap" not in visible(tmp_path)
    assert [open_race(path).log.source for path in env.recordings] == ["second"] * 2
    assert set(tmp_path.glob("[!.]*")) == {*env.recordings, tmp_path / "episode-000009.mcap"}


def test_a_later_wrapper_takes_over_from_one_that_was_left_open(tmp_path):
    left_open = RecordEpisodes(race(), tmp_path)
    begin_episodes(left_open, 2)
    with RecordEpisodes(race(), tmp_path, force=True) as env:
        begin_episodes(env, 1)
    with pytest.raises(InputError, match="taken over"):
        left_open.reset()
    assert list(visible(tmp_path)) == ["episode-000000.mcap"]


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("frames.5.decision.outputs.1", 0.123),
        ("frames.5.decision.inputs.0", 0.5),
        ("frames.5", ...),
        ("car.noise_seed", 1),
        ("car.drive_mps2", 3),
        ("start_station", ...),
    ],
)
def test_verify_finds_an_edit(document, path, value):
    changed = edited(edited(json.loads(document), path, value), "summary", ...)
    assert not verify_race(open_document(changed)).identical


@pytest.mark.parametrize(
    ("path", "value", "error", "message"),
    [
        ("start_station", 10**6, InputError, "no station"),
        ("car", ..., InputError, "needs the key car"),
        ("car.width_m", 1, InputError, "does not match the car"),
        ("decision_interval", ..., InputError, "needs a decision_interval"),
        ("frames.2.decision.outputs", ..., UnavailableError, "agent's outputs"),
    ],
)
def test_what_cannot_be_rerun_is_named(document, path, value, error, message):
    with pytest.raises(error, match=message):
        verify_race(open_document(edited(json.loads(document), path, value)))


def test_observations_must_keep_their_length(document):
    changed = edited(json.loads(document), "frames.1.decision.observation", [1, 2])
    with pytest.raises(InputError, match="an earlier frame has 2"):
        open_document(edited(changed, "frames.4.decision.observation", [1]))

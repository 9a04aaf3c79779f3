import time
from pathlib import Path

import pytest

from pilotlab.core.errors import InputError, UnavailableError
from pilotlab.shmup.pilot.baselines import Idle, Reflex
from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.play import verify
from pilotlab.shmup.play.campaign import play_from, play_levels
from pilotlab.shmup.play.games import CampaignGame
from pilotlab.shmup.play.loop import play_game, record_game
from pilotlab.shmup.play.messages import Campaign, GameEvent, Header, PilotInfo
from pilotlab.shmup.play.recording import open_shmup
from pilotlab.shmup.play.tables import pack
from pilotlab.shmup.play.verify import verify_shmup
from pilotlab.shmup.rules.observation import LEFT, RIGHT
from tests.shmup.play.examples import at_frame, recorded, replace, rewritten, skirmish

CAMPAIGN = Campaign((skirmish(),), 0)


def header_for(pilot):
    return Header(game=CAMPAIGN, pilot=PilotInfo(pilot), fps=25)


def test_neither_recording_nor_reuse_changes_the_run():
    summary = open_shmup(recorded()).summary
    unrecorded = play_levels(open_shmup(recorded()).header.game.levels)
    reference = open_shmup(recorded(prediction_reuse=False)).summary
    for other in (unrecorded, reference):
        assert replace(other, decision_ms=None) == replace(summary, decision_ms=None)


def test_decision_times_leave_out_the_first_calls_setup_and_the_game(monkeypatch):
    clock = [0]
    monkeypatch.setattr(time, "thread_time_ns", lambda: clock[0])

    class SlowStarter(Idle):
        def decide(self, observation):
            clock[0] += 2 * 10**6 if clock[0] else 10**10
            return 0

    class SlowGame(CampaignGame):
        def step(self, command):
            clock[0] += 10**9
            return super().step(command)

    took = play_game(SlowGame(CAMPAIGN), SlowStarter(), frames=5).decision_ms
    assert (took.mean, took.p99, took.max) == (2, 2, 2)


@pytest.mark.parametrize("start", [None, 100, 137, 300])
def test_playing_on_from_any_frame_ends_as_the_whole_run_did(start, tmp_path):
    whole = open_shmup(recorded(prediction_reuse=False))
    summary = play_from(whole, tmp_path / "on.mcap", from_frame=start)
    rest = open_shmup(tmp_path / "on.mcap")
    assert rest.first_frame == (start or whole.checkpoint_frames[-1])
    assert summary.state_hash == whole.summary.state_hash
    assert [m.decision for m in rest.messages] == [
        m.decision for m in whole.messages[rest.first_frame :]
    ]
    assert rest.header.pilot.planner == PlannerConfig(prediction_reuse=False)
    assert rest.level_at(rest.last_frame) == 1
    assert verify_shmup(rest).identical


def test_playing_on_records_the_settings_in_effect(tmp_path):
    config = PlannerConfig(without=("tapes",), horizon=24)
    play_from(open_shmup(recorded("idle")), tmp_path / "a.mcap", from_frame=60, frames=5)
    play_from(tmp_path / "a.mcap", tmp_path / "b.mcap", pilot="maneuver", config=config, frames=9)
    taken_over = open_shmup(tmp_path / "b.mcap")
    assert taken_over.header.pilot == PilotInfo("maneuver", config)
    assert taken_over.frame(68).decision[0].frames == 24
    assert verify_shmup(taken_over).identical


def test_a_game_that_fails_leaves_its_frames_behind(tmp_path):
    class Dying(CampaignGame):
        def step(self, command):
            if self.observe().status[0].frame == 70:
                raise UnavailableError("the game died")
            return super().step(command)

    with pytest.raises(UnavailableError):
        record_game(Dying(CAMPAIGN), Reflex(), header_for("reflex"), tmp_path / "run.mcap")
    left = open_shmup(tmp_path / "run.mcap")
    assert (left.last_frame, left.cut, left.summary) == (69, True, None)
    assert verify_shmup(left).identical


@pytest.mark.parametrize("pilot", ["maneuver", "reflex", "idle"])
def test_a_recording_verifies(pilot):
    recording = open_shmup(recorded(pilot))
    result = verify_shmup(recording)
    assert (result.identical, result.notes) == (True, ())
    assert result.result == replace(recording.summary, decision_ms=None)


def test_work_counters_and_timings_may_differ():
    other_work = at_frame(9, decision_ms=99.0, work=lambda work: replace(work, group_queries=1))
    assert verify_shmup(open_shmup(rewritten(recorded(), frames=other_work))).identical


def with_level(**changes):
    def edit(header):
        levels = (replace(header.game.levels[0], **changes), *header.game.levels[1:])
        return replace(header, game=replace(header.game, levels=levels))

    return edit


def with_horizon(header):
    return replace(header, pilot=PilotInfo("maneuver", PlannerConfig(horizon=47)))


@pytest.mark.parametrize(
    ("edits", "frame", "field"),
    [
        ({"frames": at_frame(60, command=lambda command: command ^ LEFT)}, 60, "command"),
        ({"frames": at_frame(61, ship=lambda ship: replace(ship, lives=9))}, 61, "ship.lives"),
        ({"frames": at_frame(3, decision=lambda d: replace(d, target=9))}, 3, "decision.target"),
        ({"frames": at_frame(4, events=(GameEvent("hit", 1, 1, 0, 0),))}, 4, "events"),
        ({"frames": at_frame(5, terrain=pack(bytes(28 * 16)))}, 5, "terrain[14].blocked"),
        ({"checkpoints": at_frame(50, game=pack(b"x"))}, 50, "checkpoint.game.length"),
        ({"checkpoints": at_frame(50, pilot=pack(b"x"))}, 50, "checkpoint.pilot.length"),
        ({"summary": lambda summary: replace(summary, score=1)}, None, "summary.score"),
        ({"header": with_level(waves=skirmish().waves[1:])}, 0, "bodies.length"),
        ({"header": with_horizon}, 0, "decision.frames"),
    ],
)
def test_verify_names_the_first_frame_and_field_that_differ(edits, frame, field):
    recording = open_shmup(rewritten(recorded(), **edits))
    found = verify_shmup(recording).first_difference
    assert (found.frame, found.field) == (recording.last_frame if frame is None else frame, field)


def test_an_unknown_pilot_is_verified_by_its_inputs(tmp_path):
    class Weaving(Idle):
        def decide(self, observation):
            return LEFT if observation.status[0].frame % 20 < 10 else RIGHT

    out = tmp_path / "run.mcap"
    record_game(CampaignGame(CAMPAIGN), Weaving(), header_for("inputs"), out, frames=60)
    result = verify_shmup(open_shmup(out))
    assert (result.identical, result.game_rerun, result.pilot_rerun) == (True, True, False)
    assert "repeats the recorded inputs" in result.notes[0]
    changed = open_shmup(rewritten(out.read_bytes(), frames=at_frame(30, command=0)))
    assert verify_shmup(changed).first_difference.field == "status.pending[0]"
    with pytest.raises(InputError, match="cannot fly on"):
        play_from(out, tmp_path / "on.mcap")


def test_a_game_that_cannot_be_saved_or_rerun_has_only_its_pilot_verified(tmp_path, monkeypatch):
    class Outside(CampaignGame):
        def snapshot(self):
            return None

    out = tmp_path / "run.mcap"
    record_game(Outside(CAMPAIGN), Reflex(), header_for("reflex"), out, frames=60)
    with pytest.raises(UnavailableError, match="no checkpoint of its game"):
        play_from(out, tmp_path / "on.mcap")
    monkeypatch.setattr(verify, "open_game", lambda info: None)
    result = verify_shmup(open_shmup(out))
    assert (result.identical, result.game_rerun, result.result) == (True, False, None)
    assert "only the pilot" in result.notes[0]
    changed = open_shmup(rewritten(out.read_bytes(), frames=at_frame(30, command=0)))
    assert verify_shmup(changed).first_difference.frame == 30


@pytest.mark.parametrize("page", ["autopilot.md", "reference/shmup-files.md"])
def test_the_examples_in_the_docs_run(page, capsys):
    text = (Path(__file__).parents[3] / "docs" / page).read_text(encoding="utf-8")
    for block in text.split("```python")[1:]:
        exec(block.partition("```")[0], {})
    assert capsys.readouterr().out

"""The models of players."""

from itertools import groupby

import pytest

from pilotlab.shmup.bulletml.parser import load_pattern
from pilotlab.shmup.lab.playtest.runner import ArenaRunner
from pilotlab.shmup.pilot.players import SKILLS, Player
from pilotlab.shmup.play.arena import ArenaGame
from pilotlab.shmup.play.arena_info import Arena
from pilotlab.shmup.play.campaign import play_levels
from pilotlab.shmup.play.recording import open_shmup
from pilotlab.shmup.play.replay import bring_pilot
from pilotlab.shmup.play.verify import verify_shmup
from tests.shmup.bulletml.samples import document, fire, wait


def arena(name):
    return Arena(name=name, pattern=load_pattern(name).text)


def commands(name, arena):
    game, player, pressed = ArenaGame(arena), Player(name), []
    while not game.outcome:
        pressed.append(player.decide(game.observe()))
        game.step(pressed[-1])
    return pressed


@pytest.mark.parametrize("name", SKILLS)
def test_an_input_is_kept_for_its_hold(name):
    pressed = commands(name, arena("pincer"))
    holds = [len(list(run)) for _, run in groupby(pressed)]
    assert min(holds[:-1]) >= SKILLS[name].hold_frames
    assert len(holds) > 5
    assert ArenaRunner(arena("pincer")).fly_player(name, 0) in (len(pressed) - 1, len(pressed))


@pytest.mark.parametrize("name", SKILLS)
def test_a_shot_is_answered_only_after_the_reaction_time(name):
    calm, shot = (
        commands(name, Arena(name="", pattern=document(top), frames=130))
        for top in ("", wait(50) + fire(0, 7, kind="aim"))
    )
    first_change = next(frame for frame, command in enumerate(shot) if command != calm[frame])
    assert first_change >= 51 + SKILLS[name].reaction_frames
    assert len(shot) == 130


def test_more_skill_survives_longer():
    benches = [ArenaRunner(arena(name)) for name in ("pincer", "fireworks")]
    novice, skilled, expert = (
        sum(bench.fly_player(name, seed) for bench in benches for seed in range(5))
        for name in SKILLS
    )
    assert novice < skilled <= expert


def test_a_model_flies_a_level_and_can_be_run_again_from_a_checkpoint(tmp_path):
    assert play_levels("shallows", tmp_path / "a.mcap", pilot="expert", frames=400).lives_lost == 0
    recording, player = open_shmup(tmp_path / "a.mcap"), Player("expert")
    check = verify_shmup(recording)
    assert (check.identical, check.pilot_rerun) == (True, True)
    bring_pilot(player, recording, 333)
    for frame in recording.frames(333):
        assert player.decide(frame.observation) == frame.message.command

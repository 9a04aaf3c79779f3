"""What the planner foresees, against what the game then does."""

import random
from itertools import chain

import numpy as np
import pytest

from pilotlab.kernel.structs import table
from pilotlab.shmup.lab.profile import STAGES
from pilotlab.shmup.pilot.decide import Memory
from pilotlab.shmup.pilot.decision import CRUSH, DecisionStage
from pilotlab.shmup.pilot.planner import Planner
from pilotlab.shmup.pilot.search import MOVES
from pilotlab.shmup.rules.observation import FIRE, Kind, Motion
from pilotlab.shmup.world.game import Game
from pilotlab.shmup.world.state import Happening
from tests.naive.shmup_paths import GUESSED, ONE
from tests.shmup.pilot.scenes import Scene, game_of, track_of


def moments(level, every):
    """Copies of a game in play, in which nothing more enters and the scroll goes on."""
    game, pilot = game_of(level), Planner()
    spawns = game.stages[0].spawns.copy()
    spawns["camera_y"] = -1
    stage = game.stages[0]._replace(spawns=spawns)
    while not game.outcome:
        observation = game.observe()
        camera = observation.status[0].camera
        scrolling = camera.y - camera.stop > 80 * ONE
        if observation.status[0].frame % every == 0 and scrolling:
            copy = Game([stage])
            copy.restore(game.snapshot())
            yield copy
        game.step(pilot.decide(observation))


def judged(observation, inputs):
    """The planner after checking `inputs` as its retained plan, with combat."""
    status, memory = observation.status[0], table(Memory)
    memory[0].run, memory[0].frame, memory[0].fighting = status.run, status.frame - 1, True
    memory[0].frames, memory[0].inputs[1 : len(inputs) + 1] = len(inputs) + 1, inputs
    planner = Planner()
    planner.restore(memory.tobytes())
    for name, stage in STAGES.items():
        if name != "search":
            stage(planner, observation)
    return planner


def is_guessing(planner):
    tapes = planner.forecast.interpreter.tapes
    return any(
        GUESSED in tapes.slots[slot].states["mode"] for slot in tapes.kept[: tapes.kept_count]
    )


@pytest.mark.parametrize("level", ["foundry", "gauntlet", "warrens", "citadel"])
def test_a_random_maneuver_goes_as_validation_said(level):
    dice, contacts, safe, kills = random.Random(level), 0, 0, 0
    for game in moments(level, 13):
        observation = game.observe()
        moves = [int(dice.choice(MOVES)) | FIRE for _ in range(16)]
        inputs = [int(observation.status[0].pending[0]), *np.repeat(moves, 6).tolist()]
        planner = judged(observation, inputs)
        if is_guessing(planner):
            continue
        verdict, trial = planner.decision.maneuver.verdict, planner.states[0].trial
        happened, contact = [], 0
        for frame in range(1, planner.forecast.span + 1):
            events = game.step(inputs[frame])
            happened += events.tolist()
            if {Happening.HIT, Happening.CRUSHED} & set(events["happening"].tolist()):
                contact = frame
                break
            ship = game.status.ship
            assert (ship.x, ship.y) == (trial.path.x[frame - 1], trial.path.y[frame - 1])
        assert verdict.contact_frame == contact, f"from frame {observation.status[0].frame}"
        contacts += contact > 0
        if not contact:
            safe += 1
            kills += verdict.destroyed
            known = set(observation.bodies["id"].tolist())
            assert (verdict.destroyed, verdict.tiles_broken, verdict.collected) == (
                sum(what == Happening.KILL for what, *_ in happened),
                sum(amount for what, _, amount, *_ in happened if what == Happening.TILES_BROKEN),
                sum(what == Happening.PICKUP and body in known for what, body, *_ in happened),
            )
    assert min(contacts, safe, kills) > 5


def test_tracks_are_where_the_bodies_go():
    checked = set()
    for game in chain(moments("gauntlet", 101), moments("citadel", 101)):
        observation, planner = game.observe(), Planner()
        planner.decide(observation)
        if is_guessing(planner):
            continue
        tracks = {
            int(body.id): track_of(planner, index)
            for index, body in enumerate(observation.bodies)
            if planner.forecast.tracks[index].selected and body.motion != Motion.HOMING
        }
        run = int(game.status.run)
        for frame in range(1, planner.forecast.span + 1):
            game.step(0)
            for body in game.observe().bodies if game.status.run == run and frame > 1 else ():
                if body.id in tracks and observation.status[0].ship.y < 180 * ONE:
                    assert tracks[body.id][frame] == (body.x, body.y)
                    checked.add(int(body.motion))
    assert checked == set(Motion) - {Motion.HOMING}


def test_a_missing_command_is_foreseen_along_the_tangent():
    scene, planner = Scene(), Planner()
    body = scene.add_scripted(50, 50, [], rate=3)
    body.path.phase, body.path.delta = 64 * ONE, 5 * ONE
    planner.decide(scene.observe())
    assert track_of(planner, 0)[:3] == [(x * ONE, 50 * ONE) for x in (50, 53, 56)]


def test_contact_that_cannot_be_escaped_is_reported_as_such():
    scene, planner = Scene(), Planner()
    scene.add(160, 144, half=400, kind=Kind.SHOT, damage=4)
    planner.decide(scene.observe())
    verdict = planner.decision.maneuver.verdict
    assert planner.decision.stage == DecisionStage.EVASION
    assert (verdict.verified, verdict.contact_frame, verdict.contact_id) == (0, 1, 1)


def test_observed_terrain_is_authoritative():
    scene, planner = Scene(ship=(160, 180)), Planner()
    scene.draw(*[""] * 12)
    planner.decide(scene.observe())
    assert planner.decision.maneuver.verdict.verified
    scene.advance()
    scene.terrain[-3].blocked = 2**20 - 1
    planner.decide(scene.observe())
    assert planner.decision.maneuver.verdict.contact_id == CRUSH


def test_a_bullet_that_would_pass_between_two_frames_counts_only_when_swept():
    for swept in (0, 1):
        scene, planner = Scene(scroll=0), Planner()
        scene.status.setup.swept = swept
        scene.add(160, 120, half=2, kind=Kind.BULLET, vy=50 * ONE, is_round=True)
        planner.decide(scene.observe())
        assert planner.decision.maneuver.verdict.contact_frame == swept


def test_a_plan_counts_on_combat_only_when_nothing_else_is_safe():
    scene, planner = Scene(ship=(168, 170), scroll=0), Planner()
    scene.draw(*["#" * 10 + " " + "#" * 9] * 12)
    scene.add(168, 40, health=1, vy=4 * ONE)
    planner.decide(scene.observe())
    verdict = planner.decision.maneuver.verdict
    assert (planner.decision.stage, verdict.verified, verdict.destroyed) == (
        DecisionStage.COMBAT,
        1,
        1,
    )

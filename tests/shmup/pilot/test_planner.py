"""The pilots in closed loop."""

from collections import Counter

import numpy as np
import pytest

from pilotlab.core.errors import InputError
from pilotlab.kernel.structs import table
from pilotlab.shmup.lab.profile import STAGES
from pilotlab.shmup.pilot.baselines import Idle, Reflex
from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.pilot.decision import FRAMES, DecisionStage, Mission
from pilotlab.shmup.pilot.navigation import DEAD_END
from pilotlab.shmup.pilot.planner import Planner
from pilotlab.shmup.rules.observation import BUY, FIRE, LEFT, RIGHT, Body, Kind
from pilotlab.shmup.world.compile import compile_level
from pilotlab.shmup.world.game import Game
from pilotlab.shmup.world.generate import generate_level
from pilotlab.shmup.world.load import level_names
from pilotlab.shmup.world.state import Happening, Outcome
from tests.naive.shmup_paths import ONE
from tests.shmup.pilot.scenes import Scene, game_of


def finished(game, pilot):
    while not game.outcome:
        game.step(pilot.decide(game.observe()))
    return game


def test_the_autopilot_clears_the_five_levels_in_a_row_and_uses_every_mission():
    game, planner = game_of(*level_names()), Planner()
    decisions, happened = planner.states["decision"], Counter()
    missions, stages = Counter(), Counter()
    while not game.outcome:
        happened.update(game.step(planner.decide(game.observe()))["happening"].tolist())
        missions[decisions["mission"][0]] += 1
        stages[decisions["stage"][0]] += 1
    assert (game.outcome, game.progress.lives_lost) == (Outcome.CLEARED, 0)
    assert set(missions) == {mission for mission in Mission if mission < Mission.HUNT}
    assert stages[DecisionStage.RETAINED] > stages[DecisionStage.SEARCH] > 0
    assert min(happened[Happening.PURCHASE], happened[Happening.TILES_BROKEN]) > 0
    assert happened[Happening.PICKUP] > 30


def test_generated_levels_tell_the_pilots_apart():
    """benchmarks/bench_autopilot.py flies a hundred."""
    stages = [compile_level(generate_level(seed)) for seed in range(1000, 1005)]
    for stage in stages:
        game = finished(Game([stage]), Planner())
        assert (game.outcome, game.progress.lives_lost) == (Outcome.CLEARED, 0)
        assert finished(Game([stage]), Idle()).outcome != Outcome.CLEARED
    assert sum(finished(Game([stage]), Reflex()).progress.lives_lost > 0 for stage in stages) >= 4


def test_a_restored_pair_goes_on_as_the_original_does():
    game, planner = game_of("foundry"), Planner()
    for _ in range(700):
        game.step(planner.decide(game.observe()))
    twin, twin_planner = game_of("foundry", seed=5), Planner(PlannerConfig(prediction_reuse=False))
    twin.restore(game.snapshot())
    twin_planner.restore(planner.snapshot())
    assert finished(twin, twin_planner).state_hash() == finished(game, planner).state_hash()


def test_the_stages_make_exactly_one_decision():
    game, whole, staged = game_of("gauntlet"), Planner(), Planner()
    for _ in range(300):
        observation = game.observe()
        game.step(whole.decide(observation))
        for stage in STAGES.values():
            stage(staged, observation)
        assert staged.decision.tobytes() == whole.decision.tobytes()
        assert staged.work.tobytes() == whole.work.tobytes()


def test_the_search_keeps_to_its_budget():
    scene, planner = Scene(), Planner(PlannerConfig(budget=2000))
    scene.add(160, 144, half=400, damage=1)
    planner.decide(scene.observe())
    assert 2000 <= planner.work.simulated_frames <= 2000 + 4 * FRAMES


def test_the_move_changes_no_more_often_than_allowed():
    game, planner = game_of("shallows"), Planner(PlannerConfig(hold_frames=4))
    commands = []
    for _ in range(600):
        commands.append(planner.decide(game.observe()) % BUY)
        game.step(commands[-1])
    changes = np.flatnonzero(np.diff(commands))[1:]
    assert len(changes) > 20
    assert set(np.diff(changes) % 4) == {0}


FORK = ["#########           ", *["#        #          "] * 6, *[""] * 5]


def test_navigation_marks_a_dead_end_and_the_ship_leaves_its_mouth():
    scene, planner = Scene(ship=(80, 170)), Planner()
    scene.draw(*FORK)
    planner.decide(scene.observe())
    chart = planner.states[0].trial.chart
    dead = chart.cells["loss"][21:27, :20] >= DEAD_END
    assert dead[:, :10].all()
    assert not dead[:, 10:].any()
    assert planner.decision.path_x[planner.decision.frames - 1] > 160 * ONE


def test_rows_of_the_same_tiles_are_built_once():
    scene, planner = Scene(), Planner()
    scene.draw(*["##                ##"] * 6, *["####            ####"] * 6)
    planner.decide(scene.observe())
    assert (planner.work.navigation_row_builds, planner.work.navigation_row_hits) == (3, 29)


def test_a_pickup_is_fetched_and_credited():
    scene, planner = Scene(), Planner()
    scene.add(220, 90, kind=Kind.CASH, damage=0, rides=True)
    planner.decide(scene.observe())
    decision = planner.decision
    assert (decision.mission, decision.target) == (Mission.COLLECT, 1)
    assert decision.maneuver.verdict.collected == 1


@pytest.mark.parametrize(("x", "side"), [(156, RIGHT), (164, LEFT)])
def test_reflex_fires_and_steps_aside(x, side):
    scene = Scene()
    scene.add(x, 100, half=2, kind=Kind.SHOT, vy=6 * ONE)
    assert Reflex().decide(scene.observe()) & (FIRE | LEFT | RIGHT) == FIRE | side


def test_bad_settings_and_oversized_observations_are_refused():
    with pytest.raises(InputError, match="did you mean 'tapes'"):
        PlannerConfig(without=("tape",))
    with pytest.raises(InputError, match="horizon: must be between"):
        PlannerConfig(horizon=500)
    with pytest.raises(InputError, match="1,024 bodies"):
        Planner().decide(Scene().observe()._replace(bodies=table(Body, 1025)))

"""Levels that a person might write, unlike any bundled or generated one."""

import pytest

from pilotlab.shmup.pilot.planner import Planner
from pilotlab.shmup.world.level import Enemy, Part, Wave
from pilotlab.shmup.world.state import Outcome
from tests.shmup.world.scenes import park, scene


def frames_to_clear(game):
    planner = Planner()
    while not game.outcome:
        game.step(planner.decide(game.observe()))
    assert (game.outcome, game.progress.damage, game.progress.lives_lost) == (Outcome.CLEARED, 0, 0)
    return game.status.frame


def drawn(*lines, bottom):
    return {(bottom + row, 0): line for row, line in enumerate(reversed(lines))}


@pytest.mark.parametrize(
    ("parts", "tiles"),
    [
        ((Part("plate", 14, 22),), {}),
        ((Part("plate", 0, 50),), {}),
        ((), {(14, 8): "####"}),
    ],
    ids=["half covered by armour", "wholly covered by armour", "behind a pillar"],
)
def test_a_covered_core_is_shot_from_where_it_can_be_hit(parts, tiles):
    enemies = {
        "boss": Enemy(size=(28, 24), health=10, core=True, parts=parts),
        "plate": Enemy(size=(40, 10), armoured=True),
    }
    waves, paths = (Wave(20, "boss", "stay", offset=(0, -30)),), {"stay": park(160, 70)}
    assert frames_to_clear(scene(tiles, 20, enemies=enemies, waves=waves, paths=paths)) < 600


def test_a_dead_end_of_many_screens_is_not_entered():
    lanes = ["..............#....."] * 100
    frames_to_clear(scene(drawn("###############.....", *lanes, bottom=16), 130))


def test_a_way_that_doubles_back_is_flown():
    bend = drawn(
        "###.################",
        "###.##.....#########",
        "###.##.##..#########",
        "###....##..#########",
        "#########..#########",
        bottom=17,
    )
    frames_to_clear(scene(bend, 40))

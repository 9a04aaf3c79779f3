"""The proof's open cells must hold every position that a ship can really reach."""

import random

import numpy as np
import pytest

from pilotlab.kernel.structs import table
from pilotlab.shmup.lab.playtest.refuge import Finding, Proof, close_refuges, new_grids
from pilotlab.shmup.lab.playtest.runner import ArenaRunner
from pilotlab.shmup.pilot.players import MOVES
from pilotlab.shmup.play.arena import ArenaGame
from pilotlab.shmup.play.arena_frame import play_frame
from pilotlab.shmup.play.arena_info import Arena, ArenaRules
from pilotlab.shmup.play.arena_log import pack_log
from pilotlab.shmup.rules.fixed import ONE
from tests.shmup.bulletml.samples import fire, wait
from tests.shmup.lab.playtest.walls import wall

FRAMES = 9


def crowded_arena(dice):
    """A small field, so that the edges matter, and slow and fast bullets of many sizes."""
    rules = ArenaRules(
        field_px=(32, 36),
        margin_px=dice.uniform(0, 5),
        ship_speed_px=dice.choice([4, dice.uniform(1, 9)]),
        fast_diagonals=dice.random() < 0.3,
        ship_shape=dice.choice(["circle", "box"]),
        bullet_shape=dice.choice(["circle", "box"]),
        ship_radius_px=dice.uniform(0, 2),
    )
    rows = []
    for number in range(1, 14):
        first, radius, speed = dice.randrange(1, FRAMES), dice.uniform(1, 4), dice.choice([2, 25])
        x, y, vx, vy = (*(dice.uniform(0, 34) for _ in "xy"), *(dice.uniform(-1, 1) for _ in "xy"))
        for age in range(3):
            place = x + (age - 1) * vx * speed, y + (age - 1) * vy * speed
            rows.append((first + age, number, *(round(ONE * each) for each in (*place, radius))))
    return Arena(name="crowd", log=pack_log(*zip(*rows, strict=True)), rules=rules, frames=FRAMES)


@pytest.mark.parametrize("seed", range(12))
def test_no_reachable_position_is_ever_closed(seed):
    dice = random.Random(seed)
    game, cell = ArenaGame(crowded_arena(dice)), dice.choice([ONE // 4, ONE])
    status = game.run.flights[0].status
    setup, ship = status.setup, status.ship
    places = [(ship.x, ship.y)]
    for frame in range(FRAMES):
        reached = set()
        for x, y in dice.sample(places, min(len(places), 30)):
            for move in MOVES.tolist():
                ship.x, ship.y, status.frame = x, y, frame
                if play_frame(game.course, game.run, move, 0) >= 0:
                    reached.add((ship.x, ship.y))
        places = sorted(reached)
        proofs = table(Proof)
        proofs["cell"] = cell
        spans = setup.max_y - setup.min_y, setup.max_x - setup.min_x
        grids = new_grids(*(span // cell + 1 for span in spans))
        found = close_refuges(proofs, game.course, game.new_run(), grids, frame + 1, 2**60)
        assert found == Finding.OPEN or not places
        for x, y in places:
            assert grids.open[(y - setup.min_y) // cell, (x - setup.min_x) // cell]
    assert found == Finding.CLOSED or not grids.open.all()


@pytest.mark.parametrize(("radius_px", "closed"), [(5, False), (5.75, True)])
def test_a_gap_closes_just_above_the_size_that_fits(radius_px, closed):
    rules = ArenaRules(ship_radius_px=radius_px)
    runner = ArenaRunner(Arena(name="", pattern=wall((160, 164, 168), 20), rules=rules, frames=50))
    assert (runner.prove(0.5, 50, 2**60) is not None) == closed
    assert (runner.search(np.zeros(50, np.uint8), radius_px, 10**6).inputs is None) == closed


def test_a_gap_too_far_to_reach_is_closed_and_aim_ends_a_proof():
    def closing(pattern, **rules):
        arena = Arena(name="", pattern=pattern, rules=ArenaRules(**rules), frames=50)
        return ArenaRunner(arena).prove(1, 50, 2**60)

    # The wall starts at y = 100 in frame 21, and passes y = 476 in 19 more.
    far_gap = wall((8, 12, 16, 20), 20)
    assert closing(far_gap) is None
    assert closing(far_gap, ship_speed_px=3).frame == 21 + 19
    assert closing(wall((), 20, fire(0, 1, kind="aim"))) is None
    late = fire(0, 0.1, wait(45) + fire(0, 1, kind="aim"))
    assert closing(wall((), 20, late)).frame == 21 + 19

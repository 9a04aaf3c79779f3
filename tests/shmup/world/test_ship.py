"""The ship, the camera, lives and the shop, against figures worked out by hand."""

from itertools import pairwise

import pytest

from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import BUY, DOWN, FIRE, LEFT, RIGHT, UP, Kind, Ware
from pilotlab.shmup.world.compile import compile_level
from pilotlab.shmup.world.game import Game
from pilotlab.shmup.world.level import Enemy, Field, Pickups, Prices, Ship, Wave
from pilotlab.shmup.world.state import Happening, Outcome
from tests.shmup.world.scenes import (
    SHIP_X,
    SHIP_Y,
    bodies,
    level_with,
    park,
    places,
    play,
    scene,
    ship_at,
)


def test_an_input_takes_effect_a_frame_later():
    game = scene()
    game.step(UP)
    assert (ship_at(game), game.status.pending[0]) == ((SHIP_X, SHIP_Y), UP)
    game.step(0)
    assert ship_at(game) == (SHIP_X, SHIP_Y - 3)


def test_drift_builds_and_decays():
    game, xs = scene(), []
    for command in [RIGHT] * 8 + [0] * 8:
        game.step(command)
        xs.append(ship_at(game)[0])
    building, decaying = [3.25, 3.5, 3.75, 4, 4.25, 4.5, 4.5, 4.5], [1.25, 1, 0.75, 0.5, 0.25, 0, 0]
    assert [after - before for before, after in pairwise(xs)] == building + decaying


@pytest.mark.parametrize(
    ("command", "place"),
    [(LEFT | UP, (6, 6)), (RIGHT | DOWN, (314, 186)), (LEFT | RIGHT | UP | DOWN, (SHIP_X, SHIP_Y))],
)
def test_the_hull_stays_on_the_screen(command, place):
    game = scene()
    play(game, 60, command)
    assert ship_at(game) == place


@pytest.mark.parametrize(("command", "x"), [(LEFT, 8 * 16 + 6), (RIGHT, 13 * 16 - 6)])
def test_a_wall_stops_the_hull_and_its_drift(command, x):
    game = scene({(row, column): "#" for row in range(9) for column in (7, 13)})
    assert play(game, 20, command) == []
    assert (ship_at(game)[0], game.status.ship.drift) == (x, 0)


def test_a_wall_carries_the_ship_down_and_crushes_it():
    game = scene({(4, 9): "###"})
    against = 2 * 16 - 8 - 6
    play(game, against + 10)
    assert ship_at(game) == (SHIP_X, SHIP_Y + 10)
    assert play(game, 192 - SHIP_Y - 10) == []
    assert play(game, 1) == [(Happening.CRUSHED, 1)]
    assert (game.status.ship.lives, ship_at(game)) == (2, (SHIP_X, SHIP_Y))


@pytest.mark.parametrize(("frames", "back"), [(40, 13), (400, 48)])
def test_the_camera_reverses_a_quarter_of_the_new_ground_up_to_a_limit(frames, back):
    game, behind = scene(), []
    play(game, frames)
    for _ in range(100):
        game.step(DOWN)
        behind.append((game.status.camera.y - game.status.camera.furthest) / ONE)
    assert max(behind) == back


def test_reversing_cannot_hold_up_the_level():
    game = scene(rows=20)
    while not game.outcome:
        game.step(DOWN)
    assert game.outcome == Outcome.CLEARED


def test_one_bolt_every_eight_frames():
    game = scene()
    play(game, 12, FIRE)
    assert places(game, Kind.BOLT) == [(SHIP_X, SHIP_Y - 100), (SHIP_X, SHIP_Y - 20)]


def test_a_bolt_breaks_one_layer_and_no_solid_tile():
    game = scene({(8, 9): "%%%", (9, 9): "%%%", (10, 9): "###"})
    assert play(game, 40, FIRE) == [(Happening.TILES_BROKEN, 1)] * 2
    assert game.observe().terrain["blocked"][::-1][8:11].tolist() == [5 << 9, 5 << 9, 7 << 9]


def test_contact_hurts_again_after_the_grace_until_the_last_life_is_lost():
    game = scene(
        enemies={"rock": Enemy(damage=16)},
        paths={"p": park(SHIP_X, SHIP_Y)},
        waves=(Wave(0, "rock", "p", speed=64),),
    )
    assert play(game, 14) == [(Happening.HIT, 16)]
    assert play(game, 1) == [(Happening.HIT, 16)]
    assert game.status.ship.shield == 39 - 32
    assert play(game, 12) == [(Happening.HIT, 16), (Happening.SHOT_DOWN, 1)]
    assert play(game, 54)[-1] == (Happening.LEVEL_END, Outcome.GAME_OVER)
    with pytest.raises(ValueError, match="over"):
        game.step(0)


def test_a_new_life_starts_at_the_last_checkpoint_with_the_map_as_it_was():
    game = scene({(14, 3): "@", (18, 10): "%", (20, 9): "###", (3, 10): "$"})
    first_run, events = game.status.run, []
    while game.status.ship.lives == 3:
        events += play(game, 1, FIRE)
    assert {(Happening.CHECKPOINT, 1), (Happening.TILES_BROKEN, 1)} < set(events)
    x, y = ship_at(game)
    assert (x, y + game.status.camera.y / ONE) == (3.5 * 16, (60 - 14.5) * 16)
    assert (game.status.run, game.status.ship.cash) == (first_run + 1, 50)
    assert game.observe().terrain.tolist() == game.stages[0].terrain.tolist()


def test_pickups_give_what_they_hold_up_to_the_ships_limits():
    column = {(row, 10): symbol for row, symbol in enumerate("^^$+", 3)}
    game = scene(column, ship=Ship(max_power=2))
    game.status.ship.shield = 30
    assert len(play(game, 80)) == 4
    ship = game.status.ship
    assert (ship.power, ship.cash, ship.shield, len(game.observe().bodies)) == (2, 50, 39, 0)


def shopping(cash, ware, frames=30, **tables):
    game = scene({(3, 10): "$", (6, 10): "&"}, pickups=Pickups(cash=cash), **tables)
    game.status.ship.shield = 1
    assert Happening.PURCHASE not in dict(play(game, 40, BUY * ware))
    play(game, frames, BUY * ware)
    return game.status


def test_the_shop_sells_while_cash_lasts():
    ship = shopping(900, Ware.WEAPON).ship
    assert (ship.power, ship.cash) == (3, 100)


def test_the_shop_sells_nothing_that_is_of_no_use():
    status = shopping(1000, Ware.ENGINE)
    ship = status.ship
    assert (ship.speed_x / ONE, ship.speed_y / ONE, ship.cash) == (7, 5, 400)
    assert status.prices.tolist() == [0, 400, 0, 150]
    ship = shopping(1000, Ware.SHIELD).ship
    assert (ship.shield, ship.cash) == (39, 850)
    assert shopping(1000, Ware.WEAPON, prices=Prices(weapon=0)).ship.power == 1


def test_a_level_ends_at_its_top_and_the_next_takes_over_the_ship():
    stage = compile_level(level_with({(3, 10): "$", (4, 10): "^"}, rows=20))
    game = Game([stage, stage])
    assert play(game, 8 * 16)[-1] == (Happening.LEVEL_END, Outcome.CLEARED)
    assert (game.level, game.outcome, len(bodies(game, Kind.CASH))) == (1, Outcome.PLAYING, 1)
    play(game, 8 * 16)
    ship = game.status.ship
    assert (game.outcome, game.status.frame, ship.cash, ship.power) == (
        Outcome.CLEARED,
        256,
        100,
        3,
    )


def test_time_runs_out():
    assert play(scene(field=Field(time_limit=5)), 5) == [(Happening.LEVEL_END, Outcome.TIME_UP)]


def test_the_field_and_the_ship_are_settings():
    field = Field(width=160, height=240, tile=8, scroll_speed=0.5)
    game = scene(field=field, ship=Ship((6, 6), (2,), (2.5,), bolt_speed=6))
    play(game, 11, UP)
    assert ship_at(game) == (84, 240 - 20 - 25)
    assert game.status.camera.y / ONE == 60 * 8 - 240 - 5.5

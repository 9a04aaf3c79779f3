"""The arena as a game."""

import numpy as np
import pytest

from pilotlab.core.errors import InputError
from pilotlab.shmup.bulletml.arena import arena_conditions
from pilotlab.shmup.bulletml.interpreter import advance
from pilotlab.shmup.bulletml.parser import load_pattern
from pilotlab.shmup.play.arena import ArenaGame
from pilotlab.shmup.play.arena_frame import play_frame
from pilotlab.shmup.play.arena_info import Arena, ArenaRules
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import DOWN, FOCUS, LEFT, MAX_BODIES, RIGHT, UP
from pilotlab.shmup.world.state import Happening, Outcome
from tests.shmup.bulletml.samples import document, fire, repeat, wait


def game_of(pattern, frames=300, **rules):
    return ArenaGame(Arena(name="test", pattern=pattern, frames=frames, rules=ArenaRules(**rules)))


def finish(game, command=0):
    """Returns the last frame's events."""
    while not game.outcome:
        events = game.step(command)
    return events


@pytest.mark.parametrize("name", ["pincer", "fireworks"])
def test_bullets_fly_as_in_a_trace(name):
    game = game_of(load_pattern(name).text, bullet_radius_px=0.125, ship_radius_px=0)
    pool = game.new_run().pool
    for _ in range(150):
        game.step(0)
        advance(game.course.program, pool, arena_conditions())
    bodies = game.observe().bodies
    inside = np.isin(bodies["id"], pool.live["id"])
    assert bodies["x"][inside] / ONE == pytest.approx(pool.live["x"], abs=1e-4)
    leaving = bodies[~inside]
    assert ((abs(leaving["x"] / ONE - 160) > 160) | (abs(leaving["y"] / ONE - 240) > 240)).all()


@pytest.mark.parametrize(
    ("command", "rules", "place"),
    [
        (LEFT, {}, (120, 400)),
        (RIGHT | FOCUS, {"focus_speed_px": 1}, (170, 400)),
        (RIGHT | FOCUS, {"focus_speed_px": 0}, (200, 400)),
        (LEFT | UP, {}, (160 - 40 / 2**0.5, 400 - 40 / 2**0.5)),
        (LEFT | UP, {"fast_diagonals": True}, (120, 360)),
        (DOWN, {"field_px": (100, 120), "margin_px": 7}, (50, 113)),
    ],
)
def test_the_ship_moves_by_the_rules(command, rules, place):
    game = game_of(document(""), frames=10, **rules)
    last = finish(game, command)[-1]
    assert (last.x / ONE, last.y / ONE) == pytest.approx(place, abs=1e-3)
    assert game.outcome == Outcome.CLEARED


@pytest.mark.parametrize(("beside_px", "hit"), [(4.99, True), (5, False)])
def test_a_bullet_hits_between_frames_and_as_it_leaves(beside_px, hit):
    game = game_of(document(fire(180, 200)), frames=5, start_px=(160 + beside_px, 470))
    events = finish(game)
    assert (events[0].happening == Happening.HIT) == hit == bool(game.totals().lives_lost)


def test_the_gap_is_that_of_the_nearest_bullet_however_fast_it_comes():
    spray = repeat(20, fire("360 * $rand", "1 + 60 * $rand * $rand"))
    game = game_of(document(repeat(200, spray + wait(1))), bullet_radius_px=3, ship_radius_px=2)
    flight, hits = game.run.flights[0], 0
    ship = flight.status.ship
    for frame in range(200):
        before = complex(ship.x, ship.y)
        gap = play_frame(game.course, game.run, UP if frame % 100 < 60 else DOWN, 50 * ONE)
        shots = game.run.shots[1 : flight.count]
        starts = shots["before_x"] + 1j * shots["before_y"] - before
        moves = shots["x"] + 1j * shots["y"] - complex(ship.x, ship.y) - starts
        shares = (-(starts * moves.conj()).real / np.maximum(abs(moves), 1) ** 2).clip(0, 1)
        nearest_px = abs(starts + shares * moves).min() / ONE
        assert gap / ONE == pytest.approx(min(nearest_px - 5, 50), abs=0.01)
        hits += gap < 0
    assert hits > 10


def test_an_observation_holds_the_nearest_bullets():
    ring = repeat(3000, fire(0.12, "0.2 + $rand", kind="sequence"))
    game = game_of(document(fire(0) + ring))
    for _ in range(60):
        game.step(0)
    bodies, live = game.observe().bodies, game.run.pool.live
    distances = np.maximum(abs(live["x"] - 160), abs(live["y"] - 400))
    shown = np.isin(live["id"], bodies["id"])
    assert len(bodies) == shown.sum() == MAX_BODIES
    assert distances[shown].max() <= distances[~shown].min() + 1
    assert (np.diff(bodies["id"]) > 0).all()


def test_a_snapshot_restores_the_game_or_is_refused():
    game, other = (game_of(load_pattern("pincer").text) for _ in range(2))
    for _ in range(80):
        game.step(LEFT)
    snapshot = game.snapshot()
    other.restore(snapshot)
    assert other.observe().bodies.tobytes() == game.observe().bodies.tobytes()
    assert finish(game).tobytes() == finish(other).tobytes()
    assert game.state_hash() == other.state_hash()
    for damaged in (b"", snapshot[:-1], game_of(document(""), margin_px=9).snapshot()):
        with pytest.raises(InputError):
            other.restore(damaged)

"""Small levels for one rule at a time. The ship starts at (168, 152), in row 2 and column 10."""

from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.world.compile import compile_level
from pilotlab.shmup.world.game import Game
from pilotlab.shmup.world.level import Curve, Delay, Jump, Label, Level, Origin
from pilotlab.shmup.world.state import Happening

SHIP_X, SHIP_Y = 168, 152


def level_with(tiles=None, rows=60, **tables):
    """`tiles` maps (row, column) to the symbols that stand from there to the right."""
    lines = [["."] * 20 for _ in range(rows)]
    for (row, column), symbols in {(2, 10): "@", **(tiles or {})}.items():
        lines[row][column : column + len(symbols)] = symbols
    return Level(format=1, name="scene", map="\n".join(map("".join, lines[::-1])), **tables)


def scene(tiles=None, rows=60, seed=0, **tables):
    return Game([compile_level(level_with(tiles, rows, **tables))], seed)


def park(x, y):
    """A path from 40 pixels above the screen, straight down to a place where it stays."""
    return Origin(x, -40), Curve(y + 40, 180), Label("stay"), Delay(100), Jump("stay")


def play(game, frames, command=0):
    """Returns the events as (happening, amount)."""
    events = [event for _ in range(frames) for event in game.step(command)]
    return [(Happening(event.happening), event.amount) for event in events]


def bodies(game, kind):
    found = game.observe().bodies
    return found[found["kind"] == kind]


def places(game, kind):
    return [(body.x / ONE, body.y / ONE) for body in bodies(game, kind)]


def ship_at(game):
    return game.status.ship.x / ONE, game.status.ship.y / ONE


def play_until(game, kind, command=0):
    """Returns the first body of a kind, in the frame in which it appears."""
    for _ in range(1000):
        if len(found := bodies(game, kind)):
            return found[0]
        game.step(command)
    raise AssertionError(f"no {kind.name} appeared")

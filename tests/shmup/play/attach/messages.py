"""Messages for a plain game, with changes."""

from pilotlab.shmup.play.attach.game import AttachedGame
from pilotlab.shmup.play.attach.protocol import as_text, parse

FIELD = {"left": 0, "top": 0, "right": 200, "bottom": 240}
SHIP = {"w": 8, "h": 8, "speed": 3}


def hello(**more):
    return {"pilotlab": "hello", "version": 1, "field": FIELD, "ship": SHIP, **more}


def frame(*bodies, x=100, y=200, **more):
    return {"pilotlab": "frame", "ship": {"x": x, "y": y}, "bodies": list(bodies), **more}


def body(name, x, y, **more):
    return {"id": name, "x": x, "y": y, **({} if "r" in more else {"w": 6, "h": 6}), **more}


def observations(opening, *frames):
    game, seen = AttachedGame(parse(as_text(opening))), []
    for each in frames:
        game.take(parse(as_text(each)))
        seen.append(game.observe())
        game.step(0)
    return seen

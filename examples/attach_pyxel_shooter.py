"""Let pilotlab fly 09_shooter, which comes with Pyxel (`pip install pyxel`), as it is.

pilotlab shmup attach --out shooter.mcap -- python examples/attach_pyxel_shooter.py [--seed N]

It tells nothing of the gun but that each shot takes a press: the autopilot learns the rest, and
how the enemies zigzag.
"""

import argparse
import json
import runpy
import sys
from functools import partial
from itertools import count
from pathlib import Path

import pyxel

GAME = Path(pyxel.__file__).parent / "examples/09_shooter.py"
KEYS = {
    "left": pyxel.KEY_LEFT,
    "right": pyxel.KEY_RIGHT,
    "up": pyxel.KEY_UP,
    "down": pyxel.KEY_DOWN,
}
HELLO = {
    "version": 2,
    "name": "Pyxel Shooter",
    "fps": 30,
    "field": {"left": 0, "top": 0, "right": 120, "bottom": 160},
    "ship": {"w": 8, "h": 8, "speed": 2, "gun": {"speed": 4, "reload_frames": 2, "tap": True}},
}
serials = count()


def send(kind, **fields):
    print(json.dumps({"pilotlab": kind, **fields}), flush=True)


def box(thing, **more):
    name = vars(thing).setdefault("serial", next(serials))
    x, y = thing.x + thing.w / 2, thing.y + thing.h / 2
    return {"id": name, "x": x, "y": y, "w": thing.w, "h": thing.h, **more}


def run(update, draw):
    """In place of Pyxel's main loop."""
    app, game = update.__self__, update.__globals__
    pyxel.rseed(options.seed)
    app.scene = game["SCENE_PLAY"]
    send("hello", **HELLO)
    for frame in count():
        hull = box(app.player)
        bodies = [box(enemy, health=1) for enemy in game["enemies"]]
        bodies += [box(shot, kind="own_shot") for shot in game["bullets"]]
        send("frame", ship={"x": hull["x"], "y": hull["y"]}, bodies=bodies, score=app.score)
        answer = json.loads(sys.stdin.readline() or '{"stop": true}')
        if answer["stop"]:
            return
        pyxel.frame_count = frame
        pyxel.btn = {key for name, key in KEYS.items() if answer[name]}.__contains__
        pyxel.btnp = ({pyxel.KEY_SPACE} if answer["fire"] else set()).__contains__
        update()
        if app.scene != game["SCENE_PLAY"]:
            return send("end", outcome="game_over", score=app.score)


parser = argparse.ArgumentParser()
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()
pyxel.init, pyxel.run = partial(pyxel.init, headless=True), run
runpy.run_path(str(GAME))

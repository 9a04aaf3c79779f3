"""Let pilotlab fly Mega Wing, which comes with Pyxel (`pip install pyxel`), as it is.

pilotlab shmup attach --out wing.mcap -- python examples/attach_mega_wing.py [--seed N] [--show]
"""

import argparse
import json
import runpy
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import pyxel

APP = Path(pyxel.__file__).parent / "examples/apps/mega_wing.pyxapp"
KEYS = {
    "left": pyxel.KEY_LEFT,
    "right": pyxel.KEY_RIGHT,
    "up": pyxel.KEY_UP,
    "down": pyxel.KEY_DOWN,
    "fire": pyxel.KEY_SPACE,
}
HELLO = {
    "version": 1,
    "name": "Mega Wing",
    "fps": 30,
    "field": {"left": 0, "top": 0, "right": 120, "bottom": 160},
    "ship": {
        "w": 5,
        "h": 5,
        "speed": 2,
        "range": {"left": 3.5, "top": 3.5, "right": 115.5, "bottom": 155.5},
        "gun": {"speed": 5, "reload_frames": 6},
    },
}


def send(kind, **fields):
    print(json.dumps({"pilotlab": kind, **fields}), flush=True)


def box(thing, **more):
    left, top, right, bottom = thing.hit_area
    x, y = thing.x + (left + right) / 2, thing.y + (top + bottom) / 2
    return {"id": id(thing), "x": x, "y": y, "w": right - left, "h": bottom - top, **more}


def bodies(game):
    for enemy in game.enemies:
        yield box(enemy, health=enemy.armor + 1)
    for kind, shots in (("bullet", game.enemy_bullets), ("own_shot", game.player_bullets)):
        for shot in shots:
            yield box(shot, kind=kind, vx=shot.vx, vy=shot.vy)


def run(update, draw):
    """In place of Pyxel's main loop."""
    game = update.__self__
    pyxel.rseed(options.seed)
    game.change_scene(game.SCENE_PLAY)
    send("hello", **HELLO)
    while game.player:
        hull = box(game.player)
        ship = {"x": hull["x"], "y": hull["y"]}
        send("frame", ship=ship, bodies=list(bodies(game)), score=game.score)
        answer = json.loads(sys.stdin.readline() or '{"stop": true}')
        if answer["stop"]:
            return
        pyxel.btn = {key for name, key in KEYS.items() if answer[name]}.__contains__
        update()
        if options.show:
            draw()
            pyxel.flip()
    send("end", outcome="game_over", score=game.score)


parser = argparse.ArgumentParser()
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--show", action="store_true", help="in a window, at the game's own speed")
options = parser.parse_args()
pyxel.init, pyxel.run = partial(pyxel.init, headless=not options.show), run
with TemporaryDirectory(ignore_cleanup_errors=True) as folder, ZipFile(APP) as app:
    app.extractall(folder)
    runpy.run_path(f"{folder}/mega_wing/mega_wing.py")

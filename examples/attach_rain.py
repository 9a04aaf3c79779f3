"""The smallest game that pilotlab can fly: a ship dodges falling drops."""

import json
import random
import sys


def send(kind, **fields):
    print(json.dumps({"pilotlab": kind, **fields}), flush=True)


field = {"left": 0, "top": 0, "right": 200, "bottom": 240}
send("hello", version=2, name="Rain", field=field, ship={"w": 8, "h": 8, "speed": 3})
x, y, drops, dice = 100, 200, [], random.Random(1)
for frame in range(600):
    send("frame", ship={"x": x, "y": y}, bodies=drops)
    keys = json.loads(sys.stdin.readline() or '{"stop": true}')
    if keys["stop"]:
        sys.exit()
    x = min(max(x + 3 * (keys["right"] - keys["left"]), 4), 196)
    y = min(max(y + 3 * (keys["down"] - keys["up"]), 4), 236)
    drops = [{**drop, "y": drop["y"] + 3} for drop in drops if drop["y"] < 250]
    if frame % 2 == 0:
        drops.append({"id": frame, "x": dice.uniform(0, 200), "y": -5, "w": 6, "h": 6})
    if any(abs(drop["x"] - x) < 7 and abs(drop["y"] - y) < 7 for drop in drops):
        send("end", outcome="game_over")
        sys.exit()
send("end", outcome="cleared")

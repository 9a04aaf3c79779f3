"""What an attached frame with 500 bodies costs, beside the decision in it.

A frame is all that pilotlab does from the game's line of JSON to the answer: reading, tracking,
deciding and recording. Each game is played once, and its lines are then sent again under the
clock, so that the game's own work neither counts nor empties the processor's caches.
"""

import json
import random
import tempfile
import time
from pathlib import Path

from pilotlab.shmup import Autopilot

BODIES, FRAMES, WIDTH, HEIGHT = 500, 500, 384, 448
# The bullets' shape, and how many of the bodies are enemies for the ship to shoot.
GAMES = {
    "round bullets and 12 enemies": ({"r": 2}, 12),
    "square bullets and 12 enemies": ({"w": 4, "h": 4}, 12),
    "round bullets alone": ({"r": 2}, 0),
    "square bullets alone": ({"w": 4, "h": 4}, 0),
}


def line(kind, **fields):
    return json.dumps({"pilotlab": kind, **fields}).encode()


def lines_of(shape, enemies):
    """All fall at random slants. What leaves the field or is shot comes in again at the top."""
    dice, x, y, shots = random.Random(0), WIDTH / 2, 380, []

    def entering(number, y):
        more = {"r": 12, "health": 1} if number % BODIES < enemies else {"kind": "bullet", **shape}
        motion = {"vx": dice.uniform(-1, 1), "vy": dice.uniform(0.5, 2)}
        return {"id": number, "x": dice.uniform(0, WIDTH), "y": y, **motion, **more}

    bodies = [entering(number, dice.uniform(0, HEIGHT)) for number in range(BODIES)]
    field = {"left": 0, "top": 0, "right": WIDTH, "bottom": HEIGHT}
    gun = {"gun": {"speed": 10, "reload_frames": 4}} if enemies else {}
    lines = [line("hello", version=2, field=field, ship={"speed": 3, **shape, **gun})]
    with Autopilot() as autopilot:
        autopilot.send(lines[0])
        for frame in range(FRAMES):
            shown = shots + bodies[: BODIES - len(shots)]
            lines.append(line("frame", ship={"x": x, "y": y}, bodies=shown))
            keys = autopilot.send(lines[-1])
            x = min(max(x + 3 * (keys["right"] - keys["left"]), 2), WIDTH - 2)
            y = min(max(y + 3 * (keys["down"] - keys["up"]), 2), HEIGHT - 2)
            shots = [shot | {"y": shot["y"] - 10} for shot in shots if shot["y"] > 10]
            if enemies and keys["fire"] and frame % 4 == 0:
                shots.append({"id": -frame - 1, "kind": "own_shot", "x": x, "y": y, "r": 2})
            for place, body in enumerate(bodies):
                body["x"], body["y"] = body["x"] + body["vx"], body["y"] + body["vy"]
                hit = place < enemies and any(
                    abs(shot["x"] - body["x"]) < 14 > abs(shot["y"] - body["y"]) for shot in shots
                )
                if hit or body["y"] > HEIGHT or not 0 < body["x"] < WIDTH:
                    bodies[place] = entering(body["id"] + BODIES, 0)
    return lines


def timed(lines, out):
    """CPU milliseconds of a frame, and of its decision. The first frame opens the file."""
    with Autopilot(out, force=True) as autopilot:
        for text in lines[:2]:
            autopilot.send(text)
        start = time.process_time()
        for text in lines[2:]:
            autopilot.send(text)
        frame_ms = (time.process_time() - start) * 1e3 / (len(lines) - 2)
    return frame_ms, autopilot.summary.decision_ms.mean


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, game in GAMES.items():
            lines = lines_of(*game)
            for how, out in (("recorded", Path(folder, "run.mcap")), ("not recorded", None)):
                frame_ms, decision_ms = timed(lines, out)
                print(
                    f"{name + ', ' + how:44} a frame {frame_ms:.2f} ms, its decision"
                    f" {decision_ms:.2f} ms: {frame_ms / decision_ms:.2f} times"
                )


if __name__ == "__main__":
    main()

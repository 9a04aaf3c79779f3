"""Recordings to look at."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from PIL import ImageColor

from pilotlab.kernel.structs import table
from pilotlab.shmup.pilot.baselines import Idle
from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.play.campaign import play_levels
from pilotlab.shmup.play.loop import record_game
from pilotlab.shmup.play.messages import Attached, Header, PilotInfo, Totals
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import MAX_BODIES, Body, Kind, Observation, Row, Status
from pilotlab.shmup.world.level import Curve, Delay, End, Enemy, Origin, Wave
from pilotlab.shmup.world.state import Event, Outcome
from tests.shmup.world.scenes import level_with

# Frames of `parade`.
EMPTY, OFFSCREEN, SWARM, EVERYTHING = 3, 20, 90, 140


def _bytes_of(record):
    with tempfile.TemporaryDirectory() as folder:
        record(Path(folder, "run.mcap"))
        return Path(folder, "run.mcap").read_bytes()


@cache
def parade(pilot="maneuver", prediction_reuse=True):
    """A lurker above the screen, a swarm, and a chain. A ship that idles is hit, then crushed."""
    tiles = {(row, 0): "##" for row in range(30)} | {(4, 10): "$", (6, 10): "M", (9, 9): "%%%"}
    level = level_with(
        tiles,
        rows=30,
        enemies={"fly": Enemy(armoured=True), "mine": Enemy(symbol="M")},
        paths={
            "lurk": (Origin(40, -60), Delay(90), End()),
            "arc": (Origin(60, -20), Curve(200, 170, turn=-90), Curve(400, turn=10), End()),
            "dive": (Origin(280, -20), Curve(500, 185, turn=20), End()),
        },
        waves=(
            Wave(13, "fly", "lurk"),
            Wave(16, "fly", "arc", count=6, delay=12, speed=2),
            Wave(19, "fly", "dive", count=5, chain=True, speed=3),
        ),
    )
    config = PlannerConfig(prediction_reuse=prediction_reuse) if pilot == "maneuver" else None
    return _bytes_of(lambda out: play_levels(level, out, pilot=pilot, config=config, frames=260))


class Rain:
    """A tall field without terrain, gun or score, and as many bullets as there can be."""

    outcome, frame = Outcome.PLAYING, 0

    def observe(self):
        status, bodies = table(Status), table(Body, MAX_BODIES)
        setup, ship, number = status["setup"], status["ship"], np.arange(MAX_BODIES)
        status["frame"], ship["shield"], ship["lives"] = self.frame, 1, 1
        setup["width"] = setup["max_x"] = 320 * ONE
        setup["height"] = setup["max_y"] = 480 * ONE
        setup["half_width"] = setup["half_height"] = 2 * ONE
        ship["x"], ship["y"], ship["speed_x"], ship["speed_y"] = 160 * ONE, 440 * ONE, ONE, ONE
        bodies["id"], bodies["kind"], bodies["damage"] = number + 1, Kind.BULLET, 1
        bodies["x"] = (5 + number % 32 * 10) * ONE
        bodies["y"], bodies["vy"] = (number // 32 * 10 + self.frame) * ONE, ONE
        bodies["left"] = bodies["top"] = -3 * ONE
        bodies["right"] = bodies["bottom"] = 3 * ONE
        bodies["is_round"] = number % 2
        return Observation(status, bodies, table(Row, 0), np.zeros(0, np.int32))

    def step(self, command):
        self.frame += 1
        return table(Event, 0)

    def totals(self):
        return Totals()

    def snapshot(self):
        return None

    def state_hash(self):
        return str(self.frame)


@cache
def rain(name="Rain"):
    game = Attached(name, 1, (0, 0, 320, 480), "up", 1)
    header = Header(game=game, pilot=PilotInfo("idle"), fps=60)
    return _bytes_of(lambda out: record_game(Rain(), Idle(), header, out, frames=12))


def places_of(pixels, colour, within=20):
    """The x and y of each pixel in a colour."""
    miss = np.abs(pixels[..., :3].astype(int) - ImageColor.getrgb(colour)).max(axis=2)
    return np.argwhere(miss < within)[:, ::-1] + 0.5

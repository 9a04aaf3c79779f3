"""Observations made by hand, and moved on by the naive interpreter."""

import numpy as np

from pilotlab.kernel.structs import table
from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.pilot.planner import Planner
from pilotlab.shmup.rules.observation import Body, Kind, Motion, Observation, Row, Status
from pilotlab.shmup.world.compile import compile_level
from pilotlab.shmup.world.game import Game
from pilotlab.shmup.world.load import load_level
from tests.naive import shmup_paths as naive
from tests.naive.shmup_paths import CURVE, END, ONE, wrap

STRAIGHT_DOWN = [CURVE, 128 * ONE, 0, 0, 10_000, END]


def game_of(*names, seed=0):
    return Game([compile_level(load_level(name)) for name in names], seed)


def reference(**settings):
    return Planner(PlannerConfig(prediction_reuse=False, **settings))


def only(part):
    others = {"formations", "bounds", "tapes", "increments", "clearance"} - {part}
    return Planner(PlannerConfig(without=tuple(others)))


_START = game_of("shallows").observe().status


class Scene:
    """The default field and ship, with no terrain unless it is drawn."""

    def __init__(self, ship=(160, 144), scroll=1):
        self.statuses = table(Status)
        self.statuses[:] = _START
        self.status = self.statuses[0]
        self.status.ship.x, self.status.ship.y = ship[0] * ONE, ship[1] * ONE
        camera = self.status.camera
        camera.y = camera.furthest = 4000 * ONE
        camera.speed, camera.stop = scroll * ONE, 0
        self.all_bodies, self.count = table(Body, 200), 0
        self.terrain, self.words = table(Row, 0), []

    @property
    def bodies(self):
        return self.all_bodies[: self.count]

    def add(self, x, y, half=6, kind=Kind.SWARMER, damage=8, **fields):
        body = self.all_bodies[self.count]
        self.count += 1
        body.id, body.kind, body.damage = self.count, kind, damage
        body.x, body.y = round(x * ONE), round(y * ONE)
        body.left = body.top = -half * ONE
        body.right = body.bottom = half * ONE
        for name, value in fields.items():
            body[name] = value
        return body

    def add_scripted(self, x, y, words=STRAIGHT_DOWN, rate=2, **fields):
        body = self.add(x, y, motion=Motion.SCRIPT, **fields)
        body.script.start, body.script.window, body.script.rate = len(self.words), len(words), rate
        self.words += words
        return body

    def add_chain(self, head, links):
        for _ in range(links):
            ahead = self.bodies[-1]
            x, y = ahead.x / ONE, max(ahead.y / ONE - 3, -32000)
            self.add(x, y, kind=Kind.LINK, motion=Motion.FOLLOW, link=ahead.id, rides=head.rides)

    def draw(self, *rows):
        """The last row given is the bottom of the screen, or of the map."""
        self.terrain = table(Row, 20 + len(rows))
        for row, tiles in zip(self.terrain[20:], rows, strict=True):
            row.blocked = sum(1 << n for n, tile in enumerate(tiles) if tile in "#%")
            row.breakable = sum(1 << n for n, tile in enumerate(tiles) if tile == "%")
        camera = self.status.camera
        camera.y = camera.furthest = (len(self.terrain) - 12) * 16 * ONE

    def observe(self):
        words = np.array(self.words, np.int32)
        return Observation(self.statuses.copy(), self.bodies.copy(), self.terrain.copy(), words)

    def advance(self, draw=0):
        """Moves scripts and followers. The ship stays where it is."""
        scroll = int(self.status.camera.speed)
        self.status.frame += 1
        self.status.camera.y -= scroll
        before = {int(body.id): (int(body.x), int(body.y)) for body in self.bodies}
        for body in self.bodies:
            x, y = before.get(int(body.link if body.motion == Motion.FOLLOW else body.id), (0, 0))
            if body.motion == Motion.SCRIPT:
                path = naive.plain(body.path)
                naive.advance(path, naive.plain(body.script), self.words, draw)
                x, y = x + path.x - int(body.path.x), y + path.y - int(body.path.y)
                for name, value in vars(path).items():
                    body.path[name] = value
            body.x, body.y = wrap(x), wrap(y + scroll * int(body.rides))


def track_of(planner, index):
    track = planner.forecast.tracks[index]
    return list(
        zip(track.x[: track.length].tolist(), track.y[: track.length].tolist(), strict=True)
    )


def outcome(planner, observation):
    """All that may not depend on the mode: the decision, the selection, and the selected tracks."""
    planner.decide(observation)
    selected = np.flatnonzero(planner.forecast.tracks["selected"][: len(observation.bodies)])
    tracks = {int(index): track_of(planner, index) for index in selected}
    work = planner.work
    return tracks, planner.decision.tobytes(), work.navigation_row_builds, work.navigation_row_hits

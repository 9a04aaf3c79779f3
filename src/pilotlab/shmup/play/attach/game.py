"""An outside game as its messages tell of it: observations, events and totals."""

import hashlib
import math
from typing import Any

import numpy as np

from pilotlab.kernel.structs import dtype_of
from pilotlab.shmup.play.attach.bodies import body_table, within_reach
from pilotlab.shmup.play.attach.ground import Ground
from pilotlab.shmup.play.attach.protocol import End, Frame, Hello, Id, Report, ShipNow
from pilotlab.shmup.play.attach.tracker import Tracker
from pilotlab.shmup.play.attach.view import View, fixed_pair
from pilotlab.shmup.play.messages import Attached, Totals
from pilotlab.shmup.rules.observation import FIRE, Kind, Observation
from pilotlab.shmup.world.state import Event, Happening, Outcome

_MAX_COUNT = 2**31 - 1  # in an observation; the totals keep the whole number


class AttachedGame:
    """Call `take` with each message, and `step` with the command that answers a frame."""

    def __init__(self, hello: Hello) -> None:
        self.view, self.outcome = View(hello), Outcome.PLAYING
        field = hello.field
        edges = field.left, field.top, field.right, field.bottom
        self.info = Attached(hello.name, hello.version, edges, hello.facing, self.view.scale)
        self._status = self.view.first_status()
        ship = self._status["ship"]  # kept as a dictionary, which is many times faster to change
        self._ship: dict[str, int] = dict(zip(ship.dtype.names, ship.item(), strict=True))
        self._pending, self._frame = [0] * hello.input_delay, 0
        self._ground, self._tracker = Ground(self.view), Tracker(self.view)
        self._scripts: tuple[int, ...] = ()
        self._observation: Observation | None = None
        self._events: list[tuple[int, ...]] = []
        self._lives_lost = self._damage = self._pickups = self._score = 0
        self._hash = hashlib.sha256()

    def take(self, message: Frame | End) -> Any:
        """Returns the table of Events of the step before it. They are only what the game told."""
        self._events = []
        if message.score is not None:
            self._score = message.score
        if isinstance(message, Frame):
            self._take_frame(message)
        else:
            self.outcome = Outcome[message.outcome.upper()]
            self._report(message, 0, int(self.outcome == Outcome.GAME_OVER))
            self._note(Happening.LEVEL_END, None, self.outcome)
        return np.array(self._events, dtype_of(Event))

    def step(self, command: int) -> None:
        """The game plays the frame itself, and its next message has the events."""
        self._pending.append(command)
        held, ship, gun = self._pending.pop(0), self._ship, self.view.hello.ship.gun
        ship["reload"] = max(ship["reload"] - 1, 0)
        if gun and held & FIRE and ship["reload"] == 0:
            ship["reload"] = gun.reload_frames
        self._frame += 1

    def observe(self) -> Observation:
        assert self._observation is not None
        return self._observation

    def totals(self) -> Totals:
        return Totals(self._lives_lost, self._damage, self._pickups, self._score)

    def snapshot(self) -> None:
        """Its state is the game's own."""

    def state_hash(self) -> str:
        """Of every observation so far."""
        return self._hash.hexdigest()

    def _take_frame(self, frame: Frame) -> None:
        ship, ground = self._ship, self._ground
        at = within_reach(self.view.point(frame.ship.x, frame.ship.y))
        shield, lives = ship["shield"], ship["lives"]
        ship["x"], ship["y"] = fixed_pair(at)
        self._take_ship(frame.ship)
        if self._observation is not None:
            self._report(frame, max(shield - ship["shield"], 0), max(lives - ship["lives"], 0))

        camera = ground.update(frame.camera, frame.terrain)
        self._tracker.update(frame.bodies, ground.moved)
        if frame.scripts is not None:
            self._scripts = frame.scripts
        bodies, words = body_table(self.view, self._tracker, at, ship["power"], self._scripts)
        self._observation = Observation(self._new_status(camera), bodies, ground.terrain, words)
        for part in (self._status, bodies, ground.terrain, words):
            self._hash.update(part.tobytes())

    def _take_ship(self, sent: ShipNow) -> None:
        ship = self._ship
        ship["grace"], ship["power"] = sent.grace, math.ceil(sent.power)
        ship["score"] = min(max(self._score, -_MAX_COUNT), _MAX_COUNT)
        if sent.speed is not None:
            ship["speed_x"], ship["speed_y"] = self.view.speeds(sent.speed)
        for name in ("shield", "lives", "reload"):
            if (value := getattr(sent, name)) is not None:
                ship[name] = math.ceil(value)

    def _new_status(self, camera: tuple[int, ...]) -> Any:
        status = self._status
        status["run"], status["frame"] = min(self._lives_lost, _MAX_COUNT), self._frame
        status["ship"], status["camera"] = tuple(self._ship.values()), camera
        status["pending"][0, : len(self._pending)] = self._pending
        full_shield = status["setup"]["full_shield"]
        full_shield[0] = max(full_shield[0], self._ship["shield"])
        return np.frombuffer(bytearray(status.tobytes()), status.dtype)

    def _report(self, report: Report, damage: int, lives_lost: int) -> None:
        if damage or report.hit_by is not None:
            self._note(Happening.HIT, report.hit_by, damage)
        if lives_lost:
            self._note(Happening.SHOT_DOWN, report.hit_by, lives_lost)
        for name in report.collected:
            self._note(Happening.PICKUP, name, Kind.POWER)
        self._damage += damage
        self._lives_lost += lives_lost
        self._pickups += len(report.collected)

    def _note(self, happening: int, name: Id | None, amount: int) -> None:
        body = None if name is None else self._tracker.known.get(name)
        x, y = self._ship["x"], self._ship["y"]
        self._events.append((happening, body.id if body else 0, amount, x, y))

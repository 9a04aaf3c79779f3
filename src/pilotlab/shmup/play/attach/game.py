"""An outside game as its messages tell of it: observations, events and totals."""

import hashlib
import math
from typing import Any

import numpy as np

from pilotlab.kernel.structs import dtype_of
from pilotlab.shmup.play.attach.answers import Answers
from pilotlab.shmup.play.attach.bodies import add_futures, body_table, kept_bodies, within_reach
from pilotlab.shmup.play.attach.details import Details
from pilotlab.shmup.play.attach.ground import Ground
from pilotlab.shmup.play.attach.protocol import End, Frame, Hello, Id, Report, ShipNow
from pilotlab.shmup.play.attach.scan import SentBodies, sent_bodies
from pilotlab.shmup.play.attach.ship import Declarations
from pilotlab.shmup.play.attach.tracker import Tracker
from pilotlab.shmup.play.attach.view import View, fixed_pair
from pilotlab.shmup.play.messages import Attached, Totals
from pilotlab.shmup.rules.copying import copy_table
from pilotlab.shmup.rules.observation import DOWN, FIRE, LEFT, RIGHT, UP, Kind, Observation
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
        self._declared, self._details = Declarations(self.view, self._status), Details(self.view)
        self._answers, self._held, self._at = Answers(self.view), 0, 0j
        self._range = self._status["setup"][["min_x", "min_y", "max_x", "max_y"]].item()
        self._scripts: tuple[int, ...] = ()
        self._observation: Observation | None = None
        self._events: list[tuple[int, ...]] = []
        self._lives_lost = self._damage = self._pickups = self._score = 0
        self._hash = hashlib.sha256()

    @property
    def notes(self) -> tuple[str, ...]:
        """What seems wrong with the game, in sentences."""
        return tuple(self._answers.notes())

    def take(self, message: Frame | End, bodies: SentBodies | None = None) -> Any:
        """Returns the table of Events of the step before it. They are only what the game told.

        The `bodies` are the frame's, if they were read apart from it.
        """
        self._events = []
        if message.score is not None:
            self._score = message.score
        if isinstance(message, Frame):
            self._take_frame(message, bodies or sent_bodies(message.bodies))
        else:
            self.outcome = Outcome[message.outcome.upper()]
            self._report(message, 0, int(self.outcome == Outcome.GAME_OVER))
            self._note(Happening.LEVEL_END, None, self.outcome)
        return np.array(self._events, dtype_of(Event))

    def pressed(self, command: int) -> int:
        """What the game gets for the next command: a gun that takes taps is released between."""
        gun, last = self._declared.gun, self._pending[-1] if self._pending else self._held
        return command & ~(last & FIRE) if gun and gun.tap else command

    def step(self, command: int) -> None:
        """The game plays the frame itself, and its next message has the events."""
        self._pending.append(self.pressed(command))
        self._held, ship, gun = self._pending.pop(0), self._ship, self._declared.gun
        ship["reload"] = max(ship["reload"] - 1, 0)
        if gun and self._held & FIRE and ship["reload"] == 0:
            ship["reload"] = max(gun.reload_frames, 2 * gun.tap)
        self._frame += 1

    def observe(self) -> Observation:
        assert self._observation is not None
        return self._observation

    def totals(self) -> Totals:
        return Totals(self._lives_lost, self._damage, self._pickups, self._score)

    def snapshot(self) -> None:
        """Its state is the game's own."""

    def state_hash(self) -> str:
        """Of every observation so far. For protocol 1 it has always left their traits out."""
        return self._hash.hexdigest()

    def _take_frame(self, frame: Frame, sent: SentBodies) -> None:
        ship, ground = self._ship, self._ground
        at = within_reach(self.view.point(frame.ship.x, frame.ship.y))
        shield, lives = ship["shield"], ship["lives"]
        move, self._at = 0j if self._observation is None else at - self._at, at
        self._note_answer(move)
        ship["x"], ship["y"] = fixed_pair(at)
        self._take_ship(frame.ship)
        if self._observation is not None:
            self._report(frame, max(shield - ship["shield"], 0), max(lives - ship["lives"], 0))

        camera = ground.update(frame.camera, frame.terrain)
        self._tracker.update(sent, ground.moved)
        if frame.scripts is not None:
            self._scripts = frame.scripts
        kept = kept_bodies(self.view, sent, self._tracker.now, at)
        bodies = body_table(self.view, sent, self._tracker.now, kept, ship["power"])
        words = add_futures(self.view, sent, kept, bodies, at, self._scripts)
        details = self._details.update(sent, self._tracker.now, kept, bodies)
        traits = self._declared.update(frame.ship, self._held, move)
        status = self._new_status(camera)
        self._observation = Observation(status, bodies, ground.terrain, words, traits, details)
        hashed = [status, bodies, ground.terrain, words, details]
        for part in [*hashed, traits] if self.info.protocol > 1 else hashed:
            self._hash.update(b"" if part is None else part.view(np.uint8))

    def _note_answer(self, move: complex) -> None:
        """Call while the ship is as it was before the step."""
        ship, (left, top, right, bottom) = self._ship, self._range
        room = LEFT * (ship["x"] > left) | RIGHT * (ship["x"] < right)
        room |= UP * (ship["y"] > top) | DOWN * (ship["y"] < bottom)
        speeds = ship["speed_x"], ship["speed_y"]
        self._answers.note(0 if ship["grace"] else self._held, move, speeds, room)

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
        return copy_table(status)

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
        body = 0 if name is None else self._tracker.number_of(name)
        x, y = self._ship["x"], self._ship["y"]
        self._events.append((happening, body, amount, x, y))

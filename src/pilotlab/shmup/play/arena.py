"""The arena as a game: one unarmed ship, and the bullets of a pattern or of a log."""

import hashlib
import math
from typing import Any

import numpy as np

from pilotlab.core.errors import InputError
from pilotlab.kernel.exact import cos_sin_deg
from pilotlab.kernel.structs import dtype_of, table
from pilotlab.shmup.bulletml.arena import arena_conditions
from pilotlab.shmup.bulletml.compiler import compile_patterns
from pilotlab.shmup.bulletml.faults import check
from pilotlab.shmup.bulletml.interpreter import start_emitter
from pilotlab.shmup.bulletml.parser import Pattern, parse_pattern
from pilotlab.shmup.bulletml.pool import MAX_BULLETS, new_pool
from pilotlab.shmup.bulletml.storage import pool_from_bytes, pool_to_bytes
from pilotlab.shmup.play.arena_frame import (
    Course,
    Flight,
    Run,
    Shot,
    list_shots,
    play_frame,
    show_bodies,
)
from pilotlab.shmup.play.arena_info import Arena, ArenaRules
from pilotlab.shmup.play.arena_log import unpack_log
from pilotlab.shmup.play.messages import Totals
from pilotlab.shmup.rules.copying import copy_table
from pilotlab.shmup.rules.fixed import FRACTION_BITS, ONE, to_fixed
from pilotlab.shmup.rules.observation import MAX_BODIES, Body, Observation, Row, Status
from pilotlab.shmup.world.state import Event, Happening, Outcome

FPS = 60

_NO_EVENTS = table(Event, 0)


class ArenaGame:
    """`course` and `run` are what the kernels of `arena_frame` take."""

    def __init__(self, arena: Arena, pattern: Pattern | None = None) -> None:
        """A `pattern` runs in place of the arena's own."""
        self.arena, rules = arena, arena.rules
        if pattern is None and arena.pattern is not None:
            pattern = parse_pattern(arena.pattern, arena.name)
        self.compiled = compile_patterns([pattern] if pattern else [])
        radii = [rules.label_radii_px.get(each) for each in self.compiled.labels]
        halves = [to_fixed(rules.bullet_radius_px if each is None else each) for each in radii]
        conditions = arena_conditions(rank=arena.rank, seed=arena.seed)._replace(
            speed_scale=float(rules.speed_scale),
            right=float(rules.field_px[0]),
            bottom=float(rules.field_px[1]),
        )
        log, starts = table(Shot, 0), np.zeros(0, np.int64)
        if arena.log is not None:
            log, starts = unpack_log(arena.log, arena.frames)
        self.course = Course(
            self.compiled.program,
            conditions,
            float(rules.bullet_margin_px or 0),
            rules.repeat_frames,
            np.array(halves, np.int32),
            log,
            starts,
            table(Row, 0),
        )
        self._bodies = table(Body, MAX_BODIES)
        self._take(self.new_run())

    def new_run(self) -> Run:
        """The start, apart from the game's own state."""
        flights, pool = table(Flight), new_pool()
        flights["status"] = _start(self.arena.rules)
        flights["shape"]["is_round"] = self.arena.rules.bullet_shape == "circle"
        x, y = map(float, self.arena.rules.emitter)
        start_emitter(self.course.program, pool, 0, x, y, 0)
        _set_off(pool.live, self.arena.rules)
        run = Run(flights, pool, table(Shot, MAX_BULLETS))
        list_shots(self.course, run)
        return run

    def observe(self) -> Observation:
        count = show_bodies(self.run.flights, self.run.shots, self._bodies)
        status, bodies = copy_table(self._status), copy_table(self._bodies[:count])
        scripts: Any = np.zeros(0, np.int32)
        return Observation(status, bodies, self.course.terrain, scripts)

    def step(self, command: int) -> Any:
        """Play a frame, in which this command acts. Returns its table of Events."""
        if self.outcome != Outcome.PLAYING:
            raise ValueError("the game is over")
        happenings = []
        if play_frame(self.course, self.run, command, 0) < 0:
            check(self.compiled, self.run.pool)
            self._ship["shield"] = self._ship["lives"] = 0
            shot_id = self.run.shots[self.run.flights[0].nearest].id
            happenings += [(Happening.HIT, shot_id, 1), (Happening.SHOT_DOWN, 0, 1)]
        elif self._frame[0] < self.arena.frames:
            return _NO_EVENTS
        self._judge()
        happenings.append((Happening.LEVEL_END, 0, self.outcome))
        place = self._ship[0]["x"], self._ship[0]["y"]
        return np.array([(*each, *place) for each in happenings], dtype_of(Event))

    def totals(self) -> Totals:
        lost = int(self.outcome == Outcome.GAME_OVER)
        return Totals(lives_lost=lost, damage=lost)

    def snapshot(self) -> bytes:
        return bytes(self._status.tobytes()) + pool_to_bytes(self.run.pool)

    def restore(self, snapshot: bytes) -> None:
        size = dtype_of(Status).itemsize
        pool = pool_from_bytes(snapshot[size:], self.compiled)
        status = np.frombuffer(snapshot, dtype_of(Status), 1)
        if status["setup"] != self._status["setup"] or status["frame"] < 0:
            raise InputError("the game's snapshot does not fit its arena")
        self._status[:] = status
        self._take(self.run._replace(pool=pool))
        list_shots(self.course, self.run)

    def state_hash(self) -> str:
        return hashlib.sha256(self.snapshot()).hexdigest()

    def _take(self, run: Run) -> None:
        self.run = run
        flights: Any = run.flights
        self._status = flights["status"]
        self._ship, self._frame = self._status["ship"], self._status["frame"]
        self._judge()

    def _judge(self) -> None:
        self.outcome = Outcome.PLAYING if self._frame[0] < self.arena.frames else Outcome.CLEARED
        if self._ship["lives"][0] == 0:
            self.outcome = Outcome.GAME_OVER


def _set_off(emitters: Any, rules: ArenaRules) -> None:
    cos, sin = cos_sin_deg(rules.emitter_direction_deg)
    emitters["direction_deg"] = rules.emitter_direction_deg
    emitters["heading_x"], emitters["heading_y"] = sin, -cos
    emitters["speed"] = rules.emitter_speed or 0


def _start(rules: ArenaRules) -> Any:
    status = table(Status)
    setup, ship = status["setup"], status["ship"]
    (width, height), margin = rules.field_px, rules.margin_px
    values = {
        "width": width,
        "height": height,
        "min_x": margin,
        "min_y": margin,
        "max_x": width - margin,
        "max_y": height - margin,
        "half_width": rules.ship_radius_px,
        "half_height": rules.ship_radius_px,
        "slant": 1 if rules.fast_diagonals else math.sqrt(0.5),
        "focus": (rules.focus_speed_px or 0) / rules.ship_speed_px,
    }
    for name, value in values.items():
        setup[name] = to_fixed(value)
    setup["tile_bits"] = FRACTION_BITS + 4
    setup["is_round"], setup["swept"], setup["full_shield"] = rules.ship_shape == "circle", 1, 1
    ship["x"], ship["y"] = map(to_fixed, rules.start)
    ship["speed_x"] = ship["speed_y"] = round(rules.ship_speed_px * ONE)
    ship["shield"] = ship["lives"] = status["run"] = 1
    return status

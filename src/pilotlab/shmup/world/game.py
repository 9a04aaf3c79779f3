"""The running game: one level or several in a row, with snapshot and restore."""

import hashlib
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from pilotlab.core.errors import InputError
from pilotlab.kernel.streams import stream_key
from pilotlab.kernel.structs import dtype_of, table
from pilotlab.shmup.bulletml.faults import check
from pilotlab.shmup.bulletml.pool import Pool, new_pool
from pilotlab.shmup.bulletml.storage import pool_from_bytes, pool_to_bytes
from pilotlab.shmup.rules.copying import copy_table
from pilotlab.shmup.rules.observation import MAX_BODIES, Body, Observation, Row, Status
from pilotlab.shmup.world.barrage import run_patterns
from pilotlab.shmup.world.frame import begin_level, play_frame
from pilotlab.shmup.world.state import MAX_WAVES, CompiledLevel, Gunner, Outcome, Progress, World

RULES_VERSION = 1

_CARRIED = ("power", "engine", "lives", "cash", "score")


class GameSnapshot(msgspec.Struct, frozen=True, omit_defaults=True):
    """The whole state between two frames. It holds bytes, so nothing can change it."""

    level: int
    status: bytes
    progress: bytes
    bodies: bytes
    terrain: bytes
    gunners: bytes = b""  # these two only in a level with patterns
    pool: bytes = b""


class Game:
    """A game of compiled levels in a row, which you `observe` and `step` until its `outcome`.

    Lives, upgrades, cash and score carry over; the shield starts full.
    """

    def __init__(self, stages: Sequence[CompiledLevel], seed: int = 0) -> None:
        self.stages = tuple(stages)
        self._plain_stages = [stage._replace(patterns=None) for stage in stages]
        self.outcome = Outcome.PLAYING
        self._pool: Pool | None = None
        self._worlds = table(World)
        # Views into the world, made once: looking a field up costs more than a frame does.
        self._status, self._progress = self._worlds["status"], self._worlds["progress"]
        self._bodies, self._events = self._worlds["bodies"][0], self._worlds["events"][0]
        self._body_count = self._progress["body_count"]
        self._event_count = self._worlds["event_count"]
        self._gunners = self._worlds["gunners"][0]
        self._gunner_count = self._worlds["gunner_count"]

        self._progress["key"] = stream_key(seed, "shmup") >> 1
        self._progress["next_id"] = 1
        self._status["ship"] = self.stages[0].start[0].ship
        self._begin(0)

    @property
    def status(self) -> Any:
        return self._status[0]

    @property
    def progress(self) -> Any:
        return self._progress[0]

    def observe(self) -> Observation:
        """Copies, so that a pilot can neither change the game nor see it change."""
        bodies = self._bodies[: self._body_count[0]]
        scripts: Any = np.array(self.stages[self.level].scripts)
        return Observation(
            copy_table(self._status), copy_table(bodies), copy_table(self._terrain), scripts
        )

    def step(self, command: int) -> Any:
        """Play a frame, in which the previous command acts. Returns its table of Events."""
        if self.outcome != Outcome.PLAYING:
            raise ValueError("the game is over")
        if self._pool and (patterns := self.stages[self.level].patterns):
            run_patterns(self._worlds, patterns.compiled.program, self._pool, patterns.terms)
            check(patterns.compiled, self._pool)
        outcome = play_frame(self._worlds, self._terrain, self._plain_stages[self.level], command)
        events = copy_table(self._events[: self._event_count[0]])
        if outcome == Outcome.CLEARED and self.level + 1 < len(self.stages):
            self._begin(self.level + 1)
        elif outcome:
            self.outcome = Outcome(outcome)
        return events

    def snapshot(self) -> GameSnapshot:
        parts = (self._status, self._progress, self._bodies[: self._body_count[0]], self._terrain)
        saved = [part.tobytes() for part in parts]
        if self._pool:
            saved += self._gunners[: self._gunner_count[0]].tobytes(), pool_to_bytes(self._pool)
        return GameSnapshot(self.level, *saved)

    def restore(self, snapshot: GameSnapshot) -> None:
        """Raises InputError, and changes nothing, if the snapshot does not fit these levels."""
        _require(0 <= snapshot.level < len(self.stages), "level")
        stage = self.stages[snapshot.level]
        status = _unpack(snapshot.status, Status, 1, "status")
        progress = _unpack(snapshot.progress, Progress, 1, "progress")
        bodies = _unpack(snapshot.bodies, Body, int(progress[0].body_count), "bodies")
        terrain = _unpack(snapshot.terrain, Row, len(stage.terrain), "terrain")
        _check_indices(stage, status[0], progress[0], bodies)
        count = min(len(snapshot.gunners) // dtype_of(Gunner).itemsize, MAX_BODIES)
        gunners = _unpack(snapshot.gunners, Gunner, count, "gunners")
        pool = stage.patterns and pool_from_bytes(snapshot.pool, stage.patterns.compiled)

        self.level, self._terrain = snapshot.level, terrain
        self._status[:], self._progress[:], self._bodies[: len(bodies)] = status, progress, bodies
        self._pool, self._gunner_count[0], self._gunners[:count] = pool, count, gunners
        self.outcome = Outcome(self.progress.outcome)

    def state_hash(self) -> str:
        return hashlib.sha256(msgspec.msgpack.encode(self.snapshot())).hexdigest()

    def _begin(self, level: int) -> None:
        stage = self.stages[level]
        before = self._status.copy()
        self.level = level
        self._terrain = copy_table(stage.terrain)
        self._status[:] = stage.start
        for name in _CARRIED:
            self._status["ship"][name] = before["ship"][name]
        self._status[["run", "frame"]] = before[["run", "frame"]]
        self._progress[["outcome", "level_frames", "checkpoint"]] = 0
        self._pool = stage.patterns and new_pool()
        begin_level(self._worlds, self._plain_stages[level])


def _unpack(data: bytes, struct: type, count: int, name: str) -> Any:
    _require(len(data) == count * dtype_of(struct).itemsize, name)
    return np.frombuffer(bytearray(data), dtype_of(struct))


def _check_indices(stage: CompiledLevel, status: Any, progress: Any, bodies: Any) -> None:
    """All that a kernel indexes or shifts by unchecked. The path interpreter checks for itself."""
    _require(status.setup == stage.start[0].setup, "settings")
    _require(0 <= status.ship.engine < stage.terms[0].tiers, "speed tier")
    _require(0 <= progress.outcome < len(Outcome), "outcome")
    _require(0 <= progress.next_spawn <= len(stage.spawns), "next spawn")
    _require(0 <= progress.checkpoint < len(stage.checkpoints), "checkpoint")
    _require(len(bodies) <= MAX_BODIES, "bodies")
    _require(((bodies["wave"] >= 0) & (bodies["wave"] <= MAX_WAVES)).all(), "waves")


def _require(fits: bool, name: str) -> None:
    if not fits:
        raise InputError(f"the game's snapshot does not fit its level ({name})")

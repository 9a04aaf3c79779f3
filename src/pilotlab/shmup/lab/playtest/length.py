"""How long a pattern or a log is judged for, and whether a run of that length has tested it."""

from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from pilotlab.shmup.bulletml.loops import one_turn
from pilotlab.shmup.lab.playtest.results import Ending
from pilotlab.shmup.lab.playtest.runner import ArenaRunner, Inputs
from pilotlab.shmup.play.arena_info import MAX_ARENA_FRAMES, Arena
from pilotlab.shmup.play.arena_log import MAX_LOG_ROWS, pack_log
from pilotlab.shmup.rules.fixed import ONE

ENDLESS_FRAMES = 1200  # after one whole turn of the loops

_NO_INPUTS: Inputs = np.zeros(0, np.uint8)
_SEQUEL_WORK = 100_000_000
_SEQUEL_FRAMES = 1200


class Stop(NamedTuple):
    """How things stand where a run stops."""

    ending: Ending
    needed_frames: int | None = None  # for its bullets to go, where that is known to be more


class PatternLength:
    """Aimed bullets last longer for some paths than for others, so each run is followed up."""

    def __init__(self, arena: Arena) -> None:
        self._whole = ArenaRunner(arena)
        turn = one_turn(self._whole.pattern)
        self._turn = ArenaRunner(arena, turn) if turn else None

    def default_frames(self) -> int:
        sequels = [self._whole.follow(_NO_INPUTS)]
        if sequels[0].is_over and sequels[0].aims:
            sequels += (self._whole.follow(_NO_INPUTS, at) for at in self._whole.corners())
        if all(sequel.is_over for sequel in sequels):
            return int(max(sequel.frames for sequel in sequels))
        if self._turn and (turn := self._turn.follow(_NO_INPUTS)).is_over:
            return int(min(turn.frames + ENDLESS_FRAMES, MAX_ARENA_FRAMES))
        return MAX_ARENA_FRAMES

    def stop(self, inputs: Inputs) -> Stop:
        frames, sequel = len(inputs), self._whole.follow(inputs)
        if sequel.is_over and sequel.frames <= frames:
            return Stop("ended")
        needed = int(sequel.frames) if sequel.is_over else None
        if self._turn is None:
            is_spent = sequel.is_over and sequel.last_shot < frames and sequel.last_hit < frames
            return Stop("ended" if is_spent else "cut_short", needed)
        turn = self._turn.follow(inputs)
        is_tested = (
            turn.is_over
            and turn.last_shot < frames
            and _can_go_on(self._turn, inputs, int(turn.frames))
        )
        return Stop("endless" if is_tested else "cut_short", needed)


class LogLength:
    """A log may stop while its bullets are in flight. Then there must be a way past them."""

    def __init__(self, arena: Arena, frames: int) -> None:
        self._arena, self._frames = arena, frames

    def default_frames(self) -> int:
        return self._frames

    def stop(self, inputs: Inputs) -> Stop:
        if len(inputs) < self._frames:
            return Stop("cut_short", self._frames)
        inputs, arena = inputs[: self._frames], replace(self._arena, frames=self._frames)
        runner = ArenaRunner(arena)
        shots = runner.shots_after(inputs)
        shots = shots[(shots["half"] > 0) & ((shots["vx"] != 0) | (shots["vy"] != 0))]
        if not len(shots):
            return Stop("ended")
        last, frames = runner.fly(inputs)[-1], min(MAX_LOG_ROWS // len(shots), _SEQUEL_FRAMES)
        margin, sides = arena.rules.margin_px, np.array(arena.rules.field_px)
        x, y = np.clip([last["x"] / ONE, last["y"] / ONE], margin, sides - margin).tolist()
        rules = replace(arena.rules, start_px=(x, y))
        sequel = Arena(name=arena.name, log=_flying_on(shots, frames), rules=rules, frames=frames)
        return Stop("ended" if _can_go_on(ArenaRunner(sequel), _NO_INPUTS, frames) else "cut_short")


def _can_go_on(runner: ArenaRunner, inputs: Inputs, frames: int) -> bool:
    if frames <= len(inputs):
        return True
    inputs, radius_px = np.pad(inputs, (0, frames - len(inputs))), runner.arena.rules.ship_radius_px
    return runner.lasting(frames).search(inputs, radius_px, _SEQUEL_WORK).inputs is not None


def _flying_on(shots: Any, frames: int) -> bytes:
    """A log in which these shots keep their velocities, up to twice the largest field away."""
    steps, ids = np.meshgrid(np.arange(frames), np.arange(len(shots)))
    x, y = (shots[axis][ids] + steps * shots[f"v{axis}"][ids] for axis in "xy")
    near = np.maximum(abs(x), abs(y)) < 4096 * ONE
    return pack_log(*(column[near] for column in (steps, ids + 1, x, y, shots["half"][ids])))

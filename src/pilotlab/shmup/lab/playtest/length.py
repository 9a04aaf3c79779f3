"""How long a pattern or a log is judged for, and whether a run of that length has tested it."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from pilotlab.shmup.bulletml.loops import one_turn
from pilotlab.shmup.lab.playtest.results import Ending
from pilotlab.shmup.lab.playtest.runner import ArenaRunner, Attempt, Inputs
from pilotlab.shmup.play.arena_info import MAX_ARENA_FRAMES, Arena
from pilotlab.shmup.play.arena_log import MAX_LOG_ROWS, pack_log
from pilotlab.shmup.rules.fixed import ONE

ENDLESS_FRAMES = 1200  # after one whole turn of the loops

_NO_INPUTS: Inputs = np.zeros(0, np.uint8)
_SEQUEL_WORK = 100_000_000
_LEAD_FRAMES = 240  # past the frame in which a search was stuck, to leave room for a proof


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
        """An endless pattern may grow. So a search flies on, and the run takes in what stops it."""
        frames, horizon = self._frames
        if self._stuck_frame is None:
            return frames
        return max(frames, min(self._stuck_frame + _LEAD_FRAMES, horizon))

    def has_way_through(self, inputs: Inputs) -> bool:
        """Whether a search that starts from these inputs survives its usual length."""
        return _seek(self._whole, inputs, min(self._frames)).inputs is not None

    def has_way_on(self, inputs: Inputs) -> bool:
        """The same, for as long as it can be run."""
        if self._stuck_frame is None:
            return True
        return _seek(self._whole, inputs, self._frames[1]).inputs is not None

    def stop(self, inputs: Inputs) -> Stop:
        frames, sequel = len(inputs), self._whole.follow(inputs)
        if sequel.is_over and sequel.frames <= frames:
            return Stop("ended")
        needed = int(sequel.frames) if sequel.is_over else None
        if self._turn is None:
            is_spent = sequel.is_over and sequel.last_shot < frames and sequel.last_hit < frames
            return Stop("ended" if is_spent else "cut_short", needed)
        turn = self._turn.follow(inputs)
        rest, end = (self._whole, needed) if needed else (self._turn, int(turn.frames))
        is_tested = (
            turn.is_over
            and turn.last_shot < frames
            and (end <= frames or _seek(rest, inputs, end).inputs is not None)
        )
        return Stop("endless" if is_tested else "cut_short", needed)

    @cached_property
    def _stuck_frame(self) -> int | None:
        frames, horizon = self._frames
        if frames < horizon and (ahead := _seek(self._whole, _NO_INPUTS, horizon)).inputs is None:
            return ahead.furthest
        return None

    @cached_property
    def _frames(self) -> tuple[int, int]:
        """Its usual length, and for how long it runs before it ends or reaches a limit."""
        sequels = [self._whole.follow(_NO_INPUTS)]
        if sequels[0].is_over and sequels[0].aims:
            sequels += (self._whole.follow(_NO_INPUTS, at) for at in self._whole.corners())
        horizon = int(max(1, *(sequel.frames for sequel in sequels)))
        if all(sequel.is_over for sequel in sequels):
            return horizon, horizon
        if self._turn and (turn := self._turn.follow(_NO_INPUTS)).is_over:
            return int(min(turn.frames + ENDLESS_FRAMES, MAX_ARENA_FRAMES)), horizon
        return MAX_ARENA_FRAMES, horizon


class LogLength:
    """A log may stop while its bullets are in flight. Then there must be a way past them."""

    def __init__(self, arena: Arena, frames: int) -> None:
        self._arena, self._frames = arena, frames

    def default_frames(self) -> int:
        return self._frames

    def has_way_through(self, inputs: Inputs) -> bool:
        return _seek(ArenaRunner(self._arena), inputs, self._frames).inputs is not None

    def stop(self, inputs: Inputs) -> Stop:
        if len(inputs) < self._frames:
            return Stop("cut_short", self._frames)
        inputs, arena = inputs[: self._frames], replace(self._arena, frames=self._frames)
        runner = ArenaRunner(arena)
        shots = runner.shots_after(inputs)
        shots = shots[shots["half"] > 0]
        lives = _frames_in_field(shots, arena.rules.field_px)
        if not (frames := int(lives.max(initial=0, where=np.isfinite(lives)))):
            return Stop("ended")
        lives = np.minimum(lives, frames).astype(np.int64)
        if frames > MAX_ARENA_FRAMES or lives.sum() > MAX_LOG_ROWS:
            return Stop("cut_short")
        last = runner.fly(inputs)[-1]
        margin, sides = arena.rules.margin_px, np.array(arena.rules.field_px)
        x, y = np.clip([last["x"] / ONE, last["y"] / ONE], margin, sides - margin).tolist()
        rules = replace(arena.rules, start_px=(x, y))
        sequel = Arena(name=arena.name, log=_flying_on(shots, lives), rules=rules, frames=frames)
        is_tested = LogLength(sequel, frames).has_way_through(_NO_INPUTS)
        return Stop("ended" if is_tested else "cut_short")


def _seek(runner: ArenaRunner, inputs: Inputs, frames: int) -> Attempt:
    inputs = np.pad(inputs[:frames], (0, max(frames - len(inputs), 0)))
    return runner.lasting(frames).search(inputs, runner.arena.rules.ship_radius_px, _SEQUEL_WORK)


def _frames_in_field(shots: Any, field_px: tuple[float, float]) -> Any:
    """Until each shot has left for good, if it keeps its velocity. Infinite for one at rest."""
    lives = np.full(len(shots), np.inf)
    for axis, side in zip("xy", field_px, strict=True):
        speed, place = shots[f"v{axis}"], shots[axis]
        ahead = np.where(speed > 0, side * ONE - place, place) + shots["half"]
        np.minimum(lives, ahead / np.maximum(abs(speed), 1) + 2, out=lives, where=speed != 0)
    return lives.clip(0)


def _flying_on(shots: Any, lives: Any) -> bytes:
    """A log in which these shots keep their velocities, up to twice the largest field away."""
    ids = np.repeat(np.arange(len(shots)), lives)
    steps = np.arange(len(ids)) - (lives.cumsum() - lives)[ids]
    x, y = (shots[axis][ids] + steps * shots[f"v{axis}"][ids] for axis in "xy")
    near = np.maximum(abs(x), abs(y)) < 4096 * ONE
    return pack_log(*(column[near] for column in (steps, ids + 1, x, y, shots["half"][ids])))

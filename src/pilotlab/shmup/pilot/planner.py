"""The maneuver planner, as Python sees it."""

import mmap
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from pilotlab.core.errors import InputError
from pilotlab.kernel.structs import dtype_of, table
from pilotlab.shmup.pilot.config import FEATURES, REUSE_PARTS, PlannerConfig
from pilotlab.shmup.pilot.decide import EVERY_STEP, Memory, PlannerState, Step, decide_frame
from pilotlab.shmup.pilot.fitting.belief import Lore, fit_frame
from pilotlab.shmup.pilot.fitting.goals import choose_outside_goal
from pilotlab.shmup.pilot.missions import NO_PROBE
from pilotlab.shmup.pilot.prediction.history import Breeds, Trail
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import (
    MAX_BODIES,
    MAX_ROWS,
    MAX_SCRIPT_WORDS,
    Body,
    Observation,
    Status,
)
from pilotlab.shmup.rules.traits import TOLD_INERTIA, TOLD_THROTTLE, Detail

_COPIED = ("horizon", "patience", "min_maneuvers", "budget", "hold_frames")
_NO_DETAILS = table(Detail, 0)
_AFTER_THE_GOAL = Step.CHECK_RETAINED.value | Step.SEARCH.value
_FIT, _CHOOSE_GOAL = Step.FIT.value, Step.CHOOSE_GOAL.value


class Planner:
    """The autopilot. Give it each frame's observation in turn. After a gap it plans afresh.

    `decision`, `work` and `forecast` are views of the latest decision, which the next overwrites.
    """

    _believed: Any  # the status and the bodies of an outside game, as the planner takes them

    def __init__(self, config: PlannerConfig | None = None) -> None:
        self.config = config or PlannerConfig()
        self._forget()

    def decide(self, observation: Observation, steps: int = EVERY_STEP) -> int:
        """The command for this frame. Only a profile takes the `steps` one by one."""
        status, bodies, terrain, scripts, traits, details = observation
        if (
            len(status) != 1
            or len(bodies) > MAX_BODIES
            or len(terrain) > MAX_ROWS
            or len(scripts) > MAX_SCRIPT_WORDS
        ):
            raise InputError(
                f"an observation holds one status, and at most {MAX_BODIES:,} bodies,"
                f" {MAX_ROWS:,} rows and {MAX_SCRIPT_WORDS:,} script words"
            )
        if traits is None or not self.config.architecture:
            if self._believed:
                self._forget()
            return decide_frame(self.states, status, bodies, terrain, scripts, steps)
        if len(traits) != 1 or (details is not None and len(details) != len(bodies)):
            raise InputError("an observation holds one traits, and a detail for each body or none")
        return self._decide_outside(observation, steps)

    @property
    def notes(self) -> tuple[str, ...]:
        """What it has learned of an outside game's ship, and its stalls there, in sentences."""
        return tuple(_notes(self.states[0].trial.traits, self._lore[0].stall))

    def snapshot(self) -> bytes:
        """The retained plan, and what was learned. No cache is in it: none changes a decision."""
        parts = [self.states["memory"]]
        if self.config.architecture:
            history = self.forecast["history"]
            trails = _as_words(history["trails"])[history["order"][: history["count"]]]
            steps = np.diff(trails, prepend=np.int32(0))  # they pack far better than running sums
            parts += self._lore, history["breeds"], steps
        return b"".join(part.tobytes() for part in parts)

    def restore(self, snapshot: bytes) -> None:
        """Take up a snapshot, of a planner with any settings, with every cache empty."""
        memory, lore, breeds = np.cumsum([dtype_of(s).itemsize for s in (Memory, Lore, Breeds)])
        count, rest = divmod(len(snapshot) - breeds, dtype_of(Trail).itemsize)
        if len(snapshot) != memory and (rest or not 0 <= count <= MAX_BODIES):
            raise InputError("the pilot's checkpoint has the wrong size")
        self._forget()
        self.states["memory"] = np.frombuffer(snapshot, dtype_of(Memory), 1)
        if len(snapshot) > memory:
            self._lore[:] = np.frombuffer(snapshot[memory:lore], dtype_of(Lore))
        if len(snapshot) > memory and "history" in self.config.architecture:
            history = self.forecast["history"]
            history["breeds"] = np.frombuffer(snapshot[lore:breeds], dtype_of(Breeds))[0]
            history["count"], history["order"][:count] = count, np.arange(count)
            trails = _as_words(history["trails"])[:count]
            np.frombuffer(snapshot[breeds:], "<i4").reshape(trails.shape).cumsum(1, "<i4", trails)

    def _decide_outside(self, observation: Any, steps: int) -> int:
        """Its own kernels are apart, so that our game never waits for them to compile."""
        states, terrain, scripts = self.states, observation.terrain, observation.scripts
        if steps & _FIT or not self._believed:
            status, bodies = _copy(observation.status, Status), _copy(observation.bodies, Body)
            self._believed = status, bodies
            details = _NO_DETAILS if observation.details is None else observation.details
            fit_frame(states, self._lore, observation.traits, details, status, bodies, terrain)
        status, bodies = self._believed
        decide_frame(states, status, bodies, terrain, scripts, steps & ~_AFTER_THE_GOAL)
        if steps & _CHOOSE_GOAL:
            choose_outside_goal(states, self._lore, status, bodies, terrain, scripts)
        return decide_frame(states, status, bodies, terrain, scripts, steps & _AFTER_THE_GOAL)

    def _forget(self) -> None:
        self.states, self._lore = _new_states(), table(Lore)
        self._believed = ()
        self.decision: Any = self.states[0].decision
        self.forecast: Any = self.states[0].trial.scene.forecast
        self.work: Any = self.forecast.work
        self.states[0].trial.goal.probe = NO_PROBE
        settings = self.forecast.settings
        for part in REUSE_PARTS:
            settings[part] = part in self.config.reused_parts
        for feature in FEATURES:
            settings[feature] = feature in self.config.architecture
        for name in _COPIED:
            settings[name] = getattr(self.config, name)
        settings.comfort = self.config.comfort_px * ONE
        self.work.prediction_reuse = self.config.prediction_reuse


def _new_states() -> Any:
    """Few of its 11 MB are ever used, and on Linux NumPy would have them cleared 2 MB at a time."""
    if sys.platform == "linux":
        dtype = dtype_of(PlannerState)
        return np.frombuffer(mmap.mmap(-1, dtype.itemsize, mmap.MAP_PRIVATE), dtype)
    return table(PlannerState)


def _as_words(structs: Any) -> Any:
    return np.asarray(structs).view("<i4").reshape(len(structs), -1)


def _copy(structs: Any, struct: type) -> Any:
    """As bytes: NumPy copies structs field by field, many times slower."""
    return np.frombuffer(bytearray(structs.tobytes()), dtype_of(struct))


def _notes(traits: Any, stall: Any) -> Iterator[str]:
    inertia = traits.inertia
    if (
        inertia.ramp > 0
        and min(inertia.ramp, inertia.coast) <= ONE // 2
        and not traits.told & TOLD_INERTIA
    ):
        coast = f"{ONE / inertia.coast:.0f}" if inertia.coast > 0 else "1e9"
        yield (
            f"It learned that the ship has inertia: ramp_frames {ONE / inertia.ramp:.0f},"
            f" coast_frames {coast}."
        )
    if traits.throttle.fast and not traits.told & TOLD_THROTTLE:
        yield "It learned that the ship has a throttle."
    if stall.count:
        yield (
            f"The attack stalled {'once' if stall.count == 1 else f'{stall.count:,} times'}, first"
            f" at frame {stall.first_frame:,}: it did no harm for a long time, so the autopilot"
            " tried other places and targets. Check the gun and the health, and report the shots."
        )

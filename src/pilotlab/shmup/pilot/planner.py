"""The maneuver planner, as Python sees it."""

from typing import Any

import numpy as np

from pilotlab.core.errors import InputError
from pilotlab.kernel.structs import dtype_of, table
from pilotlab.shmup.pilot.config import REUSE_PARTS, PlannerConfig
from pilotlab.shmup.pilot.decide import EVERY_STEP, Memory, PlannerState, decide_frame
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import MAX_BODIES, MAX_ROWS, MAX_SCRIPT_WORDS, Observation

_COPIED = ("horizon", "patience", "min_maneuvers", "budget", "hold_frames")


class Planner:
    """The autopilot. Give it each frame's observation in turn. After a gap it plans afresh.

    `decision`, `work` and `forecast` are views of the latest decision, which the next overwrites.
    """

    def __init__(self, config: PlannerConfig | None = None) -> None:
        self.config = config or PlannerConfig()
        self._forget()

    def decide(self, observation: Observation, steps: int = EVERY_STEP) -> int:
        """The command for this frame. Only a profile takes the `steps` one by one."""
        status, bodies, terrain, scripts = observation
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
        return decide_frame(self.states, status, bodies, terrain, scripts, steps)

    def snapshot(self) -> bytes:
        """The retained plan. No cache is part of it, as none can change a decision."""
        return bytes(self.states["memory"].tobytes())

    def restore(self, snapshot: bytes) -> None:
        """Take up a snapshot, of a planner in any prediction mode, with every cache empty."""
        if len(snapshot) != dtype_of(Memory).itemsize:
            raise InputError("the pilot's checkpoint has the wrong size")
        self._forget()
        self.states["memory"] = np.frombuffer(snapshot, dtype_of(Memory))

    def _forget(self) -> None:
        self.states = table(PlannerState)
        self.decision: Any = self.states[0].decision
        self.forecast: Any = self.states[0].trial.scene.forecast
        self.work: Any = self.forecast.work
        settings = self.forecast.settings
        for part in REUSE_PARTS:
            settings[part] = part in self.config.reused_parts
        for name in _COPIED:
            settings[name] = getattr(self.config, name)
        settings.comfort = self.config.comfort_px * ONE
        self.work.prediction_reuse = self.config.prediction_reuse

"""A decision as separate calls, so that a profile can tell its parts apart."""

from collections.abc import Callable
from functools import partial

from pilotlab.shmup.pilot.decide import Step
from pilotlab.shmup.pilot.planner import Planner
from pilotlab.shmup.rules.observation import Observation

STAGES: dict[str, Callable[[Planner, Observation], int]] = {
    step.name.lower(): partial(Planner.decide, steps=step.value) for step in Step
}

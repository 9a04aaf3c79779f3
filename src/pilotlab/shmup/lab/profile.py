"""Where a decision's time goes.

A decision is one compiled call, which a profiler cannot see into. Here it is made stage by stage.
"""

import cProfile
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from types import CodeType

import msgspec

from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.pilot.decide import Step
from pilotlab.shmup.pilot.planner import Planner
from pilotlab.shmup.play.messages import COUNTERS
from pilotlab.shmup.play.recording import Source, open_shmup
from pilotlab.shmup.play.replay import analysis_config, planner_before

STAGES = {step.name.lower(): partial(Planner.decide, steps=step.value) for step in Step}
DECODING = "decoding"
CAVEAT = (
    "These times include the profiler's overhead and a call for each stage, so they are no speed"
    " figures. `pilotlab shmup compare` measures speed."
)


class FunctionTime(msgspec.Struct, frozen=True):
    function: str
    calls: int
    own_ms: float  # without its callees


class StageTime(msgspec.Struct, frozen=True):
    stage: str
    total_ms: float
    share: float
    functions: tuple[FunctionTime, ...]  # the slowest first


class Profile(msgspec.Struct, frozen=True, kw_only=True):
    """The CPU time of each of a decision's `stages`, and the `work` that was counted."""

    prediction_reuse: bool
    config: PlannerConfig
    decisions: int
    stages: tuple[StageTime, ...]  # in the order that they run
    work: dict[str, int]
    note: str = CAVEAT

    def __repr__(self) -> str:
        shares = ", ".join(f"{each.stage} {each.share:.0%}" for each in self.stages)
        return f"<Profile of {self.decisions:,} decisions: {shares}>"


def profile_recording(
    source: Source,
    *,
    prediction_reuse: bool | None = None,
    without: str | Sequence[str] | None = None,
    from_frame: int | None = None,
    to_frame: int | None = None,
) -> Profile:
    """Show which stages and functions the decisions of a recording spend their time in.

    It decides on the recorded observations again, from `from_frame` to `to_frame`. It takes the
    recorded mode, unless `prediction_reuse` or `without` gives another.
    """
    recording = open_shmup(source)
    first, last = recording.span(from_frame, to_frame)
    config = analysis_config(recording, prediction_reuse, without)
    spare, sample = Planner(config), recording.frame(first).observation
    for stage in STAGES.values():  # compiled before the clock runs
        stage(spare, sample)

    planner, frames = planner_before(recording, first, config), recording.frames(first, last)
    profilers = {name: cProfile.Profile(time.thread_time_ns, 1e-9) for name in (DECODING, *STAGES)}
    work = {name: 0 for name in COUNTERS if name != "prediction_reuse"}
    for _ in range(first, last + 1):
        observation = profilers[DECODING].runcall(next, frames).observation
        for name, stage in STAGES.items():
            profilers[name].runcall(stage, planner, observation)
        for name in work:
            work[name] += int(planner.work[name])

    functions = {name: _functions(profiler) for name, profiler in profilers.items()}
    totals = {name: sum(each.own_ms for each in found) for name, found in functions.items()}
    whole = sum(totals.values()) or 1.0
    return Profile(
        prediction_reuse=config.prediction_reuse,
        config=config,
        decisions=last + 1 - first,
        stages=tuple(
            StageTime(name, ms, ms / whole, functions[name]) for name, ms in totals.items()
        ),
        work=work,
    )


def _functions(profiler: cProfile.Profile) -> tuple[FunctionTime, ...]:
    found = [
        FunctionTime(_name(entry.code), entry.callcount, entry.inlinetime * 1e3)
        for entry in profiler.getstats()
        if "_lsprof" not in str(entry.code)
    ]
    return tuple(sorted(found, key=lambda each: -each.own_ms))


def _name(code: CodeType | str) -> str:
    return code if isinstance(code, str) else f"{Path(code.co_filename).stem}.{code.co_name}"

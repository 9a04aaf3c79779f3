"""Answer a designer's questions about one pattern or log. Every budget counts work, not seconds."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from pilotlab.shmup.lab.playtest import wording
from pilotlab.shmup.lab.playtest.results import (
    MAX_DIFFICULTY,
    MAX_RADIUS_PX,
    PatternResult,
    PlayerRecord,
    SafeSpots,
    Tightness,
)
from pilotlab.shmup.lab.playtest.runner import ArenaRunner, Closing, Inputs
from pilotlab.shmup.lab.playtest.sources import Subject
from pilotlab.shmup.lab.playtest.verdict import Judged, grid_spacing, judge, record_inputs
from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.pilot.players import SKILLS
from pilotlab.shmup.play.arena_info import MAX_ARENA_FRAMES

RADIUS_STEP_PX = 0.25

_ATTEMPTS = 3  # at a length that outlasts the run's own bullets
_TIGHTENING_WORK = 12_000_000
_STANDING_WORK = 60_000_000
_HEAT_POINTS = 40_000
_SPOTS = 5


class Findings(NamedTuple):
    """A result, and what its pictures show."""

    result: PatternResult
    inputs: Inputs  # of its recording
    closing: Closing | None
    touches: NDArray[np.int32]
    safe: NDArray[np.bool_]


def decide(
    subject: Subject,
    result: PatternResult,
    frames: int | None,
    out: Path | None,
    config: PlannerConfig,
) -> tuple[ArenaRunner, Judged]:
    """The verdict, for `frames` or else for as long as it takes. No run passes that stops early."""
    length = frames or subject.length.default_frames()
    for _ in range(_ATTEMPTS):
        runner = ArenaRunner(replace(subject.arena, frames=length))
        judged = Judged(replace(result, verdict="no_threat"), np.zeros(length, np.uint8))
        if runner.peak_bullets:
            judged = judge(runner, result, out, config)
        stop = subject.length.stop(judged.inputs)
        passes = judged.result.verdict in ("survivable", "no_threat")
        if frames or not passes or stop.needed_frames is None:
            break
        length = min(stop.needed_frames * 9 // 8, MAX_ARENA_FRAMES)
    result = replace(
        judged.result,
        frames=runner.arena.frames,
        ending=stop.ending,
        peak_bullets=runner.peak_bullets,
        aim_frame=runner.aim_frame,
        emitter_speed=runner.arena.rules.emitter_speed or 0.0,
        culled_with_script=runner.culled(judged.inputs),
    )
    detail = wording.grounds_text(result, stop.needed_frames, is_length_given=bool(frames))
    is_tested = stop.ending != "cut_short"
    for doubt in subject.doubts if passes and is_tested else ():
        if not doubt.has_way_through(judged.inputs):
            is_tested, detail = False, f"{detail} {doubt.text}"
            break
    if passes and not is_tested:
        result = replace(result, verdict="unknown", found_by=None)
    return runner, judged._replace(result=replace(result, detail=detail))


def examine(runner: ArenaRunner, judged: Judged, widest_out: Path | None, tries: int) -> Findings:
    """All that a result holds beside its verdict. It writes the run of the largest hit box."""
    arena, (result, inputs, closing) = runner.arena, judged
    widest, radius_px = _widen(runner, inputs, result.best_frames == arena.frames)
    if widest is not None:
        wide = replace(arena, rules=replace(arena.rules, ship_radius_px=radius_px))
        calls = record_inputs(runner, wide, widest, widest_out)
        result = replace(result, tightness=Tightness(radius_px, None, calls))

    players = {}
    for name in SKILLS:
        frames = tuple(runner.fly_player(name, (arena.seed + n) % 2**63) for n in range(tries))
        players[name] = PlayerRecord(frames.count(arena.frames) / tries, frames)

    spacing_px = grid_spacing(arena, _HEAT_POINTS)
    touches = runner.touches(inputs, spacing_px)
    safe = touches == 0
    if runner.aim_frame is not None:
        safe, spacing_px = _stand_everywhere(runner, spacing_px)
    at_start = runner.still_ship_survives
    spots = SafeSpots(float(safe.mean()), spacing_px, at_start, _best_spots(runner, safe))
    figure = MAX_DIFFICULTY if result.proof else runner.difficulty()
    result = replace(result, difficulty=figure, players=players, safe_spots=spots)
    return Findings(result, inputs, closing, touches, safe)


def _widen(runner: ArenaRunner, inputs: Inputs, survived: bool) -> tuple[Inputs | None, float]:
    """The largest radius that a search can bring through, by bisection, and its inputs."""
    radius_px = runner.arena.rules.ship_radius_px
    found, steps = inputs if survived else None, radius_px / RADIUS_STEP_PX
    low, high = -1, math.ceil(steps)
    if survived:
        low, high = math.floor(steps), round(MAX_RADIUS_PX / RADIUS_STEP_PX) + 1
    while high - low > 1:
        middle = (low + high) // 2
        attempt = runner.search(inputs, middle * RADIUS_STEP_PX, _TIGHTENING_WORK)
        if attempt.inputs is None:
            high = middle
        else:
            low, radius_px = middle, middle * RADIUS_STEP_PX
            found = inputs = attempt.inputs
    return found, radius_px


def _stand_everywhere(runner: ArenaRunner, finest_px: float) -> tuple[NDArray[np.bool_], float]:
    """Aimed bullets need a run for each point, so the grid is as fine as the budget allows."""
    spacing_px = 32 * finest_px
    while True:
        safe, work = runner.stand_everywhere(spacing_px)
        if 4 * work > _STANDING_WORK or spacing_px <= 2 * finest_px:
            return safe, spacing_px
        spacing_px /= 2


def _best_spots(runner: ArenaRunner, safe: NDArray[np.bool_]) -> tuple[tuple[float, float], ...]:
    from scipy import ndimage

    areas, count = ndimage.label(safe)
    depth = ndimage.distance_transform_cdt(np.pad(safe, 1))[1:-1, 1:-1]
    largest = np.argsort(-np.bincount(areas.ravel())[1:], kind="stable")[: min(count, _SPOTS)] + 1
    deepest = (divmod(int(np.argmax(depth * (areas == area))), safe.shape[1]) for area in largest)
    return tuple(runner.grid_point(safe.shape, *place) for place in deepest)

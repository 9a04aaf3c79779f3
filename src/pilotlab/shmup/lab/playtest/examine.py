"""Answer a designer's four questions about one arena. Every budget counts work, not seconds."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from pilotlab.shmup.lab.playtest.results import (
    MAX_RADIUS_PX,
    PatternResult,
    PlayerRecord,
    Proof,
    SafeSpots,
    TightMoment,
    Tightness,
)
from pilotlab.shmup.lab.playtest.runner import ArenaRunner, Closing, Inputs
from pilotlab.shmup.pilot.baselines import Idle
from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.pilot.planner import Planner
from pilotlab.shmup.pilot.players import SKILLS
from pilotlab.shmup.play.arena import FPS, ArenaGame
from pilotlab.shmup.play.arena_info import Arena
from pilotlab.shmup.play.loop import OnFrame, play_game, record_game
from pilotlab.shmup.play.messages import MANEUVER, Header, PilotInfo, Summary
from pilotlab.shmup.play.pilots import Pilot
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import Observation

RADIUS_STEP_PX = 0.25

# A search, and then a proof, in turn: the search's work, and the most cells in the proof's grid.
_ROUNDS = ((20_000_000, 160_000), (100_000_000, 640_000), (200_000_000, 2_560_000))
_PROOF_WORK = 400_000_000
_PROOF_LEAD_FRAMES = 120  # beyond the longest run, a proof is no longer likely
_TIGHTENING_WORK = 20_000_000
_STANDING_WORK = 60_000_000
_HEAT_POINTS = 40_000
_MOMENTS = 3
_MOMENTS_APART_FRAMES = 45
_SPOTS = 5


class Findings(NamedTuple):
    """A result, and what its pictures show."""

    result: PatternResult
    inputs: Inputs  # of its recording
    widest: Inputs | None
    closing: Closing | None
    touches: NDArray[np.int32]
    safe: NDArray[np.bool_]


class _Replay(Idle):
    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs

    def decide(self, observation: Observation) -> int:
        return int(self._inputs[observation.status[0].frame])


def examine(
    runner: ArenaRunner,
    result: PatternResult,
    recordings: tuple[Path | None, Path | None],
    tries: int,
    config: PlannerConfig,
) -> Findings:
    """Fill in a result, and write the verdict's recording and that of the largest hit box."""
    arena = runner.arena
    result, inputs, closing = _judge(runner, result, recordings[0], config)
    widest, radius_px = _widen(runner, inputs, result.verdict == "survivable")
    if widest is not None:
        wide = replace(arena, rules=replace(arena.rules, ship_radius_px=radius_px))
        _record_inputs(wide, widest, recordings[1])
        moments = _tight_moments(runner.fly(widest), MAX_RADIUS_PX - arena.rules.ship_radius_px)
        result = replace(result, tightness=Tightness(radius_px, None, moments))

    players = {}
    for name in SKILLS:
        frames = tuple(runner.fly_player(name, (arena.seed + n) % 2**63) for n in range(tries))
        players[name] = PlayerRecord(frames.count(arena.frames) / tries, frames)

    spacing_px = _spacing(arena, _HEAT_POINTS)
    touches = runner.touches(inputs, spacing_px)
    safe = touches == 0
    if runner.aim_frame is not None:
        safe, spacing_px = _stand_everywhere(runner, spacing_px)
    at_start = bool((runner.idle["gap"] >= 0).all())
    spots = SafeSpots(float(safe.mean()), spacing_px, at_start, _best_spots(runner, safe))
    result = replace(result, players=players, safe_spots=spots)
    return Findings(result, inputs, widest, closing, touches, safe)


def _judge(
    runner: ArenaRunner, result: PatternResult, out: Path | None, config: PlannerConfig
) -> tuple[PatternResult, Inputs, Closing | None]:
    arena = runner.arena
    planner, inputs = Planner(config), np.zeros(arena.frames, np.uint8)

    def note_command(played: int) -> None:
        inputs[played - 1] = planner.decision["command"]

    header = Header(game=arena, pilot=PilotInfo(MANEUVER, config), fps=FPS)
    summary = _fly(arena, planner, header, out, note_command)
    best = summary.frames - (not summary.cleared)
    result = replace(result, autopilot_frames=best, best_frames=best)
    if summary.cleared:
        detail = "The autopilot survived, seeing only positions and velocities."
        return (
            replace(result, verdict="survivable", found_by="autopilot", detail=detail),
            inputs,
            None,
        )

    for number, (work, cells) in enumerate(_ROUNDS):
        attempt = runner.search(inputs, arena.rules.ship_radius_px, work, number)
        best = max(best, attempt.furthest)
        result = replace(result, best_frames=best)
        if attempt.inputs is not None:
            _record_inputs(arena, attempt.inputs, out)
            detail = (
                f"The autopilot was hit in frame {result.autopilot_frames:,}. A search that rewinds"
                " after each hit found inputs that survive, so it may have to be learned by heart."
            )
            result = replace(result, verdict="survivable", found_by="search", detail=detail)
            return result, attempt.inputs, None
        if runner.aim_frame is not None and runner.aim_frame <= best:
            continue
        cell_px, frames = _spacing(arena, cells), min(best + _PROOF_LEAD_FRAMES, arena.frames)
        if closing := runner.prove(cell_px, frames, _PROOF_WORK):
            detail = (
                f"The last refuge has closed by frame {closing.frame:,}: every place that the ship"
                f" can reach is hit, and nothing was aimed before. The best run found is hit in"
                f" frame {best:,}."
            )
            proof = Proof(closing.frame, cell_px)
            return (
                replace(result, verdict="impossible", proof=proof, detail=detail),
                inputs,
                closing,
            )

    why = "a way through could not be ruled out"
    if runner.aim_frame is not None and runner.aim_frame <= best + _PROOF_LEAD_FRAMES:
        why = (
            f"no proof reaches past frame {runner.aim_frame:,}, where the pattern aims (as does a"
            " shot with no direction or no type, and a script's first 'sequence')"
        )
    detail = f"No run was found that survives frame {best:,}, but {why}."
    return replace(result, verdict="unknown", detail=detail), inputs, None


def _fly(
    arena: Arena, pilot: Pilot, header: Header, out: Path | None, on_frame: OnFrame | None = None
) -> Summary:
    if out is None:
        return play_game(ArenaGame(arena), pilot, on_frame=on_frame)
    out.unlink(missing_ok=True)  # a failed attempt of this playtest
    return record_game(ArenaGame(arena), pilot, header, out, on_frame=on_frame)


def _record_inputs(arena: Arena, inputs: Inputs, out: Path | None) -> None:
    header = Header(game=arena, pilot=PilotInfo("inputs"), fps=FPS)
    summary = _fly(arena, _Replay(inputs), header, out)
    assert summary.cleared, "the search and the game run the same kernel"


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


def _tight_moments(moments: Any, below_px: float) -> tuple[TightMoment, ...]:
    found: list[TightMoment] = []
    for frame in np.argsort(moments["gap"], kind="stable").tolist():
        x, y, gap = (round(moments[name][frame].item() / ONE, 2) for name in ("x", "y", "gap"))
        if len(found) == _MOMENTS or gap >= below_px:
            break
        if all(abs(frame - other.frame) >= _MOMENTS_APART_FRAMES for other in found):
            found.append(TightMoment(frame, x, y, gap))
    return tuple(found)


def _spacing(arena: Arena, most_points: int) -> float:
    """The least power of two that keeps a grid over the field to so many points."""
    spacing_px = 0.125
    while math.prod(arena.rules.field_px) > most_points * spacing_px**2:
        spacing_px *= 2
    return spacing_px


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

"""Whether an arena can be survived: by the autopilot, by a search, or provably not at all."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from pilotlab.files.sharing import remove
from pilotlab.shmup.lab.playtest.flights import ANY_GAP
from pilotlab.shmup.lab.playtest.results import PatternResult, Proof
from pilotlab.shmup.lab.playtest.runner import ArenaRunner, Closing, Inputs
from pilotlab.shmup.pilot.baselines import Idle
from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.pilot.planner import Planner
from pilotlab.shmup.play.arena import FPS, ArenaGame
from pilotlab.shmup.play.arena_info import Arena
from pilotlab.shmup.play.loop import OnFrame, play_game
from pilotlab.shmup.play.messages import (
    CLOSE_CALLS,
    MANEUVER,
    CloseCall,
    CloseCalls,
    Header,
    PilotInfo,
    Summary,
)
from pilotlab.shmup.play.pilots import Pilot
from pilotlab.shmup.play.recorder import Recorder, open_black_box
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import Observation

# A search, and then a proof, in turn: the search's work, and the most cells in the proof's grid.
_ROUNDS = ((20_000_000, 160_000), (100_000_000, 640_000), (200_000_000, 2_560_000))
_PROOF_WORK = 400_000_000
_PROOF_LEAD_FRAMES = 120  # beyond the longest run, a proof is no longer likely
_PROOF_FRAMES = 2400  # a proof that would take more begins later, with the ship anywhere
_CALLS = 3
_CALLS_APART_FRAMES = 45


class Judged(NamedTuple):
    result: PatternResult
    inputs: Inputs  # of its recording
    closing: Closing | None = None


class _Replay(Idle):
    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs

    def decide(self, observation: Observation) -> int:
        return int(self._inputs[observation.status[0].frame])


def judge(
    runner: ArenaRunner, result: PatternResult, out: Path | None, config: PlannerConfig
) -> Judged:
    """Fill in the verdict for the arena's frames, and write its recording."""
    arena = runner.arena
    planner, inputs = Planner(config), np.zeros(arena.frames, np.uint8)

    def note_command(played: int) -> None:
        inputs[played - 1] = planner.decision["command"]

    pilot = planner, PilotInfo(MANEUVER, config)
    summary, calls = _fly(runner, arena, *pilot, inputs, out, note_command)
    best = summary.frames - (not summary.cleared)
    result = replace(result, autopilot_frames=best, best_frames=best, moments=calls)
    if summary.cleared:
        detail = "The autopilot survived, seeing only positions and velocities."
        result = replace(result, verdict="survivable", found_by="autopilot", detail=detail)
        return Judged(result, inputs)

    first_try = np.zeros_like(inputs) if runner.still_ship_survives else inputs
    for number, (work, cells) in enumerate(_ROUNDS):
        attempt = runner.search(first_try, arena.rules.ship_radius_px, work, number)
        best = max(best, attempt.furthest)
        result = replace(result, best_frames=best)
        if attempt.inputs is not None:
            detail = (
                f"The autopilot was hit in frame {result.autopilot_frames:,}. A search that rewinds"
                " after each hit found inputs that survive, so it may have to be learned by heart."
            )
            result = replace(result, verdict="survivable", found_by="search", detail=detail)
            calls = record_inputs(runner, arena, attempt.inputs, out)
            return Judged(replace(result, moments=calls), attempt.inputs)
        if runner.aim_frame is not None and runner.aim_frame <= best:
            continue
        cell_px, end = grid_spacing(arena, cells), min(best + _PROOF_LEAD_FRAMES, arena.frames)
        if closing := runner.prove(cell_px, end, _PROOF_WORK, max(end - _PROOF_FRAMES, 0)):
            detail = (
                f"The last refuge has closed by frame {closing.frame:,}: every place that the ship"
                f" can reach is hit, and nothing was aimed before. The best run found is hit in"
                f" frame {best:,}."
            )
            proof = Proof(closing.frame, cell_px)
            result = replace(result, verdict="impossible", proof=proof, detail=detail)
            return Judged(result, inputs, closing)

    why = "a way through could not be ruled out"
    if runner.aim_frame is not None and runner.aim_frame <= best + _PROOF_LEAD_FRAMES:
        why = (
            f"no proof reaches past frame {runner.aim_frame:,}, where the pattern aims (as does a"
            " shot with no direction or no type, and a script's first 'sequence')"
        )
    detail = f"No run was found that survives frame {best:,}, but {why}."
    return Judged(replace(result, verdict="unknown", detail=detail), inputs)


def record_inputs(
    runner: ArenaRunner, arena: Arena, inputs: Inputs, out: Path | None
) -> tuple[CloseCall, ...]:
    """Inputs that survive `arena`, whose ship may be larger than the runner's."""
    summary, calls = _fly(runner, arena, _Replay(inputs), PilotInfo("inputs"), inputs, out)
    assert summary.cleared, "the search and the game run the same kernel"
    return calls


def grid_spacing(arena: Arena, most_points: int) -> float:
    """The least power of two that keeps a grid over the field to so many points."""
    spacing_px = 0.125
    while math.prod(arena.rules.field_px) > most_points * spacing_px**2:
        spacing_px *= 2
    return spacing_px


def _fly(
    runner: ArenaRunner,
    arena: Arena,
    pilot: Pilot,
    info: PilotInfo,
    inputs: Inputs,
    out: Path | None,
    on_frame: OnFrame | None = None,
) -> tuple[Summary, tuple[CloseCall, ...]]:
    """By the end of the flight, `inputs` holds the pilot's."""
    game = ArenaGame(arena)
    if out is None:
        summary = play_game(game, pilot, on_frame=on_frame)
        return summary, _close_calls(runner, inputs[: summary.frames], arena)
    remove(out)  # an earlier attempt of this playtest
    header = Header(game=arena, pilot=info, fps=FPS)
    with open_black_box(header, out, more=[CLOSE_CALLS]) as writer:
        recorder = Recorder(writer, header)
        summary = play_game(game, pilot, on_frame=on_frame, recorder=recorder)
        calls = _close_calls(runner, inputs[: summary.frames], arena)
        writer.write(CLOSE_CALLS, summary.frames / FPS, CloseCalls(calls))
        recorder.finish(summary)
    return summary, calls


def _close_calls(runner: ArenaRunner, inputs: Inputs, flown: Arena) -> tuple[CloseCall, ...]:
    """The tightest first, each in the recording's frame that shows it.

    That is the frame after its step, except for the last step, which no frame follows.
    """
    moments: Any = runner.fly(inputs, flown.rules.ship_radius_px)
    grown_px = flown.rules.ship_radius_px - runner.arena.rules.ship_radius_px
    places = [flown.rules.start, *((x / ONE, y / ONE) for x, y in moments[["x", "y"]].tolist())]
    gaps = moments["gap"]
    around = np.pad(gaps, 1, constant_values=ANY_GAP)
    passes = np.flatnonzero((gaps < around[:-2]) & (gaps <= around[2:]))
    found: list[CloseCall] = []
    for step in passes[np.argsort(gaps[passes], kind="stable")].tolist():
        frame = min(step + 1, len(inputs) - 1)
        if all(abs(frame - other.frame) >= _CALLS_APART_FRAMES for other in found):
            gap_px = max(gaps[step].item() / ONE + grown_px, 0.0)
            x, y, gap_px = (round(length, 2) for length in (*places[frame], gap_px))
            found.append(CloseCall(frame, x, y, gap_px, moments["body"][step].item()))
        if len(found) == _CALLS:
            break
    return tuple(found)

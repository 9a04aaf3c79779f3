"""The search over maneuvers: a fan of simple ones, then changes to the best so far.

A change overwrites one or two segments, most often just before the parent's first trouble. Its
dice depend on the frame number alone, and its budget counts simulated frames, never seconds.
"""

from typing import Annotated

import numpy as np

from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.streams import bits
from pilotlab.kernel.struct_memory import copy_into
from pilotlab.kernel.structs import Table, Wide
from pilotlab.shmup.pilot.decision import Maneuver, Verdict
from pilotlab.shmup.pilot.prediction.forecast import Forecast
from pilotlab.shmup.pilot.validation import NO_LIMIT, STEER, Path, Trial, validate
from pilotlab.shmup.rules.fixed import clamp
from pilotlab.shmup.rules.observation import FIRE, FOCUS, STEERINGS, Observation, Status

MOVES = np.array(STEERINGS)

_ELITE = 4
_DURATIONS = np.array([1, 3, 4, 6, 8, 11, 15, 20, 28])
_FAN_FRAMES = 8
_FIRST_LEAD = 12  # frames before the trouble; it grows while changes near the trouble fail


class ManeuverSearch:
    dice: Wide
    rolls: int
    tried: int
    stop: int  # the count of simulated frames at which the budget is spent
    elite_count: int
    candidate: Maneuver
    elite: Annotated[Table[Maneuver], _ELITE]  # cheapest first
    best_path: Path


@step
def is_safe(verdict: Verdict) -> bool:
    return verdict.verified != 0 and not verdict.stranded


@routine
def improve(
    search: ManeuverSearch,
    trial: Trial,
    observation: Observation,
    plan: Maneuver,
    fighting: bool,
    wide: bool,
    persistent: bool,
) -> None:
    """Replace `plan`, which `trial` has just validated, with the best maneuver found.

    Only a `wide` search has a fan, and only a `persistent` one goes on until a maneuver is safe.
    """
    status, forecast = observation.status[0], trial.scene.forecast
    search.dice, search.rolls, search.elite_count = 2 * status.frame + fighting, 0, 0
    copy_into(search.candidate, plan)
    _rank(search, trial)
    number, fan = 0, len(MOVES) + 1 if wide else 0
    enough = fan + forecast.settings.min_maneuvers
    while forecast.work.simulated_frames < search.stop:
        if number >= enough and (is_safe(search.elite[0].verdict) or not persistent):
            break
        if number < fan:
            copy_into(search.candidate, plan)
            _fan(search.candidate, forecast, status, number - 1)
        else:
            _vary(search, forecast, status, _FIRST_LEAD + number // 2)
        validate(trial, observation, search.candidate, fighting, _limit(search))
        _rank(search, trial)
        number += 1
    search.tried += number
    copy_into(plan, search.elite[0])
    copy_into(trial.path, search.best_path)


@step
def _fan(maneuver: Maneuver, forecast: Forecast, status: Status, number: int) -> None:
    """Straight for the goal, or one of the nine moves first."""
    end = _next_change(forecast, status, forecast.delay)
    if number >= 0:
        frames = _FAN_FRAMES + forecast.extra_frames
        end = _hold(maneuver, forecast, status, end, frames, MOVES[number] | FIRE)
    _hold(maneuver, forecast, status, end, forecast.span, FIRE if number == 0 else STEER)


@step
def _vary(search: ManeuverSearch, forecast: Forecast, status: Status, lead: int) -> None:
    parent = search.elite[min(_roll(search, search.elite_count), _roll(search, search.elite_count))]
    copy_into(search.candidate, parent)
    verdict = parent.verdict
    trouble = verdict.contact_frame if verdict.contact_frame else verdict.tightest_frame
    style = _roll(search, 8)
    if trouble and style < (6 if verdict.contact_frame else 2):
        start = trouble - 1 - _roll(search, min(lead, trouble))
    else:
        start = 0 if style == 7 else _roll(search, forecast.horizon)
    end = _next_change(forecast, status, clamp(start, forecast.delay, forecast.span - 1))
    for _ in range(1 + _roll(search, 2)):
        move = MOVES[_roll(search, len(MOVES))] | FIRE
        if status.setup.focus and _roll(search, 3) == 0:
            move |= FOCUS
        frames = _DURATIONS[_roll(search, len(_DURATIONS))]
        if forecast.extra_frames:  # a slow ship must hold its moves for longer
            frames += _roll(search, 2) * _roll(search, forecast.extra_frames)
        end = _hold(search.candidate, forecast, status, end, frames, move)
    if _roll(search, 2):  # else the parent's inputs go on
        _hold(search.candidate, forecast, status, end, forecast.span, STEER)


@step
def _hold(
    maneuver: Maneuver, forecast: Forecast, status: Status, start: int, frames: int, held: int
) -> int:
    end = min(_next_change(forecast, status, start + frames), forecast.span)
    for frame in range(start, end):
        maneuver.inputs[frame] = held
    return end


@step
def _next_change(forecast: Forecast, status: Status, frame: int) -> int:
    """The first frame, from this one on, on which the move may change."""
    return frame + -(status.frame + frame) % forecast.settings.hold_frames


@step
def _limit(search: ManeuverSearch) -> int:
    """Runners-up are only worth keeping while nothing is safe."""
    if search.elite_count and is_safe(search.elite[0].verdict):
        return search.elite[0].verdict.cost
    return search.elite[_ELITE - 1].verdict.cost if search.elite_count == _ELITE else NO_LIMIT


@step
def _rank(search: ManeuverSearch, trial: Trial) -> None:
    cost = search.candidate.verdict.cost
    if cost >= _limit(search):
        return
    place = 0
    while place < search.elite_count and search.elite[place].verdict.cost < cost:
        place += 1
    if place < search.elite_count and search.elite[place].verdict.cost == cost:
        return
    search.elite_count = min(search.elite_count + 1, _ELITE)
    for later in range(search.elite_count - 1, place, -1):
        copy_into(search.elite[later], search.elite[later - 1])
    copy_into(search.elite[place], search.candidate)
    if place == 0:
        copy_into(search.best_path, trial.path)


@step
def _roll(search: ManeuverSearch, sides: int) -> int:
    search.rolls += 1
    draw = np.int64(bits(np.uint64(search.dice << 24), np.uint64(search.rolls)) >> np.uint64(33))
    return int(draw * sides >> 31)

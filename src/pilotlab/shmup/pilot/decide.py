"""One decision: check the retained plan, and search where it fails or has grown stale."""

from enum import IntEnum
from typing import Annotated

from pilotlab.kernel.jit import kernel, step
from pilotlab.kernel.struct_memory import clear, copy_into
from pilotlab.kernel.structs import Table
from pilotlab.shmup.pilot.decision import CRUSH, FRAMES, Decision, DecisionStage, Maneuver, Verdict
from pilotlab.shmup.pilot.missions import NO_PROBE, NO_TARGET, Goal, choose_goal, purchase
from pilotlab.shmup.pilot.navigation import update_chart
from pilotlab.shmup.pilot.prediction.forecast import Forecast, foresee
from pilotlab.shmup.pilot.search import ManeuverSearch, improve, is_safe
from pilotlab.shmup.pilot.validation import (
    NO_LIMIT,
    STEER,
    Trial,
    blocking_rows,
    set_scene,
    validate,
)
from pilotlab.shmup.rules.observation import BOMB, BUY, Body, Observation, Row, Status

_URGENT_FRAMES = 20
_BOMB_FRAMES = 2  # before a contact: the last moment, and one to spare


class Step(IntEnum):
    FIT = 1  # to an outside game
    FORESEE = 2
    SET_SCENE = 4
    UPDATE_CHART = 8
    CHOOSE_GOAL = 16
    CHECK_RETAINED = 32
    SEARCH = 64


EVERY_STEP = sum(Step)


class Memory:
    """All that one decision hands to the next and that can change it. The rest is caches."""

    run: int
    frame: int
    age: int  # frames since the last wide search
    target: int  # an id
    fighting: int  # the plan counts on what the ship destroys
    frames: int  # of the plan; 0 for none
    inputs: Annotated[Table[int], FRAMES]


class PlannerState:
    decision: Decision
    memory: Memory
    stale: int  # the plan is due for a wider search than a repair
    fighting: int  # the plan was last validated with combat
    fallback: Maneuver
    search: ManeuverSearch
    trial: Trial


@kernel
def decide_frame(
    states: Table[PlannerState],
    status: Table[Status],
    bodies: Table[Body],
    terrain: Table[Row],
    scripts: Table[int],
    steps: int,
) -> int:
    """Take some Steps of a decision, or all. After the last, it returns the command.

    The observation comes in parts, which Python hands over faster.
    """
    state, observation = states[0], Observation(status, bodies, terrain, scripts, None, None)
    trial, forecast = state.trial, state.trial.scene.forecast
    if steps & Step.FORESEE:
        reuse = forecast.work.prediction_reuse
        clear(forecast.work)
        forecast.work.prediction_reuse = reuse
        foresee(forecast, observation)
    if steps & Step.SET_SCENE:
        set_scene(trial, observation)
    if steps & Step.UPDATE_CHART:
        walls: Table[Row] = terrain[: blocking_rows(trial, terrain)]  # type: ignore[index,assignment]
        update_chart(trial.chart, status[0], walls, forecast.work)
    if steps & Step.CHOOSE_GOAL:
        choose_goal(trial.goal, forecast, trial.chart, observation)
    if steps & Step.CHECK_RETAINED:
        _check_retained(state, observation)
    if steps & Step.SEARCH:
        _search_if_needed(state, observation)
        _remember(state, observation)
    return state.decision.command


@step
def _check_retained(state: PlannerState, observation: Observation) -> None:
    decision, memory, goal = state.decision, state.memory, state.trial.goal
    decision.mission = goal.mission
    decision.target = 0 if goal.target == NO_TARGET else observation.bodies[goal.target].id
    retained = _recall(state, observation.status[0])
    memory.fighting &= retained
    state.search.tried = 0
    fighting = memory.fighting != 0 or _needs_combat(goal)
    _judge(state, observation, fighting and _is_armed(observation))
    patience = state.trial.scene.forecast.settings.patience
    state.stale = not retained or memory.age >= patience or memory.target != decision.target
    state.stale |= goal.probe != NO_PROBE
    forecast = state.trial.scene.forecast
    if forecast.history.is_wary:
        state.stale |= 2 * decision.maneuver.verdict.clearance < forecast.settings.comfort
    keep = is_safe(decision.maneuver.verdict) and not state.stale
    decision.stage = DecisionStage.RETAINED if keep else DecisionStage.SEARCH


@step
def _search_if_needed(state: PlannerState, observation: Observation) -> None:
    decision = state.decision
    if decision.stage != DecisionStage.RETAINED:
        _replan(state, observation)
        state.memory.fighting = state.fighting
        decision.stage = DecisionStage.COMBAT if state.fighting else DecisionStage.SEARCH
        if not decision.maneuver.verdict.verified:
            decision.stage = DecisionStage.EVASION
        state.memory.age *= not state.stale


@step
def _recall(state: PlannerState, status: Status) -> bool:
    """The pending inputs, what is left of the plan, and then steering for the goal."""
    memory, inputs = state.memory, state.decision.maneuver.inputs
    forecast = state.trial.scene.forecast
    retained = memory.frames > 0 and memory.run == status.run and memory.frame + 1 == status.frame
    left = min(memory.frames, FRAMES) - 1 if retained else 0
    for frame in range(forecast.span):
        inputs[frame] = memory.inputs[frame + 1] if frame < left else STEER
    for frame in range(forecast.delay):
        inputs[frame] = status.pending[frame] & (BUY - 1)
    return retained


@step
def _judge(state: PlannerState, observation: Observation, fighting: bool) -> None:
    validate(state.trial, observation, state.decision.maneuver, fighting, NO_LIMIT)
    state.fighting = fighting
    state.search.tried += 1


@step
def _replan(state: PlannerState, observation: Observation) -> None:
    """A plan that is safe with every enemy alive is better, if a short search finds one."""
    trial, plan, search = state.trial, state.decision.maneuver, state.search
    forecast, armed, wide = trial.scene.forecast, _is_armed(observation), state.stale != 0
    search.stop = forecast.work.simulated_frames + _budget(forecast, plan.verdict)
    if not state.fighting or (wide and not _needs_combat(trial.goal)):
        was_safe = is_safe(plan.verdict)
        copy_into(state.fallback, plan)
        if state.fighting:
            _judge(state, observation, False)
        improve(search, trial, observation, plan, False, wide, not armed)
        if is_safe(plan.verdict) or not armed:
            return
        if was_safe:
            copy_into(plan, state.fallback)
        _judge(state, observation, True)
        wide = False
    improve(search, trial, observation, plan, True, wide, True)


@step
def _needs_combat(goal: Goal) -> bool:
    return goal.breaching != 0 or goal.shooting != 0


@step
def _budget(forecast: Forecast, verdict: Verdict) -> int:
    """Trouble that is far off gets a share, since the coming frames will search again."""
    trouble = verdict.contact_frame if verdict.contact_frame else forecast.span
    ahead = max(trouble - forecast.delay, _URGENT_FRAMES)
    return forecast.settings.budget * _URGENT_FRAMES**2 // ahead**2


@step
def _is_armed(observation: Observation) -> bool:
    return observation.status[0].setup.bolt_speed > 0


@step
def _needs_bomb(trial: Trial, verdict: Verdict) -> bool:
    bombs, ahead = trial.traits.bombs, verdict.contact_frame - trial.scene.forecast.delay
    is_threat = verdict.contact_frame > 0 and verdict.contact_id != CRUSH
    return bombs.stock > 0 and is_threat and 0 < ahead <= bombs.wait + _BOMB_FRAMES


@step
def _remember(state: PlannerState, observation: Observation) -> None:
    decision, memory, trial = state.decision, state.memory, state.trial
    status, forecast = observation.status[0], trial.scene.forecast
    span, inputs = forecast.span, decision.maneuver.inputs
    decision.command = inputs[forecast.delay] | purchase(trial.goal, observation, forecast.delay)
    decision.command |= BOMB * _needs_bomb(trial, decision.maneuver.verdict)
    decision.maneuvers = state.search.tried
    for frame in range(span):
        decision.path_x[frame], decision.path_y[frame] = trial.path.x[frame], trial.path.y[frame]
    for frame in range(span, FRAMES):
        inputs[frame] = decision.path_x[frame] = decision.path_y[frame] = 0
    for frame in range(FRAMES):
        memory.inputs[frame] = inputs[frame]
    decision.frames = memory.frames = span
    memory.run, memory.frame, memory.target = status.run, status.frame, decision.target
    memory.age += 1

"""One decision: check the retained plan, and search where it fails or has grown stale."""

from typing import Annotated

from pilotlab.core.jit import kernel, routine, step
from pilotlab.core.structs import Table, table
from pilotlab.shmup.pilot.decision import FRAMES, Decision, Stage, Work
from pilotlab.shmup.pilot.missions import NO_TARGET, purchase
from pilotlab.shmup.pilot.search import Search, improve, is_safe
from pilotlab.shmup.pilot.validation import NO_LIMIT, STEER, Trial, prepare, validate
from pilotlab.shmup.rules.observation import BUY, Body, Observation, Row, Status

_NO_WORK = table(Work)
_COMBAT_SHARE = 3  # of the budget, one part in so many


class Memory:
    """All that one decision hands to the next and that can change it. The rest is caches."""

    run: int
    frame: int
    age: int  # frames since the last search
    target: int  # an id
    frames: int  # of the plan; 0 for none
    inputs: Annotated[Table[int], FRAMES]


class Mind:
    decision: Decision
    memory: Memory
    search: Search
    trial: Trial


@kernel
def decide_frame(
    minds: Table[Mind],
    status: Table[Status],
    bodies: Table[Body],
    terrain: Table[Row],
    scripts: Table[int],
) -> int:
    """Takes the observation's parts one by one, which Python hands over faster."""
    return decide(minds[0], Observation(status, bodies, terrain, scripts))


@routine
def decide(mind: Mind, observation: Observation) -> int:
    """Returns the command, and leaves the whole decision in `mind`."""
    trial, decision, memory = mind.trial, mind.decision, mind.memory
    forecast, goal, plan = trial.scene.forecast, trial.goal, decision.maneuver
    reuse = forecast.work.prediction_reuse
    forecast.work = _NO_WORK[0]
    forecast.work.prediction_reuse = reuse
    prepare(trial, observation)
    decision.mission = goal.mission
    decision.target = 0 if goal.target == NO_TARGET else observation.bodies[goal.target].id

    retained = _recall(mind, observation.status[0])
    _judge(mind, observation)
    stale = memory.age >= forecast.settings.patience or memory.target != decision.target
    decision.stage, mind.search.tried = Stage.RETAINED, 1
    if not retained or stale or not is_safe(plan.verdict):
        decision.stage = _replan(mind, observation)
        _judge(mind, observation)
        if not plan.verdict.verified:
            decision.stage = Stage.EVASION
        memory.age = 0

    decision.command = plan.inputs[forecast.delay] | purchase(goal, observation, forecast.delay)
    decision.maneuvers = mind.search.tried
    _remember(mind, observation.status[0])
    return decision.command


@step
def _recall(mind: Mind, status: Status) -> bool:
    """The pending inputs, what is left of the plan, and then steering for the goal."""
    memory, inputs = mind.memory, mind.decision.maneuver.inputs
    forecast = mind.trial.scene.forecast
    retained = memory.frames > 0 and memory.run == status.run and memory.frame + 1 == status.frame
    left = min(memory.frames, FRAMES) - 1 if retained else 0
    for frame in range(forecast.span):
        inputs[frame] = memory.inputs[frame + 1] if frame < left else STEER
    for frame in range(forecast.delay):
        inputs[frame] = status.pending[frame] & (BUY - 1)
    return retained


@step
def _judge(mind: Mind, observation: Observation) -> None:
    """With combat, so that the verdict credits what the ship destroys."""
    validate(mind.trial, observation, mind.decision.maneuver, _is_armed(observation), NO_LIMIT)


@step
def _replan(mind: Mind, observation: Observation) -> int:
    """A plan that is safe with every enemy alive is better than one that counts on its aim."""
    trial, plan = mind.trial, mind.decision.maneuver
    budget = trial.scene.forecast.settings.budget
    armed = _is_armed(observation)
    fighting = armed and trial.goal.breaching != 0
    held_back = budget // _COMBAT_SHARE if armed and not fighting else 0
    was_safe = is_safe(plan.verdict)
    for frame in range(trial.scene.forecast.span):
        mind.memory.inputs[frame] = plan.inputs[frame]
    improve(mind.search, trial, observation, plan, fighting, budget - held_back)
    if is_safe(plan.verdict) or held_back == 0:
        return Stage.SEARCH.value
    for frame in range(trial.scene.forecast.span if was_safe else 0):
        plan.inputs[frame] = mind.memory.inputs[frame]
    improve(mind.search, trial, observation, plan, armed, held_back)
    return Stage.COMBAT.value


@step
def _is_armed(observation: Observation) -> bool:
    return observation.status[0].setup.bolt_speed > 0


@step
def _remember(mind: Mind, status: Status) -> None:
    decision, memory, trial = mind.decision, mind.memory, mind.trial
    span, inputs = trial.scene.forecast.span, decision.maneuver.inputs
    for frame in range(span):
        decision.path_x[frame], decision.path_y[frame] = trial.path_x[frame], trial.path_y[frame]
    for frame in range(span, FRAMES):
        inputs[frame] = decision.path_x[frame] = decision.path_y[frame] = 0
    for frame in range(FRAMES):
        memory.inputs[frame] = inputs[frame]
    decision.frames = memory.frames = span
    memory.run, memory.frame, memory.target = status.run, status.frame, decision.target
    memory.age += 1

"""The goal in an outside game, in place of the one that our own game's missions gave."""

from pilotlab.kernel.jit import kernel, step
from pilotlab.kernel.struct_memory import copy_into
from pilotlab.kernel.structs import Table
from pilotlab.shmup.pilot.attack.marks import NO_MARK, UNTOLD_HEALTH
from pilotlab.shmup.pilot.attack.quarry import (
    aim_at,
    choose_prey,
    fetch_store,
    has_way_to,
    is_boss,
)
from pilotlab.shmup.pilot.attack.shots import Hunt
from pilotlab.shmup.pilot.attack.stalls import tactic, watch
from pilotlab.shmup.pilot.attack.survey import list_marks, list_shots, list_stores
from pilotlab.shmup.pilot.decide import PlannerState
from pilotlab.shmup.pilot.decision import FRAMES, Mission
from pilotlab.shmup.pilot.fitting.belief import Lore
from pilotlab.shmup.pilot.missions import NO_PROBE, NO_TARGET, set_points
from pilotlab.shmup.pilot.validation import Trial
from pilotlab.shmup.rules.observation import Body, Observation, Row, Status
from pilotlab.shmup.rules.traits import KEEPS_SPEED

_DOUBT_FRAMES = 12
_CALM_FRAMES, _FEAR = 60, 5  # it takes so many times longer again, once there has been fire
_SHORT_SHARE = 0.7  # of enough; with less, the ship hurries to the next supply


@kernel
def choose_outside_goal(
    states: Table[PlannerState],
    lores: Table[Lore],
    statuses: Table[Status],
    bodies: Table[Body],
    terrain: Table[Row],
    scripts: Table[int],
) -> None:
    trial, status = states[0].trial, statuses[0]
    goal, forecast, ship = trial.goal, trial.scene.forecast, status.ship
    observation = Observation(statuses, bodies, terrain, scripts, None, None)
    if forecast.settings.motion and ship.speed_y == 0:
        goal.home_y, goal.min_y, goal.max_y = ship.y, ship.y - goal.room, ship.y + goal.room
    if forecast.settings.attack and len(terrain) == 0 and _is_easy_prey(lores[0], bodies):
        goal.room, lowest = 0, status.setup.max_y - (status.setup.max_y - status.setup.min_y) // 16
        goal.home_y = lowest if ship.speed_y and not trial.passage.rows else goal.home_y + 0
    if trial.passage.rows:
        goal.room = 0
    if goal.mission == Mission.COLLECT and not _can_collect(trial, observation):
        goal.mission, goal.target = Mission.TRAVEL, NO_TARGET
    set_points(goal, forecast, observation)
    frames_to_store = -1
    if forecast.settings.attack:
        _set_hunt(trial, lores[0], status, bodies, terrain)
        frames_to_store = fetch_store(trial, observation)
        _attack(trial, lores[0], observation, states[0].memory.target)
    _set_pace(trial, status, frames_to_store)
    if goal.probe != NO_PROBE and goal.mission == Mission.TRAVEL:
        goal.mission = Mission.PROBE


@step
def _is_easy_prey(lore: Lore, bodies: Table[Body]) -> bool:
    """For some time, all that is harmful could be shot. The ship then needs no room to dodge."""
    lore.calm_frames = min(lore.calm_frames + 1, _CALM_FRAMES)
    for index in range(len(bodies)):
        if bodies[index].damage > 0 and not 0 < bodies[index].health < UNTOLD_HEALTH:
            lore.calm_frames = -_CALM_FRAMES * _FEAR
    return lore.has_prey != 0 and lore.calm_frames == _CALM_FRAMES


@step
def _can_collect(trial: Trial, observation: Observation) -> bool:
    status, pickup = observation.status[0], observation.bodies[trial.goal.target]
    if trial.scene.forecast.settings.motion and status.ship.speed_y == 0:
        below = status.ship.y - pickup.y
        frames = max(below, 0) // max(pickup.vy + status.camera.speed * pickup.rides, 1)
        is_ahead = below > pickup.top - status.setup.half_height
        return is_ahead and has_way_to(
            trial, observation, pickup.x, status.ship.y, min(frames, 999)
        )
    return trial.passage.rows == 0 or has_way_to(trial, observation, pickup.x, pickup.y, 0)


@step
def _set_hunt(
    trial: Trial, lore: Lore, status: Status, bodies: Table[Body], terrain: Table[Row]
) -> None:
    hunt, gun, goal = trial.hunt, trial.hunt.gun, trial.goal
    list_stores(trial.stores, trial.scene, trial.traits.resource, status, bodies)
    list_marks(hunt, trial.stores, trial.scene.forecast, status, bodies)
    lore.has_prey |= hunt.prizes > 0
    is_known = status.setup.bolt_speed > 0
    can_aim = is_known and not (goal.breaching or lore.stall.tried)
    hunt.wary = can_aim and trial.traits.resource.enough > 0 and gun.at_once != 1
    hunt.active = hunt.marks.count > 0 or (lore.has_prey != 0 and is_known and gun.at_once > 0)
    hunt.active |= hunt.wary
    if not hunt.active:
        return
    hunt.doubt_frames = _DOUBT_FRAMES if is_known else FRAMES
    status.setup.bolt_speed, status.setup.reload_frames = gun.speed, gun.reload_frames
    copy_into(hunt.shape, status.setup)
    hunt.shape.half_width, hunt.shape.bolt_half_height = max(gun.half_width, 1), gun.half_height
    hunt.walled = len(terrain) > 0 and not gun.over_terrain
    hunt.stepwise = hunt.walled or gun.steered or trial.traits.throttle.fast > 0
    hunt.blind = lore.gunnery.volleys == 0
    hunt.thrifty = lore.has_prey and can_aim
    list_shots(hunt, status, bodies)


@step
def _attack(trial: Trial, lore: Lore, observation: Observation, kept_id: int) -> None:
    status, bodies = observation.status[0], observation.bodies
    hunt, goal, stall = trial.hunt, trial.goal, lore.stall
    hunt.prey = NO_MARK
    if hunt.active and goal.mission != Mission.COLLECT and goal.mission != Mission.REFILL:
        nearness, _, shuns = tactic(stall, 0)
        number, barrel, nearness, hit = choose_prey(
            trial, observation, kept_id, stall.prey_id * shuns, nearness
        )
        mark = hunt.marks.all[max(number, 0)]
        is_stalled = stall.tried > 0 and bodies[mark.index].id == stall.prey_id
        # A boss behind armour keeps the goal that looks for an opening, unless that has stalled.
        keeps_boss = is_boss(bodies, goal.target) and not is_boss(bodies, mark.index)
        if number != NO_MARK and not (keeps_boss and stall.tried == 0):
            aside = tactic(stall, mark.half_width)[1] * is_stalled
            aim_at(trial, status, number, barrel, nearness, hit, aside)
            goal.mission = Mission.BOSS if is_boss(bodies, mark.index) else Mission.HUNT
            goal.room //= 2
            hunt.prey = number
            if is_stalled:
                goal.mission = Mission.STALL
                _distrust(hunt, number)
    goal.shooting |= hunt.active
    attacks = goal.mission == Mission.BOSS or hunt.prey != NO_MARK
    watch(stall, status, bodies, bodies[goal.target].id if attacks else 0, hunt.gun.at_once == 1)


@step
def _distrust(hunt: Hunt, number: int) -> None:
    """The hits that the planner foresees on this mark have not been real."""
    hunt.prizes -= hunt.marks.all[number].prize
    hunt.marks.all[number].prize, hunt.prey, hunt.doubt_frames = 0, NO_MARK, FRAMES


@step
def _set_pace(trial: Trial, status: Status, frames_to_store: int) -> None:
    """Slow over a supply, fast while the resource is short, and else at the cruise."""
    throttle, resource, speed = trial.traits.throttle, trial.traits.resource, status.camera.speed
    pace = throttle.cruise
    if pace == KEEPS_SPEED:
        pace = (throttle.slow + throttle.fast) // 2
    if 0 <= frames_to_store <= (speed - throttle.slow) // max(throttle.gain, 1) // 2:
        pace = throttle.slow
    elif frames_to_store < 0 and resource.level < _SHORT_SHARE * resource.enough:
        pace = throttle.fast if trial.scene.forecast.settings.attack else pace
    trial.goal.pace = pace

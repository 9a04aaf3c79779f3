"""What the ship is after, as a point to be at in each coming frame."""

from typing import Annotated

from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.structs import Table
from pilotlab.shmup.pilot.aim import line_of_fire
from pilotlab.shmup.pilot.decision import FRAMES, Mission
from pilotlab.shmup.pilot.navigation import DEAD_END, Chart, loss_at
from pilotlab.shmup.pilot.prediction.forecast import Forecast
from pilotlab.shmup.rules.bodies import is_pickup
from pilotlab.shmup.rules.collision import box_gap
from pilotlab.shmup.rules.fixed import ONE, clamp
from pilotlab.shmup.rules.observation import BUY, Body, Gun, Kind, Observation, Setup, Status, Ware
from pilotlab.shmup.rules.terrain import columns_under, is_blocked, rows_under

NO_TARGET = NO_PROBE = -1

_STAND_OFF = 28 * ONE  # between the hull and what it shoots at
_POINT_BLANK = 8 * ONE  # the same, for a core that is covered from further off
_SIGHT_STEPS = 16
_DODGE_FRAMES = 15
# Cost for each pixel away from the goal, each frame.
DRIFT_PULL, HEIGHT_PULL = 1, 4
_AIM_PULL, _FETCH_PULL, _CLOSING_PULL = 8, 8, 20
_MISS = 1200


class Goal:
    mission: int
    target: int  # an index
    breaching: int  # there are tiles to break on the screen, so that combat changes the walls
    shooting: int  # the target is to be destroyed
    miss_cost: int  # of a bolt that harms nothing
    probe: int  # the directions to try out next, or NO_PROBE
    pace: int  # of the scroll, for a ship with a throttle
    pull_x: int
    pull_y: int
    home_x: int  # where the ship travels: high enough to be pushed back, low enough to see ahead
    home_y: int
    room: int  # to be kept between the ship and its limits, below; 0 for none
    min_x: int
    min_y: int
    max_x: int
    max_y: int
    x: Annotated[Table[int], FRAMES]
    y: Annotated[Table[int], FRAMES]


@routine
def choose_goal(goal: Goal, forecast: Forecast, chart: Chart, observation: Observation) -> None:
    """The most pressing mission, and its oldest target, so that the choice does not flicker."""
    status, bodies = observation.status[0], observation.bodies
    setup = status.setup
    goal.home_x = (setup.min_x + setup.max_x) // 2
    goal.home_y = setup.min_y + (setup.max_y - setup.min_y) * 3 // 4
    _keep_room(goal, observation)
    goal.mission, goal.target = Mission.TRAVEL, NO_TARGET
    best = 0
    for index in range(len(bodies)):
        if forecast.tracks[index].selected:
            mission, urgency = _mission_for(bodies[index], status)
            if urgency > best and _is_within_reach(goal, chart, observation, index, mission):
                best, goal.mission, goal.target = urgency, mission, index

    breakable = _breakable_ahead(observation)
    goal.breaching = breakable != 0
    if goal.target == NO_TARGET and breakable & columns_under(setup, status.ship.x):
        goal.mission = Mission.BREACH
    set_points(goal, forecast, observation)


@step
def purchase(goal: Goal, observation: Observation, delay: int) -> int:
    """The part of a command that buys. One order at a time, as each changes what is wanted."""
    status = observation.status[0]
    if goal.mission != Mission.SHOP:
        return 0
    for frame in range(delay):
        if status.pending[frame] >= BUY:
            return 0
    shop, ship, setup = observation.bodies[goal.target], status.ship, status.setup
    gap = box_gap(shop, ship.x - shop.x, ship.y - shop.y, setup.half_width, setup.half_height)
    return _wanted_ware(status) * BUY if gap < 0 else 0


@step
def _keep_room(goal: Goal, observation: Observation) -> None:
    """Enemies that may turn or fire unforeseen kill a ship that has backed against an edge.

    Among walls the chart decides where to be, and the way may lead along an edge.
    """
    setup, ship = observation.status[0].setup, observation.status[0].ship
    unforeseeable = False
    for index in range(len(observation.bodies)):
        body = observation.bodies[index]
        unforeseeable |= (body.kind == Kind.ENEMY) & (body.damage > 0)
    goal.room = 0
    if unforeseeable and len(observation.terrain) == 0:
        width, height = setup.max_x - setup.min_x, setup.max_y - setup.min_y
        goal.room = min(_DODGE_FRAMES * max(ship.speed_x, ship.speed_y), min(width, height) // 4)
        goal.min_x, goal.max_x = setup.min_x, setup.max_x
        goal.min_y, goal.max_y = setup.min_y, setup.max_y
        goal.home_y = min(goal.home_y, setup.max_y - 2 * goal.room)


@step
def _wanted_ware(status: Status) -> int:
    ship = status.ship
    shield, weapon, engine = Ware.SHIELD.value, Ware.WEAPON.value, Ware.ENGINE.value
    repairable = 0 < status.prices[shield] <= ship.cash
    if repairable and 3 * ship.shield <= 2 * status.setup.full_shield:
        return shield
    if 0 < status.prices[weapon] <= ship.cash:
        return weapon
    if 0 < status.prices[engine] <= ship.cash and ship.engine == 0:  # more is too fast to aim with
        return engine
    return shield if repairable else 0


@step
def _mission_for(body: Body, status: Status) -> tuple[int, int]:
    """With its urgency; 0 where the body gives none."""
    if body.kind == Kind.SHOP and _wanted_ware(status):
        return Mission.SHOP.value, 4
    if is_pickup(body):
        return Mission.COLLECT.value, 3
    if body.kind == Kind.CORE:
        return Mission.BOSS.value, 2
    if body.kind == Kind.TURRET and body.health > 0 and body.weapon.gun != Gun.NONE:
        return Mission.TURRET.value, 1
    return Mission.TRAVEL.value, 0


@step
def _is_within_reach(
    goal: Goal, chart: Chart, observation: Observation, index: int, mission: int
) -> bool:
    """In sight, and not in a place that the scroll would trap the ship in."""
    status, body = observation.status[0], observation.bodies[index]
    setup, ship, camera = status.setup, status.ship, status.camera
    if mission == Mission.BOSS:
        return True
    x, y = clamp(body.x, setup.min_x, setup.max_x), body.y
    if y < 0 or abs(x - body.x) > setup.half_width + body.right:
        return False
    if mission == Mission.TURRET:
        y = max(y + _below(setup, body, _STAND_OFF), goal.home_y)
        if ship.y < body.y or not in_sight(observation, x, y, x, body.y):
            return False
    loss = loss_at(chart, setup, x, y + camera.y)
    if loss >= DEAD_END or y + loss * ONE > setup.max_y - setup.height // 16:
        return False
    return in_sight(observation, ship.x, ship.y, x, y)


@routine
def in_sight(observation: Observation, from_x: int, from_y: int, x: int, y: int) -> bool:
    status = observation.status[0]
    for part in range(1, _SIGHT_STEPS + 1):
        at_x = from_x + (x - from_x) * part // _SIGHT_STEPS
        at_y = from_y + (y - from_y) * part // _SIGHT_STEPS + status.camera.y
        if is_blocked(status.setup, observation.terrain, at_x, at_y, status.setup.half_height):
            return False
    return True


@step
def _breakable_ahead(observation: Observation) -> int:
    status = observation.status[0]
    half = (status.ship.y + status.setup.half_height) // 2
    first, end = rows_under(status.setup, len(observation.terrain), status.camera.y + half, half)
    columns = 0
    for row in range(max(first - 2, 0), end):
        columns |= observation.terrain[row].breakable
    return columns


@routine
def set_points(goal: Goal, forecast: Forecast, observation: Observation) -> None:
    setup = observation.status[0].setup
    goal.shooting = goal.mission == Mission.BOSS or goal.mission == Mission.TURRET
    goal.miss_cost = _MISS * goal.shooting
    if goal.shooting:
        _aim(goal, forecast, observation)
    elif goal.target == NO_TARGET:
        goal.pull_x, goal.pull_y = DRIFT_PULL, HEIGHT_PULL
        for frame in range(forecast.span + 1):
            goal.x[frame], goal.y[frame] = goal.home_x, goal.home_y
    else:  # wait for it below the top third, where enemies enter
        goal.pull_x = goal.pull_y = _FETCH_PULL
        track = forecast.tracks[goal.target]
        for frame in range(forecast.span + 1):
            then = min(frame, track.length - 1)
            goal.x[frame] = clamp(track.x[then], setup.min_x, setup.max_x)
            goal.y[frame] = clamp(track.y[then], setup.height // 3, setup.max_y)


@step
def _aim(goal: Goal, forecast: Forecast, observation: Observation) -> None:
    """Below where the target will be when a bolt gets there."""
    setup, body = observation.status[0].setup, observation.bodies[goal.target]
    track = forecast.tracks[goal.target]
    goal.pull_x, goal.pull_y = _AIM_PULL, HEIGHT_PULL
    below, highest, aside = _below(setup, body, _STAND_OFF), goal.home_y, 0
    if goal.mission == Mission.BOSS:
        is_open, aside = line_of_fire(observation, goal.target, max(body.y + below, highest))
        if not is_open:
            below, highest = _below(setup, body, _POINT_BLANK), setup.height // 8
            goal.pull_y = _CLOSING_PULL
    flight = max(body.y + below, highest) - setup.bolt_half_height - body.y - body.bottom
    lead = max(flight, 0) // max(setup.bolt_speed, ONE)
    for frame in range(forecast.span + 1):
        then = min(frame + lead, track.length - 1)
        goal.x[frame] = clamp(track.x[then] + aside, setup.min_x, setup.max_x)
        goal.y[frame] = min(max(track.y[then] + below, highest), setup.max_y)


@step
def _below(setup: Setup, body: Body, gap: int) -> int:
    """From the body's anchor to the ship's."""
    return body.bottom + gap + setup.half_height

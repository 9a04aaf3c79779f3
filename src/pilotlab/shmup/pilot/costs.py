"""What a maneuver costs. No cost is negative, so one that is already too dear can be dropped."""

from pilotlab.kernel.jit import step
from pilotlab.shmup.pilot.decision import Mission
from pilotlab.shmup.pilot.missions import DRIFT_PULL, HEIGHT_PULL, Goal
from pilotlab.shmup.pilot.navigation import DEAD_END, Chart, loss_at
from pilotlab.shmup.rules.fixed import FRACTION_BITS, ONE, clamp
from pilotlab.shmup.rules.observation import ScrollCamera, Setup, Ship

CHANGE = 24  # of the input
UNPROBED = 5_000  # a trial move that is left for later

WARINESS = 3  # times the usual cost of nearness is added, among enemies whose tracks are guesses

_UNFETCHED = 600  # each frame until the target is collected
_DAMAGE = 60_000  # a point of shield
_LIFE = 20_000_000
TRAP = 1_500_000  # a dead end
_OVERDRAFT = 2_000  # a pixel of screen that the next walls will take, beyond what is to spare
_CRAMPED = 1_600  # a frame at no clearance
_OFF_PACE = 160  # a frame, at the throttle's whole speed away from the goal's pace
_CORNERED = 2_500  # a frame against an edge, where room is to be kept


@step
def goal_cost(goal: Goal, frame: int, x: int, y: int) -> int:
    away = abs(x - goal.x[frame]) * goal.pull_x + abs(y - goal.y[frame]) * goal.pull_y
    unfetched = _UNFETCHED if goal.mission == Mission.COLLECT else 0
    return (away >> FRACTION_BITS) + unfetched + _edge_cost(goal, x, y)


@step
def travel_cost(goal: Goal, x: int, y: int) -> int:
    """In place of the goal's, once its pickup has been collected."""
    away = abs(x - goal.home_x) * DRIFT_PULL + abs(y - goal.home_y) * HEIGHT_PULL
    return (away >> FRACTION_BITS) + _edge_cost(goal, x, y)


@step
def _edge_cost(goal: Goal, x: int, y: int) -> int:
    if goal.room <= 0:
        return 0
    across = clamp(goal.room - min(x - goal.min_x, goal.max_x - x), 0, goal.room) * ONE // goal.room
    down = clamp(goal.room - min(y - goal.min_y, goal.max_y - y), 0, goal.room) * ONE // goal.room
    return _CORNERED * (across * across + down * down) >> 2 * FRACTION_BITS


@step
def pace_cost(goal: Goal, speed: int, fastest: int) -> int:
    return abs(speed - goal.pace) * _OFF_PACE // fastest


@step
def nearness_cost(clearance: int, comfort: int) -> int:
    if clearance >= comfort:
        return 0
    share = (comfort - max(clearance, 0)) * ONE // comfort
    return _CRAMPED * share * share * share >> 3 * FRACTION_BITS


@step
def harm_cost(damage: int, fatal: bool, frame: int, span: int) -> int:
    """Harm that is further off costs less, as there is more time to find a way round it."""
    return (_LIFE if fatal else damage * _DAMAGE) * (2 * span - frame) // span


@step
def ending_cost(chart: Chart, setup: Setup, ship: Ship, camera: ScrollCamera) -> tuple[int, bool]:
    """With whether the ship is stranded."""
    loss = loss_at(chart, setup, ship.x, ship.y + camera.y)
    if loss >= DEAD_END:
        return TRAP, True
    if loss == 0:
        return 0, False
    overdraft = loss + ((ship.y - setup.height * 7 // 8) >> FRACTION_BITS)
    return max(overdraft, 0) * _OVERDRAFT, ship.y + loss * ONE > setup.height

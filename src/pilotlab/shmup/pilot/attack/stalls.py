"""An attack that gets nowhere, and what to try instead."""

from pilotlab.kernel.jit import step
from pilotlab.kernel.structs import Table, Wide
from pilotlab.shmup.pilot.attack.marks import UNTOLD_HEALTH
from pilotlab.shmup.rules.bodies import find
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import Body, Kind, Status

_STALL_FRAMES = 240
_SCARCE_PATIENCE = 3  # times as long, where shots are so few that a run of misses proves little
_TACTIC_FRAMES = 200
_PROMISING_FRAMES = 40  # a tactic is kept as it is for so long after it did harm
_SWEEP = 64 * ONE  # past each side of the prey


class Stall:
    prey_id: int
    health: int
    score: Wide
    idle: int  # frames of attack on that prey since it last did any good
    tried: int  # frames of other tactics; 0 while there is no stall
    count: int  # of stalls so far
    first_frame: int


@step
def watch(
    stall: Stall, status: Status, bodies: Table[Body], target_id: int, is_scarce: bool
) -> None:
    """Follow one prey for as long as it lives, though others are attacked in between."""
    index = find(bodies, len(bodies), stall.prey_id)
    if index < 0 or (stall.tried == 0 and stall.idle == 0):
        if stall.prey_id != target_id:
            stall.prey_id, stall.health, stall.idle, stall.tried = target_id, 0, 0, 0
        index = find(bodies, len(bodies), stall.prey_id)
    health = bodies[index].health if index >= 0 else 0
    scored, is_told = status.ship.score > stall.score, health < UNTOLD_HEALTH
    if health < stall.health or (scored and (not is_told or target_id != stall.prey_id)):
        if (
            index >= 0 and stall.tried and stall.idle >= _PROMISING_FRAMES
        ):  # back to where that shot came from
            flight = abs(status.ship.y - bodies[index].y) // max(status.setup.bolt_speed, ONE)
            stall.tried = max(stall.tried - flight + 1, 1)
        stall.idle = 0
        stall.tried *= target_id == stall.prey_id or (
            index >= 0 and bodies[index].kind == Kind.CORE
        )
    elif target_id and (is_told or status.ship.score > 0):  # else no progress would ever show
        stall.idle += status.ship.grace == 0 and not (is_scarce and status.frame % _SCARCE_PATIENCE)
    stall.health, stall.score = health, status.ship.score
    if stall.tried == 0 and stall.idle >= _STALL_FRAMES:
        stall.first_frame = stall.first_frame if stall.count else status.frame
        stall.count += 1
    if stall.idle >= (_PROMISING_FRAMES if stall.tried else _STALL_FRAMES):
        stall.tried += 1


@step
def tactic(stall: Stall, half_width: int) -> tuple[int, int, bool]:
    """How near to go, how far to aim aside, and whether to prefer any other prey."""
    if stall.tried <= 0:
        return 0, 0, False
    turn, quarter = stall.tried // _TACTIC_FRAMES, _TACTIC_FRAMES // 4
    swing = abs((stall.tried + 3 * quarter) % _TACTIC_FRAMES - 2 * quarter) - quarter
    return (turn + 1) % 3, (half_width + _SWEEP) * swing // quarter, turn % 2 == 1

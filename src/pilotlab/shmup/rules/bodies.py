"""How bodies other than scripted ones move, and what guns and shells release."""

from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.struct_memory import clear
from pilotlab.kernel.structs import Table
from pilotlab.shmup.rules.fixed import (
    EIGHTH,
    FRACTION_BITS,
    ONE,
    TURN,
    along_x,
    along_y,
    nearest_of_eight,
    times,
)
from pilotlab.shmup.rules.observation import Body, Gun, Joint, Kind, Motion, Setup, Ship, Weapon

SHOT_DAMAGE = 4
CONTACT_DAMAGE = 8
HOMING_PERIOD = 8  # frames between turns
MAX_FRAGMENTS = 32

_SHOT_HALF = 2 * ONE
_HEAVY_SHOT_HALF = 4 * ONE
_HOMER_WORTH = 20


@step
def find(bodies: Table[Body], end: int, wanted_id: int) -> int:
    """The index below `end` of the body with an id, or -1."""
    if end > 0 and bodies[end - 1].id == wanted_id:  # a link usually names its neighbour
        return end - 1
    low, high = 0, end
    while low < high:
        middle = (low + high) >> 1
        if bodies[middle].id < wanted_id:
            low = middle + 1
        else:
            high = middle
    return low if low < end and bodies[low].id == wanted_id else -1


@step
def is_pickup(body: Body) -> bool:
    return body.kind == Kind.CASH or body.kind == Kind.REPAIR or body.kind == Kind.POWER


@step
def is_part(body: Body) -> bool:
    """It goes when its parent goes."""
    return body.motion == Motion.ATTACHED or body.motion == Motion.JOINTED


@step
def on_screen(setup: Setup, x: int, y: int) -> bool:
    return 0 <= x < setup.width and 0 <= y < setup.height


@step
def joint_offset(joint: Joint, frames_ahead: int) -> tuple[int, int]:
    swing = along_x((joint.phase + frames_ahead * joint.rate) >> FRACTION_BITS)
    heading = joint.rest + times(joint.amplitude, swing)
    return times(joint.length, along_x(heading)), times(joint.length, along_y(heading))


@step
def steer_homer(homer: Body, ship: Ship) -> None:
    """Call after ageing and before moving."""
    if homer.age % HOMING_PERIOD == 0:
        wanted = nearest_of_eight(ship.x - homer.x, ship.y - homer.y)
        error = (wanted - homer.heading) & (TURN - 1)
        if error:
            turn = EIGHTH if error <= TURN // 2 else -EIGHTH
            homer.heading = (homer.heading + turn) & (TURN - 1)
    homer.vx = times(homer.speed, along_x(homer.heading))
    homer.vy = times(homer.speed, along_y(homer.heading))


@step
def expires(body: Body) -> bool:
    """Spend a frame of a limited life, and say whether it was the last."""
    if body.life <= 0:
        return False
    body.life -= 1
    return body.life == 0


@step
def tick_gun(weapon: Weapon, counter: int) -> tuple[int, bool]:
    """The counter a frame later, and whether the gun then fires, provided that it is on screen."""
    counter += weapon.rate
    if counter >= weapon.cycle:
        return counter - weapon.cycle, True
    return counter, False


@step
def frames_to_fire(weapon: Weapon, counter: int) -> int:
    """How many ticks it takes until the gun fires; 0 for never."""
    if counter + weapon.rate >= weapon.cycle:
        return 1
    return (weapon.cycle - counter - 1) // weapon.rate + 1 if weapon.rate > 0 else 0


@routine
def launch(out: Table[Body], index: int, weapon: Weapon, x: int, y: int, ship: Ship) -> None:
    """Make `out[index]` what a gun at (x, y) fires. The caller gives it an id."""
    heading = nearest_of_eight(ship.x - x, ship.y - y)
    if weapon.gun == Gun.LEFT:
        heading = 6 * EIGHTH
    elif weapon.gun == Gun.RIGHT:
        heading = 2 * EIGHTH
    place(out, index, Kind.SHOT, x, y, _SHOT_HALF)
    shot = out[index]
    _send(shot, heading, weapon.shot_speed)
    if weapon.gun == Gun.HOMER or weapon.gun == Gun.SHELL:
        _resize(shot, _HEAVY_SHOT_HALF)
        shot.damage, shot.life = CONTACT_DAMAGE, weapon.shot_life
    if weapon.gun == Gun.HOMER:
        shot.kind, shot.motion = Kind.HOMER, Motion.HOMING
        shot.health, shot.worth = 1, _HOMER_WORTH
    elif weapon.gun == Gun.SHELL:
        shot.kind, shot.weapon.fragments = Kind.SHELL, weapon.fragments


@step
def fragment_count(shell: Body) -> int:
    return min(shell.weapon.fragments, MAX_FRAGMENTS) if shell.kind == Kind.SHELL else 0


@routine
def release_fragment(out: Table[Body], index: int, shell: Body, number: int) -> None:
    """Make `out[index]` one of the ring that a shell bursts into, as fast as the shell was."""
    place(out, index, Kind.FRAGMENT, shell.x, shell.y, _SHOT_HALF)
    _send(out[index], number * TURN // fragment_count(shell), shell.speed)


@step
def place(out: Table[Body], index: int, kind: int, x: int, y: int, half: int) -> None:
    """Make `out[index]` a still, harmless square."""
    clear(out[index])
    body = out[index]
    body.kind, body.x, body.y = kind, x, y
    _resize(body, half)


@step
def _resize(body: Body, half: int) -> None:
    body.left, body.top, body.right, body.bottom = -half, -half, half, half


@step
def _send(shot: Body, heading: int, speed: int) -> None:
    shot.heading, shot.speed, shot.damage = heading, speed, SHOT_DAMAGE
    shot.vx, shot.vy = times(speed, along_x(heading)), times(speed, along_y(heading))

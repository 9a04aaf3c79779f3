"""Bodies that turn toward the ship. Each maneuver must fly them anew."""

import math

from pilotlab.kernel.jit import routine, step
from pilotlab.shmup.rules.fixed import ONE, clamp
from pilotlab.shmup.rules.observation import Body, Ship

_LEAST_SINE = 0.004  # of a turn that is more than rounding
_PROOF_FRAMES = 16  # of turning toward the ship, to believe it
_DISPROOF = 12  # turns toward the ship that one turn away cancels
_MOST_PROOFS = 256
_MOST_MISSES = 2

Vector = tuple[int, int]


class Chase:
    """How a breed pursues."""

    proofs: int
    period: int  # frames between turns
    phase: int  # a body's age at a turn
    cos: int  # of the sharpest turn
    sin: int
    snaps: int  # it turns by that whole angle or not at all


class Chaser:
    """One body."""

    turned_at: int  # its age; 0 before its first turn
    misses: int  # turns in a row that were called for, and did not come


@step
def is_pursuing(chase: Chase, chaser: Chaser) -> bool:
    is_proved = chase.proofs > 2 and chase.proofs * chase.period >= _PROOF_FRAMES
    return is_proved and chaser.misses < _MOST_MISSES


@step
def frames_since_turn(chase: Chase, chaser: Chaser, age: int) -> int:
    """Since the last that was due, whether or not it came."""
    return (age - (chaser.turned_at if chaser.turned_at else chase.phase)) % max(chase.period, 1)


@routine
def note_course(
    chase: Chase, chaser: Chaser, age: int, before: Vector, now: Vector, to_ship: Vector
) -> None:
    """Take in a body's velocity, in the last frame and in this one."""
    cos, sin = _between(before, now)
    wanted_cos, wanted_sin = _between(before, to_ship)
    is_whole = (before[0] | before[1] | now[0] | now[1]) & (ONE - 1) == 0
    jitters = is_whole and max(abs(now[0] - before[0]), abs(now[1] - before[1])) <= ONE
    if jitters or (abs(sin) < _LEAST_SINE and cos >= 0):
        is_due = frames_since_turn(chase, chaser, age) == 0
        chaser.misses += is_due and wanted_cos * ONE < min(chase.cos, ONE * 7 // 8)
        return
    mirrored = abs(abs(now[0]) - abs(before[0])) + abs(abs(now[1]) - abs(before[1]))
    if cos < 0.99 and 32 * mirrored < abs(now[0]) + abs(now[1]):  # a bounce, whichever way it goes
        chase.proofs = max(chase.proofs - 1, -_MOST_PROOFS)
        return
    is_behind = wanted_cos < -0.9  # then either way is toward it
    keeps_speed = 0.7 < _squared(now) / _squared(before) < 1.4
    if not keeps_speed or (sin * wanted_sin <= 0 and not is_behind):
        chase.proofs = max(chase.proofs - (_DISPROOF if wanted_cos < 0.99 else 1), -_MOST_PROOFS)
        return
    gap = age - chaser.turned_at
    if chase.period == 0 or (chaser.turned_at and gap < chase.period):
        chase.period = clamp(gap, 1, 64)
    chase.proofs, chase.phase = min(chase.proofs + 1, _MOST_PROOFS), age
    chaser.turned_at, chaser.misses = age, 0
    is_same = abs(cos * ONE - chase.cos) + abs(abs(sin) * ONE - chase.sin) < chase.sin / 8
    is_sharper = chase.sin == 0 or cos * ONE < chase.cos
    chase.snaps = is_same or (chase.snaps != 0 and is_sharper)
    if is_sharper or (not is_same and wanted_cos < cos - 0.1):  # it could have turned no further
        chase.cos, chase.sin = int(cos * ONE), int(abs(sin) * ONE)


@step
def steer_pursuer(chase: Chase, body: Body, ship: Ship) -> None:
    cos, sin = _between((body.vx + 0, body.vy + 0), (ship.x - body.x, ship.y - body.y))
    most = chase.cos / ONE
    if chase.snaps and 2 * cos * cos * (cos > 0) > 1 + most:  # within half of the angle
        return
    if chase.snaps or cos < most:
        cos, sin = most, chase.sin / (ONE if sin >= 0 else -ONE)
    body.vx, body.vy = round(body.vx * cos - body.vy * sin), round(body.vx * sin + body.vy * cos)


@step
def _between(one: Vector, other: Vector) -> tuple[float, float]:
    """The cosine and the sine of the turn from one to the other."""
    size = math.sqrt(_squared(one) * _squared(other))
    if size == 0:
        return 1.0, 0.0
    x, y = one[0] / size, one[1] / size
    return x * other[0] + y * other[1], x * other[1] - y * other[0]


@step
def _squared(vector: Vector) -> float:
    return float(vector[0]) * vector[0] + float(vector[1]) * vector[1]

"""From where a bolt gets to a target, past armour and solid walls."""

from pilotlab.kernel.jit import routine, step
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import MAX_COLUMNS, Motion, Observation
from pilotlab.shmup.rules.terrain import rows_under

_LEAST_OPENING = 2 * ONE


@routine
def line_of_fire(observation: Observation, index: int, from_y: int) -> tuple[bool, int]:
    """Whether there is one from that height, and the x of its middle, from the target's anchor.

    Limbs do not count, since they swing out of the way.
    """
    status, bodies = observation.status[0], observation.bodies
    setup, target = status.setup, bodies[index]
    reach, top = setup.half_width, target.y + target.bottom
    left, right = target.x + target.left - reach, target.x + target.right + reach
    for other in range(len(bodies)):
        body = bodies[other]
        is_armour = body.health < 0 and body.motion != Motion.JOINTED
        if is_armour and top < body.y + body.bottom and body.y + body.top < from_y:
            left, right = _beside(
                left, right, body.x + body.left - reach, body.x + body.right + reach
            )

    half = (from_y - top) // 2
    first, end = rows_under(setup, len(observation.terrain), status.camera.y + top + half, half)
    solid = 0
    for row in range(first, end):
        solid |= observation.terrain[row].blocked & ~observation.terrain[row].breakable
    for column in range(MAX_COLUMNS if solid else 0):
        if solid >> column & 1:
            start, stop = column << setup.tile_bits, (column + 1) << setup.tile_bits
            left, right = _beside(left, right, start - reach, stop + reach)
    if right - left < _LEAST_OPENING:
        return False, 0
    return True, (left + right) // 2 - target.x


@step
def _beside(left: int, right: int, start: int, stop: int) -> tuple[int, int]:
    """The wider part of an opening that is left beside something in it."""
    if stop <= left or start >= right:
        return left, right
    return (left, start) if start - left > right - stop else (stop, right)

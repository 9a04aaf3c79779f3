"""A few trial moves at the start, so that the ship's handling is known before it is needed."""

import numpy as np

from pilotlab.kernel.jit import step
from pilotlab.shmup.pilot.missions import NO_PROBE
from pilotlab.shmup.rules.observation import DOWN, LEFT, RIGHT, UP, Status
from pilotlab.shmup.rules.traits import TOLD_INERTIA, TOLD_THROTTLE, Traits

_MOVES = np.array([RIGHT, LEFT, 0, UP, 0, DOWN, 0])  # mirrored for a ship right of the middle
_FIRST_OF_THROTTLE = 3
_SHORTEST, _LONGEST_MOVE, _LONGEST_THROTTLE = 2, 8, 48  # frames of a phase
_MOST_REFUSALS = 120  # frames in which a probe was not safe


class Probing:
    phase: int
    frames: int  # of that phase so far
    refusals: int
    is_mirrored: int
    asked: int  # a frame ago, plus 1; 0 for nothing


@step
def next_probe(
    probing: Probing, traits: Traits, status: Status, is_sluggish: bool, scroll_changed: bool
) -> int:
    """The directions to hold now, or NO_PROBE. A phase goes on while there is more to see."""
    ship, setup = status.ship, status.setup
    if probing.asked:
        was_flown = traits.held & (LEFT | RIGHT | UP | DOWN) == probing.asked - 1
        probing.frames += was_flown
        probing.refusals += not was_flown
    elif probing.phase == 0:
        probing.is_mirrored = 2 * ship.x > setup.min_x + setup.max_x
    is_throttle = probing.phase >= _FIRST_OF_THROTTLE
    goes_on = scroll_changed if is_throttle else is_sluggish
    longest = _LONGEST_THROTTLE if is_throttle else _LONGEST_MOVE
    if probing.frames >= (longest if goes_on else _SHORTEST):
        probing.phase, probing.frames = probing.phase + 1, 0
    if traits.told & TOLD_INERTIA or ship.speed_x == 0:
        probing.phase = max(probing.phase, _FIRST_OF_THROTTLE)
    probing.asked = 0
    if not 0 <= probing.phase < len(_MOVES) or probing.refusals > _MOST_REFUSALS or ship.grace:
        return NO_PROBE
    waits = traits.told & TOLD_THROTTLE or (status.camera.speed == 0 and probing.phase < 5)
    if probing.phase >= _FIRST_OF_THROTTLE and waits:
        return NO_PROBE
    move = _MOVES[probing.phase]
    if probing.is_mirrored and move & (LEFT | RIGHT):
        move ^= LEFT | RIGHT
    probing.asked = move + 1
    return int(move)

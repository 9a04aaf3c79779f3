"""Sharp reversals along one axis, and where or when the next will come.

Bodies of one kind and size share their habits: they may turn at the same walls, after the same
number of frames, or each at places of its own. Every reversal counts for or against each habit.
"""

from typing import Annotated

from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.structs import Table
from pilotlab.shmup.rules.fixed import ONE, clamp

_SHORTEST_LEG = 4  # frames; quicker reversals are jitter
_NOWHERE = 2**40


class Swing:
    """One body's. Pairs go by side: the low one, then the high one."""

    direction: int  # of its last strong move
    peak: int  # its recent top speed
    weak: int  # moves since that one, of any length above 0
    leg: int  # frames since it turned, or appeared
    known: Annotated[Table[int], 2]
    places: Annotated[Table[int], 2]  # where it last turned


class Habit:
    leg: int
    timed: int  # a tally, as the next two are
    patrols: int
    walled: Annotated[Table[int], 2]
    walls: Annotated[Table[int], 2]


@step
def has_reversed(swing: Swing, move: int) -> bool:
    """Take in a move. A sine slows before it turns, and is no reversal."""
    swing.peak = max(abs(move), swing.peak - (swing.peak >> 6))
    swing.leg += 1
    if move == 0 or 5 * abs(move) < 3 * swing.peak:
        swing.weak += move != 0
        return False
    is_sharp = move * swing.direction < 0 and swing.weak <= 1 and abs(move) > ONE // 16
    swing.direction, swing.weak = 1 if move > 0 else -1, 0
    return is_sharp


@routine
def note_reversal(swing: Swing, habit: Habit, place: int, half: int, extent: int) -> None:
    """`half` is the body's size, and `extent` the field's; 0 where places mean nothing."""
    side, leg, slack = int(swing.direction < 0), swing.leg - 1, _slack(swing)
    swing.leg = 1
    if leg < _SHORTEST_LEG and swing.known[1 - side]:
        return
    if swing.known[1 - side]:
        habit.timed = _tally(habit.timed, abs(leg - habit.leg) <= 1) if habit.leg else 0
        habit.leg = leg
    if swing.known[side]:
        habit.patrols = _tally(habit.patrols, abs(place - swing.places[side]) <= slack)
    swing.known[side], swing.places[side] = True, place
    if extent == 0:
        return
    habit.walled[side] = _tally(habit.walled[side], abs(place - habit.walls[side]) <= slack)
    habit.walls[side] = place
    if abs(place - side * extent) <= half + slack and habit.timed <= 0:
        habit.walled[side] = max(habit.walled[side], 1)  # the field's edge needs no second proof
        if habit.walled[1 - side] == 0:
            habit.walled[1 - side], habit.walls[1 - side] = 1, extent - place


@step
def note_passage(swing: Swing, habit: Habit, place: int, move: int) -> None:
    """A body that flies through a wall counts against it."""
    side = int(move > 0)
    if habit.walled[side] > 0:
        beyond = (place - habit.walls[side]) * (2 * side - 1) - _slack(swing)
        if 0 < beyond <= abs(move):
            habit.walled[side] = habit.walled[side] - 1 if habit.walled[side] > 1 else -1


@step
def may_reverse(swing: Swing, habit: Habit) -> bool:
    shared = max(habit.timed, max(habit.walled[0], habit.walled[1])) > 0
    return swing.direction != 0 and (shared or (swing.known[0] != 0 and swing.known[1] != 0))


@routine
def fold(swing: Swing, habit: Habit, has_places: bool, last: int, places: Table[int]) -> None:
    """Put the coming reversals into a track, up to frame `last`."""
    low, high, period = -_NOWHERE, _NOWHERE, 0
    if habit.timed > max(min(habit.walled[0], habit.walled[1]) * has_places, 0):
        period = habit.leg if swing.leg <= habit.leg else 0
    elif has_places:
        if habit.patrols >= 0 and swing.known[0] and swing.known[1]:
            low, high = swing.places[0], swing.places[1]
        low = habit.walls[0] if habit.walled[0] > 0 else low
        high = habit.walls[1] if habit.walled[1] > 0 else high
    place = before = places[0]
    low = low if place >= low - _slack(swing) else -_NOWHERE
    high = high if place <= high + _slack(swing) else _NOWHERE
    sign, leg = 1, swing.leg
    for frame in range(1, last + 1):
        move, before = sign * (places[frame] - before), places[frame]
        middle = place + move // 2
        if (move < 0 and middle < low) or (move > 0 and middle > high) or 0 < period <= leg:
            sign, move, leg = -sign, -move, 0
        place, leg = place + move, leg + 1
        places[frame] = place


@step
def _slack(swing: Swing) -> int:
    return swing.peak * 3 // 2 + ONE


@step
def _tally(count: int, held_true: bool) -> int:
    return clamp(max(count, 0) + 1 if held_true else count - 1, -1, 3)

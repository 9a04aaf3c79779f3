"""Laws that a body's moves may follow, fitted to its trail.

A law goes by blocks of frames: single ones where places are exact, longer ones where they are
rounded. Under each, a block's move along an axis follows from the two before it. The law in force
is the one that would best have foreseen the last few frames.
"""

import math
from enum import IntEnum
from typing import Annotated

import numpy as np

from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.structs import Table
from pilotlab.shmup.rules.fixed import ONE, clamp, wrap

TRAIL = 32  # frames
STRAIGHT = 0  # the first law: on as in the last frame


class Form(IntEnum):
    HOLD = 0
    TURN = 1  # by a steady angle, and a steady share of its speed
    FALL = 2  # a steady acceleration
    WAVE = 3  # a sine about a steady drift


_FORMS = np.array([0, 1, 2, 3, 0, 1, 2, 3, 1, 2, 0])
_BLOCK_FRAMES = np.array([1, 1, 1, 1, 4, 4, 4, 4, 8, 8, 16])
_HANDICAPS = np.array([4, 8, 9, 12, 5, 8, 9, 12, 8, 9, 5])  # on the error: simpler laws go first
_BLOCKS_NEEDED = np.array([1, 2, 2, 4])  # by form
_LAWS = len(_FORMS)

_UNTESTED = 0
_EXACT = ONE // 256  # an error, in square pixels
_WORST = 2**27
_FASTEST = 120.0 * ONE

Recurrence = tuple[float, float, float, float, float]  # last move, the one before, factors, term


class Moves:
    count: int  # so far
    law: int
    upset: int  # frames for which a sharp turn still misleads the curved laws
    errors: Annotated[Table[int], _LAWS]
    sums: Annotated[Table[Annotated[Table[int], TRAIL]], 2]  # a ring for each axis; they wrap


@step
def add_move(moves: Moves, dx: int, dy: int) -> None:
    last, now = moves.count & (TRAIL - 1), (moves.count + 1) & (TRAIL - 1)
    moves.sums[0][now], moves.sums[1][now] = moves.sums[0][last] + dx, moves.sums[1][last] + dy
    moves.count += 1
    moves.upset = max(moves.upset - 1, 0)


@step
def mirror(moves: Moves, axis: int) -> None:
    """After a bounce, as if it had always flown the new way."""
    for place in range(TRAIL):
        moves.sums[axis][place] = -moves.sums[axis][place]


@step
def is_settled(moves: Moves) -> bool:
    return moves.law == STRAIGHT and moves.errors[STRAIGHT] < _EXACT


@step
def is_erratic(moves: Moves) -> bool:
    return moves.errors[STRAIGHT] > ONE


@step
def law_in_force(moves: Moves) -> int:
    law = clamp(moves.law, 0, _LAWS - 1)
    return STRAIGHT if moves.upset and _FORMS[law] != Form.HOLD else law


@routine
def choose_law(moves: Moves) -> None:
    tested = 4 if moves.count < 12 else 8
    law = clamp(moves.law, 0, _LAWS - 1)
    if law != STRAIGHT and moves.errors[law] < _EXACT and _error(moves, law, tested) < _EXACT:
        return
    least = 2**62
    for law in range(_LAWS):
        if moves.count < tested + _BLOCKS_NEEDED[_FORMS[law]] * _BLOCK_FRAMES[law]:
            continue
        error = _error(moves, law, tested)
        if moves.errors[law] == _UNTESTED:
            moves.errors[law] = max(moves.errors[STRAIGHT] // 4, error)
        moves.errors[law] = (3 * moves.errors[law] + error) // 4 + 1
        score = (moves.errors[law] + _EXACT // 4) * _HANDICAPS[law]
        if score < least:
            least, moves.law = score, law


@routine
def roll_out(moves: Moves, axis: int, first: int, last: int, places: Table[int]) -> None:
    """Fill in `places` after `first`, up to `last`."""
    law = law_in_force(moves)
    frames = _BLOCK_FRAMES[law]
    state = _fit(moves, law, axis, 0)
    limit = min(4 * abs(state[0]) / frames + 8 * ONE, _FASTEST)
    place, move, left = places[first] / 1, 0.0, 0
    for frame in range(first + 1, last + 1):
        if left == 0:
            state, left = _advanced(state), frames
            move = min(max(state[0] / frames, -limit), limit)
        place, left = place + move, left - 1
        places[frame] = math.floor(place)


@step
def _error(moves: Moves, law: int, tested: int) -> int:
    """Of what the law would have foreseen for now, so many frames ago."""
    frames, squared = _BLOCK_FRAMES[law], 0.0
    for axis in range(2):
        state, miss = _fit(moves, law, axis, tested), -_moved(moves, axis, 0, tested)
        for start in range(0, tested, frames):
            state = _advanced(state)
            miss += state[0] * min(tested - start, frames) / frames
        squared += miss * miss
    return int(min(squared / ONE, _WORST))


@step
def _advanced(state: Recurrence) -> Recurrence:
    move, before, gain, loss, term = state
    return gain * move - loss * before + term, move, gain, loss, term


@routine
def _fit(moves: Moves, law: int, axis: int, ago: int) -> Recurrence:
    form, frames = _FORMS[law], _BLOCK_FRAMES[law]
    move, before = _moved(moves, axis, ago, frames), _moved(moves, axis, ago + frames, frames)
    if form == Form.FALL:
        return move, before, 2.0, 1.0, 0.0
    if form == Form.WAVE:
        gain = _wave_gain(moves, axis, ago, frames)
        oldest = _moved(moves, axis, ago + 2 * frames, frames)
        return move, before, gain, 1.0, move - gain * before + oldest
    if form == Form.TURN:
        other = _moved(moves, 1 - axis, ago, frames)
        other_before = _moved(moves, 1 - axis, ago + frames, frames)
        size = before * before + other_before * other_before
        along, growth = move * before + other * other_before, move * move + other * other
        if along > size / 4 and growth < 2 * size:
            return move, before, 2 * along / size, growth / size, 0.0
    return move, move, 1.0, 0.0, 0.0


@step
def _wave_gain(moves: Moves, axis: int, ago: int, frames: int) -> float:
    """Twice the cosine of a block's phase, by least squares on the changes of the move."""
    blocks = min((min(moves.count, TRAIL - 1) - ago) // frames, 8)
    product = square = newer = middle = 0.0
    move = _moved(moves, axis, ago, frames)
    for block in range(1, blocks):
        before = _moved(moves, axis, ago + block * frames, frames)
        if block > 2:
            product, square = product + middle * (newer + move - before), square + middle * middle
        newer, middle, move = middle, move - before, before
    return min(max(product / square, 0.5), 2.0) if square > 0 else 2.0


@step
def _moved(moves: Moves, axis: int, ago: int, frames: int) -> float:
    end, sums = moves.count - ago, moves.sums[axis]
    return wrap(sums[end & (TRAIL - 1)] - sums[(end - frames) & (TRAIL - 1)]) / 1

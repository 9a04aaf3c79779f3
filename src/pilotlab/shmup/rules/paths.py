"""The interpreter of path scripts. A command is an Op and its operands, each a 32-bit word."""

from enum import IntEnum

from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.structs import Table
from pilotlab.shmup.rules.fixed import FRACTION_BITS, along_x, along_y
from pilotlab.shmup.rules.observation import PathState, Script

MAX_BRANCHES = 8
MAX_RATE = 64
MAX_IDLE_COMMANDS = 64  # in a row without a substep; then the body waits for the next frame
UNKNOWN_DRAW = -1

_FOREVER = 2**31 - 1


class Op(IntEnum):
    END = 0
    ORIGIN = 1  # x, y
    CURVE = 2  # phase, delta, acceleration, substeps
    BEND = 3  # delta, acceleration, substeps: a curve from the present phase
    DELAY = 4  # substeps
    JUMP = 5  # target, in words from the script's start
    RANDOM = 6  # count, then that many targets


class Mode(IntEnum):
    MOVING = 0
    RESTING = 1
    ENDED = 2
    GUESSED = 3  # past a command that could not be foreseen, and so along the tangent


@step
def advance(path: PathState, script: Script, words: Table[int], draw: int) -> None:
    """One frame. `draw` picks the branch of a random jump, or is UNKNOWN_DRAW."""
    left = min(script.rate, MAX_RATE)
    while left > 0:
        count = take_substeps(path, script, words, draw, left)
        if count == 0:
            return
        if path.mode != Mode.RESTING:
            dx, dy = increment(path.phase, path.delta, path.acceleration, count)
            apply_increment(path, dx, dy, count)
        left -= count


@step
def take_substeps(
    path: PathState, script: Script, words: Table[int], draw: int, wanted: int
) -> int:
    """Take up to `wanted` substeps from the current command, or the next; 0 if there are none."""
    if path.remaining <= 0:
        _fetch(path, script, words, draw)
    count = max(0, min(path.remaining, wanted))
    path.remaining -= count
    return count


@step
def increment(phase: int, delta: int, acceleration: int, count: int) -> tuple[int, int]:
    """How far `count` substeps move. Only the phase's low 24 bits count, so it need not wrap."""
    dx = dy = 0
    for _ in range(count):
        dx += along_x(phase >> FRACTION_BITS)
        dy += along_y(phase >> FRACTION_BITS)
        phase += delta
        delta += acceleration
    return dx, dy


@step
def apply_increment(path: PathState, dx: int, dy: int, count: int) -> None:
    path.x += dx
    path.y += dy
    path.phase += count * path.delta + (count * (count - 1) >> 1) * path.acceleration
    path.delta += count * path.acceleration


@routine
def _fetch(path: PathState, script: Script, words: Table[int], draw: int) -> None:
    for _ in range(MAX_IDLE_COMMANDS):
        if path.remaining > 0 or path.mode == Mode.ENDED:
            return
        length = _command_length(path.cursor, script, words)
        at = script.start + path.cursor
        if length == 0 or (words[at] == Op.RANDOM and draw == UNKNOWN_DRAW):
            _start_curve(path, 0, 0, _FOREVER)
            path.mode = Mode.GUESSED
            return
        op = words[at]
        path.cursor += length
        if op == Op.END:
            path.mode = Mode.ENDED
        elif op == Op.ORIGIN:
            path.x, path.y = words[at + 1], words[at + 2]
        elif op == Op.CURVE:
            path.phase = words[at + 1]
            _start_curve(path, words[at + 2], words[at + 3], words[at + 4])
        elif op == Op.BEND:
            _start_curve(path, words[at + 1], words[at + 2], words[at + 3])
        elif op == Op.DELAY:
            path.remaining = words[at + 1]
            path.mode = Mode.RESTING
        elif op == Op.JUMP:
            path.cursor = words[at + 1]
        else:
            path.cursor = words[at + 2 + draw % words[at + 1]]


@step
def _start_curve(path: PathState, delta: int, acceleration: int, substeps: int) -> None:
    path.delta = delta
    path.acceleration = acceleration
    path.remaining = substeps
    path.mode = Mode.MOVING


@step
def captured_words(script: Script, available: int) -> int:
    """How much of a script's window lies within the `available` words."""
    return 0 if script.start < 0 else max(0, min(script.window, available - script.start))


@step
def _command_length(cursor: int, script: Script, words: Table[int]) -> int:
    """In words; 0 if the command is not wholly in the window, or is none."""
    room = captured_words(script, len(words)) - cursor
    if cursor < 0 or room <= 0:
        return 0
    at = script.start + cursor
    op = words[at]
    length = 0
    if op == Op.END:
        length = 1
    elif op == Op.DELAY or op == Op.JUMP:
        length = 2
    elif op == Op.ORIGIN:
        length = 3
    elif op == Op.BEND:
        length = 4
    elif op == Op.CURVE:
        length = 5
    elif op == Op.RANDOM and room > 1 and 1 <= words[at + 1] <= MAX_BRANCHES:
        length = 2 + words[at + 1]
    return length if length <= room else 0

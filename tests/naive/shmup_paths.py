"""Path scripts, one substep at a time, in Python's own integers."""

import math
from types import SimpleNamespace

ONE = 65536
END, ORIGIN, CURVE, BEND, DELAY, JUMP, RANDOM = range(7)
MOVING, RESTING, ENDED, GUESSED = range(4)
SINE = [round(math.sin(step * math.tau / 256) * ONE) for step in range(256)]


def wrap(value):
    return (value + 2**31) % 2**32 - 2**31


def direction(heading):
    return SINE[heading % 256], -SINE[(heading + 64) % 256]


def plain(record):
    """A NumPy struct as nested namespaces of ints."""
    if record.dtype.names is None:
        return record.tolist()
    return SimpleNamespace(**{name: plain(record[name]) for name in record.dtype.names})


def advance(path, script, words, draw):
    """`draw` is None where the branch of a random jump is unknown."""
    window = words[script.start :][: max(script.window, 0)] if script.start >= 0 else []
    for _ in range(min(script.rate, 64)):
        for _ in range(64):
            if path.remaining <= 0 and path.mode != ENDED:
                obey(path, window[path.cursor :] if path.cursor >= 0 else [], draw)
        if path.remaining <= 0:
            return
        path.remaining -= 1
        if path.mode != RESTING:
            dx, dy = direction(path.phase // ONE)
            path.x, path.y = wrap(path.x + dx), wrap(path.y + dy)
            path.phase = wrap(path.phase + path.delta)
            path.delta = wrap(path.delta + path.acceleration)


def obey(path, ahead, draw):
    def bend(delta, acceleration, substeps, mode=MOVING):
        path.delta, path.acceleration = delta, acceleration
        path.remaining, path.mode = substeps, mode

    op, *operands = ahead or [None]
    if op == END:
        path.mode = ENDED
        path.cursor += 1
    elif op == ORIGIN and len(operands) >= 2:
        path.x, path.y = operands[:2]
        path.cursor += 3
    elif op == CURVE and len(operands) >= 4:
        path.phase = operands[0]
        bend(*operands[1:4])
        path.cursor += 5
    elif op == BEND and len(operands) >= 3:
        bend(*operands[:3])
        path.cursor += 4
    elif op == DELAY and operands:
        path.remaining, path.mode = operands[0], RESTING
        path.cursor += 2
    elif op == JUMP and operands:
        path.cursor = operands[0]
    elif op == RANDOM and draw is not None and operands and 0 < operands[0] < min(9, len(operands)):
        path.cursor = operands[1 + draw % operands[0]]
    else:
        bend(0, 0, 2**31 - 1, GUESSED)

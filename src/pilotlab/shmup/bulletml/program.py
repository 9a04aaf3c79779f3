"""The compiled form of patterns, which the compiler writes and the interpreter runs.

A script computes in registers, which do not outlast a command, and keeps its loop counters,
parameters and return addresses on a stack of its own.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_PARAMETERS = 32
MAX_BRACKETS = 32
MAX_VALUE = 1e15
MAX_TOP_ACTIONS = 256
# Earlier parameters wait in registers, and each level of brackets leaves two operands pending.
REGISTERS = MAX_PARAMETERS + 2 * (MAX_BRACKETS + 2)

NOWHERE = 0  # the address of an END, so a script that stands there has no commands left


class Op(IntEnum):
    """Below, r is the instruction's register and s the one after it."""

    CONSTANT = 0  # r = value
    RANK = 1
    RAND = 2
    PARAMETER = 3  # r = the stack's cell that lies `operand` below its top
    NEGATE = 4
    ADD = 5  # r = r + s
    SUBTRACT = 6
    MULTIPLY = 7
    DIVIDE = 8
    REMAINDER = 9

    DIRECTION = 10  # the next shot's, from r; `operand` is a Basis
    AIM = 11  # the next shot's direction, where the pattern gives none
    SPEED = 12
    CHANGE_DIRECTION = 13  # to r, in as many frames as register 0 says; `operand` is a Basis
    CHANGE_SPEED = 14
    ACCEL_X = 15
    ACCEL_Y = 16

    FIRE = 17  # label `operand`, script `target`, whose parameters are the registers below r
    VANISH = 18
    WAIT = 19
    PUSH = 20  # a cell that holds r and the return address `target`
    JUMP = 21

    # These only close what a command opened, and do not count as acting in a frame.
    LOOP = 22  # count the top cell down; go to `target`, or pop it
    POP = 23
    RETURN = 24
    NEXT_ACTION = 25  # between two actions of a bullet: yield, if the first acted in this frame
    END = 26


class Basis(IntEnum):
    """What a direction, speed or acceleration is measured from: BulletML's `type`."""

    ABSOLUTE = 0
    RELATIVE = 1
    SEQUENCE = 2
    AIM = 3


INSTRUCTION = np.dtype(
    [
        ("value", "<f8"),
        ("op", "<i4"),
        ("register", "<i4"),
        ("operand", "<i4"),
        ("target", "<i4"),
        ("line", "<i4"),  # in the pattern's source
        ("entry", "<i4"),  # which pattern
    ]
)


class Program(NamedTuple):
    """Any number of patterns, linked together. It never changes, so threads can share it."""

    code: NDArray[np.void]  # INSTRUCTION
    # For each entry, the address of a JUMP to each of the pattern's top actions, then an END.
    entries: NDArray[np.int32]

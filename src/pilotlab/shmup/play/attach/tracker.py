"""Follow a game's bodies from frame to frame, and give them the ids that a pilot needs."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.kernel.jit import kernel, step
from pilotlab.shmup.play.attach.protocol import Id
from pilotlab.shmup.play.attach.scan import Column, SentBodies, key_of, wrapping
from pilotlab.shmup.play.attach.view import View

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

# The columns of `Tracked.motion`, in pixels. A move is from where its name was a frame ago.
AT_X, AT_Y, VELOCITY_X, VELOCITY_Y, MOVE_X, MOVE_Y, KIND = range(7)
# The rows of `Tracked.ties`.
NUMBER = 0  # its id for the pilot: above that of its link, and never used for another body
LINK, BEFORE = 1, 2  # the index of its link, and its own index a frame ago; -1 for none
_CHAIN = 3  # scratch

_JUMP_SHARE = 1 / 6  # of the field's shorter side
_TWICE, _CIRCLE = 1, 2
_ON_CHAIN = -1  # in place of a number


class Tracked(NamedTuple):
    """In the order that they were sent."""

    keys: Ints
    slots: Ints  # a hash table of indexes, by key
    motion: Floats
    ties: Ints


class Tracker:
    def __init__(self, view: View) -> None:
        self.now = _blank(np.zeros((0, 2), np.int64))
        self._last_id, self._jump_px = 0, min(view.size.real, view.size.imag) * _JUMP_SHARE
        self._axes = np.array([view.vector(1, 0), view.vector(0, 1), view.point(0, 0), 0])

    def update(self, sent: SentBodies, map_moved: complex) -> None:
        self._axes[-1], now = map_moved, _blank(sent.keys)
        fault, self._last_id = _track(
            sent.values, *now, *self.now, self._axes, self._jump_px, self._last_id
        )
        if fault:
            name = sent.name(self._last_id)
            circle = f"the links of {name!r} lead back to it"
            cause = f"two bodies have the id {name!r}" if fault == _TWICE else circle
            raise InputError(cause, place="bodies")
        self.now = now

    def number_of(self, name: Id) -> int:
        """0 for a body that is not there."""
        return int(self.now.ties[NUMBER, self.now.keys[:, 0] == key_of(name)].sum())


def _blank(keys: Ints) -> Tracked:
    count = len(keys)
    slots = np.full(2 << count.bit_length(), -1)
    return Tracked(
        keys, slots, np.empty((count, KIND + 1)), np.zeros((_CHAIN + 1, count), np.int64)
    )


@kernel
def _track(
    values: Floats,
    keys: Ints,
    slots: Ints,
    motion: Floats,
    ties: Ints,
    old_keys: Ints,
    old_slots: Ints,
    old_motion: Floats,
    old_ties: Ints,
    axes: NDArray[np.complex128],
    jump_px: float,
    last_id: int,
) -> tuple[int, int]:
    """Returns 0 and the last id given, or a fault and the index of its body."""
    for index in range(len(keys)):
        slot = _slot(keys, slots, keys[index, 0])
        if slots[slot] >= 0:
            return _TWICE, index
        slots[slot] = index
    for index in range(len(keys)):
        row = values[index]
        is_free = np.isnan(row[Column.FOLLOWS.value]) and np.isnan(row[Column.ATTACHED_TO.value])
        ties[LINK, index] = -1 if is_free else slots[_slot(keys, slots, keys[index, 1])]
        before = old_slots[_slot(old_keys, old_slots, keys[index, 0])]
        ties[BEFORE, index] = _follow(row, motion[index], old_motion, before, axes, jump_px)
    for first in range(len(keys)):
        depth, index = 0, first
        while index >= 0 and ties[NUMBER, index] == 0:
            ties[NUMBER, index], ties[_CHAIN, depth] = _ON_CHAIN, index
            depth, index = depth + 1, ties[LINK, index]
        if index >= 0 and ties[NUMBER, index] == _ON_CHAIN:
            return _CIRCLE, index
        for place in range(depth - 1, -1, -1):  # the furthest link first
            index = ties[_CHAIN, place]
            before, link = ties[BEFORE, index], ties[LINK, index]
            number = old_ties[NUMBER, before] if before >= 0 else 0
            if number == 0 or (link >= 0 and ties[NUMBER, link] > number):
                number = last_id = last_id + 1
            ties[NUMBER, index] = number
    return 0, last_id


@step
def _follow(
    row: Floats,
    motion: Floats,
    old_motion: Floats,
    before: int,
    axes: NDArray[np.complex128],
    jump_px: float,
) -> int:
    """Returns `before`, or -1 if the name has gone to a new body."""
    at = row[Column.X.value] * axes[0] + row[Column.Y.value] * axes[1] + axes[2]
    vx, vy, kind = row[Column.VX.value], row[Column.VY.value], given(row[Column.KIND.value], 0.0)
    is_told = not (np.isnan(vx) and np.isnan(vy))
    velocity, move = given(vx, 0.0) * axes[0] + given(vy, 0.0) * axes[1], 0j
    if before >= 0 and old_motion[before, KIND] == kind:
        old = old_motion[before]
        move = at - complex(old[AT_X], old[AT_Y]) - given(row[Column.ON_MAP.value], 0.0) * axes[3]
        surprise = move - (velocity if is_told else complex(old[MOVE_X], old[MOVE_Y]))
        if min(_length(move), _length(surprise)) > jump_px:
            before = -1
        elif not is_told:
            velocity = move
    else:
        before = -1
    motion[AT_X], motion[AT_Y], motion[KIND] = at.real, at.imag, kind
    motion[VELOCITY_X], motion[VELOCITY_Y] = velocity.real, velocity.imag
    motion[MOVE_X], motion[MOVE_Y] = move.real, move.imag
    return before


@step
def given(value: float, default: float) -> float:
    return default if np.isnan(value) else value


@step
def _length(vector: complex) -> float:
    return math.sqrt(vector.real * vector.real + vector.imag * vector.imag)


@step
def _slot(keys: Ints, slots: Ints, key: int) -> int:
    """Where the key is, or else would be."""
    mask = len(slots) - 1
    slot = (wrapping(key ^ (key >> 32), 0x2545F4914F6CDD1D, 0) >> 32) & mask
    while slots[slot] >= 0 and keys[slots[slot], 0] != key:
        slot = (slot + 1) & mask
    return slot

"""Proof that a pattern cannot be survived: every place where the ship could be alive is closed.

A grid covers the ship's positions. A cell is open if some position in it may have been reached
unharmed. A move out of a cell is dropped only if a bullet hits it from every position in that
cell, and else opens every cell that it could end in. So the open cells always hold every position
that the ship can really have, and once none is open no inputs survive.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.jit import kernel, routine, step
from pilotlab.kernel.struct_memory import copy_into
from pilotlab.kernel.structs import Table, Wide
from pilotlab.shmup.bulletml.pool import FAR_PX
from pilotlab.shmup.pilot.players import MOVES
from pilotlab.shmup.play.arena_frame import FAULT, Course, Flight, Run, Shot, play_frame
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import Status
from pilotlab.shmup.rules.ship import fly

_SLACK = 16.0  # taken off every shape, in 16.16, so that rounding cannot close a cell
_SAMPLE_CELLS = 1.5  # between the instants at which a move is looked at
_MAX_SAMPLES = 128


class Finding(IntEnum):
    OPEN = 0
    CLOSED = 1
    AIMED = 2  # from here on the bullets depend on the ship


class Axis:
    """The cells along one axis, and one way of moving along it."""

    origin: int
    span: int
    first: int  # the open cells lie in this range
    end: int
    source_first: int  # those that can move in this way
    source_end: int
    least_move: int
    most_move: int
    edge: int  # the cell in which a move that the edge stops ends; -1 for a free move


class Proof:
    cell: int  # its side
    first_frame: int  # above 0, the ship is taken to be alive everywhere until then
    work: Wide
    x: Axis
    y: Axis
    loose: Status  # scratch: a ship without edges


class Grids(NamedTuple):
    open: NDArray[np.uint8]  # [row, column]; after CLOSED, the last refuges
    spared: NDArray[np.uint8]  # scratch, like the rest
    reached: NDArray[np.uint8]
    left: NDArray[np.float64]  # for each row
    right: NDArray[np.float64]


def new_grids(rows: int, columns: int) -> Grids:
    cells = np.zeros((3, rows, columns), np.uint8)
    return Grids(cells[0], cells[1], cells[2], np.zeros(rows), np.zeros(rows))


@kernel
def close_refuges(
    proofs: Table[Proof], course: Course, run: Run, grids: Grids, frames: int, budget: int
) -> int:
    """Returns a Finding about the last frame that `run` played."""
    proof, flight = proofs[0], run.flights[0]
    setup, ship = flight.status.setup, flight.status.ship
    _begin(proof.x, setup.min_x, setup.max_x, ship.x, proof.cell)
    _begin(proof.y, setup.min_y, setup.max_y, ship.y, proof.cell)
    if proof.first_frame:
        proof.x.first = proof.y.first = 0
        proof.y.end, proof.x.end = grids.open.shape
    for row in range(proof.y.first, proof.y.end):
        for column in range(proof.x.first, proof.x.end):
            grids.open[row, column] = 1
    loose = proof.loose
    copy_into(loose, flight.status)
    loose.setup.min_x = loose.setup.min_y = -FAR_PX * ONE
    loose.setup.max_x = loose.setup.max_y = FAR_PX * ONE

    for frame in range(frames):
        if proof.work > budget or play_frame(course, run, 0, 0) == FAULT:
            break
        if run.pool.state[0]["aim_frame"] <= frame:
            return Finding.AIMED.value
        if frame < proof.first_frame:
            continue
        for move in MOVES:
            loose.ship.x = loose.ship.y = 0
            fly(loose.setup, loose.ship, loose.camera, course.terrain, move)
            for stopped in range(4):
                across = _set_move(proof.x, loose.ship.x, stopped & 1 != 0, proof.cell)
                if across and _set_move(proof.y, loose.ship.y, stopped & 2 != 0, proof.cell):
                    _make_move(proof, flight, run.shots, grids)
        if not _take_reached(proof, grids):
            return Finding.CLOSED.value
    return Finding.OPEN.value


@step
def _begin(axis: Axis, low: int, high: int, start: int, cell: int) -> None:
    axis.origin, axis.span, axis.first = low, high - low, (start - low) // cell
    axis.end = axis.first + 1


@step
def _set_move(axis: Axis, move: int, stopped: bool, cell: int) -> bool:
    """Whether any open cell can move so. A move that the edge stops may have any shorter length."""
    axis.source_first, axis.source_end, axis.edge = axis.first, axis.end, -1
    axis.least_move = axis.most_move = move
    if stopped and move < 0:
        axis.source_end, axis.most_move, axis.edge = min(axis.end, -(move // cell)), 0, 0
    elif stopped and move > 0:
        axis.source_first = max(axis.first, (axis.span - move) // cell)
        axis.least_move, axis.edge = 0, axis.span // cell
    return axis.source_first < axis.source_end and (move != 0 or not stopped)


@routine
def _make_move(proof: Proof, flight: Flight, shots: Table[Shot], grids: Grids) -> None:
    x, y, cell = proof.x, proof.y, proof.cell
    first, end = x.source_first, x.source_end
    for row in range(y.source_first, y.source_end):
        _copy(grids.spared[row, first:end], grids.open[row, first:end])
    for index in range(flight.count):
        if shots[index].half:
            _strike_out(proof, flight, shots[index], grids)
    rows, columns = grids.open.shape
    for row in range(y.source_first, y.source_end):
        top, bottom = row + y.least_move // cell, row - (-y.least_move // cell)
        if y.edge >= 0:
            top = bottom = y.edge
        spared = grids.spared[row]
        for target in range(max(top, 0), min(bottom + 1, rows)):
            reached = grids.reached[target]
            if x.edge >= 0:
                for column in range(first, end):
                    reached[x.edge] |= spared[column]
                continue
            for shift in range(x.least_move // cell, 1 - (-x.least_move // cell)):
                low, high = max(first, -shift), min(end, columns - shift)
                if low < high:
                    _join(reached[low + shift : high + shift], spared[low:high])
    proof.work += flight.count // 4 + (y.source_end - y.source_first) * (4 + (end - first) // 64)


@step
def _strike_out(proof: Proof, flight: Flight, shot: Shot, grids: Grids) -> None:
    """Drop the cells from all of which this shot hits the move.

    The starts from which a given move is hit form a convex set. So in each row, all that lies
    between the stretches that are hit at single instants is hit too.
    """
    x, y, cell, setup = proof.x, proof.y, proof.cell, flight.status.setup
    size = shot.half + setup.half_width
    radius = shot.half * flight.shape.is_round + setup.half_width * setup.is_round
    left, right = _cells_near(x, shot.before_x, shot.x, size, cell)
    top, bottom = _cells_near(y, shot.before_y, shot.y, size, cell)
    if left >= right or top >= bottom:
        return
    for row in range(top, bottom):
        grids.left[row], grids.right[row] = np.inf, -np.inf
    dx, dy = shot.x - shot.before_x, shot.y - shot.before_y
    length = max(abs(dx - x.least_move), abs(dy - y.least_move), abs(dx), abs(dy))
    samples = min(int(length / (_SAMPLE_CELLS * cell)) + 1, _MAX_SAMPLES)
    for sample in range(samples + 1):
        instant = sample / samples
        # Where a start must be to meet the shot's centre, for the least and for the most move.
        at_x = shot.before_x + dx * instant - x.origin
        at_y = shot.before_y + dy * instant - y.origin
        high_x, low_x = at_x - x.least_move * instant, at_x - x.most_move * instant
        high_y, low_y = at_y - y.least_move * instant, at_y - y.most_move * instant
        first, end = int((high_y - size) / cell), int((low_y + size) / cell) + 1
        for row in range(max(first, top), min(end, bottom)):
            beyond = max(high_y - row * cell, (row + 1) * cell - low_y) + _SLACK - (size - radius)
            if beyond < radius:
                beyond = max(beyond, 0.0)
                half = size - radius + math.sqrt((radius - beyond) * (radius + beyond)) - _SLACK
                if high_x - half < low_x + half:
                    grids.left[row] = min(grids.left[row], high_x - half)
                    grids.right[row] = max(grids.right[row], low_x + half)
        proof.work += max(min(end, bottom) - max(first, top), 2) // 2
    for row in range(top, bottom):
        if grids.left[row] < grids.right[row]:
            first, end = math.ceil(grids.left[row] / cell), math.floor(grids.right[row] / cell)
            for column in range(max(first, left), min(end, right)):
                grids.spared[row, np.uint64(column)] = 0


@step
def _cells_near(axis: Axis, before: int, after: int, size: int, cell: int) -> tuple[int, int]:
    low = min(before, after - axis.most_move) - size - axis.origin
    high = max(before, after - axis.least_move) + size - axis.origin
    return max(low // cell, axis.source_first), min(high // cell + 1, axis.source_end)


@routine
def _take_reached(proof: Proof, grids: Grids) -> bool:
    """False, leaving the open cells as they were, if none was reached."""
    rows, columns = grids.open.shape
    left, right, top, bottom = columns, 0, rows, 0
    for row in range(rows):
        reached, first, end = grids.reached[row], 0, columns
        while first < end and not reached[first]:
            first += 1
        while first < end and not reached[end - 1]:
            end -= 1
        if first < end:
            left, right, top, bottom = min(left, first), max(right, end), min(top, row), row + 1
    if top >= bottom:
        return False
    proof.x.first, proof.x.end, proof.y.first, proof.y.end = left, right, top, bottom
    for row in range(rows):
        _copy(grids.open[row], grids.reached[row])
        for column in range(columns):
            grids.reached[row, column] = 0
    proof.work += rows * columns // 16
    return True


@step
def _copy(target: NDArray[np.uint8], source: NDArray[np.uint8]) -> None:
    for index in range(len(target)):
        target[index] = source[index]


@step
def _join(target: NDArray[np.uint8], source: NDArray[np.uint8]) -> None:
    for index in range(len(target)):
        target[index] |= source[index]

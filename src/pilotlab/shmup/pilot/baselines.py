"""Pilots to measure the planner against. They share none of its prediction."""

import numpy as np

from pilotlab.kernel.jit import kernel, step
from pilotlab.kernel.struct_memory import copy_into
from pilotlab.kernel.structs import Table, table
from pilotlab.shmup.rules.collision import hull_gap
from pilotlab.shmup.rules.fixed import FRACTION_BITS, ONE, clamp
from pilotlab.shmup.rules.observation import (
    FIRE,
    MAX_INPUT_DELAY,
    STEERINGS,
    Body,
    Observation,
    Row,
    Status,
)
from pilotlab.shmup.rules.ship import fly, is_crushed

REFLEX_FRAMES = 8

_MOVES = np.array(STEERINGS)
_COMFORT = 24 * ONE
_CONTACT = 100_000


class Idle:
    """Does nothing."""

    def decide(self, observation: Observation) -> int:
        return 0

    def snapshot(self) -> bytes:
        return b""

    def restore(self, snapshot: bytes) -> None:
        """It remembers nothing."""


class Reflex(Idle):
    """Always fires, and takes the best of nine held moves, as if all else flew straight on."""

    def __init__(self) -> None:
        self._ahead = table(Status)

    def decide(self, observation: Observation) -> int:
        return _best_move(self._ahead, observation.status, observation.bodies, observation.terrain)


@kernel
def _best_move(
    ahead: Table[Status], status: Table[Status], bodies: Table[Body], terrain: Table[Row]
) -> int:
    best, least = 0, 2**62
    for move in _MOVES:
        copy_into(ahead[0], status[0])
        cost = _cost_of_holding(move, ahead[0], bodies, terrain)
        if cost < least:
            best, least = move, cost
    return best | FIRE


@step
def _cost_of_holding(move: int, status: Status, bodies: Table[Body], terrain: Table[Row]) -> int:
    setup, ship = status.setup, status.ship
    delay = clamp(setup.input_delay, 0, MAX_INPUT_DELAY)
    last = delay + REFLEX_FRAMES
    cost = scrolled = 0
    for frame in range(1, last + 1):
        from_x, from_y = ship.x, ship.y
        held = status.pending[frame - 1] if frame <= delay else move
        scroll = fly(setup, ship, status.camera, terrain, held)
        scrolled += scroll
        least = _COMFORT
        for index in range(len(bodies)):
            body = bodies[index]
            if body.damage > 0:
                x = body.x + frame * body.vx
                y = body.y + frame * body.vy + (scrolled if body.rides else 0)
                before_x, before_y = x - body.vx, y - body.vy - (scroll if body.rides else 0)
                gap = hull_gap(
                    setup, body, ship.x - x, ship.y - y, from_x - before_x, from_y - before_y
                )
                least = min(least, gap)
        if is_crushed(setup, ship):
            cost += 10 * _CONTACT
        if least < 0:
            cost += _CONTACT * (last + 1 - frame)
        cost += ((_COMFORT - max(least, 0)) >> FRACTION_BITS) ** 2
    home_x = (setup.min_x + setup.max_x) // 2
    home_y = setup.min_y + (setup.max_y - setup.min_y) * 3 // 4
    return cost + ((abs(ship.x - home_x) + 2 * abs(ship.y - home_y)) >> FRACTION_BITS)

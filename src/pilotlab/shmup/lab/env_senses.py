"""An observation as a fixed number of values from -1 to 1, for a learner."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.jit import kernel, step
from pilotlab.kernel.structs import Table
from pilotlab.shmup.rules.bodies import is_pickup
from pilotlab.shmup.rules.collision import box_gap
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import (
    DOWN,
    LEFT,
    MAX_BODIES,
    RIGHT,
    UP,
    Body,
    Kind,
    Observation,
    Row,
    Status,
)

SHIP_VALUES = (
    *("x", "y", "drift", "pending_x", "pending_y", "speed", "shield", "reload", "grace"),
    *("power", "cash", "scroll"),
)
BODY_VALUES = (
    *("present", "x", "y", "vx", "vy", "half_width", "half_height"),
    *("harmful", "shootable", "pickup", "shop"),
)
TILES_ASIDE, TILES_AHEAD, TILES_BEHIND = 7, 10, 2

_SPEED = 16 * ONE
_HALF_SIZE = 32 * ONE
_POWER, _CASH = 8, 1000
_UNSEEN = 2**62
_SHIP, _BODY = len(SHIP_VALUES), len(BODY_VALUES)


class Senses:
    def __init__(self, nearest: int) -> None:
        rows, columns = range(-TILES_AHEAD, TILES_BEHIND + 1), range(-TILES_ASIDE, TILES_ASIDE + 1)
        self.names = (
            *(f"ship.{name}" for name in SHIP_VALUES),
            *(f"body[{number}].{name}" for number in range(nearest) for name in BODY_VALUES),
            *(f"tile[{row},{column}]" for row in rows for column in columns),
        )
        self._nearest, self._gaps = nearest, np.zeros(MAX_BODIES, np.int64)

    def read(self, observation: Observation) -> NDArray[np.float32]:
        values: Any = np.zeros(len(self.names), np.float32)
        gaps: Any = self._gaps
        _sense(values, gaps, self._nearest, *observation[:3])
        return values  # type: ignore[no-any-return]


@kernel
def _sense(
    out: Table[float],
    gaps: Table[int],
    nearest: int,
    status: Table[Status],
    bodies: Table[Body],
    terrain: Table[Row],
) -> None:
    _sense_ship(out, status[0])
    _sense_bodies(out, gaps, nearest, status[0], bodies)
    _sense_tiles(out, _SHIP + nearest * _BODY, status[0], terrain)
    for index in range(len(out)):
        out[index] = max(-1.0, min(out[index], 1.0))


@step
def _sense_ship(out: Table[float], status: Status) -> None:
    setup, ship, held = status.setup, status.ship, status.pending[0]
    out[0], out[1] = 2 * ship.x / setup.width - 1, 2 * ship.y / setup.height - 1
    out[2] = ship.drift / max(setup.drift_limit, 1)
    out[3] = (held & RIGHT != 0) - (held & LEFT != 0)
    out[4] = (held & DOWN != 0) - (held & UP != 0)
    out[5], out[6] = ship.speed_x / _SPEED, ship.shield / max(setup.full_shield, 1)
    out[7] = ship.reload / max(setup.reload_frames, 1)
    out[8] = ship.grace / max(setup.grace_frames, 1)
    out[9], out[10] = ship.power / _POWER, ship.cash / _CASH
    out[11] = status.camera.speed * (status.camera.y > status.camera.stop) / _SPEED


@step
def _sense_bodies(
    out: Table[float], gaps: Table[int], nearest: int, status: Status, bodies: Table[Body]
) -> None:
    setup, ship = status.setup, status.ship
    for index in range(len(bodies)):
        body = bodies[index]
        across = body.x + body.right > 0 and body.x + body.left < setup.width
        seen = across and body.y + body.bottom > 0 and body.y + body.top < setup.height
        gaps[index] = box_gap(body, ship.x - body.x, ship.y - body.y, 0, 0)
        if not seen or body.kind == Kind.BOLT or body.kind == Kind.LEADER:
            gaps[index] = _UNSEEN
    for slot in range(min(nearest, len(bodies))):
        best = 0
        for index in range(len(bodies)):
            if gaps[index] < gaps[best]:
                best = index
        if gaps[best] == _UNSEEN:
            return
        body, at, gaps[best] = bodies[best], _SHIP + slot * _BODY, _UNSEEN
        out[at] = 1
        out[at + 1], out[at + 2] = (body.x - ship.x) / setup.width, (body.y - ship.y) / setup.height
        out[at + 3], out[at + 4] = body.vx / _SPEED, body.vy / _SPEED
        if body.rides:
            out[at + 4] += out[11]
        out[at + 5] = (body.right - body.left) / 2 / _HALF_SIZE
        out[at + 6] = (body.bottom - body.top) / 2 / _HALF_SIZE
        out[at + 7], out[at + 8] = body.damage > 0, body.health > 0
        out[at + 9], out[at + 10] = is_pickup(body), body.kind == Kind.SHOP


@step
def _sense_tiles(out: Table[float], at: int, status: Status, terrain: Table[Row]) -> None:
    """Solid is 1 and breakable -1. Beside the field all is solid."""
    bits = status.setup.tile_bits
    ship_row, ship_column = (status.ship.y + status.camera.y) >> bits, status.ship.x >> bits
    for row in range(ship_row - TILES_AHEAD, ship_row + TILES_BEHIND + 1):
        for column in range(ship_column - TILES_ASIDE, ship_column + TILES_ASIDE + 1):
            if column < 0 or column << bits >= status.setup.width:
                out[at] = 1
            elif 0 <= row < len(terrain) and terrain[row].blocked >> column & 1:
                out[at] = -1 if terrain[row].breakable >> column & 1 else 1
            at += 1

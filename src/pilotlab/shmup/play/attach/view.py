"""From a game's coordinates to a pilot's: pixels from the top left, with the ship facing up."""

import math
from typing import Any

from pilotlab.core.errors import InputError
from pilotlab.kernel.structs import table
from pilotlab.shmup.play.attach.protocol import Edges, Hello, Input, Shape, Speed
from pilotlab.shmup.rules.fixed import FRACTION_BITS, ONE, to_fixed
from pilotlab.shmup.rules.observation import (
    BOMB,
    DOWN,
    FIRE,
    FOCUS,
    LEFT,
    MAX_COLUMNS,
    RIGHT,
    UP,
    Status,
)

# Speeds, places and sizes are cut off here, so that a whole forecast fits 16.16.
MAX_SPEED_PX, FAR_PX = 120.0, 8000.0

_TURNS = {"up": 1, "right": -1j, "down": -1, "left": 1j}
_KEPT_SIDES_PX = (100, 1024)  # the planner's margins suit these
_SCALED_SIDE_PX = 512
_DEFAULT_TILE_BITS = 4
_FLUSH = 2  # in 16.16: rounding must not put a hull that touches a wall inside it


class View:
    """Points and vectors are complex numbers, x + iy."""

    def __init__(self, hello: Hello) -> None:
        field = hello.field
        across, down = field.right - field.left, field.bottom - field.top
        if min(abs(across), abs(down)) < max(abs(across), abs(down), 1e-3) / 100:
            cause = "needs a width and a height, and neither may be 100 times the other"
            raise InputError(cause, place="field")
        self.hello = hello
        self.signs = math.copysign(1, across), math.copysign(1, down)
        self.quarter_turns = list(_TURNS).index(hello.facing)
        self.scale, self.tile_bits = _scale(max(abs(across), abs(down)), hello.tile)
        self._turn: complex = _TURNS[hello.facing]
        self._origin = 0j
        self._origin, corner = self.corners(field)
        self.size = corner - self._origin
        if hello.tile and self.size.real > (MAX_COLUMNS + 1e-6) * 2**self.tile_bits:
            cause = f"at most {MAX_COLUMNS} tiles may fit across the ship's way; merge some"
            raise InputError(cause, place="tile")

    @property
    def is_plain(self) -> bool:
        return self.vector(1, 1) == 1 + 1j and self.quarter_turns == 0

    def vector(self, x: float, y: float) -> complex:
        return complex(x * self.signs[0], y * self.signs[1]) * self._turn * self.scale

    def point(self, x: float, y: float) -> complex:
        return self.vector(x, y) - self._origin

    def extent(self, x: float, y: float) -> complex:
        return (complex(y, x) if self.quarter_turns % 2 else complex(x, y)) * self.scale

    def half(self, shape: Shape) -> complex:
        if shape.r is not None:
            return self.extent(shape.r, shape.r)
        return self.extent(shape.w or 0, shape.h or 0) / 2

    def corners(self, edges: Edges) -> tuple[complex, complex]:
        one, other = self.point(edges.left, edges.top), self.point(edges.right, edges.bottom)
        xs, ys = sorted((one.real, other.real)), sorted((one.imag, other.imag))
        return complex(xs[0], ys[0]), complex(xs[1], ys[1])

    def speeds(self, speed: Speed) -> tuple[int, int]:
        both = self.extent(*speed) if isinstance(speed, tuple) else self.extent(speed, speed)
        return self.speed(both.real, "ship.speed"), self.speed(both.imag, "ship.speed")

    def input(self, frame: int, command: int) -> Input:
        across = bool(command & RIGHT) - bool(command & LEFT)
        move = complex(across, bool(command & DOWN) - bool(command & UP)) / self._turn
        answer = Input(
            frame=frame,
            left=move.real < 0,
            right=move.real > 0,
            up=move.imag < 0,
            down=move.imag > 0,
            fire=bool(command & FIRE),
            focus=bool(command & FOCUS),
            stop=False,
        )
        if self.hello.ship.bomb:
            answer["bomb"] = bool(command & BOMB)
        return answer

    def first_status(self) -> Any:
        """All that the hello settles, but for the gun."""
        hello, ship, status = self.hello, self.hello.ship, table(Status)
        half = self.half(ship)
        if 2 * half.real > self.size.real or 2 * half.imag > self.size.imag:
            raise InputError("is larger than the field", place="ship")
        low, high = self.corners(ship.range) if ship.range else (half, self.size - half)
        low_room, high_room = low + self.size, 2 * self.size - high
        if min(low_room.real, low_room.imag, high_room.real, high_room.imag) < 0:
            raise InputError("lies far outside the field", place="ship.range")
        setup = status[0].setup
        setup.width, setup.height = fixed_pair(self.size)
        setup.min_x, setup.min_y = fixed_pair(low)
        setup.max_x, setup.max_y = fixed_pair(high)
        flush = _FLUSH if hello.tile and not hello.deadly_terrain else 0
        setup.half_width, setup.half_height = (max(each - flush, 0) for each in fixed_pair(half))
        setup.tile_bits = self.tile_bits + FRACTION_BITS
        setup.is_round, setup.swept = ship.r is not None, hello.swept
        setup.input_delay, setup.grace_frames = hello.input_delay, ship.grace_frames
        setup.slant, setup.focus = to_fixed(ship.diagonal), to_fixed(ship.focus or 0)
        status[0].ship.speed_x, status[0].ship.speed_y = self.speeds(ship.speed)
        status[0].ship.shield = status[0].ship.lives = 1
        return status

    def speed(self, speed_px: float, place: str) -> int:
        if speed_px > MAX_SPEED_PX:
            limit = f"{MAX_SPEED_PX / self.scale:g}"
            raise InputError(f"is above {limit}; speeds are per frame, not per second", place=place)
        return to_fixed(speed_px)


def fixed_pair(point: complex) -> tuple[int, int]:
    return round(point.real * ONE), round(point.imag * ONE)


def _scale(side: float, tile: float | None) -> tuple[float, int]:
    """Pixels for each unit, and the power of two that a tile's side then is."""
    scale = 1.0
    if not _KEPT_SIDES_PX[0] <= side <= _KEPT_SIDES_PX[1]:
        scale = 2.0 ** -math.frexp(side / _SCALED_SIDE_PX)[1]
    if tile is None:
        return scale, _DEFAULT_TILE_BITS
    bits = math.frexp(tile * scale)[1] - 1
    if bits < 1 or tile > side:
        raise InputError("is too small or too large for this field", place="tile")
    return 2**bits / tile, bits

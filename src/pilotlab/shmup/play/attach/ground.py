"""A game's camera and terrain, as a pilot sees them."""

import math
from typing import Any

import numpy as np

from pilotlab.core.errors import InputError
from pilotlab.kernel.structs import table
from pilotlab.shmup.play.attach.protocol import CameraNow, Edges, TerrainNow
from pilotlab.shmup.play.attach.view import MAX_SPEED_PX, View
from pilotlab.shmup.rules.fixed import to_fixed
from pilotlab.shmup.rules.observation import MAX_COLUMNS, Row

MAX_MAP_PX = 28_800

_FREE, _SOLID, _BREAKABLE = ". ", "#", "+"
_LOWEST_CAMERA_PX = -4096
_LOOKAHEAD_PX = 16_384
_ALIGNED = 1e-4  # of a tile


class Ground:
    def __init__(self, view: View) -> None:
        self.terrain: Any = table(Row, 0)
        self.moved = 0j  # how far the map moved on the screen in the last step
        self._view = view
        self._camera: complex | None = None
        self._tiles: Any = None  # characters, turned as the view is
        self._corner = 0j  # of the tiles, on the map
        self._shifts: tuple[int, int] | None = None

    def update(self, camera: CameraNow | None, terrain: TerrainNow | None) -> tuple[int, ...]:
        """Returns the fields of a ScrollCamera."""
        before, speed = self._camera, camera.speed if camera else None
        if camera:
            self._camera = self._view.vector(camera.x, camera.y)
        now = self._camera or 0j
        self.moved = 0j if before is None else before - now
        if abs(self.moved) > MAX_SPEED_PX:  # a cut to another place
            self.moved = 0j
        speed_px = self.moved.imag if speed is None else speed * self._view.scale
        if terrain:
            self._read(terrain)
        top_px = now.imag % _LOOKAHEAD_PX
        if self._tiles is not None:
            self._lay((self._corner - now).real / 2**self._view.tile_bits)
            top_px = min(max((now - self._corner).imag, _LOWEST_CAMERA_PX), MAX_MAP_PX)
        y, scroll = to_fixed(top_px), to_fixed(min(max(speed_px, 0), MAX_SPEED_PX))
        return y, scroll, to_fixed(top_px - _LOOKAHEAD_PX), y, 0

    def _read(self, terrain: TerrainNow) -> None:
        view, rows = self._view, terrain.rows
        if view.hello.tile is None:
            raise InputError("needs a tile size in the hello", place="terrain")
        for number, row in enumerate(rows):
            if strange := row.strip(_FREE + _SOLID + _BREAKABLE):
                cause = f"'{strange[0]}' is no tile; use '.' free, '#' solid or '+' breakable"
                raise InputError(cause, place=f"terrain.rows[{number}]")
        width = max(map(len, rows), default=0)
        text = "".join(row.ljust(width) for row in rows).encode()
        tiles = np.rot90(np.frombuffer(text, "S1").reshape(len(rows), width), view.quarter_turns)
        if len(tiles) << view.tile_bits > MAX_MAP_PX:
            cause = f"is longer than {MAX_MAP_PX >> view.tile_bits:,} tiles; send it in parts"
            raise InputError(cause, place="terrain")
        right = terrain.left + view.signs[0] * width * view.hello.tile
        bottom = terrain.top + view.signs[1] * len(rows) * view.hello.tile
        self._corner, _ = view.corners(Edges(terrain.left, terrain.top, right, bottom))
        self._tiles, self._shifts = tiles, None

    def _lay(self, columns: float) -> None:
        """The tiles start `columns` right of the field's edge. A column partly walled is walled."""
        shifts = math.floor(columns + _ALIGNED), math.ceil(columns - _ALIGNED)
        if shifts == self._shifts:
            return
        self._shifts, self.terrain = shifts, table(Row, len(self._tiles))
        solid = breakable = np.zeros(len(self._tiles), np.int64)
        for shift in shifts:
            tiles = self._tiles[:, max(-shift, 0) : max(MAX_COLUMNS - shift, 0)]
            bits = 1 << (np.arange(tiles.shape[1]) + min(max(shift, 0), MAX_COLUMNS))
            solid = solid | (tiles == _SOLID.encode()) @ bits
            breakable = breakable | (tiles == _BREAKABLE.encode()) @ bits
        self.terrain["blocked"], self.terrain["breakable"] = solid | breakable, breakable & ~solid

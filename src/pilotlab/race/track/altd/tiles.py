"""The game's tiles: the ports that each one joins, and the lap that they make."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.race.track.model import Surface

Square = tuple[int, int]  # column and row; rows count downwards
Form = Literal["square", "diagonal", "divided"]

SIDES = ("top", "bottom", "left", "right")
OUTWARDS = ((0, -1), (0, 1), (-1, 0), (1, 0))  # by side

_SURFACES: tuple[Surface, ...] = ("asphalt", "dirt", "ice")
_FORMS: dict[str, Form] = {"": "square", "/": "diagonal", "=": "divided"}

_MIDDLE = "L1-R1 T1-B1"
_EDGE = "L0-R0 L2-R2 T0-B0 T2-B2"
# No published track has these turns, so each stands for any that its shape has left.
_KINK = "R1-B1/|B1-L1/|B1-R1/"
_DIAGONAL = "T1/-L1/|T1/-R1/"
# By shape, its kind and then the two ports of each `AlternativeId`, as side, index and form.
_SHAPES = {
    1: ("curve", "T0-L1 T2-R1 B0-L1 T1-L0 B2-R1 B1-L2 T1-R0 B1-R2"),
    2: ("curve", "T1-L1 T1-R1 B1-L1 B1-R1"),
    3: ("curve", "T0-L0 T2-R0 B2-R2 B0-L2"),
    4: ("curve", "T2-L1 T0-R1 B2-L1 T1-L2 B0-R1 B1-L0 T1-R2 B1-R0"),
    5: ("straight", _MIDDLE),
    6: ("chicane", "L1-R0 L0-R1 L1-R2 T1-B0 L2-R1 T0-B1 T1-B2 T2-B1"),
    7: ("curve", "B0-L0 B2-R0 T0-L2 T0-R0 T2-R2 B0-R2 T2-L0 B2-L2"),
    8: ("curve", "B2-L0 T2-L2 T0-R2 B0-R0"),
    9: ("chicane", "L0-R2 L2-R0 T2-B0 T0-B2"),
    10: ("straight", _EDGE),
    11: ("post", _MIDDLE),
    12: ("lanes", "L1=-R1= T1=-B1="),
    13: ("fork", "L1-R1= T1-B1= R1-L1= B1-T1="),
    14: ("narrowing", _MIDDLE),
    15: ("pinch", _MIDDLE),
    16: ("posts", _MIDDLE),
    17: ("widening", _MIDDLE),
    18: ("post", _EDGE),
    19: ("narrowing", _EDGE),
    20: ("pinch", _EDGE),
    21: ("kink", f"{_KINK} {_KINK} L1-T1/ T1-R1/ R1-T1/ T1-L1/ L1-B1/ {_KINK}"),
    22: ("straight", f"{_DIAGONAL} {_DIAGONAL} B1/-L1/ B1/-R1/"),
}


class Port(NamedTuple):
    """Where a road crosses a tile's side."""

    side: int  # an index into `SIDES`
    lane: int  # 0 to 2, along rising x or y
    form: Form

    def facing(self) -> "Port":
        """The same port, as the next tile has it."""
        return self._replace(side=self.side ^ 1)

    def __str__(self) -> str:
        return f"{self.form} port {self.lane} of its {SIDES[self.side]} side"


class Tile(NamedTuple):
    shape: int
    kind: str
    surface: Surface
    ways: tuple[tuple[Port, Port], ...]  # in and out, in both directions

    def exits(self, entry: Port) -> list[Port]:
        return [way_out for way_in, way_out in self.ways if way_in == entry]


class Visit(NamedTuple):
    """A tile, as the lap passes through it."""

    square: Square
    tile: Tile
    entry: Port
    exit: Port


def tile_place(square: Square) -> str:
    return f"tile {square}"


def known_tile(atlas_id: int, alternative_id: int) -> Tile | None:
    surface, shape = divmod(atlas_id, 100)
    kind, turns = _SHAPES.get(shape, ("", ""))
    if surface not in range(len(_SURFACES)) or alternative_id not in range(len(turns.split())):
        return None
    pairs = [map(_port, way.split("-")) for way in turns.split()[alternative_id].split("|")]
    ways = [way for a, b in pairs for way in ((a, b), (b, a))]
    return Tile(shape, kind, _SURFACES[surface], tuple(ways))


def follow_lap(
    tiles: Mapping[Square, Tile], start: Square, side: int, lane: int, file: StrPath
) -> list[Visit]:
    """The lap that enters the tile at `start` by that side and lane."""
    if start not in tiles:
        raise InputError(f"there is no tile at {start}", file, "StartTileCoords")
    entries = [port for port, _ in tiles[start].ways if port[:2] == (side, lane)]
    if not entries:
        cause = f"{tile_place(start)} has no road at port {lane} of its {SIDES[side]} side"
        raise InputError(cause, file, "StartTileConnection")
    if entries[0].form == "divided":
        raise InputError("a lap cannot begin between divided lanes", file, "StartTileConnection")
    lap: dict[Square, Visit] = {}
    square, entry = start, entries[0]
    while square not in lap:
        lap[square] = visit = _visit(tiles, square, entry, file)
        square, entry = _beyond(square, visit.exit), visit.exit.facing()
    if (square, entry) != (start, entries[0]):
        raise InputError("the road comes back here before the lap ends", file, tile_place(square))
    return list(lap.values())


def _visit(tiles: Mapping[Square, Tile], square: Square, entry: Port, file: StrPath) -> Visit:
    exits = tiles[square].exits(entry)
    met = [
        port
        for port in exits
        if (following := tiles.get(_beyond(square, port))) and following.exits(port.facing())
    ]
    if len(met) == 1:
        return Visit(square, tiles[square], entry, met[0])
    beyond = _beyond(square, exits[0])
    if len(exits) > 1:
        cause = "its turn is unknown, and the tiles beside it do not show which way it leads"
    else:
        lack = f"{tile_place(beyond)} has no such port" if beyond in tiles else "no tile follows"
        cause = f"the lap does not close: the road leaves by {exits[0]}, and {lack}"
    raise InputError(cause, file, tile_place(square))


def _beyond(square: Square, port: Port) -> Square:
    return square[0] + OUTWARDS[port.side][0], square[1] + OUTWARDS[port.side][1]


def _port(text: str) -> Port:
    return Port("TBLR".index(text[0]), int(text[1]), _FORMS[text[2:]])

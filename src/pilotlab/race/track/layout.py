"""A tile track as a person describes it, and where its tiles lie on the grid."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

import msgspec

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.race.track.geometry import MAX_PIECES
from pilotlab.race.track.model import Surface

TILE_M = 32.0
MIN_TILES = 4

Kind = Literal[
    "straight",
    "curve",
    "wide_curve",
    "chicane",
    "narrowing",
    "split",
    "posts",
    "crossing",
    "custom",
]
Turn = Literal["left", "right"]
Square = tuple[int, int]  # column (east) and row (north)

_Index = Annotated[int, msgspec.Meta(ge=-100_000, le=100_000)]
_Offset = Annotated[float, msgspec.Meta(ge=-2 * TILE_M, le=2 * TILE_M)]
_Polygon = Annotated[
    tuple[tuple[_Offset, _Offset], ...], msgspec.Meta(min_length=3, max_length=200)
]

_AHEAD = ((1, 0), (0, 1), (-1, 0), (0, -1))  # by quarter turns from east
_COMPASS = ("east", "north", "west", "south")


class Tile(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Points are metres ahead and to the left of the centre of the square that the car enters."""

    kind: Kind
    at: tuple[_Index, _Index] | None = None  # that square; by default, where the last tile leads
    rotation: int | None = None  # the way the car enters, in degrees anticlockwise from east
    turn: Turn | None = None
    surface: Surface = "asphalt"
    road: _Polygon | None = None
    obstacles: Annotated[tuple[_Polygon, ...], msgspec.Meta(max_length=32)] = ()
    posts: Annotated[tuple[tuple[_Offset, _Offset], ...], msgspec.Meta(max_length=32)] = ()

    def __post_init__(self) -> None:
        if self.rotation is not None and self.rotation % 90:
            raise ValueError(f"rotation is {self.rotation}; it must be 0, 90, 180 or 270")
        if self.turn is None and self.kind in ("curve", "wide_curve"):
            raise ValueError(f'a {self.kind} needs turn = "left" or turn = "right"')
        if self.turn and self.kind not in ("curve", "wide_curve", "chicane", "custom"):
            raise ValueError(f"a {self.kind} tile goes straight on and takes no turn")
        if self.road and self.kind != "custom":
            raise ValueError("only a custom tile takes a road")

    @property
    def bend(self) -> int:
        """Quarter turns to the left between entry and exit."""
        if self.turn is None or self.kind == "chicane":
            return 0
        return 1 if self.turn == "left" else -1


class Start(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    x_m: Annotated[float, msgspec.Meta(ge=-1e8, le=1e8)]
    y_m: Annotated[float, msgspec.Meta(ge=-1e8, le=1e8)]
    heading_deg: Annotated[float, msgspec.Meta(ge=-360, le=360)] | None = None


class Layout(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    tiles: Annotated[tuple[Tile, ...], msgspec.Meta(min_length=MIN_TILES, max_length=MAX_PIECES)]
    name: Annotated[str, msgspec.Meta(max_length=100)] = ""
    start: Start | None = None


class Entry(NamedTuple):
    """A square, and the way that a car drives into it."""

    at: Square
    quarters: int  # anticlockwise from east

    def square(self, ahead: int, left: int) -> Square:
        east, north = _AHEAD[self.quarters]
        return self.at[0] + ahead * east - left * north, self.at[1] + ahead * north + left * east

    def squares(self, tile: Tile) -> list[Square]:
        if tile.kind == "wide_curve":
            return [self.square(ahead, left) for ahead in (0, 1) for left in (0, tile.bend)]
        return [self.at]

    def after(self, tile: Tile) -> "Entry":
        size = 2 if tile.kind == "wide_curve" else 1
        at = self.square(size - 1, size * tile.bend) if tile.bend else self.square(1, 0)
        return Entry(at, (self.quarters + tile.bend) % 4)


def place_tiles(tiles: Sequence[Tile], file: StrPath | None) -> list[Entry]:
    """Where each tile is entered, once they are known to form a ring and not to collide."""
    entries = [Entry(tiles[0].at or (0, 0), (tiles[0].rotation or 0) // 90 % 4)]
    for index, tile in enumerate(tiles[1:], 1):
        due = entries[-1].after(tiles[index - 1])
        fixes = []
        if tile.at not in (None, due.at):
            fixes.append(f"at = {list(due.at)}")
        if tile.rotation is not None and tile.rotation // 90 % 4 != due.quarters:
            fixes.append(f"rotation = {90 * due.quarters}")
        if fixes:
            before = _named(index - 1, tiles, entries)
            cause = (
                f"this {tile.kind} does not connect to {before}, which leads {_way(due)}; "
                f"it would with {' and '.join(fixes)}"
            )
            raise InputError(cause, file, f"tile {index + 1}")
        entries.append(due)
    if (end := entries[-1].after(tiles[-1])) != entries[0]:
        cause = (
            f"the ring does not close: this last tile leads {_way(end)}, "
            f"but tile 1 is entered {_way(entries[0])}"
        )
        raise InputError(cause, file, f"tile {len(tiles)}")
    _check_squares(tiles, entries, file)
    return entries


def _check_squares(tiles: Sequence[Tile], entries: list[Entry], file: StrPath | None) -> None:
    visits: dict[Square, list[int]] = defaultdict(list)
    for index, (tile, entry) in enumerate(zip(tiles, entries, strict=True)):
        for square in entry.squares(tile):
            for other in visits[square]:
                square_on = (entry.quarters - entries[other].quarters) % 2
                if not (square_on and tile.kind == tiles[other].kind == "crossing"):
                    cause = (
                        f"square {list(square)} is taken by {_named(other, tiles, entries)}; "
                        "only two crossing tiles at right angles can share a square"
                    )
                    raise InputError(cause, file, f"tile {index + 1}")
            visits[square].append(index)
    for square, (first, *later) in visits.items():
        if tiles[first].kind == "crossing" and not later:
            cause = f"nothing crosses this crossing; square {list(square)} needs a second one"
            raise InputError(cause, file, f"tile {first + 1}")


def _named(index: int, tiles: Sequence[Tile], entries: list[Entry]) -> str:
    return f"tile {index + 1} ({tiles[index].kind} at {list(entries[index].at)})"


def _way(entry: Entry) -> str:
    return f"{_COMPASS[entry.quarters]} into {list(entry.at)}"

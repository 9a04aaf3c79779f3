"""The `.track` file: JSON, which the game usually packs with gzip."""

import gzip
import hashlib
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.documents import convert, parse_table
from pilotlab.files.reading import decode_text, read_bytes
from pilotlab.race.track.altd.tiles import Square, Tile, Visit, follow_lap, known_tile, tile_place

SUFFIX = ".track"
MAX_BYTES = 2 * 2**20  # of the file, and of its contents once unpacked
MAX_TILES = 256

_GZIP_MAGIC = b"\x1f\x8b"
_SQUARE = re.compile(r"\s*Vector2i\(\s*(-?\d{1,6})\s*,\s*(-?\d{1,6})\s*\)\s*", re.ASCII)


class _TileId(msgspec.Struct, rename="pascal"):
    atlas_id: int
    alternative_id: int


class _Block(msgspec.Struct, rename="pascal"):
    tile_set_id: _TileId


class _Placed(msgspec.Struct, rename="pascal"):
    block: _Block


class _Connection(msgspec.Struct, rename="pascal"):
    """Its `Type`, which early files lack, follows from the tile."""

    side: Annotated[int, Meta(ge=0, le=3)]
    index: Annotated[int, Meta(ge=0, le=2)]


class _File(msgspec.Struct, rename="pascal"):
    tiles: dict[str, Any]
    start_tile_coords: str
    start_tile_connection: _Connection


class Saved(NamedTuple):
    lap: list[Visit]
    spare: list[Square]  # the tiles that the lap does not reach


def parse_saved(data: bytes, file: StrPath) -> Saved:
    table = parse_table(decode_text(_unpacked(data, file), file), file, is_json=True)
    if "Tiles" not in table:
        raise InputError('is not a track of AI Learns To Drive, which has the key "Tiles"', file)
    saved = convert(table, _File, file)
    if len(saved.tiles) > MAX_TILES:
        raise InputError(f"has {len(saved.tiles):,} tiles; the limit is {MAX_TILES}", file)
    tiles: dict[Square, Tile] = {}
    for key, placed in saved.tiles.items():
        if (square := _square(key, file, "Tiles")) in tiles:
            raise InputError("is given twice", file, tile_place(square))
        tiles[square] = _tile(placed, file, tile_place(square))
    start, port = (
        _square(saved.start_tile_coords, file, "StartTileCoords"),
        saved.start_tile_connection,
    )
    lap = follow_lap(tiles, start, port.side, port.index, file)
    return Saved(lap, sorted(tiles.keys() - {visit.square for visit in lap}))


def file_sha256(data: bytes) -> str:
    """By which a replay names its track."""
    return hashlib.sha256(data).hexdigest()


def tracks_beside(path: Path) -> Iterator[Path]:
    """The folder is only listed if one is asked for."""
    with suppress(OSError):
        yield from sorted(file for file in path.parent.iterdir() if file.suffix.lower() == SUFFIX)


def find_track(sha256: str, paths: Iterable[Path]) -> Path | None:
    """The first of these that is the `.track` file with that hash."""
    for path in paths:
        try:
            is_track = path.suffix.lower() == SUFFIX and path.is_file()
            if is_track and file_sha256(read_bytes(path, MAX_BYTES)) == sha256:
                return path
        except InputError:
            continue
    return None


def _unpacked(data: bytes, file: StrPath) -> bytes:
    if len(data) <= MAX_BYTES and data.startswith(_GZIP_MAGIC):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"is a damaged gzip file ({error})", file) from None
    if len(data) > MAX_BYTES:
        raise InputError(f"holds more than the limit of {MAX_BYTES / 2**20:g} MiB", file)
    return data


def _square(text: str, file: StrPath, place: str) -> Square:
    if not (match := _SQUARE.fullmatch(text)):
        raise InputError(f"{text[:40]!r} is not a tile's place, as in Vector2i(3, 4)", file, place)
    return int(match[1]), int(match[2])


def _tile(placed: object, file: StrPath, place: str) -> Tile:
    try:
        ids = convert(placed, _Placed).block.tile_set_id
    except InputError as error:
        raise InputError(error.cause, file, ", ".join(filter(None, (place, error.place)))) from None
    if tile := known_tile(ids.atlas_id, ids.alternative_id):
        return tile
    cause = f"unknown tile: AtlasId {ids.atlas_id} with AlternativeId {ids.alternative_id}"
    raise InputError(
        f"{cause}; pilotlab knows shapes 1 to 22, on asphalt, dirt and ice", file, place
    )

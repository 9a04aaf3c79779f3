"""Writing random tracks, and random tile tracks: each has every kind of tile and every surface."""

from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from pilotlab.core.errors import InputError, suggest
from pilotlab.files import StrPath
from pilotlab.files.reading import as_text
from pilotlab.files.writing import output_files, refuse_overwrite, write_bytes
from pilotlab.kernel.dice import Dice
from pilotlab.race.track.circuit import build_circuit
from pilotlab.race.track.freeform import Scale, centre_line_csv, random_centre_line
from pilotlab.race.track.layout import Entry, Kind, Layout, Square, Tile, Turn, place_tiles
from pilotlab.race.track.model import Track
from pilotlab.race.track.tile_file import layout_toml
from pilotlab.race.track.tiles import build_tiles

MAX_COUNT = 1000

_MIN_TILES, _MAX_TILES = 24, 44
_REACH_SQUARES = 7  # from the start, along either axis
_SEARCH_STEPS = 400  # before the search for a loop begins afresh
_START = Entry((0, 0), 0)
_START_STRAIGHTS = 2
_STRAIGHT = Tile("straight")
_TURNS: tuple[Turn, ...] = ("left", "right")
_FEATURES: tuple[Kind, ...] = ("split", "chicane", "narrowing", "posts", "custom")


def generate(
    *,
    seed: int = 0,
    scale: Scale | None = None,
    count: int | None = None,
    out: StrPath | None = None,
    force: bool = False,
) -> list[Track]:
    """Make a list of random, valid tracks: one, or those of `count` seeds from `seed` on.

    They are tile tracks, or with a `scale` free-form circuits: `"full"` for the car `gt`, and
    `"small"`, `"hall"`, `"room"` or `"floor"` for `f1tenth`.
    `out` saves them, and its suffix then chooses: `.toml` for
    tiles, and `.csv` for circuits. With a `count`, `a.csv` gives `a-000.csv`, `a-001.csv`, ...
    """
    if count is not None and not 1 <= count <= MAX_COUNT:
        raise InputError(f"must be from 1 to {MAX_COUNT:,}", place="count")
    if scale not in (None, *get_args(Scale)):
        raise InputError(suggest(str(scale), get_args(Scale)), place="scale")
    if out is None:
        seeds = range(seed, seed + (count or 1))
        return [random_circuit(n, scale) if scale else random_track(n) for n in seeds]
    suffix, paths = Path(out).suffix.lower(), generated_files(out, seed, count)
    if suffix not in (".toml", ".csv"):
        raise InputError("the name must end in .toml for tiles, or in .csv for a circuit", out)
    if suffix == ".toml" and scale not in (None, "full"):
        raise InputError("tile tracks are full-scale; name a .csv file for a small circuit", out)
    for path in paths:
        refuse_overwrite(path, force)
    # One claim at a time, since each keeps a file open.
    return [_write(n, scale or "full", path, force) for n, path in enumerate(paths, seed)]


def generated_files(out: StrPath, seed: int, count: int | None) -> list[Path]:
    out = Path(out)
    if count is None:
        return [out]
    return [out.parent / f"{out.stem}-{n:03}{out.suffix}" for n in range(seed, seed + count)]


def generate_track(seed: int, out: StrPath, *, scale: Scale = "full", force: bool = False) -> Track:
    """Write the track of this seed, and return it: tiles as `.toml`, a circuit as `.csv`."""
    return generate(seed=seed, scale=scale, out=out, force=force)[0]


def _write(seed: int, scale: Scale, path: Path, force: bool) -> Track:
    with output_files(path, force=force):
        if path.suffix.lower() == ".toml":
            layout = random_layout(seed)
            track, text = build_tiles(layout), layout_toml(layout)
        else:
            line = random_centre_line(seed, scale)
            track, text = build_circuit(as_text(path.stem), line, path), centre_line_csv(line)
        write_bytes(path, text.encode())
    return track


def random_circuit(seed: int, scale: Scale = "full") -> Track:
    """The circuit that `generate_track` writes, without a file."""
    return build_circuit(f"circuit-{seed}", random_centre_line(seed, scale), None)


def random_track(seed: int) -> Track:
    """The tile track that `generate_track` writes, without a file."""
    return build_tiles(random_layout(seed))


def random_layout(seed: int) -> Layout:
    dice = Dice(seed)
    while True:
        tiles = _loop(dice)
        kinds = {tile.kind for tile in tiles}
        if (
            kinds >= {"curve", "wide_curve", "crossing"}
            and _add_features(tiles, dice)
            and _add_surfaces(tiles, dice)
        ):
            break
    tiles[0] = replace(tiles[0], rotation=90 * dice.whole(0, 3))
    placed = zip(tiles, place_tiles(tiles, None), strict=True)
    return Layout(
        tiles=tuple(replace(tile, at=e.at, rotation=90 * e.quarters) for tile, e in placed),
        name=f"generated-{seed}",
    )


def _loop(dice: Dice) -> list[Tile]:
    """A ring of straights, curves and crossings by depth-first search; empty if none was found."""
    most = dice.whole(_MIN_TILES + 4, _MAX_TILES)
    # Each track has its own taste for straights, tight curves and wide curves.
    moves = [(_STRAIGHT, 1.0 + 0.8 * dice.share())]
    for kind in ("curve", "wide_curve"):
        weight = 0.6 + 0.5 * dice.share()
        moves += [(Tile(kind, turn=turn), weight) for turn in _TURNS]
    tiles = [_STRAIGHT] * _START_STRAIGHTS
    # For each square in use, the heading of a straight that may still be crossed there.
    taken: dict[Square, int | None] = {(column, 0): None for column in range(_START_STRAIGHTS)}
    steps = 0

    def extend(entry: Entry) -> bool:
        nonlocal steps
        steps += 1
        if entry == _START:
            return len(tiles) >= most - 4
        column, row = entry.at
        too_far = abs(column) + abs(row) > most - len(tiles)
        if too_far or max(abs(column), abs(row)) > _REACH_SQUARES or steps > _SEARCH_STEPS:
            return False
        under = taken.get(entry.at)
        crosses = under is not None and (under - entry.quarters) % 2 == 1
        for tile, _ in sorted(moves, key=lambda move: -move[1] * dice.share()):
            squares = entry.squares(tile)
            if not (crosses and tile is _STRAIGHT) and any(square in taken for square in squares):
                continue
            heading = entry.quarters if tile is _STRAIGHT and not crosses else None
            taken.update(dict.fromkeys(squares, heading))
            tiles.append(tile)
            if extend(entry.after(tile)):
                return True
            tiles.pop()
            for square in squares:
                del taken[square]
            if crosses:
                taken[entry.at] = under
        return False

    if not extend(Entry((_START_STRAIGHTS, 0), 0)):
        return []
    path = [_START]
    for tile in tiles[:-1]:
        path.append(path[-1].after(tile))
    visited = [entry.at for entry in path]
    pairs = zip(tiles, visited, strict=True)
    return [Tile("crossing") if visited.count(at) > 1 else tile for tile, at in pairs]


def _add_features(tiles: list[Tile], dice: Dice) -> bool:
    """Turn straights into features, with a plain tile between any two. False if some do not fit."""

    def is_open(index: int) -> bool:
        """The tile before the start line stays plain, for a car that stands across the line."""
        return _START_STRAIGHTS <= index < len(tiles) - 1 and tiles[index] is _STRAIGHT

    def is_plain(index: int) -> bool:
        return tiles[index].kind not in _FEATURES

    extra = [dice.pick(_FEATURES) for _ in range(dice.whole(0, 2))]
    due = [*dice.shuffled(_FEATURES), *extra]
    for index in dice.shuffled(range(len(tiles))):
        if due and is_open(index) and is_plain(index - 1) and is_plain(index + 1):
            kind = due.pop(0)
            tiles[index] = _feature(kind, dice)
            for later in range(index + 1, index + (dice.whole(1, 3) if kind == "split" else 1)):
                if not (is_open(later) and is_plain(later + 1)):
                    break
                tiles[later] = tiles[index]
    return len(due) <= len(extra)


def _feature(kind: Kind, dice: Dice) -> Tile:
    if kind == "chicane":
        return Tile(kind, turn=dice.pick(_TURNS))
    if kind != "custom":
        return Tile(kind)
    # The road swells around an island, which leaves at least 7 m on either side.
    side, length, width = dice.whole(11, 13), dice.whole(5, 7), dice.whole(2, 3)
    right = ((-16, -7), (-5, -side), (5, -side), (16, -7))
    island = ((-length, 0), (0, -width), (length, 0), (0, width))
    return Tile(kind, road=(*right, *((-x, -y) for x, y in right)), obstacles=(island,))


def _add_surfaces(tiles: list[Tile], dice: Dice) -> bool:
    """A run of dirt, and ice where a tight curve has just slowed the car. False if none has."""
    icy = [
        index
        for index in range(_START_STRAIGHTS, len(tiles) - 1)
        if tiles[index - 1].kind == "curve"
        and tiles[index].kind in ("straight", "curve", "wide_curve")
        and tiles[index + 1].kind not in _FEATURES
    ]
    if not icy:
        return False
    ice = dice.pick(icy)
    length = dice.whole(3, 6)
    runs = [range(first, first + length) for first in range(_START_STRAIGHTS, len(tiles) - length)]
    # A divider keeps its surface, so dirt neither begins nor ends beside one.
    runs = [run for run in runs if "split" not in (tiles[run.start].kind, tiles[run.stop].kind)]
    for index in dice.pick(runs):
        tiles[index] = replace(tiles[index], surface="dirt")
    tiles[ice] = replace(tiles[ice], surface="ice")
    return True

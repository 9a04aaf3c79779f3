"""Write random tracks of our own in the form of AI Learns To Drive's, as `rally` was trained on."""

import argparse
import json
import random
from collections import defaultdict
from itertools import product
from pathlib import Path

from pilotlab.race.track.altd.tiles import OUTWARDS, Port, Square, known_tile

PORTS = [(0, "square"), (1, "square"), (2, "square"), (1, "divided"), (1, "diagonal")]


def tiles_by_way() -> dict[tuple[Port, Port], list[tuple[int, int]]]:
    found = defaultdict(list)
    for ids in product(range(100), range(8)):
        if (tile := known_tile(*ids)) and len(tile.ways) == 2:
            for way in tile.ways:
                found[way].append(ids)
    return dict(found)


def random_ring(dice: random.Random, length: int) -> list[Square]:
    """A ring of four squares, grown by pushing two neighbours at a time out to one side."""
    ring = [(0, 0), (1, 0), (1, 1), (0, 1)]
    while len(ring) < length:
        index, (east, south) = dice.randrange(len(ring)), dice.choice(OUTWARDS)
        pushed = [(x + east, y + south) for x, y in (ring[index - 1], ring[index])]
        if not set(pushed) & set(ring):
            ring[index:index] = pushed
    return ring


def random_track(dice: random.Random) -> dict[str, object]:
    ring, choices = random_ring(dice, dice.randrange(16, 40)), tiles_by_way()
    steps = zip(ring, ring[-1:] + ring[:-1], strict=True)
    entries = [Port(OUTWARDS.index((a - x, b - y)), 1, "square") for (x, y), (a, b) in steps]

    def way(index: int) -> tuple[Port, Port]:
        return entries[index], entries[(index + 1) % len(ring)].facing()

    for _ in range(3 * len(ring)):
        index = dice.randrange(1, len(ring))
        before, entries[index] = entries[index], Port(entries[index].side, *dice.choice(PORTS))
        if way(index - 1) not in choices or way(index) not in choices:
            entries[index] = before
    tiles, surface = {}, 0
    for index, square in enumerate(ring):
        if entries[index].form == "square" and dice.random() < 0.2:
            surface = dice.choice((0, 0, 0, 1, 2))
        shape, turn = dice.choice(choices[way(index)])
        ids = {"AtlasId": 100 * surface + shape, "AlternativeId": turn}
        tiles[f"Vector2i{square}"] = {"Block": {"TileSetId": ids}}
    start = {"Side": entries[0].side, "Index": entries[0].lane, "Type": 0}
    return {"Tiles": tiles, "StartTileCoords": f"Vector2i{ring[0]}", "StartTileConnection": start}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=40)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for seed in range(options.count):
        with (options.folder / f"tiles-{seed:02}.track").open("x", encoding="utf-8") as file:
            json.dump(random_track(random.Random(seed)), file)


if __name__ == "__main__":
    main()

"""Small tile tracks with something awkward on their first straight."""

from pilotlab.race.track.layout import Layout, Start, Tile
from pilotlab.race.track.tiles import build_tiles

STRAIGHT = Tile("straight")
CURVE = Tile("curve", turn="left")


def oval(*tiles, start=None, back=STRAIGHT):
    """Tile i runs east from x = 32 i, with its road from y = 9 to 23."""
    ring = (*tiles, CURVE, CURVE, *[back] * len(tiles), CURVE, CURVE)
    return build_tiles(Layout(ring, start=start and Start(*start)))


def box(low_x, low_y, high_x, high_y):
    return (low_x, low_y), (high_x, low_y), (high_x, high_y), (low_x, high_y)


def blocked(*boxes):
    return Tile("straight", obstacles=tuple(box(*corners) for corners in boxes))

"""Tracks of our own, saved as the game AI Learns To Drive saves its tracks."""

import gzip
import json

# Each maps a square to its AtlasId and AlternativeId, in driving order, from the left of (1, 0).
PAPERCLIP = {
    **{(1, 0): (10, 1), (2, 0): (3, 3), (2, 1): (3, 0)},
    **{(1, 1): (10, 0), (0, 1): (3, 1), (0, 0): (3, 2)},
}
SAMPLER = {
    **{(1, 0): (5, 0), (2, 0): (13, 0), (3, 0): (12, 0), (4, 0): (13, 2), (5, 0): (114, 0)},
    **{(6, 0): (21, 6), (6, 1): (22, 1), (7, 1): (21, 0), (7, 2): (2, 0), (6, 2): (216, 0)},
    **{(5, 2): (17, 0), (4, 2): (15, 0), (3, 2): (6, 1), (2, 2): (18, 0), (1, 2): (6, 0)},
    **{(0, 2): (2, 1), (0, 1): (11, 1), (0, 0): (2, 3)},
}


def track_table(tiles, start=(1, 0), side=2, lane=None):
    if lane is None:
        lane = 2 if tiles is PAPERCLIP else 1
    placed = {
        f"Vector2i{square}": {
            "Block": {"TileSetId": {"AtlasId": atlas, "AlternativeId": alternative}},
            "Coords": f"Vector2i{square}",
        }
        for square, (atlas, alternative) in sorted(tiles.items())
    }
    return {
        "Id": "ours",
        "Tiles": placed,
        "StartTileCoords": f"Vector2i{start}",
        "StartTileConnection": {"Side": side, "Index": lane, "Type": 0},
        "Challenges": [],
    }


def save_track(path, tiles, **start):
    text = json.dumps(track_table(tiles, **start), indent=2)
    path.write_bytes(gzip.compress(text.encode(), mtime=0))
    return path


def ring(columns, rows):
    east, south = columns - 1, rows - 1
    tiles = {(0, 0): (2, 3), (east, 0): (2, 2), (east, south): (2, 0), (0, south): (2, 1)}
    tiles |= {(x, y): (5, 0) for x in range(1, east) for y in (0, south)}
    return tiles | {(x, y): (5, 1) for x in (0, east) for y in range(1, south)}

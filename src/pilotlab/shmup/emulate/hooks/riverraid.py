"""River Raid's banks, and the jets that come back round the side of the screen."""

from functools import cache
from typing import Any

FLAGS, OUTER, INNER, SCROLL = 14, 38, 44, 11  # in the RAM; the first three have a byte a block
PATTERNS = 0xC00  # two pages of the ROM, with a byte for each two lines
BLOCKS, BLOCK_LINES, WIDTH = 6, 32, 160
JET_WORTH = 100


def describe(frame: dict[str, Any], ram: bytes, rom: bytes) -> None:
    rows: list[str] = []
    for block in reversed(range(BLOCKS)):
        outer = PATTERNS + 256 * (ram[FLAGS + block] & 1) + ram[OUTER + block]
        inner = PATTERNS + 256 * (ram[FLAGS + block] >> 1 & 1) + ram[INNER + block]
        rows += block_rows(rom[outer : outer + 16], rom[inner : inner + 16])
    top = round(frame["camera"]["y"] + ram[SCROLL] + ram[SCROLL + 1] / 256) + 1 - BLOCK_LINES
    frame["terrain"] = {"top": top, "rows": rows}
    frame["bodies"] += [
        jet | {"id": f"{jet['id']} again", "x": jet["x"] - WIDTH * jet["vx"]}
        for jet in frame["bodies"]
        if jet.get("worth") == JET_WORTH and jet["vx"]
    ]


@cache
def block_rows(outer: bytes, inner: bytes) -> list[str]:
    """A row of tiles covers two of the patterns' bytes, which run from the bottom up."""
    rows = []
    for line in range(14, -1, -2):
        bank, island = outer[line] | outer[line + 1], inner[line] | inner[line + 1]
        half = f"1111{bank:08b}" + f"{island:08b}"[::-1]
        rows.append((half + half[::-1]).replace("1", "#").replace("0", "."))
    return rows

"""Storing lists of walls as chains of packs, so that a ray can meet four walls at once.

Most lists are the same as a neighbour's, or end as it does. Equal packs are stored once, which
keeps those in use within the processor's cache.
"""

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.jit import kernel, step
from pilotlab.kernel.streams import bits, u64
from pilotlab.race.sim.state import NO_PACK, PACK, PACK_WIDTH, PACKED_FIELDS, Table

MAX_PACKS = 2**22
_BUCKETS = 2**18

_DRAFT = np.dtype(
    [
        ("walls", "u8"),  # four rows of 16 bits
        ("count", "u4"),
        ("next", "u4"),
        ("rival", "u4"),  # an earlier pack in the same bucket
    ],
    align=True,
)


def pack_lists(
    walls: Table, starts: NDArray[np.uint32], listed: NDArray[np.uint16]
) -> tuple[NDArray[np.uint32], Table] | None:
    """Each list's first pack, and the packs; None if there would be more than `MAX_PACKS`."""
    lists, drafts = np.zeros(len(starts) - 1, np.uint32), np.zeros(MAX_PACKS, _DRAFT)
    count = _draft_packs(starts, listed, lists, drafts, np.zeros(_BUCKETS, np.uint32))
    if count > MAX_PACKS:
        return None
    drafts, packs = drafts[:count], np.zeros(count, PACK)
    packs["count"], packs["next"] = drafts["count"], drafts["next"]
    rows = (drafts["walls"][:, None] >> u64(16) * np.arange(PACK_WIDTH, dtype=u64)).astype(
        np.uint16
    )
    packs["walls"] = np.where(np.arange(PACK_WIDTH) < drafts["count"][:, None], rows, rows[:, :1])
    for name in PACKED_FIELDS:
        packs[name][1:] = walls[name][packs["walls"][1:]]
    return lists, packs


@kernel
def _draft_packs(
    starts: NDArray[np.uint32],
    listed: NDArray[np.uint16],
    lists: NDArray[np.uint32],
    drafts: Table,
    buckets: NDArray[np.uint32],
) -> int:
    """Returns how many packs it made, or more than `len(drafts)` if they do not fit."""
    made = 1  # `NO_PACK` is the empty one
    for number in range(len(lists)):
        start, end = np.int64(starts[number]), np.int64(starts[number + 1])
        while end > start:
            if made == len(drafts):
                return made + 1
            draft = drafts[made]
            draft.count, draft.next, draft.walls = min(end - start, PACK_WIDTH), lists[number], 0
            for _ in range(draft.count):
                end -= 1
                draft.walls = draft.walls << u64(16) | u64(listed[end])
            lists[number] = _first_like(drafts, made, buckets)
            made += lists[number] == made
    return made


@step
def _first_like(drafts: Table, newest: int, buckets: NDArray[np.uint32]) -> np.uint32:
    new = drafts[newest]
    bucket = bits(new.walls, u64(new.next)) % u64(_BUCKETS)
    pack = buckets[bucket]
    while pack != NO_PACK:
        old = drafts[pack]
        if old.walls == new.walls and old.count == new.count and old.next == new.next:
            return np.uint32(pack)
        pack = old.rival
    new.rival, buckets[bucket] = buckets[bucket], newest
    return np.uint32(newest)

"""The free spans of a map row, from a bounded cache keyed by the row's own tiles."""

from typing import Annotated

from pilotlab.kernel.jit import step
from pilotlab.kernel.structs import Table, Wide
from pilotlab.shmup.pilot.decision import Work
from pilotlab.shmup.rules.observation import MAX_COLUMNS

_INDEX_BITS = 7


class Spans:
    free: Wide  # the mask that they were made from; an empty entry rightly has none
    count: int
    first: Annotated[Table[int], MAX_COLUMNS // 2]
    last: Annotated[Table[int], MAX_COLUMNS // 2]


class SpanCache:
    rows: Annotated[Table[Spans], 1 << _INDEX_BITS]


@step
def spans_of(cache: SpanCache, free: int, work: Work) -> Spans:
    mixed = ((free ^ (free >> 31)) & 0x7FFFFFFF) * 0x9E3779B1
    spans = cache.rows[(mixed >> (32 - _INDEX_BITS)) & ((1 << _INDEX_BITS) - 1)]
    if spans.free == free:
        work.navigation_row_hits += 1
        return spans
    work.navigation_row_builds += 1
    spans.free, spans.count = free, 0
    starts, ends = free & ~(free << 1), free & ~(free >> 1)
    for column in range(MAX_COLUMNS):
        if starts >> column & 1:
            spans.first[spans.count] = column
        if ends >> column & 1:
            spans.last[spans.count] = column
            spans.count += 1
    return spans

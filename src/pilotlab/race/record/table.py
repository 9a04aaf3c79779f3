"""A recording as CSV. No cell holds a user's text, so none can become a spreadsheet formula."""

import csv
from collections.abc import Sequence
from typing import TextIO

from pilotlab.race.record.columns import Columns, Value

# Scripts rely on these, so a log that lacks one still has the column, with empty cells.
_ALWAYS = ("tick", "time_s", "x_m", "y_m", "heading_rad", "vx_mps", "vy_mps", "contacts")


def write_csv(columns: Columns, file: TextIO) -> None:
    """`file` must be opened with `newline=""`."""
    blank: Sequence[Value] = [None] * len(columns["time_s"])
    table = dict.fromkeys(_ALWAYS, blank) | columns
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(table)
    writer.writerows(zip(*map(_plottable, table.values()), strict=True))


def _plottable(values: Sequence[Value]) -> Sequence[Value]:
    return [int(bool(value)) for value in values] if isinstance(values[0], bool) else values

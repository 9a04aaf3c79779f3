"""Reading a centre-line CSV file, as programs and spreadsheets save it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.files.tables import Column, MissingColumnsError, TableFormat, read_csv
from pilotlab.race.track.geometry import MAX_ORIGIN_M

MAX_BYTES = 16 * 2**20
MAX_ROWS = 50_000
MIN_WIDTH_M = 0.02  # on each side of the line
MAX_WIDTH_M = 200.0
COLUMNS = ("x_m", "y_m", "w_tr_right_m", "w_tr_left_m")

_FORMAT = TableFormat(
    columns=(
        *(Column(name, -MAX_ORIGIN_M, MAX_ORIGIN_M) for name in COLUMNS[:2]),
        *(Column(name, MIN_WIDTH_M, MAX_WIDTH_M) for name in COLUMNS[2:]),
    ),
    filler=frozenset({"m", "w", "tr", "track", "width", "ref"}),
    max_bytes=MAX_BYTES,
    max_rows=MAX_ROWS,
    needs_header=False,
)


class CentreLine(NamedTuple):
    points: NDArray[np.float64]  # (rows, 2), m
    widths: NDArray[np.float64]  # (rows, 2), m, to the right and to the left
    lines: NDArray[np.int64]  # where each row is in the file


def read_centre_line(path: Path) -> CentreLine:
    try:
        values, lines = read_csv(path, _FORMAT)
    except MissingColumnsError as error:
        if error.missing != COLUMNS[2:]:
            raise
        cause = f"{error.cause}; without the road's widths this is a racing line, not a track"
        raise InputError(cause, path, error.place) from None
    if len(lines) < 2:
        raise InputError("has only one row of numbers; a road needs at least 2", path)
    return CentreLine(values[:, :2], values[:, 2:], lines)

"""Reading a centre-line CSV file, as programs and spreadsheets save it."""

import csv
import io
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.files.reading import read_text
from pilotlab.race.track.geometry import MAX_ORIGIN_M

MAX_BYTES = 16 * 2**20
MAX_ROWS = 50_000
MAX_CELLS = 20_000  # in a row; a spreadsheet has 16,384
MIN_WIDTH_M = 0.02  # on each side of the line
MAX_WIDTH_M = 200.0
COLUMNS = ("x_m", "y_m", "w_tr_right_m", "w_tr_left_m")

_KEY_WORDS = ("x", "y", "right", "left")
_FILLER_WORDS = {"m", "w", "tr", "track", "width", "ref"}
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_NUMBER = re.compile(r"[-+]?(\d++\.?\d*+|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_NUMBER_LIKE = re.compile(r"[-+]?([.,]*+\d[\d.,]*+(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)


class CentreLine(NamedTuple):
    points: NDArray[np.float64]  # (rows, 2), m
    widths: NDArray[np.float64]  # (rows, 2), m, to the right and to the left
    lines: NDArray[np.int64]  # where each row is in the file


class _Row(NamedTuple):
    line: int
    cells: list[str]


def read_centre_line(path: Path) -> CentreLine:
    columns, rows = _find_columns(_read_rows(path), path)
    if len(rows) < 3:
        raise InputError(f"has {len(rows)} rows of numbers; a circuit needs at least 3", path)
    if len(rows) > MAX_ROWS:
        raise _too_many_rows(path, rows[MAX_ROWS].line)
    cells = [[row.cells[c] if c < len(row.cells) else "" for c in columns] for row in rows]
    # One decimal mark holds for the whole file, so that a stray 1,234 is never guessed at.
    comma = sum(np.sign([cell.rfind(",") - cell.rfind(".") for row in cells for cell in row])) > 0
    values = np.empty((len(rows), len(COLUMNS)))
    for index, row in enumerate(rows):
        try:
            values[index] = [
                _value(*pair, comma) for pair in zip(COLUMNS, cells[index], strict=True)
            ]
        except ValueError as error:
            raise InputError(str(error), path, f"line {row.line}") from None
    return CentreLine(values[:, :2], values[:, 2:], np.array([row.line for row in rows]))


def _read_rows(path: Path) -> list[_Row]:
    """The rows that hold anything, without their empty last cells."""
    text = read_text(path, MAX_BYTES)
    sample = [line for line in text[:100_000].splitlines() if re.match(r"[^#]*\d", line)]
    common = (mark for mark in ";\t|," if 2 * sum(mark in line for line in sample) > len(sample))
    reader = csv.reader(
        io.StringIO(text, newline=None), delimiter=next(common, " "), skipinitialspace=True
    )
    rows = []
    try:
        for record in reader:
            if len(record) > MAX_CELLS:
                raise csv.Error(f"a row has more than {MAX_CELLS:,} cells")
            cells = [cell.strip().replace("\N{MINUS SIGN}", "-") for cell in record]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(_Row(reader.line_num, cells))
            if len(rows) > 2 * MAX_ROWS:
                raise _too_many_rows(path, reader.line_num)
    except csv.Error as error:
        raise InputError(f"is not valid CSV: {error}", path, f"line {reader.line_num}") from None
    return rows


def _too_many_rows(path: Path, line: int) -> InputError:
    return InputError(f"has more than {MAX_ROWS:,} rows; thin it out", path, f"line {line}")


def _find_columns(rows: list[_Row], path: Path) -> tuple[list[int], list[_Row]]:
    """Where the four columns are, and the rows of data. Titles above the header are skipped."""
    expected = f"a circuit has the columns {', '.join(COLUMNS)}"
    for index, row in enumerate(rows):
        # With spaces between the cells, a header's '#' is a cell of its own.
        names = [_column_name(cell) for cell in row.cells if cell != "#"]
        if {"x_m", "y_m"} <= set(names):
            data = [later for later in rows[index + 1 :] if not _is_comment(later)]
            _check_header(names, row, data, path)
            return [names.index(column) for column in COLUMNS], data

    first = next((i for i, row in enumerate(rows) if not _is_comment(row) and _is_data(row)), None)
    if first is None:
        raise InputError(f"has no rows of numbers; {expected}", path)
    if first and len(rows[first - 1].cells) == len(rows[first].cells):
        cause = f"the header names no x and y; {expected}"
        raise InputError(cause, path, f"line {rows[first - 1].line}")
    data = [row for row in rows[first:] if not _is_comment(row)]
    for row in data:
        if len(row.cells) < len(COLUMNS) or any(map(_NUMBER_LIKE.fullmatch, row.cells[4:])):
            cause = f"has {len(row.cells)} cells and there is no header; {expected}"
            raise InputError(cause, path, f"line {row.line}")
    return list(range(len(COLUMNS))), data


def _check_header(names: list[str | None], header: _Row, data: list[_Row], path: Path) -> None:
    place = f"line {header.line}"
    if missing := [column for column in COLUMNS if column not in names]:
        cause = f"has no column {' or '.join(missing)}"
        if len(missing) == 2:
            cause += "; without the road's widths this is a racing line, not a track"
        raise InputError(cause, path, place)
    if repeated := [column for column in COLUMNS if names.count(column) > 1]:
        raise InputError(f"has more than one column {repeated[0]}", path, place)
    for row in data:
        if any(map(_NUMBER_LIKE.fullmatch, row.cells[len(names) :])):
            cause = (
                f"has {len(row.cells)} cells, but the header has {len(names)}; "
                "with decimal commas, separate the cells by ';'"
            )
            raise InputError(cause, path, f"line {row.line}")


def _column_name(cell: str) -> str | None:
    words = set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell).lower()))
    names = (name for name, key in zip(COLUMNS, _KEY_WORDS, strict=True) if key in words)
    return next(names, None) if len(words - _FILLER_WORDS) == 1 else None


def _is_comment(row: _Row) -> bool:
    return row.cells[0].startswith("#") and not _SPREADSHEET_ERROR.fullmatch(row.cells[0])


def _is_data(row: _Row) -> bool:
    numbers = sum(bool(_NUMBER_LIKE.fullmatch(cell)) for cell in row.cells[:4])
    return numbers >= 2 and 2 * numbers > len(row.cells[:4])


def _value(column: str, cell: str, decimal_comma: bool) -> float:
    if not cell:
        raise ValueError(f"{column} is missing")
    text = cell.translate({ord(","): ".", ord("."): ","}) if decimal_comma else cell
    if re.fullmatch(r"[-+]?\d{1,3}([,'\s]\d{3})+\.\d+", text):
        text = re.sub(r"[,'\s]", "", text)
    if not _NUMBER.fullmatch(text):
        mark = "comma" if decimal_comma else "point"
        hint = f" (this file uses a decimal {mark})" if "," in text else ""
        raise ValueError(f"{column} is {cell[:40]!r}, which is not a finite number{hint}")
    value = float(text)
    low, high = (
        (-MAX_ORIGIN_M, MAX_ORIGIN_M) if column in COLUMNS[:2] else (MIN_WIDTH_M, MAX_WIDTH_M)
    )
    if not low <= value <= high:
        raise ValueError(f"{column} is {cell[:40]}; it must be from {low:g} to {high:g} m")
    return value

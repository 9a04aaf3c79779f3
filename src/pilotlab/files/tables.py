"""Tables of numbers in CSV files, as programs and spreadsheets save them.

One decimal mark holds for a whole file. A number such as 1,234 is read only if the file shows
what its mark means.
"""

import csv
import io
import re
from array import array
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from operator import call, itemgetter
from pathlib import Path
from string import ascii_lowercase
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.files.reading import read_text

MAX_CELLS = 20_000  # in a row; a spreadsheet has 16,384

_SEPARATORS = ";\t|,"  # the comma comes last, as it may be a decimal mark
_HEAD_CHARACTERS = 100_000  # in which the header lies
_HEAD_ROWS = 1000
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_NUMBER_LIKE = re.compile(r"[-+]?([.,]*+\d[\d.,]*+(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,'’\s]\d{3})+(\.\d*)?")  # noqa: RUF001
_SWAP_MARKS = str.maketrans(",.", ".,")

_Row = tuple[int, list[str]]  # its line, and its cells


class Column(NamedTuple):
    name: str
    low: float = -1e300
    high: float = 1e300
    # Labels are any text. Each becomes a number, counted from 0 in the order that they appear.
    kind: Literal["number", "whole", "label"] = "number"


class TableFormat(NamedTuple):
    columns: tuple[Column, ...]  # two or more
    filler: frozenset[str]  # words in a column's name that make no difference, such as its unit
    max_bytes: int
    max_rows: int
    needs_header: bool = True  # or else the columns may stand in their order, without one


class Table(NamedTuple):
    values: NDArray[np.float64]  # (rows, columns)
    lines: NDArray[np.int64]  # where each row is in the file


class MissingColumnsError(InputError):
    """The header names some of the columns, but not the `missing` ones."""

    missing: tuple[str, ...] = ()


def read_csv(path: Path, form: TableFormat) -> Table:
    """Titles above the header, comments, empty rows and other columns are skipped."""
    reader = _Reader(path, form)
    numbers = _Numbers(path, reader)
    parsers = [numbers.parser(column) for column in form.columns]
    values, lines = array("d"), array("q")
    for line, cells in reader.rows():
        if len(lines) == form.max_rows:
            raise reader.too_long()
        numbers.line = line
        values.extend(map(call, parsers, cells))
        lines.append(line)
    numbers.finish()
    return Table(np.array(values).reshape(-1, len(parsers)), np.array(lines, np.int64))


class _Reader:
    """Finds the separator and the header, and then the wanted cells of each row."""

    def __init__(self, path: Path, form: TableFormat) -> None:
        self.path, self.form = path, form
        text = read_text(path, form.max_bytes).replace("\N{MINUS SIGN}", "-")
        self._text = text = text.replace("\r\n", "\n").replace("\r", "\n")
        most = form.max_rows + _HEAD_ROWS
        if text.count("\n") > most and any(islice(re.finditer(r"\d.*", text), most, None)):
            raise self.too_long()
        self._words = [self._words_of(column.name) for column in form.columns]
        self._expected = f"it needs the columns {', '.join(each.name for each in form.columns)}"
        head = text[:_HEAD_CHARACTERS]
        sample = [line for line in head.splitlines() if re.match(r"[^#]*\d", line)]
        common = (each for each in _SEPARATORS if 2 * sum(each in s for s in sample) > len(sample))
        likely = next(common, " ")
        # Labels and titles may hold any separator, so a whole header has the last word.
        whole = (each for each in likely + _SEPARATORS if self._header(head, each, whole=True))
        self.separator = next(whole, likely)
        header = self._header(head, self.separator, True) or self._header(head, likely, False)
        self._has_header = header is not None
        self._first_line, self._width, self._places = (
            self._under(*header) if header else self._without_header()
        )

    def rows(self) -> Iterator[_Row]:
        places, width = self._places, self._width
        last, pick = max(places), itemgetter(*places)
        labels_first = 0 in places and self.form.columns[places.index(0)].kind == "label"
        for line, cells in self._all_rows(self._text, self.separator):
            is_full = len(cells) > last
            if line < self._first_line or (_is_comment(cells) and not (labels_first and is_full)):
                continue
            if line == self._first_line and not any(map(self._words_of, cells)):
                continue  # a row of units
            is_long = len(cells) > width and any(map(_NUMBER_LIKE.fullmatch, cells[width:]))
            if is_long or not (is_full or self._has_header):
                raise InputError(self._miscounted(len(cells)), self.path, f"line {line}")
            if not is_full:
                cells += [""] * width
            yield line, pick(cells)

    def too_long(self) -> InputError:
        return InputError(f"has more than {self.form.max_rows:,} rows, the limit", self.path)

    def _miscounted(self, count: int) -> str:
        if not self._has_header:
            return f"has {count} cells and there is no header; {self._expected}"
        fix = "; with decimal commas, separate the cells by ';'" * (self.separator == ",")
        return f"has {count} cells, but the header has {self._width}{fix}"

    def _all_rows(self, text: str, separator: str) -> Iterator[_Row]:
        """Those that hold anything, without their empty last cells."""
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            for record in reader:
                if len(record) > MAX_CELLS:
                    raise csv.Error(f"a row has more than {MAX_CELLS:,} cells")
                cells = list(map(str.strip, record))
                while cells and not cells[-1]:
                    cells.pop()
                if cells:
                    yield reader.line_num, cells
        except csv.Error as error:
            place = f"line {reader.line_num}"
            raise InputError(f"is not valid CSV: {error}", self.path, place) from None

    def _words_of(self, name: str) -> set[str]:
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
        return set(re.findall(r"[^\W\d_]+|\d+", spaced.lower())) - self.form.filler

    def _header(self, head: str, separator: str, whole: bool) -> tuple[int, list[set[str]]] | None:
        """The first row that names all the columns, or else the first two."""
        for line, cells in islice(self._all_rows(head, separator), _HEAD_ROWS):
            # With spaces between the cells, a header's '#' is a cell of its own.
            names = [self._words_of(cell) for cell in cells if (separator, cell) != (" ", "#")]
            if all(words in names for words in self._words[: None if whole else 2]):
                return line, names
        return None

    def _under(self, line: int, names: list[set[str]]) -> tuple[int, int, list[int]]:
        columns = zip(self.form.columns, self._words, strict=True)
        counts = {column.name: names.count(words) for column, words in columns}
        if missing := tuple(name for name, count in counts.items() if count == 0):
            cause = f"has no column {' or '.join(missing)}"
            error = MissingColumnsError(cause, self.path, f"line {line}")
            error.missing = missing
            raise error
        if repeated := [name for name, count in counts.items() if count > 1]:
            raise InputError(f"has more than one column {repeated[0]}", self.path, f"line {line}")
        return line + 1, len(names), [names.index(words) for words in self._words]

    def _without_header(self) -> tuple[int, int, list[int]]:
        if self.form.needs_header:
            raise InputError(f"has no header; {self._expected}", self.path)
        width, above = len(self._words), (0, list[str]())
        for line, cells in self._all_rows(self._text, self.separator):
            numbers = sum(bool(_NUMBER_LIKE.fullmatch(cell)) for cell in cells[:width])
            if _is_comment(cells) or numbers < 2 or 2 * numbers <= len(cells[:width]):
                above = line, cells
            elif len(above[1]) == len(cells):
                names = " and ".join(" ".join(words) for words in self._words[:2])
                cause = f"the header names no {names}; {self._expected}"
                raise InputError(cause, self.path, f"line {above[0]}")
            else:
                return line, width, list(range(width))
        raise InputError(f"has no rows of numbers; {self._expected}", self.path)


class _Numbers:
    """Reads cells under the file's decimal mark."""

    def __init__(self, path: Path, reader: _Reader) -> None:
        self._path, self._units, self.line = path, reader.form.filler, 0
        self._mark = _decimal_mark(reader.rows(), reader.form, reader.separator)
        self._doubt: InputError | None = None  # stands unless the file surely groups its digits
        self._groups_digits = False

    def parser(self, column: Column) -> Callable[[str], float]:
        labels: dict[str, int] = {}
        _, low, high, kind = column
        mark, other = (",", ".") if self._mark == "," else (".", ",")
        is_known = self._mark is not None

        def label(cell: str) -> float:
            if not cell:
                raise self._wrong(column, "is missing")
            return labels.setdefault(cell, len(labels))

        def number(cell: str) -> float:
            try:
                plain = is_known and other not in cell
                value = float(cell.replace(mark, ".")) if plain else self._dressed(column, cell)
            except ValueError:
                value = self._dressed(column, cell)
            if not low <= value <= high:
                raise self._wrong(
                    column, f"is {cell[:40]}; it must be from {low:,.15g} to {high:,.15g}"
                )
            if kind == "whole" and value % 1:
                raise self._wrong(column, f"is {cell[:40]}; it must be a whole number")
            return value

        return label if kind == "label" else number

    def finish(self) -> None:
        if self._doubt and not self._groups_digits:
            raise self._doubt

    def _dressed(self, column: Column, cell: str) -> float:
        if not cell:
            raise self._wrong(column, "is missing")
        cell = _without_unit(cell, self._units)
        text = cell.translate(_SWAP_MARKS) if self._mark == "," else cell
        if _AMBIGUOUS.fullmatch(cell) and self._mark and self._mark in cell:
            return float(text)
        if _AMBIGUOUS.fullmatch(cell):
            whole, point = re.sub("[.,]", "", cell), cell.replace(",", ".")
            if column.kind == "whole" and not cell.endswith("000"):
                self._groups_digits = True
                return float(whole)
            decimal = f"{cell}0" if self._mark is None else point.replace(".", self._mark)
            cause = f"is '{cell}', which could mean {whole} or {point}; write {whole} or {decimal}"
            doubt = self._wrong(column, cause)
            self._doubt = self._doubt or doubt
            is_unknown = self._mark is None and column.kind != "whole"
            if is_unknown or not column.low <= float(whole) <= column.high:
                raise doubt
            return float(whole)
        if _GROUPED.fullmatch(text):
            self._groups_digits |= "," in text
            text = re.sub(r"[^-\d.]", "", text)
        try:
            return float(text)
        except ValueError:
            mark = "comma" if self._mark == "," else "point"
            hint = f" (this file uses a decimal {mark})" if "," in text else ""
            raise self._wrong(column, f"is {cell[:40]!r}, which is not a number{hint}") from None

    def _wrong(self, column: Column, cause: str) -> InputError:
        return InputError(f"{column.name} {cause}", self._path, f"line {self.line}")


def _decimal_mark(rows: Iterable[_Row], form: TableFormat, separator: str) -> str | None:
    """As the first number that can be read only one way has it. None if that leaves a doubt."""
    marks: set[str] = set()  # of ambiguous numbers, with "" for a measure that has no mark
    for _, cells in rows:
        for column, cell in zip(form.columns, cells, strict=True):
            mark = "," if cell.rfind(",") > cell.rfind(".") else "." if "." in cell else ""
            if column.kind == "label":
                continue
            if mark and not _AMBIGUOUS.fullmatch(_without_unit(cell, form.filler)):
                return mark if cell.count(mark) == 1 else mark.translate(_SWAP_MARKS)
            if column.kind == "number":
                marks.add(mark)
    if marks in ({"."}, {","}):  # each has three decimals
        return marks.pop()
    return "." if separator != ";" and "," not in marks else None


def _without_unit(cell: str, units: frozenset[str]) -> str:
    number = cell.rstrip(ascii_lowercase)
    return number.rstrip() if number and cell[len(number) :] in units else cell


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith(("#", "```")) and not _SPREADSHEET_ERROR.fullmatch(cells[0])

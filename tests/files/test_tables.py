"""What the one table reader makes of decimal marks and grouped digits."""

import re

import pytest

from pilotlab.core.errors import InputError
from pilotlab.files.tables import Column, TableFormat, read_csv

COLUMNS = Column("id", kind="label"), Column("n", kind="whole"), Column("x"), Column("y")
FORMAT = TableFormat(COLUMNS, frozenset({"px"}), max_bytes=2**20, max_rows=3)


def read(tmp_path, rows, separator=";"):
    path = tmp_path / "table.csv"
    path.write_text(f"id;n;x;y\n{rows}\n".replace(";", separator), encoding="utf-8")
    return read_csv(path, FORMAT).values.tolist()


@pytest.mark.parametrize(
    ("rows", "last"),
    [
        ("a;1;1,001;2,5", [1, 1.001, 2.5]),
        ("a;1;1.001;2.5", [1, 1.001, 2.5]),
        ("a;1;0,5;2\na;1;1,001;2", [1, 1.001, 2]),
        ("a;1;1,001;0,125", [1, 1.001, 0.125]),
        ("a;1;1,001;2,000", [1, 1.001, 2]),  # written with three decimals throughout
        ("a;1;1,001;2,000.5", [1, 1001, 2000.5]),
        ("a;1;1.001;-2.000,5", [1, 1001, -2000.5]),
        ("a;1;1,001;1,000,000", [1, 1001, 1e6]),
        ("a;1;1 001;2'000,5", [1, 1001, 2000.5]),
        ("-;-;[px];px\na;1;1,001 px;2,5px\n```", [1, 1.001, 2.5]),
        ("a;1,001;3;2", [1001, 3, 2]),
        ("a;1.000;3;2\na;1.001;3;2,5", [1001, 3, 2.5]),
        ("a;1,000;3;2\na;1,001;3;2", [1001, 3, 2]),
        ("1.5;1;1,5e2;\N{MINUS SIGN}2", [1, 150, -2]),
    ],
)
def test_a_number_is_read_as_the_rest_of_the_file_shows(tmp_path, rows, last):
    assert read(tmp_path, rows)[-1][1:] == last


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a;1;1,001;2", "2: x is '1,001', which could mean 1001 or 1.001; write 1001 or 1,0010"),
        ("a;1;1.001;2", "2: x is '1.001', which could mean 1001 or 1.001"),
        ("a;1;2.5;2\na;1;1,001;2", "3: x is '1,001', which could mean 1001 or 1.001"),
        ("a;1;2,5;1.001", "2: y is '1.001', which could mean 1001 or 1.001; write 1001 or 1,001"),
        ("a;1;2.5;3,5", "2: y is '3,5', which is not a number (this file uses a decimal point)"),
        ("a;1;1,001 px;2", "2: x is '1,001', which could mean"),
        ("-;-;ft;ft\na;1;2;3", "2: n is '-', which is not a number"),
        ("a;1;2;inf", "2: y is inf"),
    ],
)
def test_a_doubtful_number_is_refused_with_line_value_and_fix(tmp_path, rows, message):
    with pytest.raises(InputError, match=re.escape(f"line {message}")):
        read(tmp_path, rows)


def test_a_point_between_commas_is_a_decimal_point(tmp_path):
    assert read(tmp_path, "a;1;1.001;2", ",") == [[0, 1, 1.001, 2]]


def test_a_label_may_look_like_a_comment_or_hold_a_separator(tmp_path):
    rows = read(tmp_path, "#1|a;1;2;3\n# a remark\n#2|a;1;2;3\n#1|a;1;2;3", ",")
    assert [row[0] for row in rows] == [0, 1, 0]


@pytest.mark.parametrize("count", [4, 2000])
def test_too_many_rows_are_refused(tmp_path, count):
    with pytest.raises(InputError, match="more than 3 rows"):
        read(tmp_path, "a;1;2;3\n" * count)

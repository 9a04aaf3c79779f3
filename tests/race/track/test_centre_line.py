import re

import numpy as np
import pytest

from pilotlab.core.errors import InputError
from pilotlab.race.track.centre_line import MAX_ROWS, read_centre_line

HEADER = "x_m,y_m,w_tr_right_m,w_tr_left_m\n"
BODY = "0.5,-1.25,5.5,6\n1200.5,0,5,6.125\n1200.5,80.75,5,6\n0,80.75,4,7\n"
CLEAN = HEADER + BODY
VALUES = np.loadtxt(BODY.splitlines(), delimiter=",")


def each_line(text, change):
    return "".join(change(line.split(",")) + "\n" for line in text.splitlines())


SAVED_AS = {
    "no header": BODY,
    "comment header": "# " + CLEAN.replace(",", ", "),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": "# " + CLEAN.replace(",", "  "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": each_line(
        CLEAN, lambda c: '"' + '","'.join(c).replace(".", ",") + '"'
    ),
    "thousands": CLEAN.replace("1200.5", '"1,200.5"'),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "titles": "My track; 2024,,,\n\n,,,\n" + CLEAN,
    "title and no header": "My track\n" + BODY,
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "comments": CLEAN.replace("6.125\n", "6.125\n# turn 1, 2, 3\n"),
    "column order": each_line(CLEAN, lambda cells: ",".join(cells[::-1])),
    "other names": "X (m),Y (m),Width Right,leftWidth\n" + BODY,
    "extra columns": each_line(CLEAN, lambda cells: ",".join(["7", *cells, "note"])),
    "index column": "," + HEADER + each_line(BODY, lambda cells: ",".join(["1", *cells])),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
}


def read(tmp_path, text):
    path = tmp_path / "track.csv"
    path.write_bytes(text.encode())
    return read_centre_line(path)


@pytest.mark.parametrize("how", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_same_numbers(tmp_path, how):
    line = read(tmp_path, SAVED_AS[how])
    assert np.array_equal(np.hstack((line.points, line.widths)), VALUES)


REFUSED = {
    "has no rows of numbers": "",
    "has only one row of numbers": HEADER + "0,0,5,5\n",
    "line 3: y_m is NaN; it must be from": CLEAN.replace(",0,", ",NaN,"),
    "line 3: y_m is 1e999": CLEAN.replace(",0,", ",1e999,"),
    "line 3: y_m is missing": CLEAN.replace(",0,", ",,"),
    "line 5: w_tr_left_m is missing": CLEAN.replace(",7", ""),
    "line 5: w_tr_right_m is -4; it must be from": CLEAN.replace(",4,", ",-4,"),
    "line 5: x_m is '#N/A'": CLEAN.replace("\n0,", "\n#N/A,"),
    "line 1: x_m is nan": BODY.replace("0.5,-1.25,5.5,6", "nan,nan,nan,nan"),
    "line 5: x_m is '1,234', which could mean 1234 or 1.234; write 1234 or 1.234": (
        CLEAN.replace("\n0,", '\n"1,234",')
    ),
    "line 2: has 7 cells, but the header has 4": CLEAN.replace(".", ","),
    "this is a racing line": "# x_m,y_m\n0,0\n1,0\n1,1\n",
    "line 1: has 2 cells and there is no header": "0,0\n1,0\n1,1\n",
    "line 1: has 5 cells and there is no header": BODY.replace("\n", ",1\n"),
    "line 1: the header names no x and y": "lat,lon,left,right\n" + BODY,
    "line 1: has no column w_tr_left_m": CLEAN.replace("left_m", "left_ft"),
    "line 1: has more than one column x_m": CLEAN.replace("left_m", "left_m,X"),
    "has more than 50,000 rows": HEADER + "1,2,3,4\n" * (MAX_ROWS + 1),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_bad_file_is_refused_with_line_and_cause(tmp_path, message):
    with pytest.raises(InputError, match=r"track\.csv: .*" + re.escape(message)):
        read(tmp_path, REFUSED[message])

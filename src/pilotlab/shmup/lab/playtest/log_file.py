"""Read a CSV of `frame,id,x,y,radius`: a row for each bullet in each frame."""

import csv
import io
import re
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pilotlab.core.errors import InputError
from pilotlab.files.reading import read_text
from pilotlab.shmup.bulletml.pool import FAR_PX, MAX_BULLETS
from pilotlab.shmup.play.arena_log import MAX_LOG_RADIUS_PX, MAX_LOG_ROWS, pack_log
from pilotlab.shmup.rules.fixed import ONE

MAX_BYTES = 128 * 2**20
MAX_JUMP_PX = 64  # an id that moves further in a frame was given to a new bullet
MAX_LEAD_FRAMES = 1200  # a log that begins later has its frames counted from its first row
COLUMNS = ("frame", "id", "x", "y", "radius")

_RANGES = {
    "frame": (0, 2**40),
    "x": (-FAR_PX, FAR_PX),
    "y": (-FAR_PX, FAR_PX),
    "radius": (0, MAX_LOG_RADIUS_PX),
}
_HEADER_CHARACTERS = 20_000
_UNIT = re.compile(r"(?<![\s_(\[])[\s_(\[]++(px|pixels)[)\]]?$")


class Log(NamedTuple):
    packed: bytes
    frames: int
    first_frame: int  # of the file's, which is the arena's frame 0


def read_log(path: Path) -> Log:
    values, keys = array("d"), dict[str, int]()
    for line, (frame, key, *rest) in _rows(path):
        if len(values) >= 6 * MAX_LOG_ROWS:
            raise InputError(f"has more than the limit of {MAX_LOG_ROWS:,} rows", path)
        try:
            values.extend((line, keys.setdefault(key, len(keys)), *map(float, (frame, *rest))))
        except ValueError:
            cause = f"frame, x, y and radius must be numbers, not {', '.join([frame, *rest])[:80]}"
            raise InputError(cause, path, f"line {line}") from None
    if not values:
        raise InputError("has no rows under its header", path)
    lines, ids, *columns = np.frombuffer(values).reshape(-1, 6).T
    for (name, (low, high)), column in zip(_RANGES.items(), columns, strict=True):
        cause = f"{name} must be from {low:,} to {high:,}"
        _refuse(~((column >= low) & (column <= high)), cause, path, lines)
    _refuse(columns[0] % 1 != 0, "frame must be a whole number", path, lines)
    order = np.lexsort((columns[0], ids))
    return _link(path, *(column[order] for column in (lines, ids, *columns)))


def _link(path: Path, lines: Any, ids: Any, frames: Any, x: Any, y: Any, radii: Any) -> Log:
    """Join rows into bullets, numbered in the order of their first rows."""
    same_id, steps = np.diff(ids) == 0, np.diff(frames)
    _refuse(same_id & (steps == 0), "repeats an id within a frame", path, lines[1:])
    if same_id.any() and steps[same_id].min() > 1:
        cause = "no bullet is in two frames in a row; log every frame, and number them 0, 1, 2"
        raise InputError(cause, path)
    if np.unique(frames, return_counts=True)[1].max() > MAX_BULLETS:
        raise InputError(f"has more than the limit of {MAX_BULLETS:,} bullets in a frame", path)
    jumps = np.maximum(np.abs(np.diff(x)), np.abs(np.diff(y))) > MAX_JUMP_PX
    is_new = np.append(True, ~same_id | (steps > 1) | jumps)
    numbers = np.lexsort((lines[is_new], frames[is_new])).argsort()[is_new.cumsum() - 1] + 1
    first = int(frames.min()) if frames.min() >= MAX_LEAD_FRAMES else 0
    order = np.argsort(numbers, kind="stable")
    frames = np.minimum(frames - first, 2**30)
    columns = frames, numbers, *(np.rint(column * ONE) for column in (x, y, radii))
    return Log(pack_log(*(column[order] for column in columns)), int(frames.max()) + 1, first)


def _refuse(wrong: Any, cause: str, path: Path, lines: Any) -> None:
    if wrong.any():
        raise InputError(cause, path, f"line {int(lines[wrong].min())}")


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each row's line, and its cells in the order of COLUMNS."""
    text = read_text(path, MAX_BYTES).replace("\N{MINUS SIGN}", "-")
    if text.count("\n") > MAX_LOG_ROWS + _HEADER_CHARACTERS:  # spares reading them all
        raise InputError(f"has more than the limit of {MAX_LOG_ROWS:,} rows", path)
    header_line, separator, names = _find_header(text, path)
    places = [names.index(name) for name in COLUMNS]
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        for record in reader:
            if reader.line_num <= header_line or not "".join(record).strip():
                continue
            if record[0].startswith("#") and not "".join(record[1:]).strip():
                continue
            if len(record) <= max(places) or "".join(record[len(names) :]).strip():
                cause = f"has {len(record)} cells, but the header has {len(names)}"
                raise InputError(cause, path, f"line {reader.line_num}")
            cells = [record[place].strip() for place in places]
            if not cells[1]:
                raise InputError("has no id", path, f"line {reader.line_num}")
            if separator != ",":  # a decimal comma
                cells[2:] = (cell.replace(",", ".") for cell in cells[2:])
            yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"is not valid CSV: {error}", path, f"line {reader.line_num}") from None


def _find_header(text: str, path: Path) -> tuple[int, str, list[str]]:
    """Titles above it are skipped."""
    for number, line in enumerate(io.StringIO(text[:_HEADER_CHARACTERS], newline=None), 1):
        for separator in ",;\t|":
            names = [
                _UNIT.sub("", cell.strip().strip("#\"' ").lower()) for cell in line.split(separator)
            ]
            if all(names.count(name) == 1 for name in COLUMNS):
                return number, separator, names
    raise InputError(f"has no header that names each of {','.join(COLUMNS)} once", path)

"""A frame's bodies, from their JSON straight into columns.

Building an object for each of 500 bodies would take longer than deciding on them. The scanner
takes only text that is plainly valid. All else goes through the protocol's own decoder, which
names any fault, and is scanned as that writes it out again.
"""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import reduce
from typing import Any, NamedTuple, get_args

import msgspec
import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.kernel.jit import kernel, step
from pilotlab.shmup.play.attach.protocol import (
    MAX_MESSAGE_BYTES,
    MAX_SENT_BODIES,
    BodyKind,
    BodyNow,
    End,
    Frame,
    Hello,
    Id,
    as_text,
    parse,
)

Text = NDArray[np.uint8]
KINDS: tuple[str, ...] = get_args(BodyKind)

_ARRAY = re.compile(rb'"bodies"\s*:\s*(?=\[)')
_SHORTEST_BODY = len('{"id":1,"x":1,"y":1,"r":1}')
_LONGEST_NAME = 200
_MOST_DIGITS = 10**17
_POWERS = np.array([float(10**power) for power in range(64)])
_FNV_START, _FNV_PRIME = -3750763034362895579, 1099511628211
_QUOTE, _COMMA, _COLON, _ESCAPE, _MINUS, _PLUS, _POINT, _ZERO = b'",:\\-+.0'
_OPEN_LIST, _CLOSE_LIST, _OPEN, _CLOSE, _SPACE = b"[]{} "
_BLANKS = sum(1 << byte for byte in b" \t\r\n")
_E, _LOWER_CASE, _DELETE = ord("e"), 32, 127
_TRUE, _FALSE = (np.frombuffer(word, np.uint8) for word in (b"true", b"false"))
_FAULT = -1  # in place of a position


class Column(IntEnum):
    """A body's keys, the commonest first. One that holds an id has that id's place in the text."""

    X = 0
    Y = 1
    ID = 2
    KIND = 3
    VX = 4
    VY = 5
    R = 6
    W = 7
    H = 8
    HEALTH = 9
    DAMAGE = 10
    ON_MAP = 11
    LIFE = 12
    WORTH = 13
    FOLLOWS = 14
    ATTACHED_TO = 15
    WAIT = 16
    REFILL = 17
    ANGLE = 18
    SPIN = 19
    LENGTH = 20
    X2 = 21
    Y2 = 22


class SentBodies(NamedTuple):
    values: NDArray[np.float64]  # a row for each body; NaN for a key that it lacks
    keys: NDArray[np.int64]  # rows of numbers that stand for its id and for its link's
    used: int  # bit n says that some body has column n
    text: bytes
    structs: Sequence[BodyNow]  # empty where the scanner took the game's own text

    def uses(self, *columns: Column) -> bool:
        return any(self.used >> column & 1 for column in columns)

    def name(self, row: int) -> Id:
        start = int(self.values[row, Column.ID])
        name: Id = msgspec.json.decode(self.text[start : _key(_bytes(self.text), start)[0]])
        return name


def read_message(text: bytes) -> tuple[Hello | Frame | End, SentBodies | None]:
    """If the bodies come apart, the frame itself holds none."""
    found = _ARRAY.search(text) if len(text) <= MAX_MESSAGE_BYTES else None
    if found and (scanned := _scanned(text, found.end(), ())):
        rest = text[scanned[1] :]
        try:
            if b'"bodies"' not in rest:
                return parse(text[: found.end()] + b"[]" + rest), scanned[0]
        except InputError:
            pass  # the whole line gives the fault its true place
    return parse(text), None


def sent_bodies(bodies: Sequence[BodyNow]) -> SentBodies:
    if not (scanned := _scanned(as_text(bodies), 0, bodies)):
        raise InputError("a body has a value that is out of range", place="bodies")
    return scanned[0]


def key_of(name: Id) -> int:
    return _key(_bytes(as_text([name])), 1)[1]


def _scanned(text: bytes, start: int, structs: Sequence[BodyNow]) -> tuple[SentBodies, int] | None:
    room = min((len(text) - start) // _SHORTEST_BODY + 1, MAX_SENT_BODIES)
    values, keys = np.empty((room, len(Column))), np.empty((room, 2), np.int64)
    end, count, used = _scan(_bytes(text), start, bool(structs), values, keys)
    if end == _FAULT:
        return None
    return SentBodies(values[:count], keys[:count], used, text, structs), end


def _bytes(text: bytes) -> Text:
    return np.frombuffer(text, np.uint8)


def _hash_of(word: str) -> int:
    value = reduce(lambda mixed, byte: (mixed ^ byte) * _FNV_PRIME, word.encode(), _FNV_START)
    return (value + 2**63) % 2**64 - 2**63


def _bounds(column: Column) -> tuple[float, float, bool]:
    """As the protocol states them, and whether the number must be whole."""
    info: Any = msgspec.inspect.type_info(BodyNow)
    kind = next(field.type for field in info.fields if field.name == column.name.lower())
    kind = getattr(kind, "types", [kind])[0]
    is_whole = not isinstance(kind, msgspec.inspect.FloatType)
    return getattr(kind, "ge", 0) or 0, getattr(kind, "le", 1) or 1, is_whole


_KEY_HASHES = np.array([_hash_of(column.name.lower()) for column in Column])
_KIND_HASHES = np.array([_hash_of(kind) for kind in KINDS])
_BOUNDS = np.array([_bounds(column) for column in Column], float)
_PLACED, _BOX, _CIRCLE, _FAR_END, _LASER = (
    sum(1 << Column[name] for name in names.split())
    for names in ("ID X Y", "W H", "R", "X2 Y2", "LENGTH")
)
_SHAPE = _BOX | _CIRCLE | _FAR_END | _LASER


@kernel
def _scan(
    text: Text, at: int, checked: bool, values: NDArray[np.float64], keys: NDArray[np.int64]
) -> tuple[int, int, int]:
    """The end of the list at `at`, its length and the columns used. `checked` text has no fault."""
    at, count, used = _next(text, at + 1), 0, 0
    if _byte(text, at) == _CLOSE_LIST:
        return at + 1, 0, 0
    while count < len(values) and _byte(text, at) == _OPEN:
        at, present = _body(text, at, checked, values[count], keys[count])
        shape = present & _SHAPE
        is_shaped = shape in (_BOX, _CIRCLE, _CIRCLE | _FAR_END, _CIRCLE | _LASER)
        if at == _FAULT or present & _PLACED != _PLACED or not is_shaped:
            break
        at, count, used = _next(text, at), count + 1, used | present
        if _byte(text, at) == _CLOSE_LIST:
            return at + 1, count, used
        if _byte(text, at) != _COMMA:
            break
        at = _next(text, at + 1)
    return _FAULT, 0, 0


@step
def _body(
    text: Text, at: int, checked: bool, row: NDArray[np.float64], keys: NDArray[np.int64]
) -> tuple[int, int]:
    present = 0
    for column in range(len(_KEY_HASHES)):
        row[column] = np.nan
    while True:
        at, name = _string(text, _next(text, at + 1), False)
        at = _next(text, at)
        if _byte(text, at) != _COLON:
            return _FAULT, 0
        at, column = _next(text, at + 1), _find(_KEY_HASHES, name)
        if column >= 0:
            at = _value(text, at, checked, column, row, keys)
            present |= 1 << column
        else:
            at = _skip(text, at) if checked else _FAULT
        at = _next(text, at)
        if _byte(text, at) != _COMMA:
            return at + 1 if _byte(text, at) == _CLOSE else _FAULT, present


@step
def _value(
    text: Text,
    at: int,
    checked: bool,
    column: int,
    row: NDArray[np.float64],
    keys: NDArray[np.int64],
) -> int:
    if column == Column.ID or column == Column.FOLLOWS or column == Column.ATTACHED_TO:
        row[column] = at
        at, key = _id(text, at, checked)
        if column != Column.ATTACHED_TO or np.isnan(row[Column.FOLLOWS.value]):
            keys[int(column != Column.ID)] = key
        return at
    if column == Column.KIND:
        at, key = _string(text, at, False)
        row[column] = _find(_KIND_HASHES, key)
        return at if row[column] >= 0 else _FAULT
    if column == Column.ON_MAP:
        row[column] = _spells(text, at, _TRUE)
        if row[column] or _spells(text, at, _FALSE):
            return at + (len(_TRUE) if row[column] else len(_FALSE))
        return _FAULT
    at, value, _ = _number(text, at)
    row[column] = value
    fits = _BOUNDS[column, 0] <= value <= _BOUNDS[column, 1]
    return at if fits and not (_BOUNDS[column, 2] and value != int(value)) else _FAULT


@kernel
def _key(text: Text, at: int) -> tuple[int, int]:
    return _id(text, at, True)


@step
def _id(text: Text, at: int, checked: bool) -> tuple[int, int]:
    if _byte(text, at) == _QUOTE:
        return _string(text, at, checked)
    end, _, key = _number(text, at)
    return end if checked or end - at <= 18 else _FAULT, key


@step
def _string(text: Text, at: int, checked: bool) -> tuple[int, int]:
    """Its end, and its FNV-1a hash."""
    if _byte(text, at) != _QUOTE:
        return _FAULT, 0
    mixed, last = _FNV_START, len(text) if checked else at + _LONGEST_NAME
    while at < last:
        at += 1
        byte = _byte(text, at)
        if byte == _QUOTE:
            return at + 1, mixed
        if byte < _SPACE or byte >= _DELETE or byte == _ESCAPE:
            if not checked:
                break
            if byte == _ESCAPE:
                at += 1
                byte = 256 + _byte(text, at)
        mixed = wrapping(mixed ^ byte, _FNV_PRIME, 0)
    return _FAULT, 0


@step
def _number(text: Text, at: int) -> tuple[int, float, int]:
    """Its end, its value, and a key that is the same however a number is spelled."""
    sign = -1 if _byte(text, at) == _MINUS else 1
    first = at = at + (sign < 0)
    digits = whole = power = 0
    while _is_digit(text, at):
        whole, at = wrapping(whole, 10, _byte(text, at) - _ZERO), at + 1
        digits, power = (whole, 0) if digits < _MOST_DIGITS else (digits, power + 1)
    if at == first or (at > first + 1 and _byte(text, first) == _ZERO):
        return _FAULT, 0.0, 0
    whole_end = at
    if _byte(text, at) == _POINT:
        at += 1
        while _is_digit(text, at):
            if digits < _MOST_DIGITS:
                digits, power = digits * 10 + _byte(text, at) - _ZERO, power - 1
            at += 1
        if at == whole_end + 1:
            return _FAULT, 0.0, 0
    if _byte(text, at) | _LOWER_CASE == _E:
        at, exponent = _exponent(text, at + 1)
        power += exponent
    scale = _POWERS[min(abs(power), len(_POWERS) - 1)]
    value = sign * (digits * scale if power > 0 else digits / scale)
    if at == whole_end:
        return at, value, wrapping(whole, sign, 0)
    is_whole = abs(value) < 2.0**63 and value == int(value)
    return at, value, int(value) if is_whole else int(np.float64(value).view(np.int64))


@step
def _exponent(text: Text, at: int) -> tuple[int, int]:
    sign = -1 if _byte(text, at) == _MINUS else 1
    first = at = at + (sign < 0 or _byte(text, at) == _PLUS)
    size = 0
    while _is_digit(text, at):
        size, at = min(size * 10 + _byte(text, at) - _ZERO, 999), at + 1
    return at if at > first else _FAULT, sign * size


@step
def _skip(text: Text, at: int) -> int:
    """A list or an object, whose strings hold no brackets."""
    depth = 0
    while at < len(text):
        byte, at = _byte(text, at), at + 1
        depth += (byte in (_OPEN, _OPEN_LIST)) - (byte in (_CLOSE, _CLOSE_LIST))
        if depth == 0:
            return at
    return _FAULT


@step
def _spells(text: Text, at: int, word: Text) -> bool:
    same = True
    for index in range(len(word)):
        same &= _byte(text, at + index) == word[index]
    return same


@step
def _find(hashes: NDArray[np.int64], wanted: int) -> int:
    for index in range(len(hashes)):
        if hashes[index] == wanted:
            return index
    return -1


@step
def _next(text: Text, at: int) -> int:
    """Past any blanks."""
    while _byte(text, at) <= _SPACE and _BLANKS >> _byte(text, at) & 1:
        at += 1
    return at


@step
def wrapping(value: int, factor: int, term: int) -> int:
    """Unsigned inside, since the compiler takes it that signed numbers never overflow."""
    return int(np.int64(np.uint64(value) * np.uint64(factor) + np.uint64(term)))


@step
def _is_digit(text: Text, at: int) -> bool:
    return _ZERO <= _byte(text, at) <= _ZERO + 9


@step
def _byte(text: Text, at: int) -> int:
    """0 past the end, and so at a fault too."""
    return np.int64(text[np.uint64(at)]) if np.uint64(at) < np.uint64(len(text)) else 0  # type: ignore[return-value]

"""What the page and the server send each other: a JSON header, then a block of bytes.

A packet is the header's length as a little-endian uint32, the header, and the block.
"""

from collections.abc import Sequence
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError

T = TypeVar("T")

MAX_HEADER_BYTES = 32 * 2**20  # the largest track and the largest policy together
_LENGTH_BYTES = 4
_ALIGNMENT = 8  # a Float64Array must begin at a multiple of this


class Span(msgspec.Struct, frozen=True):
    """A place in the block."""

    offset: int
    length: int


class Column(msgspec.Struct, frozen=True):
    """A value for each sample. NaN stands for one that was not recorded."""

    name: str
    bits: int  # of each float
    span: Span
    labels: list[str] | None  # where the values are indices into these words
    analysis: bool  # computed afterwards, not recorded


class Block:
    """The block of a packet that is being written."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []
        self._length = 0

    def add(self, data: bytes) -> Span:
        span = Span(self._length, len(data))
        padding = bytes(-len(data) % _ALIGNMENT)
        self._parts += [data, padding]
        self._length += len(data) + len(padding)
        return span

    def add_column(
        self, name: str, values: Sequence[Any] | NDArray[Any], *, analysis: bool = False
    ) -> Column:
        """It travels as float32 only where that changes no value."""
        if isinstance(values, np.ndarray) and values.dtype.kind in "bU":
            values = values.tolist()
        example = next((value for value in values if value is not None), None)
        labels = ["no", "yes"] if isinstance(example, bool) else None
        if isinstance(example, str):
            labels = sorted(set(values) - {None})
            values = [None if word is None else labels.index(word) for word in values]
        wide = np.array(values, "<f8")
        with np.errstate(over="ignore"):
            narrow = wide.astype("<f4")
        array = narrow if np.array_equal(narrow, wide, equal_nan=True) else wide
        return Column(name, 8 * array.itemsize, self.add(array.tobytes()), labels, analysis)

    def packet(self, header: object) -> bytes:
        text = msgspec.json.encode(header)
        text += b" " * (-(_LENGTH_BYTES + len(text)) % _ALIGNMENT)
        return b"".join([len(text).to_bytes(_LENGTH_BYTES, "little"), text, *self._parts])


def read_packet(packet: bytes | bytearray, header: type[T]) -> tuple[T, bytes]:
    view = memoryview(packet)
    length = int.from_bytes(view[:_LENGTH_BYTES], "little")
    end = _LENGTH_BYTES + length
    if length > MAX_HEADER_BYTES or end > len(view):
        raise InputError("the request is not a whole packet")
    try:
        return msgspec.json.decode(view[_LENGTH_BYTES:end], type=header), bytes(view[end:])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"the request is invalid: {error}") from None

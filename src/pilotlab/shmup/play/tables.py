"""Tables of structs as bytes, under a layout that names each field.

A recording states its layouts, so it still opens after a struct has gained or lost a field.
"""

from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
import zstandard
from msgspec import Meta

from pilotlab.kernel.structs import dtype_of

MAX_STRUCT_BYTES = 8192
MAX_WINDOW_BYTES = 2**23
LAST_BLOCK = b"\x01\x00\x00"  # empty; without one, zstd holds back the end of a stream


class Field(msgspec.Struct, frozen=True):
    name: Annotated[str, Meta(pattern=r"^[a-z_][a-z0-9_.]{0,63}$")]  # such as `path.phase`
    type: Literal["<i4", "<i8"]
    length: Annotated[int, Meta(ge=1, le=MAX_STRUCT_BYTES)] = 1


Layout = Annotated[tuple[Field, ...], Meta(min_length=1, max_length=256)]


@cache
def layout_of(struct: type) -> Layout:
    return tuple(_leaves(dtype_of(struct), ""))


class Codec:
    """Reads tables of `struct` that were stored as `layout`. A field that it lacks reads as 0."""

    def __init__(self, struct: type, layout: Layout | None = None) -> None:
        self._dtype = dtype_of(struct)
        self._current = _flat_dtype(layout_of(struct))
        self._stored = _flat_dtype(layout or layout_of(struct))
        self._is_current = self._stored == self._current
        self.size = self._stored.itemsize
        if self.size > MAX_STRUCT_BYTES:
            raise ValueError(f"a struct is larger than the limit of {MAX_STRUCT_BYTES:,} bytes")
        lengths = {field.name: field.length for field in layout or layout_of(struct)}
        self._shared = {
            field.name: min(field.length, lengths[field.name])
            for field in layout_of(struct)
            if field.name in lengths
        }

    def decode(self, data: bytes) -> Any:
        """A new, writable table."""
        words = np.frombuffer(data, "<i4").reshape(self.size // 4, len(data) // self.size)
        rows = bytearray(words.T.tobytes())
        if self._is_current:
            return np.frombuffer(rows, self._dtype)
        stored = np.frombuffer(rows, self._stored)
        table = np.zeros(len(stored), self._current)
        for name, length in self._shared.items():
            table[name][:, :length] = stored[name][:, :length]
        return table.view(self._dtype)

    def differences(self, one: Any, other: Any) -> Iterator[tuple[int, str, int, int]]:
        """Row, field and both values, wherever tables of one length differ in a stored field."""
        if one.tobytes() == other.tobytes():
            return
        one, other = one.view(self._current), other.view(self._current)
        for name, length in self._shared.items():
            left, right = one[name], other[name]
            for row, item in np.argwhere(left[:, :length] != right[:, :length]).tolist():
                place = f"{name}[{item}]" if left.shape[1] > 1 else name
                yield row, place, int(left[row, item]), int(right[row, item])


def encode(table: Any) -> bytes:
    """Word by word across the rows, since most columns repeat from one frame to the next."""
    words = np.frombuffer(table.tobytes(), "<i4").reshape(len(table), table.itemsize // 4)
    return words.T.tobytes()


def pack(data: bytes) -> bytes:
    return zstandard.compress(data)


def unpacker(packed: bytes) -> zstandard.ZstdDecompressionReader:
    """It unpacks no more than is read, whatever the data claims."""
    return zstandard.ZstdDecompressor(max_window_size=MAX_WINDOW_BYTES).stream_reader(packed)


def _leaves(dtype: np.dtype[Any], prefix: str) -> Iterator[Field]:
    for name in dtype.names or ():
        item = dtype[name]
        if item.names:
            yield from _leaves(item, f"{prefix}{name}.")
        else:
            kind: Any = item.base.str
            yield Field(prefix + name, kind, item.itemsize // item.base.itemsize)


def _flat_dtype(layout: Layout) -> np.dtype[Any]:
    return np.dtype([(field.name, field.type, (field.length,)) for field in layout])

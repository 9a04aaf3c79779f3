"""Check the sizes that a .vti file declares. VTK trusts them, and aborts if memory runs out."""

import base64
import math
import mmap
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from xml.parsers import expat

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError

MAX_DEPTH = 16
MAX_ELEMENTS = 100_000
MAX_FIELD_VALUES = 2**20  # in the file's FieldData, which VTK always reads

_SPARE_BYTES = 2**20  # a block may be larger than a small array
_APPENDED_START = re.compile(rb">\s*+_")
_INLINE_START = re.compile(rb">\s*+")


class _Element(NamedTuple):
    tag: str
    keys: dict[str, str]
    byte: int
    in_field_data: bool


class _EndOfXmlError(Exception):
    """What follows may be raw bytes."""


def read_outline(path: Path) -> list[_Element]:
    """The file's XML elements."""
    parser, elements, open_tags = expat.ParserCreate(), list[_Element](), list[str]()

    def start(tag: str, keys: dict[str, str]) -> None:
        elements.append(_Element(tag, keys, parser.CurrentByteIndex, "FieldData" in open_tags))
        open_tags.append(tag)
        if len(open_tags) > MAX_DEPTH or len(elements) > MAX_ELEMENTS:
            limits = f"{MAX_DEPTH} levels or {MAX_ELEMENTS:,} elements"
            raise InputError(f"its XML passes the limit of {limits}", path)
        if tag == "AppendedData":
            raise _EndOfXmlError

    def refuse_entity(*_: object) -> None:
        raise InputError("declares an XML entity; entities are not read", path)

    parser.StartElementHandler, parser.EntityDeclHandler = start, refuse_entity
    parser.EndElementHandler = lambda _: open_tags.pop()
    with path.open("rb") as file, suppress(_EndOfXmlError):
        parser.ParseFile(file)
    return elements


def check_vti_arrays(path: Path, elements: list[_Element], name: str, samples: int) -> None:
    """Those that VTK will read: the one called `name`, and the field data."""
    fields = [each for each in elements if each.in_field_data and "format" in each.keys]
    chosen = [each for each in elements if not each.in_field_data and each.keys.get("Name") == name]
    if any(int(each.keys.get("NumberOfComponents") or 1) != 1 for each in chosen):
        raise InputError(f"its array '{name}' has several components, not one", path)
    if sum(map(_field_values, fields)) > MAX_FIELD_VALUES:
        raise InputError(f"its field data passes the limit of {MAX_FIELD_VALUES:,} values", path)
    whole = next(_extent(each.keys["WholeExtent"]) for each in elements if each.tag == "ImageData")
    for piece in (_extent(each.keys["Extent"]) for each in elements if each.tag == "Piece"):
        if (piece[:, 0] < whole[:, 0]).any() or (piece[:, 1] > whole[:, 1]).any():
            raise InputError("a piece lies outside the whole extent", path)
    if not elements[0].keys.get("compressor"):
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        for arrays, values in ((chosen, samples), (fields, MAX_FIELD_VALUES)):
            for array in arrays:
                if _unpacked_bytes(data, elements, array) > 16 * values + _SPARE_BYTES:
                    raise InputError("is damaged, or holds more data than its extent says", path)


def _field_values(array: _Element) -> int:
    keys = "NumberOfTuples", "NumberOfComponents"
    return math.prod(max(int(array.keys.get(key) or 1), 1) for key in keys)


def _extent(text: str) -> NDArray[np.int64]:
    return np.array(text.split(), np.int64).reshape(3, 2)


def _unpacked_bytes(data: mmap.mmap, elements: list[_Element], array: _Element) -> float:
    """From the table of blocks that a packed array begins with; infinite if that is impossible."""
    if array.keys.get("format") not in ("appended", "binary"):
        return 0
    root, appended = elements[0].keys, array.keys["format"] == "appended"
    holder, mark = (elements[-1], _APPENDED_START) if appended else (array, _INLINE_START)
    if not (found := mark.search(data, holder.byte)):
        return math.inf
    start = found.end() + (int(array.keys["offset"]) if appended else 0)
    word = np.dtype("u8" if root.get("header_type") == "UInt64" else "u4")
    word = word.newbyteorder(">" if root.get("byte_order") == "BigEndian" else "<")

    def words(count: int) -> list[int]:
        size = count * word.itemsize
        if holder.keys.get("encoding") == "raw":
            return list(np.frombuffer(data[start : start + size], word, count).tolist())
        text = data[start : start + 4 * math.ceil(size / 3)]
        return list(np.frombuffer(base64.b64decode(text), word, count).tolist())

    blocks, block_bytes, last_bytes = words(3)
    if blocks * word.itemsize > len(data) or sum(words(3 + blocks)[3:]) > len(data):
        return math.inf
    return max(blocks * block_bytes, last_bytes)

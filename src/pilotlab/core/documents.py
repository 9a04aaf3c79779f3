"""TOML and JSON files as validated structs, with errors that name file, place and cause."""

import hashlib
import math
import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import msgspec.inspect

from pilotlab.core.errors import InputError, suggest
from pilotlab.core.files import StrPath, read_text

T = TypeVar("T")


def read_table(path: Path, limit_bytes: int) -> dict[str, Any]:
    """The top-level table of a `.json` file, or of a TOML file under any other name."""
    text = read_text(path, limit_bytes)
    is_json = path.suffix.lower() == ".json"
    try:
        table = msgspec.json.decode(text) if is_json else tomllib.loads(text)
    except (msgspec.DecodeError, ValueError) as error:
        cause = re.sub(r"\(byte (\d+)\)", lambda at: _line_of(text, int(at[1])), str(error))
        raise InputError(f"is not valid {'JSON' if is_json else 'TOML'}: {cause}", path) from None
    except RecursionError:
        raise InputError("is nested too deeply", path) from None
    if not isinstance(table, dict):
        raise InputError("must hold one JSON object", path)
    return table


def convert(data: object, struct: type[T], file: StrPath | None = None) -> T:
    """Validate plain data as `struct`. A ValueError in a `__post_init__` is reported in place."""
    if place := find_non_finite(data):
        raise InputError("must be a finite number", file, place.lstrip("."))
    try:
        return msgspec.convert(data, struct)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$")
        place = place.rstrip("`")
        if unknown := re.match(r"Object contains unknown field `(.*)`", cause):
            cause = f"unknown key '{unknown[1]}'; {suggest(unknown[1], _names_at(struct, place))}"
        elif invalid := re.match(r"Invalid (?:enum )?value '(.*)'", cause):
            cause = f"unknown name '{invalid[1]}'; {suggest(invalid[1], _names_at(struct, place))}"
        raise InputError(cause[0].lower() + cause[1:], file, place.lstrip(".")) from None


def content_hash(value: object) -> str:
    """SHA-256 of a struct's canonical JSON, the same on every machine."""
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()


def find_non_finite(data: object) -> str | None:
    """The place (such as `.car.speeds[2]`) of a NaN or an infinity in plain data, if any."""
    pending: list[tuple[str, object]] = [("", data)]
    while pending:
        place, value = pending.pop()
        if isinstance(value, float) and not math.isfinite(value):
            return place or "."
        if isinstance(value, dict):
            pending += [(f"{place}.{key}", item) for key, item in value.items()]
        elif isinstance(value, list | tuple):
            pending += [
                (f"{place}[{index}]", item)
                for index, item in enumerate(value)
                if not (isinstance(item, float) and math.isfinite(item))
            ]
    return None


def _line_of(text: str, byte: int) -> str:
    line = text.encode().count(b"\n", 0, byte) + 1
    return f"(at line {line})"


def _names_at(struct: type, place: str) -> list[str]:
    """The keys or the choices that are allowed at a place in a document."""
    nodes = _alternatives(msgspec.inspect.type_info(struct))
    tags: list[str] = []
    for key in re.findall(r"\.(\w+)", place):
        structs = [node for node in nodes if isinstance(node, msgspec.inspect.StructType)]
        tags = [str(node.tag) for node in structs if node.tag_field == key]
        fields = [field for node in structs for field in node.fields if field.encode_name == key]
        nodes = [node for field in fields for node in _alternatives(field.type)]
    names = tags
    for node in nodes:
        if isinstance(node, msgspec.inspect.StructType):
            names += [field.encode_name for field in node.fields]
        elif isinstance(node, msgspec.inspect.LiteralType):
            names += map(str, node.values)
    return list(dict.fromkeys(names))


def _alternatives(node: msgspec.inspect.Type) -> list[msgspec.inspect.Type]:
    if isinstance(node, msgspec.inspect.UnionType):
        return [leaf for member in node.types for leaf in _alternatives(member)]
    if isinstance(node, msgspec.inspect.CollectionType):
        return _alternatives(node.item_type)
    if isinstance(node, msgspec.inspect.DictType):
        return _alternatives(node.value_type)
    if isinstance(node, msgspec.inspect.Metadata):
        return _alternatives(node.type)
    return [node]

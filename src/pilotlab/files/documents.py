"""TOML and JSON files as validated structs, with errors that name file, place and cause."""

import hashlib
import math
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import msgspec.inspect

from pilotlab import __version__
from pilotlab.core.errors import InputError, suggest
from pilotlab.files import StrPath
from pilotlab.files.reading import read_text

T = TypeVar("T")

MAX_DEPTH = 32
MAX_VALUES = 8_000_000
TOO_DEEP = f"is nested too deeply; the limit is {MAX_DEPTH} levels"

_CONTAINERS = (dict, list, tuple)
_MAX_NAME_CHARACTERS = 80  # in a message
# tomllib needs time and memory by the square of a dotted key's length.
_DEEP_KEY = re.compile(
    r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+)""" + f"{{{MAX_DEPTH}}}"
)


def read_table(path: Path, limit_bytes: int) -> dict[str, Any]:
    """The top-level table of a `.json` file, or of a TOML file under any other name."""
    return parse_table(read_text(path, limit_bytes), path, is_json=path.suffix.lower() == ".json")


def read_typed_table(path: Path, limit_bytes: int, noun: str) -> dict[str, Any]:
    """For files that people type. They may say `format = 1`, which is taken out."""
    table = read_table(path, limit_bytes)
    refuse_newer(table.get("format"), 1, noun, path)
    return {key: value for key, value in table.items() if (key, value) != ("format", 1)}


def parse_table(text: str, file: StrPath, *, is_json: bool) -> dict[str, Any]:
    if has_too_many_values(text):
        raise InputError(f"holds more than the limit of {MAX_VALUES:,} values", file)
    if not is_json and _DEEP_KEY.search(text):
        raise InputError(TOO_DEEP, file)
    try:
        table = msgspec.json.decode(text) if is_json else tomllib.loads(text)
        huge = _find(table, lambda value: isinstance(value, int) and value.bit_length() > 1000)
    except (msgspec.DecodeError, ValueError) as error:
        cause = re.sub(r"\(byte (\d+)\)", lambda at: _line_of(text, int(at[1])), str(error))
        raise InputError(f"is not valid {'JSON' if is_json else 'TOML'}: {cause}", file) from None
    except RecursionError:
        raise InputError(TOO_DEEP, file) from None
    if not isinstance(table, dict):
        raise InputError("must hold one JSON object", file)
    if huge:
        raise InputError("is too large a number", file, huge.lstrip("."))
    return table


def has_too_many_values(text: str | bytes) -> bool:
    """Judged from the punctuation, since `[],` takes twenty times its length once parsed."""
    marks: Any = ",[{" if isinstance(text, str) else b",[{"
    return len(text) > MAX_VALUES and sum(map(text.count, marks)) > MAX_VALUES


def refuse_newer(version: object, newest: int, noun: str, file: StrPath) -> None:
    """Call it before any other check: a newer file may differ in every other way."""
    if isinstance(version, int) and version > newest:
        ours = f"pilotlab {__version__} reads up to version {newest}"
        raise InputError(f"has {noun} format version {version}; {ours}, so upgrade it", file)


def convert(data: object, struct: type[T], file: StrPath | None = None) -> T:
    """Validate plain data as `struct`. A ValueError in a `__post_init__` is reported in place."""
    try:
        if place := find_non_finite(data):
            raise InputError("must be a finite number", file, place.lstrip("."))
        return msgspec.convert(data, struct)
    except RecursionError:
        raise InputError(TOO_DEEP, file) from None
    except msgspec.ValidationError as error:
        raise explained(error, struct, file) from None


def explained(
    error: msgspec.DecodeError, struct: type, file: StrPath | None, within: str = ""
) -> InputError:
    """msgspec's complaint about a `struct`, or a list of them, at the place `within`."""
    cause, _, place = str(error).partition(" - at `$")
    place = place.rstrip("`")
    if unknown := re.match(r"Object contains unknown field `(.*)`", cause):
        name = _brief(unknown[1])
        cause = f"unknown key '{name}'; {suggest(name, _names_at(struct, place))}"
    elif invalid := re.match(r"Invalid (?:enum )?value '(.*)'", cause):
        name = _brief(invalid[1])
        cause = f"unknown name '{name}'; {suggest(name, _names_at(struct, place))}"
    return InputError(cause[0].lower() + cause[1:], file, f"{within}{place}".lstrip("."))


def content_hash(value: object) -> str:
    """SHA-256 of a struct's canonical JSON, the same on every machine."""
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()


def find_non_finite(data: object) -> str | None:
    """The place (such as `.car.speeds[2]`) of a NaN or an infinity in plain data, if any."""
    place = _find(data, lambda value: isinstance(value, float) and not math.isfinite(value))
    return "." if place == "" else place


def _find(value: object, is_wrong: Callable[[object], bool], depth: int = 0) -> str | None:
    """The place of the first wrong scalar. Raises RecursionError beyond `MAX_DEPTH`."""
    if not isinstance(value, _CONTAINERS):
        return "" if is_wrong(value) else None
    if depth >= MAX_DEPTH:
        raise RecursionError
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if (rest := _find(item, is_wrong, depth + 1)) is not None:
            return f".{_brief(str(key))}{rest}" if isinstance(value, dict) else f"[{key}]{rest}"
    return None


def _brief(name: str) -> str:
    return name if len(name) <= _MAX_NAME_CHARACTERS else f"{name[:_MAX_NAME_CHARACTERS]}..."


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

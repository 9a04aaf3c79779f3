"""The TOML file of a tile track."""

import json
import re
from pathlib import Path

import msgspec

from pilotlab.core.errors import InputError
from pilotlab.files.documents import convert, read_typed_table
from pilotlab.files.reading import as_text
from pilotlab.race.track.layout import Layout

MAX_BYTES = 2**20

_NAMED_CHOICES = ("kind", "turn", "surface")


def read_layout(path: Path) -> Layout:
    table = _folded(read_typed_table(path, MAX_BYTES, "track"), path, depth=3)
    try:
        layout = convert(table, Layout, path)
    except InputError as error:
        # People count tiles from 1, as every other message does.
        place = re.sub(r"^tiles\[(\d+)\]", lambda m: f"tile {int(m[1]) + 1}", error.place or "")
        raise InputError(error.cause, path, place.replace(".", ", ")) from None
    return msgspec.structs.replace(layout, name=layout.name or as_text(path.stem))


def layout_toml(layout: Layout) -> str:
    """One tile a line."""
    lines = [f"name = {_toml(layout.name)}"]
    if layout.start:
        lines.append(f"start = {_toml(msgspec.to_builtins(layout.start))}")
    tiles = [f"  {_toml(msgspec.to_builtins(tile))}," for tile in layout.tiles]
    return "\n".join([*lines, "tiles = [", *tiles, "]", ""])


def _toml(value: object) -> str:
    if isinstance(value, dict):
        pairs = (f"{key} = {_toml(item)}" for key, item in value.items() if item is not None)
        return f"{{ {', '.join(pairs)} }}"
    return json.dumps(value, ensure_ascii=False)


def _folded(value: object, path: Path, depth: int) -> object:
    """Keys and named choices in lower case with underscores, as in `Wide curve`."""
    if depth and isinstance(value, list):
        return [_folded(item, path, depth - 1) for item in value]
    if not depth or not isinstance(value, dict):
        return value
    table: dict[str, object] = {}
    for written, item in value.items():
        key = _plain(written)
        if key in table:
            raise InputError(f"the key '{key}' is given twice, in different spellings", path)
        is_choice = key in _NAMED_CHOICES and isinstance(item, str)
        table[key] = _plain(item) if is_choice else _folded(item, path, depth - 1)
    return table


def _plain(word: str) -> str:
    return re.sub(r"[\s-]+", "_", word.strip().lower())

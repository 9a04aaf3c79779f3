"""Level files: reading, writing, and those that are bundled."""

from pathlib import Path
from typing import Any

import msgspec

from pilotlab.files import StrPath
from pilotlab.files.documents import read_table, refuse_newer
from pilotlab.files.reading import bundled_names, locate
from pilotlab.files.writing import output_files, write_bytes
from pilotlab.shmup.world.compile import compile_level, to_level
from pilotlab.shmup.world.level import MAX_FILE_BYTES, Level
from pilotlab.shmup.world.patterns import with_patterns

_BUNDLED = Path(__file__).parent / "levels"
_CAMPAIGN = ("shallows", "foundry", "gauntlet", "warrens", "citadel")


def level_names() -> list[str]:
    """The bundled levels, the easiest first."""
    return sorted(bundled_names(_BUNDLED), key=_CAMPAIGN.index)


def load_level(name: StrPath) -> Level:
    """Read a TOML file, or a bundled level by name. It is checked, and holds its patterns."""
    path = locate(name, _BUNDLED, "level")
    table = read_table(path, MAX_FILE_BYTES)
    refuse_newer(table.get("format"), 1, "level", path)
    level = with_patterns(to_level(table, path), path)
    compile_level(level, path)
    return level


def save_level(level: Level | StrPath, path: StrPath, *, force: bool = False) -> None:
    """Write a level as TOML, with a line for each row, wave, part and command."""
    import tomlkit

    def inline(value: Any) -> Any:
        if isinstance(value, dict):
            entries = tomlkit.inline_table()
            entries.update({key: inline(item) for key, item in value.items()})
            return entries
        if isinstance(value, tuple):
            items = tomlkit.array()
            items.extend(map(inline, value))
            return items
        return value

    level = level if isinstance(level, Level) else load_level(level)
    document = msgspec.to_builtins(level)
    rows = "\n".join(tomlkit.string(row).as_string()[1:-1] for row in level.map.split("\n"))
    document["map"] = tomlkit.value(f'"""\n{rows}"""')
    document["waves"] = inline(document.get("waves", ())).multiline(True)
    for enemy in document.get("enemies", {}).values():
        for key, value in enemy.items():
            enemy[key] = inline(value).multiline(True) if key == "parts" else inline(value)
    paths = document.get("paths", {})
    document["paths"] = {name: inline(each).multiline(True) for name, each in paths.items()}
    with output_files(path, force=force):
        write_bytes(Path(path), tomlkit.dumps(document).encode())

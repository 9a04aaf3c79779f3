"""Level files: reading, writing, and those that are bundled."""

from pathlib import Path

import msgspec
import tomli_w

from pilotlab.core.documents import read_table
from pilotlab.core.files import StrPath, bundled_names, locate, refuse_overwrite, write_bytes
from pilotlab.shmup.world.compile import compile_level, to_level
from pilotlab.shmup.world.level import MAX_FILE_BYTES, Level

_BUNDLED = Path(__file__).parent / "levels"
_CAMPAIGN = ("shallows", "foundry", "gauntlet", "warrens", "citadel")


def level_names() -> list[str]:
    """The bundled levels, the easiest first."""
    return sorted(bundled_names(_BUNDLED), key=_CAMPAIGN.index)


def load_level(name: StrPath) -> Level:
    """From a TOML file or a bundled level's name. The level is checked in full."""
    path = locate(name, _BUNDLED, "level")
    level = to_level(read_table(path, MAX_FILE_BYTES), path)
    compile_level(level, path)
    return level


def save_level(level: Level, path: StrPath, *, force: bool = False) -> None:
    refuse_overwrite(Path(path), force)
    text = tomli_w.dumps(msgspec.to_builtins(level), multiline_strings=True)
    write_bytes(Path(path), text.encode())

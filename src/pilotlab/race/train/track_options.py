"""How a run's tracks were read, kept so that later commands need not repeat it."""

from dataclasses import fields
from pathlib import Path

import msgspec

from pilotlab.core.errors import InputError, suggest
from pilotlab.files import StrPath
from pilotlab.files.documents import convert, read_typed_table
from pilotlab.files.writing import write_bytes
from pilotlab.race.track.options import MapOptions

OPTIONS_FILE = "track-options.json"
_MAX_FILE_BYTES = 2**16


def save_options(folder: Path, options: MapOptions) -> None:
    if options == MapOptions():
        (folder / OPTIONS_FILE).unlink(missing_ok=True)
    else:
        write_bytes(folder / OPTIONS_FILE, msgspec.json.encode(options))


def saved_options(folder: StrPath) -> MapOptions:
    """What `load_track` needs to give a track as the run in this folder had it."""
    path = Path(folder) / OPTIONS_FILE
    if not path.is_file():
        return MapOptions()
    table = read_typed_table(path, _MAX_FILE_BYTES, "track options")
    known = [field.name for field in fields(MapOptions)]
    for key in table:
        if key not in known:  # msgspec would pass over it, since this is a dataclass
            raise InputError(f"unknown key '{key[:80]}'; {suggest(key, known)}", path)
    return convert(table, MapOptions, path)


def as_flags(options: MapOptions) -> list[str]:
    wanted = {
        f"--start {','.join(f'{value:.10g}' for value in options.start or ())}": options.start,
        "--reverse": options.reverse,
        "--despeckle": options.despeckle,
        f"--close-gaps {options.close_gaps_m}": options.close_gaps_m,
    }
    return [flag for flag, value in wanted.items() if value]

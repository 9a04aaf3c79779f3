"""How a run's tracks were read, kept so that later commands need not repeat it."""

from pathlib import Path

import msgspec

from pilotlab.core.documents import convert, read_table
from pilotlab.core.files import StrPath, write_bytes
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
    return convert(read_table(path, _MAX_FILE_BYTES), MapOptions, path)

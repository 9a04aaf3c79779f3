"""How a run's tracks were read, kept so that `--resume` need not repeat it."""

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


def resumed_options(folder: StrPath, given: MapOptions) -> MapOptions:
    """The run's own options stand in for those that are not given."""
    path = Path(folder) / OPTIONS_FILE
    if not path.is_file():
        return given
    saved = convert(read_table(path, _MAX_FILE_BYTES), MapOptions, path)
    return MapOptions(
        start=given.start or saved.start,
        reverse=given.reverse or saved.reverse,
        despeckle=given.despeckle or saved.despeckle,
        close_gaps_m=saved.close_gaps_m if given.close_gaps_m is None else given.close_gaps_m,
    )

"""Opening a track by path or by bundled name."""

from collections.abc import Callable
from pathlib import Path

from pilotlab.core.errors import InputError
from pilotlab.core.files import StrPath, bundled_names, locate
from pilotlab.race.track.centre_line import read_centre_line
from pilotlab.race.track.circuit import build_circuit
from pilotlab.race.track.model import Track
from pilotlab.race.track.options import MapOptions
from pilotlab.race.track.tile_file import read_layout
from pilotlab.race.track.tiles import build_tiles

_BUNDLED = Path(__file__).parent / "bundled"


def bundled_tracks() -> list[str]:
    return bundled_names(_BUNDLED)


def load_track(
    name_or_path: StrPath,
    options: MapOptions | None = None,
    *,
    on_note: Callable[[str], None] | None = None,
) -> Track:
    """Read a tile track (`.toml`) or a centre line with widths (`.csv`, `.tsv`, `.txt`)."""
    path = locate(name_or_path, _BUNDLED, "track")
    suffix = path.suffix.lower()
    if suffix == ".toml":
        return build_tiles(read_layout(path), path)
    if suffix in (".csv", ".tsv", ".txt"):
        return build_circuit(path.stem, read_centre_line(path), path)
    raise InputError("a track is a .toml file of tiles, or a .csv centre line with widths", path)

"""Opening a track by path or by bundled name."""

from pathlib import Path

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.reading import bundled_names, locate
from pilotlab.race.track.centre_line import read_centre_line
from pilotlab.race.track.circuit import build_circuit
from pilotlab.race.track.finding import Finding
from pilotlab.race.track.model import Track
from pilotlab.race.track.options import MapOptions
from pilotlab.race.track.start import restarted
from pilotlab.race.track.tile_file import read_layout
from pilotlab.race.track.tiles import build_tiles

_BUNDLED = Path(__file__).parent / "bundled"
_MAP_SUFFIXES = (".yaml", ".yml")


def bundled_tracks() -> list[str]:
    return bundled_names(_BUNDLED)


def track_files(name_or_path: StrPath) -> list[Path]:
    """What a track is read from: its file, and a map's picture."""
    path = locate(name_or_path, _BUNDLED, "track")
    if path.suffix.lower() not in _MAP_SUFFIXES:
        return [path]
    from pilotlab.race.track.maps.grid import picture_of

    return [path, picture_of(path)]


def track_name(name_or_path: StrPath) -> str:
    """The name that the track will have, without building it."""
    path = locate(name_or_path, _BUNDLED, "track")
    return read_layout(path).name if path.suffix.lower() == ".toml" else path.stem


def load_track(name_or_path: StrPath, options: MapOptions | None = None) -> Track:
    """Read tiles (`.toml`), a centre line with widths (`.csv`) or a ROS map (`.yaml`)."""
    return survey_track(name_or_path, options)[0]


def survey_track(name_or_path: StrPath, options: MapOptions | None = None) -> tuple[Track, Finding]:
    """`load_track`, and with it how a map was read. A map with no track raises `MapError`."""
    path, options = locate(name_or_path, _BUNDLED, "track"), options or MapOptions()
    suffix = path.suffix.lower()
    if suffix in _MAP_SUFFIXES:
        from pilotlab.race.track.maps.read import read_map  # SciPy is slow to import

        return read_map(path, options)
    if suffix == ".toml":
        track = build_tiles(read_layout(path), path)
    elif suffix in (".csv", ".tsv", ".txt"):
        track = build_circuit(path.stem, read_centre_line(path), path)
    else:
        cause = "a track is a .toml file of tiles, a .csv centre line, or a ROS map's .yaml file"
        raise InputError(cause, path)
    track = restarted(track, options, path)
    return track, Finding(name=track.name, track=track)

"""Opening a track by path or by bundled name."""

import logging
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.reading import as_text, bundled_names, locate, read_bytes
from pilotlab.race.track.altd import saved as altd
from pilotlab.race.track.altd.read import read_altd
from pilotlab.race.track.centre_line import read_centre_line
from pilotlab.race.track.circuit import build_circuit
from pilotlab.race.track.finding import Finding
from pilotlab.race.track.measure import describe_start
from pilotlab.race.track.model import Track
from pilotlab.race.track.options import (
    MapOptions,
    PlacesOption,
    PointOption,
    StartOption,
    map_options,
)
from pilotlab.race.track.start import restarted
from pilotlab.race.track.tile_file import read_layout
from pilotlab.race.track.tiles import build_tiles

LOG = logging.getLogger("pilotlab.race")  # how tracks were read

_BUNDLED = Path(__file__).parent / "bundled"
_MAP_SUFFIXES = (".yaml", ".yml")
_ENDS_APART = (
    "It is an open road, since its last row is far from its first. "
    "For a circuit, repeat the first row at the end."
)


def bundled_tracks() -> list[str]:
    """The names of the tracks that come with pilotlab."""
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
    return read_layout(path).name if path.suffix.lower() == ".toml" else as_text(path.stem)


def load_track(
    name_or_path: Track | StrPath,
    options: MapOptions | None = None,
    *,
    start: StartOption = None,
    reverse: bool = False,
    despeckle: bool = False,
    close_gaps: float | None = None,
    finish: PointOption = None,
    via: PlacesOption = None,
    wall: PlacesOption = None,
) -> Track:
    """Read a bundled track, tiles (`.toml`, `.track`), a centre line (`.csv`) or a map (`.yaml`).

    `start` is `(x, y)` or `(x, y, heading)` in the file's metres and radians, and `reverse` drives
    the other way round. On a map, `despeckle` clears specks from the road, and `close_gaps` seals
    gaps of up to that many metres in the walls. `finish` is `(x, y)`, and makes the track an open
    road. On a map, `via` lists places `(x, y)` to pass in order, and `wall` lists walls to draw,
    each `(x1, y1, x2, y2, ...)`. Every call that takes a track has these seven keywords. `options`
    supplies those that are not given, as from `saved_options`.
    """
    given = map_options(start, reverse, despeckle, close_gaps, finish, via, wall)
    return survey_track(name_or_path, given.over(options or MapOptions()))[0]


def open_track(source: Track | StrPath, options: MapOptions) -> Track:
    """`load_track`, which also logs how a map was read."""
    track, finding = survey_track(source, options)
    for note in finding.notes:
        is_last = note is finding.notes[-1]
        extra = {"finding": finding if is_last else None}
        LOG.info("%s: %s", track.name, as_text(note), extra=extra)
    return track


def listed(tracks: Track | StrPath | Sequence[Track | StrPath]) -> list[Track | StrPath]:
    return [tracks] if isinstance(tracks, Track | str | PathLike) else list(tracks)


def survey_track(
    name_or_path: Track | StrPath, options: MapOptions | None = None
) -> tuple[Track, Finding]:
    """`load_track`, and with it how a map was read. A map with no track raises `MapError`."""
    options = options or MapOptions()
    if isinstance(name_or_path, Track):
        for place, value in (
            ("despeckle", options.despeckle),
            ("close_gaps", options.close_gaps_m),
            ("via", options.via),
            ("wall", options.wall),
        ):
            if value:
                raise InputError("needs the map's file, not a loaded track", place=place)
        track = restarted(name_or_path, options, None)
        return track, Finding(name=track.name, track=track)
    path = locate(name_or_path, _BUNDLED, "track")
    suffix = path.suffix.lower()
    if suffix in _MAP_SUFFIXES:
        from pilotlab.race.track.maps.read import read_map  # SciPy is slow to import

        return read_map(path, options)
    if options.via or options.wall:
        raise InputError(f"`{'via' if options.via else 'wall'}=` is only for a ROS map", path)
    if suffix == altd.SUFFIX:
        return read_altd(read_bytes(path, altd.MAX_BYTES), path, options)
    if suffix == ".toml":
        track = build_tiles(read_layout(path), path)
    elif suffix in (".csv", ".tsv", ".txt"):
        track = build_circuit(as_text(path.stem), read_centre_line(path), path)
    else:
        cause = (
            "a track is a .toml file of tiles, a .csv centre line, a ROS map's .yaml file,"
            " or a .track file of AI Learns To Drive"
        )
        raise InputError(cause, path)
    is_open, track = track.is_open, restarted(track, options, path)
    notes = (f"Starts at {describe_start(track)}.", _ENDS_APART) if is_open else ()
    return track, Finding(name=track.name, track=track, notes=notes)

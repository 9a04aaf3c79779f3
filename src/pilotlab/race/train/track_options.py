"""How a run's tracks were read, kept so that later commands need not repeat it."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

from pilotlab.core.errors import InputError, suggest
from pilotlab.files import StrPath
from pilotlab.files.documents import convert, read_typed_table
from pilotlab.files.reading import as_text
from pilotlab.race.run_files import OPTIONS_FILE
from pilotlab.race.sim.policy import Policy
from pilotlab.race.track.load import LOG, open_track, track_name
from pilotlab.race.track.model import Track
from pilotlab.race.track.options import MapOptions

_MAX_FILE_BYTES = 2**16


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


def open_tracks(
    tracks: Sequence[Track | StrPath], given: MapOptions, inherited: MapOptions
) -> list[Track]:
    """A track that is already loaded inherits nothing: it may have had those options."""
    return [
        open_track(track, given if isinstance(track, Track) else given.over(inherited))
        for track in tracks
    ]


def as_trained(
    given: MapOptions, tracks: Sequence[Track | StrPath], source: Policy | StrPath, policy: Policy
) -> MapOptions:
    """The options to inherit from `source`: a training folder's, if it trained on all the tracks.

    Its policy file gives none, which is the way to drive without them. Either is told.
    """
    if isinstance(source, Policy) or not (policy.training and (path := Path(source)).exists()):
        return MapOptions()
    folder = path if path.is_dir() else path.parent
    saved = saved_options(folder)
    lacking = " ".join(word for word in given.over(saved).spelled() if word not in given.spelled())
    names = [track_name(track) for track in tracks if lacking and not isinstance(track, Track)]
    if known := [name for name in names if name in policy.training.tracks]:
        told = ", ".join(known), lacking, as_text(str(folder))
        if path.is_dir() and known == names:
            LOG.info("%s: Using %s, which %s trained with.", *told)
            return saved
        LOG.warning("%s: Not using %s, which %s trained with.", *told)
    return MapOptions()

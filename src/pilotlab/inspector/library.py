"""The files below the paths that the server was given. It reads no others.

The page knows a file only by an opaque key, so no request can spell a path.
"""

import hashlib
import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.handover import UNFINISHED
from pilotlab.files.sharing import open_to_read
from pilotlab.film.record.messages import RECORDING_FILE
from pilotlab.race.logs.bag_files import is_bag
from pilotlab.race.record.altd.replay import SCHEMA as ALTD_REPLAY
from pilotlab.race.run_files import HISTORY_FILE, TRACK_FILE
from pilotlab.race.track.altd import saved as altd
from pilotlab.race.track.centre_line import read_centre_line
from pilotlab.race.track.load import track_files
from pilotlab.race.track.options import MapOptions
from pilotlab.runs.worlds import recording_world
from pilotlab.shmup.lab.playtest import results as playtests

Kind = Literal["track", "policy", "recording", "training"]

MAX_DEPTH = 4  # of folders below a given one
MAX_FILES = 5000  # looked at below each given folder

_TABLES = (".csv", ".tsv", ".txt")
_MAPS = (".yaml", ".yml")
_MAP_KEYS = [
    re.compile(rb"""(?im)(^|[{,])[\s"']*%b[\s"']*:""" % key) for key in (b"image", b"resolution")
]
_FORMAT_KEY = re.compile(rb'"format"\s*:\s*"([^"]*)"')
_TILES_KEY = re.compile(rb"""(?im)^[\s\["']*tiles[\s"']*[=\]]""")
_SNIFF_BYTES = 4096  # at each end of a file


class Entry(msgspec.Struct, frozen=True):
    key: str
    folder: str  # the key of the folder that it is in
    kind: Kind
    label: str
    given: bool  # named by the user, not found in a folder
    path: Path
    view: str | None  # of the page, that shows it; only a run has one
    title: str | None = None  # where a playtest knows it by more than its file's name
    note: str | None = None


class Library:
    def __init__(
        self,
        paths: Sequence[StrPath],
        prediction_reuse: bool | None = None,
        options: MapOptions | None = None,
    ) -> None:
        self.options = options or MapOptions()  # with which its tracks are read
        self.prediction_reuse = prediction_reuse  # in which its shmup recordings are first analysed
        paths = [_stood_for(Path(path)) for path in paths]
        for path in map(Path, paths):
            if not path.exists():
                raise InputError("no such file or folder", path)
            if not path.is_dir() and (not path.is_file() or given_kind(path) is None):
                raise InputError("is not a recording, a track, a policy or a folder", path)
        self._given = list(dict.fromkeys(Path(path).resolve() for path in paths))
        self._roots = self._given
        self._unfinished = {
            root
            for root in self._given
            if root.name == UNFINISHED
            and _is_training(root)
            and not any(map(root.parent.is_relative_to, self._given))
        }
        self._entries: dict[str, Entry] = {}

    def scan(self) -> list[Entry]:
        """What is there now."""
        self._roots = roots = self._roots_now()
        pairs = zip(roots, self._given, strict=True)
        entries = {entry.key: entry for pair in pairs for entry in self._listed(*pair)}
        self._entries = entries
        return list(entries.values())

    def entry(self, key: str, kind: Kind) -> Entry:
        if self._roots != self._roots_now():
            self.scan()
        entry = self._entries.get(key) or {e.key: e for e in self.scan()}.get(key)
        if entry is None or entry.kind != kind:
            raise InputError(f"no such {kind} below the paths that the inspector was given")
        self.confine(entry.path)
        return entry

    def track(self, key: str) -> Path:
        """A map's picture must be below the given paths, or beside a map given by name."""
        entry = self.entry(key, "track")
        for picture in track_files(entry.path)[1:]:
            real = Path(os.path.realpath(picture))
            if not (entry.given and real.parent == entry.path.parent and real.is_file()):
                self.confine(picture)
        return entry.path

    def confine(self, path: Path) -> None:
        """Call it before each read: a link may have replaced the file since the scan."""
        if not self._holds(path):
            raise InputError("is not below the paths that the inspector was given", path.name)

    def _roots_now(self) -> list[Path]:
        """An unfinished run that was given is followed into the folder that it is handed to."""
        ended = {run for run in self._unfinished if not _is_training(run)}
        return [r.parent if r in ended and _is_training(r.parent) else r for r in self._given]

    def _holds(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        inside = any(real.is_relative_to(root) for root in self._roots)
        try:
            return inside and (real.is_file() or real.is_dir())  # reading a pipe would never end
        except OSError:
            return False

    def _listed(self, root: Path, as_given: Path) -> list[Entry]:
        """A playtest's recordings come last, by difficulty. Its folder stands for the hardest."""
        entries = {entry.path: entry for entry in self._below(root, as_given)}
        places = (path.parent for path in entries if path.parent.name == playtests.RECORDINGS)
        for folder in [place.parent for place in dict.fromkeys(places)]:
            if not self._holds(folder / playtests.SUMMARY):
                continue
            is_first = True
            for name, result, is_widest in playtests.recordings_in(folder) or ():
                if entry := entries.pop(folder / name, None):
                    given = entry.given or (is_first and folder == root)
                    title, note = _described(result, is_widest)
                    entries[entry.path] = replace(entry, given=given, title=title, note=note)
                    is_first = False
        return list(entries.values())

    def _below(self, root: Path, as_given: Path) -> Iterator[Entry]:
        has_namesake = sum(other.name == root.name for other in self._roots) > 1
        for path in (root, *islice(_walk(root), MAX_FILES)):
            if not self._holds(path):
                continue
            try:
                kind = given_kind(path) if path == root else _found_kind(path)
                view = _view(path, kind)
            except OSError:
                continue
            if kind:
                name = (path if has_namesake else path.relative_to(root.parent)).as_posix()
                label = os.fsencode(name).decode(errors="replace")
                # A film's folder stands for its recording.
                given = path in self._roots or path == root / RECORDING_FILE
                known_as = as_given / path.relative_to(root)  # so keys outlast a handover
                yield Entry(_key(known_as), _key(known_as.parent), kind, label, given, path, view)


def _stood_for(path: Path) -> Path:
    """A playtest's report stands for its folder."""
    is_report = path.name in (playtests.REPORT, playtests.SUMMARY) and path.is_file()
    return path.parent if is_report and (path.parent / playtests.SUMMARY).is_file() else path


def _described(result: playtests.PatternResult, is_widest: bool) -> tuple[str, str]:
    title = result.name if result.rank is None else f"{result.name}, rank {result.rank:g}"
    if is_widest:
        return title, "largest hit box"
    if result.verdict != "survivable" or result.difficulty is None:
        return title, result.verdict
    return title, f"difficulty {result.difficulty:.3g}"


def _is_training(folder: Path) -> bool:
    return (folder / HISTORY_FILE).is_file()


def _key(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:16]


def _walk(root: Path) -> Iterator[Path]:
    """Nearest first, through no linked or hidden folder. Of a run's, only `unfinished`."""
    pending = deque([(root, 0)])
    while pending:
        folder, depth = pending.popleft()
        try:
            children = sorted(folder.iterdir())
            is_training = folder / HISTORY_FILE in children
            for child in children:
                if not child.name.startswith("."):
                    yield child
                    enters = child.name == UNFINISHED if is_training else depth < MAX_DEPTH
                    if enters and child.is_dir() and not child.is_symlink():
                        pending.append((child, depth + 1))
        except OSError:
            continue


def given_kind(path: Path) -> Kind | None:
    """A file that was asked for by name is listed even if it is faulty, to say what is wrong."""
    by_suffix: dict[str, Kind] = dict.fromkeys((".toml", altd.SUFFIX, *_TABLES, *_MAPS), "track")
    by_suffix[".json"] = "recording"
    return _found_kind(path) or (None if path.is_dir() else by_suffix.get(path.suffix.lower()))


def _found_kind(path: Path) -> Kind | None:
    if path.is_dir():
        return "training" if _is_training(path) else None
    status = path.stat()
    return _file_kind(path, status.st_size, status.st_mtime_ns)


def _view(path: Path, kind: Kind | None) -> str | None:
    if kind == "training":
        return "generations" if (path / TRACK_FILE).is_file() else "race"
    return _world(path, path.stat().st_mtime_ns) if kind == "recording" else None


@lru_cache(MAX_FILES)
def _world(path: Path, modified_ns: int) -> str:
    return recording_world(path)


@lru_cache(MAX_FILES)
def _file_kind(path: Path, size: int, modified_ns: int) -> Kind | None:
    suffix = path.suffix.lower()
    if suffix == ".mcap" or (suffix in (".bag", ".db3") and is_bag(path)):
        return "recording"
    if suffix == ".json":
        ends = _ends(path, size)
        formats = _FORMAT_KEY.findall(ends)
        if b"pilotlab-race" in formats or ALTD_REPLAY.encode() in ends:
            return "recording"
        # A checkpoint holds a policy but is none, and a policy written by hand may name no format.
        is_policy = formats[0] == b"pilotlab-policy" if formats else b'"biases"' in ends
        return "policy" if is_policy else None
    if suffix == ".toml":
        return "track" if _TILES_KEY.search(_ends(path, size)) else None
    if suffix == altd.SUFFIX:
        return "track"
    if suffix in _MAPS:
        return "track" if all(key.search(_ends(path, size)) for key in _MAP_KEYS) else None
    if suffix in _TABLES:
        try:
            read_centre_line(path)
        except InputError:
            return None
        return "track"
    return None


def _ends(path: Path, size: int) -> bytes:
    with open_to_read(path) as file:
        head = file.read(_SNIFF_BYTES)
        file.seek(max(0, size - _SNIFF_BYTES))
        return head.removeprefix(b"\xef\xbb\xbf") + file.read(_SNIFF_BYTES)

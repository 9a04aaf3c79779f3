"""The calls that serve a recording of any world. Each takes a packet and returns one."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, Protocol, cast

import msgspec

from pilotlab.core.errors import InputError
from pilotlab.files.reading import read_bytes
from pilotlab.inspector.bags import imported_bytes
from pilotlab.inspector.library import Library
from pilotlab.inspector.packet import Block, read_packet
from pilotlab.inspector.race import calls as race
from pilotlab.inspector.race.game import tracks_near
from pilotlab.race.logs.bag_files import is_bag_data
from pilotlab.race.record.logs import MAX_BYTES
from pilotlab.runs.recordings import export_recording, skim_recording, verify_recording
from pilotlab.runs.worlds import WORLDS, world_of

Call = Callable[[Library, bytearray], bytes | Iterator[bytes]]

_PIECE_BYTES = 2**20


class View(Protocol):
    """The module `calls` in a world's package here."""

    CALLS: Mapping[str, Call]  # each is served as `WORLD/NAME`

    def replay(
        self, data: bytes, name: str, selection: dict[str, Any], lacks_bytes: bool, /
    ) -> bytes:
        """What the page shows of a file that must match `selection`."""


VIEWS = {name: cast(View, import_module(f"pilotlab.inspector.{name}.calls")) for name in WORLDS}


class Upload(msgspec.Struct, frozen=True):
    """The block is the file."""

    name: str = "recording"


class Open(Upload, frozen=True):
    key: str | None = None  # of a recording in the library, instead of an upload
    view: str | None = None  # that asks; another world's recording is answered with `other_world`
    selection: dict[str, Any] = {}


class Export(Upload, frozen=True):
    suffix: Literal["json", "csv"] = "json"


def list_library(library: Library, packet: bytearray) -> bytes:
    shown = ("key", "folder", "kind", "label", "given", "view", "title", "note")
    found = [{field: getattr(entry, field) for field in shown} for entry in library.scan()]
    bundled = race.bundled_choices()
    presets = {"max_bytes": MAX_BYTES, "prediction_reuse": library.prediction_reuse}
    files = {"found": found, "bundled": bundled}
    return Block().packet({**files, **presets, "track_options": library.options})


def open_file(library: Library, packet: bytearray) -> bytes:
    request, data = read_packet(packet, Open)
    name, entry = request.name, None
    if request.key is not None:
        entry = library.entry(request.key, "recording")
        name, data = entry.label, read_bytes(entry.path, MAX_BYTES)
    elif not data:
        raise InputError("is empty", name)
    if was_bag := is_bag_data(data[:64]):
        data = imported_bytes(data, name)
    world = world_of(data, name).name
    if request.view in (None, world):
        opening = data, name, request.selection, was_bag or entry is not None
        if world == "race":
            return race.replay(*opening, nearby=tracks_near(library, entry))
        return VIEWS[world].replay(*opening)
    VIEWS[world].replay(data, name, {}, False)  # the page must not leave for a faulty file
    return Block().packet({"other_world": world})


def verify(library: Library, packet: bytearray) -> bytes:
    request, data = read_packet(packet, Upload)
    return Block().packet(verify_recording(skim_recording(data, name=request.name)).as_dict())


def export(library: Library, packet: bytearray) -> Iterator[bytes]:
    """The file itself, in pieces, since it may be many times the size of the recording."""
    request, data = read_packet(packet, Export)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, f"export.{request.suffix}")
        export_recording(skim_recording(data, name=request.name), out)
        with out.open("rb") as file:
            yield from iter(partial(file.read, _PIECE_BYTES), b"")


CALLS: dict[str, Call] = {
    "library": list_library,
    "open": open_file,
    "verify": verify,
    "export": export,
    **{f"{name}/{key}": call for name, view in VIEWS.items() for key, call in view.CALLS.items()},
}

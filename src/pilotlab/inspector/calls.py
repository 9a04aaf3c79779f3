"""The calls that serve a recording of any world. Each takes a packet and returns one."""

import tempfile
from pathlib import Path
from typing import Literal

import msgspec

from pilotlab.core.errors import InputError
from pilotlab.core.files import read_bytes
from pilotlab.inspector.library import Library
from pilotlab.inspector.packet import Block, read_packet
from pilotlab.inspector.race.calls import Selection, bundled_choices
from pilotlab.inspector.race.replay import replay_packet
from pilotlab.race.record.logs import MAX_BYTES
from pilotlab.race.record.recording import open_race
from pilotlab.runs.recordings import export_recording, open_recording, verify_recording


class Upload(msgspec.Struct, frozen=True):
    """The block is the file."""

    name: str = "recording"


class Open(Upload, frozen=True):
    key: str | None = None  # of a recording in the library, instead of an upload
    selection: Selection = Selection()


class Export(Upload, frozen=True):
    suffix: Literal["json", "csv"] = "json"


def list_library(library: Library, packet: bytearray) -> bytes:
    shown = ("key", "folder", "kind", "label", "given")
    found = [{field: getattr(entry, field) for field in shown} for entry in library.scan()]
    return Block().packet({"found": found, "bundled": bundled_choices(), "max_bytes": MAX_BYTES})


def open_file(library: Library, packet: bytearray) -> bytes:
    request, data = read_packet(packet, Open)
    name = request.name
    if request.key is not None:
        entry = library.entry(request.key, "recording")
        name, data = entry.label, read_bytes(entry.path, MAX_BYTES)
    elif not data:
        raise InputError("is empty", name)
    track, policy = request.selection.checked()
    recording = open_race(data, name=name, track=track, policy=policy)
    return replay_packet(recording, track, file=None if request.key is None else data)


def verify(library: Library, packet: bytearray) -> bytes:
    request, data = read_packet(packet, Upload)
    return Block().packet(verify_recording(open_recording(data, name=request.name)))


def export(library: Library, packet: bytearray) -> bytes:
    request, data = read_packet(packet, Export)
    block = Block()
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, f"export.{request.suffix}")
        export_recording(open_recording(data, name=request.name), out)
        return block.packet({"file": block.add(out.read_bytes())})

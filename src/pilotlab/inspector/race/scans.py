"""A real car's scans. An hour of them is too much for the page, so it asks for a few at a time."""

from typing import Annotated

import msgspec
import numpy as np

from pilotlab.inspector.library import Library
from pilotlab.inspector.packet import Block, read_packet
from pilotlab.inspector.shelf import Shelf
from pilotlab.race.record.car_log import scan_points
from pilotlab.race.record.logs import CarLog, Log
from pilotlab.race.record.recording import open_race

MAX_SCANS_AT_ONCE = 100
KEPT = 2  # logs

_shelf = Shelf[CarLog](KEPT)


class Wanted(msgspec.Struct, frozen=True):
    """The block is the file, if the answer before said that the server no longer has it."""

    key: str
    first: Annotated[int, msgspec.Meta(ge=0)]
    count: Annotated[int, msgspec.Meta(ge=1, le=MAX_SCANS_AT_ONCE)]


def shelve(data: bytes, log: Log) -> str | None:
    """The key to its scans, if it has any."""
    return _shelf.put(data, log) if isinstance(log, CarLog) and log.scans else None


def read_scans(library: Library, packet: bytearray) -> bytes:
    """Each has the lidar's place, and its echoes as pairs of metres east and north of that."""
    wanted, data = read_packet(packet, Wanted)
    if data:
        shelve(data, open_race(data).log)
    log, block = _shelf.get(wanted.key), Block()
    if log is None:
        return block.packet({"scans": None})
    scans = []
    for index in range(wanted.first, min(wanted.first + wanted.count, len(log.scans))):
        lidar, echoes = scan_points(log, index)
        with np.errstate(over="ignore"):
            span = block.add((echoes - lidar).astype("<f4").tobytes())
        scans.append({"lidar": lidar.tolist(), "echoes": span})
    return block.packet({"scans": scans})

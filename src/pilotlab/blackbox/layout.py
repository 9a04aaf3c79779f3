"""What the writer and the reader agree on: channels, their order, and the limits.

A recording is an MCAP file of JSON messages. The first is its provenance, alone in a chunk,
the second is the world's header, and the last, unless the run was cut short, is the end mark.
"""

from dataclasses import dataclass
from typing import Generic, TypeVar

import msgspec

from pilotlab.blackbox.provenance import Provenance

T = TypeVar("T", bound=msgspec.Struct)

MCAP_PROFILE = "pilotlab"
NS_PER_S = 1_000_000_000
MIB = 2**20


@dataclass(frozen=True)
class Channel(Generic[T]):
    """A topic, such as `/race/samples`, and the struct that each of its messages is."""

    topic: str
    struct: type[T]


class End(msgspec.Struct, frozen=True):
    """The run ended as intended. A repair tool can add MCAP's own footer, but not this."""

    messages: int  # how many came before this one


PROVENANCE = Channel("/provenance", Provenance)
HEADER_TOPIC = "/header"
END = Channel("/end", End)


@dataclass(frozen=True)
class Limits:
    """The most that a recording may hold. The writer, too, stops at unpacked size and messages."""

    file_bytes: int = 2048 * MIB
    unpacked_bytes: int = 2048 * MIB
    chunk_bytes: int = 64 * MIB  # unpacked; also bounds one message, and the reader's memory
    messages: int = 2_000_000
    channels: int = 256
    records: int = 500_000  # chunks and their indexes: a few for each flush


LIMITS: Limits = Limits()


def in_mib(size_bytes: int) -> str:
    return f"{size_bytes / MIB:g} MiB"

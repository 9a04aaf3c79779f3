"""Walk an MCAP file's records within limits, telling a cut from damage.

The `mcap` package's readers unpack a chunk to whatever size it claims, and fail alike at a cut
and at damage. So the framing is followed here, and only the records' fields are left to it.
"""

import io
import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO

import zstandard
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.records import Channel, Chunk, Header
from mcap.writer import MCAP0_MAGIC as MAGIC

from pilotlab.blackbox.layout import MCAP_PROFILE, Limits, in_mib
from pilotlab.core.errors import InputError
from pilotlab.files import StrPath

_RECORD_HEAD = struct.Struct("<BQ")  # opcode, length
_MESSAGE_HEAD = struct.Struct("<H4xQ8x")  # channel, log time
_CHUNK_UNPACKED_SIZE = struct.Struct("<16xQ")
_CRC_BYTES = 4
_LONGEST_CHANNEL_BYTES = 4096
_OPCODES = frozenset(Opcode)
_MALFORMED = (McapError, struct.error, UnicodeDecodeError, OverflowError, zstandard.ZstdError)

RawMessage = tuple[str, int, bytes]  # topic, time in ns, payload


class DamagedError(InputError):
    """Bytes of a recording have changed since it was written."""


class McapFile:
    """One pass over a seekable file, which is read as far as it reached when the pass began."""

    def __init__(self, file: BinaryIO, name: StrPath, limits: Limits) -> None:
        self._file = file
        self._name = name
        self._limits = limits
        self._offset = 0  # of the record in hand
        self._size = file.seek(0, io.SEEK_END)
        if self._size > limits.file_bytes:
            raise InputError(f"is larger than the limit of {in_mib(limits.file_bytes)}", name)
        file.seek(0)
        if not self._size or not MAGIC.startswith(file.read(len(MAGIC))):
            raise InputError("is not a recording (an MCAP file)", name)
        file.seek(max(self._size - len(MAGIC), len(MAGIC)))
        self.closed_properly = file.read(len(MAGIC)) == MAGIC
        self._topics: dict[int, str] = {}
        self._unpacked_bytes = 0
        self._messages = 0
        self._declarations = 0

    def check_claimed_size(self) -> None:
        """Refuse a file that would unpack past the limit, without unpacking any of it."""
        total = 0
        for opcode, length in self._frames():
            if opcode == Opcode.CHUNK and length >= _CHUNK_UNPACKED_SIZE.size:
                (size,) = _CHUNK_UNPACKED_SIZE.unpack(self._file.read(_CHUNK_UNPACKED_SIZE.size))
                total += size
                self._check_unpacked(size, total)

    def messages(self) -> Iterator[RawMessage]:
        """The messages of every whole chunk, each chunk checked before any of it is given."""
        crc = zlib.crc32(MAGIC)
        try:
            for opcode, length in self._frames():
                head = _RECORD_HEAD.pack(opcode, length)
                body = self._file.read(length)
                if self._offset == len(MAGIC):
                    self._check_profile(opcode, body)
                elif opcode == Opcode.CHUNK:
                    yield from self._split(self._unpack(Chunk.read(_fields(body))))
                elif opcode == Opcode.DATA_END:
                    self._check_crc(int.from_bytes(body, "little"), crc)
                    crc = 0  # the summary has a checksum of its own
                    continue
                elif opcode == Opcode.FOOTER:
                    crc = zlib.crc32(head + body[:-_CRC_BYTES], crc)
                    self._check_crc(int.from_bytes(body[-_CRC_BYTES:], "little"), crc)
                crc = zlib.crc32(body, zlib.crc32(head, crc))
        except _MALFORMED:
            raise self._damaged("a record cannot be unpacked") from None

    def _frames(self) -> Iterator[tuple[int, int]]:
        """The opcode and length of each whole record, with the file positioned at its body."""
        self._offset = len(MAGIC)
        for _ in range(self._limits.records):
            self._file.seek(self._offset)
            if self._offset + _RECORD_HEAD.size > self._size:
                break
            opcode, length = _RECORD_HEAD.unpack(self._file.read(_RECORD_HEAD.size))
            # Packing data that does not shrink adds less than 1%.
            if opcode not in _OPCODES or length > 1.01 * self._limits.chunk_bytes + 1024:
                raise self._damaged("a record has an impossible type or length")
            end = self._offset + _RECORD_HEAD.size + length
            if end > self._size:
                break
            yield opcode, length
            self._offset = end
            if opcode == Opcode.FOOTER:
                self._file.seek(end)
                if not MAGIC.startswith(self._file.read(len(MAGIC) + 1)):
                    raise self._damaged("stray bytes follow the footer")
                return
        else:
            raise self._too_many(self._limits.records, "chunks and indexes")
        if self.closed_properly:
            raise self._damaged("a record runs past the end of the file")

    def _unpack(self, chunk: Chunk) -> bytes:
        size = chunk.uncompressed_size
        self._unpacked_bytes += size
        self._check_unpacked(size, self._unpacked_bytes)
        if chunk.compression != "zstd":
            raise self._damaged("a chunk is not packed with zstd")
        # A stream stops at the size given; `decompress` trusts the size inside the packed data.
        data = zstandard.ZstdDecompressor().stream_reader(chunk.data).read(size + 1)
        if len(data) != size:
            raise self._damaged("a chunk is not the size that it claims")
        self._check_crc(chunk.uncompressed_crc, zlib.crc32(data))
        return data

    def _split(self, data: bytes) -> Iterator[RawMessage]:
        end, size, topics = 0, len(data), self._topics
        message, head_bytes = int(Opcode.MESSAGE), _MESSAGE_HEAD.size
        while end < size:
            opcode, length = _RECORD_HEAD.unpack_from(data, end)
            start = end + _RECORD_HEAD.size
            end = start + length
            if end > size:
                raise self._damaged("a record runs past the end of its chunk")
            if opcode != message:
                self._declare(opcode, data[start:end])
                continue
            channel_id, time_ns = _MESSAGE_HEAD.unpack_from(data, start)
            if channel_id not in topics or length < head_bytes:
                raise self._damaged("a message has no channel")
            self._messages += 1
            if self._messages > self._limits.messages:
                raise self._too_many(self._limits.messages, "messages")
            yield topics[channel_id], time_ns, data[start + head_bytes : end]

    def _declare(self, opcode: int, body: bytes) -> None:
        self._declarations += 1
        if self._declarations > 2 * self._limits.channels:  # a schema and a channel each
            raise self._too_many(self._limits.channels, "channels")
        if opcode == Opcode.CHANNEL and len(body) <= _LONGEST_CHANNEL_BYTES:
            channel = Channel.read(_fields(body))
            self._topics[channel.id] = channel.topic
        elif opcode != Opcode.SCHEMA:
            raise self._damaged("a chunk holds a record of impossible type or length")

    def _check_profile(self, opcode: int, body: bytes) -> None:
        if opcode != Opcode.HEADER or Header.read(_fields(body)).profile != MCAP_PROFILE:
            raise InputError("is an MCAP file, but not a pilotlab recording", self._name)

    def _check_unpacked(self, chunk_bytes: int, total_bytes: int) -> None:
        if chunk_bytes > self._limits.chunk_bytes:
            limit = f"{in_mib(self._limits.chunk_bytes)} for one chunk"
        elif total_bytes > self._limits.unpacked_bytes:
            limit = in_mib(self._limits.unpacked_bytes)
        else:
            return
        raise InputError(f"unpacks to more than the limit of {limit}", self._name)

    def _check_crc(self, stored: int, computed: int) -> None:
        if stored != computed:
            raise self._damaged("a checksum does not match")

    def _damaged(self, cause: str) -> DamagedError:
        return DamagedError(f"is damaged: {cause}", self._name, f"byte {self._offset}")

    def _too_many(self, limit: int, noun: str) -> InputError:
        return InputError(f"holds more than the limit of {limit:,} {noun}", self._name)


def _fields(body: bytes) -> ReadDataStream:
    return ReadDataStream(io.BytesIO(body))

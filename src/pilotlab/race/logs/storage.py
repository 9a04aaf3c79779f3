"""A bag's raw messages, in the order in which they were stored.

The readers of `rosbags` start from a bag's index. A bag that was cut short has none, and a long
one's fills the memory. So the records are walked here, and `rosbags` decodes what they hold.
"""

import bz2
import io
import shutil
import sqlite3
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import zstandard
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.records import Channel, Schema
from mcap.writer import MCAP0_MAGIC

from pilotlab.blackbox.layout import MIB, in_mib
from pilotlab.core.errors import InputError
from pilotlab.files.inputs import note_inputs
from pilotlab.race.logs.bag_files import ROS1_MAGIC, ZSTD_MAGIC, file_storage

MAX_RECORD_BYTES = 256 * MIB  # of a chunk or a message, unpacked

_MCAP_RECORD = struct.Struct("<BQ")  # opcode, length
_MCAP_CHUNK = struct.Struct("<16xQII")  # unpacked size, checksum, length of the packing's name
_MCAP_MESSAGE = struct.Struct("<H4xQ8x")  # channel, time of arrival
_MALFORMED = (struct.error, KeyError, ValueError, OverflowError, EOFError, McapError)


class Topic(NamedTuple):
    name: str
    type: str  # such as `nav_msgs/msg/Odometry`
    definition: str  # the type's `.msg` text, if the bag has it
    encoding: str  # `cdr` or `ros1`


Message = tuple[Topic, int, bytes]  # with its time of arrival, in nanoseconds


class BagFile:
    """One pass over a file. Afterwards `cut` and `damaged` tell what it lacked."""

    def __init__(self, path: Path, scratch: Path, on_share: Callable[[float], None]) -> None:
        note_inputs(path)
        self.cut = False
        self.damaged = 0  # chunks that were passed over
        self._name, self._scratch, self._on_share = path, scratch, on_share
        self._topics: dict[int, Topic] = {}
        self._schemas: dict[int, Schema] = {}
        self._ended = False

    def messages(self) -> Iterator[Message]:
        from rosbags.rosbag1.reader import ReaderError

        path = self._name
        if file_storage(path) == "zstd":
            path = self._scratch / "unpacked"
            with (
                self._name.open("rb") as packed,
                path.open("wb") as plain,
                suppress(zstandard.ZstdError),
            ):
                zstandard.ZstdDecompressor().copy_stream(packed, plain)
        storage, size = file_storage(path), path.stat().st_size
        if storage in (None, "zstd"):
            raise InputError("is packed with zstd, but holds no ROS bag", self._name)
        with suppress(*_MALFORMED, ReaderError, sqlite3.DatabaseError), path.open("rb") as file:
            if storage == "sqlite3":
                yield from self._rows(path)
            else:
                file.seek(len(MCAP0_MAGIC if storage == "mcap" else ROS1_MAGIC))
                walk = self._mcap if storage == "mcap" else self._ros1
                for count, message in enumerate(walk(file, size)):
                    yield message
                    if not count % 512:
                        self._on_share(file.tell() / size)
        self.cut = not self._ended

    def _rows(self, path: Path) -> Iterator[Message]:
        mode = "immutable=1"
        if (journal := path.with_name(f"{path.name}-wal")).is_file() and journal.stat().st_size:
            # A killed recorder leaves its last messages there, and reading them changes the files.
            shutil.copyfile(journal, self._scratch / "bag-wal")
            path, mode = shutil.copyfile(path, self._scratch / "bag"), "mode=rw"
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as base:
            base.execute("PRAGMA writable_schema=ON")  # or a file that is too short will not open
            definitions, last = {}, 0
            with suppress(sqlite3.DatabaseError):  # older bags have none
                query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
                definitions = dict(base.execute(f"{query} WHERE encoding = 'ros2msg'"))
            with suppress(sqlite3.DatabaseError):
                (last,) = base.execute("SELECT max(id) FROM messages").fetchone()
            query = "SELECT id, name, type, serialization_format FROM topics"
            for key, name, kind, encoding in base.execute(query):
                self._topics[key] = Topic(str(name), str(kind), definitions.get(kind, ""), encoding)
            query = "SELECT id, topic_id, timestamp, data FROM messages ORDER BY id"
            for row, key, time_ns, data in base.execute(query):
                if not (isinstance(data, bytes) and isinstance(time_ns, int)):
                    return
                yield self._topics[key], time_ns, data
                if last and not row % 512:
                    self._on_share(row / last)
        self._ended = True

    def _mcap(self, file: BinaryIO, size: int, in_chunk: bool = False) -> Iterator[Message]:
        while file.tell() < size:
            opcode, length = _MCAP_RECORD.unpack(file.read(_MCAP_RECORD.size))
            if opcode == Opcode.CHUNK and not in_chunk:
                body = self._body(file, length, size)
                claimed, checksum, named = _MCAP_CHUNK.unpack_from(body)
                start = _MCAP_CHUNK.size + named
                packing = body[_MCAP_CHUNK.size : start].decode()
                data = self._unpacked(body[start + 8 :], packing, claimed)
                if len(body) == length and (
                    len(data) != claimed or checksum not in (0, zlib.crc32(data))
                ):
                    self.damaged += 1
                else:
                    yield from self._mcap(io.BytesIO(data), len(data), in_chunk=True)
            elif file.tell() + length > size or not opcode:
                raise EOFError
            elif opcode == Opcode.MESSAGE:
                body = self._body(file, length, size)
                key, time_ns = _MCAP_MESSAGE.unpack_from(body)
                if topic := self._topics.get(key):
                    yield topic, time_ns, body[_MCAP_MESSAGE.size :]
            elif opcode in (Opcode.SCHEMA, Opcode.CHANNEL):
                self._declare(opcode, ReadDataStream(io.BytesIO(self._body(file, length, size))))
            elif opcode in (Opcode.DATA_END, Opcode.FOOTER):
                self._ended = True
                return
            else:
                file.seek(length, io.SEEK_CUR)

    def _declare(self, opcode: int, fields: ReadDataStream) -> None:
        if opcode == Opcode.SCHEMA:
            schema = Schema.read(fields)
            self._schemas[schema.id] = schema
            return
        channel = Channel.read(fields)
        schema = self._schemas.get(channel.schema_id) or Schema(0, b"", "", "no type")
        text = schema.data.decode() if schema.encoding in ("ros1msg", "ros2msg") else ""
        self._topics[channel.id] = Topic(channel.topic, schema.name, text, channel.message_encoding)

    def _ros1(self, file: BinaryIO, size: int, in_chunk: bool = False) -> Iterator[Message]:
        from rosbags.rosbag1.reader import Header, RecordType, read_uint32

        index_at = 0
        while file.tell() < size and not (index_at and file.tell() >= index_at):
            header, length = Header.read(file), read_uint32(file)
            opcode, body = header.get_uint8("op"), self._body(file, length, size)
            if opcode == RecordType.CHUNK and not in_chunk:
                claimed = header.get_uint32("size")
                data = self._unpacked(body, header.get_string("compression"), claimed)
                if len(body) == length and len(data) != claimed:
                    self.damaged += 1
                else:
                    yield from self._ros1(io.BytesIO(data), len(data), in_chunk=True)
            elif len(body) < length:
                raise EOFError
            elif opcode == RecordType.MSGDATA:
                if topic := self._topics.get(header.get_uint32("conn")):
                    yield topic, header.get_time("time"), body
            elif opcode == RecordType.CONNECTION:
                about = Header.read(io.BytesIO(struct.pack("<I", length) + body))
                kind, text = about.get_string("type"), about.get_string("message_definition")
                name = header.get_string("topic")
                self._topics[header.get_uint32("conn")] = Topic(name, kind, text, "ros1")
            elif opcode == RecordType.BAGHEADER:
                index_at = header.get_uint64("index_pos")
        self._ended = 0 < index_at <= file.tell()

    def _body(self, file: BinaryIO, length: int, size: int) -> bytes:
        """As much of it as the file has."""
        length = min(length, size - file.tell())
        self._check_size(length)
        return file.read(length)

    def _unpacked(self, data: bytes, packing: str, size: int) -> bytes:
        """As much as can be unpacked, and never more than it claims."""
        import lz4.frame

        self._check_size(size)
        if packing in ("", "none"):
            return data
        with suppress(zstandard.ZstdError, RuntimeError, OSError):
            if packing == "zstd":
                return _unzstd(data, size)
            unpacker = {"lz4": lz4.frame.LZ4FrameDecompressor, "bz2": bz2.BZ2Decompressor}[packing]
            return bytes(unpacker().decompress(data, size))
        return b""

    def _check_size(self, size: int) -> None:
        if size > MAX_RECORD_BYTES:
            limit = in_mib(MAX_RECORD_BYTES)
            raise BagLimitError(f"has a record that is larger than the limit of {limit}")


class BagLimitError(Exception):
    """Not a ValueError, as an InputError is, which would be taken for the end of a cut bag."""


def unpacked_message(data: bytes) -> bytes:
    """ROS 2 can pack each message by itself."""
    return _unzstd(data, 4 * MIB) if data.startswith(ZSTD_MAGIC) else data


def _unzstd(data: bytes, most: int) -> bytes:
    return zstandard.ZstdDecompressor().stream_reader(data).read(most)

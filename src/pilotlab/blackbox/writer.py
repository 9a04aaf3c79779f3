"""Write a recording so that whatever was flushed survives a kill, and so does an earlier file."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import mcap.writer
import msgspec

from pilotlab.blackbox.layout import (
    END,
    HEADER_TOPIC,
    LIMITS,
    MCAP_PROFILE,
    MIB,
    NS_PER_S,
    PROVENANCE,
    Channel,
    End,
    Limits,
    T,
    in_mib,
)
from pilotlab.blackbox.provenance import current_provenance
from pilotlab.blackbox.schema import channel_schema
from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.documents import find_non_finite
from pilotlab.files.inputs import note_outputs
from pilotlab.files.sharing import HeldOpenError, move_over, remove
from pilotlab.files.writing import claiming, free_name, naming_failures, refuse_overwrite

FLUSH_MESSAGES = 256
FLUSH_BYTES = MIB

_MESSAGE_FRAME_BYTES = 31  # what MCAP adds to each message in a chunk
_NON_FINITE_IN_MSGPACK = re.compile(rb"\xcb[\x7f\xff][\xf0-\xff]")


class RecordingWriter:
    """Appends messages to a recording. Get one from `write_recording`."""

    def __init__(
        self, file: BinaryIO, path: Path, channels: Sequence[Channel[Any]], limits: Limits
    ) -> None:
        self._path = path
        self._limits = limits
        # Chunks end at a flush and nowhere else.
        self._mcap = mcap.writer.Writer(file, chunk_size=sys.maxsize, enable_data_crcs=True)
        self._mcap.start(profile=MCAP_PROFILE)
        self._channel_ids: dict[str, int] = {}
        self._unpacked_bytes = 0
        for channel in channels:
            self._declare(channel)
        self._pending: list[tuple[int, int, bytes]] = []
        self._pending_bytes = 0
        self._messages = 0
        self._latest_ns = 0
        self._torn = False

    def write(self, channel: Channel[T], time_s: float, message: T) -> None:
        """Append a message, stamped with simulated time since the start of the run."""
        if type(message) is not channel.struct:
            raise TypeError(f"{channel.topic} holds {channel.struct.__name__} messages")
        if not 0 <= time_s < 2**63 / NS_PER_S:
            raise InputError(f"cannot record a time of {time_s} s", self._path, channel.topic)
        payload = _encode(message, self._path, channel.topic, time_s)
        self._append(channel.topic, round(time_s * NS_PER_S), payload)

    def flush(self) -> None:
        """Hand everything written so far to the operating system, as a whole chunk."""
        # After Ctrl-C or a full disk inside a flush, one more byte would turn a cut into damage.
        if self._torn:
            raise InputError("cannot be continued after a failed write", self._path)
        self._torn = True
        for channel_id, time_ns, payload in self._pending:
            self._mcap.add_message(channel_id, time_ns, payload, time_ns)
        with naming_failures(self._path):
            self._mcap.flush()  # type: ignore[no-untyped-call]
        self._pending.clear()
        self._pending_bytes = 0
        self._torn = False

    def _declare(self, channel: Channel[Any]) -> None:
        if channel.topic in self._channel_ids:
            raise ValueError(f"the topic {channel.topic} is taken")
        struct: type = channel.struct
        schema = msgspec.json.encode(channel_schema(struct))
        name = f"pilotlab.{struct.__name__}"
        schema_id = self._mcap.register_schema(name, "jsonschema", schema)
        self._channel_ids[channel.topic] = self._mcap.register_channel(
            channel.topic, "json", schema_id
        )
        self._unpacked_bytes += len(schema) + len(name + channel.topic) + 2 * _MESSAGE_FRAME_BYTES

    def _append(self, topic: str, time_ns: int, payload: bytes) -> None:
        size = len(payload) + _MESSAGE_FRAME_BYTES
        if limit := self._limit_passed_by(size):
            raise InputError(f"would pass the limit of {limit}", self._path)
        if self._pending_bytes + size > min(FLUSH_BYTES, self._limits.chunk_bytes):
            self.flush()
        self._pending.append((self._channel_ids[topic], time_ns, payload))
        self._pending_bytes += size
        self._unpacked_bytes += size
        self._messages += 1
        self._latest_ns = max(self._latest_ns, time_ns)
        if len(self._pending) >= FLUSH_MESSAGES:
            self.flush()

    def _limit_passed_by(self, size_bytes: int) -> str | None:
        if size_bytes > self._limits.chunk_bytes:
            return f"{in_mib(self._limits.chunk_bytes)} for one message"
        if self._unpacked_bytes + size_bytes > self._limits.unpacked_bytes:
            return f"{in_mib(self._limits.unpacked_bytes)} unpacked"
        if self._messages >= self._limits.messages:
            return f"{self._limits.messages:,} messages"
        return None

    def _finish(self) -> None:
        self._append(END.topic, self._latest_ns, msgspec.json.encode(End(self._messages)))
        self.flush()
        with naming_failures(self._path):
            self._mcap.finish()  # type: ignore[no-untyped-call]


@contextmanager
def write_recording(
    out: StrPath | BytesIO,
    *,
    world: str,
    rules_version: int,
    header: msgspec.Struct,
    channels: Sequence[Channel[Any]],
    force: bool = False,
    limits: Limits = LIMITS,
) -> Iterator[RecordingWriter]:
    """Record to `out`. If the block fails, what it wrote stays behind as a cut recording.

    An existing `out` needs `force`. It is then left alone until the block has ended well;
    meanwhile the new run is in `partial_path(out)`.
    """
    memory, out = (out, Path("recording")) if isinstance(out, BytesIO) else (None, Path(out))
    opening = {
        PROVENANCE.topic: msgspec.json.encode(current_provenance(world, rules_version)),
        HEADER_TOPIC: _encode(header, out, HEADER_TOPIC, 0.0),
    }
    channels = [PROVENANCE, Channel(HEADER_TOPIC, type(header)), *channels, END]
    if memory is not None:
        writer = _begin(memory, out, opening, channels, limits)
        yield writer
        writer._finish()
        return
    refuse_overwrite(out, force)
    with claiming(out):
        refuse_overwrite(out, force)  # another run may have ended since
        path = partial_path(out) if out.exists() else out
        note_outputs(path)
        with _recording_to(path, opening, channels, limits) as writer:
            yield writer
        if path != out:
            try:
                move_over(path, out)
            except HeldOpenError:
                raise HeldOpenError(out, f"its new version is kept as {path.name}") from None


def partial_path(out: Path) -> Path:
    """Where a run goes until it may replace `out`: `best.mcap` gives `best.partial.mcap`.

    It replaces what an interrupted run left there, and no other file.
    """
    path = out.with_name(f"{out.stem}.partial{out.suffix}")
    return path if _is_cut_short(path) else free_name(path)


def _begin(
    file: BinaryIO,
    path: Path,
    opening: dict[str, bytes],
    channels: Sequence[Channel[Any]],
    limits: Limits,
) -> RecordingWriter:
    with naming_failures(path):
        writer = RecordingWriter(file, path, channels, limits)
    for topic, payload in opening.items():
        writer._append(topic, 0, payload)
        writer.flush()
    return writer


def _is_cut_short(path: Path) -> bool:
    magic = mcap.writer.MCAP0_MAGIC
    with suppress(OSError), path.open("rb") as file:
        opening = file.read(len(magic))
        file.seek(max(len(magic), path.stat().st_size - len(magic)))
        return magic.startswith(opening) and file.read() != magic
    return False


@contextmanager
def _recording_to(
    path: Path, opening: dict[str, bytes], channels: Sequence[Channel[Any]], limits: Limits
) -> Iterator[RecordingWriter]:
    file, has_header = path.open("wb"), False
    try:
        writer = _begin(file, path, opening, channels, limits)
        has_header = True
        try:
            yield writer
        except BaseException:
            with suppress(OSError, InputError):
                writer.flush()
            raise
        writer._finish()
        with naming_failures(path):
            file.flush()
            os.fsync(file.fileno())
    finally:
        # Only a write that has already failed can fail again here.
        with suppress(OSError):
            file.close()
        if not has_header:  # it would not open, and would stand in the next run's way
            remove(path)


def _encode(message: msgspec.Struct, path: Path, topic: str, time_s: float) -> bytes:
    payload = msgspec.json.encode(message)
    # JSON spells both None and NaN as null, while MessagePack keeps a float's bits. The two
    # searches spare nearly every message the slow walk.
    if (
        b"null" in payload
        and _NON_FINITE_IN_MSGPACK.search(msgspec.msgpack.encode(message))
        and (field := find_non_finite(msgspec.to_builtins(message)))
    ):
        place = f"{topic} at {time_s:g} s, {field.lstrip('.')}"
        raise InputError("cannot record a value that is not finite", path, place)
    return payload

"""Open a recording, whole or cut short, and stream its messages as structs."""

import io
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import MappingProxyType
from typing import Any, Generic, NamedTuple

import msgspec

from pilotlab import __version__
from pilotlab.blackbox.layout import (
    END,
    HEADER_TOPIC,
    LIMITS,
    NS_PER_S,
    PROVENANCE,
    Channel,
    Limits,
    T,
)
from pilotlab.blackbox.provenance import FORMAT_VERSION, Provenance
from pilotlab.blackbox.records import DamagedError, McapFile, RawMessage
from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.documents import MAX_VALUES, has_too_many_values
from pilotlab.files.inputs import note_inputs
from pilotlab.files.sharing import open_to_read

MCAP_START = b"\x89MCAP"  # the first bytes of a file of any MCAP version

Decode = Callable[[bytes], T]


class Message(NamedTuple, Generic[T]):
    topic: str
    time_s: float
    value: T


class _Version(msgspec.Struct):
    """The part of the provenance that every format version keeps."""

    format_version: int
    pilotlab: str


class Recording:
    """A recording in a file or in memory; `name` is what error messages call the latter.

    Opening reads the provenance alone, and refuses a recording that is not of `world`, if given.
    Each later call makes its own pass, so there is nothing to close.
    """

    def __init__(
        self,
        source: StrPath | bytes,
        *,
        world: str | None = None,
        name: str = "recording",
        limits: Limits = LIMITS,
    ) -> None:
        self.source = source if isinstance(source, bytes) else Path(source)
        if isinstance(self.source, Path):
            note_inputs(self.source)
        self._limits = limits
        self._cut: bool | None = None
        self.name: StrPath = name if isinstance(source, bytes) else source
        self.provenance = self._read_provenance()
        if world is not None and self.provenance.world != world:
            cause = f"is a {self.provenance.world} recording, not a {world} recording"
            raise InputError(cause, self.name)

    def header(self, struct: type[T]) -> T:
        """The world's own header."""
        payload = self._opening_message(1, HEADER_TOPIC)
        return self._decode(_decoder(struct), payload, HEADER_TOPIC, 0)

    def messages(
        self, *channels: Channel[T], decoders: Mapping[str, Decode[T]] = MappingProxyType({})
    ) -> Iterator[Message[T]]:
        """The messages of these channels, in the order written, up to the last whole chunk.

        Damage anywhere in the file raises `DamagedError` before the iteration ends. `decoders`
        has, by topic, what decodes a channel in place of its struct's own decoder.
        """
        decoders = {**{each.topic: _decoder(each.struct) for each in channels}, **decoders}
        for topic, time_ns, payload in self.payloads(*channels):
            value = self._decode(decoders[topic], payload, topic, time_ns)
            yield Message(topic, time_ns / NS_PER_S, value)

    def payloads(self, *channels: Channel[Any]) -> Iterator[RawMessage]:
        """As `messages`, but each is left as the text that the file holds."""
        topics, ended = {channel.topic for channel in channels}, False
        with self._open() as file:
            file.check_claimed_size()
            for count, message in enumerate(file.messages()):
                topic, time_ns, payload = message
                ended = topic == END.topic
                if ended:
                    end = self._decode(_decoder(END.struct), payload, topic, time_ns)
                    if end.messages != count:
                        cause = f"is damaged: it holds {count} of its {end.messages} messages"
                        raise DamagedError(cause, self.name)
                if topic in topics:
                    yield message
        self._cut = not (ended and file.closed_properly)

    def read(self, channel: Channel[T]) -> list[T]:
        """All values of one channel."""
        return [message.value for message in self.messages(channel)]

    @property
    def cut(self) -> bool:
        """Whether the file stops before the end of its run. Free after a full pass."""
        if self._cut is None:
            self.read(END)
        return bool(self._cut)

    @contextmanager
    def _open(self) -> Iterator[McapFile]:
        source = self.source
        try:
            with io.BytesIO(source) if isinstance(source, bytes) else open_to_read(source) as file:
                yield McapFile(file, self.name, self._limits)
        except OSError as error:
            raise InputError(f"cannot be read ({error.strerror or error})", self.name) from None

    def _read_provenance(self) -> Provenance:
        topic = PROVENANCE.topic
        payload = self._opening_message(0, topic)
        made_by = self._decode(_decoder(_Version), payload, topic, 0)
        if made_by.format_version > FORMAT_VERSION:
            raise InputError(
                f"has format version {made_by.format_version}, from pilotlab {made_by.pilotlab}; "
                f"pilotlab {__version__} reads up to version {FORMAT_VERSION}, so upgrade it",
                self.name,
            )
        return self._decode(_decoder(Provenance), payload, topic, 0)

    def _opening_message(self, position: int, expected_topic: str) -> bytes:
        with self._open() as file:
            for index, (topic, _, payload) in enumerate(file.messages()):
                if index == position:
                    if topic == expected_topic:
                        return payload
                    break
            else:
                if not file.closed_properly:
                    raise InputError("was cut before the end of its header", self.name)
        raise InputError(f"does not begin with a {expected_topic} message", self.name)

    def _decode(self, decode: Decode[T], payload: bytes, topic: str, time_ns: int) -> T:
        try:
            if not has_too_many_values(payload):
                return decode(payload)
            cause = f"holds more than the limit of {MAX_VALUES:,} values"
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            cause = f"invalid message: {error}"
        raise InputError(cause, self.name, f"{topic} at {time_ns / NS_PER_S:g} s")


def _decoder(struct: type[T]) -> Decode[T]:
    return msgspec.json.Decoder(struct).decode

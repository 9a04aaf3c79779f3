"""Open a shmup recording, and seek in it. This loads no compiled code."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from textwrap import shorten
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import zstandard
from msgspec.structs import replace
from numpy.typing import NDArray

from pilotlab.blackbox.layout import Channel
from pilotlab.blackbox.reader import Recording
from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.inputs import note_inputs
from pilotlab.shmup.pilot.config import FEATURELESS_VERSION, PILOT_VERSION
from pilotlab.shmup.pilot.decision import Decision
from pilotlab.shmup.play.messages import (
    AGENT,
    CHECKPOINTS,
    CLOSE_CALLS,
    FRAMES,
    GIVEN,
    MAX_CHECKPOINT_BYTES,
    MAX_EVENTS,
    MAX_FRAMES,
    MAX_STRETCH_FRAMES,
    SUMMARY,
    WORLD,
    CheckpointMessage,
    CloseCall,
    CloseCalls,
    Emulated,
    FrameMessage,
    GameEvent,
    Given,
    Header,
    Summary,
)
from pilotlab.shmup.play.screens import Screens
from pilotlab.shmup.play.tables import LAST_BLOCK, Codec, unpacker
from pilotlab.shmup.rules.copying import copy_table
from pilotlab.shmup.rules.observation import (
    MAX_INPUT_DELAY,
    MAX_ROWS,
    MAX_SCRIPT_WORDS,
    Body,
    Observation,
    Row,
    Status,
)
from pilotlab.shmup.rules.traits import Detail, Traits

_MODE_SEARCH_FRAMES = 32
_SHOWN_FRAMES = 6
_MAX_TILE_BITS = 30


class Frame(NamedTuple):
    message: FrameMessage
    observation: Observation
    decision: Any  # a table of one Decision; None for a pilot that does not plan


class Checkpoint(NamedTuple):
    frame: int
    pilot: bytes
    game: bytes | None


class Codecs(NamedTuple):
    status: Codec
    body: Codec
    row: Codec
    decision: Codec
    traits: Codec
    detail: Codec


class ShmupRecording:
    """A recorded flight, from `open_shmup`. A notebook shows six of its frames.

    Frames keep the numbers that they had in the game. Threads may share one of these.

    `messages` holds every frame's scalars and events; tables are unpacked only when asked for.
    """

    def __init__(self, file: Recording) -> None:
        self.source = file.source  # its file, or its bytes
        self.name, self.provenance = file.name, file.provenance
        self.header = _with_its_architecture(file.header(Header))
        self.first_frame = self.header.first_frame
        self.messages: list[FrameMessage] = []
        self.summary: Summary | None = None
        self.close_calls: tuple[CloseCall, ...] = ()  # of a playtest, the tightest first
        self._checkpoints: dict[int, CheckpointMessage] = {}
        self._terrain_changes: list[int] = []
        self._script_changes: list[int] = []
        layouts = self.header.layouts
        try:
            self.codecs = Codecs(
                Codec(Status, layouts.status),
                Codec(Body, layouts.body),
                Codec(Row, layouts.row),
                Codec(Decision, layouts.decision),
                Codec(Traits, layouts.traits),
                Codec(Detail, layouts.detail),
            )
        except ValueError as error:
            raise InputError(f"has a bad layout: {error}", self.name, "header") from None
        self._file = file
        self._read(file)
        self.last_frame = self.first_frame + len(self.messages) - 1
        self.checkpoint_frames = [frame for frame in self._checkpoints if frame <= self.last_frame]
        self.cut = file.cut
        self.cut_note = (
            f"The recording was cut short after frame {self.last_frame}." if self.cut else None
        )

    def __repr__(self) -> str:
        game, pilot = shorten(self.header.game.title, 80), self.header.pilot.name
        frames = f"frames {self.first_frame:,} to {self.last_frame:,}{', cut short' * self.cut}"
        return f"<ShmupRecording of {game}: {pilot} pilot, {frames}>"

    def _repr_png_(self) -> bytes:
        from pilotlab.core.video import encode_png
        from pilotlab.shmup.play.picture.painter import contact_sheet

        places = np.linspace(0, len(self.messages), 2 * _SHOWN_FRAMES + 1)[1::2]
        numbers = np.unique(self.first_frame + places.astype(int)).tolist()
        frames = [(self.frame(n).observation, self.level_at(n), f"frame {n:,}") for n in numbers]
        return encode_png(contact_sheet(frames))

    @property
    def other_pilot_version(self) -> str | None:
        """A sentence for people, if its pilot's checkpoints and decisions no longer apply."""
        theirs = self.header.pilot_version
        if theirs in (PILOT_VERSION, FEATURELESS_VERSION):
            return None
        return (
            f"Its {self.header.pilot.name} pilot was {f'version {theirs}' if theirs else 'older'},"
            f" and this pilotlab has version {PILOT_VERSION}, which decides differently."
        )

    @property
    def prediction_reuse(self) -> bool | None:
        """As recorded: in the settings, or else in the first decisions. None where unknown."""
        if planner := self.header.pilot.planner:
            return planner.prediction_reuse
        for message in self.messages[:_MODE_SEARCH_FRAMES]:
            if message.work and message.work.prediction_reuse is not None:
                return bool(message.work.prediction_reuse)
        return None

    @cached_property
    def events(self) -> list[tuple[int, GameEvent]]:
        return [(message.frame, event) for message in self.messages for event in message.events]

    def level_at(self, frame: int) -> int:
        """An index into the campaign's levels."""
        return self.header.first_level + bisect_right(self._level_starts, frame)

    def message(self, frame: int) -> FrameMessage:
        self.require_frame(frame)
        return self.messages[frame - self.first_frame]

    def frame(self, frame: int) -> Frame:
        return next(self.frames(frame, frame))

    def frames(self, first: int | None = None, last: int | None = None) -> Iterator[Frame]:
        """From `first` to `last`, both included. Each has arrays of its own, fit for kernels."""
        first, last = self.span(first, last)
        for number, message, data in self._pieces(first, last):
            if number == first or message.terrain is not None:
                terrain = self._terrain_at(number)
            if number == first or message.scripts is not None:
                scripts = self._scripts_at(number)
            yield self._decode(message, data, terrain, scripts)

    @cached_property
    def screens(self) -> Screens | None:
        """What it keeps of an emulator, if its game ran in one."""
        if not isinstance(self.header.game, Emulated):
            return None
        return Screens(self._file, self.checkpoint_frames, self.last_frame)

    def game_picture(self, frame: int) -> NDArray[np.uint8]:
        """An emulated game's own picture at a frame, as rows of RGB."""
        if self.screens is None:
            raise InputError("holds no pictures, since its game ran in no emulator", self.name)
        return next(self.screens.since(self.require_frame(frame))).picture

    def given(self) -> Iterator[Given]:
        """A Gymnasium agent's own observations. They can be large, so each call reads the file."""
        earliest = self.first_frame
        for _, _, given in self._file.messages(GIVEN) if self.header.pilot.name == AGENT else ():
            if given.frame < earliest:
                raise self.wrong(given.frame, "the agent's observations are out of order")
            earliest = given.frame + 1
            yield given

    def checkpoint(self, frame: int) -> Checkpoint:
        """The last one at or before a frame."""
        found = self._checkpoints[_latest(self.checkpoint_frames, self.require_frame(frame))]
        pilot = self._unpack(found.pilot, MAX_CHECKPOINT_BYTES, found.frame)
        game = found.game and self._unpack(found.game, MAX_CHECKPOINT_BYTES, found.frame)
        return Checkpoint(found.frame, pilot, game)

    def span(self, first: int | None, last: int | None) -> tuple[int, int]:
        """Check a range of frames; an end that is not given is the recording's own."""
        first = self.require_frame(self.first_frame if first is None else first)
        last = self.require_frame(self.last_frame if last is None else last)
        if first > last:
            raise InputError(f"the first frame, {first}, comes after the last, {last}")
        return first, last

    def require_frame(self, frame: int) -> int:
        if not self.first_frame <= frame <= self.last_frame:
            cause = f"has no frame {frame}; it holds {self.first_frame} to {self.last_frame}"
            raise InputError(cause, self.name)
        return frame

    def wrong(self, frame: int, cause: str) -> InputError:
        return InputError(cause, self.name, f"frame {frame}")

    @cached_property
    def _level_starts(self) -> list[int]:
        return [frame + 1 for frame, event in self.events if event.what == "level_end"]

    def _read(self, file: Recording) -> None:
        due, checkpoint, events = self.first_frame, None, 0
        channels: tuple[Channel[Any], ...] = (FRAMES, CHECKPOINTS, SUMMARY, CLOSE_CALLS)
        for _, _, value in file.messages(*channels):
            if isinstance(value, Summary):
                self.summary = value
            elif isinstance(value, CloseCalls):
                self.close_calls = value.calls
            elif value.frame != due:
                raise self.wrong(due, "its frames are not numbered in turn")
            elif isinstance(value, CheckpointMessage):
                self._checkpoints[due], checkpoint = value, due
            elif checkpoint is None or due - checkpoint >= MAX_STRETCH_FRAMES:
                raise self.wrong(due, "no checkpoint comes before it")
            elif len(self.messages) >= MAX_FRAMES:
                raise InputError(f"holds more than the limit of {MAX_FRAMES:,} frames", self.name)
            elif (events := events + len(value.events)) > MAX_EVENTS:
                raise InputError(f"holds more than the limit of {MAX_EVENTS:,} events", self.name)
            else:
                self.messages.append(value)
                if value.terrain is not None:
                    self._terrain_changes.append(due)
                if value.scripts is not None:
                    self._script_changes.append(due)
                due += 1
        if not self.messages:
            raise InputError("holds no frame; it was cut before its first", self.name)
        if self.messages[0].terrain is None or self.messages[0].scripts is None:
            raise self.wrong(self.first_frame, "it lacks the terrain or the scripts")

    def _pieces(self, first: int, last: int) -> Iterator[tuple[int, FrameMessage, bytes]]:
        starts = self.checkpoint_frames
        for index in range(bisect_right(starts, first) - 1, bisect_right(starts, last)):
            end = min(starts[index + 1] if index + 1 < len(starts) else last + 1, last + 1)
            stretch = self.messages[starts[index] - self.first_frame : end - self.first_frame]
            stream = unpacker(b"".join(message.tables for message in stretch) + LAST_BLOCK)
            for message in stretch:
                size = sum(size for _, size in self._parts(message))
                data = self._take(stream, size, message.frame)
                if len(data) != size:
                    raise self.wrong(message.frame, "its tables are too short")
                if message.frame >= first:
                    yield message.frame, message, data

    def _parts(self, message: FrameMessage) -> Iterator[tuple[str, int]]:
        """The name of the codec, and the bytes, of each table that a frame holds."""
        yield "status", self.codecs.status.size
        yield "body", self.codecs.body.size * message.bodies
        if message.decision:
            yield "decision", self.codecs.decision.size
        if message.has_traits:
            yield "traits", self.codecs.traits.size
        if message.has_details:
            yield "detail", self.codecs.detail.size * message.bodies

    def _decode(self, message: FrameMessage, data: bytes, terrain: Any, scripts: Any) -> Frame:
        tables, start = {}, 0
        for name, size in self._parts(message):
            tables[name] = getattr(self.codecs, name).decode(data[start : start + size])
            start += size
        observation = Observation(
            tables["status"],
            tables["body"],
            copy_table(terrain),
            scripts.copy(),
            tables.get("traits"),
            tables.get("detail"),
        )
        if fault := observation_fault(observation):
            raise self.wrong(message.frame, fault)
        return Frame(message, observation, tables.get("decision"))

    def _terrain_at(self, frame: int) -> Any:
        message, codec = self.message(_latest(self._terrain_changes, frame)), self.codecs.row
        return codec.decode(self._items(message.terrain, codec.size, MAX_ROWS, message.frame))

    def _scripts_at(self, frame: int) -> Any:
        message = self.message(_latest(self._script_changes, frame))
        words = self._items(message.scripts, 4, MAX_SCRIPT_WORDS, message.frame)
        return np.frombuffer(words, "<i4")

    def _items(self, packed: bytes | None, size: int, most: int, frame: int) -> bytes:
        data = self._unpack(packed or b"", size * most, frame)
        if len(data) % size:
            raise self.wrong(frame, "a table ends within a row")
        return data

    def _unpack(self, packed: bytes, limit_bytes: int, frame: int) -> bytes:
        data = self._take(unpacker(packed), limit_bytes + 1, frame)
        if len(data) > limit_bytes:
            raise self.wrong(frame, f"it unpacks to more than the limit of {limit_bytes:,} bytes")
        return data

    def _take(self, stream: zstandard.ZstdDecompressionReader, size: int, frame: int) -> bytes:
        try:
            return stream.read(size)
        except zstandard.ZstdError:
            raise self.wrong(frame, "it cannot be unpacked") from None


def _with_its_architecture(header: Header) -> Header:
    """The settings of the pilot from before there were features do not say that it had none."""
    if header.pilot_version != FEATURELESS_VERSION or header.pilot.planner is None:
        return header
    planner = replace(header.pilot.planner, architecture=())
    return replace(header, pilot=replace(header.pilot, planner=planner))


def observation_fault(observation: Any) -> str | None:
    """Why an observation may be neither recorded nor given to a pilot, if so."""
    setup, ids = observation.status["setup"], observation.bodies["id"]
    if len(observation.terrain) > MAX_ROWS or len(observation.scripts) > MAX_SCRIPT_WORDS:
        return f"it has more than {MAX_ROWS:,} rows or {MAX_SCRIPT_WORDS:,} script words"
    if not 0 <= setup["tile_bits"].item() <= _MAX_TILE_BITS:
        return "its tile size is impossible"
    if not 0 <= setup["input_delay"].item() <= MAX_INPUT_DELAY:
        return f"its input delay is not between 0 and {MAX_INPUT_DELAY}"
    if len(ids) and (ids[0] <= 0 or (ids[1:] <= ids[:-1]).any()):
        return "its bodies' ids are not positive and rising"
    return None


class Flight(Summary, frozen=True, kw_only=True, dict=True):
    """How a flight ended: `cleared`, `frames`, `lives_lost`, `damage`, `pickups` and `score`.

    Its `recording` holds every frame, whether or not a file was written.
    """

    source: Path | bytes  # of the recording
    note: str | None = None

    def __repr__(self) -> str:
        return f"<Flight: {self.in_words()}>"

    def _repr_png_(self) -> bytes:
        return self.recording._repr_png_()

    @cached_property
    def recording(self) -> ShmupRecording:
        return open_shmup(self.source)

    @property
    def summary(self) -> Summary:
        return Summary(**{name: getattr(self, name) for name in Summary.__struct_fields__})


Source: TypeAlias = ShmupRecording | Flight | StrPath | bytes


def open_shmup(source: Source, *, name: str = "recording") -> ShmupRecording:
    """Open a recording: a file, a flight, or a file's bytes, which messages then call `name`."""
    if isinstance(source, Flight):
        source = source.recording
    if not isinstance(source, ShmupRecording):
        return ShmupRecording(Recording(source, world=WORLD, name=name))
    if isinstance(source.source, Path):
        note_inputs(source.source)
    return source


def _latest(frames: list[int], frame: int) -> int:
    return frames[bisect_right(frames, frame) - 1]

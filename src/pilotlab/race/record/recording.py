"""Open a race recording of any kind. That starts no simulation and does not load Numba."""

import codecs
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from pilotlab.blackbox.bulk import collector_paused
from pilotlab.blackbox.layout import Channel, in_mib
from pilotlab.blackbox.reader import MCAP_START, Recording
from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.folder import read_result
from pilotlab.files.reading import read_bytes
from pilotlab.race.record.altd.log import GameLog, on_its_track
from pilotlab.race.record.columns import Columns, log_arrays, log_columns
from pilotlab.race.record.exchange import decode_log
from pilotlab.race.record.logs import (
    LOG_CHANNELS,
    LOG_LIMITS,
    MAX_BYTES,
    MAX_NUMBERS,
    MCAP_LIMITS,
    SAMPLES,
    SUMMARY,
    WORLD,
    CarLog,
    DriveLog,
    Header,
    Log,
    sample_numbers,
)
from pilotlab.race.record.samples import Sample, SharingDecoder, Summary
from pilotlab.race.record.validate import check_log, check_selection, checked_parts, restated
from pilotlab.race.run_files import RECORDING_FILE, TRAINING
from pilotlab.race.sim.policy import Policy
from pilotlab.race.track.altd.saved import tracks_beside
from pilotlab.race.track.model import Track

_PART_SAMPLES = 128  # which stay in the processor's cache while they are worked on


class RaceRecording:
    """A drive's black box. What a file says of itself is its own claim until it is verified.

    `columns` has an array for each column of the CSV export, such as `x_m` and `speed_mps`.
    `summary` tells how the drive ended, if that was recorded, and `log` holds everything.
    """

    def __init__(
        self,
        name: str,
        container: Literal["mcap", "json", "memory"],
        log: Log | bytes,
        summary: Summary | None = None,
    ) -> None:
        self.name, self.container, self._log = name, container, log
        self.summary = log.summary if isinstance(log, DriveLog) else summary
        self._passed: tuple[Log, int] | None = None  # the last of its parts, and all their samples

    @property
    def log(self) -> Log:
        """An MCAP file that was just written stays packed until its samples are wanted."""
        if isinstance(self._log, bytes):
            self._log = _joined(self.parts())
        return self._log

    def parts(self, *, ending_first: bool = False) -> Iterator[Log]:
        """The log in one or more parts, so that a packed drive never fills the memory.

        Each has the header and the next samples. `summary` and `cut` are only right in the last,
        unless `ending_first` spends a pass on them.
        """
        if not isinstance(self._log, bytes):
            yield self._log
            return
        count = 0
        for part in checked_parts(_read_mcap(self._log, self.name, ending_first), self.name):
            count += len(part.frames)
            yield part
        self._passed = part, count
        self.summary = part.summary if isinstance(part, DriveLog) else None

    @property
    def packed(self) -> Recording | None:
        """A drive's MCAP file, while its samples have not been decoded."""
        if not isinstance(self._log, bytes):
            return None
        return Recording(self._log, name=self.name, limits=MCAP_LIMITS)

    @property
    def samples(self) -> int:
        return self._ending[1]

    @property
    def _ending(self) -> tuple[Log, int]:
        return self._passed or (self.log, len(self.log.frames))

    @cached_property
    def values(self) -> Columns:
        """The columns as plain Python values."""
        return log_columns(self.log)

    @cached_property
    def columns(self) -> dict[str, NDArray[Any]]:
        """A value that was not recorded is None, and a column of nothing else is left out."""
        with collector_paused():
            return log_arrays(self.log)

    @property
    def lap_s(self) -> float | None:
        """The first lap, from a standing start."""
        return self.summary.lap_s if self.summary else None

    def __repr__(self) -> str:
        return f"<RaceRecording {self.name!r}: {self._outline()}>"

    def _repr_png_(self) -> bytes:
        from pilotlab.race.track.picture import line_png

        columns = self.columns
        points = np.column_stack([columns["x_m"], columns["y_m"]])
        speeds = None
        if "vx_mps" in columns:
            speeds = np.hypot(*np.array([columns["vx_mps"], columns["vy_mps"]], float))
            speeds = np.nan_to_num(speeds)
        return line_png(f"{self.name}: {self._outline()}", self.log.track, points, speeds)

    def _outline(self) -> str:
        if not (end := self.summary):
            return f"{self.samples:,} samples"
        lap = f"first lap {end.lap_s:.3f} s" if end.lap_s else "no complete lap"
        return f"{end.samples:,} samples, {lap}, {end.contacts:,} contacts, {end.status}"

    @property
    def cut(self) -> bool:
        log = self._ending[0]
        return isinstance(log, DriveLog | CarLog) and log.cut

    @property
    def cut_note(self) -> str | None:
        """A sentence for people, if the recording was cut short."""
        log = self._ending[0]
        if isinstance(log, CarLog) and log.cut:
            return f"The log was cut short; it holds the first {log.frames[-1].time_s:.1f} s."
        if not (isinstance(log, DriveLog) and log.cut):
            return None
        return (
            f"The recording was cut short; it holds the samples up to tick {log.frames[-1].tick}."
        )


def open_race(
    source: StrPath | bytes,
    *,
    name: str = "recording",
    track: Track | None = None,
    policy: Policy | None = None,
    nearby: Iterable[Path] = (),
) -> RaceRecording:
    """Open an MCAP or exchange file, its bytes (then called `name`), or a training folder.

    With a `track` or a `policy`, a recording of another one is refused. A replay of AI Learns To
    Drive gets its track if that lies beside its file, or is among `nearby`.
    """
    recording = skim_race(source, name=name, nearby=nearby)
    check_selection(recording.log, recording.name, track, policy)
    return recording


def skim_race(
    source: StrPath | bytes,
    *,
    name: str = "recording",
    nearby: Iterable[Path] = (),
) -> RaceRecording:
    """As `open_race`, but an MCAP file stays packed, and its faults show when it is read."""
    if not isinstance(source, bytes):
        if (path := Path(source)).is_dir():
            read_result(path, TRAINING)
            path /= RECORDING_FILE
            if not path.exists():
                cause = "is not the folder of a finished training run or of a film"
                raise InputError(f"{cause}; name a recording's file", source)
        name, source = str(path), read_bytes(path, MAX_BYTES)
        nearby = chain(nearby, tracks_beside(path))
    elif len(source) > MAX_BYTES:
        raise InputError(f"is larger than the limit of {in_mib(MAX_BYTES)}", name)
    if source.startswith(MCAP_START):
        return RaceRecording(name, "mcap", source)
    if not source[:1024].removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{"):
        raise InputError("is not a recording: an MCAP file, or a JSON object in UTF-8", name)
    with _restating():
        log = decode_log(source, name)
    check_log(log, name)
    return RaceRecording(
        name, "json", on_its_track(log, nearby) if isinstance(log, GameLog) else log
    )


@contextmanager
def _restating() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise restated(error) from None


class _Versioned(msgspec.Struct):
    """Only the header of a real car's log names its version."""

    version: int | None = None


def _read_mcap(data: bytes, name: str, ending_first: bool) -> Iterator[Log]:
    with _restating():
        file = Recording(data, world=WORLD, name=name, limits=MCAP_LIMITS)
        if file.header(_Versioned).version is None:
            yield from _read_drive(file, ending_first)
        else:
            yield _read_car_log(Recording(data, name=name, limits=LOG_LIMITS))


def _read_drive(file: Recording, ending_first: bool) -> Iterator[DriveLog]:
    header = msgspec.structs.asdict(file.header(Header))
    log = DriveLog(**header, provenance=file.provenance, frames=())
    if ending_first:
        log = replace(log, summary=[None, *file.read(SUMMARY)][-1], cut=file.cut)
    samples: list[Sample] = []
    numbers = 0
    channels: list[Channel[Any]] = [SAMPLES, SUMMARY]
    are_held = (log.every or 1) < (log.decision_interval or 1)
    decoders = {SAMPLES.topic: SharingDecoder().decode} if are_held else {}
    for _, _, value in file.messages(*channels, decoders=decoders):
        if isinstance(value, Summary):
            log = replace(log, summary=value)
            continue
        if len(samples) == _PART_SAMPLES:
            yield replace(log, frames=tuple(samples))
            samples.clear()
        if not samples or value.decision is not samples[-1].decision or value.traffic:
            each = _numbers_in(value)
        samples.append(value)
        numbers += each
        if numbers > MAX_NUMBERS:
            raise InputError(f"holds more than the limit of {MAX_NUMBERS:,} numbers", file.name)
    if file.cut and not samples:
        raise InputError("missing samples: it was cut short before its first", file.name)
    yield replace(log, cut=file.cut, frames=tuple(samples))


def _joined(parts: Iterable[Log]) -> Log:
    *earlier, last = parts
    frames = chain.from_iterable(part.frames for part in (*earlier, last))
    return replace(last, frames=tuple(frames)) if earlier else last


def _read_car_log(file: Recording) -> CarLog:
    header = file.header(CarLog)
    found: dict[str, list[Any]] = {channel.topic: [] for channel in LOG_CHANNELS.values()}
    for topic, _, value in file.messages(*LOG_CHANNELS.values()):
        found[topic].append(value)
    lists = {key: tuple(found[channel.topic]) for key, channel in LOG_CHANNELS.items()}
    breaks = tuple(b for b in header.breaks if not file.cut or b.frame < len(lists["frames"]))
    return replace(header, cut=header.cut or file.cut, breaks=breaks, **lists)


def _numbers_in(sample: Sample) -> int:
    decision, hits = sample.decision, sample.decision.rays
    units = len(decision.inputs) + len(decision.activations or ()) + len(decision.outputs or ())
    units += len(decision.observation or ())
    rays = max(len(hits.distance_m), len(hits.x_m), len(hits.y_m)) if hits else 0
    return sample_numbers(units, rays, len(sample.traffic.bodies) if sample.traffic else 0)

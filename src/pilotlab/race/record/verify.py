"""Re-run a recording from its own header, and compare every recorded value."""

from collections import deque
from collections.abc import Sequence
from itertools import chain

import msgspec

from pilotlab.blackbox.bulk import collector_paused
from pilotlab.blackbox.layout import Channel, T
from pilotlab.blackbox.reader import Recording
from pilotlab.blackbox.verification import (
    Difference,
    Found,
    Verification,
    differences,
    first_difference,
)
from pilotlab.core.errors import InputError, UnavailableError
from pilotlab.files import StrPath
from pilotlab.race.record.altd.log import GameLog
from pilotlab.race.record.columns import sample_columns
from pilotlab.race.record.logs import (
    MAX_TICKS,
    SAMPLES,
    SUMMARY,
    CarLog,
    DriveLog,
    Header,
    Log,
    agent_layout,
    most_samples,
)
from pilotlab.race.record.recording import RaceRecording
from pilotlab.race.record.sampler import BATCH, Sampler, as_agent_sample, summarise
from pilotlab.race.record.samples import Sample, Summary
from pilotlab.race.sim.drive import AgentDrive, Drive, join_traffic, line_up
from pilotlab.race.sim.layout import Layout
from pilotlab.race.sim.rules import RULES_VERSION


def verify_race(recording: RaceRecording) -> Verification[Summary]:
    """Raises `UnavailableError` if the recording does not hold what a re-run needs."""
    parts = recording.parts()
    try:
        first = _simulated(next(parts), recording.name)
        if (file := recording.packed) and (summary := _recorded_again(first, file)):
            return _verification(first, summary, None, False)
        rerun = _Rerun(first, recording.name)
        with collector_paused():
            for part in chain([first], parts):
                rerun.follow(part)
    except UnavailableError:
        deque(parts, 0)  # a fault of the file comes first
        raise
    log, summary = rerun.log, summarise(rerun.drive, recording.samples)
    difference = rerun.difference
    if difference is None and log.summary is not None:
        difference = first_difference(
            differences("summary", log.summary, summary), tick=summary.ticks
        )
    remarks = recording.cut_note, _agent_note(log, rerun.has_observations)
    return _verification(log, summary, difference, log.cut, remarks)


def _verification(
    log: DriveLog,
    summary: Summary,
    difference: Difference | None,
    cut: bool,
    remarks: tuple[str | None, ...] = (),
) -> Verification[Summary]:
    return Verification(
        first_difference=difference,
        rerun=summary,
        cut=cut,
        rules_version=RULES_VERSION,
        recorded_rules_version=log.provenance.rules_version if log.provenance else None,
        remarks=remarks,
    )


def _recorded_again(log: DriveLog, file: Recording) -> Summary | None:
    """The summary, if recording the drive again gives the whole file's messages, byte for byte.

    They are then valid and true without being decoded. Any other file is judged value by value.
    `log` is its first part, whose checks show that the header suits such samples.
    """
    if not (log.track and log.policy and log.every and log.max_ticks):
        return None
    drive, layout = _lined_up(log, file.name)
    assert isinstance(drive, Drive)
    encoder, buffer, found = msgspec.json.Encoder(), bytearray(), file.payloads(SAMPLES, SUMMARY)

    def come_next(channel: Channel[T], values: list[T]) -> bool:
        for value in values:
            topic, _, text = next(found, ("", 0, b""))
            encoder.encode_into(value, buffer)
            if buffer != text or topic != channel.topic:
                return False
        return True

    # A decision that several samples hold is spelled once.
    sampler = Sampler(drive, log.track.origin, layout, lambda it: msgspec.Raw(encoder.encode(it)))
    count, room = 0, most_samples(layout, log.traffic.bodies if log.traffic else 0)
    with collector_paused():
        for samples in sampler.record(drive, log.every, min(log.max_ticks, MAX_TICKS)):
            count += len(samples)
            if count > room or not come_next(SAMPLES, samples):
                return None
    summary = summarise(drive, count)
    return summary if come_next(SUMMARY, [summary]) and not any(found) and not file.cut else None


class _Rerun:
    """Drives on through one part of a recording after another, also after a difference."""

    def __init__(self, log: DriveLog, name: str) -> None:
        self.log, self._name = log, name
        self.drive, layout = _lined_up(log, name)
        assert log.track is not None
        self._sampler = Sampler(self.drive, log.track.origin, layout)
        self._header = msgspec.structs.replace(log, hidden_layers=layout.hidden_layers)
        self.difference: Difference | None = None
        self.has_observations = False

    def follow(self, part: Log) -> None:
        log = self.log = _simulated(part, self._name)
        if log.car:
            decisions = [frame.decision for frame in log.frames]
            if any(decision.outputs is None for decision in decisions):
                cause = "lacks its agent's outputs, so cannot be re-run"
                raise UnavailableError(f"{self._name}: {cause}")
            self.has_observations |= any(each.observation is not None for each in decisions)
        if log.frames[-1].tick > MAX_TICKS:
            raise InputError(f"is longer than the limit of {MAX_TICKS:,} ticks", self._name)
        for first in range(0, len(log.frames), BATCH):
            recorded = log.frames[first : first + BATCH]
            reruns = self._again(recorded)
            self.difference = self.difference or self._first_difference(recorded, reruns)

    def _again(self, samples: Sequence[Sample]) -> list[Sample]:
        drive, sampler = self.drive, self._sampler
        if isinstance(drive, Drive):
            return sampler.stop_at(drive, [sample.tick for sample in samples])
        for sample in samples:
            drive.command(sample.decision.outputs or (), sample.tick - drive.tick)
            sampler.mark()
        observations = (sample.decision.observation for sample in samples)
        return list(map(as_agent_sample, sampler.take(), observations))

    def _first_difference(
        self, samples: Sequence[Sample], reruns: list[Sample]
    ) -> Difference | None:
        for recorded, rerun in zip(samples, reruns, strict=True):
            if recorded != rerun:
                found = _differences(self._header, recorded, rerun)
                if difference := first_difference(found, tick=recorded.tick):
                    return difference
        return None


def _simulated(log: Log, name: str) -> DriveLog:
    if isinstance(log, CarLog | GameLog):
        origin = "logged by a car" if isinstance(log, CarLog) else "driven in AI Learns To Drive"
        cause = f"was {origin}, not simulated here, so it cannot be re-run"
        raise UnavailableError(f"{name}: {cause}")
    if not isinstance(log, DriveLog):
        raise UnavailableError(f"{name}: holds poses only, so it cannot be re-run")
    return log


def _lined_up(log: DriveLog, name: StrPath) -> tuple[Drive | AgentDrive, Layout]:
    track, policy = log.track, log.policy
    car = policy.car if policy else log.car
    if track is None or car is None:
        held = {"track": track, "policy": car}
        lacks = " and no ".join(key for key, value in held.items() if value is None)
        raise UnavailableError(f"{name}: holds no {lacks}, so it cannot be re-run")
    layout = policy.layout if policy else agent_layout(log)
    try:
        model, start, key = line_up(track, car, layout, log.limits, log.rewards, log.start_station)
        model, bodies = join_traffic(model, start, track, car, log.traffic)
    except InputError as error:
        raise InputError(f"cannot be re-run: {error}", name) from None
    drive = (
        Drive(model, policy.genome(), start, key, bodies)
        if policy
        else AgentDrive(model, start, key, bodies)
    )
    return drive, layout


def _differences(header: Header, recorded: Sample, rerun: Sample) -> Found:
    """By the columns of the CSV export. What the file leaves out is no claim."""
    truth = sample_columns(header, [rerun])
    for field, (claimed,) in sample_columns(header, [recorded]).items():
        yield from differences(field, claimed, *truth.get(field, [None]))


def _agent_note(log: DriveLog, has_observations: bool) -> str | None:
    if log.car is None:
        return None
    note = "An outside agent drove, so the re-run repeats its recorded actions."
    if has_observations:
        note += " It confirms the sensors' inputs, but not the observations made from them."
    return note

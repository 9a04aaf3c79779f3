"""Re-run a recording from its own header, and compare every recorded value."""

from collections import deque
from collections.abc import Iterator
from itertools import chain

import msgspec

from pilotlab.blackbox.verification import (
    Difference,
    Found,
    Verification,
    differences,
    first_difference,
)
from pilotlab.core.errors import InputError, UnavailableError
from pilotlab.race.record.altd.log import GameLog
from pilotlab.race.record.columns import sample_columns
from pilotlab.race.record.logs import MAX_TICKS, CarLog, DriveLog, Header, Log, agent_layout
from pilotlab.race.record.recording import RaceRecording
from pilotlab.race.record.sampler import Sampler, as_agent_sample, summarise
from pilotlab.race.record.samples import Sample, Summary
from pilotlab.race.sim.drive import AgentDrive, Drive, join_traffic, line_up
from pilotlab.race.sim.rules import RULES_VERSION


def verify_race(recording: RaceRecording) -> Verification[Summary]:
    """Raises `UnavailableError` if the recording does not hold what a re-run needs."""
    parts = recording.parts()
    try:
        rerun = _Rerun(first := next(parts), recording.name)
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
    return Verification(
        first_difference=difference,
        rerun=summary,
        cut=log.cut,
        rules_version=RULES_VERSION,
        recorded_rules_version=log.provenance.rules_version if log.provenance else None,
        remarks=(recording.cut_note, _agent_note(log, rerun.has_observations)),
    )


class _Rerun:
    """Drives on through one part of a recording after another, also after a difference."""

    def __init__(self, log: Log, name: str) -> None:
        self.log, self._name = _simulated(log, name), name
        self.drive, self._sampler, self._header = _lined_up(self.log, name)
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
        moments = _moments(self.drive, log)
        self.difference = self.difference or self._first_difference(moments)
        deque(moments, 0)

    def _first_difference(self, moments: Iterator[None]) -> Difference | None:
        reruns, is_agents = chain.from_iterable(self._sampler.follow(moments)), bool(self.log.car)
        for recorded, rerun in zip(self.log.frames, reruns, strict=True):
            truth = as_agent_sample(rerun, recorded.decision.observation) if is_agents else rerun
            if recorded != truth:
                found = _differences(self._header, recorded, truth)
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


def _lined_up(log: DriveLog, name: str) -> tuple[Drive | AgentDrive, Sampler, Header]:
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
    header = msgspec.structs.replace(log, hidden_layers=layout.hidden_layers)
    return drive, Sampler(drive, track.origin, layout), header


def _moments(drive: Drive | AgentDrive, log: DriveLog) -> Iterator[None]:
    for recorded in log.frames:
        if isinstance(drive, AgentDrive):
            drive.command(recorded.decision.outputs or (), recorded.tick - drive.tick)
        else:
            drive.advance(recorded.tick - drive.tick)
        yield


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

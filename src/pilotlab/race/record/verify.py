"""Re-run a recording from its own header, and compare every recorded value."""

from collections import deque
from collections.abc import Iterator
from itertools import chain

import msgspec

from pilotlab.blackbox.verification import Found, Verification, differences, first_difference
from pilotlab.core.errors import InputError, UnavailableError
from pilotlab.race.record.altd.log import GameLog
from pilotlab.race.record.columns import sample_columns
from pilotlab.race.record.logs import MAX_TICKS, CarLog, DriveLog, Header, agent_layout
from pilotlab.race.record.recording import RaceRecording
from pilotlab.race.record.sampler import Sampler, as_agent_sample, summarise
from pilotlab.race.record.samples import Sample, Summary
from pilotlab.race.sim.drive import AgentDrive, Drive, join_traffic, line_up
from pilotlab.race.sim.rules import RULES_VERSION


def verify_race(recording: RaceRecording) -> Verification[Summary]:
    """Raises `UnavailableError` if the recording does not hold what a re-run needs."""
    log = recording.log
    if isinstance(log, CarLog | GameLog):
        origin = "logged by a car" if isinstance(log, CarLog) else "driven in AI Learns To Drive"
        cause = f"was {origin}, not simulated here, so it cannot be re-run"
        raise UnavailableError(f"{recording.name}: {cause}")
    if not isinstance(log, DriveLog):
        raise UnavailableError(f"{recording.name}: holds poses only, so it cannot be re-run")
    track, policy = log.track, log.policy
    car = policy.car if policy else log.car
    if track is None or car is None:
        held = {"track": track, "policy": car}
        lacks = " and no ".join(key for key, value in held.items() if value is None)
        raise UnavailableError(f"{recording.name}: holds no {lacks}, so it cannot be re-run")
    if log.car and any(frame.decision.outputs is None for frame in log.frames):
        raise UnavailableError(f"{recording.name}: lacks its agent's outputs, so cannot be re-run")
    if log.frames[-1].tick > MAX_TICKS:
        raise InputError(f"is longer than the limit of {MAX_TICKS:,} ticks", recording.name)
    layout = policy.layout if policy else agent_layout(log)
    try:
        model, start, key = line_up(track, car, layout, log.limits, log.rewards, log.start_station)
        model, bodies = join_traffic(model, start, track, car, log.traffic)
    except InputError as error:
        raise InputError(f"cannot be re-run: {error}", recording.name) from None
    drive = (
        Drive(model, policy.genome(), start, key, bodies)
        if policy
        else AgentDrive(model, start, key, bodies)
    )
    header = msgspec.structs.replace(log, hidden_layers=layout.hidden_layers)
    moments = _moments(drive, log)
    reruns = chain.from_iterable(Sampler(drive, track.origin, layout).follow(moments))
    difference = None
    for recorded, rerun in zip(log.frames, reruns, strict=True):
        truth = as_agent_sample(rerun, recorded.decision.observation) if log.car else rerun
        if recorded != truth:
            difference = first_difference(_differences(header, recorded, truth), tick=recorded.tick)
            if difference:
                break
    deque(moments, 0)  # the summary is of the whole re-run
    summary = summarise(drive, len(log.frames))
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
        remarks=(recording.cut_note, _agent_note(log)),
    )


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


def _agent_note(log: DriveLog) -> str | None:
    if log.car is None:
        return None
    note = "An outside agent drove, so the re-run repeats its recorded actions."
    if any(frame.decision.observation is not None for frame in log.frames):
        note += " It confirms the sensors' inputs, but not the observations made from them."
    return note

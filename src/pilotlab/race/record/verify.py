"""Re-run a recording from its own header, and compare every recorded value."""

import msgspec

from pilotlab.core.errors import InputError, UnavailableError
from pilotlab.race.record.columns import Value, sample_columns
from pilotlab.race.record.logs import MAX_TICKS, DriveLog, Header, agent_layout
from pilotlab.race.record.recording import RaceRecording
from pilotlab.race.record.sampler import as_agent_sample, summarise, take_sample
from pilotlab.race.record.samples import Sample, Summary
from pilotlab.race.sim.agent import dictate, stand_in
from pilotlab.race.sim.drive import start_drive
from pilotlab.race.sim.rules import RULES_VERSION, Status


class Difference(msgspec.Struct, frozen=True):
    tick: int
    field: str  # a column of the CSV export, or `summary.` and one of its keys
    recorded: Value | tuple[float, ...]
    rerun: Value | tuple[float, ...]


class Verification(msgspec.Struct, frozen=True, kw_only=True):
    """The fields from `ticks` to `state_hash` are those of the re-run, not the file's claims."""

    identical: bool
    first_difference: Difference | None
    ticks: int
    samples: int
    laps: int
    lap_s: float | None
    lap_times_s: tuple[float, ...]
    contacts: int
    status: Status
    state_hash: str
    cut: bool
    rules_version: int
    recorded_rules_version: int | None
    notes: tuple[str, ...]


def verify_race(recording: RaceRecording) -> Verification:
    """Raises `UnavailableError` if the recording does not hold what a re-run needs."""
    log = recording.log
    if not isinstance(log, DriveLog):
        raise UnavailableError(f"{recording.name}: holds poses only, so it cannot be re-run")
    track, policy = log.track, log.policy
    if policy is None and log.car is not None:
        policy = stand_in(log.car, agent_layout(log))
    if track is None or policy is None:
        held = {"track": track, "policy": policy}
        lacks = " and no ".join(key for key, value in held.items() if value is None)
        raise UnavailableError(f"{recording.name}: holds no {lacks}, so it cannot be re-run")
    if log.car and any(frame.decision.outputs is None for frame in log.frames):
        raise UnavailableError(f"{recording.name}: lacks its agent's outputs, so cannot be re-run")
    if log.frames[-1].tick > MAX_TICKS:
        raise InputError(f"is longer than the limit of {MAX_TICKS:,} ticks", recording.name)
    try:
        drive = start_drive(track, policy, log.limits, log.rewards, log.start_station)
    except InputError as error:
        raise InputError(f"cannot be re-run: {error}", recording.name) from None
    header = msgspec.structs.replace(log, hidden_layers=policy.layout.hidden_layers)
    difference = None
    for recorded in log.frames:
        if log.car:
            dictate(drive, recorded.decision.outputs or ())
        drive.advance(recorded.tick - drive.tick)
        if difference is None:
            rerun = take_sample(drive, track.origin, policy)
            if log.car:
                rerun = as_agent_sample(rerun, recorded.decision.observation)
            difference = _sample_difference(header, recorded, rerun)
    summary = summarise(drive, len(log.frames))
    if difference is None and log.summary is not None:
        difference = _summary_difference(log.summary, summary)
    recorded_rules = log.provenance.rules_version if log.provenance else None
    return Verification(
        identical=difference is None,
        first_difference=difference,
        **msgspec.structs.asdict(summary),
        cut=log.cut,
        rules_version=RULES_VERSION,
        recorded_rules_version=recorded_rules,
        notes=tuple(
            filter(None, (recording.cut_note, _rules_note(recorded_rules), _agent_note(log)))
        ),
    )


def _sample_difference(header: Header, recorded: Sample, rerun: Sample) -> Difference | None:
    """What the file leaves out is no claim, and so no difference."""
    if recorded == rerun:
        return None
    truth = sample_columns(header, [rerun])
    for field, (claimed,) in sample_columns(header, [recorded]).items():
        (found,) = truth.get(field, [None])
        if claimed != found:
            return Difference(recorded.tick, field, claimed, found)
    return None


def _summary_difference(recorded: Summary, rerun: Summary) -> Difference | None:
    for field, found in msgspec.structs.asdict(rerun).items():
        if (claimed := getattr(recorded, field)) != found:
            return Difference(rerun.ticks, f"summary.{field}", claimed, found)
    return None


def _agent_note(log: DriveLog) -> str | None:
    if log.car is None:
        return None
    note = "An outside agent drove, so the re-run repeats its recorded actions."
    if any(frame.decision.observation is not None for frame in log.frames):
        note += " It confirms the sensors' inputs, but not the observations made from them."
    return note


def _rules_note(recorded_rules: int | None) -> str | None:
    if recorded_rules in (None, RULES_VERSION):
        return None
    return (
        f"It was recorded under rules version {recorded_rules} and re-run under rules version"
        f" {RULES_VERSION}, which may give other results."
    )

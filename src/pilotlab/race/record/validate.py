"""Every reason to refuse a decoded race recording, whichever kind of file it came from."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from operator import itemgetter
from typing import Any

import msgspec

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.race.record.altd.log import GameLog
from pilotlab.race.record.logs import (
    LOG_CHANNELS,
    MAX_NUMBERS,
    MAX_READINGS,
    MAX_SAMPLES,
    WORLD,
    CarLog,
    ControlRange,
    DriveLog,
    Header,
    Log,
    PoseLog,
    agent_layout,
    as_saved,
    car_fields,
    policy_fields,
)
from pilotlab.race.record.samples import Sample
from pilotlab.race.sim.layout import recorded_controls
from pilotlab.race.sim.policy import Policy
from pilotlab.race.sim.rules import MEETINGS
from pilotlab.race.track.geometry import check_track
from pilotlab.race.track.measure import describe_start
from pilotlab.race.track.model import Track

Faults = Iterator[tuple[str, str]]  # place, cause
_SampleFaults = Iterator[tuple[int, str, str]]  # index in its part, field, cause
_Steps = list[tuple[Sample, Sample]]  # each sample, after the one before it

_LATEST_DATE_S = 1e11  # as Unix time, the year 5138; in milliseconds, 1973
_MISSING = "missing samples"
_LAYOUT = "invalid sensor layout"
_NON_FINITE = "non-finite value: every number must be finite (NaN is often saved as null)"
_NON_FINITE_CAUSES = re.compile(r"`float`, got `null`|out of range|be a finite", re.IGNORECASE)


@dataclass
class _Passed:
    """What the checks of a drive's samples keep from one part of it to the next."""

    count: int = 0
    last: Sample | None = None
    observed: int | None = None  # values in an agent's observation


def check_log(log: Log, name: StrPath) -> None:
    deque(checked_parts([log], name), 0)


def checked_parts(parts: Iterable[Log], name: StrPath) -> Iterator[Log]:
    """A log, or a drive in parts that each hold its header and the next of its samples."""
    passed = _Passed()
    for log in parts:
        if not passed.count:
            if log.track is not None:
                check_track(log.track, name)
            _refuse_first(_faults(log), name)
        if isinstance(log, DriveLog):
            _refuse_first(chain(_tick_faults(log, passed), _sample_faults(log, passed)), name)
            passed.count, passed.last = passed.count + len(log.frames), log.frames[-1]
        yield log
    if isinstance(log, DriveLog):
        _refuse_first(_ending_faults(log, passed), name)


def check_selection(log: Log, name: StrPath, track: Track | None, policy: Policy | None) -> None:
    """Refuse a recording of another track or policy. One that names neither suits any."""
    if track is not None and isinstance(log, GameLog):
        if not log.was_driven_on(track):
            raise _mismatch("track", f"its track_sha256 is not that of {track.name!r}", name)
    elif track is not None:
        recorded = log.track.content_hash() if log.track else log.track_hash
        if recorded not in (None, as_saved(track).content_hash()):
            raise _mismatch("track", _tracks_in_words(log.track, track), name)
    if policy is not None and isinstance(log, DriveLog):
        recorded = log.policy.content_hash() if log.policy else log.policy_hash
        if recorded not in (None, policy.content_hash()):
            raise _mismatch("policy", _policies_in_words(log.policy, policy), name)


def restated(error: InputError) -> InputError:
    """A decoder's complaint, under the name of its refusal where it has one."""
    cause, _, path = error.cause.partition(" - at `$")
    path = path.strip(".`")
    if _NON_FINITE_CAUSES.search(cause):
        cause = _NON_FINITE
    elif "sensors" in (path or error.place or "") or "field `sensors`" in cause:
        cause = f"{_LAYOUT}: {cause}"
    else:
        return error
    return InputError(cause, error.file, ", ".join(filter(None, (error.place, path))))


def _mismatch(noun: str, how: str, name: StrPath) -> InputError:
    return InputError(f"does not match the selected {noun}: {how}", name)


def _tracks_in_words(recorded: Track | None, selected: Track) -> str:
    if recorded is None:
        return f"its track_hash is not that of {selected.name!r}"
    if recorded.name != selected.name:
        return f"it was recorded on {recorded.name!r}, and {selected.name!r} is selected"
    was, now = describe_start(recorded), describe_start(selected)
    if was == now:
        return f"it was recorded on another version of {selected.name!r}"
    return f"it was recorded on {selected.name!r} from {was}, and the selected one starts at {now}"


def _policies_in_words(recorded: Policy | None, selected: Policy) -> str:
    def described(policy: Policy) -> str:
        if not (run := policy.training):
            return f"a driver of the car {policy.car.name!r}"
        return f"generation {run.generation:,} of a run with the car {policy.car.name!r}"

    if recorded is None or described(recorded) == described(selected):
        return "it was driven by another one"
    return f"it was driven by {described(recorded)}, and {described(selected)} is selected"


def _refuse_first(faults: Faults, name: StrPath) -> None:
    for place, cause in faults:
        raise InputError(cause, name, place)


def _faults(log: Log) -> Faults:
    """Lazy, so that each check may rely on those before it."""
    if log.track is not None and log.track_hash not in (None, log.track.content_hash()):
        yield "track_hash", "does not match the track that the recording holds"
    if not log.frames:
        yield "frames", f"{_MISSING}: the recording has none"
    if isinstance(log, CarLog):
        yield from _reading_faults(log)
    elif len(log.frames) > MAX_SAMPLES:
        yield "frames", f"holds more than the limit of {MAX_SAMPLES:,} samples"
    if isinstance(log, PoseLog):
        if log.frames[0].time_s > _LATEST_DATE_S:
            yield "frames[0].time_s", "looks like a date in milliseconds or less; give seconds"
        yield from _time_faults("frames", log.frames)
    else:
        yield from _header_faults(log)


def _time_faults(key: str, rows: Iterable[Any]) -> Faults:
    for index, (before, row) in enumerate(pairwise(rows), 1):
        if row.time_s <= before.time_s:
            cause = f"times must rise, but {row.time_s} follows {before.time_s}"
            yield f"{key}[{index}].time_s", cause


def _reading_faults(log: CarLog) -> Faults:
    for key in LOG_CHANNELS:
        rows = getattr(log, key)
        if len(rows) > MAX_READINGS:
            yield key, f"holds more than the limit of {MAX_READINGS:,} samples"
        yield from _time_faults(key, rows)
    for index, scan in enumerate(log.scans):
        if len(scan.ranges) % 2:
            yield f"scans[{index}].ranges", "must have two bytes for each beam"
    for index, each in enumerate(log.breaks):
        if not 0 < each.frame < len(log.frames):
            yield f"breaks[{index}].frame", f"must be from 1 to {len(log.frames) - 1}"


def _header_faults(log: DriveLog) -> Faults:
    if log.provenance is not None and log.provenance.world != WORLD:
        yield "provenance.world", f"must be '{WORLD}'"
    if len(set(log.output_slots)) < len(log.output_slots):
        yield "output_slots", "names a control twice"
    controls = recorded_controls(log.output_slots)
    if tuple(ends.control for ends in log.control_ranges) != controls:
        yield "control_ranges", f"must list {', '.join(controls)}, in that order"
    for index, ends in enumerate(log.control_ranges):
        if ends.low > ends.high:
            yield f"control_ranges[{index}]", "low is above high"
    if log.limits is not None:
        for field, count in msgspec.structs.asdict(log.limits).items():
            if count is not None and not 1 <= count < 2**31:
                yield f"limits.{field}", f"must be from 1 to {2**31 - 1:,}"
    if log.policy is not None:
        for field, value in policy_fields(log.policy).items():
            if getattr(log, field) not in (None, value):
                cause = "does not match the policy that the recording holds"
                yield field, f"{_LAYOUT}: it {cause}" if field == "sensors" else cause
    yield from _agent_faults(log)


def _agent_faults(log: DriveLog) -> Faults:
    if log.car is None:
        if log.start_station is not None:
            yield "start_station", "needs the key car"
        return
    if log.policy is not None:
        yield "car", "is for an outside agent; a policy holds its own"
    try:
        fields = car_fields(log.car, agent_layout(log))
    except InputError:
        yield "car", "needs a decision_interval and at least one output slot"
        return
    for field, value in fields.items():
        if getattr(log, field) not in (None, value):
            yield field, "does not match the car that the recording holds"


def _tick_faults(log: DriveLog, passed: _Passed) -> Faults:
    if passed.count + len(log.frames) > MAX_SAMPLES:
        yield "frames", f"holds more than the limit of {MAX_SAMPLES:,} samples"
    ticks = [passed.last.tick if passed.last else 0, *(sample.tick for sample in log.frames)]
    for index, (before, tick) in enumerate(pairwise(ticks), passed.count):
        if tick <= before:
            yield f"frames[{index}].tick", f"ticks must rise from 1, but {tick} follows {before}"
    if log.every is not None:
        for index, (before, tick) in enumerate(pairwise(ticks), passed.count):
            due = (before // log.every + 1) * log.every if before else 1
            if tick > due:
                yield f"frames[{index}].tick", f"{_MISSING}: tick {due} is due, but this is {tick}"


def _ending_faults(log: DriveLog, passed: _Passed) -> Faults:
    end, tick = log.summary, log.frames[-1].tick
    if end is not None and (end.ticks > tick or end.samples > passed.count):
        cause = (
            f"{_MISSING}: the summary counts {end.samples} up to tick {end.ticks},"
            f" but there are {passed.count} up to tick {tick}"
        )
        yield "frames", cause


def _sample_faults(log: DriveLog, passed: _Passed) -> Faults:
    """Each check runs down all the samples, and the earliest sample's first fault is given."""
    samples = log.frames
    steps = list(pairwise([passed.last or samples[0], *samples]))
    checks = [
        *_layout_checks(log),
        _speed_faults(log),
        *(_control_faults(log, ends) for ends in log.control_ranges),
        _order_faults(steps),
        _traffic_faults(log, steps),
        _observation_faults(log, passed),
    ]
    if firsts := [fault for check in checks for fault in islice(check, 1)]:
        index, field, cause = min(firsts, key=itemgetter(0))
        yield f"frames[{passed.count + index}].{field} (tick {samples[index].tick})", cause
    # As columns, every frame has room for one.
    if (passed.observed or 0) * (passed.count + len(samples)) > MAX_NUMBERS:
        yield "frames", f"holds more than the limit of {MAX_NUMBERS:,} numbers"


def _layout_checks(log: DriveLog) -> Iterator[_SampleFaults]:
    decisions, last = {}, None  # by the first sample that holds each
    for index, sample in enumerate(log.frames):
        if sample.decision is not last:
            decisions[index] = last = sample.decision
    yield _length_faults("", decisions, "inputs", len(log.sensors), "sensors")
    yield _length_faults("", decisions, "activations", sum(log.hidden_layers or ()), "hidden units")
    yield _length_faults("", decisions, "outputs", len(log.output_slots), "output slots")
    hits = {index: decision.rays for index, decision in decisions.items()}
    rays = sum(sensor.kind == "ray" for sensor in log.sensors)
    for field in ("distance_m", "x_m", "y_m"):
        yield _length_faults("rays.", hits, field, rays, "rays")


def _length_faults(
    prefix: str, parts: Mapping[int, object], field: str, count: int, noun: str
) -> _SampleFaults:
    for index, part in parts.items():
        if (values := getattr(part, field, None)) is not None and len(values) != count:
            cause = f"{_LAYOUT}: {len(values)} values for {count} {noun}"
            yield index, f"decision.{prefix}{field}", cause


def _speed_faults(log: DriveLog) -> _SampleFaults:
    has_slot = "speed" in log.output_slots
    cause = "must be given if speed has an output slot, and only then"
    for index, sample in enumerate(log.frames):
        if (sample.raw.speed is None) == has_slot:
            yield index, "raw.speed", cause
        if (sample.applied.speed is None) == has_slot:
            yield index, "applied.speed", cause


def _control_faults(log: DriveLog, ends: ControlRange) -> _SampleFaults:
    control, low, high = ends.control, ends.low, ends.high
    for index, sample in enumerate(log.frames):
        raw, applied = getattr(sample.raw, control), getattr(sample.applied, control)
        if raw is None:  # one of `_speed_faults`
            return
        normal = low if raw < low else high if raw > high else raw
        if applied != normal:
            cause = f"{applied} is not the normalised raw value: {raw} gives {normal}"
            yield index, f"applied.{control}", cause
        if control in sample.defaults:
            if raw != ends.default:
                cause = f"is marked as a default, but {raw} is not {ends.default}"
                yield index, f"raw.{control}", cause
        elif control not in log.output_slots:
            yield index, "defaults", f"must name {control}, which has no output slot"


def _order_faults(steps: _Steps) -> _SampleFaults:
    for index, (before, sample) in enumerate(steps):
        tick, decided, earlier = sample.tick, sample.decision.tick, before.decision.tick
        if decided >= tick:
            cause = f"decision tick in the future: it is {decided}, and at most {tick - 1} can be"
            yield index, "decision.tick", cause
        if decided < earlier:
            cause = f"decision tick goes backwards, from {earlier} to {decided}"
            yield index, "decision.tick", cause
        if (issued := sample.issued_tick) is not None and issued >= tick:
            yield index, "issued_tick", f"a command sent at tick {issued} cannot have arrived"
        contacts, had = sample.state.contacts, before.state.contacts
        if contacts < had:
            yield index, "state.contacts", f"contact counter falls, from {had} to {contacts}"


def _traffic_faults(header: Header, steps: _Steps) -> _SampleFaults:
    wanted = header.traffic.bodies if header.traffic else 0
    for index, (before, sample) in enumerate(steps):
        if not wanted and sample.traffic is None:
            continue
        held = len(sample.traffic.bodies) if sample.traffic else 0
        if held != wanted:
            yield index, "traffic.bodies", f"{held} bodies, where the header's traffic has {wanted}"
        for name in MEETINGS:
            had, count = getattr(before.traffic, name, 0), getattr(sample.traffic, name, 0)
            if (count or 0) < (had or 0):
                yield index, f"traffic.{name}", f"counter falls, from {had} to {count or 0}"


def _observation_faults(log: DriveLog, passed: _Passed) -> _SampleFaults:
    for index, sample in enumerate(log.frames):
        if (observation := sample.decision.observation) is None:
            continue
        if passed.observed is None:
            passed.observed = len(observation)
        if len(observation) != passed.observed:
            cause = f"{len(observation)} values, where an earlier frame has {passed.observed}"
            yield index, "decision.observation", cause

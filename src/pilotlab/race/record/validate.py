"""Every reason to refuse a decoded race recording, whichever kind of file it came from."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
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
    DriveLog,
    Header,
    Log,
    PoseLog,
    agent_layout,
    as_saved,
    car_fields,
    policy_fields,
)
from pilotlab.race.record.samples import Decision, Sample
from pilotlab.race.sim.layout import recorded_controls
from pilotlab.race.sim.policy import Policy
from pilotlab.race.sim.rules import MEETINGS
from pilotlab.race.track.geometry import check_track
from pilotlab.race.track.measure import describe_start
from pilotlab.race.track.model import Track

Faults = Iterator[tuple[str, str]]  # place, cause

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
    rays = sum(sensor.kind == "ray" for sensor in log.sensors)
    before, given = passed.last or log.frames[0], passed.observed
    for index, sample in enumerate(log.frames, passed.count):
        for faults in (
            _layout_faults(log, rays, sample.decision),
            _control_faults(log, sample),
            _order_faults(before, sample),
            _traffic_faults(log, before, sample) if log.traffic or sample.traffic else (),
        ):
            for field, cause in faults:
                yield f"frames[{index}].{field} (tick {sample.tick})", cause
        if (observation := sample.decision.observation) is not None:
            given = passed.observed = len(observation) if given is None else given
            if len(observation) != given:
                cause = f"{len(observation)} values, where an earlier frame has {given}"
                yield f"frames[{index}].decision.observation (tick {sample.tick})", cause
        before = sample
    # As columns, every frame has room for one.
    if (given or 0) * (passed.count + len(log.frames)) > MAX_NUMBERS:
        yield "frames", f"holds more than the limit of {MAX_NUMBERS:,} numbers"


def _layout_faults(header: Header, rays: int, decision: Decision) -> Faults:
    vectors = [
        ("inputs", decision.inputs, len(header.sensors), "sensors"),
        ("activations", decision.activations, sum(header.hidden_layers or ()), "hidden units"),
        ("outputs", decision.outputs, len(header.output_slots), "output slots"),
    ]
    if hits := decision.rays:
        vectors += [
            ("rays.distance_m", hits.distance_m, rays, "rays"),
            ("rays.x_m", hits.x_m, rays, "rays"),
            ("rays.y_m", hits.y_m, rays, "rays"),
        ]
    for field, values, count, noun in vectors:
        if values is not None and len(values) != count:
            yield f"decision.{field}", f"{_LAYOUT}: {len(values)} values for {count} {noun}"


def _control_faults(header: Header, sample: Sample) -> Faults:
    for part, controls in (("raw", sample.raw), ("applied", sample.applied)):
        if (controls.speed is None) == ("speed" in header.output_slots):
            yield f"{part}.speed", "must be given if speed has an output slot, and only then"
    for ends in header.control_ranges:
        control = ends.control
        raw, applied = getattr(sample.raw, control), getattr(sample.applied, control)
        normal = ends.low if raw < ends.low else ends.high if raw > ends.high else raw
        if applied != normal:
            cause = f"{applied} is not the normalised raw value: {raw} gives {normal}"
            yield f"applied.{control}", cause
        if control in sample.defaults:
            if raw != ends.default:
                yield f"raw.{control}", f"is marked as a default, but {raw} is not {ends.default}"
        elif control not in header.output_slots:
            yield "defaults", f"must name {control}, which has no output slot"


def _traffic_faults(header: Header, before: Sample, sample: Sample) -> Faults:
    held = len(sample.traffic.bodies) if sample.traffic else 0
    wanted = header.traffic.bodies if header.traffic else 0
    if held != wanted:
        yield "traffic.bodies", f"{held} bodies, where the header's traffic has {wanted}"
    for name in MEETINGS:
        had, count = (getattr(each.traffic, name, None) or 0 for each in (before, sample))
        if count < had:
            yield f"traffic.{name}", f"counter falls, from {had} to {count}"


def _order_faults(before: Sample, sample: Sample) -> Faults:
    decided, earlier = sample.decision.tick, before.decision.tick
    if decided >= sample.tick:
        cause = (
            f"decision tick in the future: it is {decided}, and at most {sample.tick - 1} can be"
        )
        yield "decision.tick", cause
    if decided < earlier:
        yield "decision.tick", f"decision tick goes backwards, from {earlier} to {decided}"
    if sample.issued_tick is not None and sample.issued_tick >= sample.tick:
        yield "issued_tick", f"a command sent at tick {sample.issued_tick} cannot have arrived"
    contacts, had = sample.state.contacts, before.state.contacts
    if contacts < had:
        yield "state.contacts", f"contact counter falls, from {had} to {contacts}"

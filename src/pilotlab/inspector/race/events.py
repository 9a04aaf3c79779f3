"""What changed between two samples. A recording knows the interval, never the moment."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal

import msgspec

from pilotlab.race.logs.laps import Lap
from pilotlab.race.record.logs import DriveLog, PoseLog
from pilotlab.race.record.readings import Break
from pilotlab.race.record.samples import Sample

_BREAKS = {"gap": "No pose for {:,.2f} s", "jump": "The pose jumps by {:,.2f} m"}
_PASSES = {"overtakes": "Overtook an opponent", "overtaken": "Overtaken by an opponent"}


class Event(msgspec.Struct, frozen=True):
    """It happened in (`after_tick`, `until_tick`]."""

    kind: Literal["contact", "state", "lap", "pass"]
    after_tick: int
    until_tick: int
    sample: int  # the first one that shows it
    text: str
    when: str | None = None  # in words, for a log without ticks


def find_events(log: DriveLog) -> list[Event]:
    first = log.frames[0]
    # Every drive begins at tick 0, active, with its counters at zero.
    state = msgspec.structs.replace(first.state, active=True, contacts=0, laps=0)
    samples = [msgspec.structs.replace(first, tick=0, state=state, traffic=None), *log.frames]
    if log.traffic:
        met = _meetings(samples)
    else:
        met = _contacts(samples, "Wall contact", [sample.state.contacts for sample in samples])
    return sorted([*met, *_changes(samples)], key=lambda event: event.sample)


def log_events(log: PoseLog, laps: Sequence[Lap], breaks: Sequence[Break]) -> list[Event]:
    """A log has no ticks, so the numbers of its samples stand for them."""
    origin_s, last = log.frames[0].time_s, len(log.frames) - 1

    def event(kind: Literal["state", "lap"], sample: int, text: str) -> Event:
        when = f"by {log.frames[sample].time_s - origin_s:,.2f} s"
        return Event(kind, sample - 1, sample, sample, text, when)

    events = [
        event("state", one.frame, _BREAKS[one.kind].format(one.size))
        for one in breaks
        if one.frame <= last
    ]
    for number, lap in enumerate(laps, 1):
        sample = bisect_left(log.frames, lap.end_s, hi=last, key=lambda f: f.time_s - origin_s)
        events.append(event("lap", sample, f"Lap {number} complete, in {lap.time_s:.3f} s"))
    return sorted(events, key=lambda event: event.sample)


def _contacts(samples: list[Sample], what: str, counts: list[int]) -> Iterator[Event]:
    """Neighbouring intervals are joined only if every tick of both touched: that loses nothing."""

    def unbroken(start: int, end: int) -> bool:
        return counts[end] - counts[start] == samples[end].tick - samples[start].tick

    spans: list[tuple[int, int]] = []  # positions in `samples`
    for index, (before, count) in enumerate(pairwise(counts)):
        if count == before:
            continue
        if spans and spans[-1][1] == index and unbroken(spans[-1][0], index + 1):
            spans[-1] = spans[-1][0], index + 1
        else:
            spans.append((index, index + 1))
    for start, end in spans:
        text = f"{what}, counter +{counts[end] - counts[start]:,}"
        yield Event("contact", samples[start].tick, samples[end].tick, start, text)


def _meetings(samples: list[Sample]) -> Iterator[Event]:
    def counts(name: str) -> list[int]:
        return [getattr(sample.traffic, name, None) or 0 for sample in samples]

    rear = counts("rear_contacts")
    ahead = [
        count - behind for count, behind in zip(counts("opponent_contacts"), rear, strict=True)
    ]
    yield from _contacts(samples, "Wall contact", counts("wall_contacts"))
    yield from _contacts(samples, "Box contact", counts("obstacle_contacts"))
    yield from _contacts(samples, "Contact with an opponent ahead", ahead)
    yield from _contacts(samples, "Contact with an opponent behind", rear)
    for name, text in _PASSES.items():
        for index, (before, count) in enumerate(pairwise(counts(name))):
            if count > before:
                ticks = samples[index].tick, samples[index + 1].tick
                yield Event("pass", *ticks, index, f"{text}, {count:,} so far")


def _changes(samples: list[Sample]) -> Iterator[Event]:
    for index, (before, sample) in enumerate(pairwise(samples)):
        was, state = before.state, sample.state
        if was.laps is not None and state.laps is not None and state.laps > was.laps:
            yield Event("lap", before.tick, sample.tick, index, f"Lap {state.laps} complete")
        if state.active != was.active:
            reason = f": {state.status.replace('_', ' ')}" if state.status else ""
            text = "Became active" if state.active else f"Became inactive{reason}"
            yield Event("state", before.tick, sample.tick, index, text)

"""What changed between two samples. A recording knows the interval, never the moment."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

import msgspec

from pilotlab.race.record.logs import DriveLog
from pilotlab.race.record.samples import Sample


class Event(msgspec.Struct, frozen=True):
    """It happened in (`after_tick`, `until_tick`]."""

    kind: Literal["contact", "state", "lap"]
    after_tick: int
    until_tick: int
    sample: int  # the first one that shows it
    text: str


def find_events(log: DriveLog) -> list[Event]:
    first = log.frames[0]
    # Every drive begins at tick 0, active, with its counters at zero.
    state = msgspec.structs.replace(first.state, active=True, contacts=0, laps=0)
    samples = [msgspec.structs.replace(first, tick=0, state=state), *log.frames]
    return sorted([*_contacts(samples), *_changes(samples)], key=lambda event: event.sample)


def _contacts(samples: list[Sample]) -> Iterator[Event]:
    """Neighbouring intervals are joined only if every tick of both touched: that loses nothing."""
    spans: list[tuple[int, int]] = []  # positions in `samples`
    for index, (before, sample) in enumerate(pairwise(samples)):
        if sample.state.contacts == before.state.contacts:
            continue
        joins = spans and spans[-1][1] == index and _unbroken(before, sample)
        if joins and _unbroken(samples[spans[-1][0]], before):
            spans[-1] = spans[-1][0], index + 1
        else:
            spans.append((index, index + 1))
    for start, end in spans:
        before, sample = samples[start], samples[end]
        text = f"Wall contact, counter +{sample.state.contacts - before.state.contacts:,}"
        yield Event("contact", before.tick, sample.tick, start, text)


def _unbroken(before: Sample, sample: Sample) -> bool:
    return sample.state.contacts - before.state.contacts == sample.tick - before.tick


def _changes(samples: list[Sample]) -> Iterator[Event]:
    for index, (before, sample) in enumerate(pairwise(samples)):
        was, state = before.state, sample.state
        if was.laps is not None and state.laps is not None and state.laps > was.laps:
            yield Event("lap", before.tick, sample.tick, index, f"Lap {state.laps} complete")
        if state.active != was.active:
            reason = f": {state.status.replace('_', ' ')}" if state.status else ""
            text = "Became active" if state.active else f"Became inactive{reason}"
            yield Event("state", before.tick, sample.tick, index, text)

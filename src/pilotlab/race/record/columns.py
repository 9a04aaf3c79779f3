"""A recording as named columns, which tables, charts and `verify` all call by the same names."""

import csv
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, TextIO

import msgspec

from pilotlab.race.record.car_log import reading_columns
from pilotlab.race.record.logs import CarLog, Header, Log, PoseLog
from pilotlab.race.record.samples import CarState, Controls, RewardTotals, Sample, TimedPose
from pilotlab.race.sim.layout import recorded_controls

Value = float | int | bool | str | None
Columns = dict[str, Sequence[Value]]
_Named = Iterator[tuple[str, Sequence[Value]]]

# Scripts rely on these, so a log that lacks one still has the column, with empty cells.
_ALWAYS = ("tick", "time_s", "x_m", "y_m", "heading_rad", "vx_mps", "vy_mps", "contacts")


def log_columns(log: Log) -> Columns:
    if isinstance(log, PoseLog):
        readings = reading_columns(log) if isinstance(log, CarLog) else {}
        return {**dict(_fields("", TimedPose, log.frames)), **readings}
    return sample_columns(log, log.frames)


def sample_columns(header: Header, samples: Sequence[Sample]) -> Columns:
    """A value that was not recorded is None, and a column of nothing else is left out."""
    named = chain(_motion(header, samples), _commands(header, samples), _decisions(header, samples))
    return {name: values for name, values in named if any(v is not None for v in values)}


def input_names(header: Header) -> list[str]:
    """Numbered, since two sensors may be alike."""
    return [f"input_{index}_{sensor.name}" for index, sensor in enumerate(header.sensors)]


def hidden_names(header: Header) -> list[str]:
    layers = enumerate(header.hidden_layers or ())
    return [f"hidden_{layer}_{unit}" for layer, width in layers for unit in range(width)]


def ray_names(header: Header) -> list[str]:
    """What the names of each ray's columns begin with; the number is that of its input."""
    return [f"ray_{index}" for index, sensor in enumerate(header.sensors) if sensor.kind == "ray"]


def _motion(header: Header, samples: Sequence[Sample]) -> _Named:
    yield "tick", [sample.tick for sample in samples]
    yield "time_s", [sample.tick / header.tick_hz for sample in samples]
    yield from _fields("", CarState, [sample.state for sample in samples])
    yield from _fields("reward_", RewardTotals, [sample.rewards for sample in samples])


def _commands(header: Header, samples: Sequence[Sample]) -> _Named:
    yield from _fields("raw_", Controls, [sample.raw for sample in samples])
    yield from _fields("applied_", Controls, [sample.applied for sample in samples])
    for control in recorded_controls(header.output_slots):
        yield f"default_{control}", [control in sample.defaults for sample in samples]
    yield "issued_tick", [sample.issued_tick for sample in samples]


def _decisions(header: Header, samples: Sequence[Sample]) -> _Named:
    decisions = [sample.decision for sample in samples]
    yield "decision_tick", [decision.tick for decision in decisions]
    yield from _transpose(input_names(header), [decision.inputs for decision in decisions])
    given = [decision.observation for decision in decisions]
    width = max(len(values or ()) for values in given)
    yield from _transpose([f"observation_{index}" for index in range(width)], given)
    yield from _transpose(hidden_names(header), [decision.activations for decision in decisions])
    outputs = [f"output_{control}" for control in header.output_slots]
    yield from _transpose(outputs, [decision.outputs for decision in decisions])
    for field in ("sensor_x_m", "sensor_y_m", "sensor_heading_rad"):
        yield field, [getattr(decision.rays, field, None) for decision in decisions]
    for field in ("distance_m", "x_m", "y_m"):
        names = [f"{ray}_{field}" for ray in ray_names(header)]
        yield from _transpose(names, [getattr(d.rays, field, None) for d in decisions])


def _fields(
    prefix: str, struct: type[msgspec.Struct], parts: Sequence[msgspec.Struct | None]
) -> _Named:
    rows = [None if part is None else msgspec.structs.astuple(part) for part in parts]
    return _transpose([prefix + field for field in struct.__struct_fields__], rows)


def _transpose(names: list[str], rows: Sequence[Sequence[Any] | None]) -> _Named:
    blank = (None,) * len(names)
    return zip(names, zip(*[row or blank for row in rows], strict=True), strict=True)


def write_csv(columns: Columns, file: TextIO) -> None:
    """Open `file` with `newline=""`. No cell holds a user's text, so none can become a formula."""
    blank: Sequence[Value] = [None] * len(columns["time_s"])
    table = dict.fromkeys(_ALWAYS, blank) | columns
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(table)
    writer.writerows(zip(*map(_plottable, table.values()), strict=True))


def _plottable(values: Sequence[Value]) -> Sequence[Value]:
    return [int(bool(value)) for value in values] if isinstance(values[0], bool) else values

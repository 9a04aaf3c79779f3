"""A recording as named columns, which tables, charts and `verify` all call by the same names."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, repeat
from typing import Any, BinaryIO, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import astuple
from numpy.typing import NDArray

from pilotlab.race.record.altd.log import GameLog, game_columns
from pilotlab.race.record.car_log import reading_columns
from pilotlab.race.record.logs import CarLog, Header, Log, PoseLog
from pilotlab.race.record.samples import (
    CarState,
    Controls,
    Decision,
    Meetings,
    RewardTotals,
    Sample,
    TimedPose,
    TrafficBody,
)
from pilotlab.race.sim.layout import recorded_controls

Value = float | int | bool | str | None
Columns = dict[str, Sequence[Value]]
# A column and its values, or several columns and a row of values, or None, for each frame.
_Group = tuple[str | list[str], Sequence[Any]]

# Scripts rely on these, so a log that lacks one still has the column, with empty cells.
_ALWAYS = ("tick", "time_s", "x_m", "y_m", "heading_rad", "vx_mps", "vy_mps", "contacts")
_ROWS_AT_ONCE = 64
_NUMBER = re.compile(rb"[-+.e0-9]+")


def log_columns(log: Log) -> Columns:
    return _columns(_groups(log))


def log_arrays(log: Log) -> dict[str, NDArray[Any]]:
    """`log_columns` as arrays. Whole rows are read in turn, which is how they lie in memory."""
    arrays: dict[str, NDArray[Any]] = {}
    for names, values in _groups(log):
        if isinstance(names, str) or None in values:
            arrays |= {name: np.array(each) for name, each in _columns([(names, values)]).items()}
        else:
            rows = np.fromiter(chain.from_iterable(values), float, len(values) * len(names))
            arrays.update(zip(names, rows.reshape(len(values), -1).T.copy(), strict=True))
    return arrays


def sample_columns(header: Header, samples: Sequence[Sample]) -> Columns:
    """A value that was not recorded is None, and a column of nothing else is left out."""
    return _columns(_recorded(_sample_groups(header, samples)))


def input_names(header: Header) -> list[str]:
    """Numbered, since two sensors may be alike."""
    return [f"input_{index}_{sensor.name}" for index, sensor in enumerate(header.sensors)]


def hidden_names(header: Header) -> list[str]:
    layers = enumerate(header.hidden_layers or ())
    return [f"hidden_{layer}_{unit}" for layer, width in layers for unit in range(width)]


def ray_names(header: Header) -> list[str]:
    """What the names of each ray's columns begin with; the number is that of its input."""
    return [f"ray_{index}" for index, sensor in enumerate(header.sensors) if sensor.kind == "ray"]


def body_names(header: Header) -> list[str]:
    """What the names of each opponent's and each box's columns begin with."""
    if not (traffic := header.traffic):
        return []
    counts = {"opponent": traffic.opponents, "obstacle": traffic.obstacles}
    return [f"{kind}_{index}" for kind, count in counts.items() for index in range(count)]


def _groups(log: Log) -> Iterator[_Group]:
    if isinstance(log, PoseLog):
        yield from _fields("", TimedPose, log.frames)
        yield from reading_columns(log).items() if isinstance(log, CarLog) else ()
        yield from game_columns(log) if isinstance(log, GameLog) else ()
    else:
        yield from _recorded(_sample_groups(log, log.frames))


def _sample_groups(header: Header, samples: Sequence[Sample]) -> Iterator[_Group]:
    yield from _driving(header, samples)
    yield from _decisions(header, [sample.decision for sample in samples])
    yield from _traffic(header, samples)


def _driving(header: Header, samples: Sequence[Sample]) -> Iterator[_Group]:
    yield "tick", [sample.tick for sample in samples]
    yield "time_s", [sample.tick / header.tick_hz for sample in samples]
    yield from _fields("", CarState, [sample.state for sample in samples])
    yield from _fields("reward_", RewardTotals, [sample.rewards for sample in samples])
    yield from _fields("raw_", Controls, [sample.raw for sample in samples])
    yield from _fields("applied_", Controls, [sample.applied for sample in samples])
    for control in recorded_controls(header.output_slots):
        yield f"default_{control}", [control in sample.defaults for sample in samples]
    yield "issued_tick", [sample.issued_tick for sample in samples]


def _decisions(header: Header, decisions: Sequence[Decision]) -> Iterator[_Group]:
    yield "decision_tick", [decision.tick for decision in decisions]
    yield input_names(header), [decision.inputs for decision in decisions]
    given = [decision.observation for decision in decisions]
    width = max(len(values or ()) for values in given)
    yield [f"observation_{index}" for index in range(width)], given
    yield hidden_names(header), [decision.activations for decision in decisions]
    outputs = [f"output_{control}" for control in header.output_slots]
    yield outputs, [decision.outputs for decision in decisions]
    for field in ("sensor_x_m", "sensor_y_m", "sensor_heading_rad"):
        yield field, [getattr(decision.rays, field, None) for decision in decisions]
    for field in ("distance_m", "x_m", "y_m"):
        names = [f"{ray}_{field}" for ray in ray_names(header)]
        yield names, [getattr(decision.rays, field, None) for decision in decisions]


def _traffic(header: Header, samples: Sequence[Sample]) -> Iterator[_Group]:
    if not header.traffic:
        return
    states = [sample.traffic for sample in samples]
    yield from _fields("", Meetings, states)
    for index, name in enumerate(body_names(header)):
        yield from _fields(
            f"{name}_", TrafficBody, [each and each.bodies[index] for each in states]
        )


def _fields(
    prefix: str, struct: type[msgspec.Struct], parts: Sequence[msgspec.Struct | None]
) -> Iterator[_Group]:
    names = [prefix + field for field in struct.__struct_fields__]
    blank = (None,) * len(names)
    rows = [astuple(part) if part else blank for part in parts]
    return zip(names, zip(*rows, strict=False), strict=False)  # a subclass has more fields


def _recorded(groups: Iterable[_Group]) -> Iterator[_Group]:
    for names, values in groups:
        if names and (values[0] is not None or values.count(None) < len(values)):
            yield names, values


def _columns(groups: Iterable[_Group]) -> Columns:
    columns: Columns = {}
    for names, values in groups:
        columns.update({names: values} if isinstance(names, str) else _transpose(names, values))
    return columns


def _transpose(
    names: list[str], rows: Sequence[Sequence[Any] | None]
) -> Iterator[tuple[str, Sequence[Value]]]:
    return zip(names, zip(*_filled(names, rows), strict=True), strict=True)


def _filled(names: list[str], rows: Sequence[Sequence[Any] | None]) -> list[Sequence[Any]]:
    blank = (None,) * len(names)
    return [row or blank for row in rows]


def write_csv(parts: Iterable[Log], file: BinaryIO) -> bool:
    """Write a log from its parts, or stop with False at one that adds a column to the first's.

    No cell holds a user's text, so none can become a formula, and none needs quotes.
    """
    headings: list[Sequence[str]] = [_ALWAYS, (), ()]  # of each block
    for number, log in enumerate(parts):
        blocks = _blocks(log)
        tables = [_table(block, known) for block, known in zip(blocks, headings, strict=False)]
        if not number:
            headings = [list(table) for table in tables]
            file.write(f"{','.join(chain(*headings))}\n".encode())
        if sum(map(len, tables)) > sum(map(len, headings)):
            return False
        lines = [
            chain.from_iterable(map(repeat, _lines(table), block.repeats))
            for table, block in zip(tables, blocks, strict=True)
            if table
        ]
        rows = map(b",".join, zip(*lines, strict=True))
        while text := b"\n".join([*islice(rows, _ROWS_AT_ONCE), b""]):
            file.write(text)
    return True


class _Block(NamedTuple):
    """Columns that lie side by side, and for how many frames each of their rows holds."""

    groups: Iterable[_Group]
    repeats: list[int]


def _blocks(log: Log) -> list[_Block]:
    """Samples that share a decision also share its text."""
    once = [1] * len(log.frames)
    if isinstance(log, PoseLog):
        return [_Block(_groups(log), once)]
    runs = [list(run) for _, run in groupby((sample.decision for sample in log.frames), id)]
    return [
        _Block(_recorded(_driving(log, log.frames)), once),
        _Block(_recorded(_decisions(log, [run[0] for run in runs])), list(map(len, runs))),
        _Block(_recorded(_traffic(log, log.frames)), once),
    ]


def _table(block: _Block, headings: Sequence[str]) -> dict[str, Sequence[Any]]:
    """By the heading of each group. Those of `headings` come first, empty if need be."""
    table: dict[str, Sequence[Any]] = dict.fromkeys(headings, ())
    for names, values in block.groups:
        if not isinstance(names, str):
            table[",".join(names)] = _filled(names, values)
        elif isinstance(values[0], bool):
            table[names] = [1 if value else 0 for value in values]
        else:
            table[names] = values
    for heading in [heading for heading, values in table.items() if not len(values)]:
        table[heading] = [(None,) * (heading.count(",") + 1)] * len(block.repeats)
    return table


def _lines(table: dict[str, Sequence[Any]]) -> Iterator[bytes]:
    rows, encoder = zip(*table.values(), strict=True), msgspec.json.Encoder()
    # JSON's rows, less their punctuation, are written ten times as fast as by the csv module.
    while text := encoder.encode_lines(islice(rows, _ROWS_AT_ONCE)):
        for mark in (b"[", b"]", b'"', b"null"):
            text = text.replace(mark, b"") if mark[0] in text else text
        yield from (line[:-1] for line in io.BytesIO(_as_python_spells(text)))


def _as_python_spells(text: bytes) -> bytes:
    """JSON has `0.00002` and `3e-7` for `2e-05` and `3e-07`."""
    codes = np.frombuffer(text, np.uint8)
    zero = codes == ord("0")
    small = (codes[:-5] == ord(".")) & zero[1:-4] & zero[2:-3] & zero[3:-2] & zero[4:-1]
    powers = np.flatnonzero(codes == ord("e"))
    powers = powers[codes[powers - 1] <= ord("9")]  # after a digit, and so not in a word
    pieces: list[bytes] = []
    done = 0
    for mark in sorted(np.flatnonzero(small).tolist() + powers.tolist()):
        start = text.rfind(b",", 0, mark) + 1
        start = text.rfind(b"\n", start, mark) + 1 or start
        if start >= done and (number := _NUMBER.match(text, start)):
            pieces += text[done:start], b"%r" % float(number[0])
            done = number.end()
    return b"".join([*pieces, text[done:]])

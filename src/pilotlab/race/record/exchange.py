"""The JSON exchange format: decoding, encoding and its schema."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import msgspec

from pilotlab.blackbox.layout import in_mib
from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.documents import convert, explained
from pilotlab.race.record.altd import replay as altd
from pilotlab.race.record.altd.log import GameLog, game_log
from pilotlab.race.record.logs import (
    FORMAT,
    LOG_CHANNELS,
    MAX_NUMBERS,
    CarLog,
    DriveLog,
    Log,
    PoseLog,
)
from pilotlab.race.record.samples import Sample, TimedPose

_VERSIONS: dict[int, type[Log]] = {1: PoseLog, 2: DriveLog, 3: CarLog}
_MAX_HEADER_NUMBERS = 1_000_000  # the largest track and the largest policy together
_NOT_JSON_NUMBER = re.compile(rb"\b(?:NaN|Infinity)\b")  # as Python's json module writes them
_OVERFLOW = b"1e999"


def decode_log(data: bytes, name: StrPath) -> Log:
    """Checks types and shapes; `validate.check_log` checks the rest."""
    if data.count(b",") > MAX_NUMBERS + _MAX_HEADER_NUMBERS:
        raise InputError(f"holds more than the limit of {MAX_NUMBERS:,} numbers", name)
    try:
        parts = _split(data.removeprefix(codecs.BOM_UTF8), name)
        if bytes(parts.get("schema", b"")) != b'"%b"' % altd.SCHEMA.encode():
            return _decode(parts, name)
        if len(data) > altd.MAX_BYTES:
            raise InputError(f"is larger than a replay's limit of {in_mib(altd.MAX_BYTES)}", name)
        return game_log(_plain(parts, name), data, name)
    except UnicodeDecodeError:
        raise InputError("is not UTF-8 text; save it as UTF-8", name) from None
    except RecursionError:
        raise InputError("is nested too deeply", name) from None


def encode_log(log: Log, later_parts: Iterable[Log] = ()) -> Iterator[bytes]:
    """The file, piece by piece: a line for each key, then a line for each frame."""
    if isinstance(log, GameLog):
        yield log.document
        return
    encode = msgspec.json.Encoder().encode
    yield b"{\n"
    for key, value in log_header(log).items():
        yield b'"%b":%b,\n' % (key.encode(), encode(value))
    for number, key in enumerate(_lists(type(log))):
        yield b'%b"%b":[' % (b"\n],\n" if number else b"", key.encode())
        rows = chain.from_iterable(getattr(part, key) for part in chain([log], later_parts))
        for index, row in enumerate(rows):
            yield (b",\n" if index else b"\n") + encode(row)
    yield b"\n]}\n"


def log_header(log: Log) -> dict[str, Any]:
    """Everything but the frames and readings, as plain data, with the long values last."""
    bare = msgspec.structs.replace(log, **dict.fromkeys(_lists(type(log)), ()))
    fields: dict[str, Any] = msgspec.to_builtins(bare)
    del fields["frames"]
    return dict(sorted(fields.items(), key=lambda item: item[0] in ("track", "policy", "traffic")))


def exchange_schema() -> str:
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "pilotlab race recording",
        **msgspec.json.schema(Log),
    }
    return msgspec.json.format(msgspec.json.encode(schema), indent=1).decode() + "\n"


def _lists(struct: type[Log]) -> dict[str, Any]:
    """The keys that hold long lists, and the struct of each one's items."""
    if struct is CarLog:
        return {key: channel.struct for key, channel in LOG_CHANNELS.items()}
    return {"frames": Sample if struct is DriveLog else TimedPose}


def _split(data: bytes, name: StrPath) -> dict[str, msgspec.Raw]:
    try:
        return msgspec.json.decode(data, type=dict[str, msgspec.Raw])
    except msgspec.ValidationError:
        raise InputError("must hold one JSON object", name) from None
    except msgspec.DecodeError as error:
        cause, _, byte = str(error).removeprefix("JSON is malformed: ").partition(" (byte ")
        at = int(byte.rstrip(")")) if byte else len(data)
    if _NOT_JSON_NUMBER.match(data, at):
        # Spelled as an overflow, it is refused further on, where its place is known.
        return _split(_NOT_JSON_NUMBER.sub(_OVERFLOW, data), name)
    line = data.count(b"\n", 0, at) + 1
    raise InputError(f"is not valid JSON: {cause[0].lower()}{cause[1:]}", name, f"line {line}")


def _plain(parts: dict[str, msgspec.Raw], name: StrPath) -> dict[str, Any]:
    decode = msgspec.json.Decoder(float_hook=float).decode
    table = {}
    for key, raw in parts.items():
        try:
            table[key] = decode(raw)
        except msgspec.DecodeError as error:
            raise InputError(str(error), name, key) from None
    return table


def _decode(parts: dict[str, msgspec.Raw], name: StrPath) -> Log:
    # The header goes through plain data for the better messages; the frames are too many for that.
    is_car_log = bytes(parts.get("version", b"")) == b"3"
    lists = {key: parts.pop(key, b"[]") for key in _lists(CarLog if is_car_log else PoseLog)}
    # A number has at most a comma and a bracket of its own.
    if sum(map(b"".join(parts.values()).count, b",[{")) > 2 * _MAX_HEADER_NUMBERS:
        cause = f"its header holds more than the limit of {_MAX_HEADER_NUMBERS:,} numbers"
        raise InputError(cause, name)
    header = _plain(parts, name)
    if header.get("format") != FORMAT:
        marks = f'"format": "{FORMAT}", or "schema": "{altd.SCHEMA}"'
        raise InputError(f"is not a race recording, which has {marks}", name)
    version = header.get("version")
    if version is None:
        raise InputError("is missing; give 1 for poses alone, or 2", name, "version")
    if type(version) is not int or version not in _VERSIONS:
        cause = f"must be the integer 1, 2 or 3, not {version!r:.20}"
        newer = "; a newer pilotlab may read it" if type(version) is int and version > 3 else ""
        raise InputError(cause + newer, name, "version")
    struct = _VERSIONS[version]
    log = convert(header | {"frames": ()}, struct, name)
    for key, item in _lists(struct).items():
        try:
            rows = msgspec.json.decode(lists[key], type=tuple[item, ...])  # type: ignore[valid-type]
        except msgspec.DecodeError as error:
            raise explained(error, item, name, key) from None
        log = msgspec.structs.replace(log, **{key: rows})
    return log

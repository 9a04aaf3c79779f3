"""A race recording as the page receives it: validated columns, and what describes them."""

from collections.abc import Iterator
from typing import Any

import msgspec

from pilotlab.core.errors import InputError
from pilotlab.inspector.packet import Block
from pilotlab.inspector.race.analysis import Course, analyse
from pilotlab.inspector.race.drawing import track_drawing
from pilotlab.inspector.race.events import find_events, log_events
from pilotlab.inspector.race.game import game_events, game_settings, game_summary
from pilotlab.race.lab.draw_road import piece_areas
from pilotlab.race.record.altd.log import GameLog
from pilotlab.race.record.columns import body_names, hidden_names, input_names
from pilotlab.race.record.exchange import log_header
from pilotlab.race.record.logs import WORLD, CarLog, DriveLog, Log
from pilotlab.race.record.recording import RaceRecording
from pilotlab.race.record.samples import Summary
from pilotlab.race.sim.policy import Policy
from pilotlab.race.track.model import Track


def replay_packet(
    recording: RaceRecording,
    track: Track | None,
    *,
    file: bytes | None,
    scans: str | None = None,
    reverse: bool = False,
    fixed_line: bool = False,
) -> bytes:
    """It is shown on `track`, or else on its own.

    `file` is the recording's own bytes, where the page does not have them yet, and `scans` the key
    to those. A drive is in `reverse` if it was recorded on `track` turned round. `fixed_line` is as
    for `split_laps`.
    """
    log, block = recording.log, Block()
    try:
        drawing = track_drawing(log.track) if log.track and not track else None
    except InputError as error:
        raise InputError(error.cause, recording.name, error.place) from None
    if track:
        piece_areas(track)  # refuses a track from a damaged recording
    found = analyse(recording, track or log.track, reverse=reverse, fixed_line=fixed_line)
    columns = [block.add_column(*column) for column in recording.columns.items()]
    columns += [block.add_column(*column, analysis=True) for column in found.columns.items()]
    drive = log if isinstance(log, DriveLog) else None
    if isinstance(log, DriveLog):
        events, outcome = find_events(log), _outcome(log.summary) if log.summary else None
    else:
        laps = found.course.laps if found.course else ()
        events = (
            list(game_events(log))
            if isinstance(log, GameLog)
            else log_events(log, laps, found.breaks)
        )
        outcome = _laps_driven(found.course) if found.course else None
    header = {
        "world": WORLD,
        "name": recording.name,
        "container": recording.container,
        "file": None if file is None else block.add(file),
        "columns": columns,
        "events": events,
        "settings": list(_settings(log)),
        "cut_note": recording.cut_note,
        "doubts": found.doubts,
        "outcome": outcome,
        "track": drawing,
        "course": found.course,
        "breaks": [one.frame for one in found.breaks],
        "car_length_m": log.car_length_m,
        "car_width_m": log.car_width_m,
        "drive": _drive(drive) if drive else None,
        "logged": _logged(log, scans) if isinstance(log, CarLog) else None,
        "game": game_summary(log) if isinstance(log, GameLog) else None,
    }
    return block.packet(header)


def policy_summary(policy: Policy) -> dict[str, Any]:
    return {
        "hash": policy.content_hash(),
        "car": policy.car,
        "document": msgspec.json.encode(policy).decode(),
    }


def _outcome(summary: Summary) -> str:
    if summary.lap_s is None:
        return "no complete lap"
    return f"{'first ' if summary.laps > 1 else ''}lap {summary.lap_s:.3f} s"


def _drive(log: DriveLog) -> dict[str, Any]:
    policy = policy_summary(log.policy) if log.policy else None
    return {
        "policy_hash": policy["hash"] if policy else log.policy_hash,
        "policy": policy,
        "car": log.policy.car if log.policy else log.car,
        "weights": [layer.weights for layer in log.policy.layers] if log.policy else None,
        "sensors": [
            {"column": column, **msgspec.to_builtins(sensor)}
            for column, sensor in zip(input_names(log), log.sensors, strict=True)
        ],
        "hidden_layers": log.hidden_layers or (),
        "hidden_columns": hidden_names(log),
        "bodies": body_names(log),
        "output_slots": log.output_slots,
        "control_ranges": log.control_ranges,
        "summary": log.summary,
    }


def _laps_driven(course: Course) -> str:
    if not (times_s := [lap.time_s for lap in course.laps]):
        return "no complete lap"
    return f"{f'{len(times_s):,} laps, best' if len(times_s) > 1 else 'lap'} {min(times_s):.3f} s"


def _logged(log: CarLog, scans: str | None) -> dict[str, Any]:
    return {"notes": log.notes, "topics": log.topics, "scans": scans}


def _settings(log: Log) -> Iterator[tuple[str, str]]:
    """The header as rows of text. Hashes stand for the track's geometry and the weights."""
    if isinstance(log, GameLog):
        yield from _rows("", game_settings(log))
        return
    header = log_header(msgspec.structs.replace(log, track=None))
    policy = header.pop("policy", {})
    if log.track:
        header = {"track": log.track.name} | header
    header |= {key: policy[key] for key in ("car", "training") if policy.get(key)}
    if isinstance(log, DriveLog):
        if log.traffic:
            header["traffic"]["replays"] = [replay.name for replay in log.traffic.replays]
        header["control_ranges"] = {
            ends.control: f"{ends.low:g} to {ends.high:g}, default {ends.default:g}"
            for ends in log.control_ranges
        }
        header["sensors"] = {
            str(index): ", ".join(f"{k} {_text(v)}" for k, v in row.items()).removeprefix("kind ")
            for index, row in enumerate(header["sensors"])
        }
    yield from _rows("", header)


def _rows(prefix: str, table: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _rows(f"{prefix}{key}.", value)
        else:
            yield prefix + key, _text(value)


def _text(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "none" if value is None else str(value)

"""A race recording as the page receives it: validated columns, and what describes them."""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from pilotlab.core.errors import InputError
from pilotlab.inspector.packet import Block
from pilotlab.inspector.race.doubts import heading_doubts, track_doubts
from pilotlab.inspector.race.drawing import track_drawing
from pilotlab.inspector.race.events import find_events
from pilotlab.race.logs.locate import Floats, locate
from pilotlab.race.record.columns import Columns, hidden_names, input_names
from pilotlab.race.record.exchange import log_header
from pilotlab.race.record.logs import WORLD, DriveLog, Log
from pilotlab.race.record.recording import RaceRecording
from pilotlab.race.record.samples import Summary
from pilotlab.race.sim.policy import Policy
from pilotlab.race.track.model import MAX_EXTENT_M, Track


def replay_packet(recording: RaceRecording, selected: Track | None, *, file: bytes | None) -> bytes:
    """`file` is the recording's own bytes, where the page does not have them yet."""
    log, block = recording.log, Block()
    try:
        drawing = track_drawing(log.track) if log.track else None
    except InputError as error:
        raise InputError(error.cause, recording.name, error.place) from None
    columns = [block.add_column(name, values) for name, values in recording.values.items()]
    analysis, doubts = _analysis(recording.values, log.track or selected)
    columns += [block.add_column(name, values, analysis=True) for name, values in analysis.items()]
    drive = log if isinstance(log, DriveLog) else None
    header = {
        "world": WORLD,
        "name": recording.name,
        "container": recording.container,
        "file": None if file is None else block.add(file),
        "columns": columns,
        "events": find_events(drive) if drive else [],
        "settings": list(_settings(log)),
        "cut_note": recording.cut_note,
        "doubts": doubts,
        "outcome": _outcome(drive.summary) if drive and drive.summary else None,
        "track": drawing,
        "car_length_m": log.car_length_m,
        "car_width_m": log.car_width_m,
        "drive": _drive(drive) if drive else None,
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
        "output_slots": log.output_slots,
        "control_ranges": log.control_ranges,
        "summary": log.summary,
    }


def _analysis(columns: Columns, track: Track | None) -> tuple[dict[str, Floats], list[str]]:
    """Stand-ins for columns that were not recorded, under names of their own, and any doubts."""

    def floats(*names: str) -> Floats:
        return np.array([columns[name] for name in names], np.float64).T

    points = floats("x_m", "y_m")
    found: dict[str, Floats] = {}
    doubts: list[str] = []
    if "vx_mps" not in columns:
        times_s, headings_rad = floats("time_s", "heading_rad").T
        doubts += heading_doubts(times_s, points, headings_rad)
        with np.errstate(over="ignore"):
            speeds = np.hypot(*np.diff(points, axis=0).T) / np.diff(times_s)
        found["speed_from_poses_mps"] = np.append(np.nan, np.where(speeds < np.inf, speeds, np.nan))
    elif "speed_mps" not in columns:
        found["speed_from_velocity_mps"] = np.hypot(*floats("vx_mps", "vy_mps").T)
    if track and any(None in columns.get(name, [None]) for name in ("piece", "progress_m")):
        reach = 2 * MAX_EXTENT_M
        local = np.clip(points - track.origin, -reach, reach)
        places = locate(track, local)
        found["nearest_piece"] = places.pieces.astype(np.float64)
        found["track_position_m"] = places.progress_m
        doubts += track_doubts(track, local, places.progress_m)
    return found, doubts


def _settings(log: Log) -> Iterator[tuple[str, str]]:
    """The header as rows of text. Hashes stand for the track's geometry and the weights."""
    header = log_header(msgspec.structs.replace(log, track=None))
    policy = header.pop("policy", {})
    if log.track:
        header = {"track": log.track.name} | header
    header |= {key: policy[key] for key in ("car", "training") if policy.get(key)}
    if isinstance(log, DriveLog):
        header["control_ranges"] = {
            ends.control: f"{ends.low:g} to {ends.high:g}, default {ends.default:g}"
            for ends in log.control_ranges
        }
        header["sensors"] = {
            str(index): ", ".join(f"{k} {_text(v)}" for k, v in row.items()).removeprefix("kind ")
            for index, row in enumerate(header["sensors"])
        }
    for key, value in header.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{field}", _text(item)) for field, item in value.items())
        else:
            yield key, _text(value)


def _text(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "none" if value is None else str(value)

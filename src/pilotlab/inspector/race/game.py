"""What the page needs of a track or a replay of the game AI Learns To Drive."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from pilotlab.inspector.library import Entry, Library
from pilotlab.inspector.packet import Block, read_packet
from pilotlab.inspector.race.drawing import track_drawing
from pilotlab.inspector.race.events import Event
from pilotlab.race.record.altd.log import (
    CONTROLS,
    GameLog,
    metric_columns,
    ray_angle_deg,
    sensor_column,
)
from pilotlab.race.track.altd.read import read_altd
from pilotlab.race.track.altd.saved import tracks_beside


class TrackFile(msgspec.Struct, frozen=True):
    """The block is the file."""

    name: str


def read_track_file(library: Library, packet: bytearray) -> bytes:
    request, data = read_packet(packet, TrackFile)
    track, finding = read_altd(data, request.name, library.options)
    return Block().packet({**track_drawing(track), "note": " ".join(finding.notes)})


def tracks_near(library: Library, replay: Entry | None) -> Iterator[Path]:
    """Those in the library, and those beside a replay that was given by name."""
    yield from (entry.path for entry in library.scan() if entry.kind == "track")
    if replay and replay.given:
        yield from (path for path in tracks_beside(replay.path) if not path.is_symlink())


def game_summary(log: GameLog) -> dict[str, Any]:
    telemetry = log.replay.telemetry
    sensors = [
        {"column": sensor_column(index, sensor), "kind": sensor.kind}
        | ({} if (angle_deg := ray_angle_deg(sensor)) is None else {"angle_deg": angle_deg})
        for index, sensor in enumerate(telemetry.sensors if telemetry else ())
    ]
    return {
        "version": log.replay.version,
        "sensors": sensors,
        "output_slots": [CONTROLS[index] for index in telemetry.output_ids] if telemetry else [],
        "control_ranges": [
            {"control": control, "low": 0 if control in ("handbrake", "boost") else -1, "high": 1}
            for control in CONTROLS
        ],
        "metrics": metric_columns(log.replay),
    }


def game_settings(log: GameLog) -> dict[str, Any]:
    """The file's own keys, with a row of text for each sensor."""
    header = {"track": log.track.name, **log.header} if log.track else dict(log.header)
    if log.replay.telemetry:
        sensors = {
            str(index): ", ".join(f"{k} {v}" for k, v in row.items()).replace("$type ", "")
            for index, row in enumerate(header["telemetry"]["sensors"])
        }
        header["telemetry"] = header["telemetry"] | {"sensors": sensors}
    return header


def game_events(log: GameLog) -> Iterator[Event]:
    """A counter that some frames lack rose since the last frame that has it."""
    contacts, counted_tick, active, tick = 0, 0, True, 0
    for index, frame in enumerate(log.replay.frames):
        if frame.collision_count is not None:
            if rise := frame.collision_count - contacts:
                text = f"Wall contact, counter +{rise:,}"
                yield Event("contact", counted_tick, frame.tick, index, text)
            contacts, counted_tick = frame.collision_count, frame.tick
        if frame.active != active:
            text = "Became active" if frame.active else "Became inactive"
            yield Event("state", tick, frame.tick, index, text)
        active, tick = frame.active, frame.tick

"""A replay as a log of ours: in metres with y up, and on the track that it names."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.documents import convert
from pilotlab.race.record.altd.replay import (
    TICK_HZ,
    Controls,
    Frame,
    Replay,
    Sensor,
    Telemetry,
    oddities,
    replay_faults,
)
from pilotlab.race.record.logs import FORMAT, PoseLog
from pilotlab.race.record.samples import TimedPose
from pilotlab.race.track.altd.road import UNITS_PER_M
from pilotlab.race.track.altd.saved import find_track
from pilotlab.race.track.load import load_track
from pilotlab.race.track.model import Track

# Our names for the game's controls, in its order.
CONTROLS = tuple(name.replace("acceleration", "throttle") for name in Controls.__struct_fields__)

_Columns = Iterator[tuple[str, Sequence[float | None]]]


class GameLog(PoseLog, frozen=True, kw_only=True):
    """It is no version of our own formats, so it is saved only as the `document` it came from."""

    replay: Replay
    header: dict[str, Any]  # every key of the file but its frames
    document: bytes
    doubts: tuple[str, ...]  # sentences for people

    def was_driven_on(self, track: Track) -> bool:
        return track.file_sha256 == self.replay.track_sha256.lower()


def game_log(table: dict[str, Any], document: bytes, name: StrPath) -> GameLog:
    if (version := table.get("version", 1)) not in (1, 2):
        cause = f"is {str(version)[:20]}; pilotlab reads the game's replays of versions 1 and 2"
        raise InputError(cause, name, "version")
    replay = convert(table, Replay, name)
    if replay.version == 1:
        replay = replace(replay, telemetry=None)
    for place, cause in replay_faults(replay):
        raise InputError(cause, name, place)
    odd = "; ".join(oddities(replay, table))
    return GameLog(
        format=FORMAT,
        frames=tuple(map(_pose, replay.frames)),
        replay=replay,
        header={key: value for key, value in table.items() if key != "frames"},
        document=document,
        doubts=(f"The replay's own viewer would refuse it: {odd}.",) if odd else (),
    )


def on_its_track(log: GameLog, nearby: Iterable[Path]) -> GameLog:
    """With its track, if one of these files is the one that it names."""
    if (path := find_track(log.replay.track_sha256.lower(), nearby)) is None:
        return log
    try:
        return replace(log, track=load_track(path))
    except InputError as error:
        fault = InputError(error.cause, path.name, error.place)
        return replace(log, doubts=(*log.doubts, f"Its track cannot be shown. {fault}."))


def game_columns(log: GameLog) -> _Columns:
    """All but the poses. Controls, inputs and metrics are the file's own numbers."""
    frames = log.replay.frames
    columns: dict[str, Sequence[float | None]] = {
        "tick": [frame.tick for frame in frames],
        "vx_mps": [frame.vx / UNITS_PER_M for frame in frames],
        "vy_mps": [0.0 - frame.vy / UNITS_PER_M for frame in frames],
        "yaw_rate_radps": [(turn := frame.angular_velocity) and -turn for frame in frames],
        "boost_energy": [frame.boost_energy for frame in frames],
        "active": [frame.active for frame in frames],
        "contacts": [frame.collision_count for frame in frames],
        "statistics_updates": [frame.update_count for frame in frames],
    }
    if log.replay.telemetry:
        columns.update(_drive_columns(frames, log.replay.telemetry))
    for column, metric in metric_columns(log.replay).items():
        columns[column] = [frame.metrics.get(metric) for frame in frames]
    return ((name, rows) for name, rows in columns.items() if rows.count(None) < len(rows))


def sensor_column(index: int, sensor: Sensor) -> str:
    angle_deg = ray_angle_deg(sensor)
    return f"input_{index}_{sensor.kind if angle_deg is None else f'ray_{angle_deg:+g}'}"


def ray_angle_deg(sensor: Sensor) -> float | None:
    """Positive to the left, as ours are."""
    return 0.0 - (sensor.degrees or 0.0) if sensor.kind == "raycast" else None


def metric_columns(replay: Replay) -> dict[str, str]:
    """Each metric by its column's name, which is plain enough to head a table."""
    columns: dict[str, str] = {}
    for metric in dict.fromkeys(metric for frame in replay.frames for metric in frame.metrics):
        column = "metric_" + re.sub(r"\W", "_", metric)
        columns[f"{column}.{len(columns)}" if column in columns else column] = metric
    return columns


def _pose(frame: Frame) -> TimedPose:
    heading_rad = math.remainder(math.pi / 2 - frame.rotation, math.tau)
    x_m, y_m = frame.x / UNITS_PER_M, 0.0 - frame.y / UNITS_PER_M
    return TimedPose(frame.tick / TICK_HZ, x_m, y_m, heading_rad)


def _drive_columns(frames: Sequence[Frame], telemetry: Telemetry) -> _Columns:
    for prefix, part in (("raw", "controls"), ("applied", "applied_controls")):
        rows = [msgspec.structs.astuple(getattr(frame, part)) for frame in frames]
        for control, values in zip(CONTROLS, zip(*rows, strict=True), strict=True):
            yield f"{prefix}_{control}", values
    for index, control in enumerate(CONTROLS):
        yield f"default_{control}", [index not in telemetry.output_ids] * len(frames)
    decisions = [frame.decision for frame in frames]
    yield "decision_tick", [each.tick if each else None for each in decisions]
    for index, sensor in enumerate(telemetry.sensors):
        inputs = [each.inputs[index] if each else None for each in decisions]
        yield sensor_column(index, sensor), inputs

"""A shmup recording as a table or as JSON. Each function writes the path given."""

import csv
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from pilotlab.shmup.play.messages import COUNTERS, LAYOUTS, DecisionOutcome, FrameMessage, ShipState
from pilotlab.shmup.play.recording import Frame, ShmupRecording
from pilotlab.shmup.rules.observation import BOMB, BUY, DOWN, FIRE, FOCUS, LEFT, RIGHT, UP

FORMAT_VERSION = 1

_BUTTONS = {"left": LEFT, "right": RIGHT, "up": UP, "down": DOWN, "fire": FIRE, "focus": FOCUS}
_OUTCOME = DecisionOutcome.__struct_fields__
_PACKED = ("has_traits", "has_details", "tables", "terrain", "scripts")
COLUMNS = (
    *("frame", "time_s", "level", "run", *ShipState.__struct_fields__, "camera_y_px", "bodies"),
    *("command", *_BUTTONS, "buy", *_OUTCOME, *COUNTERS, "decision_ms", "bomb", "events"),
)


def write_csv(recording: ShmupRecording, path: Path) -> None:
    """A row for each frame. What was not recorded is an empty cell, and no cell is free text."""
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        width = max((len(given.observation) for given in recording.given()), default=0)
        table.writerow([*COLUMNS, *(f"observation_{index}" for index in range(width))])
        for message, values in zip(recording.messages, _agent_values(recording), strict=True):
            table.writerow(
                [*table_row(recording, message), *values, *[None] * (width - len(values))]
            )


def write_json(recording: ShmupRecording, path: Path) -> None:
    """Everything but the checkpoints, with a line for each frame."""
    header = recording.header
    document = {
        "format": "pilotlab-shmup",
        "version": FORMAT_VERSION,
        "provenance": recording.provenance,
        "game": header.game,
        "pilot": header.pilot,
        "fps": header.fps,
        "cut": recording.cut,
        "summary": recording.summary,
        "body_fields": [field.name for field in LAYOUTS.body],
    }
    with path.open("wb") as file:
        file.write(msgspec.json.encode(document)[:-1] + b',"frames":[')
        entries = map(_entry, recording.frames(), _agent_values(recording))
        for index, entry in enumerate(entries):
            file.write((b",\n" if index else b"\n") + msgspec.json.encode(entry))
        file.write(b"\n]}\n")


WRITERS = {".csv": write_csv, ".json": write_json}


def table_row(recording: ShmupRecording, message: FrameMessage) -> list[Any]:
    frame, command = message.frame, message.command
    cells = [
        *(frame, frame / recording.header.fps, recording.level_at(frame), message.run),
        *(*msgspec.structs.astuple(message.ship), message.camera_y_px, message.bodies),
        *(command, *(command & bit != 0 for bit in _BUTTONS.values()), command % BOMB // BUY),
        *(getattr(message.decision, name, None) for name in _OUTCOME),
        *(getattr(message.work, name, None) for name in COUNTERS),
        *(
            message.decision_ms,
            command & BOMB != 0,
            " ".join(event.what for event in message.events),
        ),
    ]
    return [int(cell) if isinstance(cell, bool) else cell for cell in cells]


def _agent_values(recording: ShmupRecording) -> Iterator[tuple[float, ...]]:
    """For each frame, what a Gymnasium agent was given; nothing where no step of its began."""
    steps = recording.given()
    step = next(steps, None)
    for message in recording.messages:
        if step and step.frame == message.frame:
            yield step.observation
            step = next(steps, None)
        else:
            yield ()


def _entry(frame: Frame, agent_values: tuple[float, ...]) -> dict[str, Any]:
    message = frame.message
    seen: Any = frame.observation
    entry = {k: v for k, v in msgspec.structs.asdict(message).items() if k not in _PACKED}
    entry["observation"] = observation = {
        "status": _plain(seen.status)[0],
        "bodies": np.frombuffer(seen.bodies.tobytes(), "<i4")
        .reshape(-1, len(LAYOUTS.body))
        .tolist(),
    }
    if message.terrain is not None:
        observation["terrain"] = {
            name: [hex(mask) for mask in seen.terrain[name].tolist()]  # too wide for a double
            for name in seen.terrain.dtype.names
        }
    if message.scripts is not None:
        observation["scripts"] = seen.scripts.tolist()
    if seen.traits is not None:
        observation["traits"] = _plain(seen.traits)[0]
    if seen.details is not None:
        observation["details"] = _plain(seen.details)
    if agent_values:
        entry["agent_observation"] = agent_values
    if frame.decision is not None:
        decision: Any = frame.decision
        end, maneuver = max(decision["frames"].item(), 0), decision["maneuver"]
        entry["maneuver"] = {
            "verdict": _plain(maneuver["verdict"])[0],
            "inputs": maneuver["inputs"][0, :end].tolist(),
            "path_x": decision["path_x"][0, :end].tolist(),
            "path_y": decision["path_y"][0, :end].tolist(),
        }
    return entry


def _plain(table: Any) -> list[dict[str, Any]]:
    return list(map(_naming(table.dtype), table.tolist()))


@cache
def _naming(dtype: Any) -> Callable[[tuple[Any, ...]], dict[str, Any]]:
    """What gives the values of such a struct their names. Asking NumPy for each is far slower."""
    names = dtype.names
    inner: list[tuple[str, Any]] = [
        (name, _naming(dtype[name]) if dtype[name].names else np.ndarray.tolist)
        for name in names
        if dtype[name].names or dtype[name].shape
    ]

    def named(values: tuple[Any, ...]) -> dict[str, Any]:
        table = dict(zip(names, values, strict=True))
        for name, convert in inner:
            table[name] = convert(table[name])
        return table

    return named

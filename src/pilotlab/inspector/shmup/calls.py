"""The shmup view's calls, each for a range of frames. Only `analysis` runs compiled code."""

from collections.abc import Callable, Iterator
from enum import IntEnum
from itertools import islice
from typing import Annotated, Any

import msgspec
import numpy as np

from pilotlab.core.video import encode_png
from pilotlab.inspector.library import Library
from pilotlab.inspector.packet import Block, Span, read_packet
from pilotlab.inspector.shelf import Shelf
from pilotlab.inspector.shmup.replay import replay_packet
from pilotlab.shmup.lab import analysis_recorded as recorded
from pilotlab.shmup.play.picture.scene import ONE, SHIP_ID, Rows, boxes, field_size, sprites
from pilotlab.shmup.play.recording import ShmupRecording, open_shmup
from pilotlab.shmup.rules.observation import Gun, Kind, Motion

MAX_FRAMES_AT_ONCE = 50
KEPT = 3  # recordings

_NAMED: dict[str, type[IntEnum]] = {"kind": Kind, "motion": Motion, "gun": Gun}
_LENGTHS = {
    *("x", "y", "vx", "vy", "left", "top", "right", "bottom", "offset_x", "offset_y", "length"),
    *("speed", "speed_x", "speed_y", "shot_speed", "drift", "camera_anchor"),
}

_shelf = Shelf[ShmupRecording](KEPT)


class Stretch(msgspec.Struct, frozen=True):
    """The block is the file, if the answer before said that the server no longer has it."""

    key: str
    first: int
    count: Annotated[int, msgspec.Meta(ge=1, le=MAX_FRAMES_AT_ONCE)]
    name: str = "recording"
    prediction_reuse: bool | None = None  # of an analysis; None for the recorded mode
    paths: bool = False
    body: int = SHIP_ID


Rendering = Callable[[ShmupRecording, Stretch, int, Block], Iterator[Any]]


def replay(data: bytes, name: str, selection: dict[str, Any], send_file: bool) -> bytes:
    recording = open_shmup(data, name=name)
    return replay_packet(recording, _shelf.put(data, recording), file=data if send_file else None)


def _scenes(recording: ShmupRecording, asked: Stretch, last: int, block: Block) -> Iterator[Any]:
    for frame in recording.frames(asked.first, last):
        seen: Any = frame.observation
        number, digest = frame.message.frame, recorded.recorded_digest(frame)
        events = recorded.recent_events(recording, number)
        planned = digest and frame.decision is not None
        yield {
            "frame": number,
            "size": field_size(seen),
            "level": recorded.level_name(recording, number),
            "full_shield": seen.status["setup"]["full_shield"].item(),
            "sprites": _add(block, sprites(seen, recording.level_at(number), events)),
            "boxes": block.add(boxes(seen).astype("<f8").tobytes()),  # ids need the width
            "spans": _add(block, recorded.free_spans(seen)),
            "maneuver": _add(block, recorded.maneuver_path(frame.decision[0])) if planned else None,
            "digest": digest,
        }


def _analyses(recording: ShmupRecording, asked: Stretch, last: int, block: Block) -> Iterator[Any]:
    from pilotlab.shmup.lab.analysis import analyse_frames

    for digest, maneuver, paths in analyse_frames(
        recording, asked.first, last, prediction_reuse=asked.prediction_reuse, paths=asked.paths
    ):
        drawn = [
            {
                "role": path.role,
                "id": path.id,
                "root_id": path.root_id,
                "on_screen": path.on_screen,
                "segments": _add(block, path.segments) if path.on_screen else Span(0, 0),
                "marks": path.marks.tolist(),
            }
            for path in paths
        ]
        yield {"digest": digest, "maneuver": _add(block, maneuver), "paths": drawn}


def _pictures(recording: ShmupRecording, asked: Stretch, last: int, block: Block) -> Iterator[Any]:
    """An emulated game's own, as PNG."""
    first, _ = recording.span(asked.first, last)
    screens = recording.screens.since(first) if recording.screens else ()
    for screen in islice(screens, last + 1 - first):
        yield block.add(encode_png(screen.picture))


def _states(recording: ShmupRecording, asked: Stretch, last: int, block: Block) -> Iterator[Any]:
    """Rows of name, value and unit; None in a frame that does not have the body."""
    lacking = recorded.lacking_values(recording)
    for frame in recording.frames(asked.first, last):
        seen: Any = frame.observation
        if asked.body == SHIP_ID:
            rows = _fields(seen.status["ship"][0])
            yield [(name, None if name in lacking else value, unit) for name, value, unit in rows]
        else:
            found = seen.bodies[seen.bodies["id"] == asked.body]
            yield list(_fields(found[0])) if len(found) else None


def _fields(struct: Any, prefix: str = "") -> Iterator[tuple[str, float | str, str]]:
    """An inner struct that the body makes no use of, and so holds only zeros, is left out."""
    for name in struct.dtype.names:
        value = struct[name]
        if value.dtype.names:
            yield from _fields(value, f"{name}.") if any(value.item()) else ()
        elif name in _LENGTHS:
            yield prefix + name, int(value) / ONE, "px"
        else:
            words = {each.value: each.name.lower() for each in _NAMED.get(name, ())}
            yield prefix + name, words.get(int(value), int(value)), ""


def _add(block: Block, rows: Rows) -> Span:
    return block.add(np.asarray(rows, "<f4").tobytes())


def _for_each_frame(render: Rendering) -> Callable[[Library, bytearray], bytes]:
    def call(library: Library, packet: bytearray) -> bytes:
        asked, data = read_packet(packet, Stretch)
        if data:
            opened = open_shmup(data, name=asked.name)
            recording = opened if _shelf.put(data, opened) == asked.key else None
        else:
            recording = _shelf.get(asked.key)
        block = Block()
        if recording is None:
            return block.packet({"frames": None})
        last = min(asked.first + asked.count - 1, recording.last_frame)
        return block.packet({"frames": list(render(recording, asked, last, block))})

    return call


CALLS = {
    "scenes": _for_each_frame(_scenes),
    "analysis": _for_each_frame(_analyses),
    "pictures": _for_each_frame(_pictures),
    "body": _for_each_frame(_states),
}

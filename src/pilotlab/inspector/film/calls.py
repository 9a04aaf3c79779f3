"""A film recording as the page receives it: each frame's picture, tables and logs."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, get_args

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from pilotlab.core.errors import InputError
from pilotlab.files.documents import content_hash
from pilotlab.film.record.messages import WORLD
from pilotlab.film.record.recording import FilmRecording, RecordedFrame, open_film
from pilotlab.film.schedule.logs import SEED_ONLY_NOTE, Phase, Source, left_seed_phase
from pilotlab.inspector.library import Library
from pilotlab.inspector.packet import Block, Span, read_packet
from pilotlab.race.record.logs import MCAP_LIMITS

MAX_SUBTILES = 2**24  # in all frames together; each takes the page 16 bytes

_WORDS = {"phase": get_args(Phase), "source": get_args(Source)}
_BAND_KEYS = (
    *("phase", "source", "priorContributed", "coldStartReduced"),
    *("rays", "hits", "noCandRays", "firstHitOrdinal", "hit50Ordinal"),
)


def replay(data: bytes, name: str, selection: dict[str, Any], with_file: bool) -> bytes:
    recording, block = _open(data, name), Block()
    frames, film, schedule = recording.frames, recording.outline.film, recording.schedule
    logs = [msgspec.to_builtins(frame.summary) for frame in frames]
    columns = {key: [log.get(key) for log in logs] for key in dict.fromkeys(chain(*logs))}
    columns["time_s"] = [frame / film.fps for frame in range(len(frames))]
    ranks = schedule.mode != "off" and schedule.budget is None
    seed_only = ranks and not left_seed_phase(frame.summary for frame in frames)
    header = {
        "world": WORLD,
        "name": name,
        "container": "mcap",
        "file": block.add(data) if with_file else None,
        "step": "frame",
        "columns": [block.add_column(key, values) for key, values in columns.items()],
        "events": [
            {"kind": "cut", "after_tick": at, "until_tick": at, "sample": at, "text": "Camera cut"}
            for at, frame in enumerate(frames)
            if frame.summary.cut
        ],
        "settings": list(_settings(recording)),
        "cut_note": recording.cut_note,
        "outcome": f"{film.width} \N{MULTIPLICATION SIGN} {film.height}",
        "title": recording.outline.name,
        "film": film,
        "schedule": schedule,
        "seed_note": SEED_ONLY_NOTE if seed_only else None,
    }
    return block.packet(header)


def reel(library: Library, packet: bytearray) -> bytes:
    """The bulk of the file that is sent: its pictures and tables."""
    block, recording = Block(), _open(read_packet(packet, dict)[1], "recording")
    frames = [_frame(block, frame) for frame in recording.frames]
    return block.packet({"band_keys": _BAND_KEYS, "band_words": _WORDS, "frames": frames})


CALLS = {"reel": reel}


def _open(data: bytes, name: str) -> FilmRecording:
    recording = open_film(data, name=name, limits=MCAP_LIMITS)
    if len(recording.frames) * recording.frames[0].counts.rays.size > MAX_SUBTILES:
        raise InputError(f"has more than the inspector's limit of {MAX_SUBTILES:,} subtiles", name)
    return recording


def _frame(block: Block, frame: RecordedFrame) -> dict[str, Any]:
    def floats(values: ArrayLike) -> Span:
        return block.add(np.array(values, "<f4").tobytes())  # exact, for counts below 2**24

    ordinals = np.zeros(frame.counts.rays.shape)  # from 1; a stale subtile has none
    np.put_along_axis(ordinals, frame.order, np.arange(frame.order.shape[1]) + 1, axis=1)
    bands = [
        [_WORDS[key].index(log[key]) if key in _WORDS else log[key] for key in _BAND_KEYS]
        for log in msgspec.to_builtins(frame.bands)
    ]
    ranked = [band.would_order or [] for band in frame.bands]
    is_observed = all(len(order) == frame.counts.rays.shape[1] for order in ranked)
    return {
        "would_orders": floats(ranked) if is_observed else None,
        "png": block.add(frame.png),
        "samples": block.add(frame.samples_png) if frame.samples_png else None,
        "subtiles": floats([*frame.counts[:3], ordinals]),
        "bands": floats(bands),
        "hash": content_hash(frame.hashes),
    }


def _settings(recording: FilmRecording) -> Iterator[tuple[str, str]]:
    scene = recording.outline
    yield "scene", scene.name
    for key, parts in (("fields", scene.fields), ("objects", scene.objects)):
        kinds = [str(part.__struct_config__.tag) for part in parts]
        counts = (f"{kinds.count(kind):,} {kind}" for kind in dict.fromkeys(kinds))
        yield key, ", ".join(counts) or "none"
    groups = {
        "scheduler": recording.schedule,
        "film": scene.film,
        "trace": scene.trace,
        "provenance": recording.provenance,
    }
    for group, values in groups.items():
        for key, value in msgspec.to_builtins(values).items():
            if value is not None:
                yield f"{group}.{key}", str(value)

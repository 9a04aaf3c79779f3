"""A film recording as a table, as JSON or as a video. Each function writes the path given."""

import csv
from pathlib import Path

import msgspec
import numpy as np

from pilotlab.core import video
from pilotlab.film.record.recording import FilmRecording

FORMAT_VERSION = 1
COLUMNS = (
    *("frame", "band", "subtile", "y", "height", "x", "width", "phase", "source"),
    *("stale", "ordinal", "rays", "hits", "no_candidate"),
)


def write_csv(recording: FilmRecording, path: Path) -> None:
    """A row for each subtile of each frame. A stale one has no ordinal and no counts."""
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(COLUMNS)
        for frame in recording.frames:
            counts = np.stack(frame.counts[:3], axis=-1).tolist()
            for log in frame.bands:
                ordinals = {subtile: place for place, subtile in enumerate(log.order, 1)}
                for subtile, measured in enumerate(counts[log.band]):
                    where = (log.frame, log.band, subtile)
                    place = recording.tiling.slice_of(log.band, subtile)
                    ran = (
                        (0, ordinals[subtile], *measured) if subtile in ordinals else (1, *[""] * 4)
                    )
                    table.writerow((*where, *place, log.phase, log.source, *ran))


def write_json(recording: FilmRecording, path: Path) -> None:
    """Everything but the pictures and the scene's bulk arrays."""
    frames = [
        {
            "summary": frame.summary,
            "bands": frame.bands,
            "subtiles": {name: table.tolist() for name, table in frame.counts._asdict().items()},
            "hashes": frame.hashes,
        }
        for frame in recording.frames
    ]
    document = {
        "format": "pilotlab-film",
        "version": FORMAT_VERSION,
        "provenance": recording.provenance,
        "scene": recording.header.scene,
        "schedule": recording.schedule,
        "cut": recording.cut,
        "frames": frames,
    }
    path.write_bytes(msgspec.json.encode(document) + b"\n")


def write_video(recording: FilmRecording, path: Path, fps: float) -> int:
    """The recorded pictures, as .mp4 or .gif by the path's suffix. Returns how many it holds."""
    pictures = map(recording.picture, range(len(recording.frames)))
    return video.write_video(path, pictures, fps)


WRITERS = {".csv": write_csv, ".json": write_json}

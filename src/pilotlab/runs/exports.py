"""What an export of any world is asked for, and what it reports."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import msgspec

from pilotlab.core.footage import Footage, OnFrame, Shot, VideoOptions, export_video
from pilotlab.core.video import VIDEO_SUFFIXES


class Export(msgspec.Struct, frozen=True, omit_defaults=True):
    out: str
    samples: int
    cut: bool
    notes: tuple[str, ...]
    frames: int | None = None  # this and `fps` are of a video
    fps: float | None = None


class Target(NamedTuple):
    """A file that may be written, with a known suffix."""

    path: Path
    video: VideoOptions
    on_frame: OnFrame | None

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @property
    def is_video(self) -> bool:
        return self.suffix in VIDEO_SUFFIXES

    def write_video(self, film: Callable[[Shot], Footage], report: Export) -> Export:
        frames, fps = export_video(self.path, film, self.video, self.on_frame)
        return msgspec.structs.replace(report, frames=frames, fps=fps)

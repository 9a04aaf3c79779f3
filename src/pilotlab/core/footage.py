"""From a run of any world to a video: the pace, two pictures side by side, a progress bar."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import numpy as np

from pilotlab.core.errors import InputError, suggest
from pilotlab.core.video import Drawing, write_video

MAX_FRAMES = 250_000
MIN_SIDE_PX, MAX_SIDE_PX = 120, 3840
MAX_FPS = {".mp4": 120, ".gif": 50}
SPEEDS = (0.01, 1000)

_DEFAULTS = {".mp4": ((1280, 720), 30.0), ".gif": ((800, 450), 20.0)}
_LAYOUT_PT = (720, 540)  # the least room, progress bar included, that a world may count on
_BAR_PT = 30
_SEAM = (70, 81, 100, 255)

View = Literal["whole", "follow"]
OnFrame = Callable[[int, int], None]  # frames done, and of how many


@dataclass(frozen=True, kw_only=True)
class VideoOptions:
    """None leaves a choice to the format or to the world."""

    overlays: bool = False  # the plain and the annotated picture, side by side
    size: tuple[int, int] | None = None  # in pixels, of each of those
    fps: float | None = None
    speed: float = 1.0  # seconds of the run to a second of video
    camera: View | None = None
    smooth: bool = True  # blend motion between samples, where a world has too few


class Shot(NamedTuple):
    """What a world is to draw."""

    size_px: tuple[int, int]  # of one picture, without the progress bar
    unit: float  # pixels to a point, for `Canvas`
    options: VideoOptions


class Footage(NamedTuple):
    """What a world gives back. `picture` takes seconds from the start, and whether to annotate.

    It may draw each picture over the last.
    """

    duration_s: float
    picture: Callable[[float, bool], Drawing]
    caption: str = ""  # beside the progress bar: what was measured, and what was not
    marks: tuple[tuple[float, str], ...] = ()  # times and colours of events, on the bar


class Video(NamedTuple):
    frames: int
    fps: float


def export_video(
    out: Path,
    film: Callable[[Shot], Footage],
    options: VideoOptions,
    on_frame: OnFrame | None = None,
) -> Video:
    """Frame n shows the run at n / fps * speed seconds, and the last shows its end."""
    (width, height), fps = _settings(out.suffix.lower(), options)
    unit = min(width / _LAYOUT_PT[0], height / _LAYOUT_PT[1])
    bar_px = round(_BAR_PT * unit)
    footage = film(Shot((width, height - bar_px), unit, options))
    steps = footage.duration_s * fps / options.speed
    if steps > MAX_FRAMES - 1:
        cause = f"would have more than the limit of {MAX_FRAMES:,} frames"
        raise InputError(f"{cause}; raise `speed=` or lower `fps=`", out)
    count = math.ceil(round(steps, 6)) + 1
    sides = (False, True) if options.overlays else (False,)
    bar = _progress_bar(footage, (width * len(sides), bar_px), unit, options.speed)

    def frames() -> Iterator[Drawing]:
        frame = np.empty((height, width * len(sides), 4), np.uint8)
        pictures = frame[: height - bar_px]
        for number in range(count):
            time_s = footage.duration_s if number == count - 1 else number * options.speed / fps
            for side, annotated in enumerate(sides):
                pictures[:, side * width : (side + 1) * width] = footage.picture(time_s, annotated)
            if options.overlays:
                pictures[:, width - 1 : width + 1] = _SEAM
            frame[height - bar_px :] = bar(time_s)
            yield frame
            if on_frame:
                on_frame(number + 1, count)

    return Video(write_video(out, frames(), fps, drawn=True), fps)


def clock(seconds: float) -> str:
    tenths = round(10 * seconds)
    return f"{tenths // 600}:{tenths % 600 / 10:04.1f}"


def _settings(suffix: str, options: VideoOptions) -> tuple[tuple[int, int], float]:
    (width, height), fps = _DEFAULTS[suffix]
    size = options.size or (height * 4 // 3 if options.overlays else width, height)
    fps = fps if options.fps is None else options.fps
    for place, values, (low, high) in (
        ("size", size, (MIN_SIDE_PX, MAX_SIDE_PX)),
        ("fps", [fps], (1, MAX_FPS[suffix])),
        ("speed", [options.speed], SPEEDS),
    ):
        if not all(low <= value <= high for value in values):
            raise InputError(f"must be from {low:,} to {high:,}", place=place)
    if options.camera not in (None, *get_args(View)):
        raise InputError(suggest(str(options.camera), get_args(View)), place="camera")
    return size, fps


def _progress_bar(
    footage: Footage, size_px: tuple[int, int], unit: float, speed: float
) -> Callable[[float], Drawing]:
    from pilotlab.core import picture  # slow to import, and of no use to other exports

    canvas = picture.Canvas(size_px, picture.SURFACE, unit)
    whole_s = footage.duration_s
    canvas.text(canvas.width - 14, 22, footage.caption, 11, picture.MUTED, align=1)
    pace = "" if speed == 1 else f" at {speed:g}\N{MULTIPLICATION SIGN}"

    def across(time_s: float) -> float:
        return canvas.width * (time_s / whole_s if whole_s else 1)

    marks = {round(min(across(time_s), canvas.width - 3)): c for time_s, c in footage.marks}
    canvas.box((0, 0, canvas.width, 5), picture.LINE)
    for x, colour in marks.items():
        canvas.box((x, 5, 3, 4), colour)
    empty = canvas.rgba.copy()

    def draw(time_s: float) -> Drawing:
        canvas.rgba[:] = empty
        canvas.box((0, 0, across(time_s), 5), picture.ACCENT)
        # Set from its right end, so that what follows stays put as the digits change.
        right = 14 + 6.6 * len(clock(whole_s))
        canvas.text(right, 22, clock(time_s), 12, bold=True, align=1)
        canvas.text(right + 4, 22, f"/ {clock(whole_s)}{pace}", 12, picture.MUTED)
        return canvas.rgba

    return draw

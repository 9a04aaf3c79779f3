"""A picture as a PNG, and pictures as an .mp4 or a .gif file, one frame at a time."""

import io
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.writing import output_files, replacing

Frame = NDArray[np.uint8]  # rows from the top, columns, and red, green and blue
Drawing = NDArray[np.uint8]  # the same with a fourth byte, as a `Canvas` holds it
_Codes = NDArray[np.uint32]  # a colour as the number 0xRRGGBB

VIDEO_SUFFIXES = (".mp4", ".gif")
MAX_SIDE_PX = 8192
MIN_FPS, MAX_FPS = 0.1, 240.0

_BT709 = 1
_BANDS_IN_CACHE = 36
_PHOTO_H264 = {"crf": "18", "preset": "veryfast"}
# Flat colours need little search: this is as true to them, in a third of the time.
_DRAWING_H264 = {"qp": "21", "preset": "ultrafast", "x264-params": "cabac=1"}
_GIF_LEAST_DELAY_CS = 2  # browsers show anything shorter for a tenth of a second
_GIF_KEEP_PREVIOUS = 1
_GIF_COLOURS = 255  # the last index is for pixels that stay as they are
_GIF_EXACT_COLOURS = 32


def encode_png(picture: NDArray[np.uint8]) -> bytes:
    from PIL import Image

    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, "PNG", compress_level=2)
    return buffer.getvalue()


def as_frame(drawing: Drawing) -> Frame:
    frame = np.empty((*drawing.shape[:2], 3), np.uint8)
    for channel in range(3):  # several times faster than one strided copy
        frame[..., channel] = drawing[..., channel]
    return frame


def write_video(path: StrPath, frames: Iterable[Frame], fps: float, *, drawn: bool = False) -> int:
    """Write `path`, whole or not at all, and return how many frames it holds.

    An .mp4 repeats the last row or column to make an odd size even. A .gif loops, and above 50
    frames a second it leaves some out, so that it still plays at the right speed.
    With `drawn`, each frame is a `Drawing`, and may be drawn over once the next is asked for.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in VIDEO_SUFFIXES:
        raise InputError(f"a video's name must end in {' or '.join(VIDEO_SUFFIXES)}", path)
    if not MIN_FPS <= fps <= MAX_FPS:
        raise InputError(f"must be from {MIN_FPS:g} to {MAX_FPS:g}, not {fps:g}", place="fps")
    checked, rate = _checked(frames, 4 if drawn else 3, path), Fraction(fps).limit_denominator(1001)
    with replacing(path) as scratch:
        if suffix == ".mp4":
            return _write_mp4(scratch, checked, rate, drawn)
        return _write_gif(scratch, map(_colour_codes, checked), rate)


def save_video(frames: Iterable[Frame], out: StrPath, *, fps: float, force: bool = False) -> int:
    """Write RGB arrays as an `.mp4` or a `.gif`, and return how many frames it holds."""
    with output_files(out, force=force):
        return write_video(out, frames, fps)


def _checked(frames: Iterable[Frame], channels: int, path: Path) -> Iterator[Frame]:
    shape = None
    for frame in frames:
        shape = shape or (*frame.shape[:2], channels)
        if frame.shape != shape or frame.dtype != np.uint8:
            raise ValueError(f"a frame is {frame.dtype} {frame.shape}, not uint8 {shape}")
        if not frame.size or max(shape) > MAX_SIDE_PX:
            raise InputError(f"a video's sides must be from 1 to {MAX_SIDE_PX:,} pixels", path)
        yield frame
    if shape is None:
        raise InputError("a video needs at least one frame", path)


def _write_mp4(path: Path, frames: Iterator[Frame], fps: Fraction, drawn: bool) -> int:
    import av
    from av.video.reformatter import VideoReformatter

    to_bgr = partial(VideoReformatter().reformat, format="bgr24", threads=1)
    to_yuv = partial(VideoReformatter().reformat, format="yuv420p", threads=1)
    first = next(frames)
    height, width = first.shape[:2]
    padding = ((0, height % 2), (0, width % 2), (0, 0))
    count = 0
    # H.264 in 4:2:0 with the index at the front is what every browser plays.
    options = {"movflags": "+faststart"}
    with _plain_failures(), av.open(str(path.resolve()), "w", "mp4", options=options) as file:
        stream = file.add_stream("libx264", fps, _DRAWING_H264 if drawn else _PHOTO_H264)
        stream.width, stream.height = width + width % 2, height + height % 2
        stream.pix_fmt = "yuv420p"
        # Left unsaid, players guess the colour space from the size.
        codec = stream.codec_context
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        if drawn:  # it is encoded while the next is drawn, which takes about as long
            codec.thread_type, codec.thread_count = "FRAME", 2
        for frame in chain([first], frames):
            even = np.pad(frame, padding, "edge") if height % 2 or width % 2 else frame
            picture = av.VideoFrame.from_numpy_buffer(
                np.ascontiguousarray(even), "rgba" if drawn else "rgb24"
            )
            if drawn:  # from this order of colours alone, FFmpeg converts three times as fast
                picture = to_bgr(picture)
                _offset_rounding(picture.planes[0])
            picture = to_yuv(picture, dst_colorspace=_BT709)
            picture.pts = count
            file.mux(stream.encode(picture))
            count += 1
        file.mux(stream.encode())
    return count


def _offset_rounding(plane: Any) -> None:
    """That conversion rounds down, which would tint greys green. This adds half a step to each."""
    lift, ceiling = _lift(plane.line_size, math.gcd(plane.height, 4))
    bgr = np.frombuffer(plane, np.uint8).reshape(-1, len(lift))
    for start in range(0, len(bgr), _BANDS_IN_CACHE):
        band = bgr[start : start + _BANDS_IN_CACHE]
        np.minimum(band, ceiling, out=band)
        band += lift


@lru_cache(1)
def _lift(row_bytes: int, rows: int) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """For a band of rows, since NumPy would copy shorter ones through a buffer."""
    lift = np.tile(np.resize(np.array([2, 0, 2], np.uint8), row_bytes), rows)
    return lift, 255 - lift


@contextmanager
def _plain_failures() -> Iterator[None]:
    """PyAV's own OSError, as on a full disk, cannot be made to name the file."""
    import av

    try:
        yield
    except av.FFmpegError as error:
        if isinstance(error, OSError):
            raise OSError(error.errno, error.strerror) from None
        raise


def _colour_codes(frame: Frame | Drawing) -> _Codes:
    whole = frame if frame.shape[2] == 4 else np.dstack([frame, frame[..., :1]])
    codes: _Codes = np.ascontiguousarray(whole).view(">u4")[..., 0] >> 8
    return codes


def _write_gif(path: Path, frames: Iterator[_Codes], fps: Fraction) -> int:
    """Pillow's own animation writer holds every frame in memory, so this uses its parts."""
    from PIL import GifImagePlugin, Image

    previous = None
    count = clock_cs = 0
    with path.open("wb") as file:
        for number, frame in enumerate(frames, 1):
            # Delays are whole hundredths, so each makes up for the rounding of the last.
            delay_cs = round(100 * number / fps) - clock_cs
            if previous is None:
                blank = Image.new("P", (frame.shape[1], frame.shape[0]))
                file.writelines(GifImagePlugin.getheader(blank, info={"loop": 0})[0])
                delay_cs = max(delay_cs, _GIF_LEAST_DELAY_CS)
            elif delay_cs < _GIF_LEAST_DELAY_CS:
                continue
            file.writelines(_gif_frame(frame, previous, delay_cs))
            previous, count, clock_cs = frame, count + 1, clock_cs + delay_cs
        file.write(b";")
    return count


def _gif_frame(frame: _Codes, previous: _Codes | None, delay_cs: int) -> list[bytes]:
    """Only the pixels that changed, with a palette of their own: the rest cannot flicker."""
    from PIL import GifImagePlugin, Image

    changed = np.ones(frame.shape, bool) if previous is None else frame != previous
    changed[0, 0] |= not changed.any()  # a frame cannot be empty
    rows, columns = np.flatnonzero(changed.any(1)), np.flatnonzero(changed.any(0))
    box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    places = np.flatnonzero(changed)
    palette, chosen = _palette(frame.take(places))
    clear = len(palette) // 3
    indices = np.full(frame.shape, clear, np.uint8)
    indices.put(places, chosen)
    picture = Image.fromarray(indices[box])
    picture.putpalette([*palette, 0, 0, 0])
    return GifImagePlugin.getdata(
        picture,
        (int(columns[0]), int(rows[0])),
        duration=10 * delay_cs,
        transparency=clear,
        disposal=_GIF_KEEP_PREVIOUS,
        include_color_table=True,
    )


def _palette(pixels: _Codes) -> tuple[list[int], NDArray[np.uint8]]:
    """The palette's red, green and blue values in turn, and each pixel's index into it.

    The commonest colours are exact, so that nothing leaves a trace on a flat ground. The others
    count once each, so that something small keeps its colour too.
    """
    from PIL import Image

    codes, counts = np.unique(pixels, return_counts=True)
    colours = (codes[:, None] >> (16, 8, 0)).astype(np.uint8)
    exact, rare = np.split(np.argsort(-counts, kind="stable"), [_GIF_EXACT_COLOURS])
    palette, indices = colours[exact].ravel().tolist(), np.empty(len(codes), np.uint8)
    indices[exact] = np.arange(len(exact))
    if len(rare):
        reduced = Image.fromarray(colours[rare][None]).quantize(_GIF_COLOURS - len(exact))
        palette += reduced.getpalette() or []
        indices[rare] = len(exact) + np.asarray(reduced)[0]
    return palette, indices[codes.searchsorted(pixels)]

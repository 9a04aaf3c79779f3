"""Open a film recording. This loads no compiled code."""

import io
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from PIL import Image

from pilotlab.blackbox.layout import LIMITS, Limits
from pilotlab.blackbox.reader import Recording
from pilotlab.core.errors import InputError, UnavailableError
from pilotlab.core.wording import counted
from pilotlab.files import StrPath
from pilotlab.files.documents import convert
from pilotlab.files.folder import read_result
from pilotlab.film.checks import check_film
from pilotlab.film.folder import FILM_RESULT, PICTURE_FILE
from pilotlab.film.record.messages import (
    ARRAYS,
    COUNT,
    FRAMES,
    MAX_ARRAY_BYTES,
    PRIORS,
    RECORDING_FILE,
    WORLD,
    FrameMessage,
    Header,
)
from pilotlab.film.scene import MAX_FRAMES, Scene
from pilotlab.film.scene_file import unpack_scene
from pilotlab.film.schedule.logs import Counts, ExecOrder, ExecSummary
from pilotlab.film.schedule.priors import Priors
from pilotlab.film.sheet import film_png
from pilotlab.film.tiling import Tiling


@dataclass(frozen=True)
class RecordedFrame:
    png: bytes
    order: NDArray[np.int64]  # [band, position]: the subtiles as they were traced
    counts: Counts
    bands: list[ExecOrder]
    summary: ExecSummary
    hashes: dict[str, str]
    samples_png: bytes  # empty unless it is a preview that filled pixels in

    def __repr__(self) -> str:
        return f"<RecordedFrame {self.summary.frame}: {self.summary.total_hits:,} hits>"

    def _repr_png_(self) -> bytes:
        return self.png


class FilmRecording:
    """A film's recording, as `pilotlab.open` gives it. A notebook shows some of its frames.

    Each of its `frames` has the `counts`, `order`, `bands` and `summary` that were measured.
    `outline` is the scene with numbers in place of its bulk arrays.
    """

    def __init__(self, file: Recording, sources: tuple[str, ...] = ()) -> None:
        self._file, self._sources = file, sources
        self.name, self.provenance = file.name, file.provenance
        self.header = file.header(Header)
        self.schedule = self.header.schedule
        self.outline = convert(self.header.scene, Scene, self.name)
        check_film(self.outline.film, self.name)
        self.tiling = Tiling(self.outline.film)
        self.frames: list[RecordedFrame] = []
        for message in file.messages(FRAMES):
            self.frames.append(self._checked(len(self.frames), message.value))
        if not self.frames:
            raise InputError("holds no frame; it was cut before its first", self.name)
        self.cut = file.cut
        self.cut_note = (
            f"The recording was cut short after frame {len(self.frames) - 1}." if self.cut else None
        )

    def __repr__(self) -> str:
        film, frames = self.outline.film, counted(len(self.frames), "frame")
        size = f"{film.width} x {film.height}{', cut short' * self.cut}"
        return f"<FilmRecording of {self.outline.name!r}: {frames} of {size}>"

    def _repr_png_(self) -> bytes:
        return film_png(self.picture, len(self.frames))

    def picture(self, frame: int) -> NDArray[np.uint8]:
        """Rows from the top, columns, and red, green and blue, at the film's size."""
        return self._decoded(frame, self._open_png(frame, self.frames[frame].png))

    def samples(self, frame: int) -> NDArray[np.uint8] | None:
        """In a preview, how many rays each traced pixel's colour is from; 0 if it was filled in."""
        png = self.frames[frame].samples_png
        return self._decoded(frame, self._open_png(frame, png, of_samples=True)) if png else None

    def scene(self) -> Scene:
        """The whole scene, with its grids, meshes and sky."""
        layouts = self.header.arrays
        if layouts is None:
            raise UnavailableError(
                f"{self.name}: its scene's arrays were over {MAX_ARRAY_BYTES // 2**20} MiB"
                " and are not in it, so it cannot be re-run"
            )
        data, start = b"".join(part.data for part in self._file.read(ARRAYS)), 0
        arrays: list[NDArray[Any]] = []
        try:
            for layout in layouts:
                flat = np.frombuffer(data, layout.dtype, math.prod(layout.shape), start)
                arrays.append(flat.reshape(layout.shape))
                start += flat.nbytes
            return replace(unpack_scene(self.header.scene, arrays), sources=self._sources)
        except (ValueError, TypeError, OverflowError) as error:
            raise InputError(f"holds a bad scene: {error}", self.name) from None

    def priors(self) -> Priors:
        """The scheduler's priors as the run began."""
        return Priors(prior for part in self._file.read(PRIORS) for prior in part.slices)

    def _checked(self, frame: int, message: FrameMessage) -> RecordedFrame:
        bands, subtiles = self.tiling.shape
        numbers = [(band.frame, band.band) for band in message.bands]
        if frame >= MAX_FRAMES:
            raise InputError(f"holds more than the limit of {MAX_FRAMES:,} frames", self.name)
        if message.summary.frame != frame or numbers != [(frame, band) for band in range(bands)]:
            raise self._wrong(frame, "its frames or bands are not numbered in turn")
        if len(message.counts) != 3 * bands * subtiles * COUNT.itemsize:
            raise self._wrong(frame, "its counts do not fit the film")
        orders = [band.order for band in message.bands]
        if any(
            not len(set(order)) == len(order) == len(orders[0])
            or not 0 <= min(order) <= max(order) < subtiles
            for order in orders
        ):
            raise self._wrong(frame, "an order does not fit its band")
        self._open_png(frame, message.png).close()
        if message.samples:
            self._open_png(frame, message.samples, of_samples=True).close()
        order, stale = np.array(orders), np.ones((bands, subtiles), bool)
        np.put_along_axis(stale, order, False, axis=1)
        tables = np.frombuffer(message.counts, COUNT).reshape(3, bands, subtiles)
        counts = Counts._make([*tables.astype(np.int64), stale])
        return RecordedFrame(
            message.png,
            order,
            counts,
            message.bands,
            message.summary,
            message.hashes,
            message.samples,
        )

    def _open_png(self, frame: int, png: bytes, of_samples: bool = False) -> Image.Image:
        try:
            picture = Image.open(io.BytesIO(png), formats=["PNG"])
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
            raise self._wrong(frame, "its picture is no PNG") from None
        film = self.outline.film
        shape = self.tiling.traced_shape if of_samples else (film.height, film.width)
        if picture.size[::-1] != shape or picture.mode != ("L" if of_samples else "RGB"):
            raise self._wrong(frame, "its picture does not fit the film")
        return picture

    def _decoded(self, frame: int, picture: Image.Image) -> NDArray[np.uint8]:
        try:
            with picture:
                return np.array(picture)
        except (OSError, SyntaxError, ValueError):
            raise self._wrong(frame, "its picture is damaged") from None

    def _wrong(self, frame: int, cause: str) -> InputError:
        return InputError(cause, self.name, f"frame {frame}")


def is_film_folder(path: StrPath) -> bool:
    return any(Path(path, name).exists() for name in (RECORDING_FILE, PICTURE_FILE.format(0)))


def open_film(
    source: StrPath | bytes, *, name: str = "recording", limits: Limits = LIMITS
) -> FilmRecording:
    """A file, a folder that `film render` wrote, or a file's bytes, which messages call `name`."""
    if not isinstance(source, bytes) and Path(source).is_dir():
        read_result(Path(source), FILM_RESULT)
        if is_film_folder(source) and not Path(source, RECORDING_FILE).exists():
            cause = f"holds frames but no {RECORDING_FILE}; render again without `record=False`"
            raise InputError(cause, source)
        source = Path(source) / RECORDING_FILE
    sources = () if isinstance(source, bytes) else (str(Path(source).absolute()),)
    return FilmRecording(Recording(source, world=WORLD, name=name, limits=limits), sources)

"""From a simulated volume to deflections, optical path differences and pictures."""

import math
import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.core.video import write_video
from pilotlab.files import StrPath
from pilotlab.files.documents import convert
from pilotlab.film.bands import trace_bands
from pilotlab.film.checks import volume_fault
from pilotlab.film.folder import Folder, encode_png, open_folder
from pilotlab.film.readers.volumes import SUFFIXES, read_volume
from pilotlab.film.scene import (
    AIR_GLADSTONE_DALE_M3_PER_KG,
    MAX_FRAMES,
    MAX_PIXELS,
    Camera,
    Grid,
    Index,
    Number,
    Plane,
    Positive,
    Quantity,
    Scene,
    Share,
    Trace,
)
from pilotlab.film.schlieren_pictures import knife_picture, shadowgraph, squeeze_per_m
from pilotlab.film.stage import Stage, new_arrays
from pilotlab.film.trace.ray import HIT
from pilotlab.film.trace.subtiles import SUBTILE
from pilotlab.kernel.jit import thread_count

Floats = NDArray[np.float64]

# The volume's axes that are the picture's right and up, and the light's way.
_AXES = {"x": (1, 2, 0), "y": (0, 2, 1), "z": (0, 1, 2)}
_TOLERANCE = 3e-7  # finer than a picture needs, for optical paths through turbulence
_SHADOW_CONTRAST = 0.7  # the most by which the default screen distance squeezes or spreads rays


class Bench(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The options of `film schlieren`. What is None is taken from the volumes."""

    spacing_m: tuple[Positive, Positive, Positive] | None = None
    quantity: Quantity = "index"
    gladstone_dale: Positive = AIR_GLADSTONE_DALE_M3_PER_KG
    ambient_index: Index | None = None
    array: str | None = None
    axis: Literal["x", "y", "z"] = "z"
    refine: Annotated[int, Meta(ge=1, le=16)] = 1  # rays for each cell, in each direction
    knife_angle_deg: Number = 0.0
    cutoff: Share = 0.5
    full_scale_rad: Positive | None = None
    screen_distance_m: Positive | None = None
    fps: Annotated[float, Meta(ge=0.1, le=240)] = 24.0


class Deflections(NamedTuple):
    """Pictures, top row first. A ray that did not get through the volume is NaN."""

    deflection_x: Floats  # radians to the right
    deflection_y: Floats  # radians upwards
    opd: Floats  # metres more than through the ambient medium
    x_m: Floats  # of each column, from the first sample
    y_m: Floats  # of each row
    ambient_index: float
    trace_cpu_s: float


class SchlierenResult(msgspec.Struct, frozen=True, kw_only=True):
    out: str
    frames: int
    rays: int
    lost_rays: int
    trace_cpu_s: float
    ambient_index: float
    peak_deflection_rad: float
    peak_opd_m: float
    full_scale_rad: float
    screen_distance_m: float
    notes: tuple[str, ...]


def trace_volume(values: NDArray[Any], bench: Bench, *, threads: int | None = None) -> Deflections:
    """Parallel light through samples [ix, iy, iz], one ray along each line of them."""
    bench = _checked(bench)
    if bench.spacing_m is None:
        raise InputError("the distance between samples is not known; give --spacing in metres")
    if cause := volume_fault(values, bench.quantity):
        raise InputError(cause)
    values = values.transpose(_AXES[bench.axis])
    spacing = [bench.spacing_m[axis] for axis in _AXES[bench.axis]]
    width, height, depth = (step * (n - 1) for step, n in zip(spacing, values.shape, strict=True))
    columns, rows = (bench.refine * (n - 1) + 1 for n in values.shape[:2])
    if columns * rows > MAX_PIXELS:
        raise InputError(f"{columns} x {rows} rays are more than the limit of {MAX_PIXELS:,}")
    grid = Grid(
        values=values,
        bounds=((0, 0, 0), (width, height, depth)),
        quantity=bench.quantity,
        gladstone_dale=bench.gladstone_dale,
    )
    gap = 1e-6 * depth  # rays begin and end just outside, so that both faces refract
    stage = Stage(
        Scene(
            camera=Camera(position=(0, 0, -depth), look_at=(0, 0, 0)),
            trace=Trace(
                tolerance=_TOLERANCE, max_steps=min(4000 + 20 * values.shape[2], 1_000_000)
            ),
            ambient_index=bench.ambient_index,
            fields=(grid,),
            objects=(Plane(point=(0, 0, depth + gap), normal=(0, 0, 1)),),
        )
    )
    # The volume is a window on a wider flow: its sides are no surfaces for the outermost rays.
    stage.medium.fields["low"][0, :2] -= depth
    stage.medium.fields["high"][0, :2] += depth
    x_m, y_m = np.linspace(0, width, columns), np.linspace(height, 0, rows)
    given = np.zeros((rows, columns, 6))
    given[..., 0], given[..., 1], given[..., 2], given[..., 5] = x_m, y_m[:, None], -gap, 1
    lines = np.array([[(row, row + 1, 0, columns)] for row in range(rows)], SUBTILE)
    out, order = new_arrays(rows, columns), np.zeros((rows, 1), np.int64)
    _, cpu_s = trace_bands(stage.world_of_rays(given), lines, order, out, thread_count(threads))
    x, y, z = np.moveaxis(out.direction, -1, 0)
    opd = out.optical_path - stage.medium.ambient * (depth + 2 * gap)
    right, up, opd = np.where(out.status == HIT, (np.arctan2(x, z), np.arctan2(y, z), opd), np.nan)
    return Deflections(right, up, opd, x_m, y_m, stage.medium.ambient, cpu_s)


def render_schlieren(
    volumes: StrPath | Sequence[StrPath],
    out: StrPath,
    bench: Bench | None = None,
    *,
    threads: int | None = None,
    force: bool = False,
    on_frame: Callable[[int], None] | None = None,
) -> SchlierenResult:
    """A file, a folder of them, or several; a .npy file with four axes is a series too.

    All frames share the first one's ambient index, and one contrast.
    """
    bench = _checked(bench or Bench())
    with open_folder(out, force) as folder:
        return _render(volumes, folder, bench, threads, on_frame)


def _render(
    volumes: StrPath | Sequence[StrPath],
    folder: Folder,
    bench: Bench,
    threads: int | None,
    on_frame: Callable[[int], None] | None,
) -> SchlierenResult:
    files: list[Path] = []
    notes, peaks, lost, cpu_s = _survey(volumes, bench), np.zeros(3), 0, 0.0
    for _, values, spacing_m in _series(volumes, bench.array):
        bench = msgspec.structs.replace(bench, spacing_m=bench.spacing_m or spacing_m)
        seen = trace_volume(values, bench, threads=threads)
        bench = msgspec.structs.replace(bench, ambient_index=seen.ambient_index)
        arrays = dict(zip(seen._fields[:5], seen, strict=False))
        files.append(folder.write_arrays(len(files), arrays))
        x, y, opd = map(np.nan_to_num, seen[:3])
        found = np.hypot(x, y).max(), np.abs(opd).max(), squeeze_per_m(x, y, seen.x_m, seen.y_m)
        peaks, cpu_s = np.maximum(peaks, found), cpu_s + seen.trace_cpu_s
        lost += int(np.isnan(seen.opd).sum())
        if on_frame:
            on_frame(len(files))
    peak_rad, peak_opd_m, squeeze = peaks.tolist()
    # The floors keep rounding in a uniform volume from being blown up into a picture.
    full_scale_rad = bench.full_scale_rad or max(peak_rad, 1e-12)
    screen_distance_m = bench.screen_distance_m or _SHADOW_CONTRAST / max(squeeze, 1e-9)
    angle = math.radians(bench.knife_angle_deg)
    gains = (0.5 * math.cos(angle) / full_scale_rad, 0.5 * math.sin(angle) / full_scale_rad)
    _draw(folder, "schlieren", files, bench, lambda a: knife_picture(a, gains, bench.cutoff))
    _draw(folder, "shadowgraph", files, bench, lambda a: shadowgraph(a, screen_distance_m))
    if lost:
        notes.add(f"{lost:,} rays did not get through. They are NaN in the arrays, and black.")
    return SchlierenResult(
        out=str(folder.path),
        frames=len(files),
        rays=len(files) * seen.opd.size,
        lost_rays=lost,
        trace_cpu_s=cpu_s,
        ambient_index=seen.ambient_index,
        peak_deflection_rad=peak_rad,
        peak_opd_m=peak_opd_m,
        full_scale_rad=full_scale_rad,
        screen_distance_m=screen_distance_m,
        notes=tuple(sorted(notes)),
    )


def _checked(bench: Bench) -> Bench:
    return convert(msgspec.to_builtins(bench, enc_hook=lambda value: value.tolist()), Bench)


def _series(
    volumes: StrPath | Sequence[StrPath], array: str | None
) -> Iterator[tuple[Path, NDArray[Any], Any]]:
    paths: list[Path] = []
    for path in map(Path, [volumes] if isinstance(volumes, str | os.PathLike) else volumes):
        inside = [file for file in path.glob("[!.]*") if file.suffix.lower() in SUFFIXES]
        if path.is_dir() and not inside:
            raise InputError(f"holds no volume ({', '.join(SUFFIXES)})", path)
        paths += sorted(inside, key=_numbers_in_order) or [path]
    if not paths:
        raise InputError("no volume was given")
    count = 0
    for path in paths:
        values, spacing_m = read_volume(path, array)
        frames = values if values.ndim == 4 else values[None]
        if not len(frames) or (count := count + len(frames)) > MAX_FRAMES:
            raise InputError(f"a series must have from 1 to {MAX_FRAMES:,} frames", path)
        for frame in frames:
            yield path, frame, spacing_m


def _survey(volumes: StrPath | Sequence[StrPath], bench: Bench) -> set[str]:
    """Refuse a series before any of it is written, and gather doubts about it."""
    shape, notes = None, set[str]()
    for frame, (path, values, _) in enumerate(_series(volumes, bench.array)):
        if values.shape != (shape := shape or values.shape):
            raise InputError(f"has the shape {values.shape}, but the series has {shape}", path)
        if cause := volume_fault(values, bench.quantity):
            raise InputError(cause, path, f"frame {frame}" if frame else None)
        notes.update(_doubts(values, bench))
    return notes


def _numbers_in_order(path: Path) -> str:
    """So that step2 comes before step10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name)


def _doubts(values: NDArray[Any], bench: Bench) -> Iterator[str]:
    if bench.quantity != "index":
        return
    spread = float(values.max()) - float(values.min())
    if values.dtype.kind == "f" and 0 < spread < 3e3 * np.finfo(values.dtype).eps:
        yield (
            f"The index is held as {values.dtype}, whose rounding is a visible part of its range."
            " Save it as float64, or give the density."
        )
    if spread > 0.05:
        yield "The index varies more than a gas's can. For a density, pass --quantity density."


def _draw(
    folder: Folder,
    stem: str,
    files: list[Path],
    bench: Bench,
    brightness: Callable[[Any], Floats],
) -> None:
    def picture(frame: int) -> NDArray[np.uint8]:
        with np.load(files[frame]) as arrays:
            grey = np.rint(255 * np.clip(brightness(arrays), 0, 1)).astype(np.uint8)
        folder.write_png(stem, frame, encode_png(grey))
        return np.dstack([grey] * 3)

    if len(files) > 1:
        write_video(folder.claim(f"{stem}.mp4"), map(picture, range(len(files))), bench.fps)
    else:
        picture(0)

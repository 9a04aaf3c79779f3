"""From a simulated volume to deflections, optical path differences and pictures."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta
from msgspec.structs import replace
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.core.video import write_video
from pilotlab.files import StrPath
from pilotlab.files.documents import convert
from pilotlab.files.folder import OutputFolder, output_folder
from pilotlab.film.bands import trace_bands
from pilotlab.film.checks import as_keywords, plain, volume_fault
from pilotlab.film.folder import ARRAYS_FILE, SCHLIEREN_RESULT, VIEW_FILES, PerFrame, check_room
from pilotlab.film.readers.series import Samples, list_volumes, read_samples, read_series
from pilotlab.film.scene import (
    AIR_GLADSTONE_DALE_M3_PER_KG,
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
from pilotlab.film.schlieren_pictures import (
    Grey,
    Named,
    contrast,
    knife_picture,
    peaks_of,
    shadowgraph,
)
from pilotlab.film.sheet import counted, sheet_png
from pilotlab.film.stage import Stage, new_arrays
from pilotlab.film.trace.ray import HIT
from pilotlab.film.trace.subtiles import SUBTILE
from pilotlab.kernel.jit import thread_count

Floats = NDArray[np.float64]
Spacing = float | Sequence[float] | None

# The volume's axes that are the picture's right and up, and the light's way.
_AXES = {"x": (1, 2, 0), "y": (0, 2, 1), "z": (0, 1, 2)}
_TOLERANCE = 3e-7  # finer than a picture needs, for optical paths through turbulence
_KEYWORDS = {
    "spacing_m": "spacing",
    "knife_angle_deg": "knife_angle",
    "full_scale_rad": "full_scale",
    "screen_distance_m": "screen_distance",
}
_BYTES_PER_RAY = 26  # in three arrays and two pictures


class Bench(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The optical bench: the options of `render_schlieren` as one object."""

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
    """A view through a volume, which a notebook shows as a schlieren picture and a shadowgraph.

    `deflection_x` and `deflection_y` are radians to the right and upwards, and `opd` is metres of
    optical path more than through the ambient medium. They have the top row first, and NaN for a
    ray that did not get through. `x_m` and `y_m` place each column and row, from the first sample.
    """

    deflection_x: Floats
    deflection_y: Floats
    opd: Floats
    x_m: Floats
    y_m: Floats
    ambient_index: float
    trace_cpu_s: float

    def __repr__(self) -> str:
        (rows, columns), peak_rad = self.opd.shape, peaks_of(self._asdict())[0]
        return f"<Deflections: {columns} x {rows} rays, up to {peak_rad:.3g} rad>"

    def _repr_png_(self) -> bytes:
        arrays = self._asdict()
        scales = contrast(peaks_of(arrays))
        return _both_png(knife_picture(arrays, scales[0]), shadowgraph(arrays, scales[1]), *scales)


class SchlierenResult(msgspec.Struct, frozen=True, kw_only=True):
    """The views of a volume or a series. A notebook shows the last frame's two pictures.

    `schlieren[n]` and `shadowgraph[n]` are frame n's pictures as rows of bytes, and `arrays[n]` has
    its arrays by name. A result that was written to a folder reads them from there.
    """

    out: str | None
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
    schlieren: Sequence[Grey]
    shadowgraph: Sequence[Grey]
    arrays: Sequence[Named]

    def __repr__(self) -> str:
        peak, place = f"up to {self.peak_deflection_rad:.3g} rad", self.out or "memory"
        return f"<SchlierenResult: {counted(self.frames, 'frame')}, {peak}, in {place}>"

    def _repr_png_(self) -> bytes:
        scales = self.full_scale_rad, self.screen_distance_m
        return _both_png(self.schlieren[-1], self.shadowgraph[-1], *scales)


def trace_volume(
    values: Samples,
    bench: Bench | None = None,
    *,
    spacing: Spacing = None,
    quantity: Quantity = "index",
    gladstone_dale: float = AIR_GLADSTONE_DALE_M3_PER_KG,
    ambient_index: float | None = None,
    array: str | None = None,
    axis: Literal["x", "y", "z"] = "z",
    refine: int = 1,
    threads: int | None = None,
) -> Deflections:
    """Send parallel light along `axis` through an array of samples [ix, iy, iz], or a file of them.

    The samples are `spacing` metres apart, as one number or three, unless the file says how far.
    Their `quantity` is the refractive "index", or the "density" in kg/m³. One ray runs along each
    line of samples, or `refine` times as many in each direction.
    """
    bench = _checked(
        bench,
        spacing,
        quantity=quantity,
        gladstone_dale=gladstone_dale,
        ambient_index=ambient_index,
        array=array,
        axis=axis,
        refine=refine,
    )
    path, samples, spacing_m = read_samples(values, bench.array)
    if cause := volume_fault(samples, bench.quantity):
        raise InputError(cause, path)
    return _trace(samples, _spaced(bench, spacing_m), threads)


def _trace(values: NDArray[Any], bench: Bench, threads: int | None) -> Deflections:
    assert bench.spacing_m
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
    volumes: Samples | Sequence[Samples],
    out: StrPath | None = None,
    bench: Bench | None = None,
    *,
    spacing: Spacing = None,
    quantity: Quantity = "index",
    gladstone_dale: float = AIR_GLADSTONE_DALE_M3_PER_KG,
    ambient_index: float | None = None,
    array: str | None = None,
    axis: Literal["x", "y", "z"] = "z",
    refine: int = 1,
    knife_angle: float = 0.0,
    cutoff: float = 0.5,
    full_scale: float | None = None,
    screen_distance: float | None = None,
    fps: float = 24.0,
    threads: int | None = None,
    force: bool = False,
    on_frame: Callable[[int], None] | None = None,
) -> SchlierenResult:
    """Trace volumes as `trace_volume` does, and make their schlieren pictures and shadowgraphs.

    Several arrays or files, a folder of files, or an array with four axes are a time series, whose
    frames share the first one's ambient index and one contrast. `knife_angle` is in degrees,
    `full_scale` in radians and `screen_distance` in metres. With `out`, all is written to that
    folder, and a series also gets videos. `on_frame` is called with the number of frames traced.
    """
    bench = _checked(
        bench,
        spacing,
        quantity=quantity,
        gladstone_dale=gladstone_dale,
        ambient_index=ambient_index,
        array=array,
        axis=axis,
        refine=refine,
        knife_angle_deg=knife_angle,
        cutoff=cutoff,
        full_scale_rad=full_scale,
        screen_distance_m=screen_distance,
        fps=fps,
    )
    writing = nullcontext() if out is None else output_folder(out, SCHLIEREN_RESULT, force=force)
    with writing as folder:
        return _render(list_volumes(volumes), folder, bench, threads, on_frame)


def _render(
    volumes: list[Samples],
    folder: OutputFolder | None,
    bench: Bench,
    threads: int | None,
    on_frame: Callable[[int], None] | None,
) -> SchlierenResult:
    arrays = PerFrame[Named](folder, ARRAYS_FILE)
    notes, peaks, lost, cpu_s = _survey(volumes, bench, folder), np.zeros(3), 0, 0.0
    for _, values, spacing_m in read_series(volumes, bench.array):
        bench = _spaced(bench, spacing_m)
        seen = _trace(values, bench, threads)
        bench = replace(bench, ambient_index=seen.ambient_index)
        arrays.append(dict(zip(seen._fields[:5], seen, strict=False)))
        peaks, cpu_s = np.maximum(peaks, peaks_of(seen._asdict())), cpu_s + seen.trace_cpu_s
        lost += int(np.isnan(seen.opd).sum())
        if on_frame:
            on_frame(len(arrays))
    full_scale_rad, distance_m = contrast(peaks)
    full_scale_rad = bench.full_scale_rad or full_scale_rad
    distance_m = bench.screen_distance_m or distance_m
    knife = (knife_picture(a, full_scale_rad, bench.knife_angle_deg, bench.cutoff) for a in arrays)
    shadows = (shadowgraph(a, distance_m) for a in arrays)
    fps = bench.fps if len(arrays) > 1 else None
    if lost:
        notes.add(f"{lost:,} rays did not get through. They are NaN in the arrays, and black.")
    return SchlierenResult(
        out=str(folder.path) if folder else None,
        frames=len(arrays),
        rays=len(arrays) * seen.opd.size,
        lost_rays=lost,
        trace_cpu_s=cpu_s,
        ambient_index=seen.ambient_index,
        peak_deflection_rad=float(peaks[0]),
        peak_opd_m=float(peaks[1]),
        full_scale_rad=full_scale_rad,
        screen_distance_m=distance_m,
        notes=tuple(sorted(notes)),
        schlieren=_kept(knife, folder, *VIEW_FILES["schlieren"], fps),
        shadowgraph=_kept(shadows, folder, *VIEW_FILES["shadowgraph"], fps),
        arrays=arrays,
    )


def _checked(bench: Bench | None, spacing: Any, **options: Any) -> Bench:
    """The bench, with those options that are not at their defaults."""
    options["spacing_m"] = [spacing] * 3 if np.isscalar(spacing) else spacing
    usual = plain(Bench())
    given = {key: value for key, value in plain(options).items() if value != usual[key]}
    with as_keywords(**_KEYWORDS):
        return convert(plain(bench or Bench()) | given, Bench)


def _spaced(bench: Bench, files_spacing_m: Any) -> Bench:
    if bench.spacing_m is None and files_spacing_m is None:
        raise InputError("the distance between samples is not known; give `spacing=` in metres")
    return bench if bench.spacing_m else _checked(bench, files_spacing_m)


def _survey(volumes: list[Samples], bench: Bench, folder: OutputFolder | None) -> set[str]:
    """Refuse a series before any of it is traced, and gather doubts about it."""
    shape, notes = None, set[str]()
    for frame, (path, values, _) in enumerate(read_series(volumes, bench.array)):
        if values.shape != (shape := shape or values.shape):
            raise InputError(f"has the shape {values.shape}, but the series has {shape}", path)
        if cause := volume_fault(values, bench.quantity):
            raise InputError(cause, path, f"frame {frame}" if frame else None)
        notes.update(_doubts(values, bench))
    names = [name for files in VIEW_FILES.values() for name in files[: 2 if frame else 1]]
    rays = values.size // values.shape[_AXES[bench.axis][2]] * bench.refine**2
    check_room(folder, [ARRAYS_FILE, *names], frame + 1, rays * _BYTES_PER_RAY)
    return notes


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
        yield "The index varies more than a gas's can. For a density, pass `quantity='density'`."


def _kept(
    made: Iterator[Grey], folder: OutputFolder | None, name: str, video: str, fps: float | None
) -> PerFrame[Grey]:
    pictures = PerFrame[Grey](folder, name)

    def kept(picture: Grey) -> Grey:
        pictures.append(picture)
        return np.dstack([picture] * 3)

    if folder and fps:
        write_video(folder.file(video), map(kept, made), fps)
    else:
        for picture in made:
            pictures.append(picture)
    return pictures


def _both_png(knife: Grey, shadow: Grey, full_scale_rad: float, distance_m: float) -> bytes:
    captions = f"schlieren, {full_scale_rad:.3g} rad", f"shadowgraph, {distance_m:.3g} m"
    return sheet_png(dict(zip(captions, (knife, shadow), strict=True)), 2)

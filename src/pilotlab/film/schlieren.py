"""From a simulated volume to deflections, optical path differences and pictures."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from tempfile import SpooledTemporaryFile
from typing import IO, Annotated, Any, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta
from msgspec.structs import replace
from numpy.typing import ArrayLike, NDArray

from pilotlab.core.errors import InputError
from pilotlab.core.wording import counted
from pilotlab.files import StrPath
from pilotlab.files.documents import convert
from pilotlab.files.folder import OutputFolder, output_folder
from pilotlab.film.checks import as_keywords, as_rays, plain
from pilotlab.film.flow.background import DEFAULT_SHIFT_PX, pattern_pixel_m, read_pattern
from pilotlab.film.flow.deflections import Deflections, arrays_of, look_through
from pilotlab.film.flow.doubts import doubts
from pilotlab.film.flow.instruments import (
    Named,
    Picture,
    Stop,
    Strengths,
    both_png,
    contrast,
    strengths_of,
)
from pilotlab.film.flow.placing import Placed, Sizing, axis_name, place
from pilotlab.film.flow.prints import Instruments, Prints, Scales, Traced
from pilotlab.film.flow.rays import trace
from pilotlab.film.flow.shadow import pixel_of
from pilotlab.film.flow.substance import Optics
from pilotlab.film.folder import SCHLIEREN_RESULT, check_room
from pilotlab.film.readers.series import Samples, Series, read_one
from pilotlab.film.readers.volume import (
    AIR_GAS_CONSTANT,
    Axis,
    Floats,
    Quantity,
    Request,
    Unit,
    Volume,
)
from pilotlab.film.scene import AIR_GLADSTONE_DALE_M3_PER_KG, Index, Number, Positive, Share, Vector
from pilotlab.kernel.jit import thread_count

Spacing = float | Sequence[float] | None

_KEYWORDS = {  # of the keys that name their unit
    "spacing_m": "spacing",
    "depth_m": "depth",
    "wavelength_m": "wavelength",
    "knife_angle_deg": "knife_angle",
    "stop_radius_rad": "stop_radius",
    "full_scale_rad": "full_scale",
    "screen_distance_m": "screen_distance",
    "background_distance_m": "background_distance",
}
_BYTES_PER_RAY = 55  # in a frame's arrays and pictures
_SPOOL_BYTES = 2**27  # of traced frames that wait in memory for the series' contrast


class Bench(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The optical bench: the options of `render_schlieren` as one object."""

    spacing_m: Annotated[tuple[Positive, ...], Meta(min_length=2, max_length=3)] | None = None
    unit: Unit | None = None
    quantity: Quantity | None = None
    gladstone_dale: Positive = AIR_GLADSTONE_DALE_M3_PER_KG
    wavelength_m: Positive | None = None
    ambient_index: Index | None = None
    array: str | None = None
    solid: str | None = None
    pressure: str | Positive | None = None
    temperature: str | Positive | None = None
    gas_constant: Positive = AIR_GAS_CONSTANT
    grid: str | None = None
    depth_m: Positive | None = None
    axisymmetric: bool = False
    symmetry_axis: Axis | None = None
    region: Annotated[tuple[Number, ...], Meta(min_length=4, max_length=6)] | None = None
    resolution: Annotated[int, Meta(ge=8, le=4096)] | None = None
    axis: Axis | None = None
    direction: Vector | None = None
    refine: Annotated[int, Meta(ge=1, le=16)] = 1  # rays for each cell, in each direction
    stop: Stop = "knife"
    knife_angle_deg: Number = 0.0
    cutoff: Share = 0.5
    stop_radius_rad: Positive | None = None
    full_scale_rad: Positive | None = None
    screen_distance_m: Positive | None = None
    fringes: Number = 0.0
    background_distance_m: Positive | None = None
    bits: int = 8
    figure: bool = False
    fps: Annotated[float, Meta(ge=0.1, le=240)] = 24.0


class RayEnds(NamedTuple):
    """Where rays left a volume, with one entry for each of them.

    `position` is in metres, `direction` is a unit vector, and `optical_path` is in metres from the
    ray's origin. They are NaN for a ray that was `blocked` by a solid, or `lost`, as in an
    overdense plasma. A ray that misses the volume ends where it began.
    """

    position: Floats
    direction: Floats
    optical_path: Floats
    blocked: NDArray[np.bool_]
    lost: NDArray[np.bool_]

    def __repr__(self) -> str:
        return f"<RayEnds of {counted(self.lost.size, 'ray')}>"


class SchlierenResult(msgspec.Struct, frozen=True, kw_only=True):
    """The views of a volume or a series. A notebook shows the last frame's two pictures.

    `schlieren[n]` and `shadowgraph[n]` are frame n's pictures as rows of integers, as are
    `interferogram[n]` and `background[n]` if they were asked for, and `arrays[n]` has its arrays by
    name. A result that was written to a folder reads them from there; any other has its Matplotlib
    `figures` too. `assumed` says in words how the samples were understood.
    """

    out: str | None
    frames: int
    rays: int
    lost_rays: int
    blocked_rays: int
    bent_rays: int
    trace_cpu_s: float
    quantity: Quantity
    size_m: tuple[float, ...]
    pixel_m: float
    times: tuple[float | None, ...]
    ambient_index: float
    peak_deflection_rad: float
    peak_opd_m: float
    full_scale_rad: float
    screen_distance_m: float
    background_distance_m: float | None
    assumed: tuple[str, ...]
    notes: tuple[str, ...]
    schlieren: Sequence[Picture]
    shadowgraph: Sequence[Picture]
    interferogram: Sequence[Picture]
    background: Sequence[Picture]
    figures: Sequence[Any]
    arrays: Sequence[Named]

    def __repr__(self) -> str:
        peak, place = f"up to {self.peak_deflection_rad:.3g} rad", self.out or "memory"
        return f"<SchlierenResult: {counted(self.frames, 'frame')}, {peak}, in {place}>"

    def _repr_png_(self) -> bytes:
        scales = self.full_scale_rad, self.screen_distance_m
        return both_png(self.schlieren[-1], self.shadowgraph[-1], *scales)


def trace_volume(
    values: Samples,
    bench: Bench | None = None,
    *,
    spacing: Spacing = None,
    unit: Unit | None = None,
    quantity: Quantity | None = None,
    gladstone_dale: float = AIR_GLADSTONE_DALE_M3_PER_KG,
    wavelength: float | None = None,
    ambient_index: float | None = None,
    array: str | None = None,
    solid: str | None = None,
    pressure: str | float | None = None,
    temperature: str | float | None = None,
    gas_constant: float = AIR_GAS_CONSTANT,
    grid: StrPath | None = None,
    depth: float | None = None,
    axisymmetric: bool = False,
    symmetry_axis: Axis | None = None,
    region: Sequence[float] | None = None,
    resolution: int | None = None,
    axis: Axis | None = None,
    direction: Sequence[float] | None = None,
    refine: int = 1,
    threads: int | None = None,
) -> Deflections:
    """Send parallel light through an array of samples [ix, iy, iz], or through a file of them.

    The samples are `spacing` metres apart, as one number or one for each axis, unless the file says
    how far. Their `quantity` is the refractive "index", the "density" in kg/m³, or the
    "electron_density" in a cubic metre, and NaN is a solid. The light runs along `axis`, or any
    `direction`. One ray runs along each line of samples, or `refine` times as many each way. The
    other options are those of the command `film schlieren`.
    """
    bench = _checked(locals())
    return _look(read_one(values, _request(bench)), bench, threads)[1]


def trace_rays(
    values: Samples,
    origins: ArrayLike,
    directions: ArrayLike,
    bench: Bench | None = None,
    *,
    spacing: Spacing = None,
    unit: Unit | None = None,
    quantity: Quantity | None = None,
    gladstone_dale: float = AIR_GLADSTONE_DALE_M3_PER_KG,
    wavelength: float | None = None,
    ambient_index: float | None = None,
    array: str | None = None,
    solid: str | None = None,
    pressure: str | float | None = None,
    temperature: str | float | None = None,
    gas_constant: float = AIR_GAS_CONSTANT,
    grid: StrPath | None = None,
    depth: float | None = None,
    axisymmetric: bool = False,
    symmetry_axis: Axis | None = None,
    region: Sequence[float] | None = None,
    resolution: int | None = None,
    threads: int | None = None,
) -> RayEnds:
    """Follow any rays through a volume, which is understood as in `trace_volume`.

    `origins` and `directions` are rows of x, y and z, in metres and in the file's coordinates; an
    array's first sample lies at 0. All round the volume is the ambient medium, so every face
    refracts.
    """
    bench = _checked(locals())
    starts, ways = as_rays(origins, directions)
    volume = read_one(values, _request(bench))
    with _about(volume):
        placed = _placed(volume, bench)
    view, corner = placed.view, placed.lattice.corner_m[:, None]
    first, way = view.T @ starts.reshape(-1, 3).T - corner, view.T @ ways.reshape(-1, 3).T
    way /= np.linalg.norm(way, axis=0)
    ends = trace(placed.lattice, first, way, open_sides=False, threads=thread_count(threads))
    path = ends.opd + placed.lattice.substance.ambient_index * (ends.position[2] - first[2])
    found = (view @ (ends.position + corner)).T, (view @ ends.direction).T, path
    for each in found:
        each[ends.blocked | ends.lost] = np.nan
    shape = starts.shape[:-1]
    return RayEnds._make(a.reshape(shape + a.shape[1:]) for a in (*found, ends.blocked, ends.lost))


def render_schlieren(
    volumes: Samples | Sequence[Samples],
    out: StrPath | None = None,
    bench: Bench | None = None,
    *,
    spacing: Spacing = None,
    unit: Unit | None = None,
    quantity: Quantity | None = None,
    gladstone_dale: float = AIR_GLADSTONE_DALE_M3_PER_KG,
    wavelength: float | None = None,
    ambient_index: float | None = None,
    array: str | None = None,
    solid: str | None = None,
    pressure: str | float | None = None,
    temperature: str | float | None = None,
    gas_constant: float = AIR_GAS_CONSTANT,
    grid: StrPath | None = None,
    depth: float | None = None,
    axisymmetric: bool = False,
    symmetry_axis: Axis | None = None,
    region: Sequence[float] | None = None,
    resolution: int | None = None,
    axis: Axis | None = None,
    direction: Sequence[float] | None = None,
    refine: int = 1,
    stop: Stop = "knife",
    knife_angle: float = 0.0,
    cutoff: float = 0.5,
    stop_radius: float | None = None,
    full_scale: float | None = None,
    screen_distance: float | None = None,
    fringes: float = 0.0,
    background: StrPath | NDArray[np.uint8] | None = None,
    background_distance: float | None = None,
    bits: int = 8,
    figure: bool = False,
    fps: float = 24.0,
    threads: int | None = None,
    force: bool = False,
    on_frame: Callable[[int], None] | None = None,
) -> SchlierenResult:
    """Trace volumes as `trace_volume` does, and make their schlieren pictures and shadowgraphs.

    Several arrays or files, a folder of files, a file with several times, or an array with four
    axes are a time series, whose frames share the first one's ambient index and one contrast. A
    `wavelength` adds an interferogram, and a `background` picture is shown as the flow distorts it.
    Lengths are in metres, `knife_angle` in degrees and other angles in radians. With `out`, all is
    written to that folder, and a series also gets videos. `on_frame` is called with the number of
    frames traced.
    """
    bench = _checked(locals())
    writing = nullcontext() if out is None else output_folder(out, SCHLIEREN_RESULT, force=force)
    with writing as folder, SpooledTemporaryFile(_SPOOL_BYTES) as spool:
        tools = Instruments(
            *(bench.stop, bench.knife_angle_deg, bench.cutoff, bench.stop_radius_rad),
            *(bench.wavelength_m, bench.fringes),
            pattern=None if background is None else read_pattern(background),
            bits=bench.bits,
            figure=bench.figure,
        )
        if bench.background_distance_m and background is None:
            raise InputError("needs a `background=` picture", place="background_distance")
        run = _Run(bench, tools, folder, spool)
        series = Series(volumes, _request(bench))
        for volume in series:
            run.trace(volume, series.least_frames, threads)
            if on_frame:
                on_frame(len(run.times))
        return run.finish(series)


class _Run:
    """Frames are traced first and pictured afterwards, since they share one contrast."""

    def __init__(
        self, bench: Bench, tools: Instruments, folder: OutputFolder | None, spool: IO[bytes]
    ) -> None:
        self._bench, self._tools, self._folder, self._spool = bench, tools, folder, spool
        self._strengths, self._notes = np.zeros(4), dict[str, None]()
        self._totals: dict[str, Any] = dict.fromkeys(
            ("rays", "lost_rays", "blocked_rays", "bent_rays"), 0
        )
        self._cpu_s, self._checked_frames = 0.0, 0
        self._first: dict[str, Any] = {}  # what the result says of the first frame
        self._pattern_pixel_m = 0.0
        self.times: list[float | None] = []

    def trace(self, volume: Volume, least_frames: int, threads: int | None) -> None:
        placed, seen = _look(volume, self._bench, threads)
        arrays, gas = arrays_of(seen), placed.lattice.substance
        if least_frames > self._checked_frames:
            names, frame_bytes = (
                self._tools.file_names(least_frames),
                seen.opd.size * _BYTES_PER_RAY,
            )
            check_room(self._folder, names, least_frames, frame_bytes)
            self._checked_frames = least_frames
        pixel_m, blocked = pixel_of(arrays), int(seen.blocked.sum())
        self._notes |= dict.fromkeys(doubts(placed, bool(self._bench.quantity)))
        if not self.times:
            self._bench = replace(
                self._bench, ambient_index=seen.ambient_index, quantity=gas.quantity
            )
            self._first = {"size_m": placed.size_m, "pixel_m": pixel_m, "assumed": placed.said}
            if self._tools.pattern is not None:
                self._pattern_pixel_m = pattern_pixel_m(self._tools.pattern, arrays)
        if wavelength_m := self._bench.wavelength_m:
            steps = np.hypot(seen.deflection_x, seen.deflection_y) * pixel_m / wavelength_m
            if (steps + abs(self._bench.fringes) / len(seen.x_m) > 0.5).any():
                self._notes["Some fringes are finer than the pixels; `refine=` adds more."] = None
        counts = seen.opd.size, int(np.isnan(seen.opd).sum()) - blocked, blocked, seen.bent_rays
        for name, count in zip(self._totals, counts, strict=True):
            self._totals[name] += count
        self._strengths = np.maximum(self._strengths, strengths_of(arrays))
        self._cpu_s += seen.trace_cpu_s
        self.times.append(volume.time)
        (x, y, _), half = placed.lattice.corner_m, pixel_m / 2
        extent = x + seen.x_m[0] - half, x + seen.x_m[-1] + half
        extent_m = *extent, y + seen.y_m[-1] - half, y + seen.y_m[0] + half
        names_of_axes = axis_name(placed.view[:, 0]), axis_name(placed.view[:, 1])
        pickle.dump(Traced(arrays, extent_m, names_of_axes, volume.time), self._spool, 5)

    def finish(self, series: Series) -> SchlierenResult:
        bench, strengths = self._bench, Strengths(*self._strengths.tolist())
        full_scale_rad, distance_m = contrast(strengths)
        behind_m = DEFAULT_SHIFT_PX * self._pattern_pixel_m / full_scale_rad
        scales = Scales(
            bench.full_scale_rad or full_scale_rad,
            bench.screen_distance_m or distance_m,
            bench.background_distance_m or behind_m or None,
        )
        prints = Prints(self._folder, self._tools, scales)
        self._spool.seek(0)
        for _ in self.times:
            prints.add(pickle.load(self._spool))
        prints.write_videos(bench.fps)
        notes = [*series.notes, *self._notes]
        if lost := self._totals["lost_rays"]:
            notes.append(
                f"{lost:,} rays did not get through. They are NaN in the arrays, and black."
            )
        if self._totals["blocked_rays"] > 0.9 * self._totals["rays"]:
            notes.append("Solids stop nearly all the light. Another `axis=` may show more.")
        self._first["assumed"] = (*series.said, *self._first["assumed"])
        assert bench.quantity
        assert bench.ambient_index
        return SchlierenResult(
            out=str(self._folder.path) if self._folder else None,
            frames=len(self.times),
            trace_cpu_s=self._cpu_s,
            quantity=bench.quantity,
            times=tuple(self.times),
            ambient_index=bench.ambient_index,
            peak_deflection_rad=strengths.peak_rad,
            peak_opd_m=strengths.peak_opd_m,
            notes=tuple(notes),
            schlieren=prints.pictures["schlieren"],
            shadowgraph=prints.pictures["shadowgraph"],
            interferogram=prints.pictures.get("interferogram", ()),
            background=prints.pictures.get("background", ()),
            figures=prints.figures,
            arrays=prints.arrays,
            **(self._totals | scales._asdict() | self._first),
        )


def _checked(arguments: dict[str, Any]) -> Bench:
    """A call's bench, with those of its keywords that are not at their defaults."""
    usual = plain(Bench())
    given = {key: arguments.get(_KEYWORDS.get(key, key), usual[key]) for key in usual}
    if np.isscalar(given["spacing_m"]):
        given["spacing_m"] = [given["spacing_m"]] * 3
    given = {key: value for key, value in plain(given).items() if value != usual[key]}
    with as_keywords(**_KEYWORDS):
        bench = convert(plain(arguments["bench"] or Bench()) | given, Bench)
    region = bench.region or ()
    faults = {
        "direction": (bench.direction and not any(bench.direction), "cannot be zero"),
        "axis": (bench.axis and bench.direction, "cannot be given with `direction=`"),
        "depth": (bench.depth_m and bench.axisymmetric, "cannot be given with `axisymmetric=True`"),
        "symmetry_axis": (
            bench.symmetry_axis and not bench.axisymmetric,
            "needs `axisymmetric=True`",
        ),
        "stop_radius": (
            bench.stop_radius_rad and bench.stop in ("knife", "magnitude"),
            "needs `stop='circular'` or `stop='dark_field'`",
        ),
        "wavelength": ((bench.wavelength_m or 0) > 1, "must be in metres, such as 633e-9"),
        "bits": (bench.bits not in (8, 16), "must be 8 or 16"),
        "fringes": (bench.fringes and not bench.wavelength_m, "needs the light's `wavelength=`"),
        "array": (
            bench.array and (bench.pressure or bench.temperature),
            "cannot be given with `pressure=` or `temperature=`",
        ),
        "region": (
            len(region) % 2 or any(a >= b for a, b in zip(region[::2], region[1::2], strict=True)),
            "must be a low and a high end for x, for y, and perhaps for z",
        ),
    }
    for keyword, (is_fault, cause) in faults.items():
        if is_fault:
            raise InputError(cause, place=keyword)
    return bench


def _request(bench: Bench) -> Request:
    shared = {name: getattr(bench, name) for name in Request._fields if name != "is_plane"}
    return Request(is_plane=bool(bench.depth_m or bench.axisymmetric), **shared)


def _placed(volume: Volume, bench: Bench) -> Placed:
    plane = bench.depth_m, bench.axisymmetric, bench.symmetry_axis
    optics = Optics(bench.quantity, bench.gladstone_dale, bench.wavelength_m, bench.ambient_index)
    return place(volume, _request(bench), Sizing(bench.spacing_m, bench.unit, *plane), optics)


def _look(volume: Volume, bench: Bench, threads: int | None) -> tuple[Placed, Deflections]:
    with _about(volume):
        placed = _placed(volume, bench)
        return placed, look_through(placed, bench.refine, thread_count(threads))


@contextmanager
def _about(volume: Volume) -> Iterator[None]:
    """Let an error name the volume's file, unless it is about an option."""
    try:
        yield
    except InputError as error:
        if error.place:
            raise
        frame = f"frame {volume.frame}" if volume.frame else None
        raise InputError(error.cause, volume.path, frame) from None

"""From a simulated volume to deflections, optical path differences and pictures."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pilotlab.core.errors import InputError
from pilotlab.core.wording import counted
from pilotlab.files import StrPath
from pilotlab.files.folder import output_folder
from pilotlab.film.checks import as_rays
from pilotlab.film.flow.background import read_pattern
from pilotlab.film.flow.bench import Bench, checked_bench, look, naming_file, placed_on, request_of
from pilotlab.film.flow.deflections import Deflections
from pilotlab.film.flow.instruments import Stop
from pilotlab.film.flow.prints import Instruments
from pilotlab.film.flow.rays import trace
from pilotlab.film.flow.run import Run, SchlierenResult
from pilotlab.film.folder import SCHLIEREN_RESULT
from pilotlab.film.readers.series import Samples, Series, read_one
from pilotlab.film.readers.volume import (
    AIR_GAS_CONSTANT,
    Axis,
    Floats,
    Quantity,
    Unit,
)
from pilotlab.film.scene import AIR_GLADSTONE_DALE_M3_PER_KG
from pilotlab.kernel.jit import thread_count

Spacing = float | Sequence[float] | None

_SPOOL_BYTES = 2**27  # of traced frames that wait in memory for the series' contrast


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
    bench = checked_bench(locals())
    return look(read_one(values, request_of(bench)), bench, threads)[1]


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
    bench = checked_bench(locals())
    starts, ways = as_rays(origins, directions)
    volume = read_one(values, request_of(bench))
    with naming_file(volume):
        placed = placed_on(volume, bench)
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
    bench = checked_bench(locals())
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
        run = Run(bench, tools, folder, spool)
        series = Series(volumes, request_of(bench))
        for volume in series:
            run.trace(volume, series.least_frames, threads)
            if on_frame:
                on_frame(len(run.times))
        return run.finish(series)

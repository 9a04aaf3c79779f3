"""The optical bench: a call's options, checked, and a volume set up as they say."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta

from pilotlab.core.errors import InputError
from pilotlab.files.documents import convert
from pilotlab.film.checks import as_keywords, plain
from pilotlab.film.flow.deflections import Deflections, look_through
from pilotlab.film.flow.instruments import (
    Stop,
)
from pilotlab.film.flow.placing import Placed, Sizing, place
from pilotlab.film.flow.substance import Optics
from pilotlab.film.readers.volume import (
    AIR_GAS_CONSTANT,
    Axis,
    Quantity,
    Request,
    Unit,
    Volume,
)
from pilotlab.film.scene import AIR_GLADSTONE_DALE_M3_PER_KG, Index, Number, Positive, Share, Vector
from pilotlab.kernel.jit import thread_count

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


def checked_bench(arguments: dict[str, Any]) -> Bench:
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


def request_of(bench: Bench) -> Request:
    shared = {name: getattr(bench, name) for name in Request._fields if name != "is_plane"}
    return Request(is_plane=bool(bench.depth_m or bench.axisymmetric), **shared)


def placed_on(volume: Volume, bench: Bench) -> Placed:
    plane = bench.depth_m, bench.axisymmetric, bench.symmetry_axis
    optics = Optics(bench.quantity, bench.gladstone_dale, bench.wavelength_m, bench.ambient_index)
    return place(volume, request_of(bench), Sizing(bench.spacing_m, bench.unit, *plane), optics)


def look(volume: Volume, bench: Bench, threads: int | None) -> tuple[Placed, Deflections]:
    with naming_file(volume):
        placed = placed_on(volume, bench)
        return placed, look_through(placed, bench.refine, thread_count(threads))


@contextmanager
def naming_file(volume: Volume) -> Iterator[None]:
    """Let an error name the volume's file, unless it is about an option."""
    try:
        yield
    except InputError as error:
        if error.place:
            raise
        frame = f"frame {volume.frame}" if volume.frame else None
        raise InputError(error.cause, volume.path, frame) from None

"""Files of plain arrays: NRRD, TIFF stacks, and the named arrays of .npz, MATLAB and HDF5."""

import logging
import math
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.film.readers.arrays import choose, cook
from pilotlab.film.readers.confined import also_reads
from pilotlab.film.readers.resampling import from_lines
from pilotlab.film.readers.volume import METRES, Floats, Request, Volume, expect, unit_named

Shapes = Mapping[str, tuple[int, ...]]
Load = Callable[[str], NDArray[Any]]

_MATLAB_NUMBERS = ("double", "single", "logical", "int", "uint")
_STEPS = ("dx", "dy", "dz", "dr")
_TIFF_UNITS = {3: "cm", 4: "mm", 5: "um"}  # inches are what a picture says when it knows nothing


def read_nrrd(path: Path, request: Request, frame: int) -> Volume:
    import nrrd

    with path.open("rb") as file:
        header = nrrd.read_header(file)
        if "sizes" not in header:
            raise InputError("has no sizes in its NRRD header")
        if len(header["sizes"]) > 3:
            raise InputError(f"must have two or three axes, not {tuple(header['sizes'].tolist())}")
        expect(header["sizes"])
        if detached := header.get("data file") or header.get("datafile"):
            if not (path.parent / detached).is_file():
                raise InputError(f"its data file '{detached}' is missing")
            also_reads(path.parent / detached)
        values = nrrd.read_data(header, file, str(path))
    count, steps, origin = values.ndim, np.eye(3), np.zeros(3)
    given = header.get("space directions", np.diag(header.get("spacings", [np.nan] * count)))
    given = np.array(given, float).T
    steps[: len(given), :count] = given
    if count == 2 and len(given) == 3:
        steps[:, 2] = np.cross(*given.T)
    origin[: len(given)] = header.get("space origin", header.get("axis mins", 0))
    units = [unit_named(unit) for unit in header.get("space units") or header.get("units") or ()]
    if len(set(units)) > 1 and set(units) <= set(METRES):
        metres = np.array([METRES[unit or "m"] for unit in (*units, "m")[:3]])
        steps, origin, units = metres[:, None] * steps, metres * origin, ["m"]
    unit = next((unit for unit in units if unit not in METRES), units[0] if units else None)
    values = np.atleast_3d(values)
    if not np.isfinite(steps).all():
        return Volume(values)
    has_origin = bool({"space origin", "axis mins"} & header.keys()) and np.isfinite(origin).all()
    return Volume(values, steps, origin if has_origin else None, unit)


def read_tiff(path: Path, request: Request, frame: int) -> Volume:
    import tifffile
    from PIL import Image, ImageSequence

    with _tiff_damage(), tifffile.TiffFile(path) as file:
        stack, page = file.series[0], file.pages.first
        is_paged = len(file.series) > 1 and {each.shape for each in file.series} == {page.shape}
        shape = (len(file.series), *page.shape) if is_paged else stack.shape
        # tifffile stores a volume that is three or four wide as if those were colours.
        if "C" in stack.axes or ("S" in stack.axes and page.dtype.kind != "f"):
            raise InputError("has colours or channels; a stack must have one number in each pixel")
        expect(shape)
        if page.compression == tifffile.COMPRESSION.LZW:  # which tifffile alone cannot unpack
            with Image.open(path, formats=["TIFF"]) as pages:
                values = np.reshape(
                    [np.array(each) for each in ImageSequence.Iterator(pages)], shape
                )
        else:
            values = file.asarray(key=slice(None)) if is_paged else stack.asarray()
        facts, steps = file.imagej_metadata or {}, None
        unit = unit_named(str(facts.get("unit", ""))) or _TIFF_UNITS.get(page.resolutionunit)
        if unit in METRES and (len(shape) == 2 or stack.axes == "TYX" or "spacing" in facts):
            steps = np.diag([*(1 / each for each in page.resolution), facts.get("spacing", 1.0)])
        if values.ndim == 2 or stack.axes == "TYX":
            values = values[..., None, :, :]
    said = "The stack's columns are taken as x, its rows as y, and its pages as z."
    return Volume(
        values.swapaxes(-1, -3), steps, None, None if steps is None else unit, said=(said,)
    )


@contextmanager
def _tiff_damage() -> Iterator[None]:
    """tifffile only logs that pages are missing, and goes on with those that it has."""
    log, kept = logging.getLogger("tifffile"), BufferingHandler(2**20)
    log.addHandler(kept)
    try:
        yield
    finally:
        log.removeHandler(kept)
    if any(re.search("page offset|corrupt", record.getMessage()) for record in kept.buffer):
        raise InputError("is damaged or cut short, so some of its pages are missing")


def read_npz(path: Path, request: Request, frame: int) -> Volume:
    shapes, headers = {}, np.lib.format
    with zipfile.ZipFile(path) as archive, np.load(path) as file:
        for name in archive.namelist():
            if name.endswith(".npy"):
                with archive.open(name) as member:
                    is_first = headers.read_magic(member) == (1, 0)
                    read = (
                        headers.read_array_header_1_0 if is_first else headers.read_array_header_2_0
                    )
                    shape, _, dtype = read(member)
                if dtype.kind in "biuf":
                    shapes[name.removesuffix(".npy")] = shape
        return _from_named(shapes, file.__getitem__, request)


def read_matlab(path: Path, request: Request, frame: int) -> Volume:
    from scipy.io import loadmat, matlab, whosmat

    if matlab.matfile_version(path)[0] == 2:
        return read_hdf5(path, request, frame)

    listed = whosmat(path)
    structs = [name for name, shape, kind in listed if kind == "struct" and shape == (1, 1)]
    members = dict(_members(loadmat(path, variable_names=structs, simplify_cells=True)))

    def load(name: str) -> NDArray[Any]:
        values = members[name] if name in members else loadmat(path, variable_names=[name])[name]
        return np.moveaxis(values, 3, 0) if values.ndim == 4 else values

    shapes = {name: shape for name, shape, kind in listed if kind.startswith(_MATLAB_NUMBERS)}
    shapes |= {name: values.shape for name, values in members.items()}
    return _from_named({name: _time_first(shapes[name]) for name in shapes}, load, request)


def _members(struct: dict[str, Any], group: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    """The numbers in a MATLAB struct, named as in HDF5's groups."""
    for name, value in struct.items():
        if isinstance(value, dict):
            yield from _members(value, f"{group}{name}/")
        elif group and not isinstance(value, list) and np.asarray(value).dtype.kind in "biuf":
            yield group + name, np.atleast_1d(value)


def read_hdf5(path: Path, request: Request, frame: int) -> Volume:
    import h5py

    is_matlab = path.suffix.lower() == ".mat"  # whose axes are stored in reverse
    with h5py.File(path, "r") as file:
        found: dict[str, Any] = {}
        units: dict[str, str] = {}

        def visit(name: str, node: Any) -> None:
            is_numbers = isinstance(node, h5py.Dataset) and node.shape is not None
            if is_numbers and node.dtype.kind in "biuf" and not name.startswith("#"):
                found[name] = node
                for key in node.attrs:
                    if key.lower() in ("unit", "units"):
                        unit = next(iter(np.ravel(node.attrs[key]).tolist()), "")
                        units[name] = unit.decode("latin1") if type(unit) is bytes else str(unit)
            for key in {"spacing", *_STEPS} & set(node.attrs):
                if (value := np.asarray(node.attrs[key])).dtype.kind in "iuf":
                    found.setdefault(f"{name}/{key}".lstrip("/"), value)

        visit("", file)
        file.visititems(visit)
        shapes = {name: node.shape for name, node in found.items()}
        if is_matlab:
            shapes = {name: _time_first(shape[::-1]) for name, shape in shapes.items()}

        def load(name: str) -> NDArray[Any]:
            values = np.asarray(found[name][frame if len(shapes[name]) == 4 else ()])
            return values.T if is_matlab else values

        volume = _from_named(shapes, load, request, units)
    lengths = [
        shapes[name][0] for name in choose(_fields(shapes), request).names if len(shapes[name]) == 4
    ]
    return volume._replace(frames=min(lengths, default=1))


def _time_first(shape: tuple[int, ...]) -> tuple[int, ...]:
    return (shape[3], *shape[:3]) if len(shape) == 4 else shape


def _leaf(name: str) -> str:
    return name.rpartition("/")[2].lower()


def _fields(shapes: Shapes) -> list[str]:
    is_field = {name: sum(count > 1 for count in shapes[name]) > 1 for name in shapes}
    return [name for name in shapes if is_field[name] and _leaf(name) not in ("x", "y", "z", "r")]


def _from_named(
    shapes: Shapes, load: Load, request: Request, units: Mapping[str, str] | None = None
) -> Volume:
    recipe = choose(_fields(shapes), request)
    for name in recipe.names:
        expect(shapes[name])
    values, said = cook(recipe, load, request, units)
    group = recipe.names[0].rpartition("/")[0] + "/"
    # The nearest to the array come last, and so count.
    nearby = sorted(
        shapes, key=lambda name: (name.startswith(group), name.startswith(recipe.names[0] + "/"))
    )
    beside = {_leaf(name): name for name in nearby}
    volume = Volume(values if values.ndim > 2 else values[..., None], name=recipe.name, said=said)
    shape = volume.values.shape[-3:]
    axes = [axis for axis in range(3) if shape[axis] > 1]
    names = [name for name in "xyzr" if name in beside and math.prod(shapes[beside[name]]) > 1]
    names = [name for name in names if math.prod(shapes[beside[name]]) <= values.size]
    if len(names) == len(axes):
        for name in names:
            expect((1, math.prod(shapes[beside[name]])))
        named = {unit_named((units or {}).get(beside[name], "")) for name in names} - {None}
        if len(named) > 1:
            raise InputError("its coordinates differ in their units; save them in one")
        volume = volume._replace(unit=next(iter(named), None))
        return _on_lines(volume, {name: load(beside[name]) for name in names}, request)
    volume = volume._replace(said=(*said, "The array is taken as indexed [ix, iy, iz]."))
    numbers = {
        key: load(beside[key]).ravel()
        for key in ("spacing", *_STEPS)
        if key in beside and 1 <= math.prod(shapes[beside[key]]) <= 3
    }
    given = numbers.get("spacing", [each[0] for each in numbers.values()])
    is_radial = "dr" in numbers and "spacing" not in numbers  # which axis is r is not plain
    if len(given) not in (1, 3, len(axes)) or (is_radial and len(set(given)) > 1):
        return volume
    if len(given) == 1 and not {"spacing", "dx"} & numbers.keys():
        return volume
    steps = np.ones(3)
    steps[axes if len(given) == len(axes) else ...] = given
    return volume._replace(steps=np.diag(steps))


def _on_lines(volume: Volume, coordinates: dict[str, NDArray[Any]], request: Request) -> Volume:
    """Coordinates, as lines or as the arrays of `meshgrid`, also tell which axis is which."""
    shape, lead = volume.values.shape[-3:], volume.values.ndim - 3
    sizes = sorted(places.size - 1 for places in coordinates.values())
    if sizes == sorted(count for count in shape if count > 1):  # the edges of cells
        coordinates = {
            name: (x.ravel()[1:] + x.ravel()[:-1]) / 2 for name, x in coordinates.items()
        }
        volume = volume._replace(is_cell_data=True)
    axes: dict[str, int] = {}
    lines: dict[str, Floats] = {}
    is_sure = True
    for name, places in coordinates.items():
        if np.atleast_3d(places).shape == shape and places.ndim > 1:
            places = np.atleast_3d(places)
            fitting = [axis for axis in range(3) if np.ptp(places, axis=axis).any()]
            if len(fitting) != 1:
                raise InputError("its coordinates are a curved grid; save that as a .vts file")
            places = np.moveaxis(places, fitting[0], 0)[:, 0, 0]
        else:
            fitting = [n for n in range(3) if shape[n] == places.size and n not in axes.values()]
        if not fitting or fitting[0] in axes.values():
            raise InputError(f"its {name}, of the shape {places.shape}, fits no axis of {shape}")
        is_sure &= len(fitting) == 1
        axes[name], lines[name] = fitting[0], places.ravel()
    indices = ", ".join(f"i{name}" for name in sorted(axes, key=axes.__getitem__))
    said = f"The array is {'' if is_sure else 'taken as '}indexed [{indices}]."
    names = ["x", "y", "z"]
    if "r" in axes:  # it takes the first place that is free
        names[next(n for n in range(3) if names[n] not in axes)] = "r"
        along = next(name for name in ("x", "y", "z") if name in axes)
        volume = volume._replace(symmetry_axis=along)
    order = [axes.get(name, 3 - sum(axes.values())) for name in names]
    values = volume.values.transpose(*range(lead), *(lead + axis for axis in order))
    volume = volume._replace(values=values, said=(*volume.said, said))
    return from_lines(volume, [lines.get(name, np.zeros(1)) for name in names], request)

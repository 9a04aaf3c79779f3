"""Files of plain arrays: NRRD, TIFF stacks, and the named arrays of .npz, MATLAB and HDF5."""

import math
import zipfile
from collections.abc import Callable, Mapping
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

    with tifffile.TiffFile(path) as file:
        stack, page = file.series[0], file.pages.first
        is_paged = len(file.series) > 1 and {each.shape for each in file.series} == {page.shape}
        shape = (len(file.series), *page.shape) if is_paged else stack.shape
        # tifffile stores a volume that is three or four wide as if those were colours.
        if "C" in stack.axes or ("S" in stack.axes and page.dtype.kind != "f"):
            raise InputError("has colours or channels; a stack must have one number in each pixel")
        expect(shape)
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

    def load(name: str) -> NDArray[Any]:
        values: NDArray[Any] = loadmat(path, variable_names=[name])[name]
        return np.moveaxis(values, 3, 0) if values.ndim == 4 else values

    shapes = {
        name: shape for name, shape, kind in whosmat(path) if kind.startswith(_MATLAB_NUMBERS)
    }
    return _from_named({name: _time_first(shapes[name]) for name in shapes}, load, request)


def read_hdf5(path: Path, request: Request, frame: int) -> Volume:
    import h5py

    is_matlab = path.suffix.lower() == ".mat"  # whose axes are stored in reverse
    with h5py.File(path, "r") as file:
        found: dict[str, Any] = {}

        def visit(name: str, node: Any) -> None:
            is_numbers = isinstance(node, h5py.Dataset) and node.shape is not None
            if is_numbers and node.dtype.kind in "biuf" and not name.startswith("#"):
                found[name] = node
            for key in {"spacing", "dx", "dy", "dz"} & set(node.attrs):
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

        volume = _from_named(shapes, load, request)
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


def _from_named(shapes: Shapes, load: Load, request: Request) -> Volume:
    recipe = choose(_fields(shapes), request)
    for name in recipe.names:
        expect(shapes[name])
    values, said = cook(recipe, load, request)
    group = recipe.names[0].rpartition("/")[0]
    # The nearest to the array come last, and so count.
    nearby = sorted(
        shapes, key=lambda name: (name.startswith(group), name.startswith(recipe.names[0]))
    )
    beside = {_leaf(name): name for name in nearby}
    volume = Volume(values if values.ndim > 2 else values[..., None], name=recipe.name, said=said)
    shape = volume.values.shape[-3:]
    names = [name for name in "xyzr" if name in beside and math.prod(shapes[beside[name]]) > 1]
    names = [name for name in names if math.prod(shapes[beside[name]]) <= values.size]
    if len(names) == sum(count > 1 for count in shape):
        if "r" in names:  # the axis of symmetry comes first
            names.sort(key="r".__eq__)
        for name in names:
            expect((1, math.prod(shapes[beside[name]])))
        lines = [load(beside[name]) for name in names]
        return _on_lines(volume, lines, request)
    volume = volume._replace(said=(*said, "The array is taken as indexed [ix, iy, iz]."))
    numbers = {
        key: load(name).ravel()
        for key, name in beside.items()
        if key in ("spacing", "dx", "dy", "dz") and math.prod(shapes[name]) <= 3
    }
    if len(numbers.get("spacing", ())) in (1, 3):
        return volume._replace(steps=np.eye(3) * numbers["spacing"])
    if "dx" in numbers:
        return volume._replace(
            steps=np.diag([float(numbers.get(f"d{x}", numbers["dx"])[0]) for x in "xyz"])
        )
    return volume


def _on_lines(volume: Volume, coordinates: list[NDArray[Any]], request: Request) -> Volume:
    """Coordinates, as lines or as the arrays of `meshgrid`, also tell which axis is which."""
    shape, lead = volume.values.shape[-3:], volume.values.ndim - 3
    order: list[int] = []
    lines: list[Floats] = []
    is_sure = True
    for name, places in zip("xyz", coordinates, strict=False):
        if np.atleast_3d(places).shape == shape and places.ndim > 1:
            places = np.atleast_3d(places)
            fitting = [axis for axis in range(3) if np.ptp(places, axis=axis).any()]
            if len(fitting) != 1:
                raise InputError("its coordinates are a curved grid; save that as a .vts file")
            places = np.moveaxis(places, fitting[0], 0)[:, 0, 0]
        else:
            fitting = [
                axis for axis in range(3) if shape[axis] == places.size and axis not in order
            ]
        if not fitting or fitting[0] in order:
            raise InputError(f"its {name}, of the shape {places.shape}, fits no axis of {shape}")
        is_sure &= len(fitting) == 1
        order.append(fitting[0])
        lines.append(places.ravel())
    if len(order) == 2:
        order, lines = [*order, 3 - sum(order)], [*lines, np.zeros(1)]
    indices = ", ".join(f"i{'xyz'[order.index(axis)]}" for axis in range(3))
    said = f"The array is {'' if is_sure else 'taken as '}indexed [{indices}]."
    values = volume.values.transpose(*range(lead), *(lead + axis for axis in order))
    return from_lines(volume._replace(values=values, said=(*volume.said, said)), lines, request)

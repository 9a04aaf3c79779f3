"""Gridded volumes from NumPy, NRRD and VTK files, as samples [ix, iy, iz]."""

import bz2
import gzip
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError, UnavailableError, needs_extra, suggest
from pilotlab.files.inputs import note_inputs
from pilotlab.film.readers import reading
from pilotlab.film.readers.vti_limits import check_vti_arrays, read_outline
from pilotlab.film.scene import MAX_SAMPLES

MAX_FILE_BYTES = 64 * 2**30  # a series in one .npy file is mapped, and read a frame at a time
SUFFIXES = (".npy", ".nrrd", ".nhdr", ".vti")

_MAX_HEADER_BYTES = 2**20
_METRES = {"m": 1.0, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "micron": 1e-6, "microns": 1e-6}
_UNPACKERS = {"gzip": gzip.open, "gz": gzip.open, "bzip2": bz2.open, "bz2": bz2.open}


class Volume(NamedTuple):
    values: NDArray[Any]  # a .npy file may hold a series, with time as its first axis
    spacing_m: tuple[float, ...] | None = None  # if the file says


def read_volume(path: Path, array: str | None = None) -> Volume:
    """`array` picks one of the arrays of a .vti file."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"a volume's name must end in {', '.join(SUFFIXES)}", path)
    if suffix == ".vti":
        return _read_vti(path, array)
    if suffix == ".npy":
        with reading(path, "a NumPy array", MAX_FILE_BYTES):
            values = np.lib.format.open_memmap(path, mode="r")
            _check_shape(values.shape[1:] if values.ndim == 4 else values.shape, path)
            return Volume(np.asarray(values))
    with reading(path, "NRRD", 32 * MAX_SAMPLES), path.open("rb") as file:
        return _read_nrrd(file, path)


def _check_shape(shape: Sequence[int], path: Path) -> None:
    shape = tuple(map(int, shape))
    if len(shape) != 3:
        raise InputError(f"must have three axes, not the shape {shape}", path)
    if math.prod(shape) > MAX_SAMPLES:
        raise InputError(f"has the shape {shape}, past the limit of {MAX_SAMPLES:,} samples", path)


def _read_nrrd(file: BinaryIO, path: Path) -> Volume:
    import nrrd

    lines: list[bytes] = []
    while line := file.readline(_MAX_HEADER_BYTES).rstrip():
        lines.append(line)
        if file.tell() > _MAX_HEADER_BYTES:
            raise InputError("has no NRRD header of at most 1 MiB", path)
    header = nrrd.read_header(lines)
    if "sizes" not in header:
        raise InputError("has no sizes in its NRRD header", path)
    _check_shape(header["sizes"], path)
    _check_nrrd_data(header, file, path)
    values = nrrd.read_data(header, file, str(path))
    units = header.get("space units") or header.get("units") or ["m"] * 3
    steps = header.get("spacings")
    if "space directions" in header:
        directions = np.asarray(header["space directions"], float)
        steps = np.diag(directions)
        if np.abs(directions - np.diag(steps)).max() > 1e-6 * np.abs(steps).max():
            raise InputError("has axes that are not along x, y and z; resample it", path)
    if steps is None or not np.isfinite(steps).all():
        return Volume(values)
    values = np.flip(values, tuple(np.flatnonzero(steps < 0)))
    if not set(units) <= set(_METRES):
        return Volume(values)
    return Volume(values, tuple(abs(s) * _METRES[u] for s, u in zip(steps, units, strict=True)))


def _check_nrrd_data(header: dict[str, Any], file: BinaryIO, path: Path) -> None:
    """The library reads and unpacks all that there is, whatever size the header states."""
    start, limit_bytes = file.tell(), 8 * math.prod(map(int, header["sizes"])) + _MAX_HEADER_BYTES
    detached = header.get("data file") or header.get("datafile")
    data_path = path.parent / detached if detached else path
    encoding = header.get("encoding", "raw")
    if not data_path.is_file():
        raise InputError(f"its data file '{detached}' is missing", path)
    note_inputs(data_path)
    if not 0 <= header.get("line skip", header.get("lineskip", 0)) <= 10_000:
        raise InputError("skips more than the limit of 10,000 lines", path)
    size = data_path.stat().st_size // (1 if encoding == "raw" else 4)  # text is longer
    if encoding in _UNPACKERS:
        with data_path.open("rb") as packed:
            packed.seek(0 if detached else start)
            size = _UNPACKERS[encoding](packed).seek(limit_bytes + 1)  # type: ignore[operator]
    if size > limit_bytes:
        raise InputError("holds more data than its sizes say", path)


def _read_vti(path: Path, array: str | None) -> Volume:
    try:
        from vtkmodules.util.numpy_support import vtk_to_numpy
        from vtkmodules.vtkCommonCore import vtkObject
        from vtkmodules.vtkIOXML import vtkXMLImageDataReader
    except ImportError:
        raise UnavailableError(f"{path}: {needs_extra('this format', 'vtk')}") from None

    with reading(path, "VTK image data", 32 * MAX_SAMPLES):
        outline = read_outline(path)
        vtkObject.GlobalWarningDisplayOff()
        reader, failures = vtkXMLImageDataReader(), []
        reader.AddObserver("ErrorEvent", lambda *_: failures.append(True))
        reader.SetFileName(str(path))
        reader.UpdateInformation()
        points, cells = reader.GetPointDataArraySelection(), reader.GetCellDataArraySelection()
        owners = {
            owner.GetArrayName(index): owner
            for owner in (cells, points)
            for index in range(owner.GetNumberOfArrays())
        }
        if failures or not owners:
            raise InputError("is not VTK image data with an array", path)
        name = array or next(iter(owners))
        if name not in owners:
            raise InputError(f"has no array '{name}'; {suggest(name, owners)}", path)
        if array is None and len(owners) > 1:
            raise InputError(f"holds several arrays; name one of {', '.join(owners)}", path)
        information, executive = reader.GetOutputInformation(0), reader.GetExecutive()
        extent = information.Get(executive.WHOLE_EXTENT())
        shape = [extent[2 * i + 1] - extent[2 * i] + (owners[name] is points) for i in range(3)]
        _check_shape(shape, path)
        check_vti_arrays(path, outline, name, math.prod(shape))
        points.DisableAllArrays()
        cells.DisableAllArrays()
        owners[name].EnableArray(name)
        reader.Update()
        image = reader.GetOutput()
        data = image.GetPointData() if owners[name] is points else image.GetCellData()
        if failures or data.GetArray(name) is None:
            raise InputError(f"its array '{name}' is damaged or cut short", path)
        values = vtk_to_numpy(data.GetArray(name)).reshape(shape, order="F").copy()
        return Volume(values, image.GetSpacing())

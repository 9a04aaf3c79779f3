"""A volume from a file of any known kind."""

import pkgutil
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError, UnavailableError, needs_extra
from pilotlab.film.readers import reading
from pilotlab.film.readers.arrays import kind_of
from pilotlab.film.readers.confined import MAX_FILE_BYTES, confined
from pilotlab.film.readers.plot3d import GRID_SUFFIXES
from pilotlab.film.readers.volume import Request, Volume, axis_order, expect, upright
from pilotlab.film.scene import Grid

_VTK = "vtk_files:read_vtk", "pyvista"
_HDF5 = "array_files:read_hdf5", "h5py"
_KINDS = {  # the suffixes of each, its reader, and the library that this needs
    "NRRD": (".nrrd .nhdr", "array_files:read_nrrd", "nrrd"),
    "NumPy arrays": (".npz", "array_files:read_npz", "numpy"),
    "a MATLAB file": (".mat", "array_files:read_matlab", "scipy"),
    "a TIFF stack": (".tif .tiff", "array_files:read_tiff", "tifffile"),
    "HDF5": (".h5 .hdf5 .hdf", *_HDF5),
    "a VTK file": (".vti .vtr .vts .vtu .vtp .vtk .vtm .vthb .vtkhdf", *_VTK),
    "a parallel VTK file": (".pvti .pvtr .pvts .pvtu .pvtk", *_VTK),
    "a VTK series": (".pvd", *_VTK),
    "CGNS": (".cgns", *_VTK),
    "Exodus": (".e .exo .ex2 .exii", *_VTK),
    "EnSight": (".case", *_VTK),
    "XDMF": (".xdmf .xmf", *_VTK),
    "an OpenFOAM case": (".foam", *_VTK),
    "a PLOT3D list": (".p3d", *_VTK),
    "PLOT3D": (" ".join((".q", ".bin", *GRID_SUFFIXES)), "vtk_files:read_plot3d", "pyvista"),
}
_NOUNS = {suffix: noun for noun, kind in _KINDS.items() for suffix in kind[0].split()}
SUFFIXES = (".npy", *_NOUNS)


def read_volume(path: Path, request: Request, frame: int = 0) -> Volume:
    """`frame` counts up to the first one's `frames`."""
    suffix = path.suffix.lower()
    if suffix == ".npy":
        with reading(path, "a NumPy array", MAX_FILE_BYTES):
            values = np.lib.format.open_memmap(path, mode="r")
            if values.ndim < 4:  # solids are filled in, which then copies only their pages
                values = np.lib.format.open_memmap(path, mode="c")
        return from_array(np.asarray(values), path)
    if request.grid and _NOUNS.get(suffix, "PLOT3D") != "PLOT3D":
        raise InputError(f"is for PLOT3D, and {path.name} is {_NOUNS[suffix]}", place="grid")
    if not (noun := "PLOT3D" if request.grid else _NOUNS.get(suffix)):
        raise InputError(f"a volume's name must end in one of {', '.join(SUFFIXES)}", path)
    _, reader, library = _KINDS[noun]
    if not find_spec(library):
        raise UnavailableError(f"{path}: {needs_extra('this format', 'vtk')}")
    return confined(_read, path, noun, reader, request, frame)._replace(path=path)


def from_array(values: NDArray[Any], path: Path | None = None) -> Volume:
    try:
        expect(values.shape)
    except InputError as error:
        raise InputError(error.cause, path) from None
    return Volume(values[..., None] if values.ndim == 2 else values, path=path)


def read_grid(path: Path, grid: Grid) -> NDArray[Any]:
    """The samples of a scene's field, which its bounds place."""
    volume = read_volume(path, Request(array=grid.array, quantity=grid.quantity))
    if volume.values.ndim == 3:
        volume = upright(volume)
    if volume.steps is not None and not axis_order(volume.steps):
        raise InputError("has axes that are not along x, y and z; resample it", path)
    if grid.quantity == "index" and kind_of(volume.name or "") == "density":
        raise InputError(f"its array '{volume.name}' needs quantity = \"density\"", path)
    return volume.values


def _read(path: Path, reader: str, request: Request, frame: int) -> Volume:
    """In the confined process."""
    try:
        if reader == _HDF5[0] and _is_for_vtk(path):
            reader = _VTK[0]
        volume: Volume = pkgutil.resolve_name(f"{__package__}.{reader}")(path, request, frame)
    except ModuleNotFoundError:
        raise UnavailableError(f"{path}: {needs_extra('this format', 'vtk')}") from None
    except InputError as error:
        if error.file or error.place:
            raise
        raise InputError(error.cause, path) from None
    return volume


def _is_for_vtk(path: Path) -> bool:
    import h5py

    with h5py.File(path, "r") as file:
        return "VTKHDF" in file or ".cas" in path.suffixes

"""What VTK reads: its own formats, CGNS, Exodus, EnSight, XDMF and PLOT3D."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pyvista
from lxml import etree
from vtkmodules import vtkIOXML
from vtkmodules.vtkIOParallel import vtkMultiBlockPLOT3DReader

from pilotlab.core.errors import InputError
from pilotlab.film.readers.arrays import choose
from pilotlab.film.readers.confined import MAX_BYTES, allow, also_reads
from pilotlab.film.readers.flow_meshes import volume_of
from pilotlab.film.readers.plot3d import grid_of, solution_of
from pilotlab.film.readers.volume import Request, Volume, expect

_XML = {"i": "ImageData", "r": "RectilinearGrid", "s": "StructuredGrid", "u": "UnstructuredGrid"}
_OUTLINES = (".pvti", ".pvtr", ".pvts", ".pvtu", ".vtm", ".vthb")
_WITH_UNLISTED_PARTS = (
    ".case",
    ".foam",
    ".xdmf",
    ".xmf",
    ".p3d",
    ".h5",
    ".hdf",
    ".vtkhdf",
    ".pvtk",
)
_MAX_NESTING = 4


def read_vtk(path: Path, request: Request, frame: int) -> Volume:
    if path.suffix.lower() != ".pvd":
        blocks, times = _read(path, request, frame)
    else:
        parts: dict[float, list[Path]] = {}
        for number, entry in enumerate(_outline(path).iter("DataSet")):
            time = float(entry.get("timestep") or (0 if entry.get("part") else number))
            parts.setdefault(time, []).append(_part(path, entry.get("file", "")))
        if not (times := sorted(parts)):
            raise InputError("lists no file")
        blocks = []
        for part in parts[times[frame]]:
            also_reads(part)
            try:
                blocks += _read(part, request, 0)[0]
            except InputError as error:
                raise InputError(error.cause, part, error.place) from None
    volume = volume_of(blocks, request)
    return volume._replace(frames=len(times), time=times[frame]) if len(times) > 1 else volume


def read_plot3d(path: Path, request: Request, frame: int) -> Volume:
    """Nothing in such a file says how it is laid out, so each layout is tried."""
    solution = solution_of(path) or path
    grid = Path(request.grid) if request.grid else grid_of(solution)
    if grid is None or not grid.is_file() or grid == solution:
        cause = "as PLOT3D, it needs both a solution and a grid"
        raise InputError(f"{cause}; give the solution's file, and the grid's with `grid=`")
    also_reads(grid)
    also_reads(solution)
    with grid.open("rb") as file:
        head = file.read(256)
    is_text = re.fullmatch(rb"[\s\d.,+*eEdD-]+", head) is not None
    is_multiple = len(head.splitlines()[0].split()) == 1 if is_text else False
    for is_flat, is_blanked in product((False, True), repeat=2) if is_text else [(False, False)]:
        reader = vtkMultiBlockPLOT3DReader()
        reader.SetXYZFileName(str(grid))
        reader.SetQFileName(str(solution))
        reader.SetAutoDetectFormat(not is_text)
        reader.SetBinaryFile(not is_text)
        reader.SetMultiGrid(is_multiple)
        reader.SetTwoDimensionalGeometry(is_flat)
        reader.SetIBlanking(is_blanked)
        if is_text and _spare_numbers(grid, is_multiple, 3 - is_flat, is_blanked):
            continue
        with _vtk_errors():
            reader.Update()
        volume = volume_of(list(_leaves(reader.GetOutputDataObject(0))), request)
        return volume._replace(said=(f"The grid is {grid.name}.", *volume.said))
    raise InputError("holds more or fewer numbers than any layout of a PLOT3D grid", grid)


def _spare_numbers(grid: Path, is_multiple: bool, axes: int, is_blanked: bool) -> float:
    """How many numbers the file has beyond those of this layout."""
    words = grid.read_bytes().replace(b",", b" ").split()
    end = is_multiple + axes * (int(words[0]) if is_multiple else 1)
    sizes = np.array(words[is_multiple:end], float).reshape(-1, axes)
    return float(len(words) - end - (axes + is_blanked) * sizes.prod(axis=1).sum())


def _read(path: Path, request: Request, frame: int) -> tuple[list[Any], list[float]]:
    suffix = path.suffix.lower()
    if suffix in _OUTLINES:
        _note_parts(path, _MAX_NESTING)
    if suffix in _WITH_UNLISTED_PARTS:
        allow(MAX_BYTES)
    with _vtk_errors():
        if kind := re.fullmatch(r"\.(p?)vt([irsu])", suffix):
            reader = getattr(vtkIOXML, f"vtkXML{kind[1].upper()}{_XML[kind[2]]}Reader")()
            return [_read_xml(reader, path, request)], []
        if suffix in (".vtm", ".vthb"):
            is_blocks = _outline(path).get("type") == "vtkMultiBlockDataSet"
            kind_name = "MultiBlockData" if is_blocks else "UniformGridAMR"
            reader = getattr(vtkIOXML, f"vtkXML{kind_name}Reader")()
            if not is_blocks and _outline(path).get("version") != "1.1":
                raise InputError("is an adaptive grid in an old form, which VTK no longer reads")
            if not is_blocks:
                reader.SetMaximumLevelsToReadByDefault(0)  # all of them
            reader.SetFileName(str(path))
            reader.Update()
            return list(_leaves(reader.GetOutputDataObject(0))), []
        alike = {".xmf": ".xdmf", ".h5": ".h5" if ".cas" in path.suffixes else ".vtkhdf"}
        reader = pyvista.get_reader(path, force_ext=alike.get(suffix, suffix))
        times = [float(time) for time in getattr(reader, "time_values", ())]
        if len(times) > 1:
            reader.set_active_time_point(frame)
        return list(_leaves(reader.read())), times


def _read_xml(reader: Any, path: Path, request: Request) -> Any:
    """Only the arrays that are needed, since one of them may be all that memory holds."""
    reader.SetFileName(str(path))
    with _vtk_errors():
        reader.UpdateInformation()
    choices = reader.GetPointDataArraySelection(), reader.GetCellDataArraySelection()
    names = [each.GetArrayName(n) for each in choices for n in range(each.GetNumberOfArrays())]
    with suppress(InputError):  # it is not yet known which are vectors, so `volume_of` tries again
        names = choose(dict.fromkeys(names), request).names
    for each in choices:
        each.DisableAllArrays()
        for name in filter(each.ArrayExists, (*names, "vtkGhostType")):
            each.EnableArray(name)
    if extent := reader.GetOutputInformation(0).Get(reader.GetExecutive().WHOLE_EXTENT()):
        expect([max(b - a, 1) for a, b in zip(extent[::2], extent[1::2], strict=True)], len(names))
    reader.Update()
    return pyvista.wrap(reader.GetOutputDataObject(0))


@contextmanager
def _vtk_errors() -> Iterator[None]:
    """VTK only prints its errors, and goes on with what it has."""
    with pyvista.VtkErrorCatcher(send_to_logging=False) as catcher:
        yield
    for event in catcher.events:
        if event.kind == "ERROR":
            raise ValueError(" ".join(event.alert.split()))


def _leaves(data: Any) -> Iterator[Any]:
    if data is not None and data.IsA("vtkCompositeDataSet"):
        cursor = data.NewIterator()
        cursor.InitTraversal()
        while not cursor.IsDoneWithTraversal():
            yield from _leaves(cursor.GetCurrentDataObject())
            cursor.GoToNextItem()
    elif data is not None and data.IsA("vtkUniformGrid"):
        image = pyvista.ImageData()
        image.ShallowCopy(data)
        yield image
    elif data is not None and data.IsA("vtkDataSet"):
        yield pyvista.wrap(data)


def _outline(path: Path) -> Any:
    return etree.parse(path, etree.XMLParser(resolve_entities=False, no_network=True)).getroot()


def _part(path: Path, name: str) -> Path:
    part = path.parent / name.replace("\\", "/")
    if not part.is_file():
        raise InputError(f"needs the file '{name}', which is missing")
    return part


def _note_parts(path: Path, levels: int) -> None:
    if not levels:
        raise InputError("its parts name each other in a circle")
    for element in _outline(path).iter("Piece", "DataSet"):
        if name := element.get("Source") or element.get("file"):
            also_reads(part := _part(path, name))
            if part.suffix.lower() in _OUTLINES:
                _note_parts(part, levels - 1)

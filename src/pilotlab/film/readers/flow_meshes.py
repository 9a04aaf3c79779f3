"""Evenly spaced samples from VTK's data sets: as they are if possible, or else resampled."""

from itertools import permutations, product
from typing import Any

import numpy as np
import pyvista
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.film.readers.arrays import Recipe, choose, cook
from pilotlab.film.readers.confined import allow
from pilotlab.film.readers.resampling import USUAL_SAMPLES, USUAL_SIDE, from_lines, part_to_show
from pilotlab.film.readers.volume import Floats, Request, Volume, expect

_VALUE, _SLOPE, _MOMENT = "value", "slope", "moment"
_GHOSTS, _VALID = "vtkGhostType", "vtkValidPointMask"
_HIDDEN = {"point": 2, "cell": 32}  # VTK's bits
_LEAST_SIDE = 320
_WIDEST_WEDGE = 0.1  # the tangent of half its angle
_MAX_CURVED_CELLS = 2_000_000  # a finer mesh shows no facets, and its slopes take long


def volume_of(blocks: list[Any], request: Request) -> Volume:
    blocks = [block for block in blocks if block.n_cells]
    if not blocks:
        raise InputError("holds no cells")
    # Boundary patches come along as blocks of fewer dimensions.
    dimensions = [block.GetMaxSpatialDimension() for block in blocks]
    blocks = [b for b, own in zip(blocks, dimensions, strict=True) if own == max(dimensions)]
    names = [_scalars(block) for block in blocks]
    recipe = choose({name: None for own in names for name in own}, request)
    # A block without the flow's arrays is a solid part.
    blocks = [b for b, own in zip(blocks, names, strict=True) if set(recipe.names) <= set(own)]
    if not blocks:
        raise InputError(f"no part of it has all of {', '.join(recipe.names)}")
    said, *_ = (_keep_only_values(block, recipe, request) for block in blocks)
    volume = Volume(np.zeros(0), name=recipe.name, said=said)
    volume = volume._replace(has_walls="valid" in recipe.masks.values())
    if len(blocks) == 1 and isinstance(blocks[0], pyvista.ImageData):
        return _from_image(volume, blocks[0], request)
    if len(blocks) > 1 and not _overlap(blocks):
        blocks = [pyvista.MultiBlock(blocks).combine(merge_points=True)]
    wedge = _wedge_axis(blocks) if max(dimensions) == 3 else None
    if len(blocks) == 1 and wedge is None and (lined := _on_lines(volume, blocks[0], request)):
        return lined
    return _resampled(volume, blocks, max(dimensions), wedge, request)


def _scalars(block: Any) -> list[str]:
    arrays = [
        data.GetArray(number)
        for data in (block.GetPointData(), block.GetCellData())
        for number in range(data.GetNumberOfArrays())
    ]
    return [a.GetName() for a in arrays if a and a.GetName() and a.GetNumberOfComponents() == 1]


def _keep_only_values(block: Any, recipe: Recipe, request: Request) -> tuple[str, ...]:
    on_cells = recipe.names[0] not in block.point_data
    own = block.cell_data if on_cells else block.point_data

    def load(name: str) -> NDArray[Any]:
        if name in own:
            return np.asarray(own[name])
        moved = block.point_data_to_cell_data() if on_cells else block.cell_data_to_point_data()
        return np.asarray((moved.cell_data if on_cells else moved.point_data)[name])

    values, said = cook(recipe, load, request)
    if len(values) != (block.n_cells if on_cells else block.n_points):
        raise InputError(f"its array '{recipe.names[0]}' is damaged or cut short")
    if _GHOSTS in own and (hidden := own[_GHOSTS] & _HIDDEN["cell" if on_cells else "point"]).any():
        values = np.where(hidden, np.nan, values)
    block.clear_data()
    own.set_array(values, _VALUE)
    return said


def _values(block: Any) -> tuple[NDArray[Any], bool]:
    on_cells = _VALUE in block.cell_data
    return np.asarray((block.cell_data if on_cells else block.point_data)[_VALUE]), on_cells


def _from_image(volume: Volume, image: Any, request: Request) -> Volume:
    values, on_cells = _values(image)
    points, placing = np.array(image.dimensions), np.array(image.index_to_physical_matrix)
    shape = np.maximum(points - on_cells, 1)
    expect(shape.tolist())
    first = np.array(image.extent[::2]) + 0.5 * on_cells * (points > 1)
    steps, origin = placing[:3, :3], placing[:3] @ (*first, 1)
    thickness = float(np.linalg.norm(steps, axis=0)[(shape == 1) & (points > 1)].sum())
    unsized = (points == 1) & ~steps.any(axis=0)
    steps[:, unsized] = np.array(image.direction_matrix)[:, unsized]
    values = values.reshape(shape, order="F")
    if request.is_plane and not on_cells and (thin := _one_layer(values)) is not None:
        values = values.mean(axis=thin, keepdims=True)
    placed = volume._replace(values=values, steps=steps, origin=origin)
    return placed._replace(is_cell_data=on_cells, thickness=thickness)


def _one_layer(samples: NDArray[Any]) -> int | None:
    """The axis along which these points enclose a single layer of cells."""
    is_layer = 1 not in samples.shape and samples.shape.count(2) == 1
    return samples.shape.index(2) if is_layer else None


def _overlap(blocks: list[Any]) -> bool:
    """As the levels of an adaptive grid do."""
    is_images = all(isinstance(block, pyvista.ImageData) for block in blocks)
    return is_images and len({np.array(block.spacing, "f4").tobytes() for block in blocks}) > 1


def _on_lines(volume: Volume, block: Any, request: Request) -> Volume | None:
    """If the samples lie on all the crossings of straight lines, whatever the file's kind."""
    values, on_cells = _values(block)
    bounds = np.reshape(block.bounds, (3, 2)).T
    if isinstance(block, pyvista.RectilinearGrid):
        lines = [np.array(line, float) for line in (block.x, block.y, block.z)]
        lines = [(x[1:] + x[:-1]) / 2 if on_cells and len(x) > 1 else x for x in lines]
        samples = values.reshape([len(line) for line in lines], order="F")
    else:
        places = np.array((block.cell_centers() if on_cells else block).points, float)
        lines, indices = [], []
        for along, side in zip(places.T, np.ptp(bounds, axis=0), strict=True):
            ordered = np.sort(along)
            gap = 1e-7 * side + 2e-7 * np.abs(ordered[[0, -1]]).max()
            lines.append(ordered[np.diff(ordered, prepend=-np.inf) > gap])
            indices.append(np.searchsorted(lines[-1], along, "right") - 1)
        shape = [len(line) for line in lines]
        has_hole = not on_cells and block.n_cells < np.prod(np.maximum(shape, 2) - 1, dtype=float)
        if has_hole or np.prod(shape, dtype=float) > len(values):
            return None
        samples, is_known = np.empty(shape, values.dtype), np.zeros(shape, bool)
        samples[tuple(indices)], is_known[tuple(indices)] = values, True
        if not is_known.all():
            return None
    thickness = float(np.ptp(bounds, axis=0)[np.array(samples.shape) == 1].sum())
    if not on_cells and (thin := _one_layer(samples)) is not None:
        volume = volume._replace(axis=("x", "y", "z")[thin])
        if request.is_plane:
            samples, lines[thin] = samples.mean(axis=thin, keepdims=True), lines[thin][:1]
    volume = volume._replace(values=samples, is_cell_data=on_cells, thickness=thickness)
    return from_lines(volume, lines, request)


def _resampled(
    volume: Volume, blocks: list[Any], dimensions: int, wedge: int | None, request: Request
) -> Volume:
    points = np.concatenate([np.array(block.points, float) for block in blocks])
    if not np.isfinite(points).all():
        raise InputError("some of its points are not finite")
    bounds = np.array([points.min(axis=0), points.max(axis=0)])
    sides, cells = bounds[1] - bounds[0], sum(block.n_cells for block in blocks)
    thin = _thin_axis(points, bounds) if wedge is None else wedge
    if dimensions < 3 and (dimensions < 2 or thin is None or sides[thin] > 1e-6 * sides.max()):
        raise InputError(
            "is a surface or a line, and neither a volume nor a plane across x, y or z"
        )
    if thin is not None:
        volume = volume._replace(thickness=float(sides[thin]) * (dimensions == 3 and wedge is None))
        bounds[:, thin] = bounds[:, thin].mean()
    view = request.view("z") if thin is None else Request().view(("x", "y", "z")[thin])
    part, said = part_to_show(list(points.T), bounds, request, int(np.abs(view[:, 2]).argmax()))
    low, high = (pick(np.array(list(product(*part.T))) @ view, axis=0) for pick in (np.min, np.max))
    # Just inside, since a sample exactly on a wall may be judged outside.
    low, high = low + 1e-5 * (high - low), high - 1e-5 * (high - low)
    counts, spacing = _lattice(high - low, cells, request.resolution)
    expect(counts.tolist(), 4)
    values = np.full(counts, np.nan)
    for block in sorted(blocks, key=lambda block: -max(getattr(block, "spacing", (0,)))):
        _sample_into(values, _in_view(block, view, low, dimensions), spacing)
    said += (f"Its {cells:,} cells are resampled to {' x '.join(map(str, counts))}.",)
    volume = volume._replace(values=values, steps=view * spacing, origin=view @ low)
    return volume._replace(is_resampled=True, has_walls=True, said=volume.said + said)


def _wedge_axis(blocks: list[Any]) -> int | None:
    """The one across a narrow wedge of a single layer, as solvers use for an axisymmetric flow."""
    bounds = np.reshape([block.bounds for block in blocks], (-1, 3, 2))
    low, high = bounds[..., 0].min(axis=0), bounds[..., 1].max(axis=0)
    for thin, radial in permutations(range(3), 2):
        is_centred = abs(low[thin] + high[thin]) < 1e-3 * high[thin]
        if is_centred and high[thin] < _WIDEST_WEDGE * high[radial]:
            points = np.concatenate([block.points for block in blocks])
            faces = high[thin] / high[radial] * points[:, radial]
            if np.abs(np.abs(points[:, thin]) - faces).max() < 1e-3 * high[thin]:
                return thin
    return None


def _thin_axis(points: Floats, bounds: Floats) -> int | None:
    """The one along which a mesh has a single layer of cells, or none."""
    sides = bounds[1] - bounds[0]
    inside = np.minimum(points - bounds[0], bounds[1] - points).max(axis=0)
    is_thin = (inside <= 1e-4 * sides) | (sides <= 1e-6 * sides.max())
    return int(is_thin.argmax()) if is_thin.sum() == 1 else None


def _lattice(sides: Floats, cells: int, side: int | None) -> tuple[NDArray[np.int64], Floats]:
    """Square pixels, several to the usual cell, and fewer planes than that along the light."""
    across = cells ** (1 / (3 if sides[2] else 2))
    planes = int(np.clip(2 * across, 32, 256)) if sides[2] else 1
    shape = sides[:2] / sides[:2].max()
    if side is None:
        most = np.sqrt(max(USUAL_SAMPLES, 2 * cells) / planes / shape.prod())
        wanted = 6 * across / np.sqrt(shape.prod())
        side = int(min(np.clip(wanted, _LEAST_SIDE, max(USUAL_SIDE, 2 * across)), most))
    pixel = min(sides[:2].max() / (side - 1), sides[:2].min())
    counts = np.array([*(sides[:2] / pixel + 1e-6).astype(int) + 1, planes])
    return counts, np.array([pixel, pixel, sides[2] / (planes - 1) if sides[2] else pixel])


def _in_view(block: Any, view: Floats, low: Floats, dimensions: int) -> Any:
    """The block in the lattice's axes, with what `_sample_into` needs on its points."""
    allow(2000 * block.n_cells)
    mesh = block.cast_to_unstructured_grid()
    mesh.points = (np.array(mesh.points, float) @ view - low) * (1, 1, dimensions == 3)
    if (is_void := np.isnan(_values(mesh)[0])).any():
        if _VALUE in mesh.point_data:
            is_void = np.isnan(mesh.point_data_to_cell_data().cell_data[_VALUE])
        mesh = mesh.remove_cells(np.flatnonzero(is_void))
    if _VALUE in mesh.cell_data:
        mesh = mesh.cell_data_to_point_data()
    if not mesh.n_cells:
        return mesh
    values = np.array(mesh.point_data[_VALUE], float)
    mesh.clear_data()
    mesh.point_data[_VALUE] = values
    if mesh.n_cells <= _MAX_CURVED_CELLS:
        found = mesh.compute_derivative(_VALUE, gradient=_SLOPE, faster=True)
        mesh.point_data[_SLOPE] = slopes = np.nan_to_num(
            found.point_data[_SLOPE], posinf=0, neginf=0
        )
        mesh.point_data[_MOMENT] = np.einsum("ij,ij->i", slopes, mesh.points)
    return mesh


def _sample_into(values: Floats, mesh: Any, spacing: Floats) -> None:
    """Linear interpolation makes each cell a facet, which a schlieren picture shows.

    Half of what each corner's own slope adds on the way to the sample makes it exact for a
    quadratic.
    """
    if not mesh.n_cells:
        return
    low, high = np.reshape(mesh.bounds, (3, 2)).T / spacing
    first = np.clip(np.ceil(low - 1e-9), 0, values.shape).astype(int)
    counts = np.clip(np.floor(high + 1e-9) + 1, 0, values.shape).astype(int) - first
    if counts.min() < 1:
        return
    image = pyvista.ImageData(dimensions=counts, spacing=spacing, origin=first * spacing)
    found = image.sample(mesh, mark_blank=False).point_data

    def gridded(array: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(array).reshape(counts, order="F")

    samples = gridded(found[_VALUE])
    if _SLOPE in found:
        rise = -gridded(found[_MOMENT])
        for axis, index in enumerate(np.indices(counts.tolist(), sparse=True)):
            rise += gridded(found[_SLOPE][:, axis]) * (first[axis] + index) * spacing[axis]
        least, greatest = mesh.get_data_range(_VALUE)
        spare = 0.05 * (greatest - least)
        samples = np.clip(samples + 0.5 * rise, max(least - spare, min(least, 0)), greatest + spare)
    inside = tuple(map(slice, first, first + counts))
    np.copyto(values[inside], samples, where=gridded(found[_VALID]) > 0)

"""Give a volume its size and its depth, and stand it in the light."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.film.flow.lattice import Block, Lattice, lattice_of
from pilotlab.film.flow.sampling import GAS, SOLID
from pilotlab.film.flow.solids import open_windows
from pilotlab.film.flow.substance import Optics, Substance, substance_of
from pilotlab.film.readers.volume import METRES, Axis, Floats, Request, Volume, cut_to

_EXTRUDED_PLANES = 17  # enough for the march to follow most rays across a test section
_CLEARLY = 3  # times as disturbed as the other edge
_CALM = 0.02  # of the greatest disturbance
_UNITS = {"km": 1e3, "m": 1.0, "mm": 1e-3, "µm": 1e-6, "nm": 1e-9}


class Sizing(NamedTuple):
    spacing: tuple[float, ...] | None
    unit: str | None
    depth_m: float | None
    axisymmetric: bool
    symmetry_axis: Axis | None


class Placed(NamedTuple):
    lattice: Lattice
    view: Floats  # the columns right, up and along the light, in the file's axes
    size_m: tuple[float, ...]
    is_unit_assumed: bool
    said: tuple[str, ...]


def unit_for(length_m: float) -> tuple[str, float]:
    return next(((name, m) for name, m in _UNITS.items() if length_m >= 0.9999 * m), ("nm", 1e-9))


def place(volume: Volume, request: Request, sizing: Sizing, optics: Optics) -> Placed:
    volume, metres = _measured(volume, request, sizing)
    assert volume.steps is not None
    values, steps = volume.values, volume.steps * metres
    origin = np.zeros(3) if volume.origin is None else volume.origin * metres
    flat = [axis for axis in range(3) if values.shape[axis] == 1]
    said, usual_axis = list(volume.said), volume.axis or "z"
    if len(flat) > 1:
        raise InputError(f"must have two or three axes of at least 2 samples, not {values.shape}")
    if flat:
        normal = np.cross(*np.delete(steps, flat[0], axis=1).T)
        normal *= np.sign(normal[np.abs(normal).argmax()]) / np.linalg.norm(normal)
        steps[:, flat[0]], usual_axis = normal, ("x", "y", "z")[normal.argmax()]
    view = request.view(usual_axis)
    if flat and sizing.axisymmetric:
        block = _revolved(volume, steps, origin, flat[0], sizing, optics, said)
    elif flat:
        depth_m = sizing.depth_m or volume.thickness * metres
        if not depth_m:
            cause = "is a plane; give the test section's `depth=` in metres"
            raise InputError(f"{cause}, or `axisymmetric=True` to revolve it")
        block = _extruded(
            substance_of(volume, optics, _rim(values)), steps, origin, flat[0], depth_m
        )
        said.append("The plane is extruded" + ("." if sizing.depth_m else " to its cells' depth."))
    elif sizing.depth_m or sizing.axisymmetric:
        option = "depth" if sizing.depth_m else "axisymmetric"
        cause = f"is for a plane, but the samples have the shape {values.shape}"
        if volume.name is None:
            cause += "; a series of planes is indexed [time, ix, iy, 1]"
        raise InputError(cause, None, option)
    else:
        substance = substance_of(volume, optics, _rim(values))
        if substance.marks is not None and volume.has_walls:
            open_windows(substance.marks, int(np.abs(np.linalg.solve(steps, view[:, 2])).argmax()))
        block = Block(substance, steps, origin, _shape(values), 0.5 * volume.is_cell_data)
    lengths = np.linalg.norm(block.steps_m, axis=0) * (
        np.array(block.shape) - 1 + 2 * block.overhang
    )
    size_m = tuple(lengths[np.abs(block.steps_m).argmax(axis=0).argsort()].tolist())
    name, unit_m = unit_for(max(size_m))
    is_assumed = not (sizing.spacing or sizing.unit or volume.unit)
    size = f"The volume is {' x '.join(f'{side / unit_m:.4g} {name}' for side in size_m)}"
    said.append(
        size + (": the file names no unit, so it is taken as metres." if is_assumed else ".")
    )
    said += [block.substance.said, f"The light runs along {axis_name(view[:, 2])}."]
    return Placed(lattice_of(block, view), view, size_m, is_assumed, tuple(said))


def axis_name(way: Floats) -> str:
    if np.abs(way).max() > 1 - 1e-12:
        return "-" * bool(way.sum() < 0) + "xyz"[np.abs(way).argmax()]
    return f"({', '.join(f'{part + 0:.3g}' for part in way.round(3))})"


def _measured(volume: Volume, request: Request, sizing: Sizing) -> tuple[Volume, float]:
    """The volume with steps between its samples, and the metres in their unit."""
    if sizing.spacing and volume.is_resampled:
        raise InputError("has its own uneven spacing; to change its size, give `unit=`")
    if sizing.spacing:
        spacing = list(sizing.spacing)
        if len(spacing) == 2:
            if 1 not in volume.values.shape:
                raise InputError("must be one number, or three for a volume", place="spacing")
            spacing.insert(volume.values.shape.index(1), spacing[0])
        old = np.ones(3) if volume.steps is None else np.linalg.norm(volume.steps, axis=0)
        axes, change = np.eye(3) if volume.steps is None else volume.steps, spacing / old
        origin = None if volume.origin is None else volume.origin * change
        volume = volume._replace(steps=axes * change, origin=origin, unit="m", thickness=0.0)
    if volume.steps is None:
        raise InputError("the distance between samples is not known; give `spacing=` in metres")
    unit = sizing.unit or volume.unit or "m"
    if unit not in METRES:
        raise InputError(
            f"its lengths are in '{unit}', which is unknown; give `unit=` or `spacing=`"
        )
    lengths = np.linalg.norm(volume.steps, axis=0)
    is_sized = ((lengths * METRES[unit] >= 1e-12) & (lengths * METRES[unit] <= 1e12)).all()
    if not is_sized or abs(np.linalg.det(volume.steps / lengths)) < 1e-3:
        raise InputError(f"its spacing {lengths.tolist()} spans no volume; give `spacing=`")
    if request.region and not volume.is_resampled:
        volume = cut_to(volume, request.bounds)
    return volume, METRES[unit]


def _shape(values: NDArray[Any]) -> tuple[int, int, int]:
    return values.shape[0], values.shape[1], values.shape[2]


def _rim(values: NDArray[Any]) -> list[NDArray[Any]]:
    sides = [np.moveaxis(values, axis, 0) for axis in range(3) if values.shape[axis] > 1]
    return [side[end] for side in sides for end in (0, -1)]


def _extruded(plane: Substance, steps: Floats, origin: Floats, flat: int, depth_m: float) -> Block:
    shape = [_EXTRUDED_PLANES if axis == flat else n for axis, n in enumerate(plane.values.shape)]
    marks = None if plane.marks is None else np.broadcast_to(plane.marks, shape)
    deep = plane._replace(values=np.broadcast_to(plane.values, shape), marks=marks)
    steps[:, flat] *= depth_m / (_EXTRUDED_PLANES - 1)
    return Block(deep, steps, origin, _shape(deep.values), 0.0)


def _revolved(
    volume: Volume,
    steps: Floats,
    origin: Floats,
    flat: int,
    sizing: Sizing,
    optics: Optics,
    said: list[str],
) -> Block:
    """The axis passes through the file's origin, or an array's first samples."""
    axes = [axis for axis in range(3) if axis != flat]
    starts = np.linalg.solve(steps, origin).astype(float)  # in cells
    axial = _symmetry_axis(volume, axes, starts, sizing.symmetry_axis or volume.symmetry_axis)
    order = axial, sum(axes) - axial, flat
    values, steps, first = volume.values.transpose(order), steps[:, order], float(starts[order[1]])
    last = first + values.shape[1] - 1
    where = ", which runs along its first row" if abs(first) < 0.25 else ", through the origin"
    if first < -0.25:  # the half that is wider, or else the upper one
        if last < -first - 0.5:
            values, first, last = values[:, ::-1], -last, -first
        where += "; only one side of that is used" * (first < -1.25)
        skipped = max(int(np.ceil(-0.25 - first)), 0)
        values, first = values[:, skipped:], first + skipped
    if values.shape[1] < 3:
        raise InputError("has fewer than 3 samples from its axis outwards")
    plane = substance_of(volume._replace(values=values), optics, [values[:, -1]])
    marks = np.full(values.shape, GAS, np.int8) if plane.marks is None else plane.marks
    rows = ((0, 0), (2, 0), (0, 0))  # mirrored in the axis, or else the rim of a solid core
    if first < 0.25:
        values, marks = np.pad(plane.values, rows, "reflect"), np.pad(marks, rows, "reflect")
    elif first < 1.25:
        values, marks = np.pad(plane.values, rows, "symmetric"), np.pad(marks, rows, "symmetric")
    else:
        values = np.pad(plane.values, rows, "reflect", reflect_type="odd")
        marks = np.pad(marks, rows, constant_values=SOLID)
    middle, radial_m = int(last + 1e-6), np.linalg.norm(steps[:, 1])
    steps[:, 2] *= radial_m
    origin = steps @ (starts[axial], -middle, -middle)
    name = axis_name(steps[:, 0] / np.linalg.norm(steps[:, 0]))
    said.append(f"The plane is revolved about {name}{where}.")
    shape = values.shape[0], 2 * middle + 1, 2 * middle + 1
    return Block(plane._replace(values=values, marks=marks), steps, origin, shape, 0.0, first - 2)


def _symmetry_axis(volume: Volume, axes: list[int], starts: Floats, given: Axis | None) -> int:
    """The one along which the plane's inner edge is disturbed and its outer edge is calm."""
    if given:
        if "xyz".index(given) not in axes:
            raise InputError("must lie in the plane", None, "symmetry_axis")
        return "xyz".index(given)
    begins_at_zero = [axis for axis in axes if -0.25 < starts[axis] < 1.25]
    plane = volume.values.squeeze().astype(float)
    plane = np.abs(np.nan_to_num(plane - np.nanmedian(np.concatenate(_rim(volume.values), None))))
    about = np.array([(plane[:, 0] - plane[:, -1]).mean(), (plane[0] - plane[-1]).mean()])
    best = int(about.argmax())
    is_clear = about[best] > max(_CLEARLY * about[1 - best], 1e-4 * plane.max())
    if len(begins_at_zero) == 1:
        best, is_clear = 1 - axes.index(begins_at_zero[0]), True
    # Both halves of a jet begin on a disturbed edge too, but the jet leaves by the opposite one.
    outer = plane[:, -1].max(), plane[-1].max()
    is_calm = outer[best] <= max(_CLEARLY * outer[1 - best], _CALM * plane.max())
    if begins_at_zero and is_clear and is_calm:
        return axes[best]
    if not plane.any():
        return axes[0]
    cause = "which of the plane's axes is the axis of symmetry is not clear; give `symmetry_axis=`"
    raise InputError(f"{cause}. An array must begin on that axis, and hold only one half")

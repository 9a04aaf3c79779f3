"""Evenly spaced samples as every reader gives them, and what a reader is asked for."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.film.readers.confined import allow
from pilotlab.film.scene import MAX_SAMPLES

Floats = NDArray[np.float64]
Axis = Literal["x", "y", "z"]
Unit = Literal["m", "cm", "mm", "um", "nm", "in"]
Quantity = Literal["index", "density", "electron_density"]

AIR_GAS_CONSTANT = 287.05  # J / (kg K)
METRES = {"km": 1e3, "m": 1.0, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "nm": 1e-9, "in": 0.0254}
BYTES_PER_SAMPLE = 32  # that a reader may take: a float64, packed and unpacked, and converted

_SPELLINGS = {"micro": "u", "milli": "m", "centi": "c", "nano": "n", "µ": "u", "μ": "u"}
_SPELLINGS |= {"\\u00b5": "u", "metre": "m", "meter": "m", "inche": "in", "inch": "in"}
# The volume's axes that are the picture's right and up, and the light's way.
_VIEWS = {"x": (1, 2, 0), "y": (0, 2, 1), "z": (0, 1, 2)}


class Request(NamedTuple):
    """The options of `film schlieren` that bear on reading."""

    array: str | None = None
    quantity: Quantity | None = None
    solid: str | None = None
    pressure: str | float | None = None
    temperature: str | float | None = None
    gas_constant: float = AIR_GAS_CONSTANT
    grid: str | None = None
    region: tuple[float, ...] | None = None
    resolution: int | None = None
    axis: Axis | None = None
    direction: tuple[float, float, float] | None = None
    is_plane: bool = False

    @property
    def bounds(self) -> Floats:
        """The region's two corners."""
        ends = [*(self.region or ()), *(-math.inf, math.inf) * 3]
        return np.reshape(ends[:6], (3, 2)).T

    def view(self, usual: Axis) -> Floats:
        """The columns right, up and along the light. A slanted view keeps its nearest axis's."""
        if self.direction is None:
            return np.eye(3)[:, _VIEWS[self.axis or usual]]
        light = np.divide(self.direction, np.abs(self.direction).max())
        light /= np.linalg.norm(light)
        right, up, _ = np.eye(3)[list(_VIEWS["zyx"[np.abs(light[::-1]).argmax()]])]
        up = up - (up @ light) * light
        up /= np.linalg.norm(up)
        across = np.cross(up, light)
        return np.column_stack([across * np.sign(across @ right), up, light])


class Volume(NamedTuple):
    values: NDArray[Any]  # [ix, iy, iz], or with time first; NaN where there is no gas
    steps: Floats | None = None  # a column for each of its axes, in the file's unit
    origin: Floats | None = None  # of the first sample
    unit: str | None = None
    name: str | None = None  # of the array
    is_cell_data: bool = False  # then the gas reaches half a step past the outermost samples
    is_resampled: bool = False
    has_walls: bool = False  # NaN may be beyond the simulated domain, as well as in a body
    thickness: float = 0.0  # of a plane that is one layer of cells
    axis: Axis | None = None  # the one to look along, if the file suggests any
    symmetry_axis: Axis | None = None  # if the file names the other one as the radius
    frames: int = 1  # that the file gives, one for each reading
    time: float | None = None
    said: tuple[str, ...] = ()  # sentences on what was assumed
    path: Path | None = None
    frame: int = 0  # in its series


def unit_named(text: str) -> str | None:
    """Its key in `METRES`, if it has one."""
    word = text.strip().lower().removesuffix("s").replace("micron", "um")
    for spelling, short in _SPELLINGS.items():
        word = word.replace(spelling, short)
    return word or None


def expect(shape: Sequence[int], arrays: int = 1) -> None:
    """Check a declared shape before it is read, and ask for the memory that it needs."""
    shape = tuple(map(int, shape))
    if not 2 <= len(shape) <= 4:
        raise InputError(f"must have two or three axes, or four for a series, not {shape}")
    if math.prod(shape[-3:]) > MAX_SAMPLES:
        raise InputError(f"has the shape {shape}, past the limit of {MAX_SAMPLES:,} samples")
    allow(arrays * BYTES_PER_SAMPLE * min(math.prod(shape), MAX_SAMPLES))


def as_floats(values: NDArray[Any]) -> NDArray[Any]:
    """As the machine's own float32 or float64, without a copy if they are."""
    if values.dtype.kind not in "fiu":
        raise InputError(f"must hold real numbers, not {values.dtype}")
    is_short = values.itemsize <= (4 if values.dtype.kind == "f" else 2)
    return np.require(values, np.float32 if is_short else np.float64, "A")


def axis_order(steps: Floats) -> tuple[list[int], tuple[int, ...]] | None:
    """If the steps lie along the axes: which lies along each, and which of those run backwards."""
    sizes = np.abs(steps)
    is_along = sizes > 1e-6 * sizes.max(axis=0)
    if not ((is_along.sum(axis=0) == 1).all() and is_along.any(axis=1).all()):
        return None
    order = is_along.argmax(axis=1).tolist()
    return order, tuple(axis for axis in range(3) if steps[axis, order[axis]] < 0)


def upright(volume: Volume) -> Volume:
    """With its axes rising along x, y and z, if they can."""
    if volume.steps is None or not (order := axis_order(volume.steps)):
        return volume
    values = np.flip(volume.values.transpose(order[0]), order[1])
    steps, origin = np.diag(volume.steps[:, order[0]]), volume.origin
    if origin is not None:
        origin = origin + np.minimum(steps, 0) * (np.array(values.shape) - 1)
    return volume._replace(values=values, steps=np.diag(np.abs(steps)), origin=origin)


def cut_to(volume: Volume, bounds: Floats) -> Volume:
    assert volume.steps is not None
    if not axis_order(volume.steps):
        raise InputError("cannot cut a volume whose axes are turned", place="region")
    steps, shape = np.diag(volume.steps), np.array(volume.values.shape)
    origin = np.zeros(3) if volume.origin is None else volume.origin
    low, high = (bounds - origin) / steps
    first = np.ceil(np.clip(low - 1e-6, 0, shape)).astype(int)
    end = np.floor(np.clip(high + 1e-6, -1, shape - 1)).astype(int) + 1
    if (end - first < np.minimum(shape, 2)).any():
        raise outside_error(origin, origin + steps * (shape - 1))
    values = volume.values[tuple(map(slice, first, end))]
    return volume._replace(values=values, origin=origin + steps * first)


def spans(low: Floats, high: Floats) -> str:
    return ", ".join(
        f"{x} from {a:.4g} to {b:.4g}" for x, a, b in zip("xyz", low, high, strict=True)
    )


def outside_error(low: Floats, high: Floats) -> InputError:
    return InputError(
        f"holds too little of the volume, which has {spans(low, high)}", None, "region"
    )

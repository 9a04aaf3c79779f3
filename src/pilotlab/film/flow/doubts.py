"""What a user should know about samples that can be traced, but may not be what they meant."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pilotlab.film.flow.placing import Placed
from pilotlab.film.flow.sampling import GAS
from pilotlab.film.scene import AIR_GLADSTONE_DALE_M3_PER_KG

_LINES = 48  # each way, of those that are searched for a jump along each axis
_LIKELY_SIZES_M = (1e-5, 30.0)
_LIQUID_KG_PER_M3 = 400


def doubts(placed: Placed, is_quantity_given: bool) -> Iterator[str]:
    gas = placed.lattice.substance
    spread, dtype = gas.greatest - gas.least, gas.values.dtype
    if placed.is_unit_assumed and not _LIKELY_SIZES_M[0] < max(placed.size_m) < _LIKELY_SIZES_M[1]:
        yield "That is an unusual size for a flow. If the file is not in metres, give `unit=`."
    if not spread:
        yield "The samples are all the same, so there is nothing to see."
    if gas.quantity == "index" and 0 < spread < 3e3 * np.finfo(dtype).eps:
        yield (
            f"The index is held as {dtype}, whose rounding is a visible part of its range."
            " Save it as float64, or give the density."
        )
    if gas.quantity == "index" and spread > 0.05 and not is_quantity_given:
        yield "The index varies more than a gas's can. For a density, pass `quantity='density'`."
    if gas.quantity == "density" and gas.least == 0 < gas.offset:
        yield (
            "Some densities are 0, and are taken as a vacuum."
            " If they are a solid, make them NaN, or name its mask with `solid=`."
        )
    is_air = gas.quantity == "density" and gas.scale == AIR_GLADSTONE_DALE_M3_PER_KG
    if is_air and gas.offset > _LIQUID_KG_PER_M3:
        yield "That is a liquid's density, but the constant is air's. Give `gladstone_dale=`."
    if gas.is_plasma and 0 < -gas.scale * gas.greatest < 1e-7:
        yield "The plasma is very thin. Its density must be for a cubic metre, not a centimetre."
    if _has_jump(gas.values, gas.marks, spread):
        yield (
            "The samples jump from one to the next. In a grid, a jump is a staircase, so"
            " deflections at a curved or slanted one are wrong. Smooth it over three cells or more;"
            " a lens is better made of the fields of a scene."
        )


def _has_jump(values: NDArray[Any], marks: NDArray[np.int8] | None, spread: float) -> bool:
    """A large difference between two small ones."""
    for axis in range(3):
        lines = tuple(
            slice(None, None, 1 if other == axis else -(-count // _LINES))
            for other, count in enumerate(values.shape)
        )
        some = (
            values[lines] if marks is None else np.where(marks[lines] == GAS, values[lines], np.nan)
        )
        steps = np.abs(np.diff(np.moveaxis(some, axis, 0), axis=0))
        if (steps[1:-1] > np.maximum(0.25 * spread, 8 * np.maximum(steps[:-2], steps[2:]))).any():
            return True
    return False

"""What a volume's numbers mean for light: which quantity they are, and the index that they give."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.film.checks import MAX_INDEX
from pilotlab.film.flow.solids import Marks, fill_solids
from pilotlab.film.readers.arrays import hinted_kind, kind_of
from pilotlab.film.readers.volume import Quantity, Volume

CRITICAL_PER_M = 1.114854e15  # over the wavelength squared, the critical density of electrons

_LIKE_AIR = (1.05, 1.3)  # densities in kg/m³ that are no common medium's index
_NEARLY_VACUUM = 0.9  # only a plasma's index is lower, and hardly everywhere
_LIKELIEST_INDEX = 4.5  # germanium's is 4


class Optics(NamedTuple):
    quantity: Quantity | None
    gladstone_dale: float
    wavelength_m: float | None
    ambient_index: float | None


class Substance(NamedTuple):
    """(values - offset) scale is the index less the ambient one, or in a plasma its square's."""

    values: NDArray[Any]
    marks: Marks | None
    quantity: Quantity
    offset: float
    scale: float
    ambient_index: float
    least: float
    greatest: float
    said: str

    @property
    def is_plasma(self) -> bool:
        return self.quantity == "electron_density"

    @property
    def index_range(self) -> float:
        return abs(self.scale) * (self.greatest - self.least)


def substance_of(volume: Volume, optics: Optics, rim: list[NDArray[Any]]) -> Substance:
    """`rim` has the samples that border on the surroundings. NaN is a solid."""
    values = volume.values
    least, greatest = float(values.min()), float(values.max())
    if has_solids := math.isnan(least):
        least, greatest = (float(each.reduce(values, axis=None)) for each in (np.fmin, np.fmax))
        if math.isnan(least):
            raise InputError("holds no gas: every sample is NaN or masked")
    usual = _median(rim) if has_gas(rim) else _median([values])
    quantity = optics.quantity or _quantity(volume, usual, least, greatest)
    if least < 0 or math.isinf(greatest):
        at = [int(i) for i in np.argwhere((values < 0) | np.isinf(values))[0]]
        cause = f"the {quantity.replace('_', ' ')} at {at} is {values[tuple(at)]:g}"
        cause = f"in '{volume.name}', {cause}" if volume.name else cause
        raise InputError(f"{cause}; it must be finite and not negative, or NaN in a solid")
    ambient, scale, what = optics.ambient_index, 1.0, "the refractive index"
    if quantity == "index":
        ambient = offset = ambient or usual
    elif quantity == "density":
        scale, what = optics.gladstone_dale, "the density in kg/m³"
        ambient, offset = (
            (ambient, (ambient - 1) / scale) if ambient else (1 + scale * usual, usual)
        )
    elif optics.wavelength_m is None:
        raise InputError("an electron density needs the light's `wavelength=` in metres")
    else:
        ambient, scale = ambient or 1.0, -(optics.wavelength_m**2) / CRITICAL_PER_M
        offset = (ambient**2 - 1) / scale
        what = f"electrons in a cubic metre, up to {-scale * greatest:.3g} of the critical density"
    if ambient + (greatest - offset) * scale > MAX_INDEX:
        raise InputError(f"as {what}, its samples give an index above {MAX_INDEX:g}")
    if not ambient > 0:
        raise InputError("the index on its faces is 0; give `ambient_index=`")
    marks = None
    if has_solids:
        if not (values.flags.writeable and values.flags.forc):
            values = values.copy()
        marks = fill_solids(values, usual)
    subject = f"The array '{volume.name}'" if volume.name else "The samples"
    said = f"{subject}, from {least:.7g} to {greatest:.7g}, {'is' if volume.name else 'are'}"
    parts = offset, scale, ambient, least, greatest, f"{said} taken as {what}."
    return Substance(values, marks, quantity, *parts)


def has_gas(parts: list[NDArray[Any]]) -> bool:
    return not all(np.isnan(part).all() for part in parts)


def _median(parts: list[NDArray[Any]]) -> float:
    samples = np.concatenate([part.ravel("K") for part in parts])
    middle = (len(samples) - np.count_nonzero(np.isnan(samples)) - 1) // 2
    samples.partition(middle)
    return float(samples[middle])


def _quantity(volume: Volume, usual: float, least: float, greatest: float) -> Quantity:
    """By the array's name. Without one, it is the index unless something speaks against that."""
    kind, stem = kind_of(volume.name or ""), volume.path.stem if volume.path else ""
    ask = "give `quantity='density'`, `quantity='electron_density'` or `quantity='index'`"
    if kind == "electron_density":
        return "electron_density"
    if kind == "density" and not 1 <= least < greatest < 1.001:
        return "density"
    if kind in ("pressure", "temperature"):
        cause = f"'{volume.name}' is a {kind}, which alone gives no index"
        raise InputError(f"{cause}; give `pressure=` and `temperature=`, each a name or a number")
    subject = f"the samples of '{volume.name}'" if volume.name else "its samples"
    hint = kind or hinted_kind(volume.name or "") or hinted_kind(stem)
    is_odd = greatest < _NEARLY_VACUUM or _LIKE_AIR[0] < usual < _LIKE_AIR[1]
    if greatest > _LIKELIEST_INDEX or (kind != "index" and is_odd):
        cause = f"{subject}, from {least:.4g} to {greatest:.4g}, are unlike a refractive index"
        raise InputError(f"{cause}; {ask}")
    if kind == "density" or (hint not in (None, "index") and not 1 <= least <= greatest < 1.001):
        cause = f"its name says {(hint or '').replace('_', ' ')}"
        raise InputError(f"{cause}, but {subject} could be an index; {ask}")
    return "index"

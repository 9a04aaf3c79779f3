"""Which of a file's arrays is the flow, and which marks its solids."""

import re
import unicodedata
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError, suggest
from pilotlab.film.readers.volume import Request, as_floats

_NAMES = {
    "density": "density rho dens ro massdensity gasdensity fluiddensity svdensity",
    "index": "n index refractiveindex indexofrefraction ior",
    "electron_density": "ne nele edens electrondensity electronnumberdensity",
    "pressure": "p pres press pressure staticpressure absolutepressure",
    "temperature": "t temp temperature statictemperature",
    "solid": "solid issolid solidmask obstacle",
    "valid": "vtkvalidpointmask",
    "mask": "mask",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_OPTICAL = ("density", "index", "electron_density")
_MASKS = ("valid", "solid", "mask")
_BOOKKEEPING = re.compile(r"vtk[A-Z]|ObjectId$|IBlank$|Global(Node|Element)Id$|Pedigree")
# Below these, an array is more likely in Celsius, or a gauge pressure, or has no dimension.
_LEAST = {"pressure": (200.0, "absolute pressure in Pa"), "temperature": (150.0, "one in kelvins")}
_LISTED = 30
_VAGUE = {"n", "p", "t", "ro", "temp", "press"}  # as a word of a longer name, such as t_0 or temp2
# How many of the SI unit each unit is, as `_plain_unit` spells them.
_DENSITIES = {"kg/m3": 1.0, "g/l": 1.0, "g/m3": 1e-3, "g/cm3": 1e3, "g/ml": 1e3, "kg/l": 1e3}
_DENSITIES |= {"lb/ft3": 16.018463, "lbm/ft3": 16.018463, "slug/ft3": 515.37882}
_PRESSURES = {"pa": 1.0, "hpa": 1e2, "kpa": 1e3, "mpa": 1e6, "mbar": 1e2, "bar": 1e5}
_PRESSURES |= {"atm": 101325.0, "psi": 6894.7573, "psia": 6894.7573, "dyn/cm2": 0.1}
# For each use of an array, each unit's factor and offset.
_UNITS = {
    "array": {unit: (factor, 0.0) for unit, factor in (_DENSITIES | {"/cm3": 1e6}).items()},
    "pressure": {unit: (factor, 0.0) for unit, factor in _PRESSURES.items()},
    "temperature": {"k": (1.0, 0.0), "c": (1.0, 273.15), "f": (5 / 9, 459.67 * 5 / 9)},
}


def kind_of(name: str) -> str | None:
    """Whatever its group, letter case or unit in brackets."""
    bare = re.sub(r"[(\[].*", "", name).rpartition("/")[2]
    return _KINDS.get(re.sub(r"[\W_]", "", bare.lower()))


def hinted_kind(name: str) -> str | None:
    """What a word of a name suggests, as in `rhoMean` or `air_density_010`."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    kinds = {_KINDS.get(word) for word in (*words, "".join(words)) if word not in _VAGUE}
    order = "index", "electron_density", "density", *_LEAST
    return next((kind for kind in order if kind in kinds), None)


def _plain_unit(text: str) -> str:
    """One spelling, so that "g cm^-3" and "g/cc" are both g/cm3, and "degC" is c."""
    text = unicodedata.normalize("NFKC", text).lower().replace("\N{MINUS SIGN}", "-")
    text = re.sub(r"[\s^*·.{}$°_]|deg(?:rees?)?|^[1#]", "", text).replace("cc", "cm3")
    text = re.sub(r"(c?m|ft)-(\d)", r"/\1\2", text)
    return {"celsius": "c", "kelvin": "k", "fahrenheit": "f"}.get(text, text)


class Recipe(NamedTuple):
    """Either one `array`, or a density from a pressure and a temperature."""

    array: str | None
    pressure: str | float | None
    temperature: str | float | None
    masks: dict[str, str]  # the kind of each

    @property
    def names(self) -> list[str]:
        return [each for each in (*self[:3], *self.masks) if isinstance(each, str)]

    @property
    def name(self) -> str:
        return self.array or "density"


def choose(names: Collection[str], request: Request) -> Recipe:
    """From the names of a file's arrays of single numbers."""
    masks = {name: kind for name in names if (kind := kind_of(name)) in _MASKS}
    recipe = _choose_flow(names, masks, request)
    # Where each group has a flow and a mask, as the steps of a series may, only its own counts.
    group = recipe.names[0].rpartition("/")[0] + "/"
    own = {name: kind for name, kind in recipe.masks.items() if name.startswith(group)}
    return recipe._replace(masks=own) if own and not request.solid else recipe


def _choose_flow(names: Collection[str], masks: dict[str, str], request: Request) -> Recipe:
    if request.solid:
        masks = {name: "valid" for name in masks if masks[name] == "valid"}
        masks[_named(request.solid, names)] = "solid"
    if request.array:
        array = _named(request.array, names)
        return Recipe(array, None, None, {name: masks[name] for name in masks if name != array})
    names = [name for name in names if name not in masks and not _BOOKKEEPING.match(name)]
    kinds = {name: kind_of(name) for name in names}
    if not names:
        raise InputError("holds no array of single numbers on a plane or a volume")
    if not (request.pressure or request.temperature):
        wanted = (request.quantity,) if request.quantity else _OPTICAL
        fitting = [name for name in names if kinds[name] in wanted]
        if len(names) == 1 and kinds[names[0]] not in _LEAST:
            fitting = list(names)
        if len(fitting) == 1:
            return Recipe(fitting[0], None, None, masks)
        if fitting or "temperature" not in kinds.values() or "density" not in wanted:
            cause = "holds several arrays that would do" if fitting else "holds no known density"
            raise InputError(f"{cause}; with `array=`, name one of {_listed(fitting or names)}")
    if request.quantity not in (None, "density"):
        raise InputError("a pressure and a temperature give a density, and no other `quantity=`")
    pressure = _part("pressure", request.pressure, kinds)
    temperature = _part("temperature", request.temperature, kinds)
    if not (isinstance(pressure, str) or isinstance(temperature, str)):
        raise InputError(f"`pressure=` or `temperature=` must name one of {_listed(names)}")
    return Recipe(None, pressure, temperature, masks)


def cook(
    recipe: Recipe,
    load: Callable[[str], NDArray[Any]],
    request: Request,
    units: Mapping[str, str] | None = None,
) -> tuple[NDArray[Any], tuple[str, ...]]:
    """The samples, with NaN where a mask says that there is no gas, and what was assumed.

    An array's unit is the one that `units` gives it, or the one in brackets after its name.
    """
    said, parts = [], {name: load(name) for name in recipe.names}
    shape = parts[recipe.names[0]].shape
    for name in recipe.masks:  # a body may stand still through a series
        if len(shape) == 4 and parts[name].shape == shape[1:]:
            parts[name] = np.broadcast_to(parts[name], shape)
    if len({part.shape for part in parts.values()}) > 1:
        shapes = ", ".join(f"'{name}' {part.shape}" for name, part in parts.items())
        raise InputError(f"its arrays differ in shape: {shapes}")
    is_solid = np.zeros((), bool)
    for name, kind in recipe.masks.items():
        is_set = parts[name] > 0.5
        if kind == "mask":
            kind = "solid" if _marks_solid(is_set, parts[recipe.names[0]], name) else "valid"
        is_solid = is_solid | (is_set if kind == "solid" else ~is_set)
        said.append(f"There is no gas where '{name}' is {int(kind == 'solid')}.")

    known = set()  # the uses whose array names its unit

    def gas(name: str, use: str) -> NDArray[Any]:
        values, brackets = as_floats(parts[name]), re.search(r"[(\[](.*)[)\]]", name)
        unit = (units or {}).get(name) or (brackets[1] if brackets else "")
        if change := _UNITS[use].get(_plain_unit(unit)):
            known.add(use)
            if change != (1, 0):
                values = values.astype(float) * change[0] + change[1]
                said.append(f"'{name}' is converted from {unit}.")
        return np.where(is_solid, np.nan, values) if is_solid.any() else values

    if recipe.array:
        return gas(recipe.array, "array"), tuple(said)
    state: dict[str, Any] = {}
    for kind, (least, meant) in _LEAST.items():
        part = getattr(recipe, kind)
        state[kind] = gas(part, kind).astype(float) if isinstance(part, str) else part
        lowest, typical = np.nanmin(state[kind]), np.nanmedian(state[kind])
        if lowest <= 0 or (typical < least and kind not in known and not getattr(request, kind)):
            cause = f"its {kind} '{part}' goes down to {lowest:.4g}, so it seems no {meant}"
            advice = "a number" if lowest <= 0 else "a number, or this name if it is one"
            raise InputError(f"{cause}; give `{kind}=` {advice}")
    law = f"{recipe.pressure!r} / ({request.gas_constant:g} x {recipe.temperature!r})"
    said.append(f"The density is an ideal gas's, {law}, from pascals and kelvins.")
    return state["pressure"] / (request.gas_constant * state["temperature"]), tuple(said)


def _marks_solid(is_set: NDArray[np.bool_], values: NDArray[Any], name: str) -> bool:
    """A plain "mask" may mark either. The solid is the side that has no values."""
    if is_set.all() or not is_set.any():
        return not is_set.any()
    is_empty = [not np.nan_to_num(values[side]).any() for side in (is_set, ~is_set)]
    if is_empty[0] != is_empty[1]:
        return is_empty[0]
    if 0.3 < (share := is_set.mean()) < 0.7:
        cause = f"it is not clear whether '{name}' marks the solid or the gas"
        raise InputError(f"{cause}; give `solid=` an array that is 1 in the solid")
    return bool(share < 0.5)


def _part(kind: str, given: str | float | None, kinds: dict[str, str | None]) -> str | float:
    if given:
        return _named(given, kinds) if isinstance(given, str) else given
    fitting = [name for name in kinds if kinds[name] == kind]
    if len(fitting) != 1:
        number = "pascals, such as 101325" if kind == "pressure" else "kelvins, such as 293"
        cause = f"for a density, give `{kind}=` {number}, or one of {_listed(fitting or kinds)}"
        raise InputError(f"{cause}; or name the density with `array=`")
    return fitting[0]


def _named(wanted: str, names: Collection[str]) -> str:
    if wanted in names:
        return wanted
    tail = "/" + wanted.lower().strip("/")
    alike = [name for name in names if f"/{name.lower()}".endswith(tail)]
    if len(alike) > 1:
        raise InputError(f"'{wanted}' could be any of {_listed(alike)}")
    if not alike:
        raise InputError(f"has no array '{wanted}' of single numbers; {suggest(wanted, names)}")
    return alike[0]


def _listed(names: Collection[str]) -> str:
    rest = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(list(names)[:_LISTED]) + rest

"""Call a kernel many times with the same large arguments."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np

_ARRAY_TYPES: dict[tuple[Any, ...], Any] = {}


def bind(kernel: Any, *fixed: Any, rest: tuple[Any, ...] = ()) -> Callable[..., Any]:
    """The kernel with its first arguments given. `rest` is an example of the others.

    An ordinary call works out every argument's type anew, which for a model of many arrays takes
    longer than a tick. Here nothing is checked, so an array in `rest` must keep its type.
    """
    return partial(kernel.compile(tuple(map(_type_of, (*fixed, *rest)))), *fixed)


def _type_of(value: Any) -> Any:
    """As `numba.typeof`, which takes a millisecond over the fields of a large record."""
    if isinstance(value, tuple):
        return numba.types.BaseTuple.from_types(list(map(_type_of, value)), type(value))
    if not isinstance(value, np.ndarray):
        return numba.typeof(value)
    key = value.dtype, value.dtype.isalignedstruct, value.ndim, value.flags.num
    if key not in _ARRAY_TYPES:
        _ARRAY_TYPES[key] = numba.typeof(value)
    return _ARRAY_TYPES[key]

"""C-like structs for kernels, declared as annotated classes.

A kernel takes a struct by pointer, however large, so calls stay cheap and compile quickly, and a
state is copied or hashed as plain bytes. The classes only describe: values live in NumPy arrays.
"""

import math
from functools import cache
from typing import Annotated, Any, Generic, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
CACHE_LINE_BYTES = 64

Wide = Annotated[int, np.dtype("<i8")]  # a plain `int` field has 32 bits, and wraps when stored


class Table(Generic[T]):
    """The static type of a NumPy array of T. As a field: `Annotated[Table[T], length]`."""

    def __getitem__(self, index: int) -> T:
        raise NotImplementedError

    def __setitem__(self, index: int, value: T) -> None:
        raise NotImplementedError

    def __len__(self) -> int:
        raise NotImplementedError


@cache
def dtype_of(struct: Any) -> np.dtype[Any]:
    if struct is int:
        return np.dtype("<i4")
    if get_origin(struct) is Annotated:
        base, detail = get_args(struct)
        if base is int:
            scalar: np.dtype[Any] = detail
            return scalar
        item = dtype_of(get_args(base)[0])
        return np.dtype((item.base, (detail, *item.shape)))
    hints = get_type_hints(struct, include_extras=True)
    fields = [(name, dtype_of(hint)) for name, hint in hints.items()]
    return np.dtype((np.record, fields))  # packed, so that a hash reads no padding


def table(struct: type, length: int = 1) -> Any:
    """A zeroed array of structs. An item's fields read and write as attributes."""
    return np.zeros(length, dtype_of(struct))


def aligned_zeros(shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Zeros that begin with a cache line, so that no row of vectors lies in more than it must."""
    size = math.prod(shape) * dtype.itemsize
    spare = np.zeros(size + CACHE_LINE_BYTES, np.uint8)
    return spare[-spare.ctypes.data % CACHE_LINE_BYTES :][:size].view(dtype).reshape(shape)

"""Copy and clear structs in compiled code. Numba's own assignment goes byte by byte."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

T = TypeVar("T")


def _copy(_: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, pointers: Any) -> None:
        size = context.get_constant(types.intp, target.size)
        cgutils.raw_memmove(builder, pointers[0], pointers[1], size, 1)

    if isinstance(target, types.Record) and target == source:
        return types.none(target, source), generate
    return None


def _clear(_: Any, target: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, pointers: Any) -> None:
        cgutils.memset(builder, pointers[0], context.get_constant(types.intp, target.size), 0)

    return (types.none(target), generate) if isinstance(target, types.Record) else None


copy_into = cast(Callable[[T, T], None], intrinsic(_copy))  # (target, source)
clear = cast(Callable[[object], None], intrinsic(_clear))

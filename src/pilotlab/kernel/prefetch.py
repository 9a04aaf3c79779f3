"""Asking the processor for memory before it is needed. This changes no result."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

_READ, _KEEP, _DATA = (ir.IntType(32)(code) for code in (0, 3, 1))


def prefetch(record: Any, byte: int) -> None:
    """Start to load the cache line of that byte, without waiting. A GPU does nothing."""


type_callable(prefetch)(lambda _: lambda record, byte: types.none)


@lower_builtin(prefetch, types.Record, types.Integer)  # type: ignore[untyped-decorator]
def _prefetch(context: Any, builder: ir.IRBuilder, _: Any, values: Any) -> Any:
    if not builder.module.triple.startswith("nvptx"):
        address = builder.gep(builder.bitcast(values[0], cgutils.voidptr_t), [values[1]])
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[_READ.type] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _READ, _KEEP, _DATA])
    return context.get_dummy_value()

"""Asking the processor for memory before it is needed. This changes no result."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

_READ, _KEEP, _DATA = (ir.IntType(32)(code) for code in (0, 3, 1))


def prefetch(memory: Any, byte: int) -> None:
    """Start to load that byte of a record or an array, which may lack it. A GPU does nothing."""


type_callable(prefetch)(lambda _: lambda memory, byte: types.none)


@lower_builtin(prefetch, types.Array, types.Integer)  # type: ignore[untyped-decorator]
@lower_builtin(prefetch, types.Record, types.Integer)  # type: ignore[untyped-decorator]
def _prefetch(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
    if not builder.module.triple.startswith("nvptx"):
        memory, byte = values
        if isinstance(signature.args[0], types.Array):
            memory = context.make_array(signature.args[0])(context, builder, memory).data
        address = builder.gep(builder.bitcast(memory, cgutils.voidptr_t), [byte])
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[_READ.type] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _READ, _KEEP, _DATA])
    return context.get_dummy_value()

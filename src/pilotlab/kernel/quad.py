"""Four float32 numbers in one register, for work that is too short for LLVM to vectorise.

Quads have `+ - * /`, `abs`, and `<` and `<=`, whose results have `&`. Each element is rounded as a
lone float32 would be. Where nothing is compiled, a quad is a NumPy array.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from pilotlab.kernel.float32 import f32

WIDTH = 4

Quad: TypeAlias = NDArray[f32]


def load(field: NDArray[f32]) -> Quad:
    """From a record's field of four."""
    return field


def spread(value: f32) -> Quad:
    return np.full(WIDTH, value)


def choose(condition: NDArray[np.bool_], chosen: Quad, otherwise: Quad) -> Quad:
    return np.where(condition, chosen, otherwise)


def every(condition: NDArray[np.bool_]) -> bool:
    return bool(condition.all())


def smaller(a: Quad, b: Quad) -> Quad:
    """Of each pair of numbers, all above zero."""
    return np.minimum(a, b)


def least(positive: Quad) -> f32:
    """Of numbers that are all above zero."""
    return f32(positive.min())


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, element: ir.Type) -> None:
        self.layout = ir.VectorType(element, WIDTH)
        super().__init__(f"quad of {element}")


@register_model(_Vector)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, kind.layout)


_QUAD, _MASK = _Vector(ir.FloatType()), _Vector(ir.IntType(1))
_FIELD = types.NestedArray(types.float32, (WIDTH,))
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
_DATA = 4  # where Numba's array structure keeps its pointer
_FIRST = ir.IntType(32)(0)


def _define(function: Any, signature: Any, emit: Callable[..., Any]) -> None:
    """Compile calls of `function` to what `emit(builder, *arguments)` builds."""

    def typer(a: Any, b: Any = None, c: Any = None) -> Any:
        given = tuple(kind for kind in (a, b, c) if kind is not None)
        return signature if given == signature.args else None

    type_callable(function)(lambda _: typer)
    lower_builtin(function, *signature.args)(lambda _, builder, __, values: emit(builder, *values))


def _load(builder: ir.IRBuilder, field: Any) -> Any:
    data = builder.extract_value(field, _DATA)
    return builder.load(builder.bitcast(data, _QUAD.layout.as_pointer()), align=4)


def _spread(builder: ir.IRBuilder, value: Any) -> Any:
    first = builder.insert_element(_QUAD.layout(None), value, _FIRST)
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _smaller(builder: ir.IRBuilder, a: Any, b: Any) -> Any:
    # Positive floats are in the order of their bits, and integers have a plain minimum.
    a, b = builder.bitcast(a, _INTEGERS), builder.bitcast(b, _INTEGERS)
    return builder.bitcast(builder.select(builder.icmp_unsigned("<", a, b), a, b), _QUAD.layout)


def _least(builder: ir.IRBuilder, quad: Any) -> Any:
    for order in ([2, 3, 0, 1], [1, 0, 3, 2]):
        quad = _smaller(builder, quad, builder.shuffle_vector(quad, quad, _INTEGERS(order)))
    return builder.extract_element(quad, _FIRST)


def _every(builder: ir.IRBuilder, mask: Any) -> Any:
    elements = [builder.extract_element(mask, ir.IntType(32)(index)) for index in range(WIDTH)]
    return reduce(builder.and_, elements)


def _abs(builder: ir.IRBuilder, quad: Any) -> Any:
    bits = builder.and_(builder.bitcast(quad, _INTEGERS), _INTEGERS([2**31 - 1] * WIDTH))
    return builder.bitcast(bits, _QUAD.layout)


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(sign, a, b)


_define(load, _QUAD(_FIELD), _load)
_define(spread, _QUAD(types.float32), _spread)
_define(choose, _QUAD(_MASK, _QUAD, _QUAD), ir.IRBuilder.select)
_define(every, types.boolean(_MASK), _every)
_define(abs, _QUAD(_QUAD), _abs)
_define(smaller, _QUAD(_QUAD, _QUAD), _smaller)
_define(least, types.float32(_QUAD), _least)
_define(operator.add, _QUAD(_QUAD, _QUAD), ir.IRBuilder.fadd)
_define(operator.sub, _QUAD(_QUAD, _QUAD), ir.IRBuilder.fsub)
_define(operator.mul, _QUAD(_QUAD, _QUAD), ir.IRBuilder.fmul)
_define(operator.truediv, _QUAD(_QUAD, _QUAD), ir.IRBuilder.fdiv)
_define(operator.lt, _MASK(_QUAD, _QUAD), _comparison("<"))
_define(operator.le, _MASK(_QUAD, _QUAD), _comparison("<="))
_define(operator.and_, _MASK(_MASK, _MASK), ir.IRBuilder.and_)

"""Arithmetic on two numbers at once, and fused multiply-adds, which Numba would not find itself.

A three-vector is worked on as the pair of x and y, and z. LLVM keeps the pair in one register from
one operation to the next.
"""

# mypy: allow-untyped-decorators

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import float64, types
from numba.core import cgutils
from numba.extending import intrinsic

_VEC = types.UniTuple(float64, 3)
_PAIR = ir.VectorType(ir.DoubleType(), 2)
_LANES = [ir.IntType(32)(lane) for lane in range(2)]
_FINITE = ("nnan", "nsz")  # with which the lesser or greater of two takes one instruction


def _pack(builder: Any, a: Any, b: Any) -> Any:
    half = builder.insert_element(_PAIR(ir.Undefined), a, _LANES[0])
    return builder.insert_element(half, b, _LANES[1])


def _unpack(builder: Any, pair: Any) -> list[Any]:
    return [builder.extract_element(pair, lane) for lane in _LANES]


def _parts(builder: Any, value: Any) -> tuple[Any, Any]:
    """Of a vector, or of a number that stands for all three."""
    is_number = value.type == ir.DoubleType()
    x, y, z = [value] * 3 if is_number else cgutils.unpack_tuple(builder, value)
    return _pack(builder, x, y), z


def _fused(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """One instruction where the processor has it, so a film repeats on one machine only."""
    name = "llvm.fmuladd.v2f64" if a.type == _PAIR else "llvm.fmuladd.f64"
    signature = ir.FunctionType(a.type, [a.type] * 3)
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), (a, b, c))


def _on_parts(operation: Callable[..., Any]) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs, lasts = zip(*(_parts(builder, value) for value in values), strict=True)
        x, y = _unpack(builder, operation(builder, *pairs))
        return context.make_tuple(builder, _VEC, (x, y, operation(builder, *lasts)))

    return emit


@intrinsic
def fma(context: Any, a: Any, b: Any, c: Any) -> Any:
    """a b + c"""
    return float64(float64, float64, float64), lambda _, builder, __, v: _fused(builder, *v)


@intrinsic
def sub(context: Any, a: Any, b: Any) -> Any:
    return _VEC(_VEC, _VEC), _on_parts(ir.IRBuilder.fsub)


@intrinsic
def scale(context: Any, factor: Any, a: Any) -> Any:
    return _VEC(float64, _VEC), _on_parts(ir.IRBuilder.fmul)


@intrinsic
def along(context: Any, start: Any, amount: Any, way: Any) -> Any:
    return _VEC(_VEC, float64, _VEC), _on_parts(lambda builder, c, b, a: _fused(builder, a, b, c))


@intrinsic
def dot(context: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (a_pair, a_last), (b_pair, b_last) = (_parts(builder, value) for value in values)
        x, y = _unpack(builder, builder.fmul(a_pair, b_pair))
        return _fused(builder, a_last, b_last, builder.fadd(x, y))

    return float64(_VEC, _VEC), emit


@intrinsic
def spans(
    context: Any, boxes: Any, start: Any, inverse: Any, near: Any, far: Any, limit: Any
) -> Any:
    """Where a ray enters each of a node's two boxes, then where it leaves each, from 0 to `limit`.

    `near` and `far` are the rows of `boxes` with the faces that it meets first, and last.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(boxes)(context, builder, values[0]).data
        rows = builder.bitcast(data, _PAIR.as_pointer())

        def reach(faces: Any, axis: int) -> Any:
            origin, rate, row = (builder.extract_value(v, axis) for v in (*values[1:3], faces))
            face = builder.load(builder.gep(rows, [row]), align=8)
            gap = builder.fsub(face, _pack(builder, origin, origin))
            return builder.fmul(gap, _pack(builder, rate, rate))

        def pick(order: str, a: Any, b: Any) -> Any:
            return builder.select(
                builder.fcmp_ordered(order, a, b, flags=_FINITE), a, b, flags=_FINITE
            )

        def ends(order: str, faces: Any, end: Any) -> list[Any]:
            x, y, z = (reach(faces, axis) for axis in range(3))
            last = pick(order, z, _pack(builder, end, end))
            return _unpack(builder, pick(order, pick(order, x, y), last))

        found = ends(">", values[3], ir.DoubleType()(0.0)) + ends("<", values[4], values[5])
        return context.make_tuple(builder, signature.return_type, found)

    return types.UniTuple(float64, 4)(boxes, start, inverse, near, far, float64), emit

"""Several numbers in one register, for work that LLVM does not vectorise by itself.

A vector holds any number of float32 or float64. It has `+ - * /`, `-` and `abs`, and comparisons
give a mask, which has `& | ~`. A lone number of the same type may stand for a whole vector. Each
element is rounded as a lone number would be. A width is a constant, best a power of two; LLVM
splits a vector that is wider than the processor's registers.

Where nothing is compiled, a vector is a NumPy array, so each function here is its own plain twin.
There `a += b` would change every name for the array, which is why vectors have no `+=`.
"""

import itertools
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

Vector: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[np.bool_]
Either = TypeVar("Either", float, Vector)
Like = TypeVar("Like")


def load(field: Vector) -> Vector:
    """All of a record's field."""
    return field.copy()


def load_at(array: NDArray[Any], first: int, width: int) -> Vector:
    """From a contiguous array, counted as if it were flat. No bound is checked."""
    return array.reshape(-1)[first : first + width].copy()


def store_at(array: NDArray[Any], first: int, vector: Vector) -> None:
    array.reshape(-1)[first : first + len(vector)] = vector


def spread(value: Any, width: int) -> Vector:
    return np.full(width, value)


def pack(values: tuple[Any, ...]) -> Vector:
    return np.array(values)


def unpack(vector: Vector) -> tuple[Any, ...]:
    return tuple(vector)


def strip(first: int, width: int) -> Any:
    """An index that reads or writes so many numbers of a record's field, as one vector.

    So a step that is written for one element, and never branches, also serves for a strip.
    """
    return slice(first, first + width)


def choose(condition: Any, chosen: Like, otherwise: Any) -> Like:
    """Also of lone numbers."""
    if isinstance(condition, np.ndarray):
        return cast(Like, np.where(condition, cast(Any, chosen), otherwise))
    return chosen if condition else otherwise


def abreast(value: Like) -> Like:
    """The same value, but all of a wide vector is worked out before any part of it goes on.

    To save registers, LLVM would take each part through a long sum by itself, and the processor
    would then wait for every result in turn.
    """
    return value


def every(condition: Mask) -> bool:
    return bool(condition.all())


def root(square: Like) -> Like:
    """Also of a lone number."""
    return cast(Like, np.sqrt(cast(Any, square)))


def fma(a: Any, b: Any, c: Either) -> Either:
    """a b + c, also of lone numbers.

    It is rounded once where the processor can, so its bits repeat on one machine only.
    """
    result: Either = a * b + c
    return result


def minimum(a: Vector, b: Any) -> Vector:
    """Of each pair, none of them NaN. Either zero may stand for the other."""
    return np.where(a < b, a, b)


def maximum(a: Vector, b: Any) -> Vector:
    """Of each pair, none of them NaN. Either zero may stand for the other."""
    return np.where(a > b, a, b)


def smaller(a: Like, b: Any) -> Like:
    """Of each pair, or of two lone numbers, by their bits, which are the same on every machine.

    So every number from +0 to infinity is smaller than a negative one, than -0 and than NaN.
    """
    return choose(_as_unsigned(a) < _as_unsigned(b), a, b)


def least(vector: NDArray[Any]) -> Any:
    """In the order of `smaller`."""
    return vector[_as_unsigned(vector).argmin()]


def either_positive(a: Vector, b: Vector) -> Mask:
    """`(a > 0) | (b > 0)`, in one instruction less. Neither may be NaN."""
    return (a > 0) | (b > 0)


def _as_unsigned(numbers: Any) -> Any:
    return numbers.view(f"u{numbers.itemsize}")


_SCALARS = {
    types.float32: ir.FloatType(),
    types.float64: ir.DoubleType(),
    types.boolean: ir.IntType(1),
}
_INDEX = ir.IntType(32)
_FIRST = ir.IntType(64)
_DATA = 4  # where Numba's array structure keeps its pointer
_FINITE = ("nnan", "nsz")  # with which the lesser or greater of two takes one instruction


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, element: types.Type, width: int) -> None:
        self.element, self.width = element, width
        super().__init__(f"vector of {width} {element}")

    @property
    def layout(self) -> ir.VectorType:
        return ir.VectorType(_SCALARS[self.element], self.width)


@register_model(_Vector)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, kind.layout)


class _Strip(types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"strip of {width}")


register_model(_Strip)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FIRST))


def _define(
    function: Any, takes: tuple[Any, ...], gives: Callable[..., Any], emit: Callable[..., Any]
) -> None:
    """Compile a call of `function` to what `emit(builder, result type, *values)` builds.

    `takes` has a class of types for each argument, and `gives(*types)` is the result's, or None.
    """

    def typer(a: Any, b: Any = None, c: Any = None) -> Any:
        given = [kind for kind in (a, b, c) if kind is not None]
        fits = len(given) == len(takes) and all(map(isinstance, given, takes))
        return result(*given) if fits and (result := gives(*given)) else None

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
        result = emit(builder, signature.return_type, *values)
        return context.get_dummy_value() if signature.return_type == types.none else result

    type_callable(function)(lambda _: typer)
    lower_builtin(function, *takes)(lower)


def _elementwise(function: Any, takes: str, gives: str, emit: Callable[..., Any]) -> None:
    """Define `emit(builder, *vectors)`. Each letter is `n` for numbers or `m` for a mask."""

    def result(*given: Any) -> _Vector | None:
        (width, *others), elements = {k.width for k in given if isinstance(k, _Vector)}, set()
        for kind, letter in zip(given, takes, strict=True):
            element = kind.element if isinstance(kind, _Vector) else kind
            if (element == types.boolean) != (letter == "m"):
                return None
            elements.add(element)
        numbers = elements - {types.boolean}
        if others or len(numbers) > 1:
            return None
        return _Vector(numbers.pop() if gives == "n" else types.boolean, width)

    def on_vectors(builder: ir.IRBuilder, kind: _Vector, *values: Any) -> Any:
        return emit(builder, *(_spread(builder, kind, value) for value in values))

    for classes in itertools.product((_Vector, types.Float), repeat=len(takes)):
        if _Vector in classes:
            _define(function, classes, result, on_vectors)


def _address(builder: ir.IRBuilder, layout: Any, array: Any, first: Any) -> tuple[Any, int]:
    """A pointer to a vector within an array, and its alignment."""
    element = builder.gep(builder.extract_value(array, _DATA), [first])
    return builder.bitcast(element, layout.as_pointer()), _bits(layout) // 8


def _load(builder: ir.IRBuilder, kind: _Vector, array: Any, first: Any = None, *_: Any) -> Any:
    pointer, align = _address(builder, kind.layout, array, first or _INDEX(0))
    return builder.load(pointer, align=align)


def _store(builder: ir.IRBuilder, _: Any, array: Any, first: Any, vector: Any) -> None:
    builder.store(vector, *_address(builder, vector.type, array, first))


def _abreast(builder: ir.IRBuilder, _: Any, value: Any) -> Any:
    if not isinstance(value.type, ir.VectorType):
        return value
    slot = cgutils.alloca_once(builder, value.type)
    signature = ir.FunctionType(ir.VoidType(), [slot.type])
    builder.store(value, slot)
    builder.asm(signature, "", "r,~{memory}", [slot], side_effect=True)
    return builder.load(slot)


def _spread(builder: ir.IRBuilder, kind: _Vector, value: Any, *_: Any) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    first = builder.insert_element(ir.VectorType(value.type, kind.width)(None), value, _INDEX(0))
    return _shuffle(builder, first, [0] * kind.width)


def _pack(builder: ir.IRBuilder, kind: _Vector, values: Any) -> Any:
    vector = kind.layout(ir.Undefined)
    for index, value in enumerate(cgutils.unpack_tuple(builder, values)):
        vector = builder.insert_element(vector, value, _INDEX(index))
    return vector


def _elements(builder: ir.IRBuilder, vector: Any) -> list[Any]:
    return [builder.extract_element(vector, _INDEX(index)) for index in range(vector.type.count)]


def _shuffle(builder: ir.IRBuilder, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, len(order))(order))


def _bits(layout: Any) -> int:
    return 32 if getattr(layout, "element", layout) == ir.FloatType() else 64


def _as_integers(builder: ir.IRBuilder, vector: Any) -> Any:
    word, is_lone = ir.IntType(_bits(vector.type)), not isinstance(vector.type, ir.VectorType)
    return builder.bitcast(vector, word if is_lone else ir.VectorType(word, vector.type.count))


def _abs(builder: ir.IRBuilder, vector: Any) -> Any:
    bits = _as_integers(builder, vector)
    all_but_sign = bits.type([2 ** (_bits(vector.type) - 1) - 1] * vector.type.count)
    return builder.bitcast(builder.and_(bits, all_but_sign), vector.type)


def _smaller(builder: ir.IRBuilder, a: Any, b: Any) -> Any:
    # Positive floats are in the order of their bits, and integers have a plain minimum.
    x, y = _as_integers(builder, a), _as_integers(builder, b)
    return builder.bitcast(builder.select(builder.icmp_unsigned("<", x, y), x, y), a.type)


def _either_positive(builder: ir.IRBuilder, a: Any, b: Any) -> Any:
    x, y = _as_integers(builder, a), _as_integers(builder, b)
    greater = builder.select(builder.icmp_signed(">", x, y), x, y)
    return builder.icmp_signed(">", greater, x.type(None))


def _least(builder: ir.IRBuilder, _: Any, vector: Any) -> Any:
    width = vector.type.count
    if not builder.module.triple.startswith("nvptx"):  # NVVM lacks this; ARM has an instruction
        bits = _as_integers(builder, vector)
        signature = ir.FunctionType(bits.type.element, [bits.type])
        name = f"llvm.vector.reduce.umin.v{width}{bits.type.element}"
        reduction = cgutils.get_or_insert_function(builder.module, signature, name)
        return builder.bitcast(builder.call(reduction, [bits]), vector.type.element)
    for power in reversed(range((width - 1).bit_length())):
        partners = [min(index ^ 1 << power, width - 1) for index in range(width)]
        vector = _smaller(builder, vector, _shuffle(builder, vector, partners))
    return builder.extract_element(vector, _INDEX(0))


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(sign, a, b)


def _extreme(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(
        builder.fcmp_ordered(sign, a, b, flags=_FINITE), a, b, flags=_FINITE
    )


def _intrinsic(name: str) -> Callable[..., Any]:
    def emit(builder: ir.IRBuilder, *values: Any) -> Any:
        layout = values[0].type
        count = f"v{layout.count}" if isinstance(layout, ir.VectorType) else ""
        signature = ir.FunctionType(layout, [layout] * len(values))
        full_name = f"llvm.{name}.{count}f{_bits(layout)}"
        function = cgutils.get_or_insert_function(builder.module, signature, full_name)
        return builder.call(function, values)

    return emit


_define(load, (types.NestedArray,), lambda field: _Vector(field.dtype, field.nitems), _load)
_define(
    load_at,
    (types.Array, types.Integer, types.IntegerLiteral),
    lambda array, _, width: array.layout == "C" and _Vector(array.dtype, width.literal_value),
    _load,
)
_define(
    store_at,
    (types.Array, types.Integer, _Vector),
    lambda array, _, vector: array.layout == "C" and array.dtype == vector.element and types.none,
    _store,
)
_define(
    strip,
    (types.Integer, types.IntegerLiteral),
    lambda first, width: first.bitwidth == _FIRST.width and _Strip(width.literal_value),
    lambda builder, kind, first, width: first,
)
_define(
    operator.getitem,
    (types.NestedArray, _Strip),
    lambda field, part: _Vector(field.dtype, part.width),
    _load,
)
_define(
    operator.setitem,
    (types.NestedArray, _Strip, _Vector),
    lambda field, part, vector: vector == _Vector(field.dtype, part.width) and types.none,
    _store,
)
_define(
    spread,
    (types.Float, types.IntegerLiteral),
    lambda value, width: _Vector(value, width.literal_value),
    _spread,
)
_define(pack, (types.UniTuple,), lambda values: _Vector(values.dtype, values.count), _pack)
_define(
    unpack,
    (_Vector,),
    lambda vector: types.UniTuple(vector.element, vector.width),
    lambda builder, _, vector: cgutils.pack_array(builder, _elements(builder, vector)),
)
_define(
    every,
    (_Vector,),
    lambda mask: mask.element == types.boolean and types.boolean,
    lambda builder, _, mask: reduce(builder.and_, _elements(builder, mask)),
)
_define(abreast, (_Vector,), lambda vector: vector, _abreast)
_define(abreast, (types.Float,), lambda number: number, _abreast)
_define(least, (_Vector,), lambda vector: vector.element, _least)
_define(
    fma,
    (types.Float,) * 3,
    lambda a, b, c: a == b == c and a,
    lambda builder, _, *values: _intrinsic("fmuladd")(builder, *values),
)
_define(
    root, (types.Float,), lambda a: a, lambda builder, _, value: _intrinsic("sqrt")(builder, value)
)
_define(
    smaller,
    (types.Float, types.Float),
    lambda a, b: a == b and a,
    lambda builder, _, *values: _smaller(builder, *values),
)
_define(
    choose,
    (types.Boolean, types.Float, types.Float),
    lambda _, a, b: a == b and a,
    lambda builder, _, *values: builder.select(*values),
)
_elementwise(fma, "nnn", "n", _intrinsic("fmuladd"))
_elementwise(root, "n", "n", _intrinsic("sqrt"))
_elementwise(choose, "mnn", "n", ir.IRBuilder.select)
_elementwise(abs, "n", "n", _abs)
_elementwise(smaller, "nn", "n", _smaller)
_elementwise(either_positive, "nn", "m", _either_positive)
_elementwise(minimum, "nn", "n", _extreme("<"))
_elementwise(maximum, "nn", "n", _extreme(">"))
_elementwise(operator.neg, "n", "n", ir.IRBuilder.fneg)
_elementwise(operator.invert, "m", "m", ir.IRBuilder.not_)
for _name, _method in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _elementwise(getattr(operator, _name), "nn", "n", getattr(ir.IRBuilder, _method))
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _elementwise(getattr(operator, _name), "nn", "m", _comparison(_sign))
_elementwise(operator.and_, "mm", "m", ir.IRBuilder.and_)
_elementwise(operator.or_, "mm", "m", ir.IRBuilder.or_)

"""Records NumPy code as an ONNX graph, so that a model cannot drift from the driver.

It knows just the calls that `driver.py` makes. Numbers are float32.
"""

from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

if TYPE_CHECKING:
    import onnx

# Old enough for the runtimes that ship on a car's computer.
_OPSET, _IR_VERSION = 13, 7
_FLOAT, _BOOL = 1, 9  # of onnx.TensorProto

Shape = Sequence[int | str]
_Node = tuple[str, list[str], str, dict[str, Any]]  # its kind, inputs, result and attributes


class Graph:
    def __init__(self) -> None:
        self._inputs: dict[str, Shape] = {}
        self._nodes: list[_Node] = []
        self._constants: dict[str, np.ndarray] = {}

    def input(self, name: str, shape: Shape) -> "Tensor":
        self._inputs[name] = shape
        return Tensor(self, name)

    def op(self, kind: str, *inputs: object, **attributes: Any) -> "Tensor":
        name = f"{kind.lower()}_{len(self._nodes)}"
        self._nodes.append((kind, [self._name(value) for value in inputs], name, attributes))
        return Tensor(self, name)

    def model(self, name: str, outputs: Mapping[str, tuple["Tensor", Shape]]) -> "onnx.ModelProto":
        from onnx import helper, numpy_helper

        ends: list[_Node] = [
            ("Identity", [tensor.name], key, {}) for key, (tensor, _) in outputs.items()
        ]
        body = helper.make_graph(
            [
                helper.make_node(kind, inputs, [result], result, **attributes)
                for kind, inputs, result, attributes in self._nodes + ends
            ],
            name,
            [
                helper.make_tensor_value_info(key, _FLOAT, dims)
                for key, dims in self._inputs.items()
            ],
            [helper.make_tensor_value_info(key, _FLOAT, end[1]) for key, end in outputs.items()],
            [numpy_helper.from_array(values, key) for key, values in self._constants.items()],
        )
        return helper.make_model(
            body,
            opset_imports=[helper.make_opsetid("", _OPSET)],
            ir_version=_IR_VERSION,
            producer_name="pilotlab",
            producer_version=version("pilotlab"),
        )

    def _name(self, value: object) -> str:
        if isinstance(value, Tensor):
            return value.name
        kind = value.dtype if isinstance(value, np.ndarray) else None  # indices and truths stay so
        name = f"constant_{len(self._constants)}"
        self._constants[name] = np.array(value, kind if kind in (np.int64, bool) else np.float32)
        return name


class Tensor(NDArrayOperatorsMixin):
    """Stands in for an array. What NumPy is asked to do with it becomes nodes of its graph."""

    def __init__(self, graph: Graph, name: str) -> None:
        self.graph, self.name = graph, name

    def __bool__(self) -> NoReturn:
        raise TypeError("a model cannot branch on its inputs; use np.where")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or options:
            return NotImplemented
        return self.graph.op(_UFUNCS[ufunc], *inputs)

    def __array_function__(self, function: Any, _: object, args: Any, options: Any) -> "Tensor":
        return _FUNCTIONS[function](self.graph, *args, **options)

    def __getitem__(self, key: Any) -> "Tensor":
        """Each part of the key is a whole number, None, `:` or `:stop`."""
        result, axis = self, 0
        for part in key if isinstance(key, tuple) else (key,):
            if isinstance(part, int):
                result = self.graph.op("Gather", result, _index(part), axis=axis)
                continue
            if part is None:
                result = self.graph.op("Unsqueeze", result, _index([axis]))
            elif part != slice(None):
                result = self.graph.op("Slice", result, *map(_index, ([0], [part.stop], [axis])))
            axis += 1
        return result


def _index(values: object) -> np.ndarray:
    return np.array(values, np.int64)


def _reduction(kind: str) -> Callable[..., Tensor]:
    def reduce(graph: Graph, values: Tensor, axis: int | None = None) -> Tensor:
        return graph.op(kind, values, keepdims=0, axes=None if axis is None else [axis])

    return reduce


def _of_truths(kind: str) -> Callable[..., Tensor]:
    def reduce(graph: Graph, truths: Tensor) -> Tensor:
        numbers = graph.op("Cast", truths, to=_FLOAT)
        return graph.op("Cast", graph.op(kind, numbers, keepdims=0), to=_BOOL)

    return reduce


def _stack(graph: Graph, parts: Sequence[object]) -> Tensor:
    return graph.op("Concat", *(graph.op("Unsqueeze", part, _index([0])) for part in parts), axis=0)


_UFUNCS: dict[np.ufunc, str] = {
    np.add: "Add",
    np.subtract: "Sub",
    np.multiply: "Mul",
    np.divide: "Div",
    np.negative: "Neg",
    np.absolute: "Abs",
    np.sqrt: "Sqrt",
    np.cos: "Cos",
    np.sin: "Sin",
    np.minimum: "Min",
    np.maximum: "Max",
    np.equal: "Equal",
    np.less: "Less",
    np.less_equal: "LessOrEqual",
    np.greater: "Greater",
    np.greater_equal: "GreaterOrEqual",
    np.bitwise_and: "And",
    np.bitwise_or: "Or",
    np.invert: "Not",
}
_FUNCTIONS: dict[Any, Callable[..., Tensor]] = {
    np.min: _reduction("ReduceMin"),
    np.max: _reduction("ReduceMax"),
    np.all: _of_truths("ReduceMin"),
    np.any: _of_truths("ReduceMax"),
    np.sum: lambda graph, values: graph.op("ReduceSum", values, keepdims=0),
    np.argmin: lambda graph, values, axis: graph.op("ArgMin", values, axis=axis, keepdims=0),
    np.cumsum: lambda graph, values, axis: graph.op("CumSum", values, _index(axis)),
    np.take: lambda graph, values, places, axis: graph.op("Gather", values, places, axis=axis),
    np.where: lambda graph, *parts: graph.op("Where", *parts),
    np.ones_like: lambda graph, values: graph.op("Expand", 1, graph.op("Shape", values)),
    np.concatenate: lambda graph, parts, axis=0: graph.op("Concat", *parts, axis=axis),
    np.stack: _stack,
}

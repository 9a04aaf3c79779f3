"""A policy as an ONNX model: from sensor readings in their own units to commands."""

from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from pilotlab.core.errors import InputError, UnavailableError, needs_extra
from pilotlab.files import StrPath
from pilotlab.files.writing import output_files, write_bytes
from pilotlab.race.sim.layout import SensorKind
from pilotlab.race.sim.policy import Layer, Policy, load_policy
from pilotlab.race.sim.rules import CONTROLS, TICK_HZ

if TYPE_CHECKING:
    import onnx

# Old enough for the runtimes that ship on a car's computer.
_OPSET, _IR_VERSION = 13, 7
_UNITS: dict[SensorKind, str] = {
    "ray": "m",
    "forward_speed": "m/s",
    "lateral_speed": "m/s",
    "yaw_rate": "rad/s",
    "steering_angle": "rad",
    "boost_energy": "1",
    "grip": "1",
}


class ExportedPolicy(msgspec.Struct, frozen=True):
    """The bytes of an ONNX `model`, with the names of its inputs and outputs in order."""

    out: Path | None
    policy_hash: str
    inputs: list[str]
    outputs: list[str]
    model: bytes

    def __repr__(self) -> str:
        return f"<ExportedPolicy: {len(self.inputs)} readings to {', '.join(self.outputs)}>"


def export_policy(
    policy: Policy | StrPath, out: StrPath | None = None, *, gemm: bool = False, force: bool = False
) -> ExportedPolicy:
    """Turn a policy into an ONNX model, with its input scaling and its sensor layout.

    `gemm` uses plain Gemm and Softsign layers, for small runtimes; the last digits then differ.
    `out` saves the model as an `.onnx` file.
    """
    path = None if out is None else Path(out)
    if path and path.suffix.lower() != ".onnx":
        raise InputError("a model's name must end in .onnx", path)
    with output_files(path, force=force):
        policy = load_policy(policy)
        model = onnx_model(policy, gemm=gemm).SerializeToString()
        if path:
            write_bytes(path, model)
    inputs = [sensor.name for sensor in policy.layout.sensors]
    return ExportedPolicy(path, policy.content_hash(), inputs, list(policy.layout.outputs), model)


def onnx_model(policy: Policy, *, gemm: bool = False) -> "onnx.ModelProto":
    """By default each unit adds its inputs in the simulator's order, and so gives its bits."""
    try:
        from onnx import TensorProto, helper, numpy_helper
    except ModuleNotFoundError:
        raise UnavailableError(needs_extra("ONNX", "onnx")) from None

    layout, graph = policy.layout, _graph(policy, gemm)

    def rows(name: str, width: int) -> "onnx.ValueInfoProto":
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", width])

    body = helper.make_graph(
        [
            helper.make_node(op, inputs, [name], name, **more)
            for op, inputs, name, more in graph.ops
        ],
        "policy",
        [rows("readings", len(layout.sensors))],
        [rows("commands", len(layout.outputs)), rows("controls", len(layout.outputs))],
        [numpy_helper.from_array(values, name) for name, values in graph.constants.items()],
    )
    model = helper.make_model(
        body,
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="pilotlab",
        producer_version=version("pilotlab"),
    )
    texts = {key: msgspec.json.encode(value).decode() for key, value in _metadata(policy).items()}
    helper.set_model_props(model, texts)
    return model


class _Graph:
    def __init__(self) -> None:
        self.ops: list[tuple[str, list[str], str, dict[str, Any]]] = []
        self.constants: dict[str, np.ndarray] = {}

    def constant(self, name: str, values: ArrayLike, dtype: type = np.float32) -> str:
        self.constants[name] = np.array(values, dtype)
        return name

    def op(self, kind: str, *inputs: str, name: str = "", **attributes: Any) -> str:
        name = name or f"{kind.lower()}_{len(self.ops)}"
        self.ops.append((kind, list(inputs), name, attributes))
        return name


def _graph(policy: Policy, gemm: bool) -> _Graph:
    graph, sensors = _Graph(), policy.layout.sensors
    offsets = graph.constant("offsets", [sensor.offset or 0 for sensor in sensors])
    scales = graph.constant("scales", [sensor.divisor for sensor in sensors])
    units = graph.op("Div", graph.op("Sub", "readings", offsets), scales, name="inputs")
    weigh = _weigh_by_gemm if gemm else _weigh_in_order
    for number, layer in enumerate(policy.layers[:-1]):
        totals, name = weigh(graph, units, layer, f"layer_{number}"), f"hidden_{number}"
        if gemm:
            units = graph.op("Softsign", totals, name=name)
        else:  # runtimes multiply by the reciprocal in their Softsign
            divisors = graph.op("Add", graph.op("Abs", totals), graph.constant("one", 1))
            units = graph.op("Div", totals, divisors, name=name)
    commands = weigh(graph, units, policy.layers[-1], "commands")
    ranges = dict(zip(CONTROLS, policy.car.control_ranges(), strict=True))
    low, high = np.transpose([ranges[control] for control in policy.layout.outputs])
    raised = graph.op("Max", commands, graph.constant("low", low))
    graph.op("Min", raised, graph.constant("high", high), name="controls")
    return graph


def _weigh_by_gemm(graph: _Graph, inputs: str, layer: Layer, name: str) -> str:
    weights = graph.constant(f"{name}_weights", layer.weights)
    biases = graph.constant(f"{name}_biases", layer.biases)
    return graph.op("Gemm", inputs, weights, biases, name=name, transB=1)


def _weigh_in_order(graph: _Graph, inputs: str, layer: Layer, name: str) -> str:
    """The last of the running sums of (batch, 1 + inputs, units) products, the bias first."""
    table = graph.constant(f"{name}_weights", [layer.biases, *np.transpose(layer.weights)])
    front = graph.constant("front", [0, 1, 0, 0], np.int64)
    padded = graph.op("Pad", inputs, front, graph.constant("one", 1))
    column = graph.op("Unsqueeze", padded, graph.constant("unit_axis", [2], np.int64))
    products = graph.op("Mul", column, table)
    sums = graph.op("CumSum", products, graph.constant("input_axis", 1, np.int64))
    last = graph.constant(f"{name}_last", len(layer.weights[0]), np.int64)
    return graph.op("Gather", sums, last, name=name, axis=1)


def _metadata(policy: Policy) -> dict[str, object]:
    layout = policy.layout
    sensors = [
        msgspec.to_builtins(sensor)
        | {"unit": _UNITS[sensor.kind], "offset": sensor.offset or 0.0, "scale": sensor.divisor}
        for sensor in layout.sensors
    ]
    return {
        "sensors": sensors,
        "outputs": layout.outputs,
        "decision_period_s": layout.decision_interval / TICK_HZ,
        "car": policy.car,
        "policy_hash": policy.content_hash(),
    }

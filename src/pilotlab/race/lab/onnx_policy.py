"""A policy as an ONNX model: its network alone, or all that a deployed driver does with a scan."""

from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from pilotlab.core.errors import InputError, UnavailableError, needs_extra
from pilotlab.files import StrPath
from pilotlab.files.writing import output_files, write_bytes
from pilotlab.race.deploy.description import describe
from pilotlab.race.deploy.driver import STOPS, Inputs, Pilot
from pilotlab.race.deploy.tracing import Graph, Shape, Tensor
from pilotlab.race.sim.policy import Policy, load_policy

if TYPE_CHECKING:
    import onnx


class ExportedPolicy(msgspec.Struct, frozen=True):
    """The bytes of an ONNX `model`, with the names of the network's inputs and outputs in order."""

    out: Path | None
    policy_hash: str
    inputs: list[str]
    outputs: list[str]
    model: bytes

    def __repr__(self) -> str:
        return f"<ExportedPolicy: {len(self.inputs)} readings to {', '.join(self.outputs)}>"


def export_policy(
    policy: Policy | StrPath,
    out: StrPath | None = None,
    *,
    scan: bool = False,
    gemm: bool = False,
    force: bool = False,
) -> ExportedPolicy:
    """Turn a policy into an ONNX model, with its input scaling and its sensor layout.

    `scan` makes the model go from a laser scan to a steering angle and a speed, with the deployed
    driver's fail-safes; otherwise that model travels in the network's metadata. `gemm` uses plain
    Gemm and Softsign layers, for small runtimes; the last digits then differ. `out` saves the model
    as an `.onnx` file.
    """
    path = None if out is None else Path(out)
    if path and path.suffix.lower() != ".onnx":
        raise InputError("a model's name must end in .onnx", path)
    with output_files(path, force=force):
        policy = load_policy(policy)
        model = onnx_model(policy, scan=scan, gemm=gemm).SerializeToString()
        if path:
            write_bytes(path, model)
    inputs = [sensor.name for sensor in policy.layout.sensors]
    outputs = [*policy.layout.outputs, *(() if scan else _pedals(policy))]
    return ExportedPolicy(path, policy.content_hash(), inputs, outputs, model)


def onnx_model(policy: Policy, *, scan: bool = False, gemm: bool = False) -> "onnx.ModelProto":
    """By default each unit adds its inputs in the simulator's order, and so gives its bits."""
    try:
        from onnx import helper
    except ModuleNotFoundError:
        raise UnavailableError(needs_extra("ONNX", "onnx")) from None

    about = describe(policy)
    pedals = {} if scan else _pedals(policy)
    about["outputs"] += pedals
    about["control_ranges"] += [(0.0, 1.0)] * len(pedals)
    pilot = (_GemmPilot if gemm else Pilot)(about)
    del about["layers"]
    if scan:
        model, about["stops"] = _scan_model(pilot), STOPS
    else:
        model = _network_model(pilot, list(pedals.values()))
        about["scan_model"] = onnx_model(policy, scan=True, gemm=gemm).SerializeToString()
    texts = {key: msgspec.json.encode(value).decode() for key, value in about.items()}
    helper.set_model_props(model, texts)
    return model


class _GemmPilot(Pilot):
    def weigh(self, units: Tensor, layer: np.ndarray) -> Tensor:
        return units.graph.op("Gemm", units, layer[1:], layer[0])

    def soften(self, totals: Tensor) -> Tensor:
        return totals.graph.op("Softsign", totals)


def _pedals(policy: Policy) -> dict[str, float]:
    """What the car's speed loop presses for each m/s that it is too slow, if it has a target.

    They serve a car that is commanded by motor current, and programs that know only pedals.
    """
    car, kinds = policy.car, [sensor.kind for sensor in policy.layout.sensors]
    if "speed" not in policy.layout.outputs or "forward_speed" not in kinds:
        return {}
    return {
        "throttle": car.loop.gain_per_s / car.drive_mps2,
        "brake": -car.loop.brake_gain_per_s / car.braking_mps2,
    }


def _network_model(pilot: Pilot, pedal_gains: list[float]) -> "onnx.ModelProto":
    graph, rows = Graph(), ("batch", len(pilot.outputs))
    readings = graph.input("readings", ("batch", len(pilot.sensors)))
    commands = pilot.think(readings)
    if pedal_gains:
        place = pilot.outputs.index("speed")
        speed = readings[:, [sensor["kind"] for sensor in pilot.sensors].index("forward_speed")]
        target = commands[:, place]
        held = np.minimum(np.maximum(target, pilot.low[place]), pilot.high[place])
        error = np.where(np.abs(target) < np.inf, held - speed, np.nan)
        commands = np.concatenate([commands, error[:, None] * pedal_gains], axis=1)
    outputs = {"commands": (commands, rows), "controls": (pilot.clamp(commands), rows)}
    return graph.model("policy", outputs)


def _scan_model(pilot: Pilot) -> "onnx.ModelProto":
    graph = Graph()
    shapes: dict[str, Shape] = {"ranges": ["beams"], "state": [len(pilot.start)]}
    step = pilot.step(Inputs(*(graph.input(name, shapes.get(name, ())) for name in Inputs._fields)))
    outputs: dict[str, tuple[Tensor, Shape]] = {
        "command": (step.command, [2]),
        "stops": (graph.op("Where", step.stops, 1, 0), [len(STOPS)]),
        "next_state": (step.next_state, shapes["state"]),
    }
    return graph.model("driver", outputs)

"""A driver's JSON file: its car, its layout, its weights and a hash of the three."""

from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.documents import content_hash, convert, read_table, refuse_newer
from pilotlab.files.folder import read_result
from pilotlab.files.reading import bundled_names, locate
from pilotlab.files.writing import output_files, write_bytes
from pilotlab.race.run_files import POLICY_FILE, TRAINING
from pilotlab.race.sim.car import Car, with_base
from pilotlab.race.sim.layout import Layout

POLICY_VERSION = 2
MAX_WEIGHT = 1e4  # keeps every sum in the network finite
BUNDLED_POLICIES = Path(__file__).with_name("policies")
_MAX_FILE_BYTES = 16 * 2**20

Weights = tuple[Annotated[float, msgspec.Meta(ge=-MAX_WEIGHT, le=MAX_WEIGHT)], ...]


class Layer(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    biases: Weights
    weights: tuple[Weights, ...]  # a row for each unit, a column for each of its inputs


class Training(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Where a policy came from. It takes no part in the hash."""

    device: str
    tracks: tuple[str, ...]
    seed: int
    generation: int
    ticks: int


class Policy(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A driver: its `car`, the `layout` of its sensors and network, and the weights."""

    format: Literal["pilotlab-policy"] = "pilotlab-policy"
    version: Literal[1, 2] = 1
    hash: str | None = None  # checked where present; a file written by hand leaves it out
    training: Training | None = None
    car: Car
    layout: Layout
    layers: tuple[Layer, ...]

    def __post_init__(self) -> None:
        shapes = list(pairwise(self.layout.widths))
        if len(self.layers) != len(shapes):
            raise ValueError(f"the layout needs {len(shapes)} layers, not {len(self.layers)}")
        for index, (layer, (inputs, units)) in enumerate(zip(self.layers, shapes, strict=True)):
            if (
                len(layer.biases) != units
                or [len(row) for row in layer.weights] != [inputs] * units
            ):
                raise ValueError(
                    f"layers[{index}] needs {units} biases and {units} rows of {inputs} weights"
                )
        if self.hash not in (None, self.content_hash()):
            raise ValueError(
                "the hash does not match the content; if you edited the policy, remove its hash"
            )

    def __repr__(self) -> str:
        network = "-".join(map(str, self.layout.widths))
        return f"<Policy {self.content_hash()[:8]}: a {network} network for {self.car.name!r}>"

    def content_hash(self) -> str:
        """Of all that decides how it drives."""
        content = (msgspec.structs.replace(self.car, name=""), self.layout, self.layers)
        # As a file would read back: a 45 given in Python is 45.0 there.
        saved = msgspec.convert(msgspec.to_builtins(content), tuple[Car, Layout, tuple[Layer, ...]])
        return content_hash(saved)

    def genome(self) -> NDArray[np.float32]:
        """The weights as the kernels read them: unit by unit, the bias first."""
        rows = [np.column_stack([layer.biases, layer.weights]).ravel() for layer in self.layers]
        return np.concatenate(rows).astype(np.float32)


def make_policy(
    car: Car, layout: Layout, genome: NDArray[np.float32], training: Training | None = None
) -> Policy:
    layers = []
    # The shortest decimals that give the same float32 keep the file small and readable.
    rest = np.clip(genome, -MAX_WEIGHT, MAX_WEIGHT).astype(np.float32).astype(str).astype(float)
    for inputs, units in pairwise(layout.widths):
        table, rest = np.split(rest, [(inputs + 1) * units])
        rows = table.reshape(units, inputs + 1).tolist()
        layers.append(Layer(tuple(row[0] for row in rows), tuple(tuple(row[1:]) for row in rows)))
    policy = Policy(
        version=_version(car, layout),
        car=car,
        layout=layout,
        layers=tuple(layers),
        training=training,
    )
    return msgspec.structs.replace(policy, hash=policy.content_hash())


def _version(car: Car, layout: Layout) -> Literal[1, 2]:
    """The earliest that can say it all, so that earlier releases read what they can drive."""
    is_new = any(getattr(car, name) is not msgspec.UNSET for name in _later_car_fields())
    is_new |= any(sensor.root for sensor in layout.sensors)
    is_new |= layout.steering_smoothing_s is not msgspec.UNSET
    return 2 if is_new or "speed" in layout.outputs else 1


@cache
def _later_car_fields() -> list[str]:
    return [field.name for field in msgspec.structs.fields(Car) if field.default is msgspec.UNSET]


def bundled_policies() -> list[str]:
    """The names of the drivers that come with pilotlab."""
    return bundled_names(BUNDLED_POLICIES)


def load_policy(name: Policy | StrPath) -> Policy:
    """Read a driver: a bundled name such as `"gt"`, a JSON file or a training folder."""
    if isinstance(name, Policy):
        return name
    if Path(name).is_dir():
        read_result(Path(name), TRAINING)
    trained = Path(name) / POLICY_FILE
    path = trained if trained.is_file() else locate(name, BUNDLED_POLICIES, "policy")
    if path.suffix.lower() != ".json":
        raise InputError("is not a policy; those are .json files", path)
    table = read_table(path, _MAX_FILE_BYTES)
    refuse_newer(table.get("version"), POLICY_VERSION, "policy", path)
    if isinstance(table.get("car"), dict):
        table["car"] = with_base(table["car"], path, "car.base")
    return convert(table, Policy, path)


def save_policy(policy: Policy | StrPath, out: StrPath, *, force: bool = False) -> None:
    """Write a driver as a JSON file, which `load_policy` and every command can read."""
    with output_files(out, force=force):
        write_bytes(Path(out), policy_json(load_policy(policy)))


def policy_json(policy: Policy) -> bytes:
    return msgspec.json.format(msgspec.json.encode(policy), indent=1) + b"\n"

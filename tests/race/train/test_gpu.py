"""What can be checked without a GPU. `pilotlab race check-gpu` does the rest on a real one."""

import os
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numba
import numpy as np
import pytest

from pilotlab.kernel import cuda as exact_cuda
from pilotlab.kernel.float32 import ZERO, greater
from pilotlab.race.sim.car import load_car
from pilotlab.race.sim.traffic import Traffic
from pilotlab.race.train.gpu_check import as_real_car, differences, drive_on_cpu, outcome
from pilotlab.race.train.rollout import CpuRollouts, Scores
from tests.race.track.halls import drawn, save
from tests.race.train.small import evolution

if not os.environ.get("CI"):
    pytest.importorskip("numba_cuda")

import numba_cuda
from numba import cuda

from pilotlab.race.train import gpu

SETTINGS = {"population": 96, "episodes": 2, "episode_s": 1.0, "hidden_layers": (3,)}
PARAMETER_BYTES = 4096  # that any CUDA driver passes to a kernel
TOOLS = Path(numba_cuda.__file__).parents[1] / "nvidia" / "cuda_nvcc" / "bin"


class DeviceArray(np.ndarray):
    def copy_to_device(self, values):
        self[...] = values


@pytest.fixture(scope="module")
def no_device():
    """numba-cuda's own dispatcher, up to where it would hand the code to a driver."""
    card = SimpleNamespace(compute_capability=(9, 0))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("numba.cuda.dispatcher.get_current_device", lambda: card)
        patch.setattr("numba.cuda.codegen.devices.get_context", lambda: Mock(device=card))
        patch.setattr("numba.cuda.codegen.runtime.runtime.get_version", lambda: "no driver")
        patch.setattr("numba.cuda.dispatcher._Kernel.bind", lambda kernel: None)
        patch.setattr(cuda, "to_device", lambda array: array.copy().view(DeviceArray))
        patch.setattr(cuda, "stream", lambda: None)
        yield


@pytest.fixture(scope="module")
def kernels(no_device):
    """Each function that training launches, with its signature and its compiled kernel."""
    compiled = {}

    def compile_only(dispatcher, *_):
        def launch(*arguments):
            signature = tuple(map(dispatcher.typeof_pyval, arguments))
            compiled[dispatcher.py_func] = signature, dispatcher.compile(signature)

        return launch

    run = evolution()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("numba.cuda.dispatcher.CUDADispatcher.__getitem__", compile_only)
        gpu.GpuRollouts(run.models).start(*run.plan(run.first_state()))
    assert gpu.drive_cars in compiled
    return compiled


def operations_of(kernel):
    return set(re.findall(r"\b[a-z]+(?:\.\w+)*\.f(?:32|64)\b", kernel.library.get_asm_str()))


@pytest.mark.golden
def test_the_kernels_compile_to_the_cpus_arithmetic(kernels):
    for _, kernel in kernels.values():
        operations = operations_of(kernel)
        assert "mul.rn.f32" in operations
        inexact = r"^(fma|mad|min|max)\.|f64|approx|ftz|full|sat"
        assert not [operation for operation in operations if re.search(inexact, operation)]
        # Without a rounding mode, the assembler may fuse them later.
        assert not operations & {"mul.f32", "add.f32", "sub.f32"}
    assert gpu._drive_cars.targetoptions["lto"] is False


def test_the_compiler_would_fuse_and_lose_the_sign_of_zero_if_left_alone(no_device):
    @cuda.jit
    def careless(values):
        values[0] = greater(values[1] * values[2] + values[3], ZERO)

    assert operations_of(careless.compile((numba.float32[::1],))) >= {"fma.rn.f32", "max.f32"}


@pytest.mark.golden
def test_nvidias_assembler_takes_the_kernels_well_within_a_drivers_limits(kernels, tmp_path):
    for _, kernel in kernels.values():
        assert len(kernel.entry_name) < 100
        ptx = kernel.library.get_asm_str()
        parameters = ptx.partition(f".entry {kernel.entry_name}(")[2].partition(")")[0]
        assert 0 < 8 * parameters.count(".param") < PARAMETER_BYTES / 2
        (tmp_path / "kernel.ptx").write_text(ptx)
        command = [shutil.which("ptxas", path=TOOLS), "-v", "-arch=sm_90a", "kernel.ptx"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        assert set(re.findall(r"(\d+) bytes spill", done.stderr)) == {"0"}


@pytest.mark.golden
def test_a_later_run_finds_the_kernels_in_the_cache(kernels):
    for function, (signature, kernel) in kernels.items():
        again = exact_cuda.gpu_kernel(function)
        assert operations_of(again.compile(signature)) == operations_of(kernel)
        assert again.stats.cache_hits


def test_a_numba_cuda_that_cannot_be_made_exact_is_refused(monkeypatch):
    monkeypatch.delattr("numba.cuda.cudadrv.nvvm.compile_ir")
    with pytest.raises(ValueError, match=r"lacks .*compile_ir"), exact_cuda.exact_compilation():
        pass


SIMULATED = """
import pickle, sys
from pilotlab.race.train.gpu import GpuRollouts
from numba.cuda.simulator.cudadrv.devicearray import FakeWithinKernelCUDAArray as View

# Most of the simulator's work is wrapping a row or a field anew at each use.
def remembering(look_up):
    def find(view, key):
        if isinstance(key, (slice, tuple)):
            return look_up(view, key)
        if (value := vars(view).get(key)) is None and isinstance(value := look_up(view, key), View):
            vars(view)[key] = value = value if value._item._ary.dtype.names else value._item._ary
        return value
    return find

View.__getattr__, View.__getitem__ = map(remembering, (View.__getattr__, View.__getitem__))
models, distribution, parts = pickle.load(open(sys.argv[1], "rb"))
rollouts = GpuRollouts(models)
scores = [(rollouts.start(distribution, heats)(), rollouts.final_cars()) for heats in parts]
pickle.dump(scores, open(sys.argv[1], "wb"))
"""


@pytest.mark.parametrize("equipped", [False, True])
def test_the_simulator_gives_the_cpus_bits(equipped, tmp_path):
    """Two tracks, several episodes, a part that fills no whole thread block, and a re-launch."""
    real = {"car": as_real_car(load_car("gt")), "traffic": Traffic(obstacles=1, opponents=1)}
    run = evolution(**SETTINGS, **(real if equipped else {}))
    assert ("speed" in run.job.founder.layout.outputs) == equipped
    distribution, heats = run.plan(run.try_champion(run.first_state(), "cpu")[0])
    heats.starts["vx"], heats.starts["vy"] = 40 * heats.starts["sin"], -40 * heats.starts["cos"]
    if equipped:  # the first heat's cars slide into a box, or begin by touching an opponent
        starts, box, opponent = heats.starts[:1], heats.bodies[:1, 0, 1], heats.bodies[:1, 1, 0]
        box["x"], box["y"] = (starts[k][:, 0] + starts[f"v{k}"][:, 0] / 10 for k in "xy")
        starts["x"][:, 1], starts["y"][:, 1] = opponent["x"] + 1, opponent["y"] + 1
    parts = [heats._replace(ticks=14, glimpses=7), heats._replace(ticks=2, glimpses=0).part(1, 2)]
    assert len(set(heats.tracks)) == 2
    (tmp_path / "work").write_bytes(pickle.dumps((run.models, distribution, parts)))
    env = os.environ | {"NUMBA_ENABLE_CUDASIM": "1", "NUMBA_DISABLE_JIT": "1"}
    command = [sys.executable, "-W", "ignore", "-c", SIMULATED, tmp_path / "work"]
    subprocess.run(command, env=env, check=True)
    simulated = pickle.loads((tmp_path / "work").read_bytes())
    for part, (scores, cars) in zip(parts, simulated, strict=True):
        expected = outcome(*drive_on_cpu(run.models, distribution, part, threads=1))
        assert differences(expected, outcome(cars, scores.rewards)) == (0, None)
        assert scores.ticks == expected["ticks"].sum()
        on_cpu = CpuRollouts(run.models, 1).start(distribution, part)()
        np.testing.assert_array_equal(scores.glimpses, on_cpu.glimpses)
    scores, cars = simulated[0]
    assert cars["contacts"].any()
    assert cars["obstacle_contacts"].any() == cars["opponent_contacts"].any() == equipped
    assert len(np.unique(scores.rewards)) > (50 if equipped else 100)


@pytest.mark.parametrize("faulty", [False, True])
def test_the_gate_sees_one_flipped_bit(faulty, run_cli, monkeypatch, tmp_path):
    most_contacts = []

    class Card:
        """The CPU, standing in."""

        def __init__(self, models):
            self.models = models

        def start(self, distribution, heats):
            self.cars, rewards = drive_on_cpu(self.models, distribution, heats, threads=1)
            self.cars["vx"].view("u4")[0, 5] ^= faulty and len(self.models) > 1
            return lambda: Scores(rewards, int(self.cars["ticks"].sum()), 0, None)

        def final_cars(self):
            most_contacts.append(self.cars["contacts"].max())
            return self.cars

    monkeypatch.setattr(gpu, "GpuRollouts", Card)
    monkeypatch.setattr("pilotlab.race.train.gpu_check.require_gpu", lambda: "stand-in")
    (tmp_path / "c.toml").write_text("population = 128")
    command = ["race", "check-gpu", "meadow", "quarry", "--config", tmp_path / "c.toml"]
    result = run_cli(*command, "--json")
    assert (result.exit_code, result.json["identical"]) == (int(faulty), not faulty)
    checks = result.json["checks"]
    assert [(c["cars"], c["differing_cars"]) for c in checks] == [
        (128, 0),
        (128, 0),
        (96, faulty),
        (96, faulty),
        (96, faulty),
    ]
    assert most_contacts[0] <= 1 < most_contacts[2]  # only rough cars drive on after one
    assert ("car 5, vx" in run_cli(*command).stdout) == faulty
    if not faulty:
        on_a_map = run_cli("race", "check-gpu", save(tmp_path, drawn()), "--reverse", *command[-2:])
        assert (on_a_map.exit_code, "anticlockwise" in on_a_map.stderr) == (0, True)


@pytest.mark.parametrize("command", [["train", "meadow", "--device", "cuda"], ["check-gpu"]])
def test_asking_for_cuda_without_a_gpu_or_the_extra_is_an_error(
    command, run_cli, monkeypatch, tmp_path
):
    command = ["race", *command, *(["--out", tmp_path / "run"] * (command[0] == "train"))]
    monkeypatch.setattr(cuda, "is_available", lambda: False)
    monkeypatch.setattr(exact_cuda, "_has_driver", lambda: False)
    result = run_cli(*command)
    assert (result.exit_code, "no NVIDIA GPU" in result.stderr) == (2, True)
    monkeypatch.setattr(exact_cuda, "find_spec", lambda name: None)
    result = run_cli(*command)
    assert (result.exit_code, "extra 'cuda'" in result.stderr) == (2, True)
    assert not list(tmp_path.iterdir())


def test_a_driver_without_the_compilers_library_is_not_called_a_missing_gpu(monkeypatch):
    monkeypatch.setattr(cuda, "is_available", lambda: False)
    monkeypatch.setattr("numba.cuda.cudadrv.driver.driver", SimpleNamespace(is_available=True))
    with pytest.raises(ValueError, match="libnvvm"):
        exact_cuda.require_gpu()


ON_A_BARE_MACHINE = """
import re, sys
from importlib.metadata import packages_distributions, requires
others = {re.match(r"[\\w-]+", line)[0] for line in requires("pilotlab")} - set(sys.argv[2:])
for module, sources in packages_distributions().items():
    if others.intersection(source.lower().replace("_", "-") for source in sources):
        sys.modules[module] = None
assert sys.modules["av"] is None
from pilotlab.cli.main import main
from pilotlab.race.train import gpu, gpu_check
gpu_check.require_gpu = lambda: "stand-in"
gpu_check._compare = lambda case, *_: gpu_check.CaseCheck(case, 1, 1, 0, 0, None, 1, 1)
main(["race", "check-gpu", "meadow", "--config", sys.argv[1]])
"""


def test_the_gate_runs_with_only_the_libraries_that_the_manual_names(tmp_path):
    usual = ["numpy", "scipy", "numba", "numba-cuda", "typer", "rich"]
    small = ["shapely", "msgspec", "platformdirs", "filelock", "lazy-loader"]
    (tmp_path / "c.toml").write_text("population = 128")
    command = [sys.executable, "-c", ON_A_BARE_MACHINE, tmp_path / "c.toml", *usual, *small]
    subprocess.run(command, check=True)

"""The compile cache, as separate processes meet it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pilotlab
from pilotlab.kernel import internals

CALLER = """
from pilotlab.kernel.jit import kernel
from pilotlab.callee import (
    answer,
)

@kernel
def ask(table):
    return answer(table) + answer(table[:1]) - answer(table[-1:])
"""
CALLEE = """
from pilotlab.kernel.jit import routine
from pilotlab import constants

@routine
def answer(table):
    if table[0].other == 0:  # never, but it makes this too long for LLVM to inline
        print(len(table), 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20)
    return constants.ANSWER + table[0].wanted
"""
RUN = """
import sys, numpy
from pilotlab.caller import ask
for fields in sys.argv[1:]:
    print(ask(numpy.array([(10, 20)], [(name, "i4") for name in fields.split()])))
print("compiled" if "numba.np.linalg" in sys.modules else "loaded")
"""


@pytest.fixture
def package(tmp_path):
    package = tmp_path / "install" / "pilotlab"
    shutil.copytree(
        pilotlab.__path__[0], package, ignore=shutil.ignore_patterns("__pycache__", "web")
    )
    files = {"caller": CALLER, "callee": CALLEE, "constants": "ANSWER = 1"}
    for name, text in files.items():
        (package / f"{name}.py").write_text(text)
    return package


def start(package, cache, layouts=("wanted other",), before=""):
    return subprocess.Popen(
        [sys.executable, "-c", before + RUN, *layouts],
        cwd=package.parent,
        env=os.environ | {"PILOTLAB_CACHE_DIR": str(cache)},
        stdout=subprocess.PIPE,
        text=True,
    )


def printed(process):
    return process.communicate()[0].split()


def test_the_cache_is_used_wherever_the_package_lies_until_a_source_changes(package, tmp_path):
    cache = tmp_path / "cache"
    assert printed(start(package, cache)) == ["11", "compiled"]
    moved = Path(shutil.copytree(package, tmp_path / "elsewhere" / "pilotlab"))
    assert printed(start(moved, cache)) == ["11", "loaded"]
    (package / "constants.py").write_text("ANSWER = 200")
    assert printed(start(package, cache)) == ["210", "compiled"]


def test_kernels_run_without_a_cache_and_write_nothing_to_the_package(package):
    before = set(package.rglob("*.*"))
    assert printed(start(package, package / "caller.py" / "unusable")) == ["11", "compiled"]
    assert {path.suffix for path in set(package.rglob("*.*")) - before} <= {".pyc"}


def test_this_numba_has_every_private_name_that_we_use():
    assert not list(filter(internals.is_missing, internals.NAMES))


@pytest.mark.parametrize("name", ["codegen.CPUCodegen.magic_tuple", "cpu._options_mixin._nrt"])
def test_without_one_of_them_kernels_run_uncached(name, package, tmp_path, capfd):
    before = f"from numba.core import codegen, cpu; del {name}"
    assert printed(start(package, tmp_path / "cache", before=before)) == ["11", "compiled"]
    assert not (tmp_path / "cache").exists()
    assert capfd.readouterr().err.count("runs without its cache") == 1


def test_versions_that_were_compiled_at_once_are_kept_apart(package, tmp_path):
    layouts = ["wanted other", "other wanted"]
    processes = [start(package, tmp_path, [layout]) for layout in layouts]
    assert list(map(printed, processes)) == [["11", "compiled"], ["21", "compiled"]]
    assert printed(start(package, tmp_path, layouts)) == ["11", "21", "loaded"]


def test_of_two_processes_that_need_a_kernel_at_once_only_one_compiles_it(package, tmp_path):
    processes = [start(package, tmp_path / "cache") for _ in range(2)]
    assert sorted(map(printed, processes)) == [["11", "compiled"], ["11", "loaded"]]
    assert [path.suffix for path in (tmp_path / "cache").iterdir()] == [".kernel"]

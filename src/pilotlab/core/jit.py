"""The project's only way to compile code, and the cache of what it compiled.

`kernel` marks a function that Python calls; `step` one that only other compiled code calls, and
is inlined there; `routine` a large one of those, which stays a call and so compiles faster.
None may allocate: without reference counts, LLVM can vectorise across inlined steps, and
the same source compiles for a GPU.
"""

import ast
import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TypeVar, cast

import numba
from platformdirs import user_cache_path

from pilotlab.core.link_only import link_only

Function = TypeVar("Function", bound=Callable[..., object])

_SOURCE_ROOT = Path(__file__).parents[2]
# fastmath fuses and reorders, and a callee would inherit it from its caller unless it says no.
_OPTIONS = {"fastmath": False, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def step(function: Function) -> Function:
    return cast(Function, link_only(function, forceinline=True, **_OPTIONS))


def routine(function: Function) -> Function:
    # Spelled out, or it would inherit the flag from a step that calls it.
    return cast(Function, link_only(function, forceinline=False, **_OPTIONS))


def kernel(function: Function) -> Function:
    with cache_folder_of(function) as usable:
        return cast(Function, numba.njit(cache=usable, nogil=True, **_OPTIONS)(function))


@contextmanager
def cache_folder_of(function: Callable[..., object]) -> Iterator[bool]:
    """Numba reads the folder once, as it decorates; its other users in the process keep theirs.

    Yields whether the folder can be written. If not, Numba would choose one without the hash.
    """
    folder = cache_root() / source_hash(function.__module__)
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    shared_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        yield os.access(folder, os.W_OK)
    finally:
        numba.config.CACHE_DIR = shared_folder


def cache_root() -> Path:
    return Path(os.environ.get("PILOTLAB_CACHE_DIR") or user_cache_path("pilotlab"))


def source_hash(module: str) -> str:
    """A hash of a module and all that it imports from the package, directly or not.

    Numba itself only watches the kernel's own file, and would run stale code after an edit to a
    callee in another.
    """
    sources: dict[str, bytes] = {}
    pending = [module]
    while pending:
        if (name := pending.pop()) not in sources:
            sources[name], imports = _read_module(_SOURCE_ROOT, name)
            pending += imports
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for name in sorted(sources):
        digest.update(sources[name])
    return digest.hexdigest()[:16]


@cache
def _read_module(root: Path, name: str) -> tuple[bytes, list[str]]:
    path = root.joinpath(*name.split(".")).with_suffix(".py")
    if not path.is_file():
        return b"", []
    source = path.read_bytes()
    imports: list[str] = []
    for node in ast.parse(source).body:
        if isinstance(node, ast.ImportFrom):
            imports += [str(node.module), *(f"{node.module}.{item.name}" for item in node.names)]
        elif isinstance(node, ast.Import):
            imports += [item.name for item in node.names]
    return source, [name for name in imports if name.startswith("pilotlab.")]

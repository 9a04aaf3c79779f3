"""Compiling for a GPU with the CPU's arithmetic. All that leans on numba-cuda's insides is here."""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any
from unittest.mock import patch

import numpy as np

from pilotlab.core.errors import InputError, needs_extra
from pilotlab.kernel.internals import has_internals, is_missing

_COMPILE = "numba.cuda.cudadrv.nvvm.compile_ir"
_MANGLE = "numba.cuda.itanium_mangler.mangle"
_DUMPS = "numba.cuda.serialize.dumps"
_COMPARISON = re.compile(r"= fcmp o([lg][te]) float ([^,\n]+), ([^,\n]+)$", re.M)
_AS_ASSEMBLY = r'= call i1 asm "setp.\1.f32 $0, $1, $2;", "=b,f,f"(float \2, float \3) readnone'


def require_gpu() -> str:
    """The name of the GPU that kernels will run on."""
    if not find_spec("numba_cuda"):
        raise InputError(needs_extra("CUDA", "cuda"))
    from numba import config, cuda

    if config.ENABLE_CUDASIM:
        return "Numba's CUDA simulator"
    if not cuda.is_available():
        if _has_driver():
            raise InputError(needs_extra("Compiling for this GPU, with NVIDIA's libnvvm,", "cuda"))
        raise InputError("CUDA was asked for, but no NVIDIA GPU with a working driver was found")
    return str(cuda.get_current_device().name)


def _has_driver() -> bool:
    from numba import cuda
    from numba.cuda.cudadrv.driver import driver

    try:
        return bool(driver.is_available)
    except cuda.CudaSupportError:
        return False


def gpu_kernel(function: Callable[..., None]) -> Any:
    """Launch it only within `exact_compilation`."""
    from numba import config, cuda

    if config.ENABLE_CUDASIM:
        return cuda.jit(function)
    # numba-cuda looks this name up when it first compiles, and NumPy 2.5 has dropped it.
    vars(np).setdefault("row_stack", np.vstack)

    # Link-time optimisation would fuse again what `exact_compilation` kept apart.
    # As a decorator with options, `cuda.jit` would forget `lto`.
    jit = partial(cuda.jit, fastmath=False, lto=False)
    dispatcher = jit(function)
    if has_internals() and not is_missing(_DUMPS):
        from pilotlab.kernel.cache import Entries

        with suppress(RuntimeError):  # numba-cuda finds no folder that it may write to
            dispatcher.enable_caching()
            if not hasattr(dispatcher._cache, "_cache_file"):  # its own would miss changed callees
                return jit(function)
            dispatcher._cache._cache_file = Entries(function, resolve_name(_DUMPS))
    return dispatcher


def to_device(value: Any) -> Any:
    """A copy of nested named tuples with every array on the device."""
    from numba import config, cuda

    if isinstance(value, tuple):
        return type(value)(*map(to_device, value))
    if not isinstance(value, np.ndarray):
        return value
    if config.ENABLE_CUDASIM:
        # The simulator lets a kernel name a record's fields, but not inside a tuple.
        return cuda.simulator.cudadrv.devicearray.FakeWithinKernelCUDAArray(
            cuda.to_device(value.copy())
        )
    return cuda.to_device(value)


@contextmanager
def exact_compilation() -> Iterator[None]:
    """What is compiled within has the CPU's arithmetic, and a name of an ordinary length.

    numba-cuda has no option for either.
    """
    from numba import config

    if config.ENABLE_CUDASIM:
        yield
        return
    if missing := next(filter(is_missing, (_COMPILE, _MANGLE)), None):
        cause = f"This numba-cuda lacks {missing}, so it cannot give the CPU's results"
        raise InputError(f"{cause}. {needs_extra('CUDA', 'cuda')}")
    with (
        patch(_COMPILE, partial(_compile_exactly, resolve_name(_COMPILE))),
        patch(_MANGLE, partial(_short_name, resolve_name(_MANGLE))),
    ):
        yield


def _compile_exactly(compile_ir: Callable[..., bytes], code: Any, **options: Any) -> bytes:
    """NVVM would round `a * b + c` once, and turn `a if a < b else b` into its `min`, which puts
    -0 below +0. It cannot do so with a comparison that it is handed as assembly.
    """
    modules = [code] if isinstance(code, str) else code
    opaque = [_COMPARISON.sub(_AS_ASSEMBLY, module) for module in modules]
    return compile_ir(opaque, **options | {"fma": 0})


def _short_name(mangle: Callable[..., str], name: str, arguments: Any, **rest: Any) -> str:
    """The usual name spells out each field of each argument, in thousands of characters."""
    digest = hashlib.sha256(mangle(name, arguments, **rest).encode()).hexdigest()
    return mangle(f"{name}_{digest[:16]}", ())

"""Compiling for a GPU with the CPU's arithmetic. All that leans on numba-cuda's insides is here."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import Any
from unittest.mock import patch

import numpy as np

from pilotlab.core.errors import InputError, needs_extra
from pilotlab.kernel.cache import Entries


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
    """Launch it only within `unfused`."""
    from numba import config, cuda

    if config.ENABLE_CUDASIM:
        return cuda.jit(function)
    from numba.cuda.serialize import dumps

    # numba-cuda looks this name up when it first compiles, and NumPy 2.5 has dropped it.
    vars(np).setdefault("row_stack", np.vstack)

    # Link-time optimisation would fuse again what `unfused` kept apart.
    dispatcher = cuda.jit(function, fastmath=False, lto=False)
    with suppress(RuntimeError):  # numba-cuda finds no folder that it may write to
        dispatcher.enable_caching()
        dispatcher._cache._cache_file = Entries(function, dumps)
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
def unfused() -> Iterator[None]:
    """What is compiled within rounds `a * b + c` twice, as the CPU does.

    numba-cuda has no option for NVVM's `fma=0`.
    """
    from numba import config
    from numba.cuda.cudadrv import nvvm

    if config.ENABLE_CUDASIM:
        yield
        return
    compile_ir = nvvm.compile_ir
    with patch.object(nvvm, "compile_ir", lambda ir, **rest: compile_ir(ir, **rest | {"fma": 0})):
        yield

"""The project's only way to compile code.

`kernel` marks a function that Python calls; `step` one that only other compiled code calls, and
is inlined there; `routine` a large one of those, which stays a call and so compiles faster.
None may allocate: without reference counts, LLVM can vectorise across inlined steps, and
the same source compiles for a GPU.
"""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

from pilotlab.core.errors import InputError
from pilotlab.kernel.cache import keep_on_disk
from pilotlab.kernel.link_only import link_only

Function = TypeVar("Function", bound=Callable[..., object])

# fastmath fuses and reorders, and a callee would inherit it from its caller unless it says no.
_OPTIONS = {"fastmath": False, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def step(function: Function) -> Function:
    return cast(Function, link_only(function, forceinline=True, **_OPTIONS))


def routine(function: Function) -> Function:
    # Spelled out, or it would inherit the flag from a step that calls it.
    return cast(Function, link_only(function, forceinline=False, **_OPTIONS))


def kernel(function: Function) -> Function:
    return cast(Function, keep_on_disk(numba.njit(nogil=True, **_OPTIONS)(function)))


def thread_count(wanted: int | None) -> int:
    """By default, every core that this process may use."""
    if wanted is not None and wanted < 1:
        raise InputError("must be at least 1", place="threads")
    return wanted or int(numba.config.NUMBA_DEFAULT_NUM_THREADS)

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
from pilotlab.kernel.internals import has_internals

Function = TypeVar("Function", bound=Callable[..., object])

# fastmath fuses and reorders, and a callee would inherit it from its caller unless it says no.
_OPTIONS = {"fastmath": False, "error_model": "numpy"}
_PRIVATE_OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True}


def step(function: Function) -> Function:
    return cast(Function, _callee(function, forceinline=True))


def routine(function: Function) -> Function:
    # Spelled out, or it would inherit the flag from a step that calls it.
    return cast(Function, _callee(function, forceinline=False))


def kernel(function: Function) -> Function:
    if not has_internals():
        return cast(Function, numba.njit(nogil=True, **_OPTIONS)(function))
    from pilotlab.kernel.cache import keep_on_disk

    compiled = numba.njit(nogil=True, **_OPTIONS, **_PRIVATE_OPTIONS)(function)
    return cast(Function, keep_on_disk(compiled))


def _callee(function: Function, forceinline: bool) -> object:
    if not has_internals():
        return numba.njit(forceinline=forceinline, **_OPTIONS)(function)
    from pilotlab.kernel.link_only import link_only

    return link_only(function, forceinline=forceinline, **_OPTIONS, **_PRIVATE_OPTIONS)


def thread_count(wanted: int | None) -> int:
    """By default, every core that this process may use."""
    if wanted is not None and wanted < 1:
        raise InputError("must be at least 1", place="threads")
    return wanted or int(numba.config.NUMBA_DEFAULT_NUM_THREADS)

"""The private parts of Numba on which `cache` and `link_only` lean."""

import logging
from functools import cache
from pkgutil import resolve_name

NAMES = (
    "numba.core.bytecode:FunctionIdentity._unique_ids",
    "numba.core.caching:NullCache.load_overload",
    "numba.core.caching:NullCache.save_overload",
    "numba.core.codegen:JITCPUCodegen.magic_tuple",
    "numba.core.codegen:JITCPUCodegen.set_env",
    "numba.core.codegen:JITCodeLibrary._ensure_finalized",
    "numba.core.codegen:JITCodeLibrary._finalize_dynamic_globals",
    "numba.core.codegen:JITCodeLibrary._finalize_final_module",
    "numba.core.codegen:JITCodeLibrary._finalized",
    "numba.core.codegen:JITCodeLibrary._optimize_final_module",
    "numba.core.codegen:JITCodeLibrary.get_pointer_to_function",
    "numba.core.codegen:JITCodeLibrary.has_dynamic_globals",
    "numba.core.compiler:CompileResult._rebuild",
    "numba.core.compiler:CompileResult._reduce",
    "numba.core.compiler:Compiler.compile_extra",
    "numba.core.cpu:CPUTargetOptions._nrt",
    "numba.core.cpu:CPUTargetOptions.no_cfunc_wrapper",
    "numba.core.cpu:CPUTargetOptions.no_cpython_wrapper",
    "numba.core.dispatcher:Dispatcher.get_call_template",
    "numba.core.runtime:rtsys.initialize",
    "numba.core.serialize:dumps",
)


def is_missing(name: str) -> bool:
    """Whether a module, or something in one, cannot be found by its full name."""
    try:
        resolve_name(name)
    except (ImportError, AttributeError):
        return True
    return False


@cache
def has_internals() -> bool:
    if missing := next(filter(is_missing, NAMES), None):
        logging.getLogger(__name__).warning(
            "This Numba lacks %s, so pilotlab runs without its cache, and compiles every time.",
            missing.replace(":", "."),
        )
    return not missing
